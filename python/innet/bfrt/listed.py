# SPDX-License-Identifier: GPL-2.0-only
"""Tables whose rows the driver keeps: action profiles, selectors and value sets."""

from __future__ import annotations

from typing import Any, Iterable

from ..control.device import Device, Later
from ..control.program import Field, Json, make_field, store_value
from ..errors import ControlError
from .match import GROUP, MEMBER
from .table import Row, Table, Values, loose


class Listed(Table):
    """A table with one key. A subclass gives `_apply`, which tells the switch of a change."""

    _replaces = False  # Whether the chip has every row already, so that to add is to modify.

    def __init__(self, device: Device, name: str, key: Field, data: Iterable[Field]) -> None:
        super().__init__(device, name, [key], data)
        self._rows: dict[Any, tuple[Values, str | None]] = {}

    def _apply(self, key: Any, data: Values | None, action: str | None) -> None:
        """`data` is None for a row that is deleted."""
        raise NotImplementedError

    def _change(self, key: Any, row: tuple[Values, str | None] | None) -> None:
        before = self._rows.pop(key, None)
        self._rows.update({key: row} if row else {})
        try:
            self._apply(key, *(row or (None, None)))
        except ControlError:
            self._rows.pop(key, None)
            self._rows.update({key: before} if before else {})
            raise

    def _put(self, how: str, key: Values, data: Values, action: str | None) -> None:
        (id_,) = key.values()
        if how != "set" and not self._replaces and (id_ in self._rows) == (how == "add"):
            raise ControlError(f"{self._name} {'already has' if how == 'add' else 'has no'} {id_}")
        old, old_action = self._rows.get(id_, ({}, None))
        self._change(id_, ({**old, **data} if action == old_action else data, action))

    def _delete(self, key: Values) -> None:
        (id_,) = key.values()
        if id_ not in self._rows and not self._replaces:
            raise ControlError(f"{self._name} has no {id_}")
        self._change(id_, None)

    def _has(self, key: Values) -> bool | None:
        return None if self._replaces else key[self._keys[0].name] in self._rows

    def _get(self, key: Values) -> Later[Row | None]:
        read = self._device.read_store(1)
        row = self._rows.get(key[self._keys[0].name])
        return lambda: Row(self, key, *row) if read() and row else None

    def _list(self) -> list[Row]:
        self._device.read_store(len(self._rows))()
        return [Row(self, {self._keys[0].name: id_}, *self._rows[id_])
                for id_ in sorted(self._rows)]

    def _count(self) -> int:
        return len(self._rows)

    def _load(self, kind: str, item: Any, is_there: bool) -> None:
        if is_there:
            self._device.put(kind, item)
        else:
            self._device.remove(kind, item)


def get_numbers(data: Values | None, name: str) -> list[int]:
    return [int(value) for value in (data or {}).get(name, [])]


class Profile(Listed):
    _type = "ACTION_PROFILE"

    def __init__(self, device: Device, name: str, stored: Json,
                 actions: dict[str, list[Field]]) -> None:
        super().__init__(device, name, Field(MEMBER, 32), [])
        self._profile, self._size, self._actions = stored["name"], stored["size"], actions

    def _apply(self, key: Any, data: Values | None, action: str | None) -> None:
        args = [store_value(value) for value in (data or {}).values()]
        self._load("members", {"profile": self._profile, "id": key, "action": action or "",
                               "args": args}, data is not None)


class Selector(Listed):
    _type = "SELECTOR"

    def __init__(self, device: Device, name: str, stored: Json) -> None:
        super().__init__(device, name, Field(GROUP, 32),
                         loose(MEMBER, "$ACTION_MEMBER_STATUS", "$MAX_GROUP_SIZE", "$ADT_OFFSET"))
        self._profile, self._size = stored["name"], stored["size"]

    def _apply(self, key: Any, data: Values | None, action: str | None) -> None:
        members = get_numbers(data, MEMBER)
        active = get_numbers(data, "$ACTION_MEMBER_STATUS") or [1] * len(members)
        self._load("groups", {"profile": self._profile, "id": key, "members": [
            member for member, is_active in zip(members, active) if is_active]}, data is not None)


class ValueSet(Listed):
    _type = "PVS"

    def __init__(self, device: Device, name: str, stored: Json) -> None:
        super().__init__(device, name, make_field("f1", stored["type"], "ternary"), [])
        self._set = stored["name"]

    def _apply(self, key: Any, data: Values | None, action: str | None) -> None:
        mask = None if key[1] == self._keys[0].ones else store_value(key[1])
        self._load("value_sets", {"set": self._set, "value": store_value(key[0]), "mask": mask},
                   data is not None)
