"""Finding raters who choose scores at random, on lists where agreement alone says too little.

The study's own ratings show how honest raters answer. Each score is predicted from the peers'
scores, the rater's other scores for that clip, and their habits on earlier clips. A guesser picks
every point as often, so the evidence is the log of the ratio between those two chances. Any other
scale is first brought to five levels.
The numbers below were tuned on the simulated studies in support/other_lists.py.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit, logit

from analysis.protocol import HIGH_SCORE, MAX_SCORE
from analysis.screening.arrays import TINY, Ratings, of_others, rows_of_others, sums
from analysis.tasks import Column
from analysis.tasks.scales import five_levels

LEVELS = MAX_SCORE + 1
# Fewer raters than this do not show how much honest people differ.
MIN_RATERS = 6
# This many actions give ample evidence, and the cost grows with their square.
MAX_ACTIONS = 10
# Each round learns without the guessers whom the one before it found.
ROUNDS = 3
# With this many raters, and a typical one this far from guessing, one round settles it.
AMPLE_RATERS, AMPLE_LEAD = 1000, 15
# Each rater is judged by what was learnt from the other folds, or guesses would explain themselves.
FOLDS = 10
# Shrinks the weights of other actions' scores. An action's own peers and habit are left free.
RIDGE = 20
# Predictions are rounded to this grid, and neighbouring points share their counts.
GRID = np.linspace(-0.5, MAX_SCORE + 0.5, 26)
SMOOTHING = np.exp(-0.5 * ((GRID[:, None] - GRID) / 0.3) ** 2)
# How much data it takes to count for as much as the default: for an action's own counts against
# all actions', for a rater's lean on an action (in clips), and for their liking for a score.
ACTION_PRIOR, LEAN_PRIOR, LIKING_PRIOR = 50, 4, 8
# Honest raters slip too, so no single score can be strong evidence.
SLIPS = 0.03
# The evidence needed (second), by how far a typical honest rater is on the other side of 0 (first).
# People differ more on subjective scales than the predictions allow for, so more is asked there.
SPARSE_BAR, DENSE_BAR = ((3, 6, 8), (3, 0.7, 0)), ((5, 14), (5, 2.5))
# Where guessers are rarer than the first share, more is asked, as if they were at least the second.
USUAL_SHARE, RAREST_SHARE = 0.15, 0.02
# Guessing among the high scores alone is taken to be rarer, by this log of odds.
RARER_GUESSER = 3
# Divided by the number of raters, this is added to the bar: a small study is a poor standard.
SMALL_STUDY = 12
# With only two actions, an unusual honest rater is easily taken for a guesser, so more is asked:
# this much on a sparse list, and on scales.
SPARSE_PAIR, DENSE_PAIR = 1, 1.5
# A guesser follows the predictions, or opposes the peers, by less than this many standard errors.
MAX_FOLLOWING = 2.9


def find_guessers(
    ratings: Ratings,
    scales: Sequence[Column],
    standard: np.ndarray,
    *,
    sparse: bool,
    doubt: np.ndarray,
) -> np.ndarray:
    """For each rater, whether they guess.

    Only the raters marked in `standard` are learnt from. `doubt` is other evidence against each
    rater, as a log of odds.
    """
    if standard.sum() < MIN_RATERS:
        return np.zeros(len(standard), dtype=bool)
    order = np.argsort(ratings.raters, kind="stable")
    scores, clips, raters = (part[order] for part in ratings[:3])
    scores = scores[:, :MAX_ACTIONS]
    points = [np.bincount(five_levels(scale), minlength=LEVELS) for scale in scales[:MAX_ACTIONS]]
    guesses = _shares(np.array(points, np.float32))[np.arange(len(points)), scores]
    counts, honest = np.bincount(raters), standard.astype(float)
    for _ in range(ROUNDS):
        weight = honest[raters] + TINY
        expected, peers = _expected_scores(scores, clips, raters, weight)
        chances = _chances(scores, expected, raters, weight)
        fit = np.log((1 - SLIPS) * chances / guesses + SLIPS).sum(axis=1)
        evidence = -np.bincount(raters, fit)
        rarity = _rarity(evidence[standard])
        honest = standard * expit(rarity - evidence)
        if len(counts) >= AMPLE_RATERS and np.median(evidence) < -AMPLE_LEAD:
            break

    typical = np.quantile(-evidence / counts, 0.5, weights=honest + TINY, method="inverted_cdf")
    bar = np.interp(typical * counts, *(SPARSE_BAR if sparse else DENSE_BAR))
    bar += rarity + SMALL_STUDY / standard.sum()
    if scores.shape[1] <= 2:
        bar += SPARSE_PAIR if sparse else DENSE_PAIR
    if sparse:
        # Some guess between the high scores alone, which makes each choice that much likelier.
        only_high = np.bincount(raters, scores.min(axis=1) < HIGH_SCORE) == 0
        gain = counts * scores.shape[1] * np.log(LEVELS / (LEVELS - HIGH_SCORE))
        evidence += only_high * (gain - RARER_GUESSER).clip(min=0)
    return (
        (evidence + doubt > bar)
        & (_following(scores, expected, raters) < MAX_FOLLOWING)
        & (np.abs(_following(scores, peers, raters)) < MAX_FOLLOWING)
    )


def _expected_scores(
    scores: np.ndarray, clips: np.ndarray, raters: np.ndarray, weight: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A ridge regression's prediction of each score, and how far the peers are from average."""
    width = scores.shape[1]
    mean = (weight @ scores / weight.sum()).astype(np.float32)
    own = scores - mean
    peers = rows_of_others(own, clips, weight) / (of_others(weight, clips)[:, None] + 1)
    earlier = _before(np.ones((len(own), 1)), raters)
    lean = _before(own - peers, raters) / (earlier + LEAN_PRIOR)
    # An action can be common throughout a rater's clips, as when a panel gets one class of sound.
    level = sums(peers, raters, 1 / np.bincount(raters)[raters])[raters]
    known = np.hstack([peers, lean, level, own], dtype=np.float32)

    folds = [np.flatnonzero(raters % FOLDS == fold) for fold in range(FOLDS)]
    products = [(known[rows].T * weight[rows]) @ known[rows] for rows in folds]
    expected = np.empty_like(own)
    for rows, left_out in zip(folds, products, strict=True):
        learnt = np.sum(products, axis=0) - left_out
        slopes = np.zeros((4 * width, width), dtype=np.float32)
        for action in range(width):
            # Only the actions before this one are used, so that the chances can be multiplied.
            used = 3 * width + action
            penalty = np.full(used, RIDGE)
            penalty[[action, width + action]] = 1
            slopes[:used, action] = np.linalg.solve(
                learnt[:used, :used] + np.diag(penalty), learnt[:used, used]
            )
        expected[rows] = mean + known[rows] @ slopes
    return expected, peers


def _chances(
    scores: np.ndarray, expected: np.ndarray, raters: np.ndarray, weight: np.ndarray
) -> np.ndarray:
    """The chance of each score: how often honest raters gave it when the same was expected."""
    width = scores.shape[1]
    points = np.rint((expected - GRID[0]) / (GRID[1] - GRID[0])).astype(int).clip(0, len(GRID) - 1)
    cells = ((raters % FOLDS)[:, None] * width + np.arange(width)) * len(GRID) + points
    shape = (FOLDS, width, len(GRID), LEVELS)
    counts = np.bincount(
        (cells * LEVELS + scores).ravel(), weight.repeat(width), np.prod(shape)
    ).reshape(shape)
    counts = SMOOTHING @ (counts.sum(axis=0) - counts)
    table = _shares(counts + ACTION_PRIOR * _shares(counts.sum(axis=1, keepdims=True) + 0.5))
    chances = table.reshape(-1, LEVELS).astype(np.float32)[cells]

    # Some people avoid the ends of the scale, and some use nothing else.
    given = np.column_stack([(scores == score).sum(axis=1) for score in range(LEVELS)])
    due = np.einsum("ias->is", chances)
    liking = (_before(given, raters) + LIKING_PRIOR) / (_before(due, raters) + LIKING_PRIOR)
    chosen = table.ravel()[cells * LEVELS + scores] * np.take_along_axis(liking, scores, axis=1)
    return chosen / np.einsum("ias,is->ia", chances, liking.astype(np.float32))


def _following(scores: np.ndarray, guide: np.ndarray, raters: np.ndarray) -> np.ndarray:
    """How closely each rater's scores rise and fall with the guide, in standard errors."""
    cells = np.bincount(raters) * scores.shape[1]

    def centred(values: np.ndarray) -> np.ndarray:
        return values - (np.bincount(raters, values.sum(axis=1)) / cells)[raters, None]

    def total(left: np.ndarray, right: np.ndarray) -> np.ndarray:
        return np.bincount(raters, np.einsum("ij,ij->i", left, right))

    own, guide = centred(scores), centred(guide)
    return total(own, guide) / np.sqrt(total(own, own) * total(guide, guide) / cells + TINY)


def _before(rows: np.ndarray, raters: np.ndarray) -> np.ndarray:
    """The sum of each rater's earlier rows. The rows are sorted by rater."""
    running = rows.cumsum(axis=0, dtype=float) - rows
    return running - running[np.searchsorted(raters, raters)]


def _shares(counts: np.ndarray) -> np.ndarray:
    return counts / counts.sum(axis=-1, keepdims=True)


def _rarity(evidence: np.ndarray) -> float:
    """How much rarer guessers are in this study than is usual, as a log of odds."""
    share = USUAL_SHARE
    for _ in range(10):
        share = expit(evidence + logit(share)).mean().clip(RAREST_SHARE, USUAL_SHARE)
    return float(logit(USUAL_SHARE) - logit(share))
