# SPDX-License-Identifier: GPL-2.0-only
"""A switch program as its controller sees it, from the stored form of devices/pisa/pisa-json.h."""

from __future__ import annotations

import ipaddress
import re
from typing import Any, Dict, NamedTuple

from ..errors import ControlError
from .messages import Entry, resolve

Json = Dict[str, Any]

PICOSECONDS = 10**12
_MAC = re.compile(r"([0-9a-fA-F]{1,2}[:-]){5}[0-9a-fA-F]{1,2}")


def load_value(stored: int | str) -> int:
    return int(stored, 0) if isinstance(stored, str) else stored


def store_value(value: int) -> int | str:
    return value if value < 2**63 else hex(value)


def to_number(value: Any) -> int:
    """Takes a number, bytes, or an IPv4, IPv6 or MAC address, as an object or as text."""
    if isinstance(value, (bytes, bytearray)):
        return int.from_bytes(value, "big")
    if not isinstance(value, str):
        return int(value)
    if _MAC.fullmatch(value):
        return to_number(bytes(int(part, 16) for part in re.split("[:-]", value)))
    return int(ipaddress.ip_address(value)) if re.search("[.:]", value) else int(value, 0)


class Field(NamedTuple):
    """A key, a parameter or a register's cell. `kind` is how a key is compared."""

    name: str
    width: int
    kind: str = "exact"
    signed: bool = False

    @property
    def ones(self) -> int:
        return (1 << self.width) - 1

    def to_bits(self, value: Any) -> int:
        """Returns the bits of `value`, which must fit. A negative one is in two's complement."""
        try:
            number = to_number(value)
        except (TypeError, ValueError):
            raise ControlError(f"{self.name}: {value!r} is no number or address") from None
        if not -(1 << self.width >> 1) <= number <= self.ones:
            raise ControlError(f"{self.name}: {value!r} does not fit {self.width} bits")
        return number & self.ones

    def from_bits(self, bits: int) -> int:
        return bits - (1 << self.width) if self.signed and bits >> (self.width - 1) else bits

    def to_match(self, value: Any) -> Any:
        """Returns a key as `Entry` has it: from a value, a pair, "10.0.0.0/8", or None for any."""
        if isinstance(value, str) and "/" in value or hasattr(value, "prefixlen"):
            address, _, length = str(value).partition("/")
            value = address, int(length) if self.kind == "lpm" else self._mask(int(length))
        is_pair = isinstance(value, (tuple, list))
        if self.kind == "exact":
            return self.to_bits(value)
        if is_pair and len(value) != 2:
            raise ControlError(f"{self.name}: a key of kind {self.kind} takes two values")
        if value is None:
            return (0, self.ones if self.kind == "range" else 0)
        whole = {"lpm": self.width, "range": value}.get(self.kind, self.ones)
        first, second = value if is_pair else (value, whole)
        if self.kind == "lpm":
            return (self.to_bits(first) & self._mask(int(second)), int(second))
        first, second = self.to_bits(first), self.to_bits(second)
        return (first if self.kind == "range" else first & second, second)

    def store_match(self, match: Any) -> Json:
        if self.kind == "exact":
            return {"value": store_value(match)}
        if self.kind == "lpm":
            return {"form": "prefix", "value": store_value(match[0]), "prefix_length": match[1]}
        return {"form": "between" if self.kind == "range" else "masked",
                "value": store_value(match[0]), "second": store_value(match[1])}

    def load_match(self, stored: Json) -> Any:
        value, form = load_value(stored.get("value", 0)), stored.get("form", "exact")
        if form == "prefix":
            return self.to_match(f"{value}/{stored.get('prefix_length', 0)}")
        pair = value, load_value(stored.get("second", 0))
        return self.to_match({"exact": value, "any": None}.get(form, pair))

    def _mask(self, length: int) -> int:
        if self.kind in ("exact", "range") or not 0 <= length <= self.width:
            raise ControlError(f"{self.name}: it takes no prefix of length {length}")
        return self.ones ^ (self.ones >> length)


def make_field(name: str, type_: Json, kind: str = "exact") -> Field:
    return Field(name, type_["width"], kind, type_.get("signed", False))


def count_bytes(fields: list[Field]) -> int:
    return sum((field.width + 7) // 8 * (1 if field.kind == "exact" else 2) for field in fields)


class Table:
    """A table's keys and actions, and its entries' stored form."""

    def __init__(self, stored: Json, actions: list[Json]) -> None:
        self.stored = stored
        self.name: str = stored["name"]
        self.keys = [make_field(key["name"], key["value"]["type"], key["kind"])
                     for key in stored.get("keys", [])]
        self.actions = {
            actions[id_]["name"]: [make_field(parameter["name"], parameter["type"])
                                   for parameter in actions[id_].get("parameters", [])]
            for id_ in stored.get("actions", [])}
        self.has_priority = any(key.kind not in ("exact", "lpm") for key in self.keys)
        action = actions[stored["default_action"]]["name"] if "default_action" in stored else ""
        self.default = Entry(self.name, (), action,
                             tuple(map(load_value, stored.get("default_args", []))))
        self.own_entries = [self.load(entry) for entry in stored.get("const_entries", [])]

    def count_bytes(self, entry: Entry) -> int:
        return count_bytes(self.keys + self.actions.get(entry.action, []))

    def store(self, entry: Entry) -> Json:
        return {"table": self.name,
                "keys": [key.store_match(match) for key, match in zip(self.keys, entry.keys)],
                "action": entry.action, "args": [store_value(arg) for arg in entry.args],
                "priority": entry.priority, "member": entry.member, "group": entry.group,
                "ttl": round((entry.timeout or 0) * PICOSECONDS)}

    def load(self, stored: Json) -> Entry:
        keys = [key.load_match(match) for key, match in zip(self.keys, stored.get("keys", []))]
        return Entry(self.name, tuple(keys), stored.get("action", ""),
                     tuple(map(load_value, stored.get("args", []))), stored.get("priority", 0),
                     stored.get("ttl", 0) / PICOSECONDS or None, stored.get("member"),
                     stored.get("group"))


class Program:
    """The objects of a program, by name."""

    def __init__(self, stored: Json) -> None:
        self.stored = stored
        self.name: str = stored["name"]
        self.tables = {table["name"]: Table(table, stored.get("actions", []))
                       for table in stored.get("tables", [])}

    def objects(self, kind: str) -> list[Json]:
        """Returns the "registers", "counters", "meters" and so on."""
        return [*self.stored.get(kind, [])]

    def find(self, kind: str, name: str) -> Json:
        named = {each["name"]: each for each in self.objects(kind)}
        return named[resolve(named, name, kind[:-1].replace("_", " "))]

    def find_table(self, name: str) -> Table:
        return self.tables[resolve(self.tables, name, "table")]
