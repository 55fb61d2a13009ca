// SPDX-License-Identifier: GPL-2.0-only
`default_nettype none

// (1 - alpha) q + alpha reward + alpha gamma future, rounded to nearest and saturated.
// These are the design's four multipliers. alpha and gamma take effect a cycle after they change.
module qtaccel_update #(
    parameter Q_BITS = 18
) (
    input  wire                     clk,
    input  wire        [      16:0] alpha,  // 65536 is 1
    input  wire        [      16:0] gamma,
    input  wire signed [Q_BITS-1:0] q,
    input  wire signed [Q_BITS-1:0] reward,
    input  wire signed [Q_BITS-1:0] future,
    output wire        [Q_BITS-1:0] updated
);
  localparam SUM_BITS = Q_BITS + 18;
  localparam signed [SUM_BITS-1:0] HALF = 32768;

  // Rounding drops the low bits of both products.
  /* verilator lint_off UNUSEDSIGNAL */
  wire [33:0] alpha_gamma = alpha * gamma;
  wire signed [SUM_BITS-1:0] sum;
  /* verilator lint_on UNUSEDSIGNAL */

  reg signed [17:0] keep, learn, discount;
  always @(posedge clk) begin
    keep     <= 18'd65536 - {1'b0, alpha};
    learn    <= {1'b0, alpha};
    discount <= alpha_gamma[33:16];
  end

  assign sum = q * keep + reward * learn + future * discount + HALF;

  wire [2:0] top = sum[SUM_BITS-1-:3];
  wire fits = top == 3'b000 || top == 3'b111;
  assign updated = fits ? sum[16+:Q_BITS] : {top[2], {(Q_BITS - 1) {!top[2]}}};
endmodule

`default_nettype wire
