#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only
"""The host of a compiled NESOI network, for real switches: classify.py MODEL.json INTERFACE

Reads a sample a line from standard input: its features with commas between them or, if the
network reads fields of headers, an Ethernet frame in hexadecimal. Prints its class and the raw
outputs, or "lost", or "out of range" for features beyond the scales. Needs the right to open a
raw socket.
"""

import json
import socket
import struct
import sys
import time
from pathlib import Path
from typing import Any, Optional

HEADER = struct.Struct("!12xHIHH")  # EtherType, sample, source, value
FEATURES_PER_PACKET = 16
WAIT_S = 10


def make_frames(model: dict[str, Any], line: str, number: int) -> list[bytes]:
    """Returns the frames for one sample, or none if its features do not fit their fields."""
    features = model["features"]
    if "field" in features[0]:
        bodies = [bytes.fromhex(line)]
    else:
        reals = [float(cell) for cell in line.split(",")]
        if len(reals) != len(features):
            sys.exit(f"expected {len(features)} features, found {len(reals)}: {line.strip()}")
        scaled = [round((x - f["base"]) / f["step"]) for x, f in zip(reals, features)]
        if not all(0 <= field <= 0xFFFF for field in scaled):
            return []
        fields = [scaled[i] for i in model["feature_order"]]
        count = len(fields) if model["sums"] == "packet" else min(len(fields), FEATURES_PER_PACKET)
        fields += [0] * (-len(fields) % count)
        starts = range(0, len(fields), count)
        bodies = [struct.pack(f"!{count}H", *fields[start:][:count]) for start in starts]
    return [
        (HEADER.pack(model["ether_type"], number, model["sample_source"] + part, 0) + body).ljust(
            60, b"\0"
        )
        for part, body in enumerate(bodies)
    ]


def collect(model: dict[str, Any], port: socket.socket, number: int) -> Optional[list[int]]:
    """Returns the outputs for the sample with this number, unless they take too long."""
    outputs: dict[int, int] = {}
    while len(outputs) < model["outputs"]:
        try:
            frame = port.recv(65536)
        except socket.timeout:
            return None
        _, sample, source, value = HEADER.unpack_from(frame)
        index = source - model["output_source"]
        if sample == number and model["sums"] == "packet" and index == 0:
            return list(struct.unpack_from(f"!{model['outputs']}H", frame, HEADER.size))
        if sample == number and 0 <= index < model["outputs"]:
            outputs[index] = value
    return [outputs[index] for index in sorted(outputs)]


def main() -> None:
    """Classifies the samples, one at a time."""
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    model = json.loads(Path(sys.argv[1]).read_text())
    scale = model["layers"][-1]["activation"]
    port = socket.socket(socket.AF_PACKET, socket.SOCK_RAW)
    port.bind((sys.argv[2], model["ether_type"]))
    port.settimeout(WAIT_S)
    # Switches ignore numbers below those that they have seen, so a new run must start higher.
    first = int(time.monotonic() * 1000) % 2**31 + 1
    for number, line in enumerate(filter(str.strip, sys.stdin), first):
        frames = make_frames(model, line, number)
        if not frames:
            print("out of range")
            continue
        for frame in frames:
            port.send(frame)
        outputs = collect(model, port, number)
        if outputs is None:
            print("lost")
            continue
        reals = [scale["base"] + output * scale["step"] for output in outputs]
        chosen = reals.index(max(reals)) if len(reals) > 1 else int(reals[0] > model["threshold"])
        print(chosen, *outputs, sep=",")


if __name__ == "__main__":
    main()
