# SPDX-License-Identifier: GPL-2.0-only
"""One run of a scenario whose agents ask Python. Its other side is apps/agents/agent-python.cc."""

from __future__ import annotations

import json
import os
import select
import shutil
import socket
import struct
import tempfile
import weakref
from typing import Any, NamedTuple, Sequence

from .channel import Channel
from .errors import Error
from .process import Child
from .results import Run

_PROTOCOL = 1
_ACTION = struct.Struct("=I")


class Report(NamedTuple):
    """A state that an agent is to act on or, if final, the one in which the run has ended."""

    is_final: bool
    time_s: float
    agent: int
    key: int
    reward: float
    state: list[float]


def _tidy(owner: int, child: Child, end: socket.socket, scratch: str) -> None:
    if os.getpid() == owner:  # A fork has the object, but the process is not its child.
        child.stop()
        shutil.rmtree(scratch, ignore_errors=True)
    end.close()


class Episode:
    """A running simulation. Closing it, dropping it or leaving Python ends it."""

    def __init__(self, words: Sequence[str], out: str | None, **options: Any) -> None:
        # The run makes this folder itself, and so removes it if we are killed.
        scratch = os.path.join(tempfile.gettempdir(), "innet-" + os.urandom(8).hex())
        self._folder = out or scratch
        self._socket, theirs = socket.socketpair()
        terminal = os.dup(2)
        try:
            self._child = Child([*words, "--out=" + self._folder, *(["--force"] if out else [])],
                                {"INNET_AGENT_CHANNEL": f"{theirs.fileno()} {terminal}"},
                                pass_fds=(theirs.fileno(), terminal), **options)
        finally:
            theirs.close()
            os.close(terminal)
        self.close = weakref.finalize(self, _tidy, os.getpid(), self._child, self._socket, scratch)
        self.pid = self._child.pid
        self._channel = Channel(self._socket, _Waiter(self._child, self._socket))
        _episodes.add(self)

    def greet(self) -> dict[str, Any] | None:
        """Returns the agents' spaces, or None if the run has ended without an agent."""
        try:
            greeting: dict[str, Any] = json.loads(self._channel.receive())
        except EOFError:
            return None
        if greeting["protocol"] != _PROTOCOL:
            raise Error("the tool and this package are of different releases")
        return greeting

    def exchange(self, action: int | None) -> Report | None:
        """Sends `action`, if there is one. Returns the next state, or None at the run's end."""
        try:
            if action is not None:
                self._channel.send(_ACTION.pack(action))
            values: list[Any] = memoryview(self._channel.receive()).cast("d").tolist()
        except EOFError:
            return None
        final, time_s, agent, key, reward = values[:5]
        return Report(final != 0, time_s, int(agent), int(key), reward, values[5:])

    def finish(self) -> dict[str, float]:
        """Waits for the run's end. Returns its metrics, or raises its error."""
        try:
            failure = self._child.wait()
            if self._child.was_killed:
                shutil.rmtree(os.path.join(self._folder, ".partial"), ignore_errors=True)
            if failure:
                raise failure
            return Run(self._folder).metrics
        finally:
            self.close()


class _Waiter:
    """Waits for the socket, and meanwhile shows what the child says, lest its pipe fill."""

    def __init__(self, child: Child, end: socket.socket) -> None:
        self._child = child
        self._socket = end.fileno()
        self._poll = select.poll()
        self._poll.register(child, select.POLLIN)
        self._poll.register(end, select.POLLIN)

    def __call__(self) -> None:
        ready = False
        while not ready:
            for descriptor, _ in self._poll.poll():
                if descriptor == self._socket:
                    ready = True
                elif not self._child.pass_on():
                    self._poll.unregister(descriptor)


def _leave_to_parent() -> None:
    """A fork that kept a socket would hide our end from the simulation."""
    for episode in list(_episodes):
        episode.close()


_episodes: weakref.WeakSet[Episode] = weakref.WeakSet()
os.register_at_fork(after_in_child=_leave_to_parent)
