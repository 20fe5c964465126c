"""The report's figures, each as the data URI of an SVG image."""

import base64
import io
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure

# Okabe and Ito's colours, which people with colour blindness can tell apart.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#555555", "#b8ad1a")
MARKERS = "os^Dv<>P"
MAX_LABELS = 80

styled = mpl.rc_context(
    {
        "axes.spines.right": False,
        "axes.spines.top": False,
        "font.family": "sans-serif",
        "font.sans-serif": ["DejaVu Sans", "Verdana"],
        "font.size": 9,
        "svg.fonttype": "none",  # the browser then finds a font for any script
        "svg.hashsalt": "actionvec",
        "text.parse_math": False,  # a class may be named with dollar signs
    }
)


@styled
def accuracies(results: pd.DataFrame, label: Callable[[str], str], key: str = "accuracy") -> str:
    sets, classifiers = (results[column].unique().tolist() for column in ("features", "classifier"))
    figure, axes = _figure(9, 1.1 + len(sets) * (0.15 + 0.17 * len(classifiers)))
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
    figure.legend(loc="outside upper center", ncols=4, frameon=False)
    return _uri(figure)


@styled
def profiles(means: pd.DataFrame, top: float) -> str:
    """Classes are ordered by their leading action, so that similar ones lie together."""
    values = means.to_numpy()
    means = means.iloc[np.lexsort([-values.max(axis=1), values.argmax(axis=1)])]
    figure, axes = _figure(9, 2 + 0.19 * min(len(means), MAX_LABELS))
    image = axes.imshow(means, cmap="Blues", vmin=0, vmax=top, aspect="auto", interpolation="none")
    _name_cells(axes, means.columns, means.index)
    figure.colorbar(image, label="Mean score", shrink=0.5 if len(means) > 20 else 1)
    return _uri(figure)


@styled
def clusters(points: pd.DataFrame) -> str:
    figure, axes = _figure(9, 7)
    groups = points.groupby("cluster")
    marks = [
        axes.scatter(group["x"], group["y"], s=12, c=colour, marker=marker, linewidths=0, alpha=0.8)
        for (_, group), colour, marker in zip(groups, COLOURS, MARKERS, strict=False)
    ]
    names = [f" {name} ({len(group)} clips)" for name, group in groups]
    figure.legend(marks, names, loc="outside lower center", ncols=2, frameon=False, markerscale=2)
    axes.set_axis_off()
    return _uri(figure)


@styled
def contributions(actions: list[dict[str, Any]]) -> str:
    figure, axes = _figure(9, 0.9 + 0.2 * len(actions))
    losses = [100 * row["loss"] for row in actions]
    axes.barh(range(len(actions)), losses, color=COLOURS[0])
    axes.set_yticks(range(len(actions)), [row["action"] for row in actions])
    axes.set(xlabel="Points of accuracy lost without the action", ylim=(len(actions) - 0.4, -0.6))
    axes.axvline(0, color="black", linewidth=0.8)
    return _uri(figure)


@styled
def confusion(truth: np.ndarray, predicted: np.ndarray, classes: np.ndarray) -> str:
    counts = np.zeros((len(classes), len(classes)))
    np.add.at(counts, (truth, predicted), 1)
    side = min(9.5, 3.5 + 0.15 * len(classes))
    figure, axes = _figure(side + 1, side)
    shares = 100 * counts / counts.sum(axis=1, keepdims=True).clip(1)
    # On a linear scale, the rare mistakes that matter here would not show.
    image = axes.imshow(shares, cmap="Blues", norm=PowerNorm(0.5, 0, 100), interpolation="none")
    _name_cells(axes, classes.tolist(), classes.tolist())
    axes.set(xlabel="Taken for", ylabel="Class")
    figure.colorbar(image, label="% of the class's clips", shrink=0.5)
    return _uri(figure)


def _figure(width: float, height: float) -> tuple[Figure, Axes]:
    figure = Figure((width, height), layout="constrained")
    return figure, figure.add_subplot()


def _name_cells(axes: Axes, columns: Sequence[str], rows: Sequence[str]) -> None:
    for axis, names in ((axes.xaxis, columns), (axes.yaxis, rows)):
        short = [name if len(name) <= 30 else f"{name[:29]}…" for name in names]
        shown = short if len(names) <= MAX_LABELS else []
        axis.set_ticks(range(len(shown)), shown, fontsize=8)
    axes.tick_params(length=0)
    axes.tick_params("x", labelrotation=90)
    axes.spines[:].set_visible(False)


def _uri(figure: Figure) -> str:
    buffer = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(buffer, format="svg", metadata={"Date": None})
    return f"data:image/svg+xml;base64,{base64.b64encode(buffer.getvalue()).decode()}"
