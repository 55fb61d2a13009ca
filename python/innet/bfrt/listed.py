# SPDX-License-Identifier: GPL-2.0-only
"""Tables whose rows the driver keeps: profiles, value sets, multicast, mirroring and ports."""

from __future__ import annotations

from typing import Any, Iterable

from ..control.device import Device
from ..control.program import Field, Json, make_field, store_value
from ..errors import ControlError
from .match import GROUP, MEMBER
from .table import Row, Table, Values, loose

NODE = "$MULTICAST_NODE_ID"
PORT = "$DEV_PORT"


class Listed(Table):
    """A table with one key. A subclass gives `_apply`, which tells the switch of a change."""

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
        if how != "set" and (id_ in self._rows) == (how == "add"):
            raise ControlError(f"{self._name} {'already has' if how == 'add' else 'has no'} {id_}")
        old, old_action = self._rows.get(id_, ({}, None))
        self._change(id_, ({**old, **data} if action == old_action else data, action))

    def _delete(self, key: Values) -> None:
        (id_,) = key.values()
        if id_ not in self._rows:
            raise ControlError(f"{self._name} has no {id_}")
        self._change(id_, None)

    def _get(self, key: Values) -> Row | None:
        self._device.read_store(1)
        row = self._rows.get(key[self._keys[0].name])
        return Row(self, key, *row) if row else None

    def _list(self) -> list[Row]:
        self._device.read_store(len(self._rows))
        return [Row(self, {self._keys[0].name: id_}, *row) for id_, row in self._rows.items()]

    def _count(self) -> int:
        return len(self._rows)

    def _load(self, kind: str, item: Any, is_there: bool) -> None:
        if is_there:
            self._device.put(kind, item)
        else:
            self._device.remove(kind, item)


def _numbers(data: Values | None, name: str) -> list[int]:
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
        members = _numbers(data, MEMBER)
        active = _numbers(data, "$ACTION_MEMBER_STATUS") or [1] * len(members)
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


class Replication(Listed):
    """One of the tables under `pre`, of which the switch gets whole groups."""

    _FIELDS = {
        "node": (NODE, "$MULTICAST_RID", "$MULTICAST_LAG_ID", PORT),
        "lag": ("$MULTICAST_LAG_ID", PORT),
        "ecmp": ("$MULTICAST_ECMP_ID", NODE),
        "prune": ("$MULTICAST_L2_XID", PORT),
        "mgid": ("$MGID", NODE, "$MULTICAST_NODE_L1_XID_VALID", "$MULTICAST_NODE_L1_XID",
                 "$MULTICAST_ECMP_ID", "$MULTICAST_ECMP_L1_XID_VALID", "$MULTICAST_ECMP_L1_XID"),
    }

    def __init__(self, device: Device, kind: str, all_: dict[str, Replication]) -> None:
        key, *data = self._FIELDS[kind]
        super().__init__(device, "pre." + kind, Field(key, 32), loose(*data))
        self._kind, self._all, self._type = kind, all_, "PRE_" + kind.upper()

    @classmethod
    def make_all(cls, device: Device) -> dict[str, Replication]:
        """Groups come first, so that clearing all in order leaves none without its nodes."""
        tables: dict[str, Replication] = {}
        tables.update({kind: cls(device, kind, tables) for kind in reversed(cls._FIELDS)})
        return tables

    def _apply(self, key: Any, data: Values | None, action: str | None) -> None:
        if self._kind == "prune":
            self._load("exclusions", {"id": key, "ports": _numbers(data, PORT)}, data is not None)
        elif self._kind == "mgid":
            self._load("multicast_groups", self._describe_group(key, data), data is not None)
        else:
            loaded = self._device.store.items["multicast_groups"]
            for id_, (row, _) in self._all["mgid"]._rows.items():
                if (group := self._describe_group(id_, row)) != loaded.get((id_,)):
                    self._device.put("multicast_groups", group)

    def _find(self, kind: str, id_: int) -> Values:
        if id_ not in self._all[kind]._rows and kind != "lag":
            raise ControlError(f"a multicast group needs {id_} of pre.{kind}")
        return self._all[kind]._rows.get(id_, ({}, None))[0]

    def _describe_node(self, id_: int) -> Json:
        node = self._find("node", id_)
        lags = [_numbers(self._find("lag", lag), PORT)
                for lag in _numbers(node, "$MULTICAST_LAG_ID")]
        return {"rid": int(node.get("$MULTICAST_RID", 0)), "ports": _numbers(node, PORT),
                "lags": [lag for lag in lags if lag]}

    def _describe_group(self, id_: int, data: Values | None) -> Json:
        branches: list[Json] = []
        for kind in ("NODE", "ECMP"):
            valid = _numbers(data, f"$MULTICAST_{kind}_L1_XID_VALID")
            exclusions = _numbers(data, f"$MULTICAST_{kind}_L1_XID")
            for place, each in enumerate(_numbers(data, f"$MULTICAST_{kind}_ID")):
                nodes = [each] if kind == "NODE" else _numbers(self._find("ecmp", each), NODE)
                excluded = valid[place:place + 1] == [1]
                if nodes:
                    branches.append({"nodes": [self._describe_node(node) for node in nodes],
                                     "exclusion_id": exclusions[place] if excluded else None})
        if any(each["exclusion_id"] is not None or len(each["nodes"]) > 1
               or each["nodes"][0]["lags"] for each in branches):
            return {"id": id_, "branches": branches}
        return {"id": id_, "replicas": [{"port": port, "rid": each["nodes"][0]["rid"]}
                                        for each in branches for port in each["nodes"][0]["ports"]]}


class Mirror(Listed):
    _type = "MIRROR_CFG"
    _MEMBERS = {"$egress_port_queue": "queue", "$level1_mcast_hash": "level1_hash",
                "$level2_mcast_hash": "level2_hash", "$mcast_l1_xid": "level1_exclusion",
                "$mcast_l2_xid": "level2_exclusion", "$mcast_rid": "rid",
                "$max_pkt_len": "max_bytes"}
    _IF_VALID = {"$ucast_egress_port": "port", "$mcast_grp_a": "multicast_group",
                 "$mcast_grp_b": "second_group"}

    def __init__(self, device: Device) -> None:
        super().__init__(device, "mirror.cfg", Field("$sid", 16), [])
        self._actions = {"$normal": loose(*("$" + name for name in """
            session_enable direction ucast_egress_port ucast_egress_port_valid egress_port_queue
            ingress_cos packet_color level1_mcast_hash level2_mcast_hash mcast_grp_a
            mcast_grp_a_valid mcast_grp_b mcast_grp_b_valid mcast_l1_xid mcast_l2_xid mcast_rid
            icos_for_copy_to_cpu copy_to_cpu max_pkt_len""".split()))}

    def _apply(self, key: Any, data: Values | None, action: str | None) -> None:
        data = data or {}
        direction = data.get("$direction", "BOTH")
        if data.get("$copy_to_cpu") or direction not in ("INGRESS", "EGRESS", "BOTH"):
            raise ControlError("mirror.cfg: the simulation takes the directions INGRESS, EGRESS "
                               "and BOTH, and the CPU port's number in place of copy_to_cpu")
        session = {"id": key, "from_ingress": direction != "EGRESS",
                   "from_egress": direction != "INGRESS"}
        session.update({member: int(data[name]) for name, member in self._MEMBERS.items()
                        if name in data})
        session.update({member: int(data.get(name, 0)) for name, member in self._IF_VALID.items()
                        if data.get(name + "_valid")})
        self._load("mirror_sessions", session, bool(data.get("$session_enable")))


class Ports(Listed):
    _type = "PORT_CFG"

    def __init__(self, device: Device) -> None:
        super().__init__(device, "port.port", Field(PORT, 32), loose(
            "$SPEED", "$FEC", "$N_LANES", "$PORT_ENABLE", "$AUTO_NEGOTIATION", "$LOOPBACK_MODE",
            "$TX_MTU", "$RX_MTU"))

    def _apply(self, key: Any, data: Values | None, action: str | None) -> None:
        if self._device.link.is_timed and not (data or {}).get("$PORT_ENABLE", False):
            raise ControlError("port.port: a link cannot go down in the simulation")
        self._device.link.notices.append(
            "bfrt.port.port sets only loopbacks: links, with their rates, are the topology's")
        loops = (data or {}).get("$LOOPBACK_MODE", "BF_LPBK_NONE") != "BF_LPBK_NONE"
        if loops != ((key,) in self._device.store.items["loopback_ports"]):
            self._load("loopback_ports", key, loops)


class FrontPanel(Table):
    """Boards differ. Here cages have four ports each, in order, and sixteen cages make a pipe."""

    _type = "PORT_HDL_INFO"

    def __init__(self, device: Device) -> None:
        super().__init__(device, "port.port_hdl_info",
                         [Field("$CONN_ID", 32), Field("$CHNL_ID", 32)])

    def _get(self, key: Values) -> Row | None:
        pipe, cage = divmod(key["$CONN_ID"] - 1, 16)
        return Row(self, key, {PORT: 128 * pipe + 4 * cage + key["$CHNL_ID"]})
