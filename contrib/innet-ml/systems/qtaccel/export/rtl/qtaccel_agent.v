// SPDX-License-Identifier: GPL-2.0-only
`default_nettype none
`include "qtaccel_design.vh"

// A learning agent on the network. It takes Ethernet frames, without their FCS, from one
// AXI4-Stream, and answers each state with an action on the other. Both have their first byte in
// the lowest lane, and only a frame's last beat may be partly filled. Unless the answers are held
// up, it takes a beat in every cycle, and an answer starts in the fourth cycle after its state.
// host/qtaccel_driver.h lists the registers. After a reset, of four cycles or more, it is stopped.
module qtaccel_agent (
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
    input  wire        s_axi_rready,

    input  wire [8*`QTACCEL_BUS_BYTES-1:0] s_axis_tdata,
    input  wire [  `QTACCEL_BUS_BYTES-1:0] s_axis_tkeep,
    input  wire                            s_axis_tlast,
    input  wire                            s_axis_tuser,   // with tlast: the frame is damaged
    input  wire                            s_axis_tvalid,
    output wire                            s_axis_tready,

    output wire [8*`QTACCEL_BUS_BYTES-1:0] m_axis_tdata,
    output wire [  `QTACCEL_BUS_BYTES-1:0] m_axis_tkeep,
    output wire                            m_axis_tlast,
    output wire                            m_axis_tvalid,
    input  wire                            m_axis_tready
);
  localparam BUS_BYTES = `QTACCEL_BUS_BYTES;
  localparam DIMENSIONS = `QTACCEL_DIMENSIONS;
  localparam VALUE_BITS = `QTACCEL_VALUE_BITS;
  localparam STATE_BITS = `QTACCEL_STATE_BITS;
  localparam ACTION_BITS = $clog2(`QTACCEL_ACTIONS);
  localparam Q_BITS = `QTACCEL_Q_BITS;
  localparam LEARN = 0, MAC_LOW = 1, MAC_HIGH = 2;  // the registers of its own

  wire running, restart, new_epsilon, poke, unused_controlled;
  wire [16:0] alpha, gamma, epsilon;
  wire [7:0] unused_learner;
  wire [STATE_BITS-1:0] state, row0;
  wire [ACTION_BITS-1:0] action, action2;
  wire [Q_BITS-1:0] peek_q;
  wire [31:0] data, state_key0, reward_key0, filed_key0;
  wire [3:0] own_write;
  wire unused_own_write = own_write[3];
  wire ended0, is_state0, is_reward0, acts2, clearing, working, has_room;
  wire [143:0] peer0;
  wire [DIMENSIONS*VALUE_BITS-1:0] values0;
  wire [VALUE_BITS-1:0] reward0;

  reg learn;
  reg [47:0] mac;
  reg [63:0] answered;
  reg [31:0] ignored;
  wire rst = !aresetn || restart;

  always @(posedge aclk) begin
    if (own_write[LEARN]) learn <= data[0];
    if (own_write[MAC_LOW]) mac[31:0] <= data;
    if (own_write[MAC_HIGH]) mac[47:32] <= data[15:0];
    if (!aresetn) {learn, mac} <= {`QTACCEL_LEARN, `QTACCEL_MAC};
    if (acts2) answered <= answered + 1'b1;
    if (ended0 && !is_state0 && !is_reward0) ignored <= ignored + 1'b1;
    if (rst) {answered, ignored} <= 0;
  end

  assign s_axis_tready = running && has_room && !restart && !clearing;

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
      .controlled (unused_controlled),
      .restart    (restart),
      .busy       (running || ended0 || working || clearing),
      .count      (answered),
      .alpha      (alpha),
      .gamma      (gamma),
      .epsilon    (epsilon),
      .new_epsilon(new_epsilon),
      .learner    (unused_learner),
      .state      (state),
      .action     (action),
      .data       (data),
      .poke       (poke),
      .q          (peek_q),
      .own_write  (own_write),
      .own_values ({ignored, 16'd0, mac, 31'd0, learn})
  );

  qtaccel_receive #(
      .BUS_BYTES (BUS_BYTES),
      .DIMENSIONS(DIMENSIONS),
      .VALUE_BITS(VALUE_BITS)
  ) receive (
      .clk       (aclk),
      .rst       (!aresetn),
      .take      (s_axis_tvalid && s_axis_tready),
      .data      (s_axis_tdata),
      .keep      (s_axis_tkeep),
      .last      (s_axis_tlast),
      .damaged   (s_axis_tuser),
      .ended0    (ended0),
      .is_state0 (is_state0),
      .is_reward0(is_reward0),
      .peer0     (peer0),
      .values0   (values0),
      .reward0   (reward0),
      .key0      (filed_key0)
  );

  qtaccel_bins binning (
      .values    (values0),
      .row       (row0),
      .state_key (state_key0),
      .reward_key(reward_key0)
  );

  qtaccel_learner #(
      .STATE_BITS (STATE_BITS),
      .ACTION_BITS(ACTION_BITS),
      .Q_BITS     (Q_BITS),
      .VALUE_BITS (VALUE_BITS)
  ) learner (
      .clk        (aclk),
      .rst        (rst),
      .clearing   (clearing),
      .working    (working),
      .learn      (learn),
      .alpha      (alpha),
      .gamma      (gamma),
      .epsilon    (epsilon),
      .new_epsilon(new_epsilon),
      .acts0      (is_state0),
      .files0     (is_reward0),
      .row0       (row0),
      .state_key0 (state_key0),
      .reward_key0(is_reward0 && `QTACCEL_KEYED_REWARDS ? filed_key0 : reward_key0),
      .reward0    (reward0),
      .acts2      (acts2),
      .action2    (action2),
      .peek_state (state),
      .peek_action(action),
      .peek_q     (peek_q),
      .poke       (poke),
      .poke_q     (data[Q_BITS-1:0])
  );

  qtaccel_answer #(
      .BUS_BYTES  (BUS_BYTES),
      .DIMENSIONS (DIMENSIONS),
      .VALUE_BITS (VALUE_BITS),
      .ACTION_BITS(ACTION_BITS)
  ) answer (
      .clk     (aclk),
      .rst     (!aresetn),
      .mac     (mac),
      .has_room(has_room),
      .asks0   (is_state0),
      .peer0   (peer0),
      .values0 (values0),
      .acts2   (acts2),
      .action2 (action2),
      .data    (m_axis_tdata),
      .keep    (m_axis_tkeep),
      .last    (m_axis_tlast),
      .valid   (m_axis_tvalid),
      .ready   (m_axis_tready)
  );
endmodule

`default_nettype wire
