"""From a frame of ratings to action vectors.

A frame holds answers as raters gave them: a number on the item's own scale, or a choice's text.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.errors import InputError
from analysis.protocol import ACTION_NAMES, RATERS_PER_CLIP
from analysis.tasks.scales import Columns, as_columns, dimensions

GAP = -1


class Totals(NamedTuple):
    """Each has a row for each clip, and all but `ratings` a column for each dimension."""

    ratings: pd.Series
    counts: pd.DataFrame
    sums: pd.DataFrame
    squares: pd.DataFrame


def score_array(
    ratings: pd.DataFrame, actions: Columns = ACTION_NAMES, *, gaps: bool = False
) -> np.ndarray:
    """The answers' steps as a (ratings, actions) array, refusing what no statistic could use.

    With `gaps`, a missing value means that the action was not scored, and becomes `GAP`.
    """
    columns = as_columns(actions)
    if missing := [column.name for column in columns if column.name not in ratings]:
        raise InputError(f"The ratings have no column for {', '.join(missing)}.")
    widest = max((len(column.answers) for column in columns), default=0)
    steps = np.empty((len(ratings), len(columns)), np.int8 if widest < 100 else np.int16)
    for at, (name, block, answers, _) in enumerate(columns):
        given = ratings[name]
        steps[:, at] = found = pd.Index(answers).get_indexer(given)
        wrong = found == GAP
        if wrong.any() and (wrong := wrong & ~(gaps & given.isna().to_numpy())).any():
            row = int(wrong.argmax())
            allowed = f"whole numbers from {answers[0]} to {answers[-1]}"
            raise InputError(
                f"Rating {row + 1} gives {name} the score {given.iat[row]}; "
                f"scores are {allowed if block.scale else 'its choices'}."
            )
    return steps


def action_vectors(
    ratings: pd.DataFrame,
    actions: Columns = ACTION_NAMES,
    *,
    raters_per_clip: int = RATERS_PER_CLIP,
    partial: bool = False,
) -> pd.DataFrame:
    """Each clip's mean scores times `raters_per_clip`, indexed by filename in order of appearance.

    That is the paper's sum when a clip has the wanted number of ratings, and stays on the same
    scale when it has not. A choice has a column of its own, which counts those who made it.
    Clips short of ratings are left out unless `partial` is set. So is, as NaN, an action that too
    few of a clip's ratings have a score for.
    """
    totals = _totals(ratings, actions, 1 if partial else raters_per_clip)
    # Dividing last keeps the sums exact.
    return totals.sums * raters_per_clip / totals.counts


def mean_vectors(
    ratings: pd.DataFrame, actions: Columns = ACTION_NAMES, *, fewest: int = 1
) -> tuple[pd.DataFrame, pd.DataFrame, pd.Series]:
    """Each clip's means, their standard errors (NaN for one rating), and its number of ratings."""
    sizes, counts, sums, squares = _totals(ratings, actions, fewest)
    variances = (counts * squares - sums**2) / (counts * (counts - 1)).where(counts > 1)
    return sums / counts, (variances / counts) ** 0.5, sizes


def _totals(ratings: pd.DataFrame, actions: Columns, fewest: int) -> Totals:
    """Of the clips that have `fewest` ratings. A count below that is NaN."""
    clips, names = pd.factorize(ratings["filename"])
    size, steps = len(names), score_array(ratings, actions, gaps=True)
    parts = []
    for column, own in zip(as_columns(actions), steps.T, strict=True):
        rated, given = clips[own != GAP], own[own != GAP].astype(int)
        count = np.bincount(rated, minlength=size)
        if column.block.scale:
            scores = given + column.block.scale[0]
            parts.append([count, *(np.bincount(rated, scores**n, size) for n in (1, 2))])
        else:
            width = len(column.answers)
            chosen = np.bincount(rated * width + given, minlength=size * width)
            parts += [[count, each, each] for each in chosen.reshape(size, width).T]

    sizes = pd.Series(np.bincount(clips, minlength=size), names.rename("filename"))
    kept, header = (sizes >= fewest).to_numpy(), [each.name for each in dimensions(actions)]
    counts, sums, squares = (
        pd.DataFrame(np.array(part, float).T[kept], sizes.index[kept], header)
        for part in zip(*parts, strict=True)
    )
    return Totals(sizes[kept], counts.where(counts >= fewest), sums, squares)
