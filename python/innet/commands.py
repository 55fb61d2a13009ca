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
from .process import Child, check_words, end_with_parent, find_tool, spell_flags
from .results import Check, Export, Run, Sweep
from .table import Table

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
    if any(word.partition("=")[0] == "--out" for word in words):
        raise InputError("give the folder as out=..., and not as a word")


def flags(scenario: Name, /) -> Table:
    """Returns a row for each flag of a scenario, with its name, default and help."""
    printed, failure = _capture(["run", os.fspath(scenario), "--list-flags"])
    if failure:
        raise failure
    rows = json.loads(printed)["flags"]
    return Table(list(dict.fromkeys(name for row in rows for name in row)), rows)


def run(scenario: Name, /, *words: str, out: Name | None = None, **flags: object) -> Run:
    """Runs a scenario, a script in scratch/ or a program: `run("switchml", workers=4)`.

    With `describe=True` nothing is simulated, and the result has the `design` and no metrics.
    """
    given = [*words, *spell_flags({"quiet": not flags.get("verbose"), **flags})]
    check_words(given)
    _refuse_out(words)
    with _claim(out, Path(scenario).stem) as folder:
        failure = _call(["run", os.fspath(scenario), *given, *spell_flags({"out": folder})])
    if isinstance(failure, CheckError):
        with contextlib.suppress(InputError):
            written = Run(folder)
            failure.run = written if written.summary["status"] == "failed" else None
    if failure:
        raise failure
    result = Run(folder, described="--describe" in given or "--describe=true" in given)
    _warn(result.notices)
    return result


def sweep(scenario: Name, /, *words: str, **flags: object) -> Sweep:
    """Runs every combination of the lists: `sweep("switchml", workers=[2, 4], runs=3)`.

    Runs that are not ok are rows with their status, and a `Notice`, unless all were refused.
    """
    # A quiet sweep would not name its folder.
    given = [*spell_flags({**flags, "quiet": None}, True), *words]
    check_words(given)
    printed, failure = _capture(["sweep", os.fspath(scenario), *given])
    _, concluded, folder = printed.rpartition("Results are in ")
    if failure and not (concluded and isinstance(failure, CheckError)):
        raise failure
    if not concluded:
        raise InputError("sweep has no tables yet; leave out --quiet, dry_run and detach\n"
                         + printed)
    _warn([failure] if failure else [])
    return Sweep(folder[:-1])


def check(what: Name, /, *words: str, **flags: object) -> Check:
    """Places a scenario's or a file's programs in a target. Not to fit is a result, no error."""
    given = [*words, *spell_flags(flags)]
    check_words(given)
    printed, failure = _capture(["check", os.fspath(what), *given, "--json"])
    if failure and not isinstance(failure, FitError):
        raise failure
    if printed:
        return Check(json.loads(printed))
    # A model that is too large has no program at all.
    violation = {"limit": "", "message": str(failure), "file": "", "line": 0}
    return Check({"format": 1, "fits": False, "programs": [], "violations": [violation]})


def export(scenario: Name, /, *words: str, target: str, out: Name | None = None,
           **flags: object) -> Export:
    """Writes the design for a real target: `export("switchml", target="tofino")`."""
    check_words([*words, *spell_flags(flags)])
    _refuse_out(words)
    with _claim(out, f"{Path(scenario).stem}-{Path(target).name}") as folder:
        failure = _call(["export", os.fspath(scenario), *words, "--quiet",
                         *spell_flags({**flags, "target": target, "out": folder})])
    if failure:
        raise failure
    result = Export(folder)
    _warn(result.notices)
    return result
