// SPDX-License-Identifier: GPL-2.0-only
`default_nettype none
`include "qtaccel_design.vh"

// QTAccel: Q-learning or SARSA at one sample per cycle and pipeline.
//
// Hold `rst` high for a cycle, then raise `run`. Lowering `run` pauses the agents, and four
// cycles later the tables are at rest and can be read through the peek port. A reset restarts
// the agents and keeps what they have learned. Vectors hold a field per pipeline, the first lowest.
module qtaccel #(
    parameter SARSA         = `QTACCEL_SARSA,          // 0: Q-learning
    parameter EXACT_MAX     = `QTACCEL_EXACT_MAX,      // 0: Qmax only rises
    parameter PIPELINES     = `QTACCEL_PIPELINES,
    parameter SHARED        = `QTACCEL_SHARED,         // 1: two pipelines learn one table
    parameter STATE_BITS    = `QTACCEL_STATE_BITS,     // at most 24
    parameter Y_BITS        = `QTACCEL_Y_BITS,         // a grid's state is {x, y}; 0: no grid
    parameter ACTIONS       = `QTACCEL_ACTIONS,
    parameter Q_BITS        = `QTACCEL_Q_BITS,
    parameter EPISODE_STEPS = `QTACCEL_EPISODE_STEPS,  // the longest episode
    parameter STYLE         = `QTACCEL_STYLE,          // "block" or "ultra" RAM for Q and Qmax

    parameter [64*PIPELINES-1:0] SEEDS = `QTACCEL_SEEDS,

    // These follow from the above.
    parameter ACTION_BITS = $clog2(ACTIONS),
    parameter BEST_BITS   = ACTION_BITS + Q_BITS,
    parameter MOVE_BITS   = Y_BITS != 0 ? 2 : 1 + STATE_BITS,
    parameter TRACE_BITS  = 2 + STATE_BITS + 2 * BEST_BITS
) (
    input wire clk,
    input wire rst,
    input wire run,

    // From 0 to 65536, which is 1. They may change during a run.
    input wire [16:0] alpha,
    input wire [16:0] gamma,
    input wire [16:0] epsilon,

    // The writes of this cycle: {to Q, to Qmax, state, action, value, best action, best value}
    output wire [PIPELINES*TRACE_BITS-1:0] trace,

    // While paused: the Q value of a state and action, one cycle later
    input  wire [      STATE_BITS-1:0] peek_state,
    input  wire [     ACTION_BITS-1:0] peek_action,
    output wire [PIPELINES*Q_BITS-1:0] peek_q,

    // While paused: replace that value by poke_q, which must hold for three cycles. Give all
    // pipelines of a table the same, and load a state's actions in order.
    input wire [PIPELINES-1:0] poke,
    input wire [   Q_BITS-1:0] poke_q,

    // While paused, and up to a cycle before `run`: replace a reward, and its state's moves
    input wire [        PIPELINES-1:0] load,
    input wire [       STATE_BITS-1:0] load_state,
    input wire [      ACTION_BITS-1:0] load_action,
    input wire [ACTIONS*MOVE_BITS-1:0] load_moves,
    input wire [           Q_BITS-1:0] load_reward
);
  localparam LANES = SHARED != 0 ? 2 : 1;  // pipelines per table
  localparam Q_ADDR_BITS = EXACT_MAX != 0 ? STATE_BITS : STATE_BITS + ACTION_BITS;
  localparam Q_WORD_BITS = EXACT_MAX != 0 ? ACTIONS * Q_BITS : Q_BITS;

  // Three decimal digits, for the names of the memory images.
  function [23:0] digits(input [7:0] n);
    digits = {"0" + n / 8'd100, "0" + n / 8'd10 % 8'd10, "0" + n % 8'd10};
  endfunction

  genvar t, l;
  generate
    for (t = 0; t < PIPELINES / LANES; t = t + 1) begin : learner
      wire [LANES*Q_ADDR_BITS-1:0] q_addr1;
      wire [LANES*Q_WORD_BITS-1:0] q_stored2, q_latest2, q_word3;
      wire [LANES*2*STATE_BITS-1:0] best_addr1;
      wire [LANES*2*BEST_BITS-1:0] best_latest2, unused_best_stored2;
      wire [LANES*BEST_BITS-1:0] best3;
      wire [LANES*STATE_BITS-1:0] state3;
      wire [LANES-1:0] q_write3, best_write3;

      qtaccel_table #(
          .ADDR_BITS(Q_ADDR_BITS),
          .WIDTH    (Q_WORD_BITS),
          .LANES    (LANES),
          .PORTS    (1),
          .STYLE    (STYLE)
      ) q (
          .clk    (clk),
          .addr1  (q_addr1),
          .stored2(q_stored2),
          .latest2(q_latest2),
          .write3 (q_write3),
          .data3  (q_word3)
      );

      qtaccel_table #(
          .ADDR_BITS(STATE_BITS),
          .WIDTH    (BEST_BITS),
          .LANES    (LANES),
          .PORTS    (2),
          .STYLE    (STYLE)
      ) qmax (
          .clk    (clk),
          .addr1  (best_addr1),
          .stored2(unused_best_stored2),
          .latest2(best_latest2),
          .write3 (best_write3),
          .data3  (best3)
      );

      // When both pipelines update one state in one cycle, the second one's update stands.
      wire same_state3 = state3[0+:STATE_BITS] == state3[(LANES-1)*STATE_BITS+:STATE_BITS];

      for (l = 0; l < LANES; l = l + 1) begin : lane
        localparam P = t * LANES + l;
        wire [STATE_BITS-1:0] state0, state1, read_state1, next1;
        wire [ACTION_BITS-1:0] action1;
        wire [Q_BITS-1:0] reward2;
        wire terminal1;

        assign best_addr1[l*2*STATE_BITS+:2*STATE_BITS] = {next1, read_state1};

        qtaccel_world #(
            .STATE_BITS   (STATE_BITS),
            .Y_BITS       (Y_BITS),
            .ACTIONS      (ACTIONS),
            .ACTION_BITS  (ACTION_BITS),
            .Q_BITS       (Q_BITS),
            .MOVE_BITS    (MOVE_BITS),
            .MOVES_IMAGE  ({"moves-", digits(t), ".mem"}),
            .REWARDS_IMAGE({"rewards-", digits(t), ".mem"})
        ) world (
            .clk        (clk),
            .state0     (state0),
            .state1     (state1),
            .action1    (action1),
            .next1      (next1),
            .terminal1  (terminal1),
            .reward2    (reward2),
            .load       (load[P]),
            .load_state (load_state),
            .load_action(load_action),
            .load_moves (load_moves),
            .load_reward(load_reward)
        );

        qtaccel_pipeline #(
            .SARSA        (SARSA),
            .EXACT_MAX    (EXACT_MAX),
            .STATE_BITS   (STATE_BITS),
            .ACTIONS      (ACTIONS),
            .ACTION_BITS  (ACTION_BITS),
            .Q_BITS       (Q_BITS),
            .EPISODE_STEPS(EPISODE_STEPS),
            .SEED         (SEEDS[64*P+:64]),
            .Q_ADDR_BITS  (Q_ADDR_BITS),
            .Q_WORD_BITS  (Q_WORD_BITS),
            .BEST_BITS    (BEST_BITS)
        ) pipeline (
            .clk         (clk),
            .rst         (rst),
            .run         (run),
            .alpha       (alpha),
            .gamma       (gamma),
            .epsilon     (epsilon),
            .state0      (state0),
            .state1      (state1),
            .action1     (action1),
            .next1       (next1),
            .terminal1   (terminal1),
            .reward2     (reward2),
            .q_addr1     (q_addr1[l*Q_ADDR_BITS+:Q_ADDR_BITS]),
            .read_state1 (read_state1),
            .q_stored2   (q_stored2[l*Q_WORD_BITS+:Q_WORD_BITS]),
            .q_latest2   (q_latest2[l*Q_WORD_BITS+:Q_WORD_BITS]),
            .own_best2   (best_latest2[2*l*BEST_BITS+:BEST_BITS]),
            .next_best2  (best_latest2[(2*l+1)*BEST_BITS+:BEST_BITS]),
            .state3      (state3[l*STATE_BITS+:STATE_BITS]),
            .overwritten3(l < LANES - 1 && same_state3),
            .q_write3    (q_write3[l]),
            .q_word3     (q_word3[l*Q_WORD_BITS+:Q_WORD_BITS]),
            .best_write3 (best_write3[l]),
            .best3       (best3[l*BEST_BITS+:BEST_BITS]),
            .trace4      (trace[P*TRACE_BITS+:TRACE_BITS]),
            .peek_state  (peek_state),
            .peek_action (peek_action),
            .peek_q      (peek_q[P*Q_BITS+:Q_BITS]),
            .poke        (poke[P]),
            .poke_q      (poke_q)
        );
      end
    end
  endgenerate
endmodule

`default_nettype wire
