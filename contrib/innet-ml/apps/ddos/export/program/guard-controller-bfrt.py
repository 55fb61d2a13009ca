# SPDX-License-Identifier: GPL-2.0-only
"""Controls one guard from bfrt_python. GUARD in the environment names whose policy it follows."""

from __future__ import annotations

import collections
import os
import sys
import time
from typing import Any

FLUSHES = 4  # in a step


def control(shell: Any) -> None:
    sys.path.insert(0, os.getcwd())  # bfshell does not look beside the script
    from guard_control import SETTINGS, Guard

    pipe = shell.ddos_guard.pipe
    guard = Guard(os.environ.get("GUARD", "guard0"))
    digests: collections.deque[dict[str, int]] = collections.deque()

    def on_digests(dev_id: int, pipe_id: int, direction: int, parser_id: int, session: Any,
                   messages: list[dict[str, int]]) -> int:
        digests.extend(messages)  # the driver calls this from a thread of its own
        return 0

    pipe.SwitchIngress.rules.set_default_with_punish(SETTINGS["first_level"])
    pipe.IngressDeparser.judge.callback_register(on_digests)
    due = time.monotonic()
    while True:
        while digests:
            guard.hear(digests.popleft(), time.monotonic())
        if time.monotonic() >= due:
            guard.pace(time.monotonic())
            due = max(due + SETTINGS["step_s"], time.monotonic())
        shell.batch_begin()
        for name, index, value in guard.take_writes():
            getattr(pipe.SwitchIngress, name).mod(index, value)
        shell.batch_end()
        time.sleep(max(min(SETTINGS["step_s"] / FLUSHES, due - time.monotonic()), 1e-6))


control(bfrt)  # type: ignore[name-defined]  # noqa: F821
