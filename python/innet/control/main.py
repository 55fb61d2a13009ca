# SPDX-License-Identifier: GPL-2.0-only
"""The process that runs a controller or a set-up script."""

from __future__ import annotations

import contextlib
import difflib
import gc
import io
import linecache
import os
import random
import shlex
import socket
import sys
import traceback
import types
from typing import Any

from ..bfrt.modules import StandIns
from ..channel import Channel
from ..errors import ControlError
from . import clocks, kinds, surroundings
from .device import Device
from .kinds import EVENTS, HANDLERS
from .link import Gone, Link, Stopped
from .messages import Digest, Packet
from .program import Json, Program, load_value
from .store import Store
from .switch import Switch

_PROTOCOL = 1
_USERS_FAULTS = (ControlError, SyntaxError, SystemExit, AttributeError, TypeError, ImportError)


class _MainName(str):
    """bfrt_python's releases differ in what they call a script, and scripts test for either."""

    def __eq__(self, other: object) -> bool:
        return other in ("__main__", "__bfrtcli__")

    __hash__ = str.__hash__


def _format_failure(path: str, error: BaseException) -> str:
    """Returns the traceback, with the user's frames alone unless the fault is ours."""
    report = traceback.TracebackException.from_exception(error)
    frames = report.stack
    if isinstance(error, _USERS_FAULTS) or not surroundings.is_ours(frames[-1].filename):
        frames[:] = [frame for frame in frames if not surroundings.is_ours(frame.filename)
                     and not frame.filename.startswith("<frozen importlib")]
    text = f"{path} raised an exception:\n" + "".join(report.format()).rstrip()
    return text.encode(errors="replace").decode()


class Host:
    """Runs one script, and hands it the events."""

    def __init__(self, link: Link, greeting: Json) -> None:
        self._link = link
        self._path: str = greeting["path"]
        self._source: str = greeting["source"]
        self._arguments: str = greeting["arguments"]
        self._module = types.ModuleType("__controller__")
        self._devices: list[Device] = []
        self._switches: list[Switch] = []
        self._files = surroundings.ReadFiles()
        self._has_begun = False
        self._has_handlers = False  # Or else it is written for BF Runtime.
        link.on_event = self._dispatch
        link.on_stuck = self._abandon
        link.on_set_up_waits = lambda: self._hand_over(waits=True)

    def run(self) -> None:
        try:
            self._run_script()
        except Gone:
            raise
        except BaseException as error:
            self._fail(error)

    def _fail(self, error: BaseException) -> None:
        self._link.send({"done": True, "is_input": self._link.sets_up or not self._has_begun,
                         "failure": _format_failure(self._path, self._link.refusal or error)})

    def _run_script(self) -> None:
        link, file = self._link, os.path.abspath(self._path)
        linecache.cache[file] = (0, None, self._source.splitlines(True), file)
        try:
            arguments = shlex.split(self._arguments)
        except ValueError as error:
            raise ControlError(f"--controller-args: {error}") from None
        code = compile(self._source, file, "exec", dont_inherit=True)
        uses_bfrt, may_handle = kinds.inspect(self._source)
        self._has_handlers = may_handle and not uses_bfrt
        self._attach(link.ask({"one_switch": not self._has_handlers}))
        self._has_begun = True
        stand_ins = StandIns(link, self._switches)
        if not self._has_handlers:
            vars(self._module).update(stand_ins.make_shell(), __name__=_MainName("__main__"))
        sys.argv, sys.path[0] = [self._path, *arguments], os.path.dirname(file)
        sys.dont_write_bytecode = True  # Nothing is left beside the user's files.
        sys.modules["__controller__"] = self._module
        self._module.__file__ = file
        try:
            self._until_exit(exec, code, vars(self._module))
            self._until_exit(stand_ins.run_tests, self._module)
            if self._has_handlers or not (uses_bfrt or stand_ins.are_used or link.sets_up):
                self._check_names()
            if not link.is_over:  # or the script has caught the end
                self._call_each("start")
                if link.sets_up and not self._hand_over():
                    return
                self._until_exit(link.serve)
            self._ignore_events()
        except Stopped:
            pass
        self._finish()

    def _attach(self, message: Json) -> None:
        """Takes the switches as they are now. After a set-up, they are known already."""
        design = message["design"]
        self._link.sets_up = message["sets_up"]
        if not self._devices:
            programs = [Program(stored) for stored in design["programs"]]
            self._devices = [
                Device(self._link, number, each["name"], programs[each["program"]], pipes)
                for number, (each, pipes) in enumerate(zip(design["switches"], message["pipes"]))]
            self._switches = [Switch(device) for device in self._devices]
        for number, device in enumerate(self._devices):
            device.store = Store(device.program, design["switches"][number]["entries"])
            device.ports = message["ports"][number]
            device.cpu_port = None if self._link.sets_up else message["cpu_ports"][number]

    def _check_names(self) -> None:
        """A handler with a wrong name would never be called, and the run would look right."""
        for name, value in vars(self._module).items():
            near = difflib.get_close_matches(name, EVENTS, 1, 0.75)
            if callable(value) and near and near[0] not in vars(self._module):
                self._link.notices.append(f"{self._path}: {name} is no handler, as {near[0]} is")
        if not (self._has_handlers and vars(self._module).keys() & HANDLERS):
            raise ControlError(f"it defines none of {', '.join(HANDLERS)}, and uses neither bfrt "
                               "nor bfrt_grpc")

    def _hand_over(self, waits: bool = False) -> bool:
        """Ends a set-up. Returns whether the script stays, as its switch's controller."""
        device = self._devices[0]
        stays = bool(waits or device.digest_callbacks or device.idle_callbacks
                     or self._link.has_timers() or any(map(self._find, (*EVENTS, "stop"))))
        if self._link.refusal:
            raise self._link.refusal
        self._link.send({"entries": device.store.describe(), "files": self._files.collect(),
                         **({} if stays else {"done": True})})
        if stays:
            self._attach(self._link.receive())
        return stays

    def _dispatch(self, event: Json) -> None:
        device, switch = self._devices[event["switch"]], self._switches[event["switch"]]
        if "packet" in event:
            packet = self._link.packet = Packet.fromhex(event["packet"])
            packet.times, packet.label = event["times"], event["label"]
            self._call("on_packet", switch, packet)
        elif "digest" in event:
            stored = device.program.objects("externs")[event["digest"]]
            digest = Digest(stored["name"], [each["name"] for each in stored.get("inputs", [])],
                            [load_value(value) for value in event["values"]], event["pipe"])
            device.digest_callbacks.get(digest.name, lambda _: None)(digest)
            device.on_digest(digest)
            self._call("on_digest", switch, digest)
        else:
            stored = event["idle"]["tables"][0]
            entry = device.program.tables[stored["table"]].load(stored)
            device.idle_callbacks.get(entry.table, lambda _: None)(entry)
            self._call("on_idle", switch, entry)

    def _find(self, name: str) -> Any:
        """A script for BF Runtime may have a start or a stop of its own."""
        return vars(self._module).get(name) if name in EVENTS or self._has_handlers else None

    def _call(self, name: str, *args: Any) -> None:
        handler = self._find(name)
        if handler is not None:
            result = handler(*args)
            if isinstance(result, (types.CoroutineType, types.GeneratorType)):
                result.close()
                raise ControlError(f"{name} must be a plain function; reads wait by themselves")

    def _call_each(self, name: str) -> None:
        for switch in self._switches:
            self._until_exit(self._call, name, switch)

    def _until_exit(self, function: Any, *args: Any) -> None:
        was_over = self._link.is_over
        try:
            function(*args)
        except SystemExit as ending:
            if ending.code and self._link.is_over == was_over:  # else it answers our Ctrl-C
                raise

    def _ignore_events(self) -> None:
        """After a handler's sys.exit(), the switches go on with no controller."""
        while not self._link.is_over:
            self._link.ask({"listen": True})

    def _finish(self) -> None:
        self._link.on_stuck = lambda: None
        if not self._link.refusal:
            self._call_each("stop")
        if self._link.refusal:
            raise self._link.refusal
        self._link.send({"done": True, "files": self._files.collect()})

    def _abandon(self) -> None:
        """Ends a script whose `except:` has swallowed the run's end, or a refusal."""
        for file in gc.get_objects():
            if issubclass(type(file), io.IOBase):
                with contextlib.suppress(OSError, ValueError):
                    file.flush()
        try:
            self._finish()
        except Exception as error:
            self._fail(error)
        os._exit(0)


def main() -> None:
    end = socket.socket(fileno=int(sys.argv[2]))
    end.set_inheritable(False)
    link, path = Link(Channel(end)), "the controller"
    try:
        greeting = link.receive()
        path = greeting["path"]
        if greeting["protocol"] != _PROTOCOL:
            sys.exit("the tool and the package innet are of different releases")
        if greeting["prints_to_errors"]:
            os.dup2(2, 1)
        surroundings.follow_parent(path)
        random.seed(greeting["seed"])
        clocks.simulate(link)
        Host(link, greeting).run()
    except Gone:
        surroundings.leave_alone(path)
