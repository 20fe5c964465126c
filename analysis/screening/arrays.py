"""Ratings as arrays, and the sums over a clip's or a rater's ratings that the screens share."""

from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from analysis.protocol import MAX_SCORE
from analysis.tasks.scales import Columns, as_columns, five_levels
from analysis.vectors import score_array

# Keeps sums of weights above zero, so that no division needs a special case.
TINY = 1e-6
# Where a task has nothing but choices, this many of the commonest are compared.
MAX_CHOICES = 50


class Ratings(NamedTuple):
    """One row per rating. Clips and raters are numbered from 0, and `names` has the raters'."""

    scores: np.ndarray
    clips: np.ndarray
    raters: np.ndarray
    names: pd.Index

    @classmethod
    def of(cls, frame: pd.DataFrame, actions: Columns) -> Self:
        # Nobody may be their own peer.
        frame = frame.drop_duplicates(["rater", "filename"], keep="last")
        raters, names = pd.factorize(frame["rater"])
        clips, _ = pd.factorize(frame["filename"])
        return cls(score_array(frame, actions), clips, raters, pd.Index(names, name="rater"))

    def on_five_levels(self, actions: Columns) -> Self:
        """The scales' scores, brought to 0 to 4. With no scale, a 0 or a 4 for each choice."""
        columns = list(zip(as_columns(actions), self.scores.T, strict=True))
        levels = [np.array(five_levels(c), np.int8)[steps] for c, steps in columns if c.block.scale]
        if not levels:
            counts = {
                (at, step): count
                for at, (column, steps) in enumerate(columns)
                for step, count in enumerate(np.bincount(steps, minlength=len(column.answers)))
            }
            common = sorted(counts, key=counts.__getitem__, reverse=True)[:MAX_CHOICES]
            levels = [np.int8(MAX_SCORE) * (self.scores[:, at] == step) for at, step in common]
        return self._replace(scores=np.column_stack(levels))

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
