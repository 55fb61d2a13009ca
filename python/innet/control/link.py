# SPDX-License-Identifier: GPL-2.0-only
"""The controller's time: it passes only while the controller waits for the simulation."""

from __future__ import annotations

import heapq
import itertools
import json
import threading
from typing import Any, Callable, NoReturn

from ..channel import Channel
from ..errors import ControlError
from .messages import Packet
from .program import PICOSECONDS, Json

_MOST_SECONDS = 10**6  # The simulator's clock ends at nine times this.
_MOST_IDLING = 10_000  # Sleeps, or repeats of one read, before the run has begun.
_MOST_CLOCK_READS = 1_000_000  # With nothing else between them.


class Stopped(KeyboardInterrupt):
    """The run is over. People end a controller by Ctrl-C, and there it writes its results."""


class Gone(BaseException):
    """The simulation has ended without a word."""


def to_picoseconds(seconds: float) -> int:
    if not hasattr(seconds, "__float__") or not 0 <= seconds <= _MOST_SECONDS:
        raise ControlError(f"a time must be from 0 to {_MOST_SECONDS} seconds, not {seconds!r}")
    return round(float(seconds) * PICOSECONDS)


class Timer:
    """What `after` and `every` return."""

    def __init__(self, function: Callable[[], object], period: int | None) -> None:
        self.function: Callable[[], object] | None = function
        self.period = period

    def cancel(self) -> None:
        self.function = None


class Link:
    """Messages to and from the simulation, and the timers."""

    def __init__(self, channel: Channel) -> None:
        self.now = 0  # picoseconds
        self.sets_up = False  # Whether this is a set-up script, before the run is built.
        self.is_timed = False
        self.is_over = False
        self.on_event: Callable[[Json], None] = lambda event: None
        self.on_stuck: Callable[[], None] = lambda: None
        self.on_set_up_waits: Callable[[], object] = lambda: None
        self.refusal: ControlError | None = None  # The first of `refuse`.
        self.packet: Packet | None = None  # That is being handled.
        self.notices: list[str] = []
        self._channel = channel
        self._timers: list[tuple[int, int, Timer]] = []
        self._serials = itertools.count()
        self._last = 0  # Of the timers that fire once, and the sleeps.
        self._winding_up = False
        self._in_handler = False
        self._idling: dict[str, int] = {}
        self._clock = -1  # The last that was read, in nanoseconds.
        self._clock_reads = 0

    def send(self, message: Json) -> None:
        notices, self.notices = self.notices, []
        self._clock_reads = 0
        text = json.dumps({**message, "last": self._last, "notices": notices})
        try:
            self._channel.send(text.encode())
        except EOFError:
            raise Gone from None

    def receive(self) -> Json:
        try:
            message: Json = json.loads(self._channel.receive())
        except EOFError:
            raise Gone from None
        self.now = message.get("now", self.now)
        self._winding_up = message.get("winding_up", False)
        if "stop" in message:
            self.is_over, self.is_timed = True, False
            raise Stopped
        return message

    def ask(self, message: Json) -> Json:
        if threading.current_thread() is not threading.main_thread():  # as in a library's pool
            self.refuse("a thread would not run in simulated time, so it cannot use a switch")
        self.send(message)
        return self.receive()

    def refuse(self, text: str) -> NoReturn:
        """For what a real switch would do. The run fails even if the script catches this."""
        if self.refusal:  # The script has caught one already, and might for ever.
            self.on_stuck()
        error = ControlError(text)
        self.refusal = self.refusal or error
        raise error

    def read_clock(self) -> int:
        """Returns nanoseconds. No two readings are equal, since scripts divide by differences."""
        self._clock_reads += 1
        if self._clock_reads > _MOST_CLOCK_READS:
            self.refuse("reading the clock takes no time, so this loop needs a time.sleep")
        self._clock = max(self.now // 1000, self._clock + 1)
        return self._clock

    def note_idling(self, what: str) -> None:
        """Ends a loop that waits for something while no time can pass."""
        if self.is_timed:
            return
        self._idling[what] = self._idling.get(what, 0) + 1
        if self._idling[what] <= _MOST_IDLING:
            return
        if self.is_over:
            self.on_stuck()
        self.refuse("a set-up script must end; one that keeps going is a --controller"
                    if self.sets_up else "no time passes until the controller first sleeps or "
                    "returns, so this loop needs a time.sleep")

    def set_timer(self, seconds: float, function: Callable[[], object], repeats: bool) -> Timer:
        delay = to_picoseconds(seconds)
        if repeats and delay == 0:
            raise ControlError("a period must be above 0")
        timer = Timer(function, delay if repeats else None)
        self._last = self._last if repeats else max(self._last, self.now + delay)
        heapq.heappush(self._timers, (self.now + delay, next(self._serials), timer))
        return timer

    def has_timers(self) -> bool:
        return self._find_due() is not None

    def sleep(self, seconds: float) -> None:
        """Outside a handler, events and timers are handled meanwhile."""
        until = self.now + to_picoseconds(seconds)
        if self.sets_up or self.is_over:
            self.note_idling("sleep")
            if self.sets_up:
                self.notices.append("a set-up script runs before time 0, so its sleeps take no "
                                    "time; those of a --controller do")
            return
        self._last = max(self._last, until)
        if self._in_handler:
            self.is_timed = True
            self.ask({"listen": False, "until": until})
        else:
            self.serve(until)

    def wait_for(self, is_ready: Callable[[], object], seconds: float | None) -> bool:
        """Returns whether an event has made `is_ready` true in time. It ends a set-up."""
        if is_ready():
            return True
        if self.is_over:
            self.note_idling("wait")
            raise Stopped
        if self._in_handler:
            self.refuse("a handler cannot wait for another event, which would come only after it")
        if self.sets_up:
            self.on_set_up_waits()
        until = None if seconds is None else self.now + to_picoseconds(
            min(max(seconds, 0), _MOST_SECONDS))
        self.serve(until, is_ready)
        return bool(is_ready())

    def serve(self, until: int | None = None, is_done: Callable[[], object] = bool) -> None:
        """Handles events and timers up to `until`, or until the run's end raises Stopped."""
        if self.refusal:
            self.on_stuck()
        self.is_timed = True
        while True:
            times = [time for time in (until, self._find_due()) if time is not None]
            event = self.ask({"listen": True, "until": min(times, default=None)})
            if "switch" in event:
                self._handle(self.on_event, event)
            due = self._find_due()
            if due is not None and due <= self.now:
                self._fire()
            if is_done() or until is not None and until <= self.now:
                return

    def _find_due(self) -> int | None:
        while self._timers:
            due, _, timer = self._timers[0]
            if timer.function and not (timer.period and self._winding_up):
                return due
            heapq.heappop(self._timers)
        return None

    def _fire(self) -> None:
        due, _, timer = heapq.heappop(self._timers)
        assert timer.function
        self._handle(timer.function)
        if timer.period:  # Ticks that came while the controller was busy are skipped.
            due += timer.period * max(-((due - self.now) // timer.period), 1)
            heapq.heappush(self._timers, (due, next(self._serials), timer))

    def _handle(self, function: Callable[..., object], *args: Any) -> None:
        self._in_handler = True
        try:
            function(*args)
        finally:
            self._in_handler, self.packet = False, None
