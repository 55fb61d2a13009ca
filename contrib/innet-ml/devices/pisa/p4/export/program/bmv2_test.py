# SPDX-License-Identifier: GPL-2.0-only
"""Gives one of this export's packet tests to a fresh simple_switch, in a network of its own.

Packets go in one at a time, through pipes in place of interfaces, so their order and bytes are
just those of the test.
"""

from __future__ import annotations

import argparse
import contextlib
import os
import re
import struct
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Tuple

from bmv2_network import (BUILD, FIRST_THRIFT_PORT, SetupError, Switch, enter_new_network, prepare,
                          run_script)

Frame = Tuple[int, bytes]  # with its port

PCAP_HEADER = struct.pack("=IHHiIII", 0xA1B2C3D4, 2, 4, 0, 0, 65535, 1)
RECORD = struct.Struct("=IIII")  # seconds, microseconds, and twice the length
ANSWER_SECONDS = 20.0
QUIET_SECONDS = 0.05  # for a packet that is dropped to pass through the switch


@dataclass
class Step:
    line: int
    packet: Frame
    expected: list[Frame]


def read_test(path: Path) -> list[Step]:
    """Reads the part of STF that exports write: whole packets, each after what it should cause."""
    steps = []
    expected: list[Frame] = []
    lines = path.read_text(encoding="utf-8-sig", errors="replace").splitlines()
    for number, line in enumerate(lines, 1):
        text = line.partition("#")[0].strip()
        if match := re.fullmatch(r"expect (\d+) ((?:[0-9a-fA-F]{2} *)*)\$", text):
            expected.append((int(match[1]), bytes.fromhex(match[2])))
        elif match := re.fullmatch(r"packet (\d+) ((?:[0-9a-fA-F]{2} *)+)", text):
            steps.append(Step(number, (int(match[1]), bytes.fromhex(match[2])), expected))
            expected = []
        elif text:
            raise SetupError(f"{path}:{number}: only `expect PORT BYTES $` and `packet PORT BYTES`"
                             " are known here")
    if expected or not steps:
        raise SetupError(f"{path}: it must end with a packet")
    return steps


class Ports:
    """The switch's ports as files. It looks one packet ahead on each, and takes the earliest."""

    def __init__(self, steps: list[Step], folder: Path, cleanup: contextlib.ExitStack) -> None:
        self._folder = folder
        self._waiting: dict[int, list[bytes]] = {}
        for index, step in enumerate(steps):
            port, frame = step.packet
            self._waiting.setdefault(port, []).append(
                RECORD.pack(index, 0, len(frame), len(frame)) + frame)
            for port, _ in step.expected:
                self._waiting.setdefault(port, [])
        self._read = dict.fromkeys(self._waiting, len(PCAP_HEADER))
        self._pipes = {}
        for port in self._waiting:
            os.mkfifo(folder / f"{port}_in.pcap")
            self._pipes[port] = cleanup.enter_context(open(folder / f"{port}_in.pcap", "r+b", 0))
            self._pipes[port].write(PCAP_HEADER)
        self.numbers = list(self._waiting)

    def refill(self, port: int) -> None:
        """Lets the switch go on, if it waits to see what follows on this port."""
        if self._waiting[port]:
            self._pipes[port].write(self._waiting[port].pop(0))
        else:
            self._pipes[port].close()

    def collect(self) -> list[Frame]:
        """Returns what has left the switch since the last call."""
        frames = []
        for port in self.numbers:
            data = (self._folder / f"{port}_out.pcap").read_bytes()
            while (first := self._read[port] + RECORD.size) <= len(data):
                end = first + RECORD.unpack_from(data, self._read[port])[2]
                if end > len(data):
                    break
                frames.append((port, data[first:end]))
                self._read[port] = end
        return frames


def await_answer(ports: Ports, switch: Switch, count: int) -> list[Frame]:
    deadline = time.monotonic() + ANSWER_SECONDS
    sent: list[Frame] = []
    while len(sent) < count and time.monotonic() < deadline:
        switch.require_running()
        time.sleep(0.005)
        sent += ports.collect()
    time.sleep(QUIET_SECONDS)
    switch.require_running()
    return sent + ports.collect()


def describe(frames: list[Frame]) -> str:
    return "".join(f"\n  port {port}: {data.hex()}" for port, data in sorted(frames)) or " nothing"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="PROGRAM.p4, in the export")
    parser.add_argument("commands", type=Path, help="SWITCH-commands.txt")
    parser.add_argument("test", type=Path, help="test/SWITCH.stf")
    arguments = parser.parse_args()
    steps = read_test(arguments.test)
    prepare()
    with contextlib.ExitStack() as cleanup:
        enter_new_network(cleanup)
        folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(dir=BUILD)))
        ports = Ports(steps, folder, cleanup)
        files = [word for port in ports.numbers for word in ("-i", f"{port}@{port}")]
        switch = Switch(cleanup, arguments.program.resolve(), arguments.commands.resolve(),
                        FIRST_THRIFT_PORT, ["--use-files", "0", *files], folder)
        switch.load()
        for port in ports.numbers:
            ports.refill(port)
        for step in steps:
            sent = await_answer(ports, switch, len(step.expected))
            if sorted(sent) != sorted(step.expected):
                print(f"FAIL: {arguments.test}:{step.line}\nexpected:{describe(step.expected)}\n"
                      f"BMv2 sent:{describe(sent)}")
                return 1
            ports.refill(step.packet[0])
    print(f"PASS: {arguments.test}, {len(steps)} packets")
    return 0


if __name__ == "__main__":
    run_script(main)
