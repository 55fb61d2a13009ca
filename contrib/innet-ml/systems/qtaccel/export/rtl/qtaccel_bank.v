// SPDX-License-Identifier: GPL-2.0-only
`default_nettype none

// A table with one writer and READS readers, each of which has its own copy and sees every
// earlier write. When a read returns, three writes are still missing from it: the one being
// computed (stage 3), the one on its way in (stage 4), and the one that went in at the same
// clock edge as the read (called stage 5 here). The youngest that matches is forwarded.
module qtaccel_bank #(
    parameter ADDR_BITS = 8,
    parameter WIDTH     = 18,
    parameter READS     = 1,
    parameter STYLE     = "block"
) (
    input  wire                       clk,
    input  wire [READS*ADDR_BITS-1:0] addr1,    // stage 1: what to read
    output wire [    READS*WIDTH-1:0] stored2,  // stage 2: the word, without stage 3's write
    output wire [    READS*WIDTH-1:0] latest2,  // stage 2: the word, with it
    input  wire                       write3,
    input  wire [      ADDR_BITS-1:0] addr3,
    input  wire [          WIDTH-1:0] data3
);
  reg write4 = 1'b0, write5 = 1'b0;
  reg [ADDR_BITS-1:0] addr4, addr5;
  reg [WIDTH-1:0] data4, data5;

  always @(posedge clk) begin
    {write4, addr4, data4} <= {write3, addr3, data3};
    {write5, addr5, data5} <= {write4, addr4, data4};
  end

  genvar r;
  generate
    for (r = 0; r < READS; r = r + 1) begin : reader
      wire [    WIDTH-1:0] word2;
      reg  [ADDR_BITS-1:0] addr2;
      always @(posedge clk) addr2 <= addr1[r*ADDR_BITS+:ADDR_BITS];

      qtaccel_ram #(
          .ADDR_BITS(ADDR_BITS),
          .WIDTH    (WIDTH),
          .STYLE    (STYLE)
      ) copy (
          .clk       (clk),
          .write     (write4),
          .write_addr(addr4),
          .write_data(data4),
          .read_addr (addr1[r*ADDR_BITS+:ADDR_BITS]),
          .read_data (word2)
      );

      wire [WIDTH-1:0] stored = write4 && addr4 == addr2 ? data4
                              : write5 && addr5 == addr2 ? data5 : word2;
      assign stored2[r*WIDTH+:WIDTH] = stored;
      assign latest2[r*WIDTH+:WIDTH] = write3 && addr3 == addr2 ? data3 : stored;
    end
  endgenerate
endmodule

`default_nettype wire
