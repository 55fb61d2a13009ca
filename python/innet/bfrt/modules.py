# SPDX-License-Identifier: GPL-2.0-only
"""The modules of Tofino's SDK that scripts import. Ours come first, and open no socket."""

from __future__ import annotations

import functools
import importlib.machinery
import os
import sys
import types
from typing import TYPE_CHECKING, Any, Callable, Dict

from ..control.link import Link
from ..control.switch import Switch
from ..errors import ControlError

if TYPE_CHECKING:
    from .client.interface import Server

Members = Dict[str, Any]

_OTHER_CLIENTS = ("bm_runtime", "p4runtime_lib", "p4runtime_sh", "p4utils", "runtime_CLI")


class _Finder:
    """An importer of modules whose members come from a function."""

    def __init__(self, makers: dict[str, Callable[[], Members]]) -> None:
        self._makers = makers

    def find_spec(self, name: str, *_: Any) -> importlib.machinery.ModuleSpec | None:
        loader: Any = self
        spec = importlib.machinery.ModuleSpec(name, loader, is_package=True)
        return spec if name in self._makers else None

    def create_module(self, spec: Any) -> None:
        return None

    def exec_module(self, module: types.ModuleType) -> None:
        vars(module).update(self._makers[module.__name__]())


class StandIns:
    """Makes each module at its first import, for the one switch of this process."""

    def __init__(self, link: Link, switches: list[Switch]) -> None:
        self.are_used = False
        self._link = link
        self._switches = switches
        self._test_base: type | None = None
        ours: dict[str, Callable[[], Members]] = {
            "bfrtcli": self._import_shell, "bfrtTable": self._import_shell, "bfrt_grpc": dict,
            "bfrt_grpc.client": lambda: self._server.list_client(),
            "bfrt_grpc.bfruntime_pb2": lambda: self._server.list_constants(),
            "bfruntime_client_base_tests": self._import_test_base,
            **{name: functools.partial(self._refuse_client, name) for name in _OTHER_CLIENTS}}
        # Scripts import these by habit, and need them only for a real switch.
        lacking: dict[str, Callable[[], Members]] = {
            "grpc": lambda: {"RpcError": type("RpcError", (Exception,), {})},
            "ptf": lambda: {"config": {"interfaces": []}}, "ptf.testutils": dict}
        sys.meta_path[:] = [_Finder(ours), *sys.meta_path, _Finder(lacking)]
        for name in ("SDE", "SDE_INSTALL"):
            os.environ.setdefault(name, os.devnull)

    def make_shell(self) -> Members:
        """Returns what bfrt_python gives a script."""
        return {"bfrt": self._switches[0].bfrt, "BfRtTableError": ControlError}

    def run_tests(self, script: types.ModuleType) -> None:
        """Runs the script's PTF tests, as which some projects load their entries."""
        for each in list(vars(script).values()) if self._test_base else []:
            if isinstance(each, type) and self._test_base in each.__mro__ \
                    and hasattr(each, "runTest"):
                test = each()
                test.setUp()
                test.runTest()
                test.tearDown()

    def _import_shell(self) -> Members:
        if len(self._switches) > 1:
            self._link.refuse("a controller with handlers has all switches, so it takes "
                              "switch.bfrt, and cannot import BF Runtime")
        self.are_used = True
        return self.make_shell()

    @functools.cached_property
    def _server(self) -> Server:
        from .client.interface import Server

        return Server(self._import_shell()["bfrt"])

    def _import_test_base(self) -> Members:
        self._test_base = self._server.make_test_base()
        return {"BfRuntimeTest": self._test_base}

    def _refuse_client(self, name: str) -> Members:
        self._link.refuse(f"{name} talks to real switches; a controller of the simulation has "
                          "handlers, or uses bfrt or bfrt_grpc")
