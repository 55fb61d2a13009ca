# SPDX-License-Identifier: GPL-2.0-only
"""Times the queue agent with random actions: from its own agent, and through innet.Env."""

import os
import sys
import tempfile
import time
from typing import Callable

import innet

ROUNDS = 3


def measure(episode: Callable[[int], None]) -> tuple[float, float]:
    """Returns the least wall time and the least CPU time, of both processes, of some episodes."""
    walls, cpus = [], []
    for seed in range(1, ROUNDS + 1):
        wall, cpu = time.perf_counter(), sum(os.times()[:4])
        episode(seed)
        walls.append(time.perf_counter() - wall)
        cpus.append(sum(os.times()[:4]) - cpu)
    return min(walls), min(cpus)


def run_alone(seed: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        words = [program, "--policy=random", f"--RngRun={seed}", "--quiet", "--out=" + folder]
        assert os.spawnv(os.P_WAIT, program, words) == 0


def run_driven(seed: int) -> None:
    env.reset(seed=seed)
    while not env.step(env.action_space.sample())[3]:
        pass


program = sys.argv[1]
with innet.Env(program) as env:
    alone, driven = measure(run_alone), measure(run_driven)
for name, own, ours in zip(("wall", "CPU"), alone, driven):
    print(f"| The queue agent from `innet.Env` | episodes a minute of {name} time "
          f"| {60 / ours:.0f} | `--policy=random` | {60 / own:.0f} | {own / ours:.2f} |")
