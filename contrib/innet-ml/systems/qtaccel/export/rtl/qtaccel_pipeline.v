// SPDX-License-Identifier: GPL-2.0-only
`default_nettype none

// One agent: a sample enters in every cycle in which `run` is high.
// The digit that ends a name is the stage that the signal belongs to:
//   1  take the action, and address the tables
//   2  receive the words, and choose the next action
//   3  compute the new Q value and the state's best
//   4  write both
module qtaccel_pipeline #(
    parameter        SARSA         = 0,
    parameter        EXACT_MAX     = 0,
    parameter        STATE_BITS    = 6,
    parameter        ACTIONS       = 4,
    parameter        ACTION_BITS   = 2,
    parameter        Q_BITS        = 18,
    parameter        EPISODE_STEPS = 64,
    parameter [63:0] SEED          = 64'd1,
    // A word of the Q table is one value or, for the exact maximum, all of a state's.
    parameter        Q_ADDR_BITS   = 8,
    parameter        Q_WORD_BITS   = 18,
    parameter        BEST_BITS     = 20      // a word of Qmax: {action, value}
) (
    input wire        clk,
    input wire        rst,
    input wire        run,
    input wire [16:0] alpha,
    input wire [16:0] gamma,
    input wire [16:0] epsilon,

    // The environment
    output wire [ STATE_BITS-1:0] state0,
    output reg  [ STATE_BITS-1:0] state1,
    output wire [ACTION_BITS-1:0] action1,
    input  wire [ STATE_BITS-1:0] next1,
    input  wire                   terminal1,
    input  wire [     Q_BITS-1:0] reward2,

    // The Q table, and Qmax at this state (own) and at the next one
    output wire [Q_ADDR_BITS-1:0] q_addr1,
    output wire [ STATE_BITS-1:0] read_state1,
    input  wire [Q_WORD_BITS-1:0] q_stored2,
    input  wire [Q_WORD_BITS-1:0] q_latest2,
    input  wire [  BEST_BITS-1:0] own_best2,
    input  wire [  BEST_BITS-1:0] next_best2,
    output reg  [ STATE_BITS-1:0] state3,
    input  wire                   overwritten3,  // another pipeline writes this state now
    output wire                   q_write3,
    output wire [Q_WORD_BITS-1:0] q_word3,
    output wire                   best_write3,
    output wire [  BEST_BITS-1:0] best3,

    // What is being written: {to Q, to Qmax, state, action, value, word for Qmax}
    output reg [2+STATE_BITS+2*BEST_BITS-1:0] trace4,

    // While idle, Q(peek_state, peek_action) appears one cycle later
    input  wire [ STATE_BITS-1:0] peek_state,
    input  wire [ACTION_BITS-1:0] peek_action,
    output wire [     Q_BITS-1:0] peek_q,
    input  wire                   poke,         // ... or is replaced by poke_q, two cycles later
    input  wire [     Q_BITS-1:0] poke_q
);
  localparam STEP_BITS = $clog2(EPISODE_STEPS + 1);
  localparam LAST_STEP = EPISODE_STEPS - 1;

  reg valid2 = 1'b0, valid3 = 1'b0, poke2 = 1'b0, poke3 = 1'b0;
  reg terminal2, greedy2, explores2, explores3;
  reg [STEP_BITS-1:0] step1;
  reg [STATE_BITS-1:0] state2;
  reg [ACTION_BITS-1:0] planned1, action2, action3;
  reg [Q_WORD_BITS-1:0] old_word3;
  reg [Q_BITS-1:0] reward3, best_future3;
  reg [BEST_BITS-1:0] old_best3;

  // Stage 1. An episode starts in a random state with a random action.
  wire [STATE_BITS-1:0] random_state;
  wire [ACTION_BITS-1:0] random_action;
  wire explore;

  qtaccel_random #(
      .STATE_BITS (STATE_BITS),
      .ACTIONS    (ACTIONS),
      .ACTION_BITS(ACTION_BITS),
      .SEED       (SEED)
  ) random (
      .clk    (clk),
      .rst    (rst),
      .advance(run),
      .epsilon(epsilon),
      .state  (random_state),
      .action (random_action),
      .explore(explore)
  );

  wire issue1 = run && !rst;
  wire restart1 = terminal1 || step1 == LAST_STEP[STEP_BITS-1:0];
  wire on_policy1 = SARSA != 0 && issue1 && !restart1;
  wire idle = !run && !valid2;
  wire [ACTION_BITS-1:0] read_action1 = idle ? peek_action : action1;

  assign read_state1 = idle ? peek_state : state1;
  assign action1 = greedy2 ? next_best2[Q_BITS+:ACTION_BITS] : planned1;
  assign state0  = rst ? SEED[STATE_BITS-1:0] : !run ? state1 : restart1 ? random_state : next1;

  always @(posedge clk) begin
    state1   <= state0;
    planned1 <= rst ? {ACTION_BITS{1'b0}} : run ? random_action : action1;
    if (rst || run) step1 <= rst || restart1 ? {STEP_BITS{1'b0}} : step1 + 1'b1;

    valid2    <= issue1;
    poke2     <= poke && idle;
    state2    <= read_state1;
    action2   <= read_action1;
    terminal2 <= terminal1;
    greedy2   <= on_policy1 && !explore;
    explores2 <= on_policy1 && explore;
  end

  // Stage 2. The tables have already forwarded every earlier sample's result.
  always @(posedge clk) begin
    valid3       <= valid2;
    poke3        <= poke2;
    state3       <= state2;
    action3      <= action2;
    explores3    <= explores2;
    old_word3    <= q_latest2;
    old_best3    <= own_best2;
    reward3      <= reward2;
    best_future3 <= terminal2 ? {Q_BITS{1'b0}} : next_best2[Q_BITS-1:0];
  end

  // Stage 3. When SARSA explores, the Q(s', a') that it needs is the entry that the next sample
  // has just read, so the Q table needs no second read port.
  wire [Q_BITS-1:0] old_q3, stored_q2, updated3;
  wire [Q_BITS-1:0] q3 = poke3 ? poke_q : updated3;
  wire best_changes3;

  qtaccel_update #(
      .Q_BITS(Q_BITS)
  ) update (
      .clk    (clk),
      .alpha  (alpha),
      .gamma  (gamma),
      .q      (old_q3),
      .reward (reward3),
      .future (explores3 ? stored_q2 : best_future3),
      .updated(updated3)
  );

  genvar a;
  generate
    if (EXACT_MAX != 0) begin : exact
      wire [Q_BITS-1:0] old_of[0:ACTIONS-1], stored_of[0:ACTIONS-1];
      for (a = 0; a < ACTIONS; a = a + 1) begin : field
        assign old_of[a]    = old_word3[a*Q_BITS+:Q_BITS];
        assign stored_of[a] = q_stored2[a*Q_BITS+:Q_BITS];
      end
      assign q_addr1       = read_state1;
      assign old_q3        = old_of[action3];
      assign stored_q2     = stored_of[action2];
      assign best_changes3 = best3 != old_best3;

      qtaccel_row #(
          .ACTIONS    (ACTIONS),
          .ACTION_BITS(ACTION_BITS),
          .Q_BITS     (Q_BITS)
      ) maximum (
          .row    (old_word3),
          .action (action3),
          .q      (q3),
          .new_row(q_word3),
          .best   (best3)
      );
    end else begin : rising
      assign q_addr1       = {read_state1, read_action1};
      assign old_q3        = old_word3;
      assign stored_q2     = q_stored2;
      assign q_word3       = q3;
      // A row is loaded from its first action on, which so forgets the old best.
      assign best_changes3 = poke3 && action3 == 0 || $signed(q3) > $signed(old_best3[Q_BITS-1:0]);
      assign best3         = best_changes3 ? {action3, q3} : old_best3;
    end
  endgenerate

  assign q_write3    = (valid3 || poke3) && !overwritten3;
  assign best_write3 = q_write3 && best_changes3;
  assign peek_q      = stored_q2;

  // Stage 4. The tables hold the registers that drive their write ports; this is a copy to watch.
  always @(posedge clk) trace4 <= {q_write3, best_write3, state3, action3, q3, best3};
endmodule

`default_nettype wire
