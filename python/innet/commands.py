# SPDX-License-Identifier: GPL-2.0-only
"""The tool's commands. Keywords are flags, with `_` for `-`; further words are passed as given."""

from __future__ import annotations

import contextlib
import itertools
import json
import os
import tempfile
import warnings
from pathlib import Path
from typing import IO, Iterable, Iterator, Union

from .errors import CheckError, Error, FitError, InputError, Notice
from .process import Child, end_with_parent, find_tool, spell_flags
from .results import Check, Export, Run, Sweep

Name = Union[str, "os.PathLike[str]"]


def _call(words: list[str], stdout: IO[bytes] | None = None) -> Error | None:
    child = Child([find_tool(), *words], {}, stdout=stdout, preexec_fn=end_with_parent())
    try:
        return child.wait()
    finally:
        child.stop()


def _capture(words: list[str]) -> tuple[str, Error | None]:
    with tempfile.TemporaryFile() as output:
        failure = _call(words, output)
        output.seek(0)
        return os.fsdecode(output.read()), failure


def _warn(notices: Iterable[object]) -> None:
    for notice in notices:
        warnings.warn(str(notice), Notice, stacklevel=3)


@contextlib.contextmanager
def _claim(out: Name | None, stem: str) -> Iterator[Path]:
    """Gives `out`, or a new folder as the tool would; a script's prints could hide its name."""
    if out:
        yield Path(out)
        return
    for number in itertools.count(1):
        folder = Path("results", f"{stem}-{number}")
        try:
            os.makedirs(folder)
            break
        except FileExistsError:
            continue
        except OSError as error:
            raise InputError(f"{folder}: {error.strerror}; out= names another folder") from None
    try:
        yield folder
    finally:
        with contextlib.suppress(OSError):
            os.removedirs(folder)  # only if nothing was written


def _refuse_out(words: Iterable[str]) -> None:
    if any(word.startswith("--out=") for word in words):
        raise InputError("give the folder as out=..., and not as a word")


def run(scenario: Name, /, *words: str, out: Name | None = None, **flags: object) -> Run:
    """Runs a scenario, a script in scratch/ or a program: `run("switchml", workers=4)`."""
    _refuse_out(words)
    with _claim(out, Path(scenario).stem) as folder:
        failure = _call(["run", os.fspath(scenario), *words,
                         *spell_flags({"quiet": not flags.get("verbose"), **flags, "out": folder})])
    if isinstance(failure, CheckError):
        with contextlib.suppress(InputError):
            written = Run(folder)
            failure.run = written if written.summary["status"] == "failed" else None
    if failure:
        raise failure
    result = Run(folder)
    _warn(result.notices)
    return result


def sweep(scenario: Name, /, *words: str, **flags: object) -> Sweep:
    """Runs every combination of the lists: `sweep("switchml", workers=[2, 4], runs=3)`.

    Runs that are not ok are rows with their status, and a `Notice`, unless all were refused.
    """
    printed, failure = _capture(["sweep", os.fspath(scenario), *spell_flags(flags, True), *words])
    _, concluded, folder = printed.rpartition("Results are in ")
    if failure and not (concluded and isinstance(failure, CheckError)):
        raise failure
    if not concluded:
        raise InputError(f"sweep has no tables yet; leave out quiet, dry_run and detach\n{printed}")
    _warn([failure] if failure else [])
    return Sweep(folder[:-1])


def check(what: Name, /, *words: str, **flags: object) -> Check:
    """Places a scenario's or a file's programs in a target. Not to fit is a result, no error."""
    printed, failure = _capture(["check", os.fspath(what), *words, *spell_flags(flags), "--json"])
    if failure and not (printed and isinstance(failure, FitError)):
        raise failure
    return Check(json.loads(printed))


def export(scenario: Name, /, *words: str, target: str, out: Name | None = None,
           **flags: object) -> Export:
    """Writes the design for a real target: `export("switchml", target="tofino")`."""
    _refuse_out(words)
    with _claim(out, f"{Path(scenario).stem}-{Path(target).name}") as folder:
        failure = _call(["export", os.fspath(scenario), *words, "--quiet",
                         *spell_flags({**flags, "target": target, "out": folder})])
    if failure:
        raise failure
    result = Export(folder)
    _warn(result.notices)
    return result
