"""Assisted vectors: a clip's own ratings, blended with a prediction made without them."""

from typing import NamedTuple, Unpack

import numpy as np
import pandas as pd

from analysis.sec.dataset import Dataset
from analysis.sec.prediction.estimates import Estimates
from analysis.sec.prediction.quality import TrainingOptions, gather_examples
from analysis.sec.ranges import on_own_scales

# In the paper's ratings, 55% of the variance is disagreement between raters (1 - interval alpha).
# That share is assumed until enough clips have a second rating to measure it.
USUAL_NOISE_SHARE = 0.55
ENOUGH_SECOND_RATINGS = 50
# A prediction counts for at most this many ratings, so that people's ratings always matter.
MAX_WORTH = 6


class Evidence(NamedTuple):
    human: pd.DataFrame  # each clip's vector from its own ratings
    counts: np.ndarray  # the number of those ratings, as a column
    model: Estimates  # each made without the clip's own fold
    raters_per_clip: int
    noise: float | None  # the variance of a vector from one rating, if it could be measured

    def worth(self) -> float:
        """How many ratings a prediction is as good as: a rater's error over the model's."""
        human, share = self.human.to_numpy(), (1 / self.counts).mean()
        noise = self.noise
        if noise is None:
            single = human.var(axis=0).mean() / (1 - USUAL_NOISE_SHARE * (1 - share))
            noise = USUAL_NOISE_SHARE * single
        error = ((human - self.model.vectors) ** 2).mean() - noise * share
        return float(noise / max(error, noise / MAX_WORTH, 1e-9))

    def blended(self) -> pd.DataFrame:
        worth = self.worth()
        return (self.counts * self.human + worth * self.model.vectors) / (self.counts + worth)

    def doubt(self) -> pd.Series:
        """How much one more rating is expected to cut each blended vector's squared error."""
        surprise = ((self.human - self.model.vectors) ** 2).mean(axis=1)
        ratings = self.counts[:, 0] + self.worth()
        spread = (surprise + self.raters_per_clip * self.model.uncertainty**2) / 2
        return spread / (ratings * (ratings + 1))


def gather_evidence(dataset: Dataset, **options: Unpack[TrainingOptions]) -> Evidence:
    examples = gather_examples(dataset, **options)
    by_clip = dataset.scores().groupby("filename", observed=True)
    counts = by_clip.size()[examples.vectors.index].to_numpy()[:, None]
    noise = None
    if (counts > 1).sum() >= ENOUGH_SECOND_RATINGS:
        noise = float(by_clip.var().mean().mean()) * dataset.raters_per_clip**2
    return Evidence(examples.vectors, counts, examples.held_out(), dataset.raters_per_clip, noise)


def assisted_vectors(dataset: Dataset, **options: Unpack[TrainingOptions]) -> pd.DataFrame:
    """A vector for each clip with at least one rating, indexed by filename, on the usual scale."""
    blended = gather_evidence(dataset, **options).blended()
    own = on_own_scales(blended.to_numpy(), dataset.top, dataset.ranges)
    return pd.DataFrame(own, blended.index, blended.columns).round(2)


def clips_to_rate(dataset: Dataset, **options: Unpack[TrainingOptions]) -> list[str]:
    """The rated clips' filenames, starting where one more rating would help most."""
    doubt = gather_evidence(dataset, **options).doubt()
    return doubt.sort_values(ascending=False, kind="stable").index.tolist()
