"""The scales that a task's answers lie on, and the dimensions of the vectors made from them."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from analysis.protocol import MAX_SCORE
from analysis.tasks.task import PAPER, Column

PAPER_SCALE = (0, MAX_SCORE)

Columns = Sequence[Column | str]
"""A task's columns. A name alone stands for an action that is scored from 0 to 4."""


class Dimension(NamedTuple):
    """One value of a vector: an item, or one choice, which scores 1 if it is chosen and else 0."""

    name: str
    block: str
    low: int
    high: int

    @property
    def rest(self) -> int:
        """The score that says least: the scale's bottom or, if it has negative scores, its 0."""
        return min(max(self.low, 0), self.high)

    def share(self, mean: float) -> float:
        """From 0 at the bottom of the scale to 1 at its top."""
        return (mean - self.low) / (self.high - self.low)

    def strength(self, mean: float) -> float:
        """From 0 at rest to 1 at the furthest end, or to -1 if that is below."""
        return (mean - self.rest) / max(self.high - self.rest, self.rest - self.low)


def as_columns(actions: Columns) -> list[Column]:
    grid = PAPER.columns[0]._replace(meaning="")
    return [grid._replace(name=each) if isinstance(each, str) else each for each in actions]


def names_of(actions: Columns) -> list[str]:
    return [each if isinstance(each, str) else each.name for each in actions]


def on_paper_scale(actions: Columns) -> bool:
    return all(isinstance(each, str) or each.block.scale == PAPER_SCALE for each in actions)


def by_block(actions: Columns) -> dict[str, list[Column]]:
    found: dict[str, list[Column]] = {}
    for column in as_columns(actions):
        found.setdefault(column.block.name, []).append(column)
    return found


def dimensions(actions: Columns) -> list[Dimension]:
    return [each for column in as_columns(actions) for each in _dimensions(column)]


@lru_cache(maxsize=1024)
def _dimensions(column: Column) -> list[Dimension]:
    block = column.block
    if block.scale:
        return [Dimension(column.name, block.name, *block.scale)]
    return [Dimension(f"{block.name}: {choice}", block.name, 0, 1) for choice in block.choices]


def five_levels(column: Column) -> list[int]:
    """For each point of a scale, the nearest of the paper's five scores."""
    points = len(column.answers)
    if points <= MAX_SCORE:
        return [round(step * MAX_SCORE / (points - 1)) for step in range(points)]
    return [int((step + 0.5) * (MAX_SCORE + 1) / points) for step in range(points)]
