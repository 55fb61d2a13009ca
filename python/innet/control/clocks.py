# SPDX-License-Identifier: GPL-2.0-only
"""Puts the clocks and the waits of a user's script into simulated time."""

from __future__ import annotations

import builtins
import functools
import queue
import signal
import sys
import threading
import time
import types
from typing import Any, Callable, NoReturn

from .link import Link
from .surroundings import is_users

_NANOSECONDS = 10**9
_SCHEDULERS = ("/sched.py", "/schedule/__init__.py")  # Libraries that keep time for their caller.


def _is_simulated(frame: types.FrameType) -> bool:
    """Other libraries keep real time, since their waits are for real things."""
    return is_users(frame.f_code.co_filename) or frame.f_code.co_filename.endswith(_SCHEDULERS)


def _replace(owner: Any, name: str, simulated: Callable[..., Any]) -> None:
    real = getattr(owner, name)

    def choose(*args: Any, **named: Any) -> Any:
        return (simulated if _is_simulated(sys._getframe(1)) else real)(*args, **named)

    setattr(owner, name, choose)


def _replace_waits(link: Link) -> None:
    """With no threads, only a callback can end one of these."""
    def acquire(semaphore: Any, blocking: bool = True, timeout: float | None = None) -> bool:
        if blocking:
            link.wait_for(lambda: semaphore._value, timeout)
        return bool(semaphore.acquire(False))

    def get(waiting: Any, block: bool = True, timeout: float | None = None) -> Any:
        if block:
            link.wait_for(waiting.qsize, timeout)
        return waiting.get(False)

    _replace(threading.Semaphore, "acquire", acquire)
    _replace(queue.Queue, "get", get)
    _replace(threading.Event, "wait",
             lambda event, timeout=None: link.wait_for(event.is_set, timeout))
    _replace(signal, "pause", lambda: link.wait_for(bool, None))


def _copy_datetime(real: Any, link: Link) -> types.ModuleType:
    """Its built-in class cannot be changed, so the user's files get a module of their own."""
    class Disguise(type):
        def __instancecheck__(cls, value: object) -> bool:
            return isinstance(value, real.datetime)

    def now(tz: Any = None) -> Any:
        return real.datetime.fromtimestamp(link.read_clock() / _NANOSECONDS, tz)

    members: dict[str, Callable[..., Any]] = {
        "now": now, "today": now, "utcnow": lambda: now(real.timezone.utc).replace(tzinfo=None),
        "__new__": lambda _, *args, **named: real.datetime(*args, **named)}
    copy = types.ModuleType(real.__name__)
    vars(copy).update(vars(real), datetime=Disguise("datetime", (real.datetime,), {
        name: staticmethod(member) for name, member in members.items()}))
    return copy


def simulate(link: Link) -> None:
    """Replaces what tells the time, and refuses what would run outside it."""
    def refuse(what: str, *_: Any) -> NoReturn:
        link.refuse(f"{what} would not run in simulated time; use time.sleep, or a switch's "
                    "after() and every()")

    real_import = builtins.__import__
    copy_datetime = functools.lru_cache(_copy_datetime)

    def import_module(name: str, *args: Any, **named: Any) -> Any:
        module = real_import(name, *args, **named)
        if name in ("datetime", "asyncio") and name == module.__name__ \
                and _is_simulated(sys._getframe(1)):
            if name == "datetime":
                return copy_datetime(module, link)
            setattr(module.BaseEventLoop, "run_forever", functools.partial(refuse, "asyncio"))
        return module

    builtins.__import__ = import_module
    _replace(time, "sleep", link.sleep)
    for name in ("time", "monotonic", "perf_counter"):
        _replace(time, name, lambda: link.read_clock() / _NANOSECONDS)
        _replace(time, name + "_ns", link.read_clock)
    _replace(threading.Thread, "start", functools.partial(refuse, "a thread"))
    _replace_waits(link)
