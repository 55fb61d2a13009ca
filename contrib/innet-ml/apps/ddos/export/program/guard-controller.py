# SPDX-License-Identifier: GPL-2.0-only
"""Controls guards in innet's simulations, as --controller."""

from __future__ import annotations

from typing import Any

from guard_control import SETTINGS, Guard

guards: dict[str, Guard] = {}
flushing: set[str] = set()


def start(switch: Any) -> None:
    if switch.program == "ddos_guard":
        guards[switch.name] = Guard(switch.name)
        switch.set_default("rules", "punish", [SETTINGS["first_level"]])
        switch.every(SETTINGS["step_s"], pace, switch)
        pace(switch)


def pace(switch: Any) -> None:
    guards[switch.name].pace(switch.now)
    flush(switch)


def flush(switch: Any) -> None:
    flushing.discard(switch.name)
    with switch.batch():
        for name, index, value in guards[switch.name].take_writes():
            switch.write_register(name, index, value)


def on_digest(switch: Any, digest: Any) -> None:
    fields = ("source", "level", "bytes_in", "packets_in", "bytes_out", "status", "time")
    guards[switch.name].hear({name: digest[name] for name in fields}, switch.now)
    # A round's digests come close together, and a round trip for each would hold up the rest.
    if switch.name not in flushing:
        flushing.add(switch.name)
        switch.after(SETTINGS["step_s"] / 8, flush, switch)
