"""The figures of a benchmark's report."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from analysis.figures import Drawing, bars, heat_map
from analysis.figures.drawing import COLOURS, canvas, styled


@styled()
def accuracies(
    results: pd.DataFrame, label: Callable[[str], str], key: str = "accuracy"
) -> Drawing:
    sets, classifiers = (results[column].unique().tolist() for column in ("features", "classifier"))
    figure, axes = canvas(9, 1.4 + len(sets) * (0.15 + 0.17 * len(classifiers)))
    height = 0.8 / len(classifiers)
    for index, classifier in enumerate(classifiers):
        rows = results[results["classifier"] == classifier]
        places = rows["features"].map(sets.index) - 0.4 + height * (index + 0.5)
        axes.barh(
            places,
            100 * rows[key],
            height * 0.9,
            xerr=100 * rows["std"].astype(float).fillna(0),
            color=COLOURS[index],
            error_kw={"linewidth": 1},
            label=label(classifier),
        )
        if "paper" in rows:
            name = "the paper" if index == 0 else None
            style: dict[str, Any] = {"marker": "D", "s": 24, "c": "white", "edgecolors": "black"}
            axes.scatter(100 * rows["paper"].astype(float), places, zorder=3, label=name, **style)
    axes.set_yticks(range(len(sets)), [label(name) for name in sets])
    measure = "Accuracy (%)" if key == "accuracy" else "Mean average precision (%)"
    axes.set(xlim=(0, 100), ylim=(len(sets) - 0.5, -0.5), xlabel=measure, axisbelow=True)
    axes.grid(axis="x", color="#dddddd")
    figure.legend(loc="outside lower center", ncols=4, frameon=False)
    numbers = results.drop(columns=[name for name in results if name.startswith("fold_")])
    return Drawing(figure, list(numbers.columns), numbers.to_numpy().tolist())


def profiles(means: pd.DataFrame, top: float) -> Drawing:
    """Classes are ordered by their leading action, so that similar ones lie together."""
    values = means.to_numpy()
    means = means.iloc[np.lexsort([-values.max(axis=1), values.argmax(axis=1)])]
    return heat_map(means.rename_axis("Class"), "Mean score", ends=[(0, top)])


def contributions(actions: list[dict[str, Any]]) -> Drawing:
    losses = {row["action"]: 100 * row["loss"] for row in actions}
    return bars(losses, "Points of accuracy lost without the action", of="Action")


def confusion(truth: np.ndarray, predicted: np.ndarray, classes: np.ndarray) -> Drawing:
    counts = np.zeros((len(classes), len(classes)))
    np.add.at(counts, (truth, predicted), 1)
    shares = 100 * counts / counts.sum(axis=1, keepdims=True).clip(1)
    table = pd.DataFrame(shares, classes, classes).rename_axis(index="Class", columns="Taken for")
    # On a linear scale, the rare mistakes that matter here would not show.
    return heat_map(table, "% of the class's clips", ends=[(0, 100)], gamma=0.5)
