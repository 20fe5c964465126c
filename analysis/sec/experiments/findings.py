"""The paper's further findings, asked of any study. All accuracies here are the linear SVM's."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.decomposition import PCA

from analysis.sec.classifiers.split import Inputs
from analysis.sec.experiments.accuracy import Benchmark, cross_validate
from analysis.sec.experiments.task import Task
from analysis.sec.features.nystrom import project_to_span
from analysis.sec.features.scaling import take

CUT_WIDTHS = (512, 20)
# A class scores high on an action from this share of the scale.
HIGH_SHARE = 0.25


def findings(result: Benchmark) -> dict[str, Any]:
    """Every finding that can be had from the kinds of feature that the benchmark used."""
    task = result.task
    found: dict[str, Any] = {}
    if task.several:  # the paper's questions are about one class for each clip
        return found
    embedded = result.uses("ae")
    if embedded:
        found["cut_embeddings"] = _cut_embeddings(result)
    if task.rated:
        found |= {
            "binary": _binary(result, ["av", "av+ae"] if embedded else ["av"]),
            "non_zero": _non_zero(task),
            "without_classes": _without_classes(result, ["av", "ae"] if embedded else ["av"]),
            "actions": _contributions(result),
        }
    return found


def _accuracy(task: Task, inputs: Sequence[Inputs], step: str) -> float:
    predicted = cross_validate(task, inputs, ["svm"], step)["svm"]
    return float((predicted == task.labels)[task.tested].mean())


def _baseline(result: Benchmark, features: str) -> float:
    if (features, "svm") in result.predictions:
        return result.accuracy((features, "svm"))
    return _accuracy(result.task, result.task.inputs(features), f"Classifying by {features}")


def _non_zero(task: Task) -> dict[str, Any]:
    counts = np.count_nonzero(task.av, axis=1)
    return {"mean": float(counts.mean()), "clips_by_count": np.bincount(counts).tolist()}


def _binary(result: Benchmark, sets: list[str]) -> list[dict[str, Any]]:
    task = result.task
    cut = [(task.av >= task.top / 2).astype(float)]
    return [
        {
            "features": features,
            "graded": _baseline(result, features),
            "binary": _accuracy(
                task, [each._replace(vectors=cut) for each in task.inputs(features)], "Binary AVs"
            ),
        }
        for features in sets
    ]


def _cut_embeddings(result: Benchmark) -> list[dict[str, Any]]:
    """Accuracy with fewer embedding values: a random choice of them, or principal components."""
    task = result.task
    values = sum(block.shape[1] for block in task.ae)
    full = _baseline(result, "ae")
    rows = [{"values": values, "random": full, "components": full}]
    widths = [width for width in CUT_WIDTHS if width < values]
    components = [_components(task, *split) for split in task.splits] if widths else []
    starts = np.cumsum([0, *(block.shape[1] for block in task.ae)])
    for width in widths:
        drawn = np.random.default_rng(task.seed).choice(values, width, replace=False)
        kept = [
            block[:, drawn[(drawn >= start) & (drawn < start + block.shape[1])] - start]
            for block, start in zip(task.ae, starts, strict=False)
        ]
        random = task.in_every_fold(Inputs(audio=[np.hstack(kept)]))
        # Given as vectors, because standardising would blow up the minor components.
        main = [Inputs(vectors=[each[:, :width]]) for each in components]
        step = f"Embeddings cut to {width} values"
        by_chance, by_components = (_accuracy(task, each, step) for each in (random, main))
        rows.append({"values": width, "random": by_chance, "components": by_components})
    return rows


def _components(task: Task, train: np.ndarray, test: np.ndarray) -> np.ndarray:
    known, new = project_to_span(take(task.ae, train), take(task.ae, test), task.seed)
    count = min(max(CUT_WIDTHS), *known.shape)
    analysis = PCA(count, svd_solver="covariance_eigh")
    rows = np.empty((len(task.labels), count))
    rows[train], rows[test] = analysis.fit_transform(known), analysis.transform(new)
    return rows


def _without_classes(result: Benchmark, sets: list[str]) -> dict[str, Any] | None:
    """Accuracy without the classes that share one action, as the paper's animals share calling."""
    task = result.task
    actions = list(task.dataset.actions)
    profiles = pd.DataFrame(task.av, columns=actions).groupby(task.classes[task.labels]).mean()
    action = "calling" if "calling" in actions else profiles.idxmax(axis=1).mode()[0]
    scores = profiles[action].sort_values(ascending=False)
    dropped = scores.index[scores >= HIGH_SHARE * task.top].tolist()
    kept = ~np.isin(task.classes[task.labels], dropped)
    if not dropped or len(task.classes) - len(dropped) < 2 or len(set(task.folds[kept])) < 2:
        return None
    rest = task.only(kept)
    results = [
        {
            "features": features,
            "all": _baseline(result, features),
            "without": _accuracy(rest, rest.inputs(features), f"Without the {action} classes"),
        }
        for features in sets
    ]
    return {"action": action, "classes": dropped, "results": results}


def _contributions(result: Benchmark) -> list[dict[str, Any]]:
    """The accuracy that action vectors lose without each action, the greatest loss first."""
    task = result.task
    if len(task.dataset.actions) < 2:
        return []
    full = _baseline(result, "av")
    rows: list[dict[str, Any]] = []
    for index, action in enumerate(task.dataset.actions):
        inputs = task.in_every_fold(Inputs([task.as_input(np.delete(task.av, index, 1))]))
        rows.append({"action": action, "loss": full - _accuracy(task, inputs, f"Without {action}")})
    return sorted(rows, key=lambda row: row["loss"], reverse=True)
