# SPDX-License-Identifier: GPL-2.0-only
"""What a user's script finds around it: the simulation that it ends with, and a watched disk."""

from __future__ import annotations

import ctypes
import os
import signal
import sys
from typing import Any, NoReturn

_PACKAGE = os.path.dirname(os.path.dirname(os.path.abspath(__file__))) + os.sep
_LIBRARIES = (_PACKAGE, os.path.dirname(os.__file__) + os.sep, "<frozen", "/proc/", "/sys/")
_PR_SET_PDEATHSIG = 1


def is_ours(path: str) -> bool:
    return path.startswith(_PACKAGE)


def is_users(path: str) -> bool:
    return not path.startswith(_LIBRARIES) and "-packages" + os.sep not in path


def leave_alone(path: str) -> NoReturn:
    """Ends the process, whose simulation has gone."""
    try:
        os.write(2, os.fsencode(f"error: {path}: the simulation that it controlled has ended\n"))
    finally:
        os._exit(1)


def follow_parent(path: str) -> None:
    """Ends with the simulation: at Ctrl-C silently as it does, and else with a message."""
    if signal.getsignal(signal.SIGINT) is not signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.signal(signal.SIGUSR2, lambda *_: leave_alone(path))
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, int(signal.SIGUSR2))


class ReadFiles:
    """The user's files that the script reads or imports, so that a sweep notices a change."""

    def __init__(self) -> None:
        self._read: set[str] = set()
        self._written: set[str] = set()
        sys.addaudithook(self._note)

    def _note(self, event: str, args: tuple[Any, ...]) -> None:
        if event == "open" and isinstance(args[0], (str, bytes, os.PathLike)):
            reads = args[2] & os.O_ACCMODE == os.O_RDONLY
            (self._read if reads else self._written).add(os.path.abspath(os.fsdecode(args[0])))

    def collect(self) -> list[str]:
        modules = (vars(module).get("__file__") for module in list(sys.modules.values())
                   if isinstance(module, type(sys)))
        paths = self._read.union(filter(None, modules)) - self._written
        return sorted(path for path in paths if is_users(path) and not path.endswith(".pyc")
                      and path.isprintable() and os.path.isfile(path))
