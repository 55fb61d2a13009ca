// SPDX-License-Identifier: GPL-2.0-only
`default_nettype none
`include "qtaccel_design.vh"

// Checks the design against the simulator, and ends with PASS or a fatal error:
//   1  In each cycle, each pipeline writes what expected.mem says. The run is paused half way.
//   2  The peek port then shows the last value written to each entry.
//   3  An environment that was loaded meanwhile, and a new learning rate, take effect.
module qtaccel_tb;
  localparam CYCLES = `QTACCEL_TEST_CYCLES;
  localparam DRAIN = 3;  // cycles from the last sample's first stage to its write
  localparam PIPELINES = `QTACCEL_PIPELINES;
  localparam LANES = `QTACCEL_SHARED != 0 ? 2 : 1;
  localparam STATE_BITS = `QTACCEL_STATE_BITS;
  localparam ACTIONS = `QTACCEL_ACTIONS;
  localparam Q_BITS = `QTACCEL_Q_BITS;
  localparam ACTION_BITS = $clog2(ACTIONS);
  localparam ENTRY_BITS = STATE_BITS + ACTION_BITS;
  localparam BEST_BITS = ACTION_BITS + Q_BITS;
  localparam TRACE_BITS = 2 + STATE_BITS + 2 * BEST_BITS;
  localparam MOVES_BITS = ACTIONS * (`QTACCEL_Y_BITS != 0 ? 2 : 1 + STATE_BITS);
  localparam [Q_BITS-1:0] LOADED_REWARD = 5;

  reg clk = 0, rst = 1, run = 0, load = 0;
  reg [16:0] alpha = `QTACCEL_ALPHA;
  reg [STATE_BITS-1:0] state = 0;
  reg [ACTION_BITS-1:0] action = 0;
  wire [PIPELINES*TRACE_BITS-1:0] trace;
  wire [PIPELINES*Q_BITS-1:0] peek_q;

  qtaccel dut (
      .clk        (clk),
      .rst        (rst),
      .run        (run),
      .alpha      (alpha),
      .gamma      (`QTACCEL_GAMMA),
      .epsilon    (`QTACCEL_EPSILON),
      .trace      (trace),
      .peek_state (state),
      .peek_action(action),
      .peek_q     (peek_q),
      .poke       ({PIPELINES{1'b0}}),
      .poke_q     ({Q_BITS{1'b0}}),
      .load       ({PIPELINES{load}}),
      .load_state (state),
      .load_action(action),
      .load_moves ({MOVES_BITS{1'b1}}),  // every action ends the episode
      .load_reward(LOADED_REWARD)
  );

  reg [TRACE_BITS-1:0] expected[0:CYCLES*PIPELINES-1];
  reg [Q_BITS-1:0] written[0:PIPELINES/LANES-1][0:(1<<ENTRY_BITS)-1];
  integer cycle, entry, p, writes = 0;

  task tick;
    begin
      #1 clk = 1;
      #1 clk = 0;
    end
  endtask

  task check_writes;
    reg [TRACE_BITS-1:0] seen;
    for (p = 0; p < PIPELINES; p = p + 1) begin
      seen = trace[p*TRACE_BITS+:TRACE_BITS];
      if (seen[TRACE_BITS-1-:2] === 2'b00) seen = 0;
      if (seen !== expected[cycle*PIPELINES+p])
        $fatal(1, "FAIL: in cycle %0d pipeline %0d wrote %h, and the simulator %h", cycle, p, seen,
               expected[cycle*PIPELINES+p]);
      if (seen != 0) begin
        written[p/LANES][seen[BEST_BITS+Q_BITS+:ENTRY_BITS]] = seen[BEST_BITS+:Q_BITS];
        writes = writes + 1;
      end
    end
  endtask

  task check_entry;
    for (p = 0; p < PIPELINES; p = p + 1)
      if (peek_q[p*Q_BITS+:Q_BITS] !== written[p/LANES][{state, action}])
        $fatal(1, "FAIL: pipeline %0d reads back a wrong Q(%0d, %0d)", p, state, action);
  endtask

  initial begin
    $readmemh("expected.mem", expected);
    for (p = 0; p < PIPELINES / LANES; p = p + 1)
      for (entry = 0; entry < 1 << ENTRY_BITS; entry = entry + 1) written[p][entry] = 0;
    tick;
    rst = 0;

    for (cycle = 0; cycle < CYCLES; cycle = cycle + 1) begin
      run = cycle % (CYCLES / 2) < CYCLES / 2 - DRAIN;
      check_writes;
      tick;
    end

    load = 1;
    for (entry = 0; entry < 1 << ENTRY_BITS; entry = entry + 1) begin
      {state, action} = entry[ENTRY_BITS-1:0];
      tick;
      if (entry % (1 << ACTION_BITS) < ACTIONS) check_entry;
    end
    load  = 0;
    alpha = 65536;
    tick;

    run = 1;
    repeat (DRAIN) tick;
    for (p = 0; p < PIPELINES; p = p + 1)
      if (trace[p*TRACE_BITS+BEST_BITS+:Q_BITS] !== LOADED_REWARD)
        $fatal(1, "FAIL: pipeline %0d does not learn the reward that was loaded", p);

    $display("PASS: %0d writes in %0d cycles equal the simulator's", writes, CYCLES);
    $finish;
  end
endmodule

`default_nettype wire
