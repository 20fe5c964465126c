"""Action vectors in words and maps: class profiles, clusters and confusions."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.manifold import TSNE

from analysis.errors import InputError

# The paper's settings.
CLUSTERS = 8
PERPLEXITY = 50
MAX_MAP_CLIPS = 2000


def class_profiles(vectors: pd.DataFrame, categories: pd.Series) -> pd.DataFrame:
    """The mean vector of each class. Both are indexed by filename; clips may lack a class."""
    classes = categories.reindex(vectors.index).replace("", None)
    return vectors.groupby(classes.rename("category")).mean()


def leading_actions(vector: np.ndarray, actions: Sequence[str], share: float = 0.6) -> list[str]:
    """Up to three actions that reach this share of the highest score, the highest first."""
    order = np.argsort(-vector, kind="stable")[:3]
    return [actions[index] for index in order if 0 < vector[index] >= share * vector.max()]


def cluster_map(vectors: pd.DataFrame, *, clusters: int = CLUSTERS, seed: int = 0) -> pd.DataFrame:
    """The columns `x` and `y` by t-SNE, and `cluster`: a K-means group, named by its actions.

    Of more than `MAX_MAP_CLIPS` vectors, a random sample of that many is returned.
    """
    if len(vectors) > MAX_MAP_CLIPS:
        vectors = vectors.sample(MAX_MAP_CLIPS, random_state=seed)
    values = vectors.to_numpy(float)
    distinct = len(np.unique(values, axis=0))
    if distinct < 3:
        raise InputError("A map needs at least three different action vectors.")
    groups = KMeans(min(clusters, distinct), n_init=10, random_state=seed).fit(values)
    names: list[str] = []
    for centre in groups.cluster_centers_.round(6):
        name = stem = ", ".join(leading_actions(centre, list(vectors.columns))) or "no action"
        while name in names:
            name = f"{stem} ({sum(taken.startswith(stem) for taken in names) + 1})"
        names.append(name)
    points = TSNE(
        perplexity=min(PERPLEXITY, len(values) / 3),
        init="pca" if values.shape[1] > 1 else "random",
        max_iter=500,
        angle=0.8,
        random_state=seed,
    ).fit_transform(values)
    columns = {"x": points[:, 0], "y": points[:, 1], "cluster": np.array(names)[groups.labels_]}
    return pd.DataFrame(columns, index=vectors.index)


def confused_pairs(
    vectors: pd.DataFrame, truth: np.ndarray, predicted: np.ndarray, count: int = 8
) -> list[dict[str, Any]]:
    """The commonest mistakes, each with the actions that may explain it.

    `shared` are actions that both classes score high on. `sub_group` is the action on which the
    mistaken clips depart most from the rest of their class towards the other one, as propeller
    airplanes do towards helicopters on "rotating".
    """
    profiles = vectors.groupby(truth).mean()
    mistakes = pd.DataFrame({"truth": truth, "predicted": predicted})[truth != predicted]
    pairs = []
    mistakes = mistakes[mistakes["predicted"].isin(profiles.index)]  # a split may test few classes
    for (actual, taken_for), clips in mistakes.value_counts().head(count).items():
        common = np.minimum(profiles.loc[actual], profiles.loc[taken_for]).to_numpy()
        inside = (truth == actual) & (predicted == taken_for)
        rest = vectors[(truth == actual) & ~inside]
        pairs.append(
            {
                "category": actual,
                "taken_for": taken_for,
                "clips": int(clips),
                "shared": leading_actions(common, list(vectors.columns), share=0.5),
                "sub_group": _sub_group(vectors[inside], rest, profiles.loc[taken_for]),
            }
        )
    return pairs


def _sub_group(mistaken: pd.DataFrame, rest: pd.DataFrame, other: pd.Series) -> dict | None:
    if len(mistaken) < 2 or rest.empty:
        return None
    towards = np.minimum(mistaken.mean(), other) - rest.mean()
    action = towards.idxmax()
    if towards[action] < 1:  # less than one point from one rater
        return None
    return {
        "action": action,
        "mistaken": float(mistaken[action].mean()),
        "rest": float(rest[action].mean()),
        "other": float(other[action]),
    }
