"""The in-study model and assisted vectors against the paper's raters, on ESC-50's folds."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.sec.dataset import Dataset, load_folder
from analysis.sec.experiments.measures import paired_gain
from analysis.sec.prediction.assisted import Evidence, gather_evidence
from analysis.sec.prediction.quality import Examples, correlations, gather_examples, quality
from benchmarks.sec_data import cpu_seconds, parser

SHARES = (0.25, 0.5)


def mean_r(first: np.ndarray, second: np.ndarray) -> float:
    return float(correlations(first, second).mean())


def predicted(dataset: Dataset, examples: Examples) -> None:
    seconds, found = cpu_seconds(examples.held_out)
    vectors = examples.vectors
    scores = quality(dataset, pd.DataFrame(found.vectors, vectors.index, vectors.columns))
    print(pd.DataFrame(scores["actions"]).round(3).to_string(index=False))
    print(f"mean: {scores['mean']}; cross-validation took {seconds:.0f} s")
    errors = ((found.vectors - vectors.to_numpy()) ** 2).mean(axis=1)
    for clips in np.array_split(found.uncertainty.argsort(), 4):
        stated, real = np.sqrt([(found.uncertainty[clips] ** 2).mean(), errors[clips].mean()])
        print(f"a quarter of clips: uncertainty {stated:.2f}, actual error {real:.2f}")
    print(f"unfamiliar among held-out clips: {found.unfamiliar.mean():.1%}")
    unlabelled = replace(examples, labels=np.full(len(vectors), "")).held_out()
    print(f"trained without classes: r {mean_r(unlabelled.vectors, vectors.to_numpy()):.4f}")


def assisted(dataset: Dataset, encoder: str | None, cache: Path | None) -> None:
    """Each clip's three ratings take turns as the one bought, a second one, and the judge."""
    places = dataset.ratings.groupby("filename").cumcount()
    singles = [replace(dataset, ratings=dataset.ratings[places == place]) for place in range(3)]
    rows, rounds = [], []
    for place, bought in enumerate(singles):
        evidence = gather_evidence(bought, encoder=encoder, cache=cache)
        first, second, judge = (
            singles[(place + step) % 3].vectors(partial=True).loc[evidence.human.index].to_numpy()
            for step in range(3)
        )
        estimates = {"one rater": first, "model": evidence.model.vectors}
        estimates["assisted"] = evidence.blended().to_numpy()
        row = {
            name: (mean_r(each, second) + mean_r(each, judge)) / 2
            for name, each in estimates.items()
        }
        single = correlations(first, judge)
        # Spearman-Brown: no clip has a fourth rating to hold out.
        row["three raters"] = (single * np.sqrt(3 / (1 + 2 * single))).mean()
        rows.append(row | {"two raters": mean_r(first + second, judge), "worth": evidence.worth()})
        rounds.append((evidence, second, judge))
    print("r with a held-out rater:", pd.DataFrame(rows).mean().round(4).to_dict())
    for share in SHARES:
        spending(rounds, share)


def spending(rounds: list[tuple[Evidence, np.ndarray, np.ndarray]], share: float) -> None:
    """Second ratings for the most doubtful clips, against as many for clips drawn at random."""
    random = np.random.default_rng(0)
    rows, advantages, averages = [], [], []
    for evidence, second, judge in rounds:
        worth, before = evidence.worth(), evidence.blended().to_numpy()
        after = (before * (worth + 1) + second) / (worth + 2)
        chosen = (evidence.doubt().rank(ascending=False, pct=True) <= share).to_numpy()
        choices = [chosen, *(random.permutation(chosen) for _ in range(100))]
        ranked, *drawn = (mean_r(np.where(each[:, None], after, before), judge) for each in choices)
        rows.append([mean_r(before, judge), float(np.mean(drawn)), ranked])
        gain = ((before - judge) ** 2 - (after - judge) ** 2).mean(axis=1)
        advantages.append((chosen - share) * gain)
        averages.append(share * gain.mean())
    print(f"second ratings for {share:.0%} of clips: r before, at random, by doubt:", end=" ")
    print(np.mean(rows, axis=0).round(4))
    saved = np.mean(advantages, axis=0)
    advantage = paired_gain(lambda w: w @ saved / w.sum(), lambda w: 0, np.arange(len(saved)), 0)
    print(f"  squared error saved at random {np.mean(averages):.4f}; by doubt, more by {advantage}")


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--encoder")
    options = arguments.parse_args()
    dataset = load_folder(options.data)
    examples = gather_examples(dataset, encoder=options.encoder, cache=options.cache)
    predicted(dataset, examples)
    assisted(dataset, options.encoder, options.cache)


if __name__ == "__main__":
    main()
