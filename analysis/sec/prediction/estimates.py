"""What a model says about some sounds."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from analysis.sec.ranges import Ranges, at_rest


class Estimates(NamedTuple):
    vectors: np.ndarray
    uncertainty: np.ndarray  # the expected root-mean-square difference from raters' vector
    unfamiliar: np.ndarray

    @classmethod
    def empty(cls, count: int, actions: int) -> "Estimates":
        return cls(np.zeros((count, actions)), np.zeros(count), np.zeros(count, bool))

    def peak(self) -> tuple[np.ndarray, float, bool]:
        """One estimate for a recording, from those for its stretches.

        Raters say what produced "at least part" of a sound, so each action keeps its highest score.
        """
        return self.vectors.max(axis=0), self.uncertainty.max(), self.unfamiliar.mean() >= 0.5


def describe(vector: np.ndarray, actions: Sequence[str], top: float, ranges: Ranges = ()) -> str:
    """A few words, such as "tapping, some scraping". `top` is the highest possible value."""
    rest = at_rest(len(actions), top, ranges)
    vector = (vector - rest) * (top / np.maximum(top - rest, 1e-9))
    words = [
        actions[index] if vector[index] >= 0.4 * top else f"some {actions[index]}"
        for index in np.argsort(-vector, kind="stable")[:3]
        if vector[index] >= 0.2 * top
    ]
    return ", ".join(words) or "no clear action"
