# SPDX-License-Identifier: GPL-2.0-only
"""What the commands return. A result can also be opened later: `innet.Run("results/p4-1")`."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import Any

from .errors import InputError
from .table import Table, read_table

_NEWEST_FORMAT = 1


def read_json(path: Path, newest: int) -> dict[str, Any]:
    """Reads a file of the tool whose format is at most `newest`."""
    try:
        document = json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None
    if not isinstance(document, dict) or document.get("format") not in range(1, newest + 1):
        raise InputError(f"{path}: this package reads formats up to {newest}, and not this one")
    return document


class Folder:
    """A folder that the tool wrote."""

    def __init__(self, path: str | os.PathLike[str], record: str) -> None:
        self.path = Path(path).absolute()
        self.summary = read_json(self.path / record, _NEWEST_FORMAT)
        self.notices: list[Any] = self.summary.get("notices", [])

    @property
    def tables(self) -> list[str]:
        """The names that `table` takes."""
        return sorted(path.name for path in self.path.glob("*.csv"))

    def table(self, name: str) -> Table:
        """Reads one of the folder's CSV files."""
        if not (self.path / name).is_file():
            raise InputError(f"{self.path} has no table {name!r}, but {', '.join(self.tables)}")
        return read_table(self.path / name)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({str(self.path)!r})"


class Run(Folder):
    """One simulation. `summary` is all of its summary.json, or if only described of design.json."""

    def __init__(self, path: str | os.PathLike[str], described: bool = False) -> None:
        described = described or (Path(path, "design.json").exists()
                                  and not Path(path, "summary.json").exists())
        super().__init__(path, "design.json" if described else "summary.json")
        self.design: dict[str, Any] | None = self.summary if described else None
        self.metrics: dict[str, float] = {} if described else self.summary["metrics"]
        self.parameters: dict[str, Any] = self.summary["parameters"]


class Sweep(Folder):
    """A grid of runs: results.csv has a row a run, and summary.csv a row a point."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        super().__init__(path, "sweep.json")

    @property
    def runs(self) -> list[Run]:
        """The runs that have results, in the order of results.csv."""
        return [Run(self.path / row["folder"]) for row in self.table("results.csv")
                if row["status"] in ("ok", "failed")]


class Export(Folder):
    """The files for a real target."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        super().__init__(path, "export.json")
        self.files: list[str] = self.summary["files"]


class Check:
    """The verdict on a design's switch programs. It is true if all of them fit."""

    def __init__(self, summary: dict[str, Any]) -> None:
        self.summary = summary
        self.fits: bool = summary["fits"]
        self.programs: list[dict[str, Any]] = summary["programs"]
        self.violations: list[Any] = [violation for each in (summary, *self.programs)
                                      for violation in each.get("violations", [])]

    def __bool__(self) -> bool:
        return self.fits

    def table(self) -> Table:
        """Returns what each stage of each program uses."""
        rows = [{"program": program["program"], "stage": number, **stage}
                for program in self.programs for number, stage in enumerate(program["stages"])]
        return Table(list(dict.fromkeys(name for row in rows for name in row)), rows)

    def __repr__(self) -> str:
        return f"Check(fits={self.fits}, violations={self.violations})"
