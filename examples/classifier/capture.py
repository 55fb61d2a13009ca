#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only
"""Writes a capture and a label for each flow: capture.py FILE.pcap FILE.csv [FLOWS [SEED]]

The packets are made up here, and so are their labels: this shows the tool, not a real detector.
Only headers are saved.
"""

import random
import socket
import struct
import sys
from pathlib import Path

FLOWS_PER_SECOND = 50
SYN, PSH, ACK = 2, 8, 16

# By class: the median length in bytes, the median gap in seconds, and the share of pushes.
KINDS = {"bulk": (900, 0.002, 0.2), "chat": (250, 0.02, 0.7), "flood": (120, 0.001, 0.4)}


def make_flow(draw: random.Random, start: float) -> tuple[list[tuple[float, int, bytes]], str]:
    """Returns a flow's packets, each with its time, length and headers, and its row of labels."""
    kind = draw.choice(sorted(KINDS))
    size, gap, pushes = KINDS[kind]
    size_factor, gap_factor = draw.lognormvariate(0, 0.4), draw.lognormvariate(0, 0.8)
    source = f"172.16.{draw.randrange(256)}.{draw.randrange(1, 255)}"
    target = f"192.168.0.{draw.randrange(1, 20)}"
    ports = draw.randrange(32768, 61000), draw.choice([80, 443])
    ttl = draw.randrange(40, 128)
    packets = []
    for number in range(draw.randrange(2, 24)):
        length = min(40 + int(size * size_factor * draw.lognormvariate(0, 0.5)), 1500)
        flags = ACK | (PSH if draw.random() < pushes else 0) if number > 0 else SYN
        length = length if number > 0 else 60
        headers = struct.pack("!12xHBxH4xBB2x", 0x0800, 0x45, length, ttl, 6)
        headers += socket.inet_aton(source) + socket.inet_aton(target)
        headers += struct.pack("!HH8xBBH4x", *ports, 0x50, flags, 29200)
        packets.append((start, 14 + length, headers))
        start += draw.expovariate(1 / (gap * gap_factor))
    return packets, f"{source},{ports[0]},{target},{ports[1]},6,{kind}\n"


def main(capture: str, labels: str, flows: str = "3000", seed: str = "1") -> None:
    draw = random.Random(int(seed))
    made = [make_flow(draw, i / FLOWS_PER_SECOND) for i in range(int(flows))]
    records = [struct.pack("<IHH8xII", 0xA1B2C3D4, 2, 4, 54, 1)]
    for time, length, headers in sorted(packet for packets, _ in made for packet in packets):
        stamp = divmod(round(time * 1e6), 10**6)
        records.append(struct.pack("<4I", *stamp, len(headers), length) + headers)
    Path(capture).write_bytes(b"".join(records))
    header = "src_ip,src_port,dst_ip,dst_port,protocol,label\n"
    Path(labels).write_text(header + "".join(row for _, row in made))


if __name__ == "__main__":
    if not 3 <= len(sys.argv) <= 5:
        sys.exit(__doc__)
    main(*sys.argv[1:])
