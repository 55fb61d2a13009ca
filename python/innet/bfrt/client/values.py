# SPDX-License-Identifier: GPL-2.0-only
"""The client's keys and data, and what it says of a table's fields."""

from __future__ import annotations

import ipaddress
from typing import Any, Callable, Iterable, NamedTuple

from ...control.messages import resolve
from ...control.program import Field, to_number
from ...errors import ControlError
from ..table import Values

_KINDS = {"exact": "Exact", "ternary": "Ternary", "lpm": "LPM", "range": "Range",
          "optional": "Optional"}
_PARTS = {"exact": ("value",), "ternary": ("value", "mask"), "lpm": ("value", "prefix_len"),
          "range": ("low", "high"), "optional": ("value", "is_valid")}


def to_bytes(n: Any, length: int) -> bytearray:
    number = to_number(n) % (1 << 8 * length) if to_number(n) < 0 else to_number(n)
    return bytearray(number.to_bytes(max(length, (number.bit_length() + 7) // 8), "big"))


_FORMATS: dict[str, Callable[[Any], Any]] = {
    "ipv4": lambda value: str(ipaddress.IPv4Address(to_number(value))),
    "ipv6": lambda value: str(ipaddress.IPv6Address(to_number(value))),
    "mac": lambda value: to_bytes(value, 6).hex(":"),
}
CONVERSIONS: dict[str, Callable[..., Any]] = {
    "to_bytes": to_bytes, "bytes_to_int": to_number,
    **{f"bytes_to_{name}": show for name, show in _FORMATS.items()},
    "ipv4_to_bytes": lambda addr: to_bytes(addr, 4),
    "ipv6_to_bytes": lambda addr: to_bytes(addr, 16),
    "mac_to_bytes": lambda addr: to_bytes(addr, 6),
}


class UnknownName(ControlError, KeyError):
    """The client raises a KeyError for a name."""

    __str__ = ControlError.__str__


def look_up(names: Iterable[str], name: str, noun: str) -> str:
    try:
        return resolve(names, name, noun)
    except ControlError as error:
        raise UnknownName(*error.args) from None


class KeyTuple(NamedTuple):
    name: str
    value: Any = None
    mask: Any = None
    prefix_len: Any = None
    low: Any = None
    high: Any = None
    is_valid: Any = None


class DataTuple(NamedTuple):
    name: str
    val: Any = None
    float_val: Any = None
    str_val: Any = None
    int_arr_val: Any = None
    bool_arr_val: Any = None
    bool_val: Any = None
    container_arr_val: Any = None
    str_arr_val: Any = None


class Info:
    """A table's or a digest's `info`. An annotation says how `to_dict` shows a field."""

    def __init__(self, name: str, keys: list[Field], data: list[Field],
                 actions: dict[str, list[Field]], size: int = 0) -> None:
        self.name = name
        self.size = size
        self.keys = {field.name: field for field in keys}
        self._data = data
        self._actions = actions
        self._formats: dict[tuple[str | None, str], str] = {}

    def find_action(self, name: str | None) -> str | None:
        return name and look_up(self._actions, name, f"action of {self.name}")

    def find_key(self, name: str) -> Field:
        return self.keys.get(name) or self.keys[look_up(self.keys, name, f"key of {self.name}")]

    def find_data(self, name: str, action: str | None) -> Field:
        fields = {field.name: field for field in self._list_data(action)}
        return fields.get(name) or fields[look_up(fields, name, f"field of {self.name}")]

    def show(self, field: Field, action: str | None, value: Any) -> Any:
        """A key has the action ""."""
        form = self._formats.get((action, field.name), self._formats.get((None, field.name), ""))
        if form and isinstance(value, list):  # a register's pipes
            return [self.show(field, action, each) for each in value]
        if form == "bytes":
            return to_bytes(value, (field.width + 7) // 8)
        return _FORMATS[form](value) if form in _FORMATS else value

    def key_field_annotation_add(self, field_name: str, custom_annotation: str) -> None:
        self._formats["", self.find_key(field_name).name] = custom_annotation

    def data_field_annotation_add(self, field_name: str, action_name: str | None,
                                  custom_annotation: str | None = None) -> None:
        if custom_annotation is None:  # A digest has no actions.
            action_name, custom_annotation = None, action_name or ""
        action = self.find_action(action_name)
        self._formats[action, self.find_data(field_name, action).name] = custom_annotation

    def name_get(self) -> str:
        return self.name

    def id_get(self) -> int:
        return hash(self.name) % 2**32

    def size_get(self) -> int:
        return self.size

    def action_name_list_get(self) -> list[str]:
        return list(self._actions)

    def key_field_name_list_get(self) -> list[str]:
        return list(self.keys)

    def key_field_match_type_get(self, field_name: str) -> str:
        return _KINDS[self.find_key(field_name).kind]

    def key_field_size_get(self, field_name: str) -> tuple[int, int]:
        width = self.find_key(field_name).width
        return (width + 7) // 8, width

    def data_field_name_list_get(self, action_name: str | None = None) -> list[str]:
        return [field.name for field in self._list_data(self.find_action(action_name))]

    def data_field_size_get(self, field_name: str,
                            action_name: str | None = None) -> tuple[int, int]:
        width = self.find_data(field_name, self.find_action(action_name)).width
        return (width + 7) // 8, width

    def _list_data(self, action: str | None) -> list[Field]:
        return self._actions.get(action or "", []) + self._data


def read_key(info: Info, given: Iterable[KeyTuple]) -> Values:
    """Returns a key as the shell's tables take it."""
    key = {}
    for each in given:
        field = info.find_key(each.name)
        parts = _PARTS[field.kind]
        if {part for part in each._fields[1:] if getattr(each, part) is not None} != set(parts):
            raise ControlError(f"{field.name} is a key of kind {field.kind}, and takes "
                               + " and ".join(parts))
        values = tuple(getattr(each, part) for part in parts)
        key[field.name] = values if len(values) > 1 else values[0]
    return key


class Key:
    """`values` has every field, with its mask applied."""

    def __init__(self, table: Any, values: Values) -> None:
        self.table = table
        self.values = values

    def to_dict(self) -> dict[str, Values]:
        return {name: self._split(name, lambda field, value: self.table.info.show(field, "", value))
                for name in self.values}

    def apply_mask(self) -> None:
        pass

    def _split(self, name: str, show: Callable[[Field, int], Any]) -> Values:
        field, match = self.table.info.keys[name], self.values[name]
        parts = zip(_PARTS[field.kind], [match] if field.kind == "exact" else match)
        return {part: bool(value) if part == "is_valid" else value if part == "prefix_len"
                else show(field, value) for part, value in parts}

    def __getitem__(self, name: str) -> KeyTuple:
        return KeyTuple(name, **self._split(
            name, lambda field, value: to_bytes(value, (field.width + 7) // 8)))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Key) and self.values == other.values

    def __hash__(self) -> int:
        return hash(frozenset(self.values.items()))

    def __repr__(self) -> str:
        return str(self.to_dict())


class Data:
    """What was given, or read."""

    def __init__(self, info: Info, values: Values, action: str | None,
                 is_default: bool = False) -> None:
        self.values = values
        self.action_name = action
        self.is_default_entry = is_default
        self._info = info

    @classmethod
    def make(cls, info: Info, given: Iterable[DataTuple], action: str | None) -> Data:
        data = cls(info, {}, info.find_action(action))
        for each in given:
            data[each.name] = each
        return data

    def to_dict(self) -> Values:
        info, action = self._info, self.action_name
        return {**{name: info.show(info.find_data(name, action), action, value)
                   for name, value in self.values.items()},
                "action_name": action, "is_default_entry": self.is_default_entry}

    def __setitem__(self, name: str, given: DataTuple) -> None:
        field = self._info.find_data(name, self.action_name)
        value = next((each for each in given[1:] if each is not None), None)
        self.values[field.name] = value if given.val is None else (
            field.to_bits(value) if field.width else to_number(value))

    def __getitem__(self, name: str) -> DataTuple:
        field, value = self._info.find_data(name, self.action_name), self.values[name]
        member = {bool: "bool_val", str: "str_val", list: "int_arr_val"}.get(type(value))
        return DataTuple(name, **{member: value} if member else
                         {"val": to_bytes(value, (field.width + 7) // 8)})

    def __contains__(self, name: str) -> bool:
        return name in self.values

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Data) and (self.values, self.action_name) == (
            other.values, other.action_name)

    def __hash__(self) -> int:
        return hash((self.action_name, frozenset(self.values)))

    def __repr__(self) -> str:
        return str(self.to_dict())
