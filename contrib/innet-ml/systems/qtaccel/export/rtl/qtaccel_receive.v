// SPDX-License-Identifier: GPL-2.0-only
`default_nettype none

// Gathers a frame, and in the cycle after its last beat (stage 0) says what it is. The agent's
// frames are UDP in IPv4 without options, with DSCP 3. Addresses and checksums are not examined.
//   state   u8 2; u16 count; the values
//   reward  u8 3; a value, then zeros up to 4 bytes; i32 key
module qtaccel_receive #(
    parameter BUS_BYTES  = 64,
    parameter DIMENSIONS = 2,
    parameter VALUE_BITS = 32   // 8, 16, 24 or 32
) (
    input wire clk,
    input wire rst,

    // What lies beyond the longest of the agent's frames is not kept.
    input wire                   take,
    /* verilator lint_off UNUSEDSIGNAL */
    input wire [8*BUS_BYTES-1:0] data,
    input wire [  BUS_BYTES-1:0] keep,
    /* verilator lint_on UNUSEDSIGNAL */
    input wire                   last,
    input wire                   damaged,

    output reg                              ended0,
    output wire                             is_state0,
    output wire                             is_reward0,
    output wire [                    143:0] peer0,       // {its MAC, its IP, ours, its port, ours}
    output wire [DIMENSIONS*VALUE_BITS-1:0] values0,     // the first highest
    output wire [           VALUE_BITS-1:0] reward0,
    output wire [                     31:0] key0
);
  localparam [31:0] STATE_BYTES = 45 + DIMENSIONS * VALUE_BITS / 8, REWARD_BYTES = 51;
  localparam [31:0] STATE_UDP = STATE_BYTES - 34, REWARD_UDP = REWARD_BYTES - 34;
  localparam [31:0] COUNT = DIMENSIONS;
  localparam BYTES = STATE_BYTES > REWARD_BYTES ? STATE_BYTES : REWARD_BYTES;
  localparam BEATS = (BYTES + BUS_BYTES - 1) / BUS_BYTES;
  localparam TOP = 8 * BYTES - 1;  // byte n of the frame begins at bit TOP - 8 n

  reg [BEATS:0] beat;  // one-hot; the last stands for all later ones
  reg intact0;
  /* verilator lint_off UNUSEDSIGNAL */
  reg [TOP:0] frame;
  reg [BYTES-1:0] present;
  /* verilator lint_on UNUSEDSIGNAL */

  genvar n;
  generate
    for (n = 0; n < BYTES; n = n + 1) begin : octet
      always @(posedge clk)
        if (take && beat[n/BUS_BYTES]) begin
          frame[TOP-8*n-:8] <= data[8*(n%BUS_BYTES)+:8];
          present[n] <= keep[n%BUS_BYTES];
        end else if (take && beat[0]) present[n] <= 1'b0;
    end
  endgenerate

  always @(posedge clk) begin
    if (rst || take && last) beat <= 1;
    else if (take && !beat[BEATS]) beat <= beat << 1;
    ended0  <= !rst && take && last;
    intact0 <= !damaged;
  end

  wire is_ours = ended0 && intact0 &&
      frame[TOP-8*12-:30] == {16'h0800, 8'h45, 6'd3} &&  // IPv4, its header's length, DSCP
      frame[TOP-8*20-2-:14] == 0 &&  // no fragment
      frame[TOP-8*23-:8] == 17;
  wire [15:0] udp_bytes = frame[TOP-8*38-:16];
  wire [31:0] reward_word = frame[TOP-8*43-:32];

  assign is_state0 = is_ours && present[STATE_BYTES-1] && udp_bytes == STATE_UDP[15:0] &&
      frame[TOP-8*42-:24] == {8'd2, COUNT[15:0]};
  assign is_reward0 = is_ours && present[REWARD_BYTES-1] && udp_bytes == REWARD_UDP[15:0] &&
      frame[TOP-8*42-:8] == 3 && reward_word << VALUE_BITS == 32'd0;
  assign peer0 = {frame[TOP-8*6-:48], frame[TOP-8*26-:96]};
  assign values0 = frame[TOP-8*45-:DIMENSIONS*VALUE_BITS];
  assign reward0 = reward_word[31-:VALUE_BITS];
  assign key0 = frame[TOP-8*47-:32];
endmodule

`default_nettype wire
