# SPDX-License-Identifier: GPL-2.0-only
"""Fits what a device can run to any trained policy."""

from __future__ import annotations

import copy
from typing import TYPE_CHECKING, Any, Callable, Sequence

import gymnasium
import numpy as np
from numpy.typing import NDArray

from .policy import KINDS, Policy, make_layout

if TYPE_CHECKING:
    from .env import Env

Array = NDArray[Any]

_EXPLORATION = 0.1  # Of the actions while states are gathered, so that mistakes are covered too.
_SPREAD_STATES = 4000  # Drawn from the whole space, for what no episode reaches.
_SPREAD_WEIGHT = 0.05
_HELD_OUT = 5  # One state in so many, of those that a caller gives.
_STEPS = 1500
_BATCH = 256
_RATE = 4.0  # Of AdaGrad, shared among a state's tiles.


def _list_wrappers(env: Any) -> tuple[list[Any], list[Any]]:
    """Returns the wrappers that change states, and those that change actions, innermost first."""
    seeing: list[Any] = []
    acting: list[Any] = []
    while isinstance(env, gymnasium.Wrapper):
        for base, found in ((gymnasium.ObservationWrapper, seeing),
                            (gymnasium.ActionWrapper, acting)):
            if isinstance(env, base):
                found.insert(0, env)
                is_plain = type(env).step is base.step and type(env).reset is base.reset
                break
        else:
            is_plain = (env.observation_space == env.env.observation_space
                        and env.action_space == env.env.action_space)
        if not is_plain:
            raise ValueError(f"a device's action depends on its state alone, and with "
                             f"{type(env).__name__} it would not")
        env = env.env
    if not hasattr(env, "shapes"):
        raise ValueError(f"fit takes one innet.Env, or wrappers around one, not {env!r}")
    # Copies keep their running means as they are now.
    seeing = [copy.copy(wrapper) for wrapper in seeing]
    for wrapper in seeing:
        wrapper.update_running_mean = False
    return seeing, acting


def _make_chooser(policy: Any, env: Any) -> Callable[[Array], int]:
    """Returns what gives the device's action for its state, through the wrappers of `env`."""
    seeing, acting = _list_wrappers(env)
    actions = int(env.action_space.n)
    normalizer = getattr(policy, "get_vec_normalize_env", lambda: None)()  # Stable-Baselines3

    def choose(state: Array) -> int:
        for wrapper in seeing:
            state = wrapper.observation(state)
        action = ask(state if normalizer is None else normalizer.normalize_obs(state))
        for wrapper in reversed(acting):
            action = wrapper.action(action)
        return int(action)

    def ask(state: Array) -> int:
        if hasattr(policy, "policy") and hasattr(policy, "predict"):  # Stable-Baselines3
            answer = policy.predict(state, deterministic=True)[0]
        elif callable(policy):
            answer = policy(state)
        else:  # scikit-learn
            answer = policy.predict(state[np.newaxis])
        values = np.ravel(answer.tolist() if hasattr(answer, "tolist") else answer)
        if values.size == actions > 1 and not np.isnan(values).any():
            return int(values.argmax())
        if values.size != 1 or values[0] not in range(actions):
            raise ValueError(f"the policy must give an action below {actions}, or a value for "
                             f"each; for {state} it gave {answer!r}")
        return int(values[0])

    return choose


def _gather(env: Env, choose: Callable[[Array], int], exploration: float,
            random: np.random.Generator) -> tuple[list[Array], list[int]]:
    """Returns the states of an episode, and the policy's action for each."""
    states, labels = [], []
    state, _ = env.reset(seed=int(random.integers(2**32, 2**63)))
    over = False
    while not over:
        states.append(state)
        labels.append(choose(state))
        explores = random.random() < exploration
        action = int(random.integers(env.action_space.n)) if explores else labels[-1]
        state, _, terminated, truncated, _ = env.step(action)
        over = terminated or truncated
    return states, labels


def _count(hits: Array, labels: Array, weights: Array, size: int, actions: int) -> Array:
    """Returns each action's share of each row of a table."""
    votes = np.bincount(hits[:, 0] + labels, weights, size).reshape(-1, actions)
    shares: Array = votes / np.maximum(votes.sum(axis=1, keepdims=True), 1e-9)
    return shares.ravel()


def _regress(hits: Array, labels: Array, weights: Array, size: int, actions: int) -> Array:
    """Returns the weights of a softmax regression on the tiles, scaled to sum to at most 1."""
    values, squares = np.zeros(size), np.full(size, 1e-3)
    batches = np.random.default_rng(0).choice(len(hits), (_STEPS, _BATCH),
                                              p=weights / weights.sum())
    for batch in batches:
        places = hits[batch, :, np.newaxis] + np.arange(actions)
        scores = values[places].sum(axis=1)
        errors = np.exp(scores - scores.max(axis=1, keepdims=True))
        errors /= errors.sum(axis=1, keepdims=True)
        errors[np.arange(_BATCH), labels[batch]] -= 1
        spread = np.broadcast_to(errors[:, np.newaxis, :], places.shape)
        slope = np.bincount(places.ravel(), spread.ravel(), size)
        squares += slope**2
        values -= _RATE / np.sqrt(hits.shape[1]) * slope / np.sqrt(squares)
    scaled: Array = values / max(np.abs(values).max() * hits.shape[1], 1)
    return scaled


def _fit_part(kind: str, shape: dict[str, Any], states: list[Array], labels: Array,
              weights: Array) -> dict[str, Any]:
    layout = make_layout(kind, shape)
    hits = np.array([layout.find(state.tolist()) for state in states])
    solve = _regress if kind == "tiles" else _count
    values = solve(hits, labels, weights, layout.size, layout.actions)
    fixed = np.rint(values * 2 ** shape["fraction_bits"]).astype(int)
    return {"kind": kind, "shape": shape, "policies": [fixed.tolist()]}


def fit(env: Any, policy: Any, *, episodes: int = 2, seed: int = 0,
        states: Sequence[Sequence[float]] | Array | None = None) -> Policy:
    """Returns tiles and a Q table that act as `policy` does, and how often they agree with it.

    `policy` is a model of Stable-Baselines3 or scikit-learn, or a function from a state to an
    action or to a value for each. The fit takes the states of `episodes` runs, and one more run
    measures the agreement. Given `states`, it takes those, and holds out a fifth. `env` is
    the environment with the wrappers that the policy was trained in.
    """
    choose = _make_chooser(policy, env)
    shapes = env.unwrapped.shapes
    env, random = env.unwrapped, np.random.default_rng(seed)
    low, high = env.observation_space.low, env.observation_space.high
    if states is None:
        runs = [_gather(env, choose, _EXPLORATION, random) for _ in range(episodes)]
        seen = [state for run, _ in runs for state in run]
        labels = [label for _, run in runs for label in run]
        tests, answers = _gather(env, choose, 0, random)
    else:
        given = random.permutation(np.array(states, np.float32))
        if given.shape[1:] != low.shape or len(given) < _HELD_OUT:
            raise ValueError(f"states must have {_HELD_OUT} rows or more, of {len(low)} values")
        tests, seen = (list(part) for part in np.split(given, [len(given) // _HELD_OUT]))
        labels, answers = ([choose(state) for state in part] for part in (seen, tests))
    spread = list(random.uniform(low, high, (_SPREAD_STATES, len(low))).astype(np.float32))
    share = _SPREAD_WEIGHT * max(len(seen), 1) / len(spread)
    weights = np.array([1.0] * len(seen) + [share] * len(spread))
    every = np.array(labels + [choose(state) for state in spread])
    fitted = Policy(_fit_part(kind, shapes[kind], seen + spread, every, weights)
                    for kind in KINDS if kind in shapes)
    for kind in fitted.parts:
        same = [fitted(state.tolist(), kind) == answer for state, answer in zip(tests, answers)]
        fitted.agreement[kind] = sum(same) / len(same)
    return fitted
