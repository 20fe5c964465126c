"""Time and peak memory on a large simulated study, with embeddings as wide as the default's."""

import argparse
import resource
import sys
from functools import partial

import numpy as np

from analysis.sec.classifiers import find_classifier
from analysis.sec.classifiers.split import Inputs, Split
from analysis.sec.prediction.regression import fit_vectors
from benchmarks.sec_data import cpu_seconds

WIDTHS = (11_520, 9_216)
CLASSES = 50


def simulate(labels: np.ndarray) -> Inputs:
    random = np.random.default_rng(0)
    blocks = [np.empty((len(labels), width), np.float16) for width in WIDTHS]
    for block in blocks:
        centres = 0.1 * random.standard_normal((CLASSES, block.shape[1]), np.float32)
        for row, label in enumerate(labels):
            block[row] = centres[label] + random.standard_normal(block.shape[1], np.float32)
    vectors = random.binomial(12, random.beta(0.3, 2, (CLASSES, 20))[labels]).astype(float)
    return Inputs([vectors], blocks)


def report(name: str, seconds: float) -> None:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    gigabytes = peak / (1e9 if sys.platform == "darwin" else 1e9 / 1024)
    print(f"{name}: {seconds:.0f} s of CPU for one fold, peak so far {gigabytes:.2f} GB")


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("--clips", type=int, default=20_000)
    arguments.add_argument("--classifiers", nargs="+", default=["best", "svm"])
    options = arguments.parse_args()
    rows = np.arange(options.clips)
    labels, folds = rows % CLASSES, rows // CLASSES % 5
    inputs, train, test = simulate(labels), rows[folds > 0], rows[folds == 0]
    known = inputs.take(train)
    fit = partial(fit_vectors, known.audio, known.vectors[0], labels[train], folds[train], 12, 0)
    report("predictor", cpu_seconds(fit)[0])
    split = Split(known, inputs.take(test), labels[train], folds[train], 0)
    for name in options.classifiers:
        report(name, cpu_seconds(partial(find_classifier(name), split))[0])


if __name__ == "__main__":
    main()
