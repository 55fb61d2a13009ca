# SPDX-License-Identifier: GPL-2.0-only
"""Reads and writes in one switch, as helper/p4/control/p4-control-operations.cc takes them."""

from __future__ import annotations

import contextlib
from typing import Any, Callable, Iterator, TypeVar

from ..errors import ControlError
from .link import Link, to_picoseconds
from .messages import Digest, Entry, Packet
from .program import Json, Program, load_value, make_field, store_value
from .store import Identity, Store, identify

_Result = TypeVar("_Result")
Later = Callable[[], _Result]  # Sends all that is pending, if it must, and gives a read's result.

_ITEM_BYTES = 16  # Of a counter, a rate, a member or a session.


class Device:
    """Each write waits for its answer, but in a batch. Reads wait when a result is first needed."""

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
        self.on_digest: Callable[[Digest], object] = lambda digest: None  # Whichever it is.
        self.batches = 0  # That are open.
        self._number = number
        self._pending: list[tuple[Json, Callable[[Any], object]]] = []
        self._changes: dict[tuple[str, Identity], Entry | None] = {}  # That are pending.

    def flush(self) -> None:
        """Sends what is pending, as one message."""
        pending, self._pending, self._changes = self._pending, [], {}
        if not pending:
            return
        answer = self.link.ask({"switch": self._number, "call": [each for each, _ in pending]})
        for (_, commit), result in zip(pending, answer["results"]):
            commit(result)
        if "error" in answer:
            raise ControlError(f"{self.name}: {answer['error']}")

    @contextlib.contextmanager
    def batch(self) -> Iterator[None]:
        self.batches += 1
        try:
            yield
        except BaseException:
            self._pending, self._changes = [], {}
            raise
        finally:
            self.batches -= 1
        if not self.batches:
            self.flush()

    def find_entry(self, entry: Entry) -> Entry | None:
        """Returns what the table will have under the keys of `entry`, after all that is pending."""
        loaded = self.store.tables[entry.table].get(identify(entry))
        return self._changes.get((entry.table, identify(entry)), loaded)

    def put_entry(self, how: str, entry: Entry) -> None:
        """`how` is "add", "modify", or "set" for either."""
        table = self.program.tables[entry.table]
        if entry.timeout and to_picoseconds(entry.timeout) and not table.stored.get("idle_timeout"):
            raise ControlError(f"{table.name} has no timeouts: its P4 needs support_timeout or "
                               "idle_timeout = true")
        self._changes[entry.table, identify(entry)] = entry
        self._write(how, {"tables": [table.store(entry)]}, table.count_bytes(entry),
                    lambda: self.store.put_entry(entry))

    def delete_entry(self, entry: Entry) -> None:
        table = self.program.tables[entry.table]
        self._changes[entry.table, identify(entry)] = None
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

    def read_store(self, items: int) -> Later[Store]:
        """Gives what the switch holds, after the time that reading so many `items` takes."""
        return self._read({"do": "read_entries"}, items * _ITEM_BYTES, lambda _: self.store)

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
            self.link.refuse(f"the controller is at port {self.cpu_port}; give --cpu-port={port}")
        self._write("set", {"cpu_port": port}, _ITEM_BYTES,
                    lambda: setattr(self.store, "cpu_port", port))

    def read_register(self, register: Json, first: int | Entry,
                      count: int = 1) -> Later[list[list[list[int]]]]:
        """Gives the bits by cell, by pipe, and by lane and half."""
        parts = count_parts(register)
        size = count * self.pipes * parts * ((register["type"]["width"] + 7) // 8)

        def arrange(stored: list[Any]) -> list[list[list[int]]]:
            values = map(load_value, stored)
            return [[[next(values) for _ in range(parts)] for _ in range(self.pipes)]
                    for _ in range(count)]

        return self._read({"do": "read_register", "name": register["name"], "count": count,
                           **self._locate(first)}, size, arrange)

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

    def read_counter(self, name: str, first: int | Entry, count: int = 1) -> Later[list[list[int]]]:
        """Gives the packets and the bytes of each cell."""
        return self._read({"do": "read_counter", "name": name, "count": count,
                           **self._locate(first)}, count * _ITEM_BYTES, list)

    def write_counter(self, name: str, first: int | Entry, count: int, value: list[int]) -> None:
        if self.link.sets_up and any(value):
            self.link.refuse(f"{name}: counters start at 0; only a --controller can set them")
        self._submit({"do": "write_counter", "name": name, "count": count, "value": value,
                      "bytes": _ITEM_BYTES, **self._locate(first)}, lambda: None)

    def read_last_hit(self, entry: Entry) -> Later[int | None]:
        """Gives when an entry of a table with timeouts was last hit, in picoseconds."""
        return self._read({"do": "read_hit", "name": entry.table, **self._locate(entry)},
                          _ITEM_BYTES, lambda hit: None if hit is None else int(hit))

    def send(self, packet: bytes, origin: Packet | None, label: int) -> None:
        if self.cpu_port is None:
            raise ControlError("a set-up script cannot send packets" if self.link.sets_up else
                               f"{self.name} has a link at the CPU port; --cpu-port names another")
        self.flush()
        self.link.ask({"switch": self._number, "post": packet.hex(), "label": label,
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
        self._pending.append((operation, lambda _: commit()))
        if not self.batches or not self.link.is_timed:  # then an error comes at its own line
            self.flush()

    def _read(self, operation: Json, size: int,
              convert: Callable[[Any], _Result]) -> Later[_Result]:
        if operation["do"] != "read_entries" and not self.link.is_timed:
            self.link.note_idling(f"{self.name} {operation}")
        answers: list[Any] = []
        self._pending.append(({**operation, "answer_bytes": size}, answers.append))

        def wait() -> _Result:
            if not answers:
                self.flush()
            return convert(answers[0])

        return wait


def count_parts(register: Json) -> int:
    """Returns the values in one cell."""
    return int(register["type"].get("lanes", 1)) * (2 if register.get("paired") else 1)


def _check_index(index: int) -> int:
    if not 0 <= index < 2**32:
        raise ControlError(f"there is no cell {index}")
    return int(index)
