# SPDX-License-Identifier: GPL-2.0-only
"""Reads and writes in one switch, as helper/p4/control/p4-control-operations.cc takes them."""

from __future__ import annotations

import contextlib
from typing import Any, Callable, Iterator

from ..errors import ControlError
from .link import Link, to_picoseconds
from .messages import Digest, Entry, Packet
from .program import Json, Program, load_value, make_field, store_value
from .store import Store, identify

_ITEM_BYTES = 16  # Of a counter, a rate, a member or a session.


class Device:
    """Each call waits for its answer, but for the writes of a batch."""

    def __init__(self, link: Link, number: int, name: str, program: Program, pipes: int) -> None:
        self.link = link
        self.name = name
        self.program = program
        self.pipes = pipes
        self.ports: list[int] = []
        self.cpu_port: int | None = None
        self.store = Store(program, {})
        self.digest_callbacks: dict[str, Callable[[Digest], object]] = {}
        self.idle_callbacks: dict[str, Callable[[Entry], object]] = {}
        self.batches = 0  # That are open.
        self._number = number
        self._pending: list[tuple[Json, Callable[[], object]]] = []

    def flush(self) -> Any:
        """Sends what is pending. Returns the last operation's result."""
        pending, self._pending = self._pending, []
        if not pending:
            return None
        answer = self.link.ask({"switch": self._number, "call": [each for each, _ in pending]})
        for _, commit in pending[:len(answer["results"])]:
            commit()
        if "error" in answer:
            raise ControlError(f"{self.name}: {answer['error']}")
        return answer["results"][-1]

    @contextlib.contextmanager
    def batch(self) -> Iterator[None]:
        self.batches += 1
        try:
            yield
        except BaseException:
            self._pending.clear()
            raise
        finally:
            self.batches -= 1
        if not self.batches:
            self.flush()

    def put_entry(self, how: str, entry: Entry) -> None:
        """`how` is "add", "modify", or "set" for either."""
        table = self.program.tables[entry.table]
        if entry.timeout and to_picoseconds(entry.timeout) and not table.stored.get("idle_timeout"):
            raise ControlError(f"{table.name} has no timeouts: its P4 needs support_timeout or "
                               "idle_timeout = true")
        self._write(how, {"tables": [table.store(entry)]}, table.count_bytes(entry),
                    lambda: self.store.put_entry(entry))

    def delete_entry(self, entry: Entry) -> None:
        table = self.program.tables[entry.table]
        self._write("delete", {"tables": [table.store(entry)]}, table.count_bytes(entry),
                    lambda: self.store.remove_entry(entry))

    def clear_table(self, name: str) -> None:
        """Deletes the entries that are not part of the program."""
        self.flush()
        own = self.program.tables[name].own_entries
        with self.batch():
            for entry in list(self.store.tables[name].values()):
                if entry not in own:
                    self.delete_entry(entry)

    def set_default(self, entry: Entry) -> None:
        table = self.program.tables[entry.table]
        self._write("set", {"defaults": [table.store(entry)]}, table.count_bytes(entry),
                    lambda: self.store.defaults.update({entry.table: entry}))

    def read_store(self, items: int) -> Store:
        """Returns what the switch holds, after the time that reading so many `items` takes."""
        self._read({"do": "read_entries"}, items * _ITEM_BYTES)
        return self.store

    def put(self, kind: str, item: Any, of: Entry | None = None) -> None:
        """Writes an item of a list of stored entries; with `of`, to that entry's own cell."""
        def commit() -> None:
            if of:
                self.store.direct.setdefault((of.table, identify(of)), []).append((kind, item))
            else:
                self.store.put(kind, item)

        self._write("set", {kind: [item]}, _ITEM_BYTES, commit, self._locate(of) if of else {})

    def remove(self, kind: str, item: Any) -> None:
        self._write("delete", {kind: [item]}, _ITEM_BYTES, lambda: self.store.remove(kind, item))

    def copy_to(self, port: int) -> None:
        """Sets where copy_to_cpu sends."""
        if not self.link.sets_up and port not in (self.cpu_port, *self.ports):
            raise ControlError(f"the controller is at port {self.cpu_port}; give --cpu-port={port}")
        self._write("set", {"cpu_port": port}, _ITEM_BYTES,
                    lambda: setattr(self.store, "cpu_port", port))

    def read_register(self, register: Json, first: int | Entry,
                      count: int = 1) -> list[list[list[int]]]:
        """Returns the bits by cell, by pipe, and by lane and half."""
        parts = count_parts(register)
        size = count * self.pipes * parts * ((register["type"]["width"] + 7) // 8)
        values = map(load_value, self._read(
            {"do": "read_register", "name": register["name"], "count": count,
             **self._locate(first)}, size))
        return [[[next(values) for _ in range(parts)] for _ in range(self.pipes)]
                for _ in range(count)]

    def write_register(self, register: Json, cell: int | Entry, values: list[Any],
                       pipe: int | None = None) -> None:
        """Writes each lane and half whose value is not None."""
        field = make_field(register["name"], register["type"])
        halves = 2 if register.get("paired") else 1
        if len(values) != count_parts(register):
            raise ControlError(f"a cell of {field.name} has {count_parts(register)} values")
        of, index = (cell, 0) if isinstance(cell, Entry) else (None, _check_index(cell))
        with self.batch():
            for part, value in enumerate(values):
                if value is not None:
                    self.put("registers", {
                        "reg": field.name, "index": index, "lane": part // halves,
                        "high": part % halves == 1, "pipe": pipe,
                        "value": store_value(field.to_bits(value))}, of)

    def reset_register(self, name: str) -> None:
        def commit() -> None:
            cells = self.store.items["registers"]
            self.store.items["registers"] = {key: cells[key] for key in cells if key[0] != name}

        self._submit({"do": "reset_register", "name": name}, commit)

    def read_counter(self, name: str, first: int | Entry, count: int = 1) -> list[list[int]]:
        """Returns the packets and the bytes of each cell."""
        return list(self._read({"do": "read_counter", "name": name, "count": count,
                                **self._locate(first)}, count * _ITEM_BYTES))

    def write_counter(self, name: str, first: int | Entry, count: int, value: list[int]) -> None:
        if self.link.sets_up and any(value):
            raise ControlError(f"{name}: counters start at 0; only a --controller can set them")
        self._submit({"do": "write_counter", "name": name, "count": count, "value": value,
                      "bytes": _ITEM_BYTES, **self._locate(first)}, lambda: None)

    def read_last_hit(self, entry: Entry) -> int | None:
        """Returns when an entry of a table with timeouts was last hit, in picoseconds."""
        hit: int | None = self._read(
            {"do": "read_hit", "name": entry.table, **self._locate(entry)}, _ITEM_BYTES)
        return hit

    def send(self, packet: bytes, origin: Packet | None) -> None:
        if self.cpu_port is None:
            raise ControlError("a set-up script cannot send packets" if self.link.sets_up else
                               f"{self.name} has a link at the CPU port; --cpu-port names another")
        self.flush()
        self.link.ask({"switch": self._number, "post": packet.hex(),
                       "times": None if origin is None else origin.times})

    def _locate(self, cell: int | Entry) -> Json:
        if isinstance(cell, Entry):
            return {"of": {"format": 1, "tables": [self.program.tables[cell.table].store(cell)]}}
        return {"first": _check_index(cell)}

    def _write(self, how: str, entries: Json, size: int, commit: Callable[[], object],
               more: Json | None = None) -> None:
        self._submit({"do": how, "entries": {"format": 1, **entries}, "bytes": size,
                      **(more or {})}, commit)

    def _submit(self, operation: Json, commit: Callable[[], object]) -> None:
        self._pending.append((operation, commit))
        if not self.batches or not self.link.is_timed:  # then an error comes at its own line
            self.flush()

    def _read(self, operation: Json, size: int) -> Any:
        if operation["do"] != "read_entries" and not self.link.is_timed:
            self.link.note_idling(f"{self.name} {operation}")
        self._pending.append(({**operation, "answer_bytes": size}, lambda: None))
        return self.flush()


def count_parts(register: Json) -> int:
    """Returns the values in one cell."""
    return int(register["type"].get("lanes", 1)) * (2 if register.get("paired") else 1)


def _check_index(index: int) -> int:
    if not 0 <= index < 2**32:
        raise ControlError(f"there is no cell {index}")
    return int(index)
