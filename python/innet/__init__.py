# SPDX-License-Identifier: GPL-2.0-only
"""innet-ml from Python: runs and sweeps, Gymnasium environments, and controllers for switches.

Only `Env` and `fit` need Gymnasium, with its NumPy.
"""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING

from .errors import CheckError, ControlError, Error, FitError, InputError, Notice

if TYPE_CHECKING:
    from .commands import check, export, flags, run, sweep
    from .control.messages import Digest, Entry
    from .control.switch import Switch
    from .env import Env as Env, Transition as Transition  # noqa: F401
    from .fitting import fit as fit  # noqa: F401
    from .policy import Policy
    from .results import Check, Export, Run, Sweep
    from .table import Table

# `from innet import *` leaves out what needs another package.
__all__ = [
    "Check", "CheckError", "ControlError", "Digest", "Entry", "Error", "Export", "FitError",
    "InputError", "Notice", "Policy", "Run", "Sweep", "Switch", "Table", "check", "export", "flags",
    "run", "sweep",
]

# Each is imported at its first use, since a controller starts once for every run of a sweep.
_MODULES = {
    "commands": ("check", "export", "flags", "run", "sweep"),
    "control.messages": ("Digest", "Entry"),
    "control.switch": ("Switch",),
    "env": ("Env", "Transition"),
    "fitting": ("fit",),
    "policy": ("Policy",),
    "results": ("Check", "Export", "Run", "Sweep"),
    "table": ("Table",),
}


def _load(name: str) -> object:
    for module, names in _MODULES.items():
        if name in names:
            try:
                return getattr(importlib.import_module("." + module, __name__), name)
            except ModuleNotFoundError as error:
                raise ModuleNotFoundError(
                    f"innet.{name} needs the package {error.name}, which this Python lacks; "
                    f"install it with pip or conda", name=error.name) from None
    raise AttributeError(f"module 'innet' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__


if not TYPE_CHECKING:  # A checker would take any misspelt name for a good one.
    __getattr__ = _load
