// SPDX-License-Identifier: GPL-2.0-only
`default_nettype none

// For the exact maximum: puts a new value into a state's row of Q values, and finds the row's
// best with a tree of comparators. The lowest action wins a tie.
module qtaccel_row #(
    parameter ACTIONS     = 4,
    parameter ACTION_BITS = 2,
    parameter Q_BITS      = 18
) (
    input  wire [    ACTIONS*Q_BITS-1:0] row,
    input  wire [       ACTION_BITS-1:0] action,
    input  wire [            Q_BITS-1:0] q,
    output reg  [    ACTIONS*Q_BITS-1:0] new_row,
    output wire [ACTION_BITS+Q_BITS-1:0] best      // {action, value}
);
  localparam BEST_BITS = ACTION_BITS + Q_BITS;

  function [BEST_BITS-1:0] better(input [BEST_BITS-1:0] low, input [BEST_BITS-1:0] high);
    better = $signed(high[Q_BITS-1:0]) > $signed(low[Q_BITS-1:0]) ? high : low;
  endfunction

  reg [ACTIONS*BEST_BITS-1:0] winners;
  integer a, span;

  always @* begin
    for (a = 0; a < ACTIONS; a = a + 1) begin
      new_row[a*Q_BITS+:Q_BITS] = action == a[ACTION_BITS-1:0] ? q : row[a*Q_BITS+:Q_BITS];
      winners[a*BEST_BITS+:BEST_BITS] = {a[ACTION_BITS-1:0], new_row[a*Q_BITS+:Q_BITS]};
    end
    for (span = 1; span < ACTIONS; span = 2 * span)
      for (a = 0; a + span < ACTIONS; a = a + 2 * span)
        winners[a*BEST_BITS+:BEST_BITS] =
            better(winners[a*BEST_BITS+:BEST_BITS], winners[(a+span)*BEST_BITS+:BEST_BITS]);
  end

  assign best = winners[BEST_BITS-1:0];
endmodule

`default_nettype wire
