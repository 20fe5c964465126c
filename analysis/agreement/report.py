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
    count_scores,
    medians,
    pair_totals,
    rater_counts,
    with_overall,
)
from analysis.errors import InputError
from analysis.protocol import ACTION_NAMES, RATERS_PER_CLIP
from analysis.vectors import score_array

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

    - `fleiss_kappa` and its `landis_koch` word: `crowd`, `lab_vs_crowd` and `pooled`.
    - For the crowd: `krippendorff_alpha` (`ordinal`, `interval`), `kappa_cut_at_3`,
      `raw_agreement`, `vector_reliability`, and `raters_needed` for several reliabilities.
    - `intervals`, if `bootstrap` resamples of the clips are asked for: a 95% [low, high] for each
      coefficient, under the same keys.
    - Overall only: `counts`.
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
    lab_clips, filenames = pd.factorize(lab["filename"])
    reference = medians(count_scores(score_array(lab, actions), lab_clips, len(filenames)))
    raters, names = pd.factorize(crowd["rater"])
    clips = filenames.get_indexer(crowd["filename"])
    shared = clips >= 0
    raters, clips = raters[shared], clips[shared]

    shape = (len(names), len(SCORES), len(SCORES))
    pairs = np.zeros(shape)
    for own, labs in zip(score_array(crowd, actions)[shared].T, reference.T, strict=True):
        np.add.at(pairs.reshape(-1), np.ravel_multi_index((raters, own, labs[clips]), shape), 1.0)
    kappas = [_number(value) for value in kappa(pairs + pairs.swapaxes(1, 2)).tolist()]
    return pd.DataFrame(
        {"kappa": kappas, "word": [landis_koch(value) for value in kappas]},
        index=pd.Index(names, name="rater"),
        dtype=object,
    ).assign(clips=np.bincount(raters, minlength=len(names)))


def _comparisons(crowd: pd.DataFrame, lab: pd.DataFrame, actions: Sequence[str]) -> Tables:
    """The score counts behind each of the three kappas."""
    clips, filenames = pd.factorize(crowd["filename"])
    crowd_counts = count_scores(score_array(crowd, actions), clips, len(filenames))
    lab_clips = filenames.get_indexer(lab["filename"])
    known = lab_clips >= 0
    shared, lab_clips = np.unique(lab_clips[known], return_inverse=True)
    lab_counts = count_scores(score_array(lab, actions)[known], lab_clips, len(shared))
    one_vote = np.eye(len(SCORES), dtype=crowd_counts.dtype)
    return {
        "crowd": crowd_counts[rater_counts(crowd_counts) > 1],
        "lab_vs_crowd": one_vote[medians(lab_counts)] + one_vote[medians(crowd_counts[shared])],
        "pooled": lab_counts + crowd_counts[shared],
    }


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
