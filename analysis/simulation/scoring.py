"""Simulated raters, for the demo, rehearsals and benchmarks. None of them is a real person."""

import hashlib
from collections.abc import Callable, Mapping

import numpy as np
from numpy.random import Generator

from analysis.protocol import HIGH_SCORE, MAX_SCORE

Style = Callable[[np.ndarray, Generator], np.ndarray]
"""Turns the (clips, actions) scores that an honest rater would give into another rater's."""

# How often each score occurs in the published ratings.
SCORE_SHARES = (0.84, 0.06, 0.04, 0.03, 0.03)


def invented_truth(key: bytes, width: int) -> np.ndarray:
    """Sparse true scores for a clip, always the same for the same bytes."""
    rng = np.random.default_rng(list(hashlib.sha256(key).digest()))
    heard = [MAX_SCORE, rng.integers(2, MAX_SCORE + 1), rng.integers(HIGH_SCORE)]
    heard = heard[: max(1, width // 3)]
    truth = np.zeros(width, dtype=int)
    truth[rng.choice(width, len(heard), replace=False)] = heard
    return truth


def honest_scores(truth: np.ndarray, rng: Generator) -> np.ndarray:
    """A noisy rating of one clip or of a (clips, actions) array: some slips, misses and guesses."""
    truth = np.asarray(truth)
    slipped = truth + rng.choice([-2, -1, 0, 1], truth.shape, p=[0.1, 0.25, 0.5, 0.15])
    noticed = rng.random(truth.shape) < 0.5 + 0.11 * truth
    guesses = rng.choice(HIGH_SCORE, truth.shape, p=[0.92, 0.05, 0.03])
    return np.where(truth > 0, slipped * noticed, guesses).clip(0, MAX_SCORE)


def _typical_scores(honest: np.ndarray, rng: Generator) -> np.ndarray:
    return rng.choice(MAX_SCORE + 1, honest.shape, p=SCORE_SHARES)


def _one_click(honest: np.ndarray, rng: Generator) -> np.ndarray:
    clips, width = honest.shape
    return MAX_SCORE * np.eye(width, dtype=int)[rng.integers(width, size=clips)]


def _everywhere(answer: np.ndarray, honest: np.ndarray) -> np.ndarray:
    return np.broadcast_to(answer, honest.shape).copy()


def _zigzag(honest: np.ndarray, rng: Generator) -> np.ndarray:
    steps = np.arange(honest.shape[1]) + rng.integers(2 * MAX_SCORE, size=(len(honest), 1))
    return np.abs(steps % (2 * MAX_SCORE) - MAX_SCORE)


def _top_rows(honest: np.ndarray, rng: Generator) -> np.ndarray:
    return rng.integers(MAX_SCORE + 1, size=honest.shape) * (np.arange(honest.shape[1]) < 4)


def _first_action(honest: np.ndarray, rng: Generator) -> np.ndarray:
    return _everywhere(MAX_SCORE * (np.arange(honest.shape[1]) == 0), honest)


def _favourites(honest: np.ndarray, rng: Generator) -> np.ndarray:
    liked = rng.permutation(honest.shape[1]) < 3
    return rng.integers(MAX_SCORE + 1, size=honest.shape) * liked


def _gives_up(honest: np.ndarray, rng: Generator) -> np.ndarray:
    return np.concatenate([honest[:2], _typical_scores(honest[2:], rng)])


CARELESS: dict[str, Style] = {
    "all_high": lambda honest, rng: rng.integers(HIGH_SCORE, MAX_SCORE + 1, honest.shape),
    "all_zero": lambda honest, rng: np.zeros_like(honest),
    "all_middle": lambda honest, rng: np.full_like(honest, MAX_SCORE // 2),
    "random": lambda honest, rng: rng.integers(MAX_SCORE + 1, size=honest.shape),
    "sparse_random": _typical_scores,
    "one_click": _one_click,
    "copies_first": lambda honest, rng: _everywhere(honest[0], honest),
    "wrong_clip": lambda honest, rng: np.roll(honest, 1, axis=0),
    "random_low": lambda honest, rng: rng.integers(HIGH_SCORE, size=honest.shape),
    "straight_lines": lambda honest, rng: _everywhere(
        rng.integers(HIGH_SCORE, size=(len(honest), 1)), honest
    ),
    "zigzag": _zigzag,
    "top_rows": _top_rows,
    "first_action": _first_action,
    "favourites": _favourites,
    "wrong_rows": lambda honest, rng: rng.permuted(honest, axis=1),
    "gives_up": _gives_up,
}

HONEST: dict[str, Style] = {
    "plain": lambda honest, rng: honest,
    "timid": lambda honest, rng: honest // 2,
    "generous": lambda honest, rng: np.minimum(
        honest + (honest > 0) + (rng.random(honest.shape) < 0.3), MAX_SCORE
    ),
    "top_action_only": lambda honest, rng: honest * (honest == honest.max(axis=1, keepdims=True)),
}


def deal(clips: np.ndarray, rng: Generator, clips_per_rater: int = 10) -> np.ndarray:
    """A rater number for each rating, given each rating's clip.

    Dealing is breadth-first, as on the site: lower numbers hold every clip's first rating, and
    so on. Nobody gets a clip twice.
    """
    raters = np.empty(len(clips), dtype=int)
    waiting = rng.permutation(len(clips))
    hired = 0
    while waiting.size:
        turn = rng.permutation(np.unique(clips[waiting], return_index=True)[1])
        raters[waiting[turn]] = hired + np.arange(len(turn)) // clips_per_rater
        hired = raters[waiting[turn[-1]]] + 1
        waiting = np.delete(waiting, turn)
    return raters


def restyle(
    scores: np.ndarray, raters: np.ndarray, styles: Mapping[int, Style], rng: Generator
) -> np.ndarray:
    """A copy of (ratings, actions) scores, in which these raters answer in their own style."""
    scores = scores.astype(int)
    for rater, style in styles.items():
        scores[raters == rater] = style(scores[raters == rater], rng)
    return scores
