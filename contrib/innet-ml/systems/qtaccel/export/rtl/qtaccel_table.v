// SPDX-License-Identifier: GPL-2.0-only
`default_nettype none

// A table that LANES pipelines (1 or 2) read and write in every cycle. Each has PORTS read
// ports, and in stage 3 may replace the word that its first port asked for in stage 1.
//
// Two pipelines need four ports and a block RAM has two. So each pipeline writes a bank of its
// own, and a word is the XOR of both banks: to store v, write v XOR the other bank's word.
// The caller never lets both write one address in one cycle.
module qtaccel_table #(
    parameter ADDR_BITS = 8,
    parameter WIDTH     = 18,
    parameter LANES     = 1,
    parameter PORTS     = 1,
    parameter STYLE     = "block"
) (
    input  wire                             clk,
    input  wire [LANES*PORTS*ADDR_BITS-1:0] addr1,
    output wire [    LANES*PORTS*WIDTH-1:0] stored2,  // without the writes of stage 3
    output wire [    LANES*PORTS*WIDTH-1:0] latest2,  // with them
    input  wire [                LANES-1:0] write3,
    input  wire [          LANES*WIDTH-1:0] data3
);
  localparam READS = LANES * PORTS;

  genvar l;
  generate
    for (l = 0; l < LANES; l = l + 1) begin : lane
      wire [READS*WIDTH-1:0] stored, latest;
      wire [WIDTH-1:0] other3;
      reg [ADDR_BITS-1:0] addr2, addr3;
      always @(posedge clk) {addr3, addr2} <= {addr2, addr1[l*PORTS*ADDR_BITS+:ADDR_BITS]};

      qtaccel_bank #(
          .ADDR_BITS(ADDR_BITS),
          .WIDTH    (WIDTH),
          .READS    (READS),
          .STYLE    (STYLE)
      ) bank (
          .clk    (clk),
          .addr1  (addr1),
          .stored2(stored),
          .latest2(latest),
          .write3 (write3[l]),
          .addr3  (addr3),
          .data3  (data3[l*WIDTH+:WIDTH] ^ other3)
      );
    end

    if (LANES == 1) begin : alone
      assign lane[0].other3 = {WIDTH{1'b0}};
      assign stored2 = lane[0].stored;
      assign latest2 = lane[0].latest;
    end else begin : paired
      reg [WIDTH-1:0] for_first, for_second;
      always @(posedge clk) begin
        for_first  <= lane[1].latest[0+:WIDTH];
        for_second <= lane[0].latest[PORTS*WIDTH+:WIDTH];
      end
      assign lane[0].other3 = for_first;
      assign lane[1].other3 = for_second;
      assign stored2 = lane[0].stored ^ lane[1].stored;
      assign latest2 = lane[0].latest ^ lane[1].latest;
    end
  endgenerate
endmodule

`default_nettype wire
