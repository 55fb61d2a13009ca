# SPDX-License-Identifier: GPL-2.0-only
"""What the tests of the package share."""

from __future__ import annotations

import json
import os
import struct
import subprocess
import tempfile
import textwrap
import time
import unittest
from pathlib import Path
from typing import Any, Callable

import innet

SOURCE = Path(__file__).resolve().parents[2]
TOOL = os.environ["INNET_TOOL"]


def is_running(pid: int) -> bool:
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


def wait_until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)


def make_frame(source: int, destination: int = 2, size: int = 60) -> bytes:
    return (destination.to_bytes(6, "big") + source.to_bytes(6, "big") + b"\x88\xb5").ljust(size)


class Case(unittest.TestCase):
    """Each test has a working folder and a TMPDIR of its own, with a space in their names."""

    def setUp(self) -> None:
        root = tempfile.TemporaryDirectory(dir=os.getcwd())
        self.addCleanup(root.cleanup)
        self.addCleanup(os.chdir, os.getcwd())
        self.temporary, folder = Path(root.name, "the tmp"), Path(root.name, "my work")
        self.temporary.mkdir()
        folder.mkdir()
        os.chdir(folder)
        os.environ["TMPDIR"] = tempfile.tempdir = str(self.temporary)

    def write(self, name: str, text: str) -> str:
        Path(name).write_text(textwrap.dedent(text))
        return name

    def replay(self, *frames: tuple[float, bytes]) -> str:
        """Returns the flag for a capture of frames, each after so many seconds."""
        records = (struct.pack("<4I", *divmod(round(seconds * 1e6), 10**6), len(data), len(data))
                   + data for seconds, data in frames)
        Path("in.pcap").write_bytes(struct.pack("<IHHiIII", 0xA1B2C3D4, 2, 4, 0, 0, 65535, 1)
                                    + b"".join(records))
        return "--replay=in.pcap"

    def run_p4(self, *flags: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run([TOOL, "run", "p4", "--quiet", "--out=out", "--force", *flags],
                              capture_output=True, text=True)

    def succeed(self, *flags: str) -> tuple[dict[str, float], list[Any]]:
        """Runs p4. Returns its metrics, and the lines that its script printed as JSON."""
        result = self.run_p4(*flags)
        self.assertEqual(result.returncode, 0, result.stderr)
        return innet.Run("out").metrics, [json.loads(line) for line in result.stdout.splitlines()]
