# SPDX-License-Identifier: GPL-2.0-only
"""The examples that ./test.py runs in an ns-3 tree, as (command, run, run under valgrind)."""

cpp_examples = [
    ("innet-pisa-in-stock-script", "True", "True"),
    ("innet-learning-nic", "True", "False"),
    ("innet-qtaccel-network", "True", "True"),
    ("innet-switchml --elements=1000 --loss=0.01", "True", "True"),
    ("innet-p4", "True", "True"),
    ("innet-inference", "True", "False"),
    ("innet-controller", "True", "False"),
]
