"""Telling raters who hear differently from raters who do not listen.

Both disagree with their peers, but only a listener's answers depend on the clip. So a rater is
consistent if their answers fit their own clips better than in every one of many shuffles.
"""

from collections.abc import Callable

import numpy as np

from analysis.screening.arrays import Ratings, rows_of_others, sums
from analysis.screening.consensus import RELIABLE, Consensus

# A careless rater passes each test about once in this many tries.
SHUFFLES = 500
# Fewer clips have too few orders to tell, and more than the maximum add only cost.
MIN_CLIPS, MAX_CLIPS = 7, 100

Fit = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""How well some raters' answers fit their clips, when the answers are put in some order."""


def find_consistent(ratings: Ratings, consensus: Consensus, suspects: np.ndarray) -> np.ndarray:
    """For each rater, whether they are a suspect whose answers depend on the clip."""
    consistent = np.zeros_like(suspects)
    if not suspects.any():
        return consistent
    rows = np.flatnonzero((suspects | (consensus.score < RELIABLE))[ratings.raters])
    rows = rows[np.argsort(ratings.raters[rows], kind="stable")]
    raters, ones = ratings.raters[rows], np.ones(len(rows))
    counts = np.bincount(raters, minlength=len(suspects))

    def centred(values: np.ndarray) -> np.ndarray:
        return values - sums(values, raters, 1 / counts[raters])[raters]

    answers, peers = centred(consensus.profiles[rows]), centred(consensus.peer_profiles[rows])
    dissenters = rows_of_others(answers, ratings.clips[rows], ones)
    translation = peers.T @ answers
    first = np.searchsorted(raters, np.arange(len(suspects)))
    counts = counts.clip(max=MAX_CLIPS)
    for count in np.unique(counts[suspects & (counts >= MIN_CLIPS)]):
        group = np.flatnonzero(suspects & (counts == count))
        taken = first[group, None] + np.arange(count)
        own, usual = answers[taken], peers[taken]
        alike = usual @ usual.mT
        translated = usual @ translation - alike @ own
        for fit in (
            # They agree with their peers on some clips, and with other dissenters on the rest.
            _matching(own, usual + dissenters[taken]),
            # They agree with other dissenters alone.
            _matching(own, dissenters[taken]),
            # They say one thing where their peers say another, as the other dissenters do.
            _matching(own, translated),
            # They give similar answers to the clips that their peers find similar.
            _mirroring(own, alike),
        ):
            consistent[group[_beat_shuffles(fit, len(group), count)]] = True
    return consistent


def _matching(answers: np.ndarray, expected: np.ndarray) -> Fit:
    matches = answers @ expected.mT
    return lambda who, order: matches[who[:, None], order, np.arange(len(order))].sum(axis=1)


def _mirroring(answers: np.ndarray, alike: np.ndarray) -> Fit:
    similar = answers @ answers.mT * (1 - np.eye(answers.shape[1], dtype=np.float32))
    return lambda who, order: (similar[np.ix_(who, order, order)] * alike[who]).sum(axis=(1, 2))


def _beat_shuffles(fit: Fit, raters: int, clips: int) -> np.ndarray:
    """Most raters drop out within a few shuffles, so this costs far less than it seems to."""
    rng, left = np.random.default_rng(0), np.arange(raters)
    actual = fit(left, np.arange(clips)) - 1e-4
    for _ in range(SHUFFLES):
        left = left[fit(left, rng.permutation(clips)) < actual[left]]
        if not left.size:
            break
    return left
