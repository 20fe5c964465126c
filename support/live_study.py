"""A simulated study that hires, screens and replaces raters until every clip is rated."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.random import Generator

from analysis.protocol import ACTION_NAMES
from analysis.screening import screen_by_agreement, screen_by_repeats
from analysis.simulation.scoring import Style

CLIPS_PER_RATER = 10


class Outcome(NamedTuple):
    """One entry per rater hired."""

    careless: np.ndarray
    excluded: np.ndarray  # when the study ended
    changes: np.ndarray  # how often the verdict changed; above 0 if ever excluded


def run_study(
    honest: np.ndarray,
    rng: Generator,
    *,
    careless_share: float = 0,
    styles: Sequence[Style] = (),
    actions: Sequence[str] = (),
) -> Outcome:
    """Deal clips breadth-first. `honest` holds (clips, raters per clip, actions) scores."""
    clip_count, wanted, width = honest.shape
    actions = list(actions or ACTION_NAMES[:width])
    handed_out = np.zeros(clip_count, dtype=int)
    rows = np.zeros((0, 2 + width), dtype=int)
    careless, excluded, changes = np.zeros(0, bool), np.zeros(0, bool), np.zeros(0, int)
    disagrees = excluded

    def open_clips() -> np.ndarray:
        counts = np.bincount(rows[~excluded[rows[:, 1]], 0], minlength=clip_count)
        order = np.argsort(counts + rng.random(clip_count))
        return order[counts[order] < wanted]

    while (clips := open_clips()[:CLIPS_PER_RATER]).size:
        rater = len(careless)
        scores = honest[clips, handed_out[clips] % wanted]
        careless = np.append(careless, rng.random() < careless_share)
        excluded, changes = np.append(excluded, False), np.append(changes, 0)
        if careless[rater]:
            scores = styles[int(rng.integers(len(styles)))](scores, rng)
        else:
            handed_out[clips] += 1
        rows = np.vstack([rows, np.column_stack([clips, np.full_like(clips, rater), scores])])

        ratings = pd.DataFrame(rows, columns=["filename", "rater", *actions])
        verdicts = screen_by_agreement(ratings, actions, excluded=np.flatnonzero(disagrees))
        disagrees = verdicts["careless"].to_numpy()
        verdicts = screen_by_repeats(ratings, actions, unreliable=np.flatnonzero(disagrees))
        found = disagrees | verdicts["careless"].to_numpy()
        changes += found != excluded
        excluded = found
    return Outcome(careless, excluded, changes)
