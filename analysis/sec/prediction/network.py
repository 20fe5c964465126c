"""From embeddings to action vectors, in a few megabytes that hold no clip's own numbers.

A perceptron learns the vectors and the kinds of sound. Its own estimate is blended with the usual
vector of the kinds that it hears, which is the best on familiar sounds, and with ridge regression,
which is the best on new ones. Its confidence in a kind sets the blend and foretells the error.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import linalg, optimize

from analysis.sec.classifiers.ridge import class_means
from analysis.sec.features.scaling import Blocks, Scaling, unit_rows
from analysis.sec.prediction.estimates import Estimates
from analysis.sec.prediction.perceptron import Perceptron, fit_perceptron

COMPONENTS = 768  # the principal components that all else starts from
INPUTS = 128  # the perceptron's
ROWS_PER_INPUT = 8
WITHIN_FLOOR = 1.0  # of the mean variance, added before the variation within kinds is evened out
PENALTY = 1.0
# Ridge learns the square roots of the scores, and its estimates are raised only part of the way
# back. Both make faint signs of an action count, which is all that a new kind of sound gives.
RIDGE_POWER = 1.5
# These shares of the clips of familiar kinds are called unfamiliar, for each of the two reasons.
UNSURE_SHARE, DISTANT_SHARE = 0.05, 0.01


class Projection(NamedTuple):
    """A matrix in 8 bits, with a scale for each column."""

    steps: np.ndarray
    sizes: np.ndarray

    @classmethod
    def of(cls, matrix: np.ndarray) -> "Projection":
        sizes = (np.abs(matrix).max(axis=0) / 127).clip(1e-20).astype(np.float32)
        return cls(np.rint(matrix / sizes).astype(np.int8), sizes)


class Outputs(NamedTuple):
    perceptron: np.ndarray  # vectors, from 0 to 1
    typical: np.ndarray
    ridge: np.ndarray
    confidence: np.ndarray  # in the likeliest kind of sound
    variance: np.ndarray  # among the perceptron's networks
    distance: np.ndarray  # from the mean of the training sounds


@dataclass(frozen=True)
class Core:
    scaling: Scaling
    projection: Projection  # to ridge's estimates, then the perceptron's inputs
    offset: np.ndarray
    perceptron: Perceptron
    kind_vectors: np.ndarray

    @cached_property
    def _matrix(self) -> np.ndarray:
        return self.projection.steps * self.projection.sizes

    def outputs(self, blocks: Blocks) -> Outputs:
        parts = [unit_rows(chunk) @ self._matrix for chunk in self.scaling.apply(blocks)]
        rows, width = np.concatenate(parts) + self.offset, self.kind_vectors.shape[1]
        members = self.perceptron.predict(rows[:, width:])
        vectors, kinds = np.split(members.mean(axis=0), [width], axis=1)
        return Outputs(
            vectors,
            kinds @ self.kind_vectors / (kinds.sum(axis=1, keepdims=True) + 1e-9),
            rows[:, :width].clip(0, 1) ** RIDGE_POWER,
            kinds.max(axis=1),
            members[..., :width].var(axis=0).mean(axis=1),
            _distances(self.scaling, blocks),
        )


class Calibration(NamedTuple):
    blend: np.ndarray  # a weight for each of `_parts`
    error_weights: np.ndarray  # and for each of `_error_signs`
    least_confidence: float
    greatest_distance: float

    def apply(self, outputs: Outputs, top: float) -> Estimates:
        vectors = (_parts(outputs) @ self.blend).clip(0, 1)
        error = _error_signs(vectors, outputs) @ self.error_weights
        unfamiliar = outputs.confidence < self.least_confidence
        unfamiliar |= outputs.distance > self.greatest_distance
        return Estimates(top * vectors, top * np.sqrt(error), unfamiliar)


@dataclass(frozen=True)
class VectorNetwork:
    core: Core
    calibration: Calibration
    top: float  # the highest value that a vector can hold

    @property
    def width(self) -> int:
        return len(self.core.scaling.mean)

    def predict(self, blocks: Blocks) -> Estimates:
        return self.calibration.apply(self.core.outputs(blocks), self.top)


def fit_core(blocks: Blocks, vectors: np.ndarray, kinds: np.ndarray, seed: int) -> Core:
    """`vectors` run from 0 to 1, and `kinds` is 1 for each kind of sound that a row holds."""
    scaling = Scaling.fit(blocks)
    values = scaling.unit_rows(blocks)
    centre = values.mean(axis=0)
    values -= centre
    axes, rows = _principal(values, seed)
    kinds = kinds[:, kinds.any(axis=0)]
    targets = np.hstack([vectors, kinds], dtype=np.float32)
    roots, telling = np.sqrt(vectors), _telling_directions(rows, targets)
    ridge = _ridge(rows, roots - roots.mean(axis=0), PENALTY)
    matrix = axes @ np.hstack([ridge, telling], dtype=np.float32)
    offset = np.pad(roots.mean(axis=0), (0, telling.shape[1])) - centre @ matrix
    perceptron = fit_perceptron((rows @ telling).astype(np.float32), targets, seed)
    return Core(scaling, Projection.of(matrix), offset, perceptron, _kind_vectors(vectors, kinds))


def fit_calibration(outputs: Outputs, vectors: np.ndarray, familiar: np.ndarray) -> Calibration:
    """From held-out outputs, both for `familiar` kinds of sound and for kinds left out."""
    parts = _parts(outputs)
    spread = vectors.std(axis=0) + 0.02  # rare actions count as much as common ones
    weighted = (parts / spread[:, None]).reshape(vectors.size, -1)
    blend = optimize.nnls(weighted, (vectors / spread).ravel())[0]
    estimates = (parts @ blend).clip(0, 1)
    errors = ((estimates - vectors) ** 2).mean(axis=1)
    return Calibration(
        blend,
        optimize.nnls(_error_signs(estimates, outputs), errors)[0],
        float(np.quantile(outputs.confidence[familiar], UNSURE_SHARE)),
        float(np.quantile(outputs.distance[familiar], 1 - DISTANT_SHARE)),
    )


def _kind_vectors(vectors: np.ndarray, kinds: np.ndarray) -> np.ndarray:
    alone = kinds.sum(axis=1) == 1
    return class_means(vectors[alone], kinds[alone])


def _distances(scaling: Scaling, blocks: Blocks) -> np.ndarray:
    return np.concatenate([np.linalg.norm(chunk, axis=1) for chunk in scaling.apply(blocks)])


def _principal(values: np.ndarray, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Axes that span the main components, by one round of power iteration, and the rows in them."""
    count = min(COMPONENTS, *values.shape)
    start = np.random.default_rng(seed).standard_normal((values.shape[1], count), np.float32)
    axes = linalg.qr(values.T @ (values @ start), mode="economic", check_finite=False)[0]
    return axes, (values @ axes).astype(float)


def _ridge(rows: np.ndarray, targets: np.ndarray, penalty: float) -> np.ndarray:
    return np.linalg.solve(rows.T @ rows + penalty * np.eye(rows.shape[1]), rows.T @ targets)


def _telling_directions(rows: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """The main directions, once those in which sounds of one kind differ have been shrunk."""
    centred = (targets - targets.mean(axis=0)).astype(float)
    within = rows - centred @ _ridge(centred, rows, 1)
    variances, axes = np.linalg.eigh(within.T @ within / len(rows))
    evened = axes / np.sqrt(variances.clip(0) + WITHIN_FLOOR * rows.var(axis=0).mean() + 1e-12)
    count = max(2, min(INPUTS, len(rows) // ROWS_PER_INPUT))
    main = np.linalg.eigh(evened.T @ (rows.T @ rows) @ evened)[1][:, -count:]
    return evened @ main / ((rows @ evened @ main).std() + 1e-12)


def _parts(outputs: Outputs) -> np.ndarray:
    sure = outputs.confidence[:, None]
    # Raters find about as much in every sound, while ridge finds little in an unfamiliar one.
    levelled = outputs.ridge / (outputs.ridge.sum(axis=1, keepdims=True) + 0.1)
    estimates = outputs.perceptron, outputs.typical, outputs.ridge, levelled
    return np.stack([each * share for each in estimates for share in (sure, 1 - sure)], axis=-1)


def _error_signs(vectors: np.ndarray, outputs: Outputs) -> np.ndarray:
    """What foretells an error: middling scores, estimates that disagree, and no known kind."""
    middling = (vectors * (1 - vectors)).mean(axis=1)
    apart = ((outputs.perceptron - outputs.ridge) ** 2).mean(axis=1)
    doubt = 1 - outputs.confidence
    signs = [middling, apart, np.sqrt(outputs.variance), doubt, doubt * middling, doubt**0.25]
    return np.column_stack([np.ones(len(vectors)), *signs])
