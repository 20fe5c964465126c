"""What a pilot's ratings say about the list of actions itself."""

from itertools import combinations
from typing import TypedDict

import numpy as np
import pandas as pd

from analysis.agreement import moments
from analysis.protocol import ACTION_NAMES, HIGH_SCORE, MAX_SCORE
from analysis.tasks.scales import Columns, as_columns, dimensions, names_of
from analysis.vectors import action_vectors

# Fewer clips than this are no evidence about an action.
MIN_CLIPS = 4
# Two rare actions that meet on a single clip correlate perfectly, by chance.
MIN_MEETINGS = 2
# In the published ratings, no pair of the paper's actions correlates above 0.75.
TOGETHER = 0.9
# Their interval alphas there run from 0.14 to 0.67, and a quarter of them are below this.
DISPUTED = 0.3


class Pair(TypedDict):
    actions: tuple[str, str]
    correlation: float  # of the clips' mean scores


class Findings(TypedDict):
    unused: list[str]  # nobody gave them a strong score, such as a 3 or a 4
    together: list[Pair]
    disputed: dict[str, float]  # with their interval alpha
    unjudged: list[str]  # scored on too few clips


def doubtful_actions(ratings: pd.DataFrame, actions: Columns = ACTION_NAMES) -> Findings:
    """The actions that nobody uses, that always go together, or that people disagree on."""
    if not (scales := [column for column in as_columns(actions) if column.block.scale]):
        return Findings(unused=[], together=[], disputed={}, unjudged=[])
    names, scores = names_of(scales), moments.Scores.of(ratings, scales)
    strengths = pd.DataFrame({d.name: d.strength(ratings[d.name]) for d in dimensions(scales)})
    strongest = strengths.abs().groupby(scores.clips).max()
    judged = strongest.count().to_numpy() >= MIN_CLIPS
    high = strongest.to_numpy() >= HIGH_SCORE / MAX_SCORE
    used = judged & high.any(axis=0)

    means = action_vectors(ratings, scales, raters_per_clip=1, partial=True)
    correlations = means.corr(min_periods=MIN_CLIPS).to_numpy()
    together = [
        Pair(actions=(names[one], names[other]), correlation=float(correlations[one, other]))
        for one, other in combinations(np.flatnonzero(used).tolist(), 2)
        if correlations[one, other] >= TOGETHER
        and (high[:, one] & high[:, other]).sum() >= MIN_MEETINGS
    ]

    totals = moments.moment_totals(scores.comparable(), 0, np.random.default_rng(0))[:, 0]
    alphas, compared = moments.alpha(totals), totals[:, 0]
    disputed = used & (compared >= MIN_CLIPS) & (alphas < DISPUTED)
    return Findings(
        unused=[names[at] for at in np.flatnonzero(judged & ~used).tolist()],
        together=together,
        disputed={names[at]: float(alphas[at]) for at in np.flatnonzero(disputed).tolist()},
        unjudged=[names[at] for at in np.flatnonzero(~judged).tolist()],
    )
