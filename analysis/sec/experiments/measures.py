"""Accuracy for one label on a clip, and mean average precision (mAP) for several."""

from collections.abc import Callable
from typing import Any

import numpy as np

RESAMPLES = 2000
MAP_RESAMPLES = 400  # each one passes over every label of every clip

Weighted = Callable[[np.ndarray], float]  # a measure, given how often each clip counts


def accuracy(truth: np.ndarray, predicted: np.ndarray) -> Weighted:
    right = truth == predicted
    return lambda weights: float(weights @ right / weights.sum())


def mean_average_precision(truth: np.ndarray, scores: np.ndarray) -> Weighted:
    """scikit-learn's `average_precision_score`, averaged over the labels that some clip has.

    It sorts once, so that resampling is quick.
    """
    rankings = []
    for has, score in zip(truth.T, scores.T, strict=True):
        order = np.argsort(-score)
        hits = order[has[order]]
        # Clips with equal scores are retrieved together.
        reach, hit_reach = (
            np.searchsorted(-score[rows], -score[hits], "right") - 1 for rows in (order, hits)
        )
        rankings.append((order, hits, reach, hit_reach))

    def measure(weights: np.ndarray) -> float:
        precisions = []
        for order, hits, reach, hit_reach in rankings:
            if total := weights[hits].sum():
                found, retrieved = weights[hits].cumsum()[hit_reach], weights[order].cumsum()[reach]
                precisions.append(weights[hits] @ (found / np.maximum(retrieved, 1)) / total)
        return float(np.mean(precisions))

    return measure


def paired_gain(
    after: Weighted, before: Weighted, groups: np.ndarray, seed: int, resamples: int = RESAMPLES
) -> dict[str, Any]:
    """The difference between two measures on the same clips, with a 95% bootstrap interval.

    Whole source recordings are resampled, since their clips tend to fail together.
    """
    codes = np.unique(groups, return_inverse=True)[1]
    count, random, gains = codes.max() + 1, np.random.default_rng(seed), []
    for _ in range(resamples):
        weights = np.bincount(random.integers(count, size=count), minlength=count)[codes]
        gains.append(after(weights) - before(weights))
    once = np.ones(len(codes))
    return {
        "gain": after(once) - before(once),
        "interval": np.quantile(gains, [0.025, 0.975]).tolist(),
    }
