// SPDX-License-Identifier: GPL-2.0-only
`default_nettype none
`include "qtaccel_design.vh"

// The core behind an AXI4-Lite slave. host/qtaccel_driver.h lists the registers.
module qtaccel_axi (
    input wire aclk,
    input wire aresetn,

    input  wire [11:0] s_axi_awaddr,
    input  wire        s_axi_awvalid,
    output wire        s_axi_awready,
    input  wire [31:0] s_axi_wdata,
    input  wire [ 3:0] s_axi_wstrb,
    input  wire        s_axi_wvalid,
    output wire        s_axi_wready,
    output wire [ 1:0] s_axi_bresp,
    output wire        s_axi_bvalid,
    input  wire        s_axi_bready,
    input  wire [11:0] s_axi_araddr,
    input  wire        s_axi_arvalid,
    output wire        s_axi_arready,
    output wire [31:0] s_axi_rdata,
    output wire [ 1:0] s_axi_rresp,
    output wire        s_axi_rvalid,
    input  wire        s_axi_rready
);
  localparam PIPELINES = `QTACCEL_PIPELINES;
  localparam LANES = PIPELINES / `QTACCEL_TABLES;
  localparam STATE_BITS = `QTACCEL_STATE_BITS;
  localparam ACTIONS = `QTACCEL_ACTIONS;
  localparam ACTION_BITS = $clog2(ACTIONS);
  localparam Q_BITS = `QTACCEL_Q_BITS;
  localparam MOVE_BITS = `QTACCEL_Y_BITS != 0 ? 2 : 1 + STATE_BITS;
  localparam TRACE_BITS = 2 + STATE_BITS + 2 * (ACTION_BITS + Q_BITS);
  localparam SAMPLES = 0, MOVE = 1, REWARD = 2;  // the registers of its own

  wire running, controlled, restart, poke, unused_new_epsilon;
  wire [16:0] alpha, gamma, epsilon;
  wire [7:0] learner;
  wire [STATE_BITS-1:0] state;
  wire [ACTION_BITS-1:0] action;
  wire [31:0] data;
  wire [3:0] own_write;
  wire unused_own_write = own_write[3];
  wire [PIPELINES*Q_BITS-1:0] peek_q;
  wire [PIPELINES*TRACE_BITS-1:0] unused_trace;
  wire [PIPELINES-1:0] chosen;

  reg [31:0] left;  // of the samples that were asked for
  reg [63:0] count;
  reg [3:0] draining;
  reg [ACTIONS*MOVE_BITS-1:0] moves;
  wire rst = !aresetn || restart;
  wire run = running || left != 0;

  always @(posedge aclk) begin
    if (!aresetn || controlled) left <= 0;
    else if (own_write[SAMPLES]) left <= data;
    else if (left != 0) left <= left - 1'b1;
    if (rst) count <= 0;
    else if (run) count <= count + 1'b1;
    draining <= aresetn ? {draining[2:0], run} : 4'd0;
    if (own_write[MOVE]) moves <= {data[MOVE_BITS-1:0], moves[ACTIONS*MOVE_BITS-1:MOVE_BITS]};
  end

  genvar p;
  generate
    for (p = 0; p < PIPELINES; p = p + 1) begin : pipeline
      localparam [31:0] LEARNER = p / LANES;
      assign chosen[p] = learner == LEARNER[7:0];
    end
  endgenerate

  qtaccel_registers #(
      .STATE_BITS (STATE_BITS),
      .ACTION_BITS(ACTION_BITS),
      .Q_BITS     (Q_BITS)
  ) registers (
      .aclk(aclk), .aresetn(aresetn),
      .s_axi_awaddr(s_axi_awaddr), .s_axi_awvalid(s_axi_awvalid), .s_axi_awready(s_axi_awready),
      .s_axi_wdata(s_axi_wdata), .s_axi_wstrb(s_axi_wstrb),
      .s_axi_wvalid(s_axi_wvalid), .s_axi_wready(s_axi_wready),
      .s_axi_bresp(s_axi_bresp), .s_axi_bvalid(s_axi_bvalid), .s_axi_bready(s_axi_bready),
      .s_axi_araddr(s_axi_araddr), .s_axi_arvalid(s_axi_arvalid), .s_axi_arready(s_axi_arready),
      .s_axi_rdata(s_axi_rdata), .s_axi_rresp(s_axi_rresp),
      .s_axi_rvalid(s_axi_rvalid), .s_axi_rready(s_axi_rready),
      .running    (running),
      .controlled (controlled),
      .restart    (restart),
      .busy       (run || draining != 0),
      .count      (count),
      .alpha      (alpha),
      .gamma      (gamma),
      .epsilon    (epsilon),
      .new_epsilon(unused_new_epsilon),
      .learner    (learner),
      .state      (state),
      .action     (action),
      .data       (data),
      .poke       (poke),
      .q          (peek_q[learner*LANES*Q_BITS+:Q_BITS]),
      .own_write  (own_write),
      .own_values ({96'd0, left})
  );

  qtaccel core (
      .clk        (aclk),
      .rst        (rst),
      .run        (run),
      .alpha      (alpha),
      .gamma      (gamma),
      .epsilon    (epsilon),
      .trace      (unused_trace),
      .peek_state (state),
      .peek_action(action),
      .peek_q     (peek_q),
      .poke       (chosen & {PIPELINES{poke}}),
      .poke_q     (data[Q_BITS-1:0]),
      .load       (chosen & {PIPELINES{own_write[REWARD]}}),
      .load_state (state),
      .load_action(action),
      .load_moves (moves),
      .load_reward(data[Q_BITS-1:0])
  );
endmodule

`default_nettype wire
