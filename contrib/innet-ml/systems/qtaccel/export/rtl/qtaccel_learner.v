// SPDX-License-Identifier: GPL-2.0-only
`default_nettype none
`include "qtaccel_design.vh"

// Chooses an action for each state, and learns from the step that led its flow there. It takes a
// state or a reward in every cycle, with the results of doing one after another:
//   0  look up the flow's last step and its reward
//   1  address the Q table at both states, and draw the random numbers
//   2  choose the action, and note it as the flow's last step; or file the reward
//   3  compute the last step's new Q value
module qtaccel_learner #(
    parameter STATE_BITS  = 6,
    parameter ACTION_BITS = 2,
    parameter Q_BITS      = 24,
    parameter VALUE_BITS  = 32
) (
    input  wire clk,
    input  wire rst,       // forgets the flows and starts exploring anew, but keeps the Q table
    output wire clearing,  // that takes a cycle for each flow, and no frame may come meanwhile
    output wire working,

    input wire        learn,
    input wire [16:0] alpha,
    input wire [16:0] gamma,
    input wire [16:0] epsilon,
    input wire        new_epsilon,  // take it, and keep it from falling

    input  wire                   acts0,
    input  wire                   files0,
    input  wire [ STATE_BITS-1:0] row0,
    input  wire [           31:0] state_key0,
    input  wire [           31:0] reward_key0,
    input  wire [ VALUE_BITS-1:0] reward0,
    output reg                    acts2,
    output wire [ACTION_BITS-1:0] action2,

    // While it is not working: as in qtaccel.v
    input  wire [ STATE_BITS-1:0] peek_state,
    input  wire [ACTION_BITS-1:0] peek_action,
    output wire [     Q_BITS-1:0] peek_q,
    input  wire                   poke,
    input  wire [     Q_BITS-1:0] poke_q
);
  localparam ACTIONS = `QTACCEL_ACTIONS;
  localparam ROW_BITS = ACTIONS * Q_BITS;
  localparam TRACE_BITS = `QTACCEL_TRACE_INDEX_BITS;
  localparam REWARD_BITS = `QTACCEL_REWARD_INDEX_BITS;
  localparam CLEAR_BITS = TRACE_BITS > REWARD_BITS ? TRACE_BITS : REWARD_BITS;

  // A packet's value in the table's format: rounded, with halves away from zero, and saturated.
  function [Q_BITS-1:0] convert(input [VALUE_BITS-1:0] value);
    reg [VALUE_BITS-1:0] size;
    reg [95:0] scaled;
    reg negative;
    begin
      negative = value[VALUE_BITS-1];
      size = negative ? -value : value;
      scaled = {{(96 - VALUE_BITS) {1'b0}}, size} << (`QTACCEL_FRACTION_BITS + 1);
      scaled = ((scaled >> `QTACCEL_VALUE_FRACTION_BITS) + 96'd1) >> 1;
      if (scaled[95:Q_BITS-1] != 0) convert = {negative, {(Q_BITS - 1) {!negative}}};
      else convert = negative ? -scaled[Q_BITS-1:0] : scaled[Q_BITS-1:0];
    end
  endfunction

  reg acts1 = 1'b0, files1 = 1'b0, files2 = 1'b0;
  reg writes2 = 1'b0, writes3 = 1'b0, poke2, poke3, explores2, decays;
  reg [CLEAR_BITS:0] cleared;
  reg [48:0] chance;  // epsilon, with 32 more bits after the point
  reg [STATE_BITS-1:0] row1, row2;
  reg [ACTION_BITS-1:0] random_action2, last_action2, last_action3;
  reg [Q_BITS-1:0] filed1, reward2, reward3, future3;
  reg [ROW_BITS-1:0] old_row3, new_row3;
  initial acts2 = 1'b0;

  assign clearing = !cleared[CLEAR_BITS];
  assign working  = acts1 || acts2 || writes3;

  // Stage 0
  wire has_step1, has_reward1;
  wire [STATE_BITS-1:0] last_row1;
  wire [ACTION_BITS-1:0] last_action1;
  wire [Q_BITS-1:0] reward1;

  qtaccel_keyed #(
      .INDEX_BITS(TRACE_BITS),
      .WIDTH     (STATE_BITS + ACTION_BITS)
  ) traces (
      .clk         (clk),
      .clear0      (clearing),
      .clear_index0(cleared[TRACE_BITS-1:0]),
      .key0        (state_key0),
      .found1      (has_step1),
      .value1      ({last_row1, last_action1}),
      .write2      (acts2),
      .value2      ({row2, action2})
  );

  qtaccel_keyed #(
      .INDEX_BITS(REWARD_BITS),
      .WIDTH     (Q_BITS)
  ) rewards (
      .clk         (clk),
      .clear0      (clearing),
      .clear_index0(cleared[REWARD_BITS-1:0]),
      .key0        (reward_key0),
      .found1      (has_reward1),
      .value1      (reward1),
      .write2      (files2),
      .value2      (reward2)
  );

  always @(posedge clk) begin
    if (rst) cleared <= 0;
    else if (clearing) cleared <= cleared + 1'b1;
    {acts1, files1, row1, filed1} <= {acts0, files0, row0, convert(reward0)};
  end

  // Stage 1
  wire explores1, unused_random_state;
  wire [ACTION_BITS-1:0] random_action1;
  wire [ROW_BITS-1:0] last_row_q2, row_q2;
  wire [2*ROW_BITS-1:0] unused_stored2;
  wire [49:0] lowered = {1'b0, chance} - {1'b0, `QTACCEL_CHANCE_STEP};

  qtaccel_random #(
      .STATE_BITS (1),
      .ACTIONS    (ACTIONS),
      .ACTION_BITS(ACTION_BITS),
      .SEED       (`QTACCEL_SEEDS)
  ) random (
      .clk    (clk),
      .rst    (rst),
      .advance(acts1),
      .epsilon(chance[48:32]),
      .state  (unused_random_state),
      .action (random_action1),
      .explore(explores1)
  );

  qtaccel_table #(
      .ADDR_BITS(STATE_BITS),
      .WIDTH    (ROW_BITS),
      .PORTS    (2),
      .STYLE    (`QTACCEL_STYLE)
  ) q (
      .clk    (clk),
      .addr1  ({row1, acts1 ? last_row1 : peek_state}),
      .stored2(unused_stored2),
      .latest2({row_q2, last_row_q2}),
      .write3 (writes3),
      .data3  (new_row3)
  );

  always @(posedge clk) begin
    if (rst) {decays, chance} <= {1'b1, `QTACCEL_CHANCE};
    else if (new_epsilon) {decays, chance} <= {1'b0, epsilon, 32'd0};
    else if (acts1 && decays) chance <= lowered[49] ? 49'd0 : lowered[48:0];
    {acts2, files2, poke2, row2} <= {acts1, files1, poke, row1};
    {explores2, random_action2} <= {explores1, random_action1};
    writes2      <= poke || acts1 && learn && has_step1 && has_reward1;
    last_action2 <= acts1 ? last_action1 : peek_action;
    reward2      <= files1 ? filed1 : reward1;
  end

  // Stage 2
  wire [ACTION_BITS+Q_BITS-1:0] best2;
  wire [ROW_BITS-1:0] unused_row2;

  qtaccel_row #(
      .ACTIONS    (ACTIONS),
      .ACTION_BITS(ACTION_BITS),
      .Q_BITS     (Q_BITS)
  ) maximum (
      .row    (row_q2),
      .action ({ACTION_BITS{1'b0}}),
      .q      (row_q2[Q_BITS-1:0]),
      .new_row(unused_row2),
      .best   (best2)
  );

  wire [Q_BITS-1:0] q_of2[0:ACTIONS-1], last_q_of2[0:ACTIONS-1];
  genvar a;
  generate
    for (a = 0; a < ACTIONS; a = a + 1) begin : field
      assign q_of2[a]      = row_q2[a*Q_BITS+:Q_BITS];
      assign last_q_of2[a] = last_row_q2[a*Q_BITS+:Q_BITS];
    end
  endgenerate

  reg [Q_BITS-1:0] old_q3;
  assign action2 = explores2 ? random_action2 : best2[Q_BITS+:ACTION_BITS];
  assign peek_q  = last_q_of2[last_action2];

  always @(posedge clk) begin
    {writes3, poke3, last_action3} <= {writes2, poke2, last_action2};
    {old_row3, old_q3, reward3} <= {last_row_q2, peek_q, reward2};
    future3 <= `QTACCEL_SARSA != 0 && explores2 ? q_of2[random_action2] : best2[Q_BITS-1:0];
  end

  // Stage 3
  wire [Q_BITS-1:0] updated3;

  qtaccel_update #(
      .Q_BITS(Q_BITS)
  ) update (
      .clk    (clk),
      .alpha  (alpha),
      .gamma  (gamma),
      .q      (old_q3),
      .reward (reward3),
      .future (future3),
      .updated(updated3)
  );

  integer i;
  always @* begin
    new_row3 = old_row3;
    for (i = 0; i < ACTIONS; i = i + 1)
      if (last_action3 == i[ACTION_BITS-1:0])
        new_row3[i*Q_BITS+:Q_BITS] = poke3 ? poke_q : updated3;
  end
endmodule

`default_nettype wire
