# SPDX-License-Identifier: GPL-2.0-only
"""What a controller's handlers get."""

from __future__ import annotations

import functools
from typing import Any, Callable, ContextManager, Iterable, Mapping

from ..errors import ControlError
from .device import Device
from .link import Timer
from .messages import Entry, Packet, resolve
from .program import PICOSECONDS, Field, Json, Table, make_field

_LARGEST_PACKET = 65535


def _take_whole(given: Any) -> Any:
    """Returns `given` with lists for NumPy's arrays. A fraction would be cut off unseen."""
    given = given.tolist() if hasattr(given, "tolist") else given
    if isinstance(given, float) and not given.is_integer():
        raise ControlError(f"{given} is not a whole number, as all values in a switch are")
    return [_take_whole(each) for each in given] if isinstance(given, (list, tuple)) else given


def _arrange(fields: list[Field], given: Any, owner: str) -> list[Any]:
    """Returns a value for each field: from a list, a dict by name, or the only field's value."""
    if isinstance(given, Mapping):
        names = [field.name for field in fields]
        named = {resolve(names, name, f"field of {owner}"): _take_whole(given[name])
                 for name in given}
        return [named.get(name) for name in names]
    given = _take_whole(given)
    values = given if isinstance(given, list) else [given]
    if len(fields) == 1 and fields[0].kind != "exact" and len(values) == 2:
        return [values]
    if len(values) != len(fields):
        raise ControlError(f"{owner} takes {len(fields)} values, not {len(values)}: "
                           + ", ".join(field.name for field in fields))
    return values


def _make_keys(table: Table, keys: Any, priority: int) -> Entry:
    matches = map(Field.to_match, table.keys, _arrange(table.keys, keys, table.name))
    return Entry(table.name, tuple(matches), priority=int(priority) if table.has_priority else 0)


def _add_action(entry: Entry, table: Table, action: str, args: Any) -> Entry:
    action = resolve(table.actions, action, f"action of {table.name}")
    parameters = table.actions[action]
    bits = map(Field.to_bits, parameters, _arrange(parameters, args, action))
    return entry._replace(action=action, args=tuple(bits))


class Switch:
    """One switch, at the far end of its control link.

    A name may be any unique ending of the program's: "dmac" for "Ingress.dmac". Keys and arguments
    are a list, or a dict by name. A read or a write takes a round trip of simulated time, and
    raises `ControlError` if the switch refuses it.
    """

    def __init__(self, device: Device) -> None:
        self._device = device
        self.name = device.name
        self.program = device.program.name
        self.tables = list(device.program.tables)

    @property
    def now(self) -> float:
        """The simulated time, in seconds."""
        return self._device.link.now / PICOSECONDS

    @property
    def ports(self) -> list[int]:
        """The ports that have a link."""
        return list(self._device.ports)

    @property
    def cpu_port(self) -> int | None:
        return self._device.cpu_port

    @functools.cached_property
    def bfrt(self) -> Any:
        """This switch as bfrt_python shows it."""
        from ..bfrt.root import Root

        return Root(self._device)

    def add(self, table: str, keys: Any, action: str, args: Any = (), *, priority: int = 0,
            timeout: float | None = None) -> None:
        """Adds a new entry. After `timeout` seconds with no hit, `on_idle` gets it."""
        self._put("add", table, keys, action, args, priority, timeout)

    def set(self, table: str, keys: Any, action: str, args: Any = (), *, priority: int = 0,
            timeout: float | None = None) -> None:
        """Adds an entry, or replaces the one with its keys and priority."""
        self._put("set", table, keys, action, args, priority, timeout)

    def delete(self, table: str | Entry, keys: Any = (), *, priority: int = 0) -> None:
        """Deletes an entry: by its table and keys, or one from `entries` or `on_idle`."""
        self._device.delete_entry(table if isinstance(table, Entry) else _make_keys(
            self._device.program.find_table(table), keys, priority))

    def clear(self, table: str) -> None:
        self._device.clear_table(self._device.program.find_table(table).name)

    def set_default(self, table: str, action: str, args: Any = ()) -> None:
        found = self._device.program.find_table(table)
        self._device.set_default(_add_action(Entry(found.name), found, action, args))

    def entries(self, table: str) -> list[Entry]:
        name = self._device.program.find_table(table).name
        store = self._device.read_store(len(self._device.store.tables[name]))()
        return list(store.tables[name].values())

    def read_register(self, name: str, index: int | Entry | None = None, *, pipe: int = 0) -> Any:
        """Returns a cell, or a list of all. A cell with halves or lanes is a tuple."""
        register = self._device.program.find("registers", name)
        field = make_field(name, register["type"])
        if not 0 <= pipe < self._device.pipes:
            raise ControlError(f"{self.name} has no pipe {pipe}")
        read = self._device.read_register(register, *self._span(register, index))
        cells = [tuple(map(field.from_bits, cell[pipe])) for cell in read()]
        values = [cell if len(cell) > 1 else cell[0] for cell in cells]
        return values if index is None else values[0]

    def write_register(self, name: str, index: int | Entry, value: Any, *,
                       pipe: int | None = None) -> None:
        """Writes a cell, by default in every pipe."""
        value = _take_whole(value)
        values = value if isinstance(value, list) else [value]
        self._device.write_register(self._device.program.find("registers", name), index, values,
                                    pipe)

    def reset_register(self, name: str) -> None:
        self._device.reset_register(self._device.program.find("registers", name)["name"])

    def read_counter(self, name: str, index: int | Entry | None = None) -> Any:
        """Returns the packets and the bytes of a cell, or a list of all."""
        counter = self._device.program.find("counters", name)
        cells = self._device.read_counter(counter["name"], *self._span(counter, index))()
        return [tuple(cell) for cell in cells] if index is None else tuple(cells[0])

    def set_meter(self, name: str, index: int | Entry | None, committed_rate: float,
                  committed_burst: int, peak_rate: float, peak_burst: int) -> None:
        """Sets a cell, or all. Rates are bytes or packets a second, as the meter counts."""
        of = index if isinstance(index, Entry) else None
        self._device.put("meters", {
            "meter": self._device.program.find("meters", name)["name"],
            "index": None if index is None or isinstance(index, Entry) else int(index),
            "committed_rate": float(committed_rate), "committed_burst": int(committed_burst),
            "peak_rate": float(peak_rate), "peak_burst": int(peak_burst)}, of)

    def multicast(self, group: int, ports: Iterable[int]) -> None:
        self._device.put("multicast_groups",
                         {"id": int(group), "replicas": [{"port": int(port)} for port in ports]})

    def mirror(self, session: int, port: int) -> None:
        self._device.put("mirror_sessions", {"id": int(session), "port": int(port)})

    def send(self, packet: Any, origin: bytes | None = None) -> None:
        """Puts a frame, as bytes or a Scapy packet, into the CPU port. It does not wait.

        Its latency counts from the start of the packet of `on_packet` that it was made from:
        `origin`, or itself, or the one that is being handled. That last is the same data of a flow
        only if it ends alike, and so a reply is not.
        """
        frame = b"" if isinstance(packet, (int, str)) else bytes(packet)
        if not 0 < len(frame) <= _LARGEST_PACKET:
            raise ControlError(f"a packet is 1 to {_LARGEST_PACKET} bytes")
        known = next((each for each in (origin, packet) if isinstance(each, Packet)), None)
        source = known or self._device.link.packet
        is_same = source is not None and (source is known or source.has_payload_of(frame))
        self._device.send(frame, source, source.label if source and is_same else 0)

    def batch(self) -> ContextManager[None]:
        """Sends the writes of a `with` block as one message, which takes one round trip."""
        return self._device.batch()

    def after(self, seconds: float, function: Callable[..., object], *args: Any) -> Timer:
        """Calls `function(*args)` once."""
        return self._device.link.set_timer(seconds, functools.partial(function, *args), False)

    def every(self, seconds: float, function: Callable[..., object], *args: Any) -> Timer:
        """Calls `function(*args)` again and again, while there is traffic."""
        return self._device.link.set_timer(seconds, functools.partial(function, *args), True)

    def __repr__(self) -> str:
        return f"Switch({self.name!r})"

    def _put(self, how: str, table: str, keys: Any, action: str, args: Any, priority: int,
             timeout: float | None) -> None:
        found = self._device.program.find_table(table)
        entry = _add_action(_make_keys(found, keys, priority), found, action, args)
        self._device.put_entry(how, entry._replace(timeout=timeout))

    @staticmethod
    def _span(array: Json, index: int | Entry | None) -> tuple[int | Entry, int]:
        if ("table" in array) != isinstance(index, Entry):
            raise ControlError(f"a cell of {array['name']} is named by "
                               + ("an entry of its table" if "table" in array else "its number"))
        return (0, array["size"]) if index is None else (index, 1)
