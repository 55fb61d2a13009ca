# SPDX-License-Identifier: GPL-2.0-only
"""What the client's `table_get` returns. A call is one message, whatever its number of entries."""

from __future__ import annotations

import types
from typing import Any, Callable, Iterable, Iterator, Sequence

from ...errors import ControlError
from ..cells import Synced
from ..match import MatchTable
from ..table import Row, Table, Values, decode
from .values import Data, DataTuple, Info, Key, KeyTuple, read_key

CONSTANTS = {
    "IdleTable": {"IDLE_TABLE_POLL_MODE": 0, "IDLE_TABLE_NOTIFY_MODE": 1},
    "Mode": {"ALL": 0, "SINGLE": 1},
    "TableModIncFlag": {"MOD_INC_ADD": 0, "MOD_INC_DELETE": 1},
    "WriteRequest": {"CONTINUE_ON_ERROR": 0, "ROLLBACK_ON_ERROR": 1, "DATAPLANE_ATOMIC": 2},
}
_UNKNOWN, _NOT_FOUND, _ALREADY_EXISTS = 2, 5, 6  # gRPC's codes
_NO_EFFECT = {"p4_name", "flags"}


class BfruntimeRpcException(ControlError):
    """`errors` has the position of each entry that was refused, with its code and message."""

    def __init__(self, errors: list[tuple[int, int, str]]) -> None:
        super().__init__("; ".join(message for _, _, message in errors[:3]))
        self.errors = [(place, types.SimpleNamespace(canonical_code=code, message=message))
                       for place, code, message in errors]

    def sub_errors_get(self) -> list[Any]:
        return self.errors


class Target:
    def __init__(self, device_id: int = 0, pipe_id: int = 0xFFFF, direction: int = 0xFF,
                 prsr_id: int = 0xFF) -> None:
        self.device_id_ = device_id
        self.pipe_id_ = pipe_id
        self.direction_ = direction
        self.prsr_id_ = prsr_id


class ClientTable:
    """One of the shell's tables, under the client's names."""

    def __init__(self, table: Table, name: str, on_idle: Callable[[Key], object]) -> None:
        hidden = table._actions.get(table._only_action or "", [])
        self.info = Info(name, table._keys, hidden + table._data, {} if hidden else table._actions,
                         table._size)
        self._table = table
        self._device = table._device
        self._on_idle = on_idle

    def make_key(self, key_field_list_in: Iterable[KeyTuple]) -> Key:
        return Key(self, self._table._parse_key(read_key(self.info, key_field_list_in)))

    def make_data(self, data_field_list_in: Iterable[DataTuple] = (),
                  action_name: str | None = None, get: bool = False) -> Data:
        return Data.make(self.info, data_field_list_in, action_name)

    def entry_add(self, target: Target, key_list: Sequence[Key] = (),
                  data_list: Sequence[Data] | None = None, atomicity: int = 0,
                  **options: Any) -> None:
        data = [self.make_data()] * len(key_list) if data_list is None else data_list
        self._change("add", target, key_list, data, {"atomicity": atomicity, **options})

    def entry_mod(self, target: Target, key_list: Sequence[Key] = (),
                  data_list: Sequence[Data] = (), flags: Any = None, **options: Any) -> None:
        if not (flags or {}).get("reset_ttl", True):
            self._refuse("reset_ttl=False")
        self._change("modify", target, key_list, data_list, options)

    def entry_add_or_mod(self, target: Target, key_list: Sequence[Key] = (),
                         data_list: Sequence[Data] = (), **options: Any) -> None:
        self._change("set", target, key_list, data_list, options)

    def entry_mod_inc(self, target: Target, key_list: Sequence[Key], data_list: Sequence[Data],
                      modify_inc_type: int = 0, **options: Any) -> None:
        self._aim(target, options)
        with self._device.batch():
            for key, data in zip(key_list, data_list):
                self._table._extend(key.values, data.values, removes=bool(modify_inc_type))

    def entry_del(self, target: Target, key_list: Sequence[Key] | None = None,
                  **options: Any) -> None:
        if key_list:
            self._change("delete", target, key_list, [None] * len(key_list), options)
        else:
            self._aim(target, options)
            self._table.clear()

    def entry_get(self, target: Target, key_list: Sequence[Key] | None = None, flags: Any = None,
                  required_data: Data | None = None, **options: Any) -> Iterator[tuple[Data, Key]]:
        self._aim(target, options)
        reads = [self._table._get(key.values) for key in key_list or ()]
        rows = [read() for read in reads] if reads else [*self._table._list()]
        return self._yield(rows, required_data)

    def default_entry_set(self, target: Target, data: Data, **options: Any) -> None:
        self._aim(target, options)
        data.is_default_entry = True
        action = data.action_name
        try:
            self._table._put_default(self._table._parse_data(data.values, action), action)
        except ControlError as error:
            raise BfruntimeRpcException([(0, _UNKNOWN, str(error))]) from None

    def default_entry_get(self, target: Target, flags: Any = None,
                          required_data: Data | None = None,
                          **options: Any) -> Iterator[tuple[Data, None]]:
        self._aim(target, options)
        return iter([(self._show(self._table.get_default(), required_data, True), None)])

    def default_entry_reset(self, target: Target, **options: Any) -> None:
        self._aim(target, options)
        self._table.reset_default()

    def usage_get(self, target: Target, **options: Any) -> Iterator[int]:
        self._aim(target, options)
        self._device.read_store(0)()
        return iter([self._table._count()])

    def operations_execute(self, target: Target, table_op: str, **options: Any) -> None:
        self._aim(target, options)
        if table_op == "UpdateHitState" and isinstance(self._table, MatchTable):
            self._table.operation_hit_state_update()
        elif table_op.startswith("Sync") and isinstance(self._table, Synced):
            self._table.operation_register_sync()
        else:
            self._refuse(table_op)

    def attribute_idle_time_set(self, target: Target, enable: bool = False,
                                idle_table_mode: int = 1, *_: Any, **options: Any) -> None:
        notifies = idle_table_mode == CONSTANTS["IdleTable"]["IDLE_TABLE_NOTIFY_MODE"]
        self._table.idle_table_set_poll(enable and not notifies)
        self._table.idle_table_set_notify(
            enable and notifies, lambda *args: self._on_idle(self._to_key(args[4])))

    def attribute_entry_scope_set(self, target: Target, *, predefined_pipe_scope: bool = True,
                                  predefined_pipe_scope_val: int = 0, **others: Any) -> None:
        if not predefined_pipe_scope or others.get("predefined_gress_scope_val") \
                or others.get("predefined_prsr_scope_val"):
            self._refuse("a scope other than all pipes or each")
        self._table.symmetric_mode_set(predefined_pipe_scope_val == CONSTANTS["Mode"]["ALL"])

    def __getattr__(self, name: str) -> Any:
        if not name.startswith(("attribute_", "entry_", "handle_")):
            raise AttributeError(f"a table of bfrt_grpc has no {name!r} in the simulation")
        self._refuse(name)

    def _refuse(self, what: str) -> None:
        self._device.link.refuse(f"{self.info.name}: {what} is not simulated")

    def _aim(self, target: Target, options: Values) -> None:
        for name in options.keys() - _NO_EFFECT:
            if options[name]:
                self._refuse(name)
        if target.device_id_ or target.prsr_id_ != 0xFF:
            self._refuse("a target with a device or a parser")
        self._table._aim(target.pipe_id_)

    def _change(self, how: str, target: Target, keys: Sequence[Key], data: Sequence[Data | None],
                options: Values) -> None:
        """As on the switch, an entry that is there already or is missing does not stop the rest."""
        self._aim(target, options)
        if len(keys) != len(data):
            raise ControlError(f"{self.info.name}: {len(keys)} keys, but data for {len(data)}")
        table, errors, place = self._table, [], 0
        try:
            with self._device.batch():
                for place, (key, each) in enumerate(zip(keys, data)):
                    if how != "set" and table._has(key.values) is (how == "add"):
                        code, verb = ((_ALREADY_EXISTS, "already has") if how == "add"
                                      else (_NOT_FOUND, "has no"))
                        errors.append((place, code, f"{self.info.name} {verb} {key}"))
                        self._device.read_store(0)
                    elif each is None:
                        table._delete(key.values)
                    else:
                        action = each.action_name or table._only_action
                        table._put(how, key.values, table._parse_data(each.values, action), action)
        except ControlError as error:
            errors.append((place, _UNKNOWN, str(error)))
        if errors:
            raise BfruntimeRpcException(errors)

    def _to_key(self, row: Row) -> Key:
        return Key(self, self._table._parse_key(decode(row.key)))

    def _show(self, row: Row, required: Data | None, is_default: bool = False) -> Data:
        values = {name: value for name, value in decode(row.data).items()
                  if not (required and required.values) or name in required}
        action = None if row.action == self._table._only_action else row.action
        return Data(self.info, values, action, is_default)

    def _yield(self, rows: Iterable[Row | None],
               required: Data | None) -> Iterator[tuple[Data, Key]]:
        for place, row in enumerate(rows):
            if row is None:
                raise BfruntimeRpcException(
                    [(place, _NOT_FOUND, f"{self.info.name} has no entry for that key")])
            yield self._show(row, required), self._to_key(row)
