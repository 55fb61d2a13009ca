# SPDX-License-Identifier: GPL-2.0-only
"""Registers, counters and meters: as tables of their own, or as data of a match table's entries."""

from __future__ import annotations

from typing import Any, Callable

from ..control.device import Device, Later
from ..control.messages import Entry
from ..control.program import Field, Json, make_field, store_value
from ..control.store import Store
from ..errors import ControlError
from .table import Row, Table, Values, loose


class Cells:
    """An array. A cell is named by its number or, if the array is direct, by its entry."""

    type = ""

    def __init__(self, device: Device, stored: Json, fields: list[Field]) -> None:
        self.device = device
        self.stored = stored
        self.fields = fields

    def read(self, first: int | Entry, count: int) -> Later[list[Values]]:
        raise NotImplementedError

    def write(self, cell: int | Entry, data: Values, pipe: int | None) -> None:
        raise NotImplementedError

    def clear(self) -> None:
        raise NotImplementedError


class Register(Cells):
    type = "REGISTER"

    def __init__(self, device: Device, stored: Json) -> None:
        halves = stored.get("halves") or (["lo", "hi"] if stored.get("paired") else ["f1"])
        lanes = range(stored["type"].get("lanes", 1))
        super().__init__(device, stored, loose(*(
            f"{stored['name']}.{half}{lane or ''}" for lane in lanes for half in halves)))

    def read(self, first: int | Entry, count: int) -> Later[list[Values]]:
        cells = self.device.read_register(self.stored, first, count)
        return lambda: [{field.name: [pipe[part] for pipe in cell]
                         for part, field in enumerate(self.fields)} for cell in cells()]

    def write(self, cell: int | Entry, data: Values, pipe: int | None) -> None:
        values = [data.get(field.name, 0) for field in self.fields]
        if not any(isinstance(value, list) for value in values):
            self.device.write_register(self.stored, cell, values, pipe)
            return
        for number, each in enumerate(zip(*values)):  # as they were read
            self.device.write_register(self.stored, cell, list(each), number)

    def clear(self) -> None:
        self.device.reset_register(self.stored["name"])


class Counter(Cells):
    type = "COUNTER"
    _NAMES = ("$COUNTER_SPEC_PKTS", "$COUNTER_SPEC_BYTES")

    def __init__(self, device: Device, stored: Json) -> None:
        counted = [stored.get("counts_packets", True), stored.get("counts_bytes", True)]
        super().__init__(device, stored,
                         [Field(self._NAMES[unit], 64) for unit in (1, 0) if counted[unit]])

    def read(self, first: int | Entry, count: int) -> Later[list[Values]]:
        cells = self.device.read_counter(self.stored["name"], first, count)
        return lambda: [{field.name: cell[self._NAMES.index(field.name)] for field in self.fields}
                        for cell in cells()]

    def write(self, cell: int | Entry, data: Values, pipe: int | None) -> None:
        self.device.write_counter(self.stored["name"], cell, 1,
                                  [data.get(name, 0) for name in self._NAMES])

    def clear(self) -> None:
        self.device.write_counter(self.stored["name"], 0, self.stored["size"], [0, 0])


class Meter(Cells):
    type = "METER"
    _MEMBERS = ("committed_rate", "peak_rate", "committed_burst", "peak_burst")
    _UNLIMITED = 2**40

    def __init__(self, device: Device, stored: Json) -> None:
        in_bytes = stored.get("counts_bytes", True)
        rate, burst = ("KBPS", "KBITS") if in_bytes else ("PPS", "PKTS")
        names = [f"CIR_{rate}", f"PIR_{rate}", f"CBS_{burst}", f"PBS_{burst}"]
        super().__init__(device, stored, [Field("$METER_SPEC_" + name, 64) for name in names])
        self._unit = 125 if in_bytes else 1  # bytes in a kilobit

    def read(self, first: int | Entry, count: int) -> Later[list[Values]]:
        store = self.device.read_store(count)
        return lambda: self._look_up(store(), first, count)

    def _look_up(self, store: Store, first: int | Entry, count: int) -> list[Values]:
        name = self.stored["name"]
        if isinstance(first, Entry):
            own = store.direct.get((first.table, (first.keys, first.priority)), [])
            cells = [dict(own).get("meters", {})]
        else:
            rates = store.items["meters"]
            cells = [rates.get((name, index), rates.get((name, None), {}))
                     for index in range(first, first + count)]
        return [{field.name: round(cell.get(member, self._UNLIMITED) / self._unit)
                 for field, member in zip(self.fields, self._MEMBERS)} for cell in cells]

    def write(self, cell: int | Entry, data: Values, pipe: int | None) -> None:
        of, index = (cell, None) if isinstance(cell, Entry) else (None, cell)
        rates = {member: min(data.get(field.name, 0) * self._unit, self._UNLIMITED)
                 for field, member in zip(self.fields, self._MEMBERS)}
        self.device.put("meters", {"meter": self.stored["name"], "index": index, **rates}, of)

    def clear(self) -> None:
        for rates in list(self.device.store.items["meters"].values()):
            if rates["meter"] == self.stored["name"]:
                self.device.put("meters", {**rates, **dict.fromkeys(self._MEMBERS,
                                                                    self._UNLIMITED)})


class Synced(Table):
    """Reads always come from the switch, so there is no copy to bring up to date."""

    def operation_register_sync(self, callback: Callable[..., object] | None = None) -> None:
        self._device.read_store(0)()
        if callback:
            callback(0, 0xFFFF, 0xFF, 0xFF)

    operation_counter_sync = operation_register_sync


class Array(Synced):
    """An array that is not direct. Each of its cells always exists."""

    def __init__(self, device: Device, name: str, cells: Cells) -> None:
        super().__init__(device, name, [Field(f"${cells.type}_INDEX", 32)], cells.fields,
                         cells.stored["size"])
        self._cells = cells
        self._type = cells.type
        self._has_pipes = isinstance(cells, Register)

    def _put(self, how: str, key: Values, data: Values, action: str | None) -> None:
        self._cells.write(key[self._keys[0].name], data, self._pipe)

    def _get(self, key: Values) -> Later[Row | None]:
        index, pipe = key[self._keys[0].name], self._pipe
        if index >= self._size:
            return lambda: None
        cells = self._cells.read(index, 1)
        return lambda: Row(self, key, self._select(cells()[0], pipe))

    @staticmethod
    def _select(data: Values, pipe: int | None) -> Values:
        return data if pipe is None else {name: data[name][pipe:pipe + 1] for name in data}

    def _list(self) -> list[Row]:
        return [Row(self, {self._keys[0].name: index}, self._select(data, self._pipe))
                for index, data in enumerate(self._cells.read(0, self._size)())]

    def clear(self, batch: bool = True, **_: Any) -> None:
        self._cells.clear()


class RegisterParam(Table):
    _type = "REG_PARAM"

    def __init__(self, device: Device, name: str, stored: Json) -> None:
        super().__init__(device, name, [], [make_field("value", stored["type"])], 1)
        self._stored = stored

    def _put_default(self, data: Values, action: str | None) -> None:
        self._device.put("register_params", {"param": self._stored["name"],
                                             "value": store_value(data.get("value", 0))})

    def get_default(self, **_: Any) -> Row:
        item = self._device.read_store(1)().items["register_params"].get((self._stored["name"],))
        value = item["value"] if item else self._stored.get("initial", 0)
        return Row(self, {}, {"value": self._data[0].to_bits(value)})

    def reset_default(self, **_: Any) -> None:
        self._put_default({"value": self._data[0].to_bits(self._stored.get("initial", 0))}, None)

    def _put(self, how: str, key: Values, data: Values, action: str | None) -> None:
        raise ControlError(f"{self._name} takes set_default(value=...)")
