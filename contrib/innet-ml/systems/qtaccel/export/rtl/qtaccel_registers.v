// SPDX-License-Identifier: GPL-2.0-only
`default_nettype none
`include "qtaccel_design.vh"

// The AXI4-Lite slave, with the registers that the core and the network agent have in common.
// host/qtaccel_driver.h lists them. It serves one access at a time, and answers SLVERR, changing
// nothing, to an unknown address, a partial word, a value out of range, or a table that is in use.
module qtaccel_registers #(
    parameter STATE_BITS  = 6,
    parameter ACTION_BITS = 2,
    parameter Q_BITS      = 18
) (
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

    output reg         running,
    output reg         controlled,  // for a cycle, after a write to CONTROL
    output reg         restart,     // the same, if it asked for one
    input  wire        busy,
    input  wire [63:0] count,

    output reg [16:0] alpha,
    output reg [16:0] gamma,
    output reg [16:0] epsilon,
    output reg        new_epsilon,  // for a cycle

    // The entry that VALUE stands for. It and `data` hold still until the tables have settled.
    output reg  [            7:0] learner,
    output reg  [ STATE_BITS-1:0] state,
    output reg  [ACTION_BITS-1:0] action,
    output reg  [           31:0] data,
    output reg                    poke,
    input  wire [     Q_BITS-1:0] q,

    // Four registers of the wrapper's own, which can be written only while it is not busy
    output reg  [  3:0] own_write,
    input  wire [127:0] own_values
);
  localparam [11:0] SIGNATURE = 12'h00, CONTROL = 12'h04, ALPHA = 12'h08, GAMMA = 12'h0c;
  localparam [11:0] EPSILON = 12'h10, TABLE = 12'h14, STATE = 12'h18, ACTION = 12'h1c;
  localparam [11:0] VALUE = 12'h20, COUNT_LOW = 12'h24, COUNT_HIGH = 12'h28;
  localparam [31:0] TABLES = `QTACCEL_TABLES, STATES = `QTACCEL_STATES, ACTIONS = `QTACCEL_ACTIONS;
  localparam [31:0] LAST_STATE = STATES - 1, LAST_ACTION = ACTIONS - 1;
  localparam [1:0] IDLE = 0, DECODE = 1, SETTLE = 2, RESPOND = 3;
  localparam [2:0] TABLE_CYCLES = 4;  // from a poke to its write, which is then forwarded

  reg [1:0] phase;
  reg [2:0] waits;
  reg [11:0] address;
  reg [31:0] result;
  reg writing, whole, refused;

  assign s_axi_awready = phase == DECODE && writing;
  assign s_axi_wready  = s_axi_awready;
  assign s_axi_arready = phase == DECODE && !writing;
  assign s_axi_bvalid  = phase == RESPOND && writing;
  assign s_axi_rvalid  = phase == RESPOND && !writing;
  assign s_axi_bresp   = {refused, 1'b0};
  assign s_axi_rresp   = {refused, 1'b0};
  assign s_axi_rdata   = result;

  // When both wait, reads and writes take turns.
  wire take_write = s_axi_awvalid && s_axi_wvalid && !(s_axi_arvalid && writing);
  wire is_own = address[11:4] == 8'h03 && address[1:0] == 2'b00;
  wire [32-Q_BITS:0] sign_bits = data[31:Q_BITS-1];

  reg allowed;
  reg [31:0] value;
  always @* begin
    value = 32'd0;
    case (address)
      SIGNATURE:  {allowed, value} = {!writing, `QTACCEL_SIGNATURE};
      CONTROL:    {allowed, value[1:0]} = {!writing || data < 4, busy, running};
      ALPHA:      {allowed, value[16:0]} = {!writing || data <= 65536, alpha};
      GAMMA:      {allowed, value[16:0]} = {!writing || data <= 65536, gamma};
      EPSILON:    {allowed, value[16:0]} = {!writing || data <= 65536, epsilon};
      TABLE:      {allowed, value[7:0]} = {!writing || data < TABLES, learner};
      STATE:      {allowed, value[STATE_BITS-1:0]} = {!writing || data < STATES, state};
      ACTION:     {allowed, value[ACTION_BITS-1:0]} = {!writing || data < ACTIONS, action};
      COUNT_LOW:  {allowed, value} = {!writing, count[31:0]};
      COUNT_HIGH: {allowed, value} = {!writing, count[63:32]};
      VALUE: begin
        allowed = !busy && (!writing || &sign_bits || ~|sign_bits);
        value = {32{q[Q_BITS-1]}};
        value[Q_BITS-1:0] = q;
      end
      default: {allowed, value} = {is_own && !(writing && busy), own_values[32*address[3:2]+:32]};
    endcase
  end

  wire writes = phase == DECODE && writing && whole && allowed;
  wire settled = phase == SETTLE && waits == 0;

  always @(posedge aclk) begin
    case (phase)
      IDLE:
      if (take_write || s_axi_arvalid) begin
        phase   <= DECODE;
        writing <= take_write;
        whole   <= !take_write || &s_axi_wstrb;
        address <= take_write ? s_axi_awaddr : s_axi_araddr;
        data    <= s_axi_wdata;
      end
      DECODE: begin
        phase   <= SETTLE;
        refused <= !(whole && allowed);
        waits   <= address == VALUE ? TABLE_CYCLES : 3'd0;
      end
      SETTLE: begin
        if (settled) phase <= RESPOND;
        waits  <= waits - 1'b1;
        result <= refused ? 32'd0 : value;
      end
      RESPOND: if (writing ? s_axi_bready : s_axi_rready) phase <= IDLE;
    endcase
    if (!aresetn) {phase, writing} <= {IDLE, 1'b0};
  end

  always @(posedge aclk) begin
    controlled  <= writes && address == CONTROL;
    restart     <= writes && address == CONTROL && data[1];
    new_epsilon <= writes && address == EPSILON;
    poke        <= writes && address == VALUE;
    own_write   <= writes && is_own ? 4'd1 << address[3:2] : 4'd0;
    if (writes)
      case (address)
        CONTROL: running <= data[0];
        ALPHA:   alpha <= data[16:0];
        GAMMA:   gamma <= data[16:0];
        EPSILON: epsilon <= data[16:0];
        TABLE:   learner <= data[7:0];
        STATE:   state <= data[STATE_BITS-1:0];
        ACTION:  action <= data[ACTION_BITS-1:0];
        default: ;
      endcase
    if (settled && address == VALUE && !refused) begin
      action <= action + 1'b1;
      if (action == LAST_ACTION[ACTION_BITS-1:0]) begin
        action <= 0;
        state  <= state == LAST_STATE[STATE_BITS-1:0] ? 0 : state + 1'b1;
      end
    end
    if (!aresetn) begin
      {running, controlled, restart, new_epsilon, poke, own_write} <= 0;
      {learner, state, action} <= 0;
      {alpha, gamma, epsilon} <= {`QTACCEL_ALPHA, `QTACCEL_GAMMA, `QTACCEL_EPSILON};
    end
  end
endmodule

`default_nettype wire
