# SPDX-License-Identifier: GPL-2.0-only
"""A guard's controller, apart from how it reaches the switch: digests in, register writes out."""

from __future__ import annotations

import json
import pathlib
from typing import Any

from guard_watch import (FULL_FRAME, MOST_SHARES, ORDINARY, SLOTS, SUSPECT, TRUSTED, UNPROVEN,
                         Digest, Shedder, Track, get_load)

SETTINGS = json.loads(pathlib.Path(__file__).with_name("guard.json").read_text(encoding="utf-8"))
CERTAIN = 32768


def look_up_tiles(shape: Any, weights: list[int], state: list[float]) -> list[int]:
    """Returns each action's value, in the integer arithmetic of OPaL's tile coding."""
    actions, tiles, tilings = shape["actions"], shape["tiles_per_dim"], shape["tilings_per_set"]
    values, lows, highs = ([int(real * 2**shape["fraction_bits"]) for real in reals]
                           for reals in (state, shape["mins"], shape["maxes"]))
    sums = [0] * actions
    first = 0
    for dims in shape["sets"]:
        for tiling in range(tilings):
            hit, stride = first, actions
            for dim in dims:
                width = (highs[dim] - lows[dim]) // (tiles - 1)
                span = highs[dim] + width - lows[dim]
                offset = max(values[dim] + tiling * (width // tilings) - lows[dim], 0)
                hit += stride * (span // width - 1 if offset >= span else offset // width)
                stride *= tiles
            hit = min(hit, len(weights) - actions)
            sums = [total + weight for total, weight in zip(sums, weights[hit:hit + actions])]
            first += stride
    return sums


def look_up_table(shape: Any, weights: list[int], state: list[float]) -> list[int]:
    row = 0
    for value, low, high, bins in reversed(list(zip(state, shape["mins"], shape["maxes"],
                                                    shape["bins"]))):
        row = row * bins + int(min(max((value - low) / (high - low) * bins, 0), bins - 1))
    return weights[row * shape["actions"]:(row + 1) * shape["actions"]]


class Guard:
    """Call `hear` for each digest and `pace` once a step, and apply `take_writes` soon after."""

    def __init__(self, name: str) -> None:
        names = SETTINGS["guards"]
        self._number = names.index(name) if name in names else 0
        self._ranked = SETTINGS["actions"] == "ranked"
        self._shedder = Shedder(SETTINGS["sources"])
        self._tracks: dict[int, Track] = {}
        self._round = 1
        self._drops: list[float] = SETTINGS["drops"]
        self._cells: dict[tuple[str, int], int] = {}  # as the switch has them, or soon will
        self._writes: dict[tuple[str, int], int] = {}

    def hear(self, digest: Digest, now: float) -> None:
        source, level = digest["source"], digest["level"]
        slot = source % SLOTS
        track = self._tracks.get(slot)
        if track and track.source == source:
            track.add(digest, self._drops[level], SETTINGS["share"])
        else:
            track = self._tracks[slot] = Track(digest)
        self._shedder.hear(track, level, now)
        if track.windows:
            level = self._follow_rule(track) if "rule" in SETTINGS else self._follow_policy(track)
            self._shedder.claims[slot].rank = min(level, SUSPECT)
            self._set_level(slot, level)

    def pace(self, now: float) -> None:
        # TCP's first packet after a timeout meets the old rank, and its loss would double the wait.
        for slot in self._shedder.end_step(now):
            if self._ranked:
                self._set_level(slot, UNPROVEN)
        self._round = self._round % (2**32 - 1) + 1
        self._write("round", 0, self._round)

    def take_writes(self) -> list[tuple[str, int, int]]:
        """Returns the register, the index and the value of each cell that must change."""
        if self._ranked:
            self._drops = self._shedder.get_chances()
        for level, chance in enumerate(self._drops):
            self._write("chances", level, int(chance * CERTAIN))
        writes, self._writes = self._writes, {}
        return [(name, index, value) for (name, index), value in writes.items()]

    def _set_level(self, slot: int, level: int) -> None:
        self._write("local_actions", slot, self._tracks[slot].source - slot | 0x100 | level)

    def _write(self, name: str, index: int, value: int) -> None:
        if self._cells.get((name, index)) != value:
            self._cells[name, index] = self._writes[name, index] = value

    def _follow_policy(self, track: Track) -> int:
        level = track.last["level"]
        if self._ranked:
            state = [min(track.rate, MOST_SHARES), track.yielding, track.size,
                     track.answered if track.look else 0.5, self._shedder.is_crowd(track.look)]
        else:
            state = [min(track.shares, MOST_SHARES), level, track.size, min(track.returned, 0.03),
                     min(get_load(track.last), 1)]
        look_up = look_up_table if SETTINGS["kind"] == "table" else look_up_tiles
        values = look_up(SETTINGS["shape"], SETTINGS["policies"][self._number], state)
        action = values.index(max(values))
        if self._ranked and action == TRUSTED and not track.yields:
            return SUSPECT
        if SETTINGS["actions"] != "guarded":
            return action
        return min(max(level + (0, 1, -1)[action], 0), len(self._drops) - 1)

    def _follow_rule(self, track: Track) -> int:
        rule = SETTINGS["rule"]
        if rule["yield"] and track.yields:
            return TRUSTED
        if (track.rate > rule["rate"] or track.size * FULL_FRAME > rule["size"]
                or (rule["crowd"] and self._shedder.is_crowd(track.look))):
            return SUSPECT
        doubted = (track.rate > rule["share"] or (rule["return"] and not track.answered)
                   or (rule["crowd"] and not track.look))
        return UNPROVEN if doubted else ORDINARY
