# SPDX-License-Identifier: GPL-2.0-only
"""Any scenario or script with agents as a Gymnasium environment."""

from __future__ import annotations

import os
import subprocess
from typing import Any, Callable, Dict, Iterator, NamedTuple

import gymnasium
import numpy as np
from numpy.typing import NDArray

from .episode import Episode, Report
from .errors import InputError
from .process import check_words, find_tool, spell_flags

State = NDArray[np.float32]
Info = Dict[str, Any]

_SEEDS = 2**63


class Transition(NamedTuple):
    """One step of one flow."""

    agent: int
    key: int
    state: State
    action: int
    reward: float
    next_state: State


class Env(gymnasium.Env[State, int]):  # type: ignore[misc]
    """`Env("scratch/queue-agent.cc", site="nic")`. Keywords are the scenario's flags.

    An episode is one run, and a step one decision. The site takes its time over each, in which the
    network moves on; Python's time does not count. `info` has the `agent` and the `key` whose
    state this is, and `time_s`. The reward is what the last action under that key has earned.
    """

    metadata: dict[str, Any] = {"render_modes": []}

    def __init__(self, scenario: str | os.PathLike[str], *words: str,
                 out: str | os.PathLike[str] | None = None, render_mode: str | None = None,
                 **flags: Any) -> None:
        """`out` keeps the folder of the last episode that ran to its end."""
        self._episode: Episode | None = None
        self._first_seed: int | None = flags.pop("RngRun", None)
        self._words = [*words, *spell_flags(flags)]
        check_words(self._words)
        self._out = os.path.abspath(out) if out else None
        self._directory = os.getcwd()
        self._scenario = os.fspath(scenario)
        self._last: Report | None = None
        self.render_mode = render_mode

        # The tool builds the program and checks the flags once; episodes then start it directly.
        probe = Episode([find_tool(), "run", self._scenario, *self._words], None,
                        stdout=subprocess.DEVNULL)
        try:
            self._greeting = self._greet(probe)
        finally:
            probe.close()
        self._low = np.array(self._greeting["low"], np.float32)
        self._high = np.array(self._greeting["high"], np.float32)
        self.observation_space = gymnasium.spaces.Box(self._low, self._high)
        self.action_space = gymnasium.spaces.Discrete(self._greeting["actions"])

    @property
    def shapes(self) -> dict[str, Any]:
        """The shapes of the agents' tiles and of their Q table, as policy.json has them."""
        return dict(self._greeting["shapes"])

    def reset(self, *, seed: int | None = None,
              options: dict[str, Any] | None = None) -> tuple[State, Info]:
        """Starts a run with `--RngRun=seed`. `options` are flags for this episode alone."""
        self.close()
        seed = self._first_seed if seed is None else seed
        self._first_seed = None
        super().reset(seed=None if seed is None else int(seed))
        run = self.np_random.integers(_SEEDS) if seed is None else int(seed) % (2 * _SEEDS)
        flags = spell_flags({"quiet": True, "RngRun": run, **(options or {})})
        # In a session of its own, so that Ctrl-C is for Python to handle.
        self._episode = Episode([self._greeting["program"], *self._words, *flags], self._out,
                                cwd=self._directory, stdin=subprocess.DEVNULL,
                                start_new_session=True)
        try:
            greeting = self._greet(self._episode)
            if any(greeting[key] != self._greeting[key] for key in ("low", "high", "actions")):
                raise InputError("this episode's agents have other bounds or actions")
            self._last = self._episode.exchange(None)
            if self._last is None or self._last.is_final:
                self._episode.finish()
                raise InputError(f"{self._scenario} ended before an agent had a state to act on")
        except BaseException:
            self.close()
            raise
        return self._observe(self._last)

    def step(self, action: int) -> tuple[State, float, bool, bool, Info]:
        """Gives the action for the last state, and simulates up to the next one.

        The run's end truncates the episode, and `info["metrics"]` then has its metrics.
        """
        episode, last = self._episode, self._last
        if episode is None or last is None or not episode.close.alive:
            raise gymnasium.error.ResetNeeded("no episode is running; call reset() first")
        number = int(np.asarray(action).item())
        if number != action or not 0 <= number < self._greeting["actions"]:
            raise ValueError(f"{action!r} is not an action of {self.action_space}")
        try:
            report = episode.exchange(number)
            metrics = episode.finish() if report is None or report.is_final else None
        except BaseException:  # After Ctrl-C too, the two sides are no longer in step.
            self.close()
            raise
        self._last = report or last._replace(reward=0.0)
        state, info = self._observe(self._last)
        if metrics is not None:
            info["metrics"] = metrics
        return state, self._last.reward, False, metrics is not None, info

    def transitions(self, policy: Callable[[State], int],
                    seed: int | None = None) -> Iterator[Transition]:
        """Runs an episode, and pairs each action with the next state and reward of its own key."""
        waiting: dict[tuple[int, int], tuple[State, int]] = {}
        state, info = self.reset(seed=seed)
        over = False
        while not over:
            action = int(policy(state))
            waiting[info["agent"], info["key"]] = state, action
            state, reward, _, over, info = self.step(action)
            flow = info["agent"], info["key"]
            # Without a final state, the last step only repeats the one before.
            if flow in waiting and (not over or self._last is not None and self._last.is_final):
                yield Transition(*flow, *waiting[flow], reward, state)

    def close(self) -> None:
        """Ends the episode, if one is running, and removes its files."""
        if self._episode is not None:
            self._episode.close()
            self._episode = None

    def __getstate__(self) -> dict[str, Any]:
        """A copy has the same settings, and no running episode."""
        return {**self.__dict__, "_episode": None}

    def _greet(self, episode: Episode) -> dict[str, Any]:
        greeting = episode.greet()
        if greeting is None:
            episode.finish()
            raise InputError(f"{self._scenario} has no agent: AgentLoop or AgentFactory makes one")
        return greeting

    def _observe(self, report: Report) -> tuple[State, Info]:
        state = np.array(report.state, np.float32)
        np.minimum(np.maximum(state, self._low, out=state), self._high, out=state)
        return state, {"agent": report.agent, "key": report.key, "time_s": report.time_s}
