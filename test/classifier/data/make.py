#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only
"""Trains the tests' models, and writes them here with their frameworks' own answers.

Needs scikit-learn, skl2onnx, XGBoost, LightGBM and onnxmltools. The data is made up.
traffic.pcap and labels.csv come from `examples/classifier/capture.py traffic.pcap labels.csv 40 3`.
"""

from pathlib import Path
from typing import Any

import lightgbm
import numpy
import onnxmltools
import xgboost
from onnxmltools.convert.common.data_types import FloatTensorType
from onnxmltools.convert.xgboost.operator_converters.XGBoost import convert_xgboost
from skl2onnx import to_onnx, update_registered_converter
from skl2onnx.common.shape_calculator import calculate_linear_classifier_output_shapes
from sklearn import compose, datasets, ensemble, linear_model, neural_network, preprocessing, tree
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

HERE = Path(__file__).parent
TRAINED, TRIED = 1500, 300


def write_table(name: str, header: list[str], rows: Any) -> None:
    lines = [header, *([str(cell) for cell in row] for row in rows)]
    (HERE / name).write_text("".join(",".join(line) + "\n" for line in lines))


def save(name: str, model: Any, example: Any) -> None:
    if name.endswith(".json"):
        model.save_model(HERE / name)
        return
    if name.endswith(".txt"):
        model.booster_.save_model(HERE / name)
        return
    shape = [("x", FloatTensorType([None, example.shape[1]]))]
    if isinstance(model, xgboost.XGBClassifier):
        graph = onnxmltools.convert_xgboost(model, initial_types=shape)
    elif isinstance(model, lightgbm.LGBMClassifier):
        graph = onnxmltools.convert_lightgbm(model, initial_types=shape)
    else:
        versions = {"": 18, "ai.onnx.ml": 3}
        graph = to_onnx(model, example.astype(numpy.float32), target_opset=versions)
    (HERE / name).write_bytes(graph.SerializeToString())


def main() -> None:
    real, three = datasets.make_classification(
        TRAINED + TRIED, 8, n_informative=6, n_redundant=0, n_classes=3, random_state=1
    )
    whole = numpy.round(preprocessing.minmax_scale(real) * 65535).astype(int)
    real = numpy.round(real * [1, 10, 0.1, 1e4, 1, 1, 1, 1], 3)
    holes = numpy.where(numpy.random.default_rng(1).random(real.shape) < 0.1, numpy.nan, real)
    few = numpy.abs(numpy.round(preprocessing.scale(real) * 3 + 1)).astype(int)
    sets = {"whole.csv": whole, "real.csv": real, "holes.csv": holes, "few.csv": few}
    two, six = three % 2, three * 2 + (whole[:, 0] > 30000)
    words, sparse = numpy.array(["bulk", "chat", "flood"])[three], numpy.array([-3, 7, 100])[three]
    scaler = preprocessing.StandardScaler
    four = compose.ColumnTransformer([("scaled", scaler(), [0, 2, 4, 6])])
    forest: Any = ensemble.RandomForestClassifier
    boosted: Any = {"n_estimators": 4, "max_depth": 3, "random_state": 1}
    network: Any = {"solver": "lbfgs", "max_iter": 2000, "random_state": 1}
    mlp = neural_network.MLPClassifier
    single = tree.DecisionTreeClassifier(max_depth=5, random_state=1)
    logistic = linear_model.LogisticRegression()
    descent = linear_model.SGDClassifier("log_loss", random_state=1)
    zeros: Any = {"zero_as_missing": True, "verbose": -1, **boosted}
    encoder = preprocessing.OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    hot = compose.ColumnTransformer([("hot", encoder, [0, 1, 2])], remainder="passthrough")
    update_registered_converter(
        xgboost.XGBClassifier,
        "XGBoostXGBClassifier",
        calculate_linear_classifier_output_shapes,
        convert_xgboost,
        options={"nocl": [True, False], "zipmap": [True, False]},
    )
    cases = {
        "tree.onnx": ("whole.csv", sparse, single),
        "forest.onnx": ("whole.csv", words, forest(7, max_depth=5, random_state=1)),
        "votes.onnx": ("whole.csv", two, forest(4, max_samples=40, random_state=1)),
        "scaled.onnx": ("real.csv", six, make_pipeline(scaler(), forest(**boosted))),
        "gradient.onnx": ("whole.csv", two, ensemble.GradientBoostingClassifier(**boosted)),
        "xgboost.onnx": ("whole.csv", two, xgboost.XGBClassifier(**boosted)),
        "xgboost.json": ("holes.csv", three, xgboost.XGBClassifier(**boosted)),
        "lightgbm.onnx": ("holes.csv", three, lightgbm.LGBMClassifier(verbose=-1, **boosted)),
        "linear.onnx": ("real.csv", two, make_pipeline(scaler(), logistic)),
        "ridge.onnx": ("whole.csv", six, linear_model.RidgeClassifier()),
        "mlp.onnx": ("whole.csv", words, make_pipeline(four, mlp((4,), **network))),
        "tanh.onnx": ("real.csv", two, make_pipeline(scaler(), mlp((5,), "tanh", **network))),
        "svm2.onnx": ("real.csv", two, make_pipeline(scaler(), SVC(kernel="linear"))),
        "svm3.onnx": ("real.csv", words, make_pipeline(scaler(), SVC(kernel="linear"))),
        "sgd.onnx": ("real.csv", words, make_pipeline(scaler(), descent)),
        "zeros.json": ("few.csv", three, xgboost.XGBClassifier(missing=0, **boosted)),
        "zeros.onnx": ("few.csv", three, lightgbm.LGBMClassifier(**zeros)),
        "zeros.txt": ("few.csv", three, lightgbm.LGBMClassifier(**zeros)),
        "lightgbm.txt": ("holes.csv", two, lightgbm.LGBMClassifier(verbose=-1, **boosted)),
        "categories.txt": ("few.csv", three, lightgbm.LGBMClassifier(verbose=-1, **boosted)),
        "hot.onnx": ("few.csv", words, make_pipeline(hot, forest(**boosted))),
        "ties.onnx": ("few.csv", three, make_pipeline(scaler(), xgboost.XGBClassifier(**boosted))),
    }
    answers = []
    for name, (data, labels, model) in cases.items():
        count = 100 if name.startswith("svm") else TRAINED  # its file holds samples
        more = {"categorical_feature": [0, 1, 2]} if name == "categories.txt" else {}
        model.fit(sets[data][:count], labels[:count], **more)
        save(name, model, sets[data][:1])
        answers.append([name, data, " ".join(map(str, model.predict(sets[data][TRAINED:])))])
    regressor = neural_network.MLPRegressor(hidden_layer_sizes=(2,), **network)
    save("regressor.onnx", regressor.fit(real[:20], two[:20]), real[:1])
    write_table("answers.csv", ["model", "samples", "classes"], answers)
    for name, rows in sets.items():
        write_table(name, [f"x{i}" for i in range(8)], rows[TRAINED:])


if __name__ == "__main__":
    main()
