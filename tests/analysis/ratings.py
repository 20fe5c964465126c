"""Ratings frames for the statistics' tests."""

import functools

import numpy as np
import pandas as pd

from analysis.frames import load_ratings
from analysis.protocol import ACTION_NAMES
from analysis.scores import decode
from analysis.simulation.scoring import deal, honest_scores, invented_truth
from support.needs import PUBLISHED_RATINGS


def frame(*rows, actions="ab"):
    """Ratings from (filename, rater, digits) rows."""
    return pd.DataFrame(
        [
            (filename, rater, *(np.nan if s is None else s for s in decode(digits)))
            for filename, rater, digits in rows
        ],
        columns=["filename", "rater", *actions],
    )


@functools.cache
def published():
    return load_ratings(PUBLISHED_RATINGS)


def simulated_scores(clips, raters_per_clip=3, seed=0):
    """Honest (clips, raters per clip, actions) scores."""
    truth = np.array([invented_truth(b"%d" % clip, len(ACTION_NAMES)) for clip in range(clips)])
    return honest_scores(np.stack([truth] * raters_per_clip, axis=1), np.random.default_rng(seed))


def simulated(clips, raters_per_clip=3, seed=0):
    """Honest ratings, dealt breadth-first to raters 0, 1, ... of 10 clips each."""
    scores = simulated_scores(clips, raters_per_clip, seed).reshape(-1, len(ACTION_NAMES))
    filenames = np.repeat(np.arange(clips), raters_per_clip)
    raters = deal(filenames, np.random.default_rng(seed))
    return pd.DataFrame(scores, columns=ACTION_NAMES).assign(filename=filenames, rater=raters)
