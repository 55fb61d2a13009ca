// SPDX-License-Identifier: GPL-2.0-only
`default_nettype none

// The environment: where an action leads and what it pays.
//
// The moves table has a word per state, which is fetched before the action is known, and in it
// a field per action, the first lowest. The field's top bit ends the episode. Below it is the
// next state or, on a grid, one bit that says whether the way is free.
module qtaccel_world #(
    parameter STATE_BITS    = 6,
    parameter Y_BITS        = 3,  // a grid's state is {x, y}; 0 for a transition table
    parameter ACTIONS       = 4,
    parameter ACTION_BITS   = 2,
    parameter Q_BITS        = 18,
    parameter MOVE_BITS     = 2,
    parameter MOVES_IMAGE   = "",
    parameter REWARDS_IMAGE = ""
) (
    input  wire                         clk,
    input  wire [       STATE_BITS-1:0] state0,   // the next cycle's state1
    input  wire [       STATE_BITS-1:0] state1,
    input  wire [      ACTION_BITS-1:0] action1,
    output wire [       STATE_BITS-1:0] next1,
    output wire                         terminal1,
    output wire [           Q_BITS-1:0] reward2,
    input  wire                         load,
    input  wire [       STATE_BITS-1:0] load_state,
    input  wire [      ACTION_BITS-1:0] load_action,
    input  wire [ACTIONS*MOVE_BITS-1:0] load_moves,
    input  wire [           Q_BITS-1:0] load_reward
);
  wire [ACTIONS*MOVE_BITS-1:0] moves1;

  qtaccel_ram #(
      .ADDR_BITS(STATE_BITS),
      .WIDTH    (ACTIONS * MOVE_BITS),
      .IMAGE    (MOVES_IMAGE)
  ) moves (
      .clk       (clk),
      .write     (load),
      .write_addr(load_state),
      .write_data(load_moves),
      .read_addr (state0),
      .read_data (moves1)
  );

  qtaccel_ram #(
      .ADDR_BITS(STATE_BITS + ACTION_BITS),
      .WIDTH    (Q_BITS),
      .IMAGE    (REWARDS_IMAGE)
  ) rewards (
      .clk       (clk),
      .write     (load),
      .write_addr({load_state, load_action}),
      .write_data(load_reward),
      .read_addr ({state1, action1}),
      .read_data (reward2)
  );

  wire [MOVE_BITS-1:0] move_of[0:ACTIONS-1];
  wire [MOVE_BITS-1:0] move = move_of[action1];
  assign terminal1 = move[MOVE_BITS-1];

  genvar a;
  generate
    for (a = 0; a < ACTIONS; a = a + 1) begin : field
      assign move_of[a] = moves1[a*MOVE_BITS+:MOVE_BITS];
    end

    if (Y_BITS == 0) begin : listed
      assign next1 = move[STATE_BITS-1:0];
    end else begin : grid
      // Eighths of a turn, clockwise from left. Four actions use every second one.
      wire [2:0] heading = {action1[ACTION_BITS-1-:2], ACTIONS == 8 && action1[0]};
      wire left = heading == 7 || heading <= 1;
      wire up = heading >= 1 && heading <= 3;
      wire right = heading >= 3 && heading <= 5;
      wire down = heading >= 5;

      wire [STATE_BITS-Y_BITS-1:0] x = state1[STATE_BITS-1:Y_BITS];
      wire [Y_BITS-1:0] y = state1[Y_BITS-1:0];
      wire [STATE_BITS-Y_BITS-1:0] next_x = left ? x - 1'b1 : right ? x + 1'b1 : x;
      wire [Y_BITS-1:0] next_y = up ? y - 1'b1 : down ? y + 1'b1 : y;
      assign next1 = move[0] ? {next_x, next_y} : state1;
    end
  endgenerate
endmodule

`default_nettype wire
