"""The agreement report, test-retest reliability, and each crowd rater's agreement with the lab."""

from typing import Any

import numpy as np
import pandas as pd

from analysis.agreement.blocks import measure_block, number, section
from analysis.agreement.coefficients import kappa, landis_koch
from analysis.agreement.moments import Scores
from analysis.agreement.tallies import counts_by_clip, medians
from analysis.errors import InputError
from analysis.protocol import ACTION_NAMES, RATERS_PER_CLIP
from analysis.tasks.scales import Columns, as_columns, by_block, names_of, on_paper_scale
from analysis.vectors import GAP, score_array

MAX_RESAMPLES = 10_000


def agreement_report(
    crowd: pd.DataFrame,
    lab: pd.DataFrame | None = None,
    actions: Columns = ACTION_NAMES,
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

    Any task but one grid from 0 to 4 has the same figures under `per_block`, and several blocks
    have no overall ones. Figures that do not suit a block are None. Its `measure` names the one
    that leads: `fleiss_kappa`, or else `ordinal_alpha` or `icc`, which have the same four parts.

    A missing value is an action that the rater was not asked about, and counts nowhere.
    """
    if not 0 <= bootstrap <= MAX_RESAMPLES:
        raise InputError(f"Ask for 0 to {MAX_RESAMPLES:,} bootstrap resamples.")
    lab = crowd[:0] if lab is None else lab
    rng, blocks = np.random.default_rng(seed), by_block(actions)
    per_action: dict[str, Any] = {}
    per_block, clips = {}, []
    for name, columns in blocks.items():
        measured = measure_block(crowd, lab, columns, raters_per_clip, bootstrap, rng)
        per_block[name], *each = measured.sections
        per_action.update(zip(names_of(columns), each, strict=True))
        clips.append(measured.clips)
    first, *others = per_block.values()
    # The names are listed too, since JSON need not keep the order of keys.
    apart = {"blocks": list(per_block), "per_block": per_block}
    return {
        **(section({}, raters_per_clip) if others else first),
        "counts": {
            "crowd_ratings": len(crowd),
            "lab_ratings": len(lab),
            "crowd_clips": max(each["crowd"] for each in clips),
            "lab_clips": max(each["lab"] for each in clips),
            "shared_clips": max(each["pooled"] for each in clips),
            "raters_per_clip": raters_per_clip,
            "resamples": bootstrap,
        },
        **(apart if others or not on_paper_scale(actions) else {}),
        "per_action": per_action,
    }


def retest_report(
    first: pd.DataFrame, second: pd.DataFrame, actions: Columns = ACTION_NAMES, bootstrap: int = 0
) -> dict[str, Any]:
    """How well raters agree with themselves, on the clips that they rated in both frames.

    The two hearings are the judges. Each block and action has its leading `measure`, that
    measure's `value` and 95% `interval`, the `raw_agreement` and, on a scale, the `correlation`.
    """
    first, second = (frame.set_index(["rater", "filename"]) for frame in (first, second))
    both = first.index.intersection(second.index)
    hearings = [
        frame.loc[both].reset_index(drop=True).rename_axis("filename").reset_index()
        for frame in (first, second)
    ]
    found: dict[str, Any] = {"per_block": {}, "per_action": {}}
    twice, rng = pd.concat(hearings), np.random.default_rng(0)
    for name, columns in by_block(actions).items():
        sections = measure_block(twice, twice[:0], columns, 1, bootstrap, rng).sections
        before, after = (Scores.of(hearing, columns).values for hearing in hearings)
        pairs = [(before.ravel(), after.ravel()), *zip(before.T, after.T, strict=True)]
        found["per_block"][name], *each = (
            _retest(figures, _correlation(*pair) if columns[0].block.scale else None)
            for figures, pair in zip(sections, pairs, strict=True)
        )
        found["per_action"].update(zip(names_of(columns), each, strict=True))
    return {"pairs": len(both), "raters": both.get_level_values("rater").nunique(), **found}


def _retest(figures: dict[str, Any], correlation: float | None) -> dict[str, Any]:
    measure = figures.get("measure", "fleiss_kappa")
    return {
        "measure": measure,
        "value": figures[measure]["crowd"],
        "interval": figures.get("intervals", {}).get(measure, {}).get("crowd"),
        "raw_agreement": figures["raw_agreement"],
        "correlation": correlation,
    }


def _correlation(one: np.ndarray, other: np.ndarray) -> float | None:
    known = np.isfinite(one + other)
    one, other = one[known], other[known]
    if not (known.any() and np.ptp(one) and np.ptp(other)):
        return None
    return number(np.corrcoef(one, other)[0, 1])


def rater_kappas(
    crowd: pd.DataFrame, lab: pd.DataFrame, actions: Columns = ACTION_NAMES
) -> pd.DataFrame:
    """Fleiss' kappa between each crowd rater and the lab's median, on the clips that both rated.

    Indexed by rater, with columns `clips`, `kappa` and `word`; the last two are None if undefined.
    """
    lab_counts, filenames = counts_by_clip(lab, actions)
    raters, names = pd.factorize(crowd["rater"])
    clips = filenames.get_indexer(crowd["filename"])
    shared = clips >= 0
    raters, clips = raters[shared], clips[shared]

    shape = (len(names), lab_counts.shape[-1], lab_counts.shape[-1])
    pairs = np.zeros(shape)
    given = score_array(crowd, actions, gaps=True)[shared]
    for own, labs in zip(given.T, medians(lab_counts).T, strict=True):
        cells = np.stack([raters, own, labs[clips]])
        cells = cells[:, (cells != GAP).all(axis=0)]
        np.add.at(pairs.reshape(-1), np.ravel_multi_index(tuple(cells), shape), 1.0)
    kappas = [number(value) for value in kappa(pairs + pairs.swapaxes(1, 2)).tolist()]
    return pd.DataFrame(
        {"kappa": kappas, "word": [landis_koch(value) for value in kappas]},
        index=pd.Index(names, name="rater"),
        dtype=object,
    ).assign(clips=np.bincount(raters, minlength=len(names)))


def rater_correlations(crowd: pd.DataFrame, lab: pd.DataFrame, actions: Columns) -> pd.DataFrame:
    """Pearson's r between each crowd rater and the lab's means, with every scale made as long.

    Indexed by the raters who share `clips` with the lab. Choices play no part in the `correlation`.
    """
    scales = [column for column in as_columns(actions) if column.block.scale]
    spans = np.array([len(column.answers) - 1 for column in scales])
    crowd = crowd[crowd["filename"].isin(lab["filename"])]
    own = Scores.of(crowd, scales)
    ours, theirs = (
        own.values / spans,
        Scores.of(lab, scales).means().loc[own.clips].to_numpy() / spans,
    )
    found = {
        rater: (len(rows), _correlation(ours[rows].ravel(), theirs[rows].ravel()))
        for rater, rows in crowd.groupby("rater", sort=False).indices.items()
    }
    return pd.DataFrame.from_dict(found, "index", object, ["clips", "correlation"])
