"""What a pilot's ratings say about the list of actions itself."""

from collections.abc import Sequence
from itertools import combinations
from typing import TypedDict

import numpy as np
import pandas as pd

from analysis.agreement.coefficients import interval_alpha
from analysis.agreement.tallies import comparable, counts_by_clip, pair_totals
from analysis.protocol import ACTION_NAMES, HIGH_SCORE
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
    unused: list[str]  # nobody gave them a 3 or a 4
    together: list[Pair]
    disputed: dict[str, float]  # with their interval alpha
    unjudged: list[str]  # scored on too few clips


def doubtful_actions(ratings: pd.DataFrame, actions: Sequence[str] = ACTION_NAMES) -> Findings:
    """The actions that nobody uses, that always go together, or that people disagree on."""
    counts, _ = counts_by_clip(ratings, actions)
    judged = counts.any(axis=-1).sum(axis=0) >= MIN_CLIPS
    high = counts[..., HIGH_SCORE:].sum(axis=-1) > 0
    used = judged & high.any(axis=0)

    means = action_vectors(ratings, actions, raters_per_clip=1, partial=True)
    correlations = means.corr(min_periods=MIN_CLIPS).to_numpy()
    together = [
        Pair(actions=(actions[one], actions[other]), correlation=float(correlations[one, other]))
        for one, other in combinations(np.flatnonzero(used).tolist(), 2)
        if correlations[one, other] >= TOGETHER
        and (high[:, one] & high[:, other]).sum() >= MIN_MEETINGS
    ]

    compared = comparable(counts)
    alphas = interval_alpha(pair_totals(compared, 0, np.random.default_rng(0))[:, 0])
    disputed = used & (compared.any(axis=-1).sum(axis=0) >= MIN_CLIPS) & (alphas < DISPUTED)
    return Findings(
        unused=[actions[at] for at in np.flatnonzero(judged & ~used).tolist()],
        together=together,
        disputed={actions[at]: float(alphas[at]) for at in np.flatnonzero(disputed).tolist()},
        unjudged=[actions[at] for at in np.flatnonzero(~judged).tolist()],
    )
