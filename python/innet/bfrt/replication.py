# SPDX-License-Identifier: GPL-2.0-only
"""Multicast and mirroring."""

from __future__ import annotations

import itertools
from typing import Any

from ..control.device import Device
from ..control.program import Field, Json
from ..errors import ControlError
from .listed import Listed, get_numbers
from .ports import PORT
from .table import Values, loose

NODE = "$MULTICAST_NODE_ID"
_REMOTE_COUNTS = ("$MULTICAST_LAG_REMOTE_MSB_COUNT", "$MULTICAST_LAG_REMOTE_LSB_COUNT")
# Lists that run side by side, with the members' ids first.
_MEMBER_LISTS = {"ecmp": [[NODE]],
                 "mgid": [[f"$MULTICAST_{kind}_{each}" for each in ("ID", "L1_XID_VALID", "L1_XID")]
                          for kind in ("NODE", "ECMP")]}


class Replication(Listed):
    """One of the tables under `pre`, of which the switch gets whole groups."""

    _FIELDS = {
        "node": (NODE, "$MULTICAST_RID", "$MULTICAST_LAG_ID", PORT),
        "lag": ("$MULTICAST_LAG_ID", PORT, *_REMOTE_COUNTS),
        "ecmp": ("$MULTICAST_ECMP_ID", NODE),
        "prune": ("$MULTICAST_L2_XID", PORT),
        "mgid": ("$MGID", NODE, "$MULTICAST_NODE_L1_XID_VALID", "$MULTICAST_NODE_L1_XID",
                 "$MULTICAST_ECMP_ID", "$MULTICAST_ECMP_L1_XID_VALID", "$MULTICAST_ECMP_L1_XID"),
    }

    def __init__(self, device: Device, kind: str, all_: dict[str, Replication]) -> None:
        key, *data = self._FIELDS[kind]
        super().__init__(device, "pre." + kind, Field(key, 32), loose(*data))
        self._kind, self._all, self._type = kind, all_, "PRE_" + kind.upper()
        self._replaces = kind in ("lag", "prune")

    @classmethod
    def make_all(cls, device: Device) -> dict[str, Replication]:
        """Groups come first, so that clearing all in order leaves none without its nodes."""
        tables: dict[str, Replication] = {}
        tables.update({kind: cls(device, kind, tables) for kind in reversed(cls._FIELDS)})
        return tables

    def _apply(self, key: Any, data: Values | None, action: str | None) -> None:
        if any((data or {}).get(name) for name in _REMOTE_COUNTS):
            self._device.link.refuse("pre.lag: members in other switches are not simulated")
        if self._kind == "node" and data is None:  # It leaves its groups.
            groups = self._all["mgid"]
            for id_, (row, _) in list(groups._rows.items()):
                if key in get_numbers(row, NODE):
                    groups._extend({"$MGID": id_}, {NODE: [key]}, removes=True)
        if self._kind == "prune":
            exclusion = {"id": key, "ports": get_numbers(data, PORT)}
            self._load("exclusions", exclusion, data is not None)
        elif self._kind == "mgid":
            self._load("multicast_groups", self._describe_group(key, data), data is not None)
        else:
            loaded = self._device.store.items["multicast_groups"]
            for id_, (row, _) in self._all["mgid"]._rows.items():
                if (group := self._describe_group(id_, row)) != loaded.get((id_,)):
                    self._device.put("multicast_groups", group)

    def _extend(self, key: Values, data: Values, removes: bool) -> None:
        (id_,), new = key.values(), {}
        if self._kind not in _MEMBER_LISTS:
            super()._extend(key, data, removes)
        for names in _MEMBER_LISTS[self._kind]:
            had, given = ([*itertools.zip_longest(*(get_numbers(each, name) for name in names),
                                                  fillvalue=0)]
                          for each in (self._find(self._kind, id_), data))
            members = [each for each in had if each[0] not in get_numbers(data, names[0])]
            members += [] if removes else given
            new.update({name: [each[part] for each in members] for part, name in enumerate(names)})
        self._put("modify", key, new, None)

    def _find(self, kind: str, id_: int) -> Values:
        if id_ not in self._all[kind]._rows and kind != "lag":
            raise ControlError(f"a multicast group needs {id_} of pre.{kind}")
        return self._all[kind]._rows.get(id_, ({}, None))[0]

    def _describe_node(self, id_: int) -> Json:
        node = self._find("node", id_)
        lags = [get_numbers(self._find("lag", lag), PORT)
                for lag in get_numbers(node, "$MULTICAST_LAG_ID")]
        return {"rid": int(node.get("$MULTICAST_RID", 0)), "ports": get_numbers(node, PORT),
                "lags": [lag for lag in lags if lag]}

    def _describe_group(self, id_: int, data: Values | None) -> Json:
        branches: list[Json] = []
        for kind in ("NODE", "ECMP"):
            valid = get_numbers(data, f"$MULTICAST_{kind}_L1_XID_VALID")
            exclusions = get_numbers(data, f"$MULTICAST_{kind}_L1_XID")
            for place, each in enumerate(get_numbers(data, f"$MULTICAST_{kind}_ID")):
                nodes = [each] if kind == "NODE" else get_numbers(self._find("ecmp", each), NODE)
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
            self._device.link.refuse(
                "mirror.cfg: the simulation takes the directions INGRESS, EGRESS and BOTH, and the "
                "CPU port's number in place of copy_to_cpu")
        session = {"id": key, "from_ingress": direction != "EGRESS",
                   "from_egress": direction != "INGRESS"}
        session.update({member: int(data[name]) for name, member in self._MEMBERS.items()
                        if name in data})
        session.update({member: int(data.get(name, 0)) for name, member in self._IF_VALID.items()
                        if data.get(name + "_valid")})
        self._load("mirror_sessions", session, bool(data.get("$session_enable")))


class CopyToCpu(Listed):
    _type = "PRE_PORT"
    _replaces = True

    def __init__(self, device: Device) -> None:
        super().__init__(device, "pre.port", Field(PORT, 32), loose("$COPY_TO_CPU_PORT_ENABLE"))

    def _apply(self, key: Any, data: Values | None, action: str | None) -> None:
        if (data or {}).get("$COPY_TO_CPU_PORT_ENABLE"):
            self._device.copy_to(key)
