# SPDX-License-Identifier: GPL-2.0-only
"""A simulated switch under the names of bfrt_python, the shell of Tofino's driver."""
