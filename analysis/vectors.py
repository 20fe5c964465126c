"""From a frame of ratings to action vectors."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from analysis.errors import InputError
from analysis.protocol import ACTION_NAMES, MAX_SCORE, RATERS_PER_CLIP

GAP = -1


def score_array(
    ratings: pd.DataFrame, actions: Sequence[str] = ACTION_NAMES, *, gaps: bool = False
) -> np.ndarray:
    """The scores as a (ratings, actions) array, refusing what no statistic could use.

    With `gaps`, a missing value means that the action was not scored, and becomes `GAP`.
    """
    if missing := [action for action in actions if action not in ratings]:
        raise InputError(f"The ratings have no column for {', '.join(missing)}.")
    given = ratings[list(actions)]
    valid = given.isin(range(MAX_SCORE + 1)).to_numpy(dtype=bool)
    if gaps and not valid.all():
        valid, given = valid | given.isna().to_numpy(), given.fillna(GAP)
    if not valid.all():
        row, column = np.argwhere(~valid)[0]
        raise InputError(
            f"Rating {row + 1} gives {actions[column]} the score {given.iat[row, column]}; "
            f"scores are whole numbers from 0 to {MAX_SCORE}."
        )
    return given.to_numpy(dtype=np.int8)


def action_vectors(
    ratings: pd.DataFrame,
    actions: Sequence[str] = ACTION_NAMES,
    *,
    raters_per_clip: int = RATERS_PER_CLIP,
    partial: bool = False,
) -> pd.DataFrame:
    """Each clip's mean scores times `raters_per_clip`, indexed by filename in order of appearance.

    That is the paper's sum when a clip has the wanted number of ratings, and stays on the same
    scale when it has not. Clips short of ratings are left out unless `partial` is set. So is,
    as NaN, an action that too few of a clip's ratings have a score for.
    """
    given = score_array(ratings, actions, gaps=True)
    scores = pd.DataFrame(np.where(given == GAP, np.nan, given), columns=list(actions))
    by_clip = scores.groupby(pd.Index(ratings["filename"]), sort=False, observed=True)
    counts, fewest = by_clip.count(), 1 if partial else raters_per_clip
    # Dividing last keeps the sums exact.
    vectors = by_clip.sum() * raters_per_clip / counts.where(counts >= fewest)
    return vectors[by_clip.size() >= fewest]
