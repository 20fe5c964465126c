"""Vectors for a study's own clips, by kernel ridge regression. Format 1 files hold this model.

Ridge regression alone blurs different sounds together. Two corrections sharpen it: the vectors of
training clips that got a similar estimate, and the mean vectors of the classes that the clip
sounds like. The class of a clip being predicted is never an input.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import optimize, special
from scipy.spatial.distance import cdist

from analysis.errors import InputError
from analysis.sec.classifiers import ridge
from analysis.sec.classifiers.ridge import Candidate, Ridge, class_means
from analysis.sec.features.nystrom import NystromBasis, fit_basis
from analysis.sec.features.scaling import Blocks
from analysis.sec.folds import splits
from analysis.sec.prediction.estimates import Estimates

BANDWIDTHS = (0.025, 0.05, 0.1, 0.2)
# A clip is unfamiliar if any of the three distances in `_oddness` is past its quantile among the
# training clips. The third is the best at noticing a new kind of sound, so its limit is lowest.
FAMILIAR_QUANTILES = (0.99, 0.99, 0.95)


class Neighbours(NamedTuple):
    estimates: np.ndarray  # ridge's held-out estimates of some training clips
    vectors: np.ndarray  # and their true vectors
    bandwidth: float

    def average(self, estimates: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mean of the vectors near each estimate, and their variance."""
        spread = self.vectors.std(axis=0) + 1e-6
        distances = cdist(estimates, self.estimates, "sqeuclidean", w=1 / spread)
        weights = special.softmax(-distances / (self.bandwidth * spread.sum()), axis=1)
        mean = weights @ self.vectors
        return mean, (weights @ self.vectors**2 - mean**2).mean(axis=1)


@dataclass(frozen=True)
class VectorModel:
    basis: NystromBasis
    direct: Ridge
    neighbours: Neighbours
    classes: Ridge  # gives log-probabilities
    class_vectors: np.ndarray
    blend: np.ndarray  # the weights of the direct estimate, the neighbours and the classes
    error_weights: np.ndarray  # one for each of `_error_signs`
    top: float  # the highest value that a vector can hold
    oddness_limits: np.ndarray

    @property
    def width(self) -> int:
        return len(self.basis.scaling.mean)

    def predict(self, blocks: Blocks) -> Estimates:
        similarity = self.basis.similarity(blocks)
        direct = self.direct.predict(similarity).clip(0, self.top)
        nearby, variance = self.neighbours.average(direct)
        logits = self.classes.predict(similarity)
        typical = special.softmax(logits, axis=1) @ self.class_vectors
        vectors = (np.stack([direct, nearby, typical], axis=-1) @ self.blend).clip(0, self.top)
        nearest = similarity.max(axis=1)
        error = _error_signs(vectors, variance, nearest, self.top) @ self.error_weights
        odd = _oddness(self.basis, blocks, nearest, logits) > self.oddness_limits
        return Estimates(vectors, np.sqrt(error), odd.max(axis=1))


def fit_vectors(
    blocks: Blocks,
    vectors: np.ndarray,
    labels: np.ndarray,
    folds: np.ndarray,
    top: float,
    seed: int,
) -> tuple[VectorModel, np.ndarray]:
    """The model, and its held-out vectors for the training clips. Every setting is chosen on those.

    Without classes, give every clip the same label.
    """
    if len(np.unique(folds)) < 2:
        raise InputError("One fold holds nearly all clips, which leaves too few to learn from.")
    labels = np.unique(labels, return_inverse=True)[1]
    members, width = ridge.one_hot(labels), vectors.shape[1]
    basis = fit_basis(blocks, seed)
    options = list(ridge.candidates(basis, np.hstack([vectors, members]), folds))
    direct = min(
        (option.columns(slice(width)) for option in options),
        key=lambda option: _error(option.held_out.clip(0, top), vectors),
    )
    estimates = direct.held_out.clip(0, top)
    neighbours, nearby, variance = min(
        (_neighbours(estimates, vectors, basis.chosen, folds, each) for each in BANDWIDTHS),
        key=lambda option: _error(option[1], vectors),
    )
    classes = _calibrated([option.columns(slice(width, None)) for option in options], labels)
    typical = np.empty(vectors.shape)
    for others, inside in splits(folds):
        means = class_means(vectors[others], members[others])
        typical[inside] = special.softmax(classes.held_out[inside], axis=1) @ means

    parts = np.stack([estimates, nearby, typical], axis=-1)
    blend = optimize.nnls(parts.reshape(-1, 3), vectors.ravel())[0]
    held_out = (parts @ blend).clip(0, top)
    in_other_folds = folds[:, None] != folds[basis.chosen]
    nearest = basis.training.max(axis=1, initial=-1, where=in_other_folds)
    errors = ((held_out - vectors) ** 2).mean(axis=1)
    model = VectorModel(
        NystromBasis(basis.scaling, basis.landmarks),
        direct.ridge,
        neighbours,
        classes.ridge,
        class_means(vectors, members),
        blend,
        optimize.nnls(_error_signs(held_out, variance, nearest, top), errors)[0],
        top,
        _limits(_oddness(basis, blocks, nearest, classes.held_out)),
    )
    return model, held_out


def _error(estimates: np.ndarray, vectors: np.ndarray) -> float:
    return float(((estimates - vectors) ** 2).mean())


def _neighbours(
    estimates: np.ndarray, vectors: np.ndarray, chosen: np.ndarray, folds: np.ndarray, width: float
) -> tuple[Neighbours, np.ndarray, np.ndarray]:
    mean, variance = np.empty(vectors.shape), np.empty(len(vectors))
    for others, inside in splits(folds):
        known = np.intersect1d(others, chosen)
        neighbours = Neighbours(estimates[known], vectors[known], width)
        mean[inside], variance[inside] = neighbours.average(estimates[inside])
    return Neighbours(estimates[chosen], vectors[chosen], width), mean, variance


def _calibrated(options: list[Candidate], labels: np.ndarray) -> Candidate:
    (gamma, weights, offset), held_out = ridge.best_for_classes(options, labels)
    (factor,) = ridge.fuse([held_out], labels).weights
    return Candidate(Ridge(gamma, factor * weights, factor * offset), factor * held_out)


def _oddness(
    basis: NystromBasis, blocks: Blocks, nearest: np.ndarray, logits: np.ndarray
) -> np.ndarray:
    """How far each clip is from the training clips' mean, the nearest one, and any class."""
    distances = [np.linalg.norm(rows, axis=1) for rows in basis.scaling.apply(blocks)]
    return np.column_stack([np.concatenate(distances), -nearest, -logits.max(axis=1)])


def _limits(oddness: np.ndarray) -> np.ndarray:
    limits = np.quantile(oddness, FAMILIAR_QUANTILES, axis=0).diagonal().copy()
    # The scaling was fitted on these very clips, so new ones lie a little further out.
    limits[0] *= 1 + 5 / len(oddness)
    return limits


def _error_signs(
    vectors: np.ndarray, variance: np.ndarray, nearest: np.ndarray, top: float
) -> np.ndarray:
    """What foretells an error: middling scores, neighbours that disagree, and no similar clip."""
    middling = (vectors * (top - vectors)).mean(axis=1)
    return np.column_stack([np.ones(len(vectors)), middling, variance, 1 - nearest]).clip(0)
