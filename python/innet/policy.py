# SPDX-License-Identifier: GPL-2.0-only
"""policy.json, and the devices' integer arithmetic on it."""

from __future__ import annotations

import json
import math
import os
from pathlib import Path
from typing import Any, Iterable, Sequence

from .errors import InputError
from .results import read_json

FORMAT = 2
KINDS = ("tiles", "table")
_STATE_ONE = 1 << 20  # A state reaches every site with 20 bits of fraction.


def _fix(value: float) -> int:
    return int(min(max(float(value) * _STATE_ONE, -2**31), 2**31 - 1))


class Tiles:
    """Where a state's weights lie, as rl/rl-tile-coder.cc finds them."""

    def __init__(self, shape: dict[str, Any]) -> None:
        self.actions: int = shape["actions"]
        self._tiles: int = shape["tiles_per_dim"]
        self._tilings: int = shape["tilings_per_set"]
        self._axes = []
        for low, high in zip(map(_fix, shape["mins"]), map(_fix, shape["maxes"])):
            # Shifted tilings need one tile more than the range.
            shifted = self._tilings > 1
            width = (high - low) // (self._tiles - shifted)
            self._axes.append((low, high + width * shifted, width, width // self._tilings))
        self._grids: list[tuple[int, int, list[int]]] = []
        self.size = 0
        for dims in shape["sets"]:
            for tiling in range(self._tilings if dims else 1):
                self._grids.append((self.size, tiling, dims))
                self.size += self.actions * self._tiles ** len(dims)

    def find(self, state: Sequence[float]) -> list[int]:
        """Returns the place of action 0 in each tile that `state` hits."""
        places = []
        for value, (low, top, width, step) in zip(map(_fix, state), self._axes):
            shifted = [value + tiling * step for tiling in range(self._tilings)]
            places.append([(min(max(x, low), top) - low) // width - (x >= top) for x in shifted])
        hits = []
        for hit, tiling, dims in self._grids:
            stride = self.actions
            for dim in dims:
                hit += stride * places[dim][tiling]
                stride *= self._tiles
            hits.append(min(hit, self.size - self.actions))
        return hits


class Bins:
    """Where a state's row of a Q table lies."""

    def __init__(self, shape: dict[str, Any]) -> None:
        self.actions: int = shape["actions"]
        self._axes = list(zip(shape["mins"], shape["maxes"], shape["bins"]))
        self.size: int = self.actions * math.prod(shape["bins"])

    def find(self, state: Sequence[float]) -> list[int]:
        """Returns the place of action 0 in the one row of `state`."""
        hit, stride = 0, self.actions
        for value, (low, high, bins) in zip(state, self._axes):
            share = (_fix(value) / _STATE_ONE - low) / (high - low)
            hit += stride * int(min(max(share * bins, 0), bins - 1))
            stride *= bins
        return [hit]


def make_layout(kind: str, shape: dict[str, Any]) -> Tiles | Bins:
    return Tiles(shape) if kind == "tiles" else Bins(shape)


class Policy:
    """Weights for tiles, a Q table for the FPGA, or both.

    `parts` has the `kind`, `shape` and `policies` of each. After `innet.fit`, `agreement` has for
    each kind the share of held-out states in which it acts as the trained policy does.
    """

    def __init__(self, parts: Iterable[dict[str, Any]]) -> None:
        self.parts = {part["kind"]: part for part in parts}
        self.agreement: dict[str, float] = {}
        self._layouts = {kind: make_layout(kind, part["shape"])
                         for kind, part in self.parts.items()}
        for kind, part in self.parts.items():
            size = self._layouts[kind].size
            if kind not in KINDS or {len(values) for values in part["policies"]} != {size}:
                raise ValueError(f"each policy of kind {kind!r} must have {size} values")

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Policy:
        """Reads the policy.json of a run, or one that `save` wrote."""
        document = read_json(Path(path), FORMAT)
        if "shape" not in document:
            raise InputError(f"{path}: it has no shape; a run with it as --policy-file and "
                             "--policy=frozen saves it with one")
        try:
            return cls({key: part[key] for key in ("kind", "shape", "policies")}
                       for part in (document, document.get("other")) if part)
        except (KeyError, TypeError, ValueError, ArithmeticError) as error:
            raise InputError(f"{path}: not a policy: {error!r}") from None

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the file that `--policy-file` takes, in one step."""
        first, *others = self.parts.values()
        document: dict[str, Any] = {"format": FORMAT, **first}
        document.update({"other": part for part in others})
        aside = Path(f"{os.fspath(path)}.{os.getpid()}.tmp")
        try:
            aside.write_text(json.dumps(document) + "\n")
            os.replace(aside, path)
        finally:
            aside.unlink(missing_ok=True)

    def values(self, state: Sequence[float], kind: str | None = None, agent: int = 0) -> list[int]:
        """Returns each action's value, in fixed point. `kind` is by default the first."""
        kind = kind or next(iter(self.parts))
        part, layout = self.parts[kind], self._layouts[kind]
        if len(state) != len(part["shape"]["mins"]):
            raise ValueError(f"a state needs {len(part['shape']['mins'])} values")
        weights = part["policies"][agent % len(part["policies"])]
        rows = [weights[hit:hit + layout.actions] for hit in layout.find(state)]
        return [sum(column) for column in zip(*rows)]

    def __call__(self, state: Any, kind: str | None = None, agent: int = 0) -> int:
        """Returns the action that the device takes: the first of the best."""
        values = self.values(state, kind, agent)
        return values.index(max(values))

    def __repr__(self) -> str:
        return f"Policy({', '.join(self.parts)}; agreement={self.agreement})"
