// SPDX-License-Identifier: GPL-2.0-only
`default_nettype none

// Queues each state until its action is known and the stream is free, and sends both back:
//   u8 4; u16 count; the values; u16 action
module qtaccel_answer #(
    parameter BUS_BYTES   = 64,
    parameter DIMENSIONS  = 2,
    parameter VALUE_BITS  = 32,
    parameter ACTION_BITS = 2
) (
    input  wire        clk,
    input  wire        rst,
    input  wire [47:0] mac,
    output wire        has_room,  // for the frame in stage 0, and one that ends now

    input wire                             asks0,
    input wire [                    143:0] peer0,    // as qtaccel_receive gives it
    input wire [DIMENSIONS*VALUE_BITS-1:0] values0,
    input wire                             acts2,
    input wire [          ACTION_BITS-1:0] action2,

    output reg  [8*BUS_BYTES-1:0] data,
    output reg  [  BUS_BYTES-1:0] keep,
    output wire                   last,
    output wire                   valid,
    input  wire                   ready
);
  localparam VALUES_BITS = DIMENSIONS * VALUE_BITS;
  localparam [31:0] COUNT = DIMENSIONS;
  localparam [31:0] UDP_BYTES = 13 + VALUES_BITS / 8, IP_BYTES = 20 + UDP_BYTES;
  localparam BYTES = 14 + IP_BYTES;
  localparam PADDED = BYTES < 60 ? 60 : BYTES;
  localparam BEATS = (PADDED + BUS_BYTES - 1) / BUS_BYTES;
  localparam SUMMED_BITS = 96 + 24 + VALUES_BITS + 8;
  localparam [23:0] START = {8'd4, COUNT[15:0]};

  // The words of the checksums are added up as a state is queued, but for its action.
  // A last odd byte is the zero that was appended.
  function [25:0] add_words(input [SUMMED_BITS-1:0] words);
    integer i;
    begin
      add_words = 0;
      for (i = SUMMED_BITS; i >= 16; i = i - 16) add_words = add_words + {10'd0, words[i-1-:16]};
    end
  endfunction

  function [15:0] checksum(input [25:0] sum);
    reg [16:0] folded;
    begin
      folded   = {1'b0, sum[15:0]} + {7'd0, sum[25:16]};
      checksum = ~(folded[15:0] + {15'd0, folded[16]});
    end
  endfunction

  wire [25:0] ip_sum0 = add_words({{(SUMMED_BITS - 64) {1'b0}}, peer0[95:32]} << (SUMMED_BITS - 64))
      + 26'h450c + IP_BYTES[25:0] + 26'h4011;
  wire [25:0] udp_sum0 = add_words({peer0[95:0], START, values0, 8'd0})
      + 26'd17 + {UDP_BYTES[24:0], 1'b0};

  reg [144+VALUES_BITS+52-1:0] questions[0:7];
  reg [ACTION_BITS-1:0] actions[0:7];
  reg [3:0] asked, decided, sent;
  reg [BEATS-1:0] beat;  // one-hot
  wire [3:0] waiting = asked - sent;

  assign has_room = waiting <= 6;
  assign valid    = decided != sent;
  assign last     = beat[BEATS-1];

  always @(posedge clk) begin
    if (asks0) questions[asked[2:0]] <= {peer0, values0, ip_sum0, udp_sum0};
    if (acts2) actions[decided[2:0]] <= action2;
    if (asks0) asked <= asked + 1'b1;
    if (acts2) decided <= decided + 1'b1;
    if (valid && ready && last) sent <= sent + 1'b1;
    if (rst || valid && ready) beat <= rst || last ? 1 : beat << 1;
    if (rst) {asked, decided, sent} <= 0;
  end

  wire [47:0] peer_mac;
  wire [31:0] peer_ip, own_ip;
  wire [15:0] peer_port, own_port;
  wire [VALUES_BITS-1:0] values;
  wire [25:0] ip_sum, udp_sum;
  assign {peer_mac, peer_ip, own_ip, peer_port, own_port, values, ip_sum, udp_sum} =
      questions[sent[2:0]];

  wire [15:0] action = {{(16 - ACTION_BITS) {1'b0}}, actions[sent[2:0]]};
  wire [15:0] action_word = UDP_BYTES[0] ? {action[7:0], action[15:8]} : action;
  wire [15:0] udp_checksum = checksum(udp_sum + {10'd0, action_word});
  wire [8*BYTES-1:0] frame = {
    peer_mac, mac, 16'h0800,
    16'h450c, IP_BYTES[15:0], 32'd0, 16'h4011, checksum(ip_sum), own_ip, peer_ip,
    own_port, peer_port, UDP_BYTES[15:0], udp_checksum == 0 ? 16'hffff : udp_checksum,
    START, values, action
  };

  integer n;
  always @* begin
    data = 0;
    keep = 0;
    for (n = 0; n < BYTES; n = n + 1)
      if (beat[n/BUS_BYTES]) data[8*(n%BUS_BYTES)+:8] = frame[8*(BYTES-n)-1-:8];
    for (n = 0; n < PADDED; n = n + 1) if (beat[n/BUS_BYTES]) keep[n%BUS_BYTES] = 1'b1;
  end
endmodule

`default_nettype wire
