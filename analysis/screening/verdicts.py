"""Finding careless raters in a frame of ratings. docs/method.md explains each rule."""

from collections.abc import Collection, Hashable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.errors import InputError
from analysis.protocol import ACTION_NAMES, AGREEMENT_THRESHOLD, HIGH_SHARE
from analysis.screening.consensus import Consensus, measure_consensus
from analysis.screening.paper_rule import high_scores, trips_rule
from analysis.vectors import score_array

# Like those in consensus.py, these numbers were tuned on simulated studies.
# Honest raters differ from their peers on single clips too often for fewer to be evidence.
MIN_CLIPS = 4
# Where a rater's peers score less than this among themselves, the threshold shrinks in proportion.
CLEAR_PEER_SCORE = 0.8
# A clip that has lost this many raters is no evidence against the next, so re-buying must end.
MAX_EXCLUDED_PER_CLIP = 5


class Bar(NamedTuple):
    """What the evidence against a rater must show."""

    margin: float  # added to the threshold
    shortfall: float  # standard errors below a typical rater
    peer_score: float  # the rater's peers agree with each other, so the clips are not just hard
    signal: float  # the study's raters agree well enough to be a standard at all


TO_EXCLUDE = Bar(margin=0, shortfall=2.75, peer_score=0.3, signal=0.5)
# Staying excluded takes less, so that a verdict near a limit does not flip with each new rating.
TO_STAY_EXCLUDED = Bar(margin=0.07, shortfall=2, peer_score=0.15, signal=0.3)


def screen_by_rule(
    ratings: pd.DataFrame, actions: Sequence[str] = ACTION_NAMES, *, share: float = HIGH_SHARE
) -> pd.DataFrame:
    """The paper's rule, indexed by rater: their most `high_scores` on a clip, and `careless`."""
    digits = [row.tobytes().decode() for row in score_array(ratings, actions) + ord("0")]
    found = pd.DataFrame(
        [(high_scores(scores), trips_rule(scores, share)) for scores in digits],
        columns=["high_scores", "careless"],
    )
    return found.groupby(pd.Index(ratings["rater"]), sort=False, observed=True).max()


def screen_by_agreement(
    ratings: pd.DataFrame,
    actions: Sequence[str] = ACTION_NAMES,
    *,
    threshold: float = AGREEMENT_THRESHOLD,
    excluded: Collection[Hashable] = (),
    trusted: Collection[Hashable] = (),
) -> pd.DataFrame:
    """Judge each rater by how well they agree with the others who rated the same clips.

    Indexed by rater. `score` is 1 for a typical rater and 0 for chance, or None while there is
    nothing to compare with. `clips` counts the clips compared, `careless` is the verdict, and
    `reason` states the evidence.

    `excluded` are the raters that this screen excluded last time; keep their ratings in the frame
    so that it can change its mind. `trusted` raters are reliable peers and never careless.
    """
    if not -1 <= threshold <= 1:
        raise InputError(f"The agreement threshold must be from -1 to 1, not {threshold}.")
    # Nobody may be their own peer.
    ratings = ratings.drop_duplicates(["rater", "filename"], keep="last")
    raters, names = pd.factorize(ratings["rater"])
    clips, _ = pd.factorize(ratings["filename"])
    verdicts = pd.DataFrame(
        {"score": None, "clips": 0, "careless": False, "reason": ""},
        index=pd.Index(names, name="rater"),
    )
    if ratings.empty:
        return verdicts

    was_excluded, is_trusted = names.isin(excluded), names.isin(trusted)
    consensus = measure_consensus(score_array(ratings, actions), clips, raters, is_trusted[raters])
    usable = consensus.compared & (consensus.signal >= TO_STAY_EXCLUDED.signal)
    compared = np.bincount(raters, usable).astype(int)
    spent = np.bincount(clips, was_excluded[raters]) >= MAX_EXCLUDED_PER_CLIP
    fresh = np.bincount(raters, usable & ~spent[clips])
    careless = ~is_trusted & np.where(
        was_excluded,
        _falls_short(consensus, compared, threshold, TO_STAY_EXCLUDED),
        _falls_short(consensus, fresh, threshold, TO_EXCLUDE),
    )
    return verdicts.assign(
        score=np.where(compared > 0, consensus.score, np.array(None)),
        clips=compared,
        careless=careless,
        reason=list(map(_reason, consensus.score.tolist(), compared.tolist(), careless.tolist())),
    )


def _falls_short(consensus: Consensus, clips: np.ndarray, threshold: float, bar: Bar) -> np.ndarray:
    ease = np.minimum(consensus.peer_score / CLEAR_PEER_SCORE, 1)
    return (
        (clips >= MIN_CLIPS)
        & (consensus.score < (threshold + bar.margin) * ease)
        & (1 - consensus.score >= bar.shortfall * consensus.error)
        & (consensus.peer_score >= bar.peer_score)
        & (consensus.signal >= bar.signal)
    )


def _reason(score: float, clips: int, careless: bool) -> str:
    if clips < MIN_CLIPS:
        return f"Not judged: {clips} of the {MIN_CLIPS} clips needed have reliable peers."
    verdict = "Does not agree" if careless else "Compared"
    return (
        f"{verdict} with other raters of the same {clips} clips: agreement is {score:z.2f}, "
        "where a typical rater has 1 and guessing gives 0."
    )
