// SPDX-License-Identifier: GPL-2.0-only
`default_nettype none

// One memory with a write port and a read port. Data follows its address by one cycle.
// The design never uses the result of a read that collides with a write.
module qtaccel_ram #(
    parameter ADDR_BITS = 8,
    parameter WIDTH     = 18,
    /* verilator lint_off UNUSEDPARAM */
    parameter STYLE     = "block",  // "block" or "ultra"; only synthesis reads it
    /* verilator lint_on UNUSEDPARAM */
    parameter IMAGE     = ""        // a $readmemh file, or "" for zeros
) (
    input  wire                 clk,
    input  wire                 write,
    input  wire [ADDR_BITS-1:0] write_addr,
    input  wire [    WIDTH-1:0] write_data,
    input  wire [ADDR_BITS-1:0] read_addr,
    output reg  [    WIDTH-1:0] read_data
);
  (* ram_style = STYLE *) reg [WIDTH-1:0] words[0:(1<<ADDR_BITS)-1];

  generate
    if (IMAGE != "") begin : image
      initial $readmemh(IMAGE, words);
    end else begin : zeros
      // Configuration clears the real memory, and synthesis is slow to unroll this loop.
`ifndef SYNTHESIS
      integer i;
      initial for (i = 0; i < (1 << ADDR_BITS); i = i + 1) words[i] = {WIDTH{1'b0}};
`endif
    end
  endgenerate

  always @(posedge clk) begin
    if (write) words[write_addr] <= write_data;
    read_data <= words[read_addr];
  end
endmodule

`default_nettype wire
