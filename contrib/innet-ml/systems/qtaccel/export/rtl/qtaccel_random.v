// SPDX-License-Identifier: GPL-2.0-only
`default_nettype none

// The random choices of one sample, from a 64-bit LFSR (taps 64, 63, 61, 60) that moves 56
// places a cycle, so that no bit is used twice.
module qtaccel_random #(
    parameter        STATE_BITS  = 6,
    parameter        ACTIONS     = 4,
    parameter        ACTION_BITS = 2,
    parameter [63:0] SEED        = 64'd1  // not zero
) (
    input  wire                   clk,
    input  wire                   rst,
    input  wire                   advance,
    input  wire [           16:0] epsilon,  // 65536 is 1
    output wire [ STATE_BITS-1:0] state,
    output wire [ACTION_BITS-1:0] action,
    output wire                   explore
);
  reg  [63:0] lfsr;
  wire [55:0] fresh = lfsr[63:8] ^ lfsr[62:7] ^ lfsr[60:5] ^ lfsr[59:4];

  always @(posedge clk)
    if (rst) lfsr <= SEED;
    else if (advance) lfsr <= {lfsr[7:0], fresh};

  // floor(fraction * ACTIONS / 65536), by shifts and adds so that it takes no DSP.
  function [ACTION_BITS-1:0] scale(input [15:0] fraction);
    reg [ACTION_BITS+15:0] product;
    integer i;
    begin
      product = 0;
      for (i = 0; i <= ACTION_BITS; i = i + 1)
        if (ACTIONS[i]) product = product + ({{ACTION_BITS{1'b0}}, fraction} << i);
      scale = product[16+:ACTION_BITS];
    end
  endfunction

  assign action  = scale(fresh[55:40]);
  assign explore = {1'b0, fresh[39:24]} < epsilon;
  assign state   = fresh[STATE_BITS-1:0];
endmodule

`default_nettype wire
