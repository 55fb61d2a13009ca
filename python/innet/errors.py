# SPDX-License-Identifier: GPL-2.0-only
"""The tool's errors, with its own messages."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .results import Run


class Error(Exception):
    """Any failure of the tool. As itself: it is missing, has crashed or was killed."""


class InputError(Error):
    """A bad flag, file or design: exit status 2."""


class FitError(InputError):
    """A design that exceeds its device."""


class CheckError(Error):
    """A run that failed its own check: exit status 1. `run` has what it wrote, if anything."""

    run: Run | None = None


class ControlError(Error):
    """A switch refused what its controller asked for."""


class Notice(UserWarning):
    """What the tool says that is no error, such as that a flag has no effect."""
