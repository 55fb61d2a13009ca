#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only
"""Trains a forest on what the switch computes: train-forest.py features.csv FILE.onnx

Needs scikit-learn and skl2onnx.
"""

import sys
from pathlib import Path

import numpy
from skl2onnx import to_onnx
from sklearn.ensemble import RandomForestClassifier

if len(sys.argv) != 3:
    sys.exit(__doc__)
table = numpy.loadtxt(sys.argv[1], dtype=str, delimiter=",", quotechar='"', skiprows=1)
features, labels = table[:, :-1].astype(numpy.float32), table[:, -1]
forest = RandomForestClassifier(n_estimators=7, max_depth=5, random_state=1).fit(features, labels)
Path(sys.argv[2]).write_bytes(to_onnx(forest, features[:1]).SerializeToString())
