# SPDX-License-Identifier: GPL-2.0-only
"""What a guard makes of its digests: each source's conduct, and how much of each rank to drop."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from typing import Mapping, Optional, Tuple

Digest = Mapping[str, int]
Look = Optional[Tuple[bool, bool, bool]]  # heavy, large, answered; none until a source is tried

SLOTS = 4096
TRUSTED, ORDINARY, UNPROVEN, SUSPECT = range(4)
MOST_SHARES = 5.0
FULL_FRAME = 1514


def get_load(digest: Digest) -> float:
    """Returns what is sent to the victim's link, over its rate."""
    return (digest["status"] >> 16) / 1024


class Track:
    """Follows the owner of one slot from digest to digest."""

    def __init__(self, digest: Digest) -> None:
        self.source = digest["source"]
        self.last = digest
        self.windows = 0
        self.seconds = 0.0  # of the last window, as are the next two
        self.shares = 0.0
        self.returned = 0.0
        self.rate = 0.0  # in shares, while it is not holding back
        self.yielding = 0.0  # 1 if it has just answered losses by slowing down
        self.size = 0.0
        self.answered = False
        self.tried = False  # whether enough of its packets have got through to tell
        self._sent = self._time = self._pain = self._unheard = 0.0

    def add(self, digest: Digest, drop_chance: float, share: float) -> None:
        packets, bytes_in, bytes_out = ((digest[name] - self.last[name]) % 2**32
                                        for name in ("packets_in", "bytes_in", "bytes_out"))
        self.seconds = max((digest["time"] - self.last["time"]) % 2**48, 1) / 1e9
        self.shares = 8 * bytes_in / self.seconds / share
        self.returned = bytes_out / max(bytes_in, 1)
        self.size = min(bytes_in / max(packets, 1) / FULL_FRAME, 1)
        self.last = digest
        self.windows += 1

        loss = 1 - (1 - drop_chance) / max(get_load(digest), 1)
        self._pain = max(loss, self._pain / 2)  # a timeout shows a window or two after its loss
        if self._pain >= 0.02 and self.shares < 0.4 * self.rate:
            self.yielding = 1
        else:
            self.yielding *= 1 - 0.1 * loss if loss >= 0.25 else 1
            self._sent = 0.75 * self._sent + self.shares * self.seconds
            self._time = 0.75 * self._time + self.seconds
            self.rate = self._sent / self._time
        self._unheard = 0 if bytes_out else self._unheard + (1 - loss) * packets
        self.answered = bytes_out > 0 or (self.answered and self._unheard < 16)
        self.tried = self.tried or self.answered or self._unheard >= 3

    @property
    def yields(self) -> bool:
        return self.yielding >= 0.5

    @property
    def look(self) -> Look:
        heavy = self.rate >= MOST_SHARES / 2
        return (heavy, self.size >= 0.5, self.answered) if self.tried or heavy else None


@dataclass
class Claim:
    """What a source asks of the link."""

    rank: int
    look: Look
    yields: bool
    demand: float
    until: float  # when its next digest is overdue
    heard: bool = True


class Shedder:
    """Drops nothing until the victim's link is overloaded, and then what exceeds a budget."""

    def __init__(self, shares: float) -> None:
        self.claims: dict[int, Claim] = {}
        self._shares = shares
        self._load = 0.0
        self._scale = 0.0  # the budget over the shares; 0 while there is none
        self._calm_steps = 0
        self._newcomer = 1.0
        self._usual: dict[Look, float] = defaultdict(float)  # demand while the link is calm

    def hear(self, track: Track, rank: int, now: float) -> None:
        self._load = get_load(track.last)
        if self._load > 1.1:
            self._scale = self._scale or 0.85
            self._calm_steps = 0
        if track.windows == 1:
            self._newcomer += 0.3 * (track.rate - self._newcomer)
        self.claims[track.source % SLOTS] = Claim(
            min(rank, SUSPECT), track.look, track.yields,
            track.rate if track.windows else self._newcomer, now + 2 * track.seconds)

    def end_step(self, now: float) -> list[int]:
        """Adapts the budget, and returns the slots of the suspects that have fallen silent."""
        if self._scale:
            sheds = self._is_short()
            change = min(0.25 * (self._get_target() - self._load), 0.03 if sheds else 0)
            self._calm_steps = 0 if sheds else self._calm_steps + 1
            self._scale = 0 if self._calm_steps > 100 else max(self._scale * (1 + change), 0.85)
        elif self._load < 1:
            for look, growth in self._get_growth().items():
                self._usual[look] += 0.25 * growth
        silent = [slot for slot, claim in self.claims.items()
                  if not claim.heard and now > claim.until]
        for claim in self.claims.values():
            claim.heard = False
        return [slot for slot in silent if self.claims.pop(slot).rank == SUSPECT]

    def get_chances(self) -> list[float]:
        """Returns the chance of a drop for each rank."""
        demands = [0.0] * (SUSPECT + 1)
        for claim in self.claims.values():
            demands[claim.rank] += claim.demand
        room = self._shares * self._scale
        # Users are not spread evenly, so the ordinary may have all that was usual here. The untried
        # do not count: an attack's first step passes for calm, and adds to them.
        usual = sum(demand for look, demand in self._usual.items() if look)
        chances = []
        for rank, demand in enumerate(demands):
            spared = rank == TRUSTED or not self._scale
            least = usual - demands[TRUSTED] if rank == ORDINARY else 0
            passed = max(room, least, 0) / max(demand, 1e-3)
            chances.append(0 if spared else max(1 - passed, 0))
            room -= demand
        return chances

    def is_crowd(self, look: Look) -> bool:
        """Says whether the budget is exceeded, and a look has grown by over half as much as any;
        or has doubled, and leaves no room beside those that grew less."""
        if not (look and self._scale and self._is_short()):
            return False
        growth = self._get_growth()
        spared = sum(claim.demand for claim in self.claims.values()
                     if claim.look and growth[claim.look] <= growth[look])
        return (2 * growth[look] > max(0, *growth.values())
                or (growth[look] > self._usual.get(look, 0)
                    and spared > 0.9 * self._shares * self._scale))

    def _get_target(self) -> float:
        """Returns the load to steer for: less for TCP's bursts, and else more to fill the dips."""
        claims = self.claims.values()
        yielding = sum(claim.demand for claim in claims if claim.yields)
        if yielding:
            return 1 - min(0.5 * yielding / self._shares, 0.08)
        spared = sum(claim.demand for claim in claims if claim.rank < UNPROVEN)
        blamed = sum(claim.demand for claim in claims if claim.rank >= UNPROVEN)
        passed = min(max((self._shares * self._scale - spared) / max(blamed, 1e-3), 0), 1)
        return 1 + 0.08 * passed**2

    def _get_growth(self) -> dict[Look, float]:
        growth = defaultdict(float, {look: -usual for look, usual in self._usual.items()})
        for claim in self.claims.values():
            growth[claim.look] += claim.demand
        return growth

    def _is_short(self) -> bool:
        return sum(claim.demand for claim in self.claims.values()) > self._shares * self._scale
