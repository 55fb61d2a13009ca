# SPDX-License-Identifier: GPL-2.0-only
"""The object `bfrt`."""

from __future__ import annotations

from typing import Any

from ..control.device import Device
from .cells import Array, Cells, Counter, Meter, Register, RegisterParam
from .listed import Profile, Selector, ValueSet
from .match import Learn, MatchTable
from .node import Node
from .ports import Configuration, FrontPanel, PortGroups, Ports, QueueScheduling
from .replication import CopyToCpu, Mirror, Replication

# Of the real shell, and so no program's name.
_NOT_SIMULATED = ("tf1", "tf2", "tf3", "tm", "pktgen", "dev", "transaction_begin",
                  "transaction_verify", "transaction_commit", "transaction_abort")


class _Program(Node):
    """A program has one pipeline here, so any name for it will do."""

    def __getattr__(self, name: str) -> Any:
        pipeline = next(iter(self._children.values()))
        if name.startswith("_") or name in _NOT_SIMULATED or not name.lower().startswith("pipe"):
            return super().__getattr__(name)
        return pipeline


def _make_pipeline(device: Device, pipe: str) -> Node:
    program, root = device.program, Node(pipe)

    def place(kind: Any, name: str, *args: Any) -> None:
        path = name.removeprefix(pipe + ".")
        root._insert(path, kind(device, f"{pipe}.{path}", *args))

    arrays: list[Cells] = [
        kind(device, stored) for name, kind in
        (("meters", Meter), ("counters", Counter), ("registers", Register))
        for stored in program.objects(name)]
    tables = list(program.tables.values())
    for id_, table in enumerate(tables):
        direct = [cells for cells in arrays if cells.stored.get("table") == id_]
        place(MatchTable, table.name, table, direct, program.stored.get("port_metadata") == id_)
    for cells in arrays:
        if "table" not in cells.stored:
            place(Array, cells.stored["name"], cells)
    for id_, stored in enumerate(program.objects("profiles")):
        if "inputs" in stored:  # before its profile, as it must be cleared first
            place(Selector, stored.get("selector_name", stored["name"] + "_sel"), stored)
        place(Profile, stored["name"], stored, {
            name: parameters for table in tables if table.stored.get("profile") == id_
            for name, parameters in table.actions.items()})
    for stored in program.objects("value_sets"):
        place(ValueSet, stored["name"], stored)
    for stored in program.objects("register_params"):
        place(RegisterParam, stored["name"], stored)
    for stored in program.objects("externs"):
        if stored.get("is_digest"):
            place(Learn, stored["name"], stored)
    return root


class Root(Node):
    """A program is compiled under any name, so one that is not the shell's own is the program's."""

    def __init__(self, device: Device) -> None:
        super().__init__("bfrt")
        self._device = device
        self._program = _Program(device.program.name)
        pipe = device.program.stored.get("pipeline", "pipe")
        self._program._insert(pipe, _make_pipeline(device, pipe))
        chip = "tf2" if device.program.stored.get("architecture") == "t2na" else "tf1"
        groups = PortGroups(device, chip)
        for table in (*Replication.make_all(device).values(), CopyToCpu(device), Mirror(device),
                      Ports(device), FrontPanel(device), Configuration(device, chip), groups,
                      QueueScheduling(device, chip, groups)):
            self._insert(table._name, table)
        self._children["$program"] = self._program  # whose name may be that of another child
        self._has_batch = False

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name in _NOT_SIMULATED:
            return super().__getattr__(name)
        return self._program

    def batch_begin(self) -> None:
        self._device.batches += not self._has_batch
        self._has_batch = True

    def batch_end(self) -> None:
        self._device.batches -= self._has_batch
        self._has_batch = False
        self._device.flush()

    def batch_flush(self, synchronous: bool = True) -> None:
        self._device.flush()

    complete_operations = batch_flush
