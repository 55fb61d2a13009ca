# SPDX-License-Identifier: GPL-2.0-only
"""The process that runs a controller or a set-up script."""

from __future__ import annotations

import difflib
import linecache
import os
import socket
import sys
import traceback
import types
from typing import Any

from ..channel import Channel
from ..errors import ControlError
from . import surroundings
from .device import Device
from .link import Gone, Link, Stopped
from .messages import Digest, Packet
from .program import Json, Program, load_value
from .store import Store
from .switch import Switch

_PROTOCOL = 1
_EVENTS = ("on_digest", "on_packet", "on_idle")


class _MainName(str):
    """bfrt_python's releases differ in what they call a script, and scripts test for either."""

    def __eq__(self, other: object) -> bool:
        return other in ("__main__", "__bfrtcli__")

    __hash__ = str.__hash__


def _uses_bfrt(source: str, path: str) -> bool:
    """Returns whether a script takes `bfrt` from its surroundings."""
    if "bfrt" not in source:
        return False
    import ast

    nodes = list(ast.walk(ast.parse(source, path)))
    uses = {type(node.ctx) for node in nodes if isinstance(node, ast.Name) and node.id == "bfrt"}
    imports = [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
    imports += [node.name for node in nodes if isinstance(node, ast.alias)]
    is_parameter = any(isinstance(node, ast.arg) and node.arg == "bfrt" for node in nodes)
    is_called = any(isinstance(node, ast.Attribute) and node.attr == "bfrt" for node in nodes)
    return "bfrtcli" in imports or (uses == {ast.Load} and not (is_parameter and is_called))


def _format_failure(path: str, error: BaseException) -> str:
    """Returns the traceback, with the user's frames alone unless the fault is ours."""
    report = traceback.TracebackException.from_exception(error)
    frames = report.stack
    if isinstance(error, (ControlError, SyntaxError, SystemExit, AttributeError, TypeError)) \
            or not surroundings.is_ours(frames[-1].filename):
        frames[:] = [frame for frame in frames if not surroundings.is_ours(frame.filename)]
    text = f"{path} raised an exception:\n" + "".join(report.format()).rstrip()
    return text.encode(errors="replace").decode()


class Host:
    """Runs one script, and hands it the events."""

    def __init__(self, link: Link, greeting: Json) -> None:
        self._link = link
        self._path: str = greeting["path"]
        self._source: str = greeting["source"]
        self._module = types.ModuleType("__controller__")
        self._devices: list[Device] = []
        self._switches: list[Switch] = []
        self._files = surroundings.ReadFiles()
        self._has_begun = False
        link.on_event = self._dispatch
        link.on_stuck = self._abandon

    def run(self) -> None:
        try:
            self._run_script()
        except Gone:
            raise
        except BaseException as error:
            self._link.send({"done": True, "failure": _format_failure(self._path, error),
                             "is_input": self._link.sets_up or not self._has_begun})

    def _run_script(self) -> None:
        link, file = self._link, os.path.abspath(self._path)
        linecache.cache[file] = (0, None, self._source.splitlines(True), file)
        code = compile(self._source, file, "exec", dont_inherit=True)
        one_switch = _uses_bfrt(self._source, file)
        self._attach(link.ask({"one_switch": one_switch}))
        self._has_begun = True
        if one_switch or link.sets_up:
            self._offer_bfrt()
        sys.argv, sys.path[0] = [self._path], os.path.dirname(file)
        sys.dont_write_bytecode = True  # Nothing is left beside the user's files.
        sys.modules["__controller__"] = self._module
        self._module.__file__ = file
        try:
            self._until_exit(exec, code, vars(self._module))
            self._check_names()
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

    def _offer_bfrt(self) -> None:
        bfrt = self._switches[0].bfrt
        for name in ("bfrtcli", "bfrtTable"):
            sys.modules[name] = types.ModuleType(name)
            vars(sys.modules[name]).update(bfrt=bfrt, BfRtTableError=ControlError)
        vars(self._module).update(bfrt=bfrt, BfRtTableError=ControlError,
                                  __name__=_MainName("__main__"))

    def _check_names(self) -> None:
        """A handler with a wrong name would never be called, and the run would look right."""
        if "bfrt" in vars(self._module):
            return
        for name, value in vars(self._module).items():
            near = difflib.get_close_matches(name, _EVENTS, 1, 0.75)
            if callable(value) and near and near[0] not in vars(self._module):
                self._link.notices.append(f"{self._path}: {name} is no handler, as {near[0]} is")
        if not any(name in vars(self._module) for name in ("start", "stop", *_EVENTS)):
            raise ControlError(f"it defines none of start, {', '.join(_EVENTS)} and stop")

    def _hand_over(self) -> bool:
        """Ends a set-up. Returns whether the script stays, as its switch's controller."""
        device = self._devices[0]
        stays = bool(device.digest_callbacks or device.idle_callbacks or self._link.has_timers()
                     or any(name in vars(self._module) for name in _EVENTS))
        self._link.send({"entries": device.store.describe(), "files": self._files.collect(),
                         **({} if stays else {"done": True})})
        if stays:
            self._attach(self._link.receive())
        return stays

    def _dispatch(self, event: Json) -> None:
        device, switch = self._devices[event["switch"]], self._switches[event["switch"]]
        if "packet" in event:
            packet = self._link.packet = Packet.fromhex(event["packet"])
            packet.times = event["times"]
            self._call("on_packet", switch, packet)
        elif "digest" in event:
            stored = device.program.objects("externs")[event["digest"]]
            digest = Digest(stored["name"], [each["name"] for each in stored.get("inputs", [])],
                            [load_value(value) for value in event["values"]], event["pipe"])
            device.digest_callbacks.get(digest.name, lambda _: None)(digest)
            self._call("on_digest", switch, digest)
        else:
            stored = event["idle"]["tables"][0]
            entry = device.program.tables[stored["table"]].load(stored)
            device.idle_callbacks.get(entry.table, lambda _: None)(entry)
            self._call("on_idle", switch, entry)

    def _call(self, name: str, *args: Any) -> None:
        handler = vars(self._module).get(name)
        # A script for bfrt_python may have a start or a stop of its own.
        if handler is not None and (name in _EVENTS or "bfrt" not in vars(self._module)):
            result = handler(*args)
            if isinstance(result, (types.CoroutineType, types.GeneratorType)):
                result.close()
                raise ControlError(f"{name} must be a plain function; reads wait by themselves")

    def _call_each(self, name: str) -> None:
        for switch in self._switches:
            self._until_exit(self._call, name, switch)

    @staticmethod
    def _until_exit(function: Any, *args: Any) -> None:
        try:
            function(*args)
        except SystemExit as ending:
            if ending.code:
                raise

    def _ignore_events(self) -> None:
        """After a handler's sys.exit(), the switches go on with no controller."""
        while True:
            self._link.ask({"listen": True})

    def _finish(self) -> None:
        self._link.on_stuck = lambda: None
        self._call_each("stop")
        self._link.send({"done": True, "files": self._files.collect()})

    def _abandon(self) -> None:
        """Ends a script whose `except:` has swallowed the run's end."""
        self._finish()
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
        surroundings.simulate(link, greeting["seed"])
        Host(link, greeting).run()
    except Gone:
        surroundings.leave_alone(path)
