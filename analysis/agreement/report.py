"""The agreement report, and each crowd rater's kappa against the lab."""

import math
from collections.abc import Callable, Sequence
from operator import itemgetter
from typing import Any

import numpy as np
import pandas as pd

from analysis.agreement import coefficients
from analysis.agreement.coefficients import fleiss_kappas, kappa, landis_koch
from analysis.agreement.tallies import (
    SCORES,
    comparable,
    counts_by_clip,
    medians,
    pair_totals,
    with_overall,
)
from analysis.errors import InputError
from analysis.protocol import ACTION_NAMES, RATERS_PER_CLIP
from analysis.vectors import GAP, score_array

RELIABILITIES = (0.7, 0.8, 0.9)
MAX_RESAMPLES = 10_000

Tables = dict[str, np.ndarray]


def agreement_report(
    crowd: pd.DataFrame,
    lab: pd.DataFrame | None = None,
    actions: Sequence[str] = ACTION_NAMES,
    *,
    raters_per_clip: int = RATERS_PER_CLIP,
    bootstrap: int = 0,
    seed: int = 0,
) -> dict[str, Any]:
    """Agreement overall and, under `per_action`, for each action. Undefined figures are None.

    - `fleiss_kappa` and its `landis_koch` word: `crowd`, `lab_vs_crowd`, `pooled`, and `lab`
      for the lab's raters among themselves.
    - For the crowd: `krippendorff_alpha` (`ordinal`, `interval`), `kappa_cut_at_3`,
      `raw_agreement`, `vector_reliability`, and `raters_needed` for several reliabilities.
    - `intervals`, if `bootstrap` resamples of the clips are asked for: a 95% [low, high] for each
      coefficient, under the same keys.
    - Overall only: `counts`.

    A missing value is an action that the rater was not asked about, and counts nowhere.
    """
    if not 0 <= bootstrap <= MAX_RESAMPLES:
        raise InputError(f"Ask for 0 to {MAX_RESAMPLES:,} bootstrap resamples.")
    lab = crowd[:0] if lab is None else lab
    tables = _comparisons(crowd, lab, actions)
    rng = np.random.default_rng(seed)
    kappas = _each(tables, fleiss_kappas)
    pairs = _each(tables, lambda table: with_overall(pair_totals(table, bootstrap, rng)))
    overall, *per_action = (
        _section(_each(kappas, pick), _each(pairs, pick), raters_per_clip)
        for pick in map(itemgetter, range(1 + len(actions)))
    )
    return {
        **overall,
        "counts": {
            "crowd_ratings": len(crowd),
            "lab_ratings": len(lab),
            "crowd_clips": len(tables["crowd"]),
            "lab_clips": len(tables["lab"]),
            "shared_clips": len(tables["pooled"]),
            "raters_per_clip": raters_per_clip,
            "resamples": bootstrap,
        },
        "per_action": dict(zip(actions, per_action, strict=True)),
    }


def rater_kappas(
    crowd: pd.DataFrame, lab: pd.DataFrame, actions: Sequence[str] = ACTION_NAMES
) -> pd.DataFrame:
    """Fleiss' kappa between each crowd rater and the lab's median, on the clips that both rated.

    Indexed by rater, with columns `clips`, `kappa` and `word`; the last two are None if undefined.
    """
    lab_counts, filenames = counts_by_clip(lab, actions)
    raters, names = pd.factorize(crowd["rater"])
    clips = filenames.get_indexer(crowd["filename"])
    shared = clips >= 0
    raters, clips = raters[shared], clips[shared]

    shape = (len(names), len(SCORES), len(SCORES))
    pairs = np.zeros(shape)
    given = score_array(crowd, actions, gaps=True)[shared]
    for own, labs in zip(given.T, medians(lab_counts).T, strict=True):
        cells = np.stack([raters, own, labs[clips]])
        cells = cells[:, (cells != GAP).all(axis=0)]
        np.add.at(pairs.reshape(-1), np.ravel_multi_index(tuple(cells), shape), 1.0)
    kappas = [_number(value) for value in kappa(pairs + pairs.swapaxes(1, 2)).tolist()]
    return pd.DataFrame(
        {"kappa": kappas, "word": [landis_koch(value) for value in kappas]},
        index=pd.Index(names, name="rater"),
        dtype=object,
    ).assign(clips=np.bincount(raters, minlength=len(names)))


def _comparisons(crowd: pd.DataFrame, lab: pd.DataFrame, actions: Sequence[str]) -> Tables:
    """The score counts behind each of the kappas."""
    crowd_counts, crowd_clips = counts_by_clip(crowd, actions)
    lab_counts, lab_clips = counts_by_clip(lab, actions)
    in_lab = lab_clips.get_indexer(crowd_clips)
    sides = crowd_counts[in_lab >= 0], lab_counts[in_lab[in_lab >= 0]]
    both_scored = (sides[0].any(axis=-1) & sides[1].any(axis=-1))[..., None]
    crowd_vote, lab_vote = (medians(side)[..., None] == SCORES for side in sides)
    tables = {
        "crowd": crowd_counts,
        "lab_vs_crowd": crowd_vote.astype(crowd_counts.dtype) + lab_vote,
        "pooled": (sides[0] + sides[1]) * both_scored,
        "lab": lab_counts,
    }
    return _each(tables, comparable)


def _section(kappas: dict[str, float], pairs: Tables, raters_per_clip: int) -> dict[str, Any]:
    """The figures for one action or for all. In `pairs`, item 0 is the data; resamples follow."""
    crowd = pairs["crowd"]
    alpha = coefficients.interval_alpha(crowd)
    figures = {
        "krippendorff_alpha": {"ordinal": coefficients.ordinal_alpha(crowd), "interval": alpha},
        "kappa_cut_at_3": kappa(crowd, coefficients.ACROSS_CUT),
        "raw_agreement": coefficients.raw_agreement(crowd),
        "vector_reliability": coefficients.sum_reliability(alpha, raters_per_clip),
    }
    section = {
        "fleiss_kappa": _each(kappas, _number),
        "landis_koch": _each(kappas, landis_koch),
        **_each(figures, lambda values: _number(values[0])),
        "raters_needed": {
            str(wanted): coefficients.raters_needed(alpha[0], wanted) for wanted in RELIABILITIES
        },
    }
    if len(crowd) > 1:
        resampled = {"fleiss_kappa": _each(pairs, kappa), **figures}
        section["intervals"] = _each(resampled, lambda values: _interval(values[1:]))
    return section


def _each(figures: dict[str, Any], convert: Callable[[Any], Any]) -> dict[str, Any]:
    return {
        key: _each(value, convert) if isinstance(value, dict) else convert(value)
        for key, value in figures.items()
    }


def _number(value: float) -> float | None:
    return None if math.isnan(value) else float(value)


def _interval(values: np.ndarray) -> list[float] | None:
    defined = values[~np.isnan(values)]
    return np.percentile(defined, [2.5, 97.5]).tolist() if defined.size else None
