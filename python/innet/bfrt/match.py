# SPDX-License-Identifier: GPL-2.0-only
"""Match tables, and digests."""

from __future__ import annotations

from typing import Any, Callable

from ..control import program
from ..control.device import Device, Later
from ..control.messages import Entry
from ..control.program import Field, Json, make_field
from ..errors import ControlError
from .cells import Cells, Synced
from .node import Node
from .table import Row, Values, loose

PRIORITY = "$MATCH_PRIORITY"
MEMBER = "$ACTION_MEMBER_ID"
GROUP = "$SELECTOR_GROUP_ID"
TTL = "$ENTRY_TTL"  # milliseconds
HIT_STATE = "$ENTRY_HIT_STATE"


class MatchTable(Synced):
    """Here the lowest priority wins, so the switch's is its negative."""

    def __init__(self, device: Device, name: str, table: program.Table, direct: list[Cells],
                 is_port_metadata: bool) -> None:
        stored = table.stored
        keys = table.keys + [Field(PRIORITY, 32)] * table.has_priority
        super().__init__(device, name, keys, size=stored["size"])
        self._table = table
        self._direct = direct
        self._polls: tuple[int, int] | None = None  # The times of the last two, in poll mode.
        self._type = "PORT_METADATA" if is_port_metadata else "MATCH_DIRECT"
        if "profile" in stored:
            selects = "inputs" in device.program.objects("profiles")[stored["profile"]]
            self._type = "MATCH_INDIRECT_SELECTOR" if selects else "MATCH_INDIRECT"
            self._data += [Field(MEMBER, 32), Field(GROUP, 32)][:1 + selects]
        else:
            self._actions = table.actions
        if is_port_metadata:
            self._only_action = next(name for name in table.actions if table.actions[name])
        if stored.get("idle_timeout"):
            self._data += [Field(TTL, 32), *loose(HIT_STATE)]
        self._data += [field for cells in direct for field in cells.fields]

    def _make_entry(self, key: Values, data: Values, action: str | None) -> Entry:
        if action is not None and action not in self._actions:
            action = self._find_action(action.rpartition(".")[2])
        keys = tuple(key[field.name] for field in self._table.keys if key)
        args = tuple(data[field.name] for field in self._actions.get(action or "", []))
        return Entry(self._table.name, keys, action or "", args, -key.get(PRIORITY, 0),
                     data.get(TTL, 0) / 1000 or None, data.get(MEMBER), data.get(GROUP))

    def _put(self, how: str, key: Values, data: Values, action: str | None) -> None:
        entry = self._make_entry(key, data, action)
        if how == "modify":  # What is left out stays.
            old = self._device.find_entry(entry) or entry
            is_whole = action or MEMBER in data or GROUP in data
            entry = (entry if is_whole else old)._replace(
                timeout=entry.timeout if TTL in data else old.timeout)
        with self._device.batch():
            self._device.put_entry(how, entry)
            for cells in self._direct:
                if any(field.name in data for field in cells.fields):
                    cells.write(entry, data, None)

    def _put_default(self, data: Values, action: str | None) -> None:
        self._device.set_default(self._make_entry({}, data, action))

    def _delete(self, key: Values) -> None:
        self._device.delete_entry(self._make_entry(key, {}, None))

    def _show(self, entry: Entry) -> Row:
        key = {field.name: (match[0], match[1] != 0) if field.kind == "optional" else match
               for field, match in zip(self._table.keys, entry.keys)}
        if self._table.has_priority and key:
            key[PRIORITY] = abs(entry.priority)
        data: Values = {field.name: arg
                        for field, arg in zip(self._actions.get(entry.action, []), entry.args)}
        ttl = None if entry.timeout is None else round(entry.timeout * 1000)
        data.update({name: value for name, value in
                     ((MEMBER, entry.member), (GROUP, entry.group), (TTL, ttl))
                     if value is not None})
        return Row(self, key, data, entry.action or None)

    def _read(self, entry: Entry) -> Later[Row]:
        """Gives `entry` with its own cells, and its state in poll mode."""
        wait, polls = self._device.read_store(1), self._polls
        parts = [cells.read(entry, 1) for cells in self._direct]
        read_hit = self._device.read_last_hit(entry) if polls else None

        def finish() -> Row:
            wait()
            row = self._show(entry)
            for part in parts:
                row.data.update({name.encode(): value for name, value in part()[0].items()})
            if polls and read_hit:
                hit = read_hit()
                is_active = hit is not None and hit >= polls[0]
                row.data[HIT_STATE.encode()] = "ENTRY_ACTIVE" if is_active else "ENTRY_IDLE"
            return row

        return finish

    def _has(self, key: Values) -> bool:
        return self._device.find_entry(self._make_entry(key, {}, None)) is not None

    def _get(self, key: Values) -> Later[Row | None]:
        entry = self._device.find_entry(self._make_entry(key, {}, None))
        if entry:
            return self._read(entry)
        self._device.read_store(0)()
        return lambda: None

    def _list(self) -> list[Row]:
        self._device.flush()
        wait = self._device.read_store(0)
        rows = [self._read(entry) for entry in self._device.store.tables[self._table.name].values()]
        wait()
        return [row() for row in rows]

    def _count(self) -> int:
        return len(self._device.store.tables[self._table.name])

    def clear(self, batch: bool = True, **_: Any) -> None:
        self._device.clear_table(self._table.name)
        self.reset_default()

    def get_default(self, **_: Any) -> Row:
        defaults = self._device.read_store(1)().defaults
        return self._show(defaults.get(self._table.name, self._table.default))

    def reset_default(self, **_: Any) -> None:
        self._device.flush()
        default = self._table.default
        if self._device.store.defaults.get(self._table.name, default) != default:
            self._device.set_default(
                default if default.action else default._replace(
                    action=self._find_action("NoAction")))

    def idle_table_set_notify(self, enable: bool, callback: Callable[..., object] | None = None,
                              interval: int = 1000, max_ttl: int = 0, min_ttl: int = 0) -> None:
        """An entry is reported as its time runs out, and not at the driver's next scan."""
        def notify(entry: Entry) -> None:
            args = (0, 0xFFFF, 0xFF, 0xFF, self._show(entry), False)
            code = getattr(callback, "__code__", None)
            # Earlier releases of the shell do not pass the last, whether the entry is active.
            takes = code.co_argcount - hasattr(callback, "__self__") if code else 0
            (callback or print)(*args[:5 if takes == 5 else 6])

        self._require_timeouts()
        self._device.idle_callbacks.pop(self._table.name, None)
        if enable:
            self._device.idle_callbacks[self._table.name] = notify

    def idle_table_set_poll(self, enable: bool) -> None:
        self._require_timeouts()
        self._polls = (self._device.link.now,) * 2 if enable else None

    def operation_hit_state_update(self, callback: Callable[..., object] | None = None) -> None:
        if self._polls:
            self._polls = self._polls[1], self._device.link.now
        self.operation_register_sync(callback)

    def _require_timeouts(self) -> None:
        if not self._table.stored.get("idle_timeout"):
            raise ControlError(f"{self._name} has no timeouts: its P4 needs idle_timeout = true")


class Learn(Node):
    """A digest. Its callback gets each by itself, in a list of one."""

    def __init__(self, device: Device, name: str, extern: Json) -> None:
        super().__init__(name)
        self._callbacks = device.digest_callbacks
        self._extern = extern["name"]
        self._fields = [make_field(each["name"], each["type"]) for each in extern.get("inputs", [])]

    def callback_register(self, callback: Callable[..., object] | None = None) -> None:
        self._callbacks[self._extern] = lambda digest: (callback or print)(
            0, digest.pipe, 0xFF, 0xFF, None, [dict(zip(digest.fields, digest.values))])

    def callback_deregister(self) -> None:
        self._callbacks.pop(self._extern, None)
