#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only
"""Trains flows.nesoi, and writes flows-weights.json and flows-samples.csv beside this script.

The packets are made up here, and so are their labels: this shows the tool, not a real detector.
Needs Debian's python3-sklearn.
"""

import json
import random
from pathlib import Path

from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler

COLUMNS = ["totalLen", "ttl", "dstPort", "window", "label"]
BULK, INTERACTIVE, SCAN = range(3)


def make_packet(rng: random.Random, label: int) -> list[int]:
    """Returns the features of one packet. The classes overlap, as real ones do."""
    ttl = rng.choice([64, 128]) - rng.randint(2, 20)
    if label == BULK:
        length = rng.randint(900, 1500) if rng.random() < 0.9 else rng.randint(40, 900)
        return [length, ttl, rng.choice([80, 443, 873, 2049]), rng.randint(20000, 65535)]
    if label == INTERACTIVE:
        length = min(40 + int(rng.expovariate(1 / 120)), 1500)
        return [length, ttl, rng.choice([22, 443, 3389, 5900]), rng.randint(500, 40000)]
    ttl = rng.choice([ttl, rng.randint(235, 253)])
    return [rng.randint(40, 60), ttl, rng.randint(1, 30000), rng.choice([1024, 2048, 4096])]


def main() -> None:
    """Trains on 3,000 packets, and keeps 300 others as samples."""
    rng = random.Random(1)
    labels = [rng.randrange(3) for _ in range(3300)]
    packets = [make_packet(rng, label) for label in labels]
    scaler = StandardScaler().fit(packets[300:])
    model = MLPClassifier((6,), learning_rate_init=0.01, max_iter=500, random_state=1)
    model.fit(scaler.transform(packets[300:]), labels[300:])
    print("accuracy on the samples:", model.score(scaler.transform(packets[:300]), labels[:300]))

    # The switches read raw fields, so the scaler is folded into the first layer.
    weights = [matrix.T for matrix in model.coefs_]
    biases = list(model.intercepts_)
    weights[0] = weights[0] / scaler.scale_
    biases[0] = biases[0] - weights[0] @ scaler.mean_
    layers = [{"weights": w.tolist(), "bias": b.tolist()} for w, b in zip(weights, biases)]

    folder = Path(__file__).parent
    text = json.dumps({"format": 1, "layers": layers}, indent=1)
    (folder / "flows-weights.json").write_text(text + "\n")
    rows = [",".join(map(str, [*packet, label])) for packet, label in zip(packets[:300], labels)]
    (folder / "flows-samples.csv").write_text("\n".join([",".join(COLUMNS), *rows]) + "\n")


if __name__ == "__main__":
    main()
