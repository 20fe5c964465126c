"""CPU time of the agreement report and the screen, beside plain implementations.

python -m benchmarks.agreement
"""

import time
import tracemalloc
from collections.abc import Callable
from functools import partial

import krippendorff
import numpy as np
import pandas as pd
from statsmodels.stats.inter_rater import aggregate_raters, fleiss_kappa
from threadpoolctl import threadpool_limits

from analysis.agreement import agreement_report, rater_kappas
from analysis.frames import load_ratings
from analysis.protocol import HIGH_SCORE, RATERS_PER_CLIP
from analysis.screening import screen_by_agreement
from analysis.simulation.scoring import deal
from analysis.vectors import action_vectors
from support.careless import ACTIONS, PUBLISHED_RATINGS


def plain_figures(scores: np.ndarray) -> list[float]:
    """Two kappas and two alphas of (items, raters) scores, straight from the libraries."""
    counts = aggregate_raters(scores, n_cat=5)[0]
    return [
        fleiss_kappa(counts),
        fleiss_kappa(aggregate_raters((scores >= HIGH_SCORE).astype(int), n_cat=2)[0]),
        krippendorff.alpha(value_counts=counts, level_of_measurement="ordinal"),
        krippendorff.alpha(value_counts=counts, level_of_measurement="interval"),
    ]


def plain_report(ratings: pd.DataFrame, resamples: int = 0) -> None:
    scores = ratings[ACTIONS].to_numpy().reshape(-1, RATERS_PER_CLIP, len(ACTIONS))
    rng = np.random.default_rng(0)
    for sample in [scores, *(rng.choice(scores, len(scores)) for _ in range(resamples))]:
        by_action = sample.transpose(2, 0, 1)
        for items in [by_action.reshape(-1, RATERS_PER_CLIP), *by_action]:
            plain_figures(items)


def plain_screen(ratings: pd.DataFrame) -> pd.Series:
    """Mean cosine with re-weighted peers, by joining the table to itself."""
    scores = ratings[ACTIONS].to_numpy(float, copy=True)
    scores -= scores.mean(axis=1, keepdims=True)
    scores /= np.linalg.norm(scores, axis=1, keepdims=True) + 1e-9
    rows = ratings[["filename", "rater"]].reset_index()
    pairs = rows.merge(rows, on="filename", suffixes=("", "_peer")).query("rater != rater_peer")
    cosine = (scores[pairs["index"]] * scores[pairs["index_peer"]]).sum(axis=1)
    score = pd.Series(1.0, index=ratings["rater"].unique())
    for _ in range(4):
        weight = pairs["rater_peer"].map(score).clip(lower=0.01)
        score = (weight * cosine).groupby(pairs["rater"]).sum() / weight.groupby(
            pairs["rater"]
        ).sum()
    return score


def seconds(job: Callable[[], object]) -> float:
    started = time.process_time()
    job()
    return time.process_time() - started


def peak_megabytes(job: Callable[[], object]) -> int:
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak >> 20


def main() -> None:
    published = load_ratings(PUBLISHED_RATINGS)
    for copies in (1, 100):
        ratings = pd.concat([published] * copies, ignore_index=True)
        clips = np.arange(len(ratings)) // RATERS_PER_CLIP
        raters = deal(clips, np.random.default_rng(0))
        ratings = ratings.assign(filename=clips.astype(str), rater=raters.astype(str))
        report = partial(agreement_report, ratings)
        jobs: list[tuple[str, Callable[[], object], Callable[[], object] | None]] = [
            ("report", report, partial(plain_report, ratings)),
            (
                "report, 20 resamples",
                partial(report, bootstrap=20),
                partial(plain_report, ratings, 20) if copies == 1 else None,
            ),
            ("report, 1,000 resamples", partial(report, bootstrap=1000), None),
            ("kappa per rater", partial(rater_kappas, ratings, ratings[::RATERS_PER_CLIP]), None),
            ("screen", partial(screen_by_agreement, ratings), partial(plain_screen, ratings)),
            ("vectors", partial(action_vectors, ratings), None),
        ]
        for name, ours, plain in jobs:
            peak = peak_megabytes(ours)
            beside = f"; plain {seconds(plain):.3f} s" if plain else ""
            print(f"{len(ratings):,} ratings, {name}: {seconds(ours):.3f} s, {peak} MB{beside}")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
