# SPDX-License-Identifier: GPL-2.0-only
"""Each worker sums a matrix with the others', and checks the result."""

import sys

import numpy
import switchml

me = switchml.worker()
matrix = numpy.arange(-500, 500, dtype=numpy.int32).reshape(20, 50)
total = switchml.allreduce(matrix * (me.rank + 1))
right = numpy.array_equal(total, matrix * (me.workers * (me.workers + 1) // 2))
# One write, so that workers which share a terminal do not break into each other's line.
sys.stdout.write(f"{'PASS' if right else 'FAIL'}: rank {me.rank} of {me.workers}\n")
sys.exit(0 if right else 1)
