"""Simulated studies unlike the paper's: short lists, subjective scales, and dissenters."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.protocol import ACTION_NAMES, MAX_SCORE, RATERS_PER_CLIP
from analysis.screening import screen_by_agreement, screen_by_repeats
from analysis.simulation.scoring import CARELESS, HONEST, deal, honest_scores, restyle
from analysis.tasks.checking import check_task
from support.careless import exclusions

# Where each scale points, in degrees, on the plane of pleasantness and eventfulness.
SOUNDSCAPE = {
    **{"pleasant": 0, "vibrant": 45, "eventful": 90, "chaotic": 135},
    **{"annoying": 180, "monotonous": 225, "uneventful": 270, "calm": 315},
}
FEELINGS = ("pleasant", "familiar", "natural", "loud", "clear")


class Design(NamedTuple):
    clips: int = 200
    raters_per_clip: int = RATERS_PER_CLIP
    clips_per_rater: int = 10
    panels: bool = False  # the same people share all their clips

    def layout(self, rng):
        """The clip and the rater of each rating, in the order of the clips."""
        clips, turn = np.divmod(np.arange(self.clips * self.raters_per_clip), self.raters_per_clip)
        if self.panels:
            return clips, clips // self.clips_per_rater * self.raters_per_clip + turn
        return clips, deal(clips, rng, self.clips_per_rater)


def related_actions(published, length, rng):
    """One action, and others that raters tend to give along with it."""
    together = published[list(ACTION_NAMES)].corr()[rng.choice(ACTION_NAMES)]
    first, *closest = together.nlargest(length + 2).index
    return [first, *rng.choice(closest, length - 1, replace=False).tolist()]


def held_out_lists(published, length, seeds):
    """A list and a generator for each seed. The screens were tuned on those of the first 50."""

    def draw(rng):
        return related_actions(published, length, rng)

    tuned_on = {frozenset(draw(np.random.default_rng(seed))) for seed in range(50)}
    for rng in map(np.random.default_rng, seeds):
        while frozenset(actions := draw(rng)) in tuned_on:
            pass
        yield actions, rng


def cut_ratings(published, actions, design, rng):
    """The real ratings of these actions, on the clips where they are most common."""
    scores = published[actions].to_numpy().reshape(-1, RATERS_PER_CLIP, len(actions))
    common = np.argsort(-scores.sum(axis=(1, 2)), kind="stable")[: design.clips]
    chosen = rng.permuted(np.tile(np.arange(RATERS_PER_CLIP), (design.clips, 1)), axis=1)[
        :, : design.raters_per_clip
    ]
    scores = scores[rng.permutation(common)[:, None], chosen]
    return _frame(scores.reshape(-1, len(actions)), actions, *design.layout(rng))


def scale_ratings(scales: Sequence[str], design, rng, ends=(0, MAX_SCORE)):
    """Dense scores from people who differ in taste, in care and in their use of the scale.

    Two people's scores on a scale correlate by about 0.2 to 0.5, depending on the study.
    """
    clips, raters = design.layout(rng)
    people, width = raters.max() + 1, len(scales)
    if set(scales) <= SOUNDSCAPE.keys():
        angles = np.radians([SOUNDSCAPE[scale] for scale in scales])
        loadings = np.array([np.cos(angles), np.sin(angles)])
    else:
        loadings = rng.normal(size=(3, width))
        loadings /= np.linalg.norm(loadings, axis=0)

    def impressions(count):
        shared = rng.normal(size=(count, len(loadings))) @ loadings
        return shared + rng.normal(0, 0.35, (count, width))

    def trait(spread):
        return rng.lognormal(0, spread, (people, 1))[raters]

    heard = rng.uniform(0.55, 0.95) * trait(0.3) * impressions(design.clips)[clips]
    taste = 0.25 * impressions(people)[raters] + 0.4 * trait(0.3) * impressions(len(clips))
    slips = trait(0.3) * rng.normal(0, 0.45, heard.shape)
    level = rng.uniform(1.3, 2.9, width) + rng.normal(0, 0.3, (people, 1))[raters]
    shares = (level + trait(0.3) * (heard + taste + slips)) / MAX_SCORE
    scores = np.rint(ends[0] + shares * (ends[1] - ends[0])).clip(*ends)
    return _frame(scores.astype(int), scales, clips, raters)


def screened_on(ends, scales, design, rng, share=0.2):
    """As `screened`, for simulated ratings on a scale with these ends."""
    block = {"name": "scales", "prompt": "?", "scale": ends, "items": scales}
    columns = check_task({"blocks": [block]}).columns
    ratings = scale_ratings(scales, design, rng, ends)
    raters = ratings["rater"].unique()
    careless = rng.choice(raters, round(share * len(raters)), replace=False)
    guessed = ratings["rater"].isin(careless)
    ratings.loc[guessed, scales] = rng.integers(*ends, (guessed.sum(), len(scales)), endpoint=True)
    found = screen_by_agreement(ratings, columns)["careless"]
    found |= screen_by_repeats(ratings, columns, unreliable=found.index[found])["careless"]
    return found.set_axis(found.index.isin(careless))


def with_careless(ratings, share, rng, kind="random"):
    """The ratings with some raters replaced by careless ones, and those raters."""
    actions = list(ratings.columns[2:])
    raters = ratings["rater"].unique()
    careless = rng.choice(raters, round(share * len(raters)), replace=False)
    styles = dict.fromkeys(careless, (CARELESS | HONEST)[kind])
    scores = restyle(ratings[actions].to_numpy(), ratings["rater"].to_numpy(), styles, rng)
    return _frame(scores, actions, ratings["filename"], ratings["rater"]), set(careless)


def with_dissenters(truth, design, share, rng, *, swap):
    """Ratings of clips with these true scores, and the raters who hear them differently.

    Those raters all swap the actions in the same way, or all hear another sound in each clip.
    """
    clips, raters = design.layout(rng)
    dissenters = rng.choice(raters.max() + 1, max(1, round(share * raters.max())), replace=False)
    truth = rng.permutation(truth)[: design.clips]
    other = rng.permutation(truth, axis=1) if swap else np.roll(truth, 1, axis=0)
    heard = np.where(np.isin(raters, dissenters)[:, None], other[clips], truth[clips])
    return _frame(honest_scores(heard, rng), ACTION_NAMES, clips, raters), set(dissenters)


def screened(ratings, rng, share=0.2, *, attention=False):
    """Whether the default rules exclude each rater, indexed by whether they were made random.

    With `attention`, each rater meets two checks. A random rater misses one 4 times in 5, and an
    honest rater 1 time in 40.
    """
    ratings, careless = with_careless(ratings, share, rng)
    raters = pd.Index(ratings["rater"].unique())
    is_random = raters.isin(careless)
    missed = rng.binomial(2 * attention, np.where(is_random, 0.8, 0.025))
    kept = ratings[~ratings["rater"].isin(raters[missed == 2])]
    found = exclusions(kept, list(ratings.columns[2:]), inattentive=raters[missed == 1])["all"]
    return found.reindex(raters, fill_value=True).set_axis(is_random)


def _frame(scores, actions, clips, raters):
    who = pd.DataFrame({"filename": np.asarray(clips), "rater": np.asarray(raters)})
    return who.join(pd.DataFrame(scores, columns=list(actions)))
