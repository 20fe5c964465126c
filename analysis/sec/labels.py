"""Reading clips' labels and their given split, as FSD50K and AudioSet write them."""

import re
from collections import Counter

import numpy as np
import pandas as pd

from analysis.errors import InputError

LABELLINGS = ("auto", "one", "several")
TRAINING = {"train", "training", "dev", "development", "balanced_train", "unbalanced_train"}
VALIDATION = {"val", "valid", "validation"}
TESTING = {"test", "testing", "eval", "evaluation"}


def read_labels(categories: pd.Series, labelling: str) -> list[tuple[str, ...]]:
    """Each clip's labels.

    A comma may be part of a name, as in "Chewing, mastication". So "auto" takes categories for
    lists only if most of them share a part with another category.
    """
    if labelling not in LABELLINGS:
        raise InputError(f"The labels for each clip must be {' or '.join(LABELLINGS)}.")
    distinct = categories.unique()
    separator = "[;|]" if any(re.search("[;|]", name) for name in distinct) else ","
    parts = {name: _parts(name, separator) for name in distinct}
    uses = Counter(label for labels in parts.values() for label in labels)
    shared = [max(map(uses.__getitem__, each)) > 1 for each in parts.values() if len(each) > 1]
    if labelling == "several" or (labelling == "auto" and 2 * sum(shared) > len(shared)):
        return [parts[name] for name in categories]
    return [(name,) for name in categories]


def _parts(category: str, separator: str) -> tuple[str, ...]:
    """pandas saves a list as ['dog', 'rain'], so brackets and quotes are dropped."""
    parts = (part.strip(" []'\"") for part in re.split(separator, category))
    return tuple(sorted(set(parts) - {""})) or (category,)


def read_split(clips: pd.DataFrame) -> np.ndarray | None:
    """Which clips are for testing, or None if the clips come with no split.

    The test clips are those marked so. Failing that they are the unmarked ones, as FSD50K's table
    of evaluation clips has no such column, and failing that the validation clips.
    """
    if "split" not in clips:
        return None
    names = clips["split"].astype("string").fillna("").str.strip().str.lower()
    if names.nunique() < 2:
        return None
    if unknown := sorted(set(names) - TRAINING - VALIDATION - TESTING - {""}):
        raise InputError(
            f"The split {unknown[0][:60]!r} is not one of train, dev, val, test and eval. Rename "
            "it, or cross-validate instead with --ignore-split."
        )
    marked, unmarked = names.isin(TESTING), names == ""
    if marked.any() and unmarked.any():
        raise InputError(
            f"{unmarked.sum():,} clips have no split while the others do, such as "
            f"{clips['filename'][unmarked].iloc[0]}. Give every clip one, or add --ignore-split."
        )
    tested = next((each for each in (marked, unmarked, names.isin(VALIDATION)) if each.any()), None)
    if tested is None or tested.all():
        raise InputError(
            "The split needs both training clips and test clips. Mark some of each, or "
            "cross-validate instead with --ignore-split."
        )
    return tested.to_numpy(bool)
