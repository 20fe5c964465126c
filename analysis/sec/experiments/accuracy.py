"""Cross-validated accuracy of feature sets and classifiers."""

import hashlib
import platform
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

import numpy as np

from analysis.errors import InputError
from analysis.progress import Progress, silent
from analysis.sec.classifiers import find_classifier
from analysis.sec.classifiers.split import Inputs, Split
from analysis.sec.dataset import Dataset
from analysis.sec.experiments.task import Task, feature_set
from analysis.sec.folds import inner_folds, splits

PACKAGES = ("actionvec", "librosa", "numpy", "scikit-learn", "scipy", "torch", "transformers")
RESAMPLES = 2000
MAX_SEED = 2**32 - 1


@dataclass(frozen=True)
class Benchmark:
    task: Task
    predictions: dict[tuple[str, str], np.ndarray]  # by features and classifier
    without_copies: "Benchmark | None" = None  # if identical audio lies in different folds

    def as_dict(self) -> dict[str, Any]:
        copies = [[self.task.filenames[row] for row in rows] for rows in self.task.copies]
        return {
            "results": [
                {"features": features, "classifier": classifier}
                | self._accuracy((features, classifier))
                for features, classifier in self.predictions
            ],
            "av_gains": self._gains(),
            "settings": self._settings(),
            "identical_across_folds": copies,
            "warnings": [self._warning(copies)] if copies else [],
        }

    def uses(self, *parts: str) -> bool:
        return any(set(parts) & set(features.split("+")) for features, _ in self.predictions)

    def accuracy(self, run: tuple[str, str]) -> float:
        return float((self.predictions[run] == self.task.labels).mean())

    def _accuracy(self, run: tuple[str, str]) -> dict[str, Any]:
        right = self.predictions[run] == self.task.labels
        by_fold = [float(right[test].mean()) for _, test in splits(self.task.folds)]
        fair = self.without_copies
        return {
            "accuracy": self.accuracy(run),
            **({"accuracy_without_copies": fair.accuracy(run)} if fair else {}),
            "fold_accuracies": by_fold,
            "std": float(np.std(by_fold, ddof=1)),
        }

    def _warning(self, copies: list[list[str]]) -> str:
        fair = self.without_copies
        return (
            f"{sum(map(len, copies)):,} clips are byte-identical to a clip in a different fold, "
            f"such as {' = '.join(copies[0][:3])}. A classifier is then tested on audio that it "
            "was trained on, which inflates its accuracy. "
        ) + (
            f"The accuracy without copies counts each of these sounds once, and is on "
            f"{len(fair.task.labels):,} clips. Every other figure includes the copies."
            if fair
            else "Without the copies, too few clips are left to measure an accuracy."
        )

    def _gains(self) -> list[dict[str, Any]]:
        """What action vectors add, wherever the same audio features were also run alone."""
        task, gains = self.task, []
        for (features, classifier), predicted in self.predictions.items():
            first, _, rest = features.partition("+")
            if first in ("av", "pav") and (rest, classifier) in self.predictions:
                before = self.predictions[rest, classifier] == task.labels
                change = (predicted == task.labels).astype(int) - before
                gains.append(
                    {"features": features, "over": rest, "classifier": classifier}
                    | paired_gain(change, task.sources, task.seed)
                )
        return gains

    def _settings(self) -> dict[str, Any]:
        task = self.task
        embedded = self.uses("ae", "pav")
        encoded = embedded and not task.embeddings
        digest = hashlib.sha256(repr((task.filenames, task.classes[task.labels].tolist())).encode())
        digest.update(task.folds.astype("<i8").tobytes())
        if task.rated:
            digest.update(task.av.tobytes())
        if encoded or self.uses("logmel"):
            digest.update("".join(task.dataset.audio[n].digest for n in task.filenames).encode())
        if embedded and task.embeddings:
            digest.update(task.ae[0].tobytes())
        versions = {
            found.name: found.version for name in PACKAGES for found in distributions(name=name)
        }
        return {
            "dataset": task.dataset.name,
            "clips": len(task.labels),
            "classes": len(task.classes),
            "folds": len(np.unique(task.folds)),
            "left_out": task.left_out,
            "seed": task.seed,
            "encoder": "+".join(encoder.name for encoder in task.encoders) if encoded else None,
            "embeddings": task.embeddings.name if embedded and task.embeddings else None,
            "data_sha256": digest.hexdigest(),
            "versions": {"python": platform.python_version(), **versions},
        }


def benchmark(
    dataset: Dataset,
    *,
    features: Sequence[str] | None = None,
    classifiers: Sequence[str] | None = None,
    encoder: str | None = None,
    embeddings: Path | None = None,
    cache: Path | None = None,
    seed: int = 0,
    progress: Progress = silent,
) -> Benchmark:
    """Every feature set with every classifier, all on the same clips and folds.

    By default the SVM runs on action vectors, on log-mel features if all clips have audio, and on
    embeddings if an encoder or a file of them is given.
    """
    if not 0 <= seed <= MAX_SEED:
        raise InputError(f"The seed must be a whole number from 0 to {MAX_SEED}.")
    if not features:
        features = ["av"]
        if all(name in dataset.audio for name in dataset.clips["filename"]):
            features += ["logmel", "av+logmel"]
        if encoder or embeddings:
            features += ["ae", "av+ae"]
    sets = list(dict.fromkeys(map(feature_set, features)))
    names = list(dict.fromkeys(name.strip().lower() for name in classifiers or ["svm"]))
    for name in names:
        find_classifier(name)
    rated = any(name.split("+")[0] in ("av", "pav") for name in sets)
    task = Task(dataset, rated, encoder, embeddings, cache, seed, progress)
    return run(task, dict.fromkeys(sets, names))


def run(task: Task, plan: dict[str, Sequence[str]]) -> Benchmark:
    """Run the classifiers that the plan gives for each feature set."""
    # Features come first, so that a missing file ends the run before hours of training.
    inputs = {features: task.inputs(features) for features in plan}
    predictions: dict[tuple[str, str], np.ndarray] = {}
    for features, classifiers in plan.items():
        found = cross_validate(task, inputs[features], classifiers, f"Classifying by {features}")
        predictions |= {(features, name): found[name] for name in classifiers}
    if task.copies:
        with suppress(InputError):  # too few clips are left, which the result's warning says
            return Benchmark(task, predictions, run(task.without_copies(), plan))
    return Benchmark(task, predictions)


def cross_validate(
    task: Task, inputs: Sequence[Inputs], classifiers: Sequence[str], step: str
) -> dict[str, np.ndarray]:
    """Each classifier's label for each clip, given when that clip's fold was held out."""
    predictions = {name: np.empty_like(task.labels) for name in classifiers}
    for done, ((train, test), given) in enumerate(zip(splits(task.folds), inputs, strict=True)):
        task.progress(step, done, len(inputs))
        seen, labels = np.unique(task.labels[train], return_inverse=True)
        folds = inner_folds(task.folds[train])
        split = Split(given.take(train), given.take(test), labels, folds, task.seed)
        for name in classifiers:
            predictions[name][test] = seen[find_classifier(name)(split) if len(seen) > 1 else 0]
    task.progress(step, len(inputs), len(inputs))
    return predictions


def paired_gain(change: np.ndarray, groups: np.ndarray, seed: int) -> dict[str, Any]:
    """The mean of a change for each clip, with a 95% bootstrap interval.

    Whole source recordings are resampled, since their clips tend to fail together.
    """
    codes = np.unique(groups, return_inverse=True)[1]
    sums, sizes = np.bincount(codes, change), np.bincount(codes)
    random = np.random.default_rng(seed)
    draws = (random.integers(len(sizes), size=len(sizes)) for _ in range(RESAMPLES))
    means = [sums[draw].sum() / sizes[draw].sum() for draw in draws]
    return {"gain": float(change.mean()), "interval": np.quantile(means, [0.025, 0.975]).tolist()}
