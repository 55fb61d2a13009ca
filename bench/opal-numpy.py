# SPDX-License-Identifier: GPL-2.0-only
"""Tile-coded, fixed-point Sarsa in NumPy, for bench/opal.cc to compare with.

Reads a setup, a tiling, states and the policy that they should lead to, as JSON on standard
input. Prints the CPU seconds that a decision and its update take in each of three styles.
"""

import json
import sys
import time
from typing import Any, Callable

import numpy as np

JOB = json.load(sys.stdin)
SETUP = JOB["setup"]
TILES, TILINGS, ACTIONS = SETUP["tiles_per_dim"], SETUP["tilings_per_set"], SETUP["n_actions"]
SHIFT = SETUP["quantiser_shift"]
MINS, MAXES = np.array(SETUP["mins"]), np.array(SETUP["maxes"])
WIDTH = (MAXES - MINS) // (TILES - 1)
LOWS = MINS - np.arange(TILINGS)[:, None] * (WIDTH // TILINGS)


def list_tasks() -> tuple[list[Any], int]:
    """Returns each tiling's first tile, number, dimensions and strides; and the tiles in all."""
    tasks, start = [], 0
    for entry in JOB["tiling"]["tilings"]:
        dims = np.array(entry["dims"], dtype=int)
        for tiling in range(TILINGS if len(dims) else 1):
            tasks.append((start, tiling, dims, TILES ** np.arange(len(dims))))
            start += TILES ** len(dims)
    return tasks, start


TASKS, POLICY_TILES = list_tasks()
PREPARED = [(at, dims, LOWS[k, dims], WIDTH[dims], strides) for at, k, dims, strides in TASKS]
STARTS = np.array([task[0] for task in TASKS])
STRIDES = np.zeros((len(TASKS), TILINGS, len(MINS)), dtype=int)
for index, task in enumerate(TASKS):
    STRIDES[index, task[1], task[2]] = task[3]
MATRIX = STRIDES.reshape(len(TASKS), -1).astype(float)
SET_STRIDES = np.array([STRIDES[i, 0] for i, task in enumerate(TASKS) if task[1] == 0]).T
SET_OF_TASK = np.cumsum([task[1] == 0 for task in TASKS]) - 1
PLACES = np.array([task[1] for task in TASKS]) * SET_STRIDES.shape[1] + SET_OF_TASK
ONES = np.ones(len(TASKS), dtype=np.int32)


def hits_by_tiling(state: Any) -> Any:
    """A loop over the tilings, with arrays within each: the usual way to write it."""
    return np.array(
        [
            start + np.minimum((state[dims] - low) // width, TILES - 1) @ strides
            for start, dims, low, width, strides in PREPARED
        ]
    )


def hits_at_once(state: Any) -> Any:
    """No loop at all: every coordinate at once, then one matrix product."""
    coordinates = np.minimum((state - LOWS) // WIDTH, TILES - 1)
    return STARTS + (MATRIX @ coordinates.ravel()).astype(int)


def hits_by_set(state: Any) -> Any:
    """The same with a far smaller product, since the tilings of a set share their strides."""
    coordinates = np.minimum((state - LOWS) // WIDTH, TILES - 1)
    return STARTS + coordinates.dot(SET_STRIDES).take(PLACES)


def sum_plainly(policy: Any, hits: Any) -> Any:
    return policy[hits].sum(axis=0)


def sum_by_product(policy: Any, hits: Any) -> Any:
    return ONES.dot(policy.take(hits, axis=0))


def multiply(a: int, b: int) -> int:
    return int((a * b + (1 << SHIFT - 1)) >> SHIFT)


def measure(find_hits: Callable[[Any], Any], sum_tiles: Callable[[Any, Any], Any]) -> float:
    states = np.array(JOB["states"])
    policy = np.zeros((POLICY_TILES, ACTIONS), dtype=np.int32)
    last: Any = None
    begin = time.process_time()
    for state in states:
        hits = find_hits(state)
        values = sum_tiles(policy, hits)
        action = int(values.argmax())
        value = int(values[action])
        if last:
            last_hits, last_action, last_value = last
            reward = (last_action % 3 << 18) - (1 << 19)
            error = reward + multiply(SETUP["gamma"], value) - last_value
            policy[last_hits, last_action] += multiply(SETUP["alpha"], error)
        last = hits, action, value
    seconds = time.process_time() - begin
    if policy.ravel().tolist() != JOB["policy"]:
        sys.exit("it reached another policy")
    return seconds / len(states)


ROUNDS = range(JOB["rounds"])
json.dump(
    {
        "a tiling at a time": measure(hits_by_tiling, sum_plainly),
        "all tilings at once": min(measure(hits_at_once, sum_plainly) for _ in ROUNDS),
        "all at once and tuned": min(measure(hits_by_set, sum_by_product) for _ in ROUNDS),
    },
    sys.stdout,
)
