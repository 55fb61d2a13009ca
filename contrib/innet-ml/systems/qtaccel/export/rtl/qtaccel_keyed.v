// SPDX-License-Identifier: GPL-2.0-only
`default_nettype none

// What is remembered of each flow. A key has one place, found by folding it with XOR, and takes
// that place from any other key. A read sees the writes of all earlier frames.
module qtaccel_keyed #(
    parameter INDEX_BITS = 12,
    parameter WIDTH      = 8
) (
    input  wire                  clk,
    input  wire                  clear0,        // empty the place clear_index0
    input  wire [INDEX_BITS-1:0] clear_index0,
    input  wire [          31:0] key0,
    output wire                  found1,
    output wire [     WIDTH-1:0] value1,
    input  wire                  write2,        // under the key of two cycles ago
    input  wire [     WIDTH-1:0] value2
);
  function [INDEX_BITS-1:0] fold(input [31:0] key);
    integer i;
    begin
      fold = 0;
      for (i = 0; i < 32; i = i + 1) fold[i%INDEX_BITS] = fold[i%INDEX_BITS] ^ key[i];
    end
  endfunction

  reg clear1 = 1'b0, clear2 = 1'b0;
  reg [31:0] key1, key2;
  wire [32+WIDTH:0] word1, unused_stored1;

  always @(posedge clk) {clear1, key1, clear2, key2} <= {clear0, key0, clear1, key1};

  // This table runs one stage ahead of the names of its ports.
  qtaccel_table #(
      .ADDR_BITS(INDEX_BITS),
      .WIDTH    (33 + WIDTH)
  ) places (
      .clk    (clk),
      .addr1  (clear0 ? clear_index0 : fold(key0)),
      .stored2(unused_stored1),
      .latest2(word1),
      .write3 (write2 || clear2),
      .data3  ({!clear2, key2, value2})
  );

  assign found1 = word1[WIDTH+:33] == {1'b1, key1};
  assign value1 = word1[WIDTH-1:0];
endmodule

`default_nettype wire
