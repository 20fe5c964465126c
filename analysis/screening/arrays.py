"""Ratings as arrays, and the sums over a clip's or a rater's ratings that the screens share."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from analysis.vectors import score_array

# Keeps sums of weights above zero, so that no division needs a special case.
TINY = 1e-6


class Ratings(NamedTuple):
    """One row per rating. Clips and raters are numbered from 0, and `names` has the raters'."""

    scores: np.ndarray
    clips: np.ndarray
    raters: np.ndarray
    names: pd.Index

    @classmethod
    def of(cls, frame: pd.DataFrame, actions: Sequence[str]) -> Self:
        # Nobody may be their own peer.
        frame = frame.drop_duplicates(["rater", "filename"], keep="last")
        raters, names = pd.factorize(frame["rater"])
        clips, _ = pd.factorize(frame["filename"])
        return cls(score_array(frame, actions), clips, raters, pd.Index(names, name="rater"))

    def varied(self) -> np.ndarray:
        """For each rater, whether they gave more than one answer."""
        sample = np.empty(len(self.names), dtype=int)
        sample[self.raters] = np.arange(len(self.raters))
        changed = (self.scores != self.scores[sample[self.raters]]).any(axis=1)
        return np.bincount(self.raters, changed) > 0


def of_others(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """For each rating, the sum over the other ratings of its group."""
    return np.bincount(groups, values)[groups] - values


def rows_of_others(rows: np.ndarray, groups: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """For each rating, the weighted sum of the other rows of its group."""
    others = sums(rows, groups, weight)[groups]
    others -= weight.astype(rows.dtype)[:, None] * rows
    return others


def sums(rows: np.ndarray, groups: np.ndarray, weight: np.ndarray) -> np.ndarray:
    return csr_array((weight.astype(rows.dtype), (groups, np.arange(len(rows))))) @ rows


def dot(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", left, right)
