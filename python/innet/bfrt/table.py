# SPDX-License-Identifier: GPL-2.0-only
"""What all of bfrt_python's tables share: their methods, and the names of those methods' values."""

from __future__ import annotations

import json as json_module
import keyword
import re
from typing import Any, Callable, Dict, Iterable

from ..control.device import Device, Later
from ..control.program import Field
from ..errors import ControlError
from .node import Node

Values = Dict[str, Any]  # By a field's full name.

_SUFFIXES = {"ternary": ("", "_mask"), "lpm": ("", "_p_length"), "range": ("_start", "_end"),
             "optional": ("", "_is_valid"), "exact": ("",)}
_METHOD = re.compile(r"(add|mod|set_default|entry)(?:_with_(.+))?")
_OPTIONS = {"pipe", "gress_dir", "prsr_id", "ttl_reset", "from_hw", "print_ents", "return_ents"}
_EVERY_PIPE = 0xFFFF


def loose(*names: str) -> list[Field]:
    """Returns fields that take any value as it is: a flag, a word or a list."""
    return [Field(name, 0) for name in names]


def _shorten(name: str, depth: int) -> str:
    name = re.sub(r" & |[-:\[\]]", "_", name.replace("$", "")).replace("__", "_")
    return "_".join(name.split(".")[-depth:]).lower()


def _name_places(fields: list[Field]) -> dict[str, int]:
    """Returns each parameter's position. The shell takes as much of all names as tells them apart,
    and its releases differ in case, so any ending that is clear will do."""
    places = [(field.name, suffix) for field in fields for suffix in _SUFFIXES[field.kind]]
    levels = [[_shorten(name, depth) + suffix for name, suffix in places] for depth in range(1, 9)]
    levels.sort(key=lambda names: len(set(names)) < len(names))
    return {name: place for names in reversed(levels)
            for place, name in enumerate(names) if names.count(name) == 1}


def _unguard(name: str) -> str:
    """The shell spells a parameter `class` as `data_class`, and such a key as `key_class`."""
    prefix, _, rest = name.partition("_")
    return rest if prefix in ("key", "data") and keyword.iskeyword(rest) else name


def _to_match(key: Field, value: Any) -> Any:
    """What is left out is 0, but for the mask of a value that is given."""
    if key.kind == "exact":
        return key.to_bits(0 if value is None else value)
    first, second = value
    if key.kind == "optional":
        second = None if second is None else key.ones * bool(second)
    if second is None:
        second = key.ones if first is not None and key.kind in ("ternary", "optional") else 0
    return key.to_match((0 if first is None else first, second))


def decode(values: dict[Any, Any]) -> Values:
    return {name.decode() if isinstance(name, bytes) else name: values[name] for name in values}


class Row:
    """An entry as `get`, `dump` and `entry` return it. Its fields' names are bytes."""

    def __init__(self, table: Table, key: Values, data: Values, action: str | None = None) -> None:
        self._table = table
        self.key = {name.encode(): value for name, value in key.items()}
        self.data = {name.encode(): value for name, value in data.items()}
        self.action = action

    def push(self, verbose: bool = False, pipe: int | None = None) -> None:
        self._table._aim(pipe)
        self._table._write("set", decode(self.key), decode(self.data), self.action)

    def remove(self) -> None:
        self._table._delete(self._table._parse_key(decode(self.key)))

    def update(self, pipe: int | None = None) -> None:
        self._table._aim(pipe)
        row = self._table._get(self._table._parse_key(decode(self.key)))()
        if row:
            self.data, self.action = row.data, row.action

    def raw(self) -> Values:
        return {"table_name": self._table._name, "action": self.action, "key": decode(self.key),
                "data": decode(self.data)}

    def json(self) -> str:
        return json_module.dumps(self.raw())

    def __repr__(self) -> str:
        return f"{decode(self.key)} => {self.action or ''} {decode(self.data)}"


class Table(Node):
    """A subclass gives the fields, and `_put`, `_delete`, `_get` and `_list`."""

    _type = ""
    _has_pipes = False  # Whether each pipe's copy can be written by itself.

    def __init__(self, device: Device, name: str, keys: list[Field], data: Iterable[Field] = (),
                 size: int = 0) -> None:
        super().__init__(name)
        self._device = device
        self._keys = keys
        self._data = list(data)  # After an action's parameters.
        self._size = size
        self._actions: dict[str, list[Field]] = {}
        self._only_action: str | None = None  # That `add` means, with no `_with_`.
        self._pipe: int | None = None  # Of the present call.
        self._places: dict[tuple[str, ...], dict[str, int]] = {}

    def _put(self, how: str, key: Values, data: Values, action: str | None) -> None:
        raise ControlError(f"{self._name} cannot be written")

    def _put_default(self, data: Values, action: str | None) -> None:
        raise ControlError(f"{self._name} has no default entry")

    def _delete(self, key: Values) -> None:
        raise ControlError(f"nothing can be deleted from {self._name}")

    def _get(self, key: Values) -> Later[Row | None]:
        self._device.link.refuse(f"{self._name} cannot be read in the simulation")

    def _has(self, key: Values) -> bool | None:
        """Returns whether there is an entry for `key`, or None if that makes no difference."""
        return None

    def _extend(self, key: Values, data: Values, removes: bool) -> None:
        self._device.link.refuse(f"{self._name} has no mod_inc in the simulation")

    def _list(self) -> list[Row]:
        return []

    def _count(self) -> int:
        return self._size

    def _describe(self) -> Values:
        return {"full_name": self._name, "table_name": self._name.rpartition(".")[2],
                "type": self._type, "usage": self._count(), "capacity": self._size, "node": self}

    def _parse_key(self, key: Values) -> Values:
        self._refuse_others(key, self._keys)
        return {field.name: _to_match(field, key.get(field.name, None if field.kind == "exact"
                                                     else (None, None))) for field in self._keys}

    def _parse_data(self, data: Values, action: str | None) -> Values:
        """Returns what was given. A parameter that was not is 0."""
        parameters = self._actions.get(action or "", [])
        self._refuse_others(data, parameters + self._data)
        given = {**{field.name: 0 for field in parameters if field.width},
                 **{name: value for name, value in data.items() if value is not None}}
        return {field.name: field.to_bits(given[field.name]) if field.width else given[field.name]
                for field in parameters + self._data if field.name in given}

    def _refuse_others(self, values: Values, fields: list[Field]) -> None:
        others = values.keys() - {field.name for field in fields}
        if others:
            raise ControlError(f"{self._name} has no field {min(others)!r}, but: "
                               + ", ".join(field.name for field in fields))

    def _write(self, how: str, key: Values, data: Values, action: str | None) -> None:
        action = action or self._only_action
        self._put(how, self._parse_key(key), self._parse_data(data, action), action)

    def _aim(self, pipe: int | None) -> None:
        """Chooses the pipe of the calls that follow."""
        self._pipe = None if pipe == _EVERY_PIPE else pipe
        if self._pipe is not None and not self._has_pipes:
            self._device.link.refuse(
                f"{self._name}: all pipes hold the same entries in the simulation")
        if self._pipe is not None and self._pipe not in range(self._device.pipes):
            raise ControlError(f"{self._name}: there is no pipe {pipe}")

    def _bind(self, keys: list[Field], data: list[Field], args: tuple[Any, ...],
              named: Values) -> tuple[Values, Values]:
        """Returns a call's key and data."""
        signature = tuple(field.name for field in keys + data)
        if signature not in self._places:
            self._places[signature] = _name_places(keys + data)
        places = self._places[signature]
        size = sum(len(_SUFFIXES[field.kind]) for field in keys + data)
        given = [*args, *[None] * (size - len(args))]
        self._aim(named.get("pipe"))
        named = {_unguard(name): value for name, value in named.items()}
        unknown = [name for name in named if name.lower() not in places and name not in _OPTIONS]
        if unknown or len(args) > size:
            raise ControlError(f"{self._name} takes {', '.join(signature)}, and got "
                               + (unknown[0] if unknown else f"{len(args)} values for {size}"))
        for name in named.keys() - _OPTIONS:
            given[places[name.lower()]] = named[name]
        values = iter(given)
        key = {field.name: next(values) if field.kind == "exact" else (next(values), next(values))
               for field in keys}
        return key, {field.name: next(values) for field in data}

    def _find_action(self, name: str) -> str:
        short = {action: action.rpartition(".")[2].replace("$", "") for action in self._actions}
        found = [action for action in short if short[action] == name] or [
            action for action in short if short[action].lower() == name.lower()]
        if not found:
            raise AttributeError(f"{self._name} has no action {name!r}, but: "
                                 + ", ".join(short.values()))
        return found[0]

    def _make_method(self, verb: str, action: str | None) -> Callable[..., Row | None]:
        keys = [] if verb == "set_default" else self._keys
        fields = self._actions.get(action or "", []) + self._data

        def method(*args: Any, **named: Any) -> Row | None:
            key, data = self._bind(keys, fields, args, named)
            if verb == "entry":
                return Row(self, self._parse_key(key), self._parse_data(data, action), action)
            if verb == "set_default":
                self._put_default(self._parse_data(data, action), action)
            else:
                self._write("add" if verb == "add" else "modify", key, data, action)
            return None

        return method

    def __getattr__(self, name: str) -> Any:
        parts = _METHOD.fullmatch(name)
        if not parts:
            return super().__getattr__(name)
        action = self._find_action(parts[2]) if parts[2] else self._only_action
        vars(self)[name] = self._make_method(parts[1], action)
        return vars(self)[name]

    def mod_inc(self, *args: Any, mod_flag: int = 0, **named: Any) -> None:
        """Adds to an entry's lists, or with a `mod_flag` of 1 takes from them."""
        key, data = self._bind(self._keys, self._data, args, named)
        self._extend(self._parse_key(key), self._parse_data(data, None), bool(mod_flag))

    def delete(self, *args: Any, **named: Any) -> None:
        self._delete(self._parse_key(self._bind(self._keys, [], args, named)[0]))

    def get(self, *args: Any, regex: bool = False, table: bool = False, **named: Any) -> Any:
        """Returns the entry, or -1. With `regex` and no key, it returns all."""
        if regex or table:
            if args or named.keys() - _OPTIONS:
                self._device.link.refuse("get(regex=True) takes no patterns in the simulation")
            self._aim(named.get("pipe"))
            found: Any = self._list()
        else:
            found = self._get(self._parse_key(self._bind(self._keys, [], args, named)[0]))()
        if named.get("print_ents", True):
            print(f"{self._name}: {'no such entry' if found is None else found}")
        return -1 if found is None else found

    def dump(self, table: bool = False, *, json: bool = False, return_ents: bool = False,
             print_zero: bool = True, pipe: int | None = None, **_: Any) -> Any:
        self._aim(pipe)
        rows = self._list()
        if json:
            return json_module.dumps([row.raw() for row in rows])
        if return_ents:
            return rows
        print(f"----- {self._name} -----")
        for row in rows:
            numbers = (each for value in row.data.values()
                       for each in (value if isinstance(value, list) else [value]))
            if print_zero or any(numbers):
                print(row)
        return None

    def add_from_json(self, entry_blob: str) -> None:
        self._aim(None)
        for entry in json_module.loads(entry_blob):
            self._write("add", entry["key"], entry["data"], entry.get("action"))

    def clear(self, batch: bool = True, **_: Any) -> None:
        for row in self._list():
            row.remove()

    def symmetric_mode_set(self, enable: bool) -> None:
        if not enable and not self._has_pipes:
            self._aim(0)

    def info(self, return_info: bool = False, print_info: bool = True, **_: Any) -> Any:
        described = self._describe()
        if print_info:
            print("{full_name}: {type}, {usage} of {capacity}".format(**described))
        return described if return_info else None
