# SPDX-License-Identifier: GPL-2.0-only
"""Finds the tool, spells its flags, and runs it as a child that does not outlive its use."""

from __future__ import annotations

import codecs
import ctypes
import datetime
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from typing import Any, Callable, Iterable, Mapping, Sequence

from .errors import CheckError, Error, FitError, InputError

_PATIENCE_S = 10  # For a program that was told to end, and tidies up first.
_PR_SET_PDEATHSIG = 1


def find_tool() -> str:
    """Returns INNET_TOOL, or the tool that this package came with, or the one on PATH."""
    named = os.environ.get("INNET_TOOL")
    beside = str(Path(__file__).resolve().parents[2] / "innet")
    tool = shutil.which(named) if named else shutil.which(beside) or shutil.which("innet")
    if tool is None:
        raise Error(f"INNET_TOOL: {named!r} is no program" if named else
                    "the innet tool is not on PATH; install it, or set INNET_TOOL to its path or "
                    "to a checkout's ./innet")
    return os.path.abspath(tool)


def _spell(value: object, in_sweep: bool) -> str:
    if getattr(getattr(value, "dtype", None), "kind", "") == "m":  # As a list, it has no unit.
        times: Any = value
        counts = times.astype("timedelta64[ns]").astype("int64").tolist()
        return ",".join(f"{count}ns" for count in (counts if times.ndim else [counts]))
    if hasattr(value, "tolist"):  # NumPy's and pandas' values
        value = value.tolist()
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, datetime.timedelta):
        whole = value // datetime.timedelta(microseconds=1)
        rest = getattr(value, "nanoseconds", 0)  # of pandas' Timedelta
        return f"{1000 * whole + rest}ns" if rest else f"{whole}us"
    if isinstance(value, (str, bytes, os.PathLike)):
        return os.fsdecode(value)
    if isinstance(value, Iterable):
        items = [_spell(item, False) for item in value]
        return ",".join(item.replace(",", "\\,") if in_sweep else item for item in items)
    return str(value)


def spell_flags(flags: Mapping[str, object], in_sweep: bool = False) -> list[str]:
    """Turns `flow_bytes=100` into `--flow-bytes=100`. None leaves a flag out."""
    return [f"--{name if '::' in name else name.replace('_', '-')}={_spell(value, in_sweep)}"
            for name, value in flags.items() if value is not None]


def check_words(words: Iterable[object]) -> None:
    """Refuses the flags after which the tool would leave no result, or one in another place."""
    for word in words:
        if not isinstance(word, str):
            raise InputError(f"{word!r} is no flag: give keywords, or **settings for a dict")
        if word.partition("=")[0] in ("-h", "--help", "--list-flags"):
            raise InputError(f"{word} gives no result; innet.flags(scenario) lists the flags")


def end_with_parent() -> Callable[[], object]:
    """Returns what makes a child end with the thread that starts it, even by SIGKILL."""
    prctl = ctypes.CDLL(None).prctl
    return lambda: prctl(_PR_SET_PDEATHSIG, int(signal.SIGTERM))


class Child:
    """A program of the tool. What it says goes to `sys.stderr`, but its error becomes ours."""

    def __init__(self, words: Sequence[str], variables: Mapping[str, str], **options: Any) -> None:
        environment = {"INNET_PYTHON": sys.executable, **os.environ, "INNET_SHOW_BUILD": "1",
                       **variables}
        if sys.stdout is not None:
            sys.stdout.flush()
        try:
            # With SIGPIPE still ignored, a child that we have left lives to tidy up.
            self._process = subprocess.Popen(words, env=environment, stderr=subprocess.PIPE,
                                             restore_signals=False, **options)
        except OSError as error:
            raise Error(f"cannot run {words[0]}: {error.strerror}") from None
        assert self._process.stderr is not None
        self._messages = self._process.stderr
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._held = ""  # An unfinished line, or all from the last "error: " on.
        self.pid = self._process.pid

    def fileno(self) -> int:
        """Returns what to wait on for `pass_on`."""
        return self._messages.fileno()

    @property
    def was_killed(self) -> bool:
        """Whether it has ended with no chance to remove its files."""
        return self._process.returncode == -signal.SIGKILL

    def pass_on(self) -> bool:
        """Waits for something from the child, and shows it. Returns False at the end."""
        data = os.read(self.fileno(), 65536)
        text = "\n" + self._held + self._decoder.decode(data)
        cut = text.rfind("\nerror: ")
        cut = text.rfind("\n") if cut < 0 else cut
        self._held = text[cut + 1:]
        sys.stderr.write(text[1:cut + 1])
        return bool(data)

    def wait(self) -> Error | None:
        """Waits for the child's end. Returns its failure, if it has failed."""
        while self.pass_on():
            pass
        self._messages.close()
        status = self._process.wait()
        _, told, message = self._held.strip().partition("error: ")
        if status == 0 or not told:
            sys.stderr.write(self._held)
        if status == 0:
            return None
        if status < 0:
            return Error(f"the simulation was ended by signal {-status}")
        if not told or status > 2:
            return Error(message or f"the simulation ended with status {status}")
        if status == 1:
            return CheckError(message)
        return FitError(message) if "does not fit: " in message else InputError(message)

    def stop(self) -> None:
        """Ends the child, if it has not ended. It removes its unfinished files."""
        self._process.terminate()
        try:
            self._process.wait(_PATIENCE_S)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
        self._messages.close()
