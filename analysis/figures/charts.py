"""One function for each kind of figure that the console and the reports have in common."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.colors import PowerNorm

from analysis.figures.drawing import COLOURS, MAX_LABELS, Drawing, canvas, styled, ticks

Ends = Sequence[tuple[float, float]]
"""The bottom and top of each value's scale."""

MARKERS = "os^Dv<>P"
MAX_CELLS = 2000  # more are drawn as one picture, which a viewer opens much faster
OWN_SCALE = "each on its own scale"


@styled()
def bars(values: Mapping[str, float | None], label: str, *, of: str, ends: Ends = ()) -> Drawing:
    """A bar for each value. `of` says what the names are, and None is a value that is missing."""
    figure, axes = canvas(6 + _room_for(values), 1.1 + 0.22 * min(len(values), MAX_LABELS))
    numbers = np.array(list(values.values()), float)
    is_mixed = len(set(ends)) > 1
    lengths = np.nan_to_num(_shares(numbers, ends) if is_mixed else numbers)
    axes.barh(range(len(values)), lengths, color=COLOURS[0])
    axes.set_yticks(*ticks(values))
    axes.set(xlabel=label, ylim=(len(values) - 0.4, -0.6))
    if is_mixed:
        axes.set_xticks([0, 1], ["bottom", "top"])
        axes.set(xlabel=f"{label}, {OWN_SCALE}", xlim=(0, 1))
    elif ends:
        axes.set(xlim=ends[0])
    if not is_mixed and (numbers == numbers.round()).all():
        axes.locator_params("x", integer=True)
    if axes.get_xlim()[0] < 0:
        axes.axvline(0, color="black", linewidth=0.8)
    written = ["not scored" if np.isnan(each) else f"{round(each, 2):z,.10g}" for each in numbers]
    beside = axes.secondary_yaxis("right")
    beside.set_ticks(*ticks(written))
    beside.tick_params(length=0)
    beside.spines[:].set_visible(False)
    return Drawing(figure, [of, label], list(values.items()))


@styled()
def heat_map(table: pd.DataFrame, label: str, *, ends: Ends, gamma: float = 1) -> Drawing:
    """`ends` are those of the columns. A `gamma` below 1 brings out small values."""
    rows, columns = (min(size, MAX_LABELS) for size in table.shape)
    figure, axes = canvas(
        3.5 + _room_for(table.index) + min(0.22 * columns, 2 + 0.15 * columns),
        1.8 + _room_for(table.columns) + 0.17 * rows,
    )
    values, is_mixed = table.to_numpy(float), len(set(ends)) > 1
    cells = axes.pcolormesh(
        _shares(values, ends) if is_mixed else values,
        cmap="Blues",
        norm=PowerNorm(gamma, *((0, 1) if is_mixed else ends[0])),
        rasterized=values.size > MAX_CELLS,
    )
    for axis, names in ((axes.xaxis, table.columns), (axes.yaxis, table.index)):
        places, shown = ticks(names)
        axis.set_ticks(np.add(places, 0.5), shown, fontsize=8)
    axes.invert_yaxis()
    axes.set(xlabel=table.columns.name, ylabel=table.index.name)
    axes.set_facecolor("#bbbbbb")  # where a value is missing
    axes.tick_params(length=0)
    axes.tick_params("x", labelrotation=90)
    axes.spines[:].set_visible(False)
    key = figure.colorbar(cells, label=label, shrink=0.5 if rows > 20 else 1)
    if is_mixed:
        key.set_ticks([0, 1], labels=["bottom", "top"])
        key.set_label(f"{label},\n{OWN_SCALE}")
    return Drawing(figure, [table.index.name, *table.columns], list(table.itertuples(name=None)))


@styled()
def clusters(points: pd.DataFrame) -> Drawing:
    """`points` has each clip's filename, cluster, x and y."""
    figure, axes = canvas(9, 7)
    groups, size = points.groupby("cluster"), 40 if len(points) < 300 else 12
    marks = [
        axes.scatter(each["x"], each["y"], s=size, c=colour, marker=marker, linewidths=0, alpha=0.8)
        for (_, each), colour, marker in zip(groups, COLOURS, MARKERS, strict=False)
    ]
    names = [f" {name} ({len(group)} clips)" for name, group in groups]
    scale = (48 / size) ** 0.5
    figure.legend(
        marks, names, loc="outside lower center", ncols=2, frameon=False, markerscale=scale
    )
    axes.invert_yaxis()  # as on the console's page
    axes.set_axis_off()
    header = ["filename", "cluster", "x", "y"]
    return Drawing(figure, header, points[header].to_numpy().tolist())


@styled()
def lanes(steps: pd.DataFrame, top: float) -> Drawing:
    """A lane for each column after `start` and `end`, which are in seconds."""
    actions = list(steps.columns[2:])
    figure, axes = canvas(9, 1.1 + 0.25 * len(actions))
    edges = [*steps["start"], steps["end"].iloc[-1]]
    for lane, action in enumerate(actions):
        floor = lane + 0.45
        heights = floor - 0.9 * steps[action] / top
        axes.stairs(heights, edges, baseline=floor, fill=True, color=COLOURS[0])
        axes.axhline(floor, color="#dddddd", linewidth=0.5)
    axes.set_yticks(*ticks(actions))
    axes.set(xlim=(0, edges[-1]), ylim=(len(actions) - 0.5, -0.5), xlabel="Seconds")
    axes.set_ylabel(f"Each from 0 to {top:g}")
    return Drawing(figure, list(steps.columns), steps.to_numpy().tolist())


def _room_for(names: Iterable[str]) -> float:
    """In inches, for the longest."""
    return 0.075 * max(map(len, ticks(names)[1]), default=0)


def _shares(values: np.ndarray, ends: Ends) -> np.ndarray:
    low, high = np.array(ends, float).T
    return (values - low) / (high - low)
