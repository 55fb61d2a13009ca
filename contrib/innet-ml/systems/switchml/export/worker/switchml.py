# SPDX-License-Identifier: GPL-2.0-only
"""AllReduce of NumPy arrays through the switch. Build the library first, with make.

    import switchml
    total = switchml.allreduce(gradients)

The options are those of `switchml-bench --help`, from SWITCHML_OPTIONS or as arguments of Worker.
"""

import ctypes
import functools
import threading
import weakref
from pathlib import Path
from typing import Any

import numpy

_library = ctypes.CDLL(str(Path(__file__).resolve().with_name("libswitchml.so")))
_library.switchml_error.restype = ctypes.c_char_p
_library.switchml_open.restype = ctypes.c_void_p
_library.switchml_allreduce.restype = ctypes.c_bool
_library.switchml_allreduce.argtypes = [
    ctypes.c_void_p,
    ctypes.c_void_p,
    ctypes.c_size_t,
    ctypes.c_bool,
]
_library.switchml_close.argtypes = [ctypes.c_void_p]


def _require(result: Any) -> Any:
    if not result:
        raise RuntimeError(_library.switchml_error().decode(errors="replace"))
    return result


class Worker:
    """One worker of a job, such as Worker(rank=1, timeout_ms=50). It waits for the others."""

    def __init__(self, **options: object) -> None:
        words = [f"{name.replace('_', '-')}={value}".encode() for name, value in options.items()]
        place = (ctypes.c_uint32 * 2)()
        assignments = (ctypes.c_char_p * (len(words) + 1))(*words)
        self._handle = _require(_library.switchml_open(assignments, place))
        self._lock = threading.Lock()
        self.rank: int = place[0]
        self.workers: int = place[1]
        weakref.finalize(self, _library.switchml_close, self._handle)

    def allreduce(self, values: Any) -> Any:
        """Returns the sum of all workers' arrays of int32, uint32 or float32. Integers wrap."""
        sums = numpy.array(values, order="C")
        if sums.dtype not in (numpy.int32, numpy.uint32, numpy.float32):
            raise TypeError(f"the switch adds int32, uint32 or float32, not {sums.dtype}")
        floats = bool(sums.dtype == numpy.float32)
        with self._lock:
            _require(_library.switchml_allreduce(self._handle, sums.ctypes.data, sums.size, floats))
        return sums


@functools.cache
def worker() -> Worker:
    """Returns this process's worker, which SWITCHML_OPTIONS describes."""
    return Worker()


def allreduce(values: Any) -> Any:
    """Returns the sum of all workers' arrays, by this process's worker."""
    return worker().allreduce(values)
