"""How closely each rater follows their peers: the others who rated the same clips.

Ratings and weights are refined in turn. Each rating is matched with its peers' weighted mean, and
a peer's weight comes from how well they matched on their other clips. The numbers below come from
no theory or paper: they were tuned on the simulated studies in support/careless.py.
"""

from typing import NamedTuple

import numpy as np

from analysis.screening.arrays import TINY, dot, of_others, rows_of_others, sums

ROUNDS = 4
# The least that we divide by, so that peers without weight give a match near 0 and not noise.
MIN_DIVISOR = 0.01
# A rating can be compared once its peers' weights add up to more than half a reliable rater.
MIN_PEERS = 0.5
# What a match is worth, by the number of peers: about 2n / (n + 1), since more peers average away
# their own noise but not the rater's.
PEERS, EVIDENCE = (0, 1, 2, 4), (TINY, 1, 1.35, 1.6)
# A peer's weight rises from 0 to 1 between these scores. A newcomer starts at the upper one.
UNRELIABLE, RELIABLE = 0.3, 0.7
# It also rises from 0 to 1 between these variances of their answers from clip to clip.
MONOTONOUS, VARIED = 0.1, 0.5
# Added to each action's variance, so that an action which nobody uses correlates with no other.
VARIANCE_FLOOR = 0.001
# A profile whose squared length is below this says little, so it is not stretched to length 1.
FAINT_PROFILE = 0.2
# Raters who agree perfectly, as copies do, must not make every small slip look certain.
MIN_SPREAD = 0.1
# Lab raters may agree better than any crowd, so together they count as at most this many ratings.
MAX_TRUSTED_WEIGHT = 40


class Consensus(NamedTuple):
    """Scores are relative: 1 is a typical reliable rater in this study, and 0 is chance."""

    score: np.ndarray  # per rater
    error: np.ndarray  # per rater: the standard error of a typical rater's score on those clips
    peer_score: np.ndarray  # per rater: how well their peers agree with each other
    compared: np.ndarray  # per rating: whether a reliable peer rated the same clip
    signal: float  # a cautious estimate of typical agreement, in standard deviations of a rating
    profiles: np.ndarray  # per rating: what sets it apart from the study's average
    peer_profiles: np.ndarray  # per rating: the same for its peers, fading as their weight does


def measure_consensus(
    scores: np.ndarray, clips: np.ndarray, raters: np.ndarray, trusted: np.ndarray
) -> Consensus:
    """Compare (ratings, actions) scores. The other arrays have one entry per rating."""
    shapes = _unit(scores - scores.mean(axis=1, keepdims=True, dtype=np.float32), TINY)
    variety = _variety(shapes, raters)
    reliability = np.ones(len(scores))
    for _ in range(ROUNDS):
        weight = np.where(trusted, 1, variety * reliability) + TINY
        profiles = _profiles(shapes, weight)
        peers = of_others(weight, clips)
        peer_sum = rows_of_others(profiles, clips, weight)
        match = dot(profiles, peer_sum) / np.maximum(peers, MIN_DIVISOR)

        evidence = np.interp(peers, PEERS, EVIDENCE)
        typical, spread, signal = _standard(match, evidence * weight, trusted)
        earned = evidence * match / typical
        # The clip at hand is left out, so that two raters cannot vouch for each other on it.
        elsewhere = (of_others(earned, raters) + RELIABLE) / (of_others(evidence, raters) + 1)
        reliability = np.interp(elsewhere, [UNRELIABLE, RELIABLE], [0, 1])

    # The mean match between pairs of peers: the square of their sum, less each one's own square.
    pair_weight = peers**2 - of_others(weight**2, clips)
    own_products = of_others(weight**2 * dot(profiles, profiles), clips)
    peer_match = (dot(peer_sum, peer_sum) - own_products) / np.maximum(pair_weight, MIN_DIVISOR)
    pairs = np.clip(pair_weight / 2, 0, 1)
    total = np.bincount(raters, evidence)
    return Consensus(
        score=np.bincount(raters, earned) / total,
        error=spread / typical / np.sqrt(total),
        peer_score=(np.bincount(raters, pairs * peer_match / typical) + 1)
        / (np.bincount(raters, pairs) + 1),
        compared=peers > MIN_PEERS,
        signal=signal,
        profiles=profiles,
        peer_profiles=peer_sum / np.maximum(peers, 1, dtype=np.float32)[:, None],
    )


def _variety(shapes: np.ndarray, raters: np.ndarray) -> np.ndarray:
    """A weight that is 0 for raters who repeat one answer, since they would back each other up."""
    counts = np.bincount(raters)
    totals = sums(shapes, raters, np.ones(len(raters)))
    scatter = np.bincount(raters, dot(shapes, shapes)) - dot(totals, totals) / counts
    return np.interp((scatter + VARIED) / counts, [MONOTONOUS, VARIED], [0, 1])[raters]


def _profiles(shapes: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """What sets each rating apart from the study's average, so that chance matches average 0.

    Scores are spread over the actions that raters tend to give together: "pouring" then nearly
    matches "splashing". That is learnt within ratings, so it cannot invent agreement between them.
    """
    shares = (weight / weight.sum()).astype(np.float32)
    centred = shapes - shares @ shapes
    covariance = (centred.T * shares) @ centred
    covariance += VARIANCE_FLOOR * np.eye(len(covariance), dtype=np.float32)
    deviations = np.sqrt(covariance.diagonal())
    profiles = _unit(centred @ (covariance / np.outer(deviations, deviations)), FAINT_PROFILE)
    profiles -= shares @ profiles
    return profiles


def _standard(
    match: np.ndarray, weight: np.ndarray, trusted: np.ndarray
) -> tuple[float, float, float]:
    """The mean and spread of reliable raters' matches, and their ratio less two standard errors."""
    trusted_weight = max(weight[trusted].sum(), MAX_TRUSTED_WEIGHT)
    weight = np.where(trusted, weight * MAX_TRUSTED_WEIGHT / trusted_weight, weight)
    typical = max(np.average(match, weights=weight), MIN_DIVISOR)
    spread = max(np.sqrt(np.average((match - typical) ** 2, weights=weight)), MIN_SPREAD)
    # A match appears once for each of its two raters, so only half of them are independent.
    return typical, spread, typical / spread - 2 / np.sqrt(weight.sum() / 2)


def _unit(rows: np.ndarray, softness: float) -> np.ndarray:
    """Rows scaled to about length 1. Those that are short beside `softness` stay short."""
    return rows / np.sqrt(dot(rows, rows) + softness)[:, None]
