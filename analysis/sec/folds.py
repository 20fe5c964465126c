"""Cross-validation folds that keep the clips of one source recording together."""

import warnings
from collections.abc import Iterator

import numpy as np
import pandas as pd

from analysis.errors import InputError

FOLDS = 5


def assign_folds(clips: pd.DataFrame, seed: int) -> np.ndarray:
    """The given folds or, when no clip has one, folds stratified by class."""
    given = clips["fold"].notna()
    if given.all():
        if clips["fold"].nunique() < 2:
            raise InputError("All clips are in one fold. Give at least two folds, or none.")
        return clips["fold"].to_numpy(int)
    if given.any():
        raise InputError(
            f"{(~given).sum()} clips have no fold while the others do, such as "
            f"{clips['filename'][~given].iloc[0]}. Give every clip a fold, or none."
        )
    return stratified_folds(clips["category"].to_numpy(str), clips["source"].to_numpy(str), seed)


def stratified_folds(labels: np.ndarray, groups: np.ndarray, seed: int) -> np.ndarray:
    from sklearn.model_selection import StratifiedGroupKFold  # a second, which predicting saves

    largest_class = np.unique(labels, return_counts=True)[1].max()
    count = min(FOLDS, len(np.unique(groups)), largest_class)
    if count < 2:
        raise InputError("Cross-validation needs a class with clips from two source recordings.")
    folds = np.zeros(len(labels), int)
    splitter = StratifiedGroupKFold(count, shuffle=True, random_state=seed)
    with warnings.catch_warnings():
        # A rare class is then absent from some folds, which the accuracy reflects.
        warnings.filterwarnings("ignore", "The least populated class")
        for fold, (_, test) in enumerate(splitter.split(labels, labels, groups), start=1):
            folds[test] = fold
    return folds


def splits(folds: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The training rows and the test rows of each fold in turn."""
    for fold in np.unique(folds):
        yield np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)


def copies_across_folds(digests: np.ndarray, folds: np.ndarray) -> list[np.ndarray]:
    """The rows of each set of clips that have identical audio but lie in different folds."""
    rows = np.flatnonzero(pd.Series(folds).groupby(digests).transform("nunique") > 1)
    return [rows[each] for each in pd.Series(rows).groupby(digests[rows]).indices.values()]


def inner_folds(folds: np.ndarray) -> np.ndarray:
    """Folds to validate on within training rows: their own, merged or split to a useful number."""
    distinct, codes = np.unique(folds, return_inverse=True)
    return (codes if len(distinct) > 1 else np.arange(len(folds))) % FOLDS
