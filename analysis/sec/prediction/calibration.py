"""Blending a network's estimates and foretelling their error, as held-out clips teach.

The perceptron and the usual vector of the kind that is heard are the best on familiar kinds of
sound, and ridge regression on new ones. So the blend depends on how familiar a sound seems.
"""

from typing import NamedTuple

import numpy as np
from scipy import optimize, special

from analysis.sec.prediction.estimates import Estimates

# These shares of the clips of familiar kinds are called unfamiliar, for each of the two reasons.
UNSURE_SHARE, DISTANT_SHARE = 0.05, 0.01


class Outputs(NamedTuple):
    """The first four are vectors, from 0 to 1."""

    perceptron: np.ndarray
    by_perceptrons_kind: np.ndarray
    by_ridges_kind: np.ndarray
    ridge: np.ndarray
    confidence: np.ndarray  # in the likeliest kind: the perceptron's logit, and ridge's score
    variance: np.ndarray  # among the perceptron's networks
    distance: np.ndarray  # from the mean of the training sounds


class Calibration(NamedTuple):
    gate: np.ndarray  # from the confidences to the log-odds of a familiar kind; the last is a bias
    blend: np.ndarray  # a weight for each of `_parts`
    error_weights: np.ndarray  # and for each of `_error_signs`
    least_familiarity: float
    greatest_distance: float

    def apply(self, outputs: Outputs, top: float) -> Estimates:
        familiarity = _familiarity(outputs, self.gate)
        vectors = (_parts(outputs, familiarity) @ self.blend).clip(0, 1)
        error = _error_signs(vectors, outputs, familiarity) @ self.error_weights
        unfamiliar = familiarity < self.least_familiarity
        unfamiliar |= outputs.distance > self.greatest_distance
        return Estimates(top * vectors, top * np.sqrt(error), unfamiliar)


def fit_calibration(outputs: Outputs, vectors: np.ndarray, familiar: np.ndarray) -> Calibration:
    """From held-out outputs, for `familiar` kinds of sound and for any that were left out."""
    from sklearn.linear_model import LogisticRegression

    gate = np.array([1.0, 0, 0])
    if not familiar.all():
        fitted = LogisticRegression(C=100).fit(outputs.confidence, familiar)
        gate = np.append(fitted.coef_, fitted.intercept_)
    familiarity = _familiarity(outputs, gate)
    parts = _parts(outputs, familiarity)
    spread = vectors.std(axis=0) + 0.02  # rare actions count as much as common ones
    weighted = (parts / spread[:, None]).reshape(vectors.size, -1)
    blend = optimize.nnls(weighted, (vectors / spread).ravel())[0]
    estimates = (parts @ blend).clip(0, 1)
    errors = ((estimates - vectors) ** 2).mean(axis=1)
    return Calibration(
        gate,
        blend,
        optimize.nnls(_error_signs(estimates, outputs, familiarity), errors)[0],
        float(np.quantile(familiarity[familiar], UNSURE_SHARE)),
        float(np.quantile(outputs.distance[familiar], 1 - DISTANT_SHARE)),
    )


def _familiarity(outputs: Outputs, gate: np.ndarray) -> np.ndarray:
    return special.expit(outputs.confidence @ gate[:-1] + gate[-1])


def _parts(outputs: Outputs, familiarity: np.ndarray) -> np.ndarray:
    # Raters find about as much in every sound, while ridge finds little in an unfamiliar one.
    levelled = outputs.ridge / (outputs.ridge.sum(axis=1, keepdims=True) + 0.1)
    shares = familiarity[:, None], 1 - familiarity[:, None]
    return np.stack(
        [each * share for each in (*outputs[:4], levelled) for share in shares], axis=-1
    )


def _error_signs(vectors: np.ndarray, outputs: Outputs, familiarity: np.ndarray) -> np.ndarray:
    """What foretells an error: middling scores, estimates that disagree, and no known kind."""
    middling = (vectors * (1 - vectors)).mean(axis=1)
    apart = ((outputs.perceptron - outputs.ridge) ** 2).mean(axis=1)
    doubt = 1 - familiarity
    signs = [middling, apart, np.sqrt(outputs.variance), doubt, doubt * middling, np.sqrt(doubt)]
    return np.column_stack([np.ones(len(vectors)), *signs])
