"""Counting scores and pairs of scores, and resampling clips."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.random import Generator

from analysis.protocol import MAX_SCORE
from analysis.vectors import GAP, score_array

SCORES = np.arange(MAX_SCORE + 1)
# Clips are tallied a batch at a time, so that memory does not grow with clips times resamples.
BATCH = 2048


def counts_by_clip(ratings: pd.DataFrame, actions: Sequence[str]) -> tuple[np.ndarray, pd.Index]:
    """A (clips, actions, scores) table of how many raters gave each score, and its clips' names."""
    clips, names = pd.factorize(ratings["filename"])
    counts = np.empty((len(names), len(actions), len(SCORES)), dtype=np.int32)
    for action, column in enumerate(score_array(ratings, actions, gaps=True).T):
        given = (clips * len(SCORES) + column)[column != GAP]
        cells = np.bincount(given, minlength=len(names) * len(SCORES))
        counts[:, action] = cells.reshape(-1, len(SCORES))
    return counts, names


def rater_counts(counts: np.ndarray) -> np.ndarray:
    """How many raters scored each item."""
    return counts.sum(axis=-1)


def comparable(counts: np.ndarray) -> np.ndarray:
    """Without the items that fewer than two raters scored, and the clips that have no others."""
    enough = rater_counts(counts) > 1
    return (counts * enough[..., None])[enough.any(axis=1)]


def with_overall(per_action: np.ndarray) -> np.ndarray:
    """The sum over actions, followed by each action's own tally."""
    return np.concatenate([per_action.sum(axis=0, keepdims=True), per_action])


def medians(counts: np.ndarray) -> np.ndarray:
    """Each item's median score: the lower middle value of an even count, or `GAP` of none."""
    below = counts.cumsum(axis=-1, dtype=counts.dtype)
    return np.where(below[..., -1], (2 * below >= below[..., -1:]).argmax(axis=-1), GAP)


def pair_totals(counts: np.ndarray, resamples: int, rng: Generator) -> np.ndarray:
    """Coincidence matrices for each action: of these clips, then of each resample of them.

    The counts must be `comparable`. The shape is (actions, 1 + resamples, scores, scores).
    """
    totals = np.zeros((1 + resamples, counts.shape[1], len(SCORES), len(SCORES)))
    batches = np.split(counts, range(BATCH, len(counts), BATCH))
    shares = [len(batch) / max(len(counts), 1) for batch in batches]
    draws = rng.multinomial(len(counts), shares, size=resamples)
    for batch, batch_draws in zip(batches, draws.T, strict=True):
        size = len(batch)
        times_drawn = np.ones((1 + resamples, size))
        for row, drawn in zip(times_drawn[1:], batch_draws, strict=True):
            row[:] = np.bincount(rng.integers(size, size=drawn), minlength=size)
        pairs = batch[..., None] * (batch[..., None, :] - np.eye(len(SCORES)))
        pairs /= np.maximum(rater_counts(batch) - 1, 1)[..., None, None]
        totals += np.tensordot(times_drawn, pairs, axes=1)
    return totals.swapaxes(0, 1)
