# SPDX-License-Identifier: GPL-2.0-only
"""What runs a controller or a set-up script for `run p4`. Its other side is helper/p4/control."""
