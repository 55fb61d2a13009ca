# SPDX-License-Identifier: GPL-2.0-only
"""innet.Env, and the way back to the devices."""

from __future__ import annotations

import functools
import os
import signal
import subprocess
import sys
import unittest
import warnings
from pathlib import Path
from typing import Any, Callable

import gymnasium
import numpy as np
from gymnasium.utils.env_checker import check_env

import innet
from support import Case, is_running, wait_until

QUEUE = "scratch/queue-agent.cc"


def play(env: innet.Env, policy: Callable[[Any], int], seed: Any) -> list[Any]:
    state, info = env.reset(seed=seed)
    steps = []
    while "metrics" not in info:
        state, reward, _, _, info = env.step(policy(state))
        steps.append((state.tolist(), reward, info))
    return steps


def manage(state: Any) -> int:
    return 0 if state[1] < 1 and state[0] < 0.1 else 2 + int(state[0] > 0.2)


def list_children() -> list[int]:
    pid = os.getpid()
    return [int(word) for word in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


class Environments(Case):
    def test_gymnasium_accepts_both_and_equal_seeds_give_equal_episodes(self) -> None:
        for scenario, *words in ((QUEUE, "--duration=10ms"),
                                 ("ddos", "--duration=30ms", "--agents=2")):
            with self.subTest(scenario), innet.Env(scenario, *words) as env:
                check_env(env, skip_render_check=True)
                first = play(env, lambda _: 1, 5)
                self.assertEqual(first, play(env, lambda _: 1, np.int64(5)))
                self.assertNotEqual(first, play(env, lambda _: 1, 6))
        self.assertEqual(os.listdir() + os.listdir(self.temporary), [])

    def test_an_episode_is_the_run_of_a_frozen_agent_with_those_actions(self) -> None:
        with innet.Env(QUEUE, duration="30ms") as env:
            fitted = innet.fit(env, manage)
        self.assertGreater(fitted.agreement["tiles"], 0.9)
        fitted.save("policy.json")
        loaded = innet.Policy.load("policy.json")
        times = set()
        for site in ("nic", "fpga", "host", "vnf", "gpu"):
            flags: dict[str, Any] = {"site": site, "duration": "45ms"}
            policy = functools.partial(loaded, kind="table" if site == "fpga" else "tiles")
            with self.subTest(site), innet.Env(QUEUE, out="episode", **flags) as env:
                metrics = play(env, policy, 3)[-1][2]["metrics"]
                run = innet.run(QUEUE, policy="frozen", policy_file="policy.json", RngRun=3,
                                **flags)
                self.assertEqual(metrics, run.metrics)
                actions = run.table("latency.csv")
                self.assertEqual(innet.Run("episode").table("latency.csv"), actions)
                self.assertGreater(len(set(actions["action"])), 1)
                times.add(metrics["decision_p50_us"])
        self.assertEqual(len(times), 5)

    def test_a_fit_goes_through_the_wrappers(self) -> None:
        wrappers = gymnasium.wrappers
        with innet.Env(QUEUE, duration="5ms") as env:
            seen = wrappers.TransformObservation(env, lambda state: 4 * state, None)
            both = wrappers.TransformAction(seen, lambda action: 3 - action, None)
            fitted = innet.fit(wrappers.TimeLimit(both, 2), lambda state: 3 - manage(state / 4))
            self.assertEqual(fitted.parts, innet.fit(env, manage).parts)
            for other, name in ((wrappers.FrameStackObservation(env, 2), "FrameStack"),
                                (wrappers.DelayObservation(env, 1), "DelayObservation"),
                                (gymnasium.vector.SyncVectorEnv([lambda: env]), "one innet.Env")):
                self.assertRaisesRegex(ValueError, name, innet.fit, other, manage)

    def test_the_network_moves_on_while_the_action_is_under_way(self) -> None:
        with innet.Env(QUEUE, site="gpu", control_delay="600us", duration="10ms") as env:
            times = [info["time_s"] for _, _, info in play(env, manage, 1)]
        np.testing.assert_allclose(np.diff(times[:-1]), 1.5e-3)  # three periods

    def test_each_flow_has_its_key(self) -> None:
        with innet.Env("ddos", duration="60ms", agents=2) as env:
            steps = list(env.transitions(lambda _: 0, seed=1))
            self.assertEqual({step.agent for step in steps}, {0, 1})
            last: dict[tuple[int, int], Any] = {}
            for step in steps:
                np.testing.assert_equal(last.get(step[:2], step.state), step.state)
                last[step[:2]] = step.next_state
            self.assertGreater(len(steps), len(last))
            self.assertGreater(len(last), 2)

    def test_vector_environments_in_processes(self) -> None:
        make = functools.partial(innet.Env, QUEUE, duration="2ms")
        with make() as alone:
            expected = [alone.reset(seed=seed)[0] for seed in (1, 2)]
            vector = gymnasium.vector.AsyncVectorEnv([make, make])
            np.testing.assert_equal(vector.reset(seed=1)[0], expected)
            ends = sum(vector.step(np.array([0, 1]))[3].sum() for _ in range(9))
            vector.close()
            self.assertGreaterEqual(ends, 4)
            alone.step(0)  # The forks have left its simulation alone.
        self.assertEqual(os.listdir(self.temporary), [])

    def test_mistakes_are_named(self) -> None:
        with self.assertRaisesRegex(innet.InputError, "--site"):
            innet.Env(QUEUE, site="moon")
        with self.assertRaisesRegex(innet.InputError, "no --policy"):
            innet.Env(QUEUE, policy="random")
        with self.assertRaisesRegex(innet.InputError, "has no agent"):
            innet.Env("p4", hosts=2)
        with innet.Env(QUEUE) as env:
            self.assertRaises(gymnasium.error.ResetNeeded, env.step, 0)
            env.reset()
            for action in (4, -1, 0.5):
                self.assertRaises(ValueError, env.step, action)
            env.step(np.int64(3))
            with self.assertRaisesRegex(innet.InputError, "before an agent had a state"):
                env.reset(options={"duration": "1us"})
            self.assertRaisesRegex(ValueError, "below 4", innet.fit, env, lambda _: 7)
        self.assertEqual(os.listdir(self.temporary), [])

    def test_killing_the_simulation_raises(self) -> None:
        with innet.Env(QUEUE, out="out") as env:
            before = list_children()
            env.reset()
            (simulation,) = set(list_children()) - set(before)
            os.kill(simulation, signal.SIGKILL)
            self.assertRaisesRegex(innet.Error, "ended by signal 9", env.step, 0)
            self.assertEqual(os.listdir("out") + os.listdir(self.temporary), [])
            env.reset()
        self.assertEqual(list_children(), before)

    def test_killing_python_ends_the_simulation_with_a_message(self) -> None:
        self.write("killed.py", f"""
            import innet, os
            env = innet.Env({QUEUE!r})
            env.reset()
            print(open(f"/proc/self/task/{{os.getpid()}}/children").read(), flush=True)
            os.kill(os.getpid(), 9)
            """)
        result = subprocess.run([sys.executable, "killed.py"], capture_output=True, text=True)
        self.assertIn("error: the Python program that chose", result.stderr)
        wait_until(lambda: not is_running(int(result.stdout)))
        self.assertEqual(os.listdir(self.temporary), [])

    def test_policy_files_that_are_none_are_refused(self) -> None:
        for text, message in (("{", "line 1"), ('{"format": 3}', "formats up to 2"),
                              ('{"format": 1}', "no shape"), ('{"format": 2, "shape": 1}', "kind")):
            with self.assertRaisesRegex(innet.InputError, "^p.json: .*" + message):
                innet.Policy.load(self.write("p.json", text))


if __name__ == "__main__":
    warnings.simplefilter("ignore", innet.Notice)
    unittest.main()
