# SPDX-License-Identifier: GPL-2.0-only
"""Controls guards on BMv2, by Thrift on this host. It needs BMv2's Python modules and nanomsg."""

from __future__ import annotations

import argparse
import ctypes
import ctypes.util
import re
import struct
import time

from bmv2_network import EXPORT, SetupError, find_thrift_port, read_topology, run_script
from guard_control import SETTINGS, Guard

FLUSHES = 4  # in a step
AF_SP, NN_SUB, NN_SUB_SUBSCRIBE, NN_DONTWAIT = 1, 33, 1, 1
NOTIFICATION = struct.Struct("=4sQIiQI")  # topic, device, context, list, buffer, digests
DIGEST_LIST = 1


def read_digest_layout() -> list[tuple[str, int]]:
    """Returns the name and the bytes of each field; p4c's JSON has lost the names."""
    program = (EXPORT / "ddos_guard.p4").read_text(encoding="utf-8")
    fields = program.partition("struct judge_digest {")[2].partition("}")[0]
    return [(name, (int(bits) + 7) // 8) for bits, name in re.findall(r"<(\d+)> (\w+);", fields)]


class Connection:
    """Joins a `Guard` to its switch."""

    def __init__(self, name: str, thrift_port: int) -> None:
        try:
            from bmpy_utils import thrift_connect_standard
        except ImportError as error:
            raise SetupError(f"{error}: put BMv2's Python modules on PYTHONPATH") from error
        self.guard = Guard(name)
        self._layout = read_digest_layout()
        self._switch = thrift_connect_standard("127.0.0.1", thrift_port)
        self._switch.bm_learning_set_buffer_size(0, DIGEST_LIST, 1)
        self._nanomsg = ctypes.CDLL(ctypes.util.find_library("nanomsg") or "libnanomsg.so")
        self._socket = self._nanomsg.nn_socket(AF_SP, NN_SUB)
        self._nanomsg.nn_setsockopt(self._socket, NN_SUB, NN_SUB_SUBSCRIBE, b"LEA|",
                                    ctypes.c_size_t(4))
        address = self._switch.bm_mgmt_get_info().notifications_socket
        if not address or self._nanomsg.nn_connect(self._socket, address.encode()) < 0:
            raise SetupError(f"{name} sends no digests; BMv2 must be built with nanomsg")

    def take_digests(self) -> None:
        message = ctypes.create_string_buffer(65536)
        while self._nanomsg.nn_recv(self._socket, message, ctypes.c_size_t(len(message)),
                                    NN_DONTWAIT) > 0:
            _, _, context, list_id, buffer_id, count = NOTIFICATION.unpack_from(message)
            at = NOTIFICATION.size
            for _ in range(count):
                digest = {}
                for name, size in self._layout:
                    digest[name] = int.from_bytes(message.raw[at:at + size], "big")
                    at += size
                self.guard.hear(digest, time.monotonic())
            self._switch.bm_learning_ack_buffer(context, list_id, buffer_id)

    def flush(self) -> None:
        for name, index, value in self.guard.take_writes():
            self._switch.bm_register_write(0, name, index, value)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--guard", choices=SETTINGS["guards"], help="by default, all")
    parser.add_argument("--thrift-port", type=int, help="of that guard; by default, the one that "
                        "bmv2_network.py gives it")
    arguments = parser.parse_args()
    if arguments.thrift_port and not arguments.guard:
        parser.error("--thrift-port needs --guard")
    topology = read_topology()
    connections = [Connection(name, arguments.thrift_port or find_thrift_port(topology, name))
                   for name in ([arguments.guard] if arguments.guard else SETTINGS["guards"])]
    due = time.monotonic()
    while True:
        ends_step = time.monotonic() >= due
        if ends_step:
            due = max(due + SETTINGS["step_s"], time.monotonic())
        for connection in connections:
            connection.take_digests()
            if ends_step:
                connection.guard.pace(time.monotonic())
            connection.flush()
        time.sleep(max(min(SETTINGS["step_s"] / FLUSHES, due - time.monotonic()), 0))


if __name__ == "__main__":
    run_script(main)
