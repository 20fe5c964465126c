"""A benchmark with several labels and a given split, on mixtures of ESC-50's clips."""

from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.sec.dataset import Dataset, load_folder
from analysis.sec.experiments import benchmark
from analysis.sec.features.encoders import predictor_encoder
from analysis.sec.prediction import variants
from benchmarks.sec_data import parser


def mixtures(esc50: Dataset) -> Dataset:
    """Each clip with another of its fold. A rating is the higher of the two clips' scores."""
    clips = esc50.clips_among(esc50.audio)
    folds = clips.groupby("digest")["fold"].transform("first").to_numpy(int)
    others = clips.iloc[variants.partners(folds, seed=0, take=0)]
    pairs = list(zip(clips["filename"], others["filename"], strict=True))
    audio = {a: variants.derived(variants.mixed, esc50.audio[a], esc50.audio[b]) for a, b in pairs}
    ratings, actions = esc50.ratings.set_index("filename"), list(esc50.actions)
    first, second = (ratings.loc[each["filename"]] for each in (clips, others))
    first[actions] = np.maximum(first[actions].to_numpy(), second[actions].to_numpy())
    labels = pd.Series(clips["category"].to_numpy(str)) + "," + others["category"].to_numpy(str)
    clips = clips.assign(category=labels.to_numpy(), split=np.where(folds == 5, "eval", "dev"))
    return replace(esc50, clips=clips, ratings=first.reset_index(), audio=audio)


def main() -> None:
    options = parser(__doc__).parse_args()
    found = benchmark(
        mixtures(load_folder(options.data)),
        features=["av", "ae", "av+ae", "pav+ae"],
        classifiers=["best"],
        encoder=predictor_encoder(),
        cache=options.cache,
    ).as_dict()
    print(*found["results"], *found["av_gains"], *found["warnings"], sep="\n")


if __name__ == "__main__":
    main()
