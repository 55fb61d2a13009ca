# SPDX-License-Identifier: GPL-2.0-only
"""The tool's tables."""

from __future__ import annotations

import csv
import re
from pathlib import Path
from typing import Any, Dict, Iterable, List, Sequence

_INTEGER = re.compile(r"-?(0|[1-9][0-9]*)")
_REAL = re.compile(r"-?((0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?|inf|nan)")
_GUARDED = re.compile(r"^'(?=[-=+@\t\r])")  # The tool keeps spreadsheets from running such text.


class Table(List[Dict[str, Any]]):
    """A list of rows, each a dict, that `pandas.DataFrame` takes. `table["name"]` is a column."""

    def __init__(self, columns: Sequence[str], rows: Iterable[dict[str, Any]] = ()) -> None:
        super().__init__(rows)
        self.columns = list(columns)

    def __getitem__(self, key: Any) -> Any:
        if not isinstance(key, str):
            return super().__getitem__(key)
        if key not in self.columns:
            raise KeyError(f"no column {key!r}; there are {', '.join(self.columns)}")
        return [row.get(key) for row in self]

    def to_pandas(self) -> Any:
        """Returns a DataFrame, which has the columns even if there are no rows."""
        import pandas

        return pandas.DataFrame(self, columns=self.columns)


def _convert(cells: Sequence[str]) -> list[Any]:
    for pattern, kind in ((_INTEGER, int), (_REAL, float)):
        if all(pattern.fullmatch(cell) for cell in cells if cell):
            return [kind(cell) if cell else None for cell in cells]
    return [_GUARDED.sub("", cell) or None for cell in cells]


def read_table(path: Path) -> Table:
    """Reads a CSV file of the tool. A column has one type, and an empty cell is None."""
    with path.open(newline="", encoding="utf-8-sig", errors="replace") as file:
        names, *rows = [row for row in csv.reader(file) if row] or [[]]
    columns = [_convert(cells) for cells in zip(*rows)]
    return Table(names, (dict(zip(names, values)) for values in zip(*columns)))
