# SPDX-License-Identifier: GPL-2.0-only
"""Pipes, ports, and the priorities of their queues."""

from __future__ import annotations

from typing import Any

from ..control.device import Device, Later
from ..control.program import Field
from ..errors import ControlError
from .listed import Listed
from .table import Row, Table, Values, loose

PORT = "$DEV_PORT"
_PORTS_PER_PIPE = 128


class Ports(Listed):
    _type = "PORT_CFG"

    def __init__(self, device: Device) -> None:
        super().__init__(device, "port.port", Field(PORT, 32), loose(
            "$SPEED", "$FEC", "$N_LANES", "$PORT_ENABLE", "$AUTO_NEGOTIATION", "$LOOPBACK_MODE",
            "$TX_MTU", "$RX_MTU"))

    def _apply(self, key: Any, data: Values | None, action: str | None) -> None:
        if self._device.link.is_timed and not (data or {}).get("$PORT_ENABLE", False):
            self._device.link.refuse("port.port: a link cannot go down in the simulation")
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

    def _get(self, key: Values) -> Later[Row | None]:
        pipe, cage = divmod(key["$CONN_ID"] - 1, 16)
        return lambda: Row(self, key, {PORT: _PORTS_PER_PIPE * pipe + 4 * cage + key["$CHNL_ID"]})


class Configuration(Table):
    _type = "DEV_CFG"

    def __init__(self, device: Device, chip: str) -> None:
        super().__init__(device, chip + ".dev.device_configuration", [], loose("num_pipes"))

    def get_default(self, **_: Any) -> Row:
        return Row(self, {}, {"num_pipes": self._device.pipes})


class PortGroups(Table):
    """The traffic manager numbers queues by groups of ports. Here each port has an equal share."""

    _type = "TM_PORT_CFG"

    def __init__(self, device: Device, chip: str) -> None:
        super().__init__(device, chip + ".tm.port.cfg", [Field("dev_port", 32)])
        self._ports, self._queues = (4, 8) if chip == "tf1" else (8, 16)

    def _get(self, key: Values) -> Later[Row | None]:
        group, place = divmod(key["dev_port"] % _PORTS_PER_PIPE, self._ports)
        queues = [place * self._queues + qid for qid in range(self._queues)]
        return lambda: Row(self, key, {"pg_id": group, "pg_port_nr": place,
                                       "egress_qid_queues": queues,
                                       "port_queues_count": self._queues})

    def _find_queue(self, pipe: int, group: int, queue: int) -> tuple[int, int]:
        """Returns the port and the qid."""
        place, qid = divmod(queue, self._queues)
        return pipe * _PORTS_PER_PIPE + group * self._ports + place, qid


class QueueScheduling(Table):
    _type = "TM_QUEUE_SCHED_CFG"
    _has_pipes = True

    def __init__(self, device: Device, chip: str, groups: PortGroups) -> None:
        super().__init__(device, chip + ".tm.queue.sched_cfg",
                         [Field("pg_id", 8), Field("pg_queue", 8)], loose("max_priority"))
        self._groups = groups

    def _put(self, how: str, key: Values, data: Values, action: str | None) -> None:
        if self._pipe is None or "max_priority" not in data:
            raise ControlError(f"{self._name} needs a pipe and a max_priority")
        port, qid = self._groups._find_queue(self._pipe, key["pg_id"], key["pg_queue"])
        priority = {"LOW": 0, "HIGH": 7}.get(data["max_priority"], data["max_priority"])
        self._device.put("queue_priorities",
                         {"port": port, "queue": qid, "priority": int(priority)})
