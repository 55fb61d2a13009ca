# SPDX-License-Identifier: GPL-2.0-only
"""What has been loaded into a switch, which a controller lists and a set-up script hands over."""

from __future__ import annotations

from typing import Any, Tuple

from ..errors import ControlError
from .messages import Entry
from .program import Json, Program

Identity = Tuple[Any, ...]

# The members that tell apart the items of each list of stored entries.
_IDENTITIES = {
    "members": ("profile", "id"),
    "groups": ("profile", "id"),
    "multicast_groups": ("id",),
    "exclusions": ("id",),
    "mirror_sessions": ("id",),
    "registers": ("reg", "index", "lane", "high", "pipe"),
    "register_params": ("param",),
    "meters": ("meter", "index"),
    "value_sets": ("set", "value", "mask"),
    "queue_priorities": ("port", "queue"),
    "loopback_ports": (),
}


def identify(entry: Entry) -> Identity:
    return entry.keys, entry.priority


class Store:
    """Table entries as `Entry`, and all else in its stored form."""

    def __init__(self, program: Program, stored: Json) -> None:
        self._program = program
        self.tables = {name: {identify(entry): entry for entry in table.own_entries}
                       for name, table in program.tables.items()}
        self.cpu_port: int | None = stored.get("cpu_port")  # Where copy_to_cpu sends.
        self.defaults: dict[str, Entry] = {}
        # What was written to an entry's own register or meter: each with its kind.
        self.direct: dict[tuple[str, Identity], list[tuple[str, Json]]] = {}
        self.items: dict[str, dict[Identity, Any]] = {kind: {} for kind in _IDENTITIES}
        for item in stored.get("tables", []):
            self.put_entry(program.tables[item["table"]].load(item))
        for item in stored.get("defaults", []):
            self.defaults[item["table"]] = program.tables[item["table"]].load(item)
        for kind in _IDENTITIES:
            for item in stored.get(kind, []):
                self.put(kind, item)

    def put_entry(self, entry: Entry) -> None:
        self.tables[entry.table][identify(entry)] = entry

    def remove_entry(self, entry: Entry) -> None:
        del self.tables[entry.table][identify(entry)]
        self.direct.pop((entry.table, identify(entry)), None)

    def put(self, kind: str, item: Any) -> None:
        self.remove(kind, item)  # The later of two that overlap must be loaded later.
        self.items[kind][self._identify(kind, item)] = item

    def remove(self, kind: str, item: Any) -> None:
        self.items[kind].pop(self._identify(kind, item), None)

    def describe(self) -> Json:
        """Returns the stored form of all that is not part of the program."""
        stored: Json = {kind: list(items.values()) for kind, items in self.items.items()}
        stored.update(format=1, cpu_port=self.cpu_port, tables=[], defaults=[
            self._program.tables[name].store(entry) for name, entry in self.defaults.items()])
        for name, entries in self.tables.items():
            table, loaded = self._program.tables[name], list(entries.values())
            if loaded[:len(table.own_entries)] != table.own_entries:
                raise ControlError(f"a set-up script cannot change the entries that {name} has "
                                   "in the program; a --controller can")
            stored["tables"] += map(table.store, loaded[len(table.own_entries):])
            # In a new switch, an entry's handle is its place in its table.
            for handle, identity in enumerate(entries):
                for kind, item in self.direct.get((name, identity), []):
                    stored[kind].append({**item, "index": handle})
        return stored

    @staticmethod
    def _identify(kind: str, item: Any) -> Identity:
        return tuple(item.get(member) for member in _IDENTITIES[kind]) or (item,)
