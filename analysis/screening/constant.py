"""Finding raters who give every clip the same answer.

That can be honest: on a short list, all of a rater's clips may really be zeros. So the chance of
such a run is worked out from how often other raters give that answer, and from the clips' peers.
The numbers below were tuned on the simulated studies in support/.
"""

import math
from collections.abc import Collection, Hashable

import numpy as np
import pandas as pd

from analysis.protocol import ACTION_NAMES, MAX_SCORE, MIN_CLIPS_JUDGED
from analysis.screening.arrays import Ratings, of_others, sums
from analysis.screening.gold import HONEST_MISS_RATE
from analysis.tasks import Column
from analysis.tasks.scales import Columns, as_columns

# A run must be less likely than this for an honest rater. Staying excluded takes less.
TO_EXCLUDE, TO_STAY_EXCLUDED = 0.002, 0.05
# Until the study shows otherwise, an action is taken to be 0 this often, and any answer other than
# all zeros to be this rare. These guesses count for as much as this many ratings.
ZERO_SHARE, OTHER_ANSWER_SHARE, PRIOR_RATINGS = 0.88, 0.02, 10
# An answer is plausible if it is expected this often, as all zeros is for up to nine actions.
PLAUSIBLE = 0.3
# A clip speaks against an answer if its peers' mean is this far from it, from 0 to 4, on some item.
CLEAR_GAP = 2
# People and their sets of clips differ, so each repeat makes the next likelier. After this many
# clips, the rater's own run counts for as much as the study.
HABIT_CLIPS = 20
# A whole study may hold this many ratings with one answer by chance: a plausible one, or another.
MAX_PLAUSIBLE_RUN, MAX_OTHER_RUN = 80, 12


def screen_by_repeats(
    ratings: pd.DataFrame,
    actions: Columns = ACTION_NAMES,
    *,
    excluded: Collection[Hashable] = (),
    trusted: Collection[Hashable] = (),
    unreliable: Collection[Hashable] = (),
) -> pd.DataFrame:
    """Find raters who gave all their clips one answer, where an honest rater would not have.

    Indexed by rater, with their `clips` and the verdict, `careless`. `excluded` are the raters
    that this screen excluded last time. The `trusted` are never careless, and the `unreliable` are
    no evidence about anyone else.
    """
    table, columns = Ratings.of(ratings, actions), as_columns(actions)
    scores, clips, raters, names = table
    counts, was_excluded = np.bincount(raters), names.isin(excluded)
    verdicts = pd.DataFrame({"clips": counts, "careless": False}, index=names)
    if ratings.empty:
        return verdicts

    # Whoever fills a study from fresh identities may take only a few clips with each.
    is_trusted = names.isin(trusted)
    if (scores == scores[0]).all() and clips.max() + 1 >= MIN_CLIPS_JUDGED and not is_trusted.any():
        limit = MAX_PLAUSIBLE_RUN if _prior(scores, columns)[0] >= PLAUSIBLE else MAX_OTHER_RUN
        if len(scores) > limit:
            return verdicts.assign(careless=True)

    repeats = ~table.varied() & ~is_trusted & ((counts >= MIN_CLIPS_JUDGED) | was_excluded)
    if not repeats.any():
        return verdicts
    chances = _chances(table, columns, repeats[raters], ~names.isin(unreliable)[raters])
    turn = pd.Series(raters).groupby(raters).cumcount().to_numpy()
    run = np.bincount(raters, np.log((HABIT_CLIPS * chances + turn) / (HABIT_CLIPS + turn)))
    bar = np.where(was_excluded, TO_STAY_EXCLUDED, TO_EXCLUDE)
    return verdicts.assign(careless=repeats & (run < np.log(bar)))


def _prior(scores: np.ndarray, columns: list[Column]) -> np.ndarray:
    # Where few answers are possible, as for one yes or no, none of them is rare.
    other = max(OTHER_ANSWER_SHARE, 1 / math.prod(len(column.answers) for column in columns))
    return np.where(scores.any(axis=1), other, ZERO_SHARE ** scores.shape[1])


def _chances(
    ratings: Ratings, columns: list[Column], repeated: np.ndarray, reliable: np.ndarray
) -> np.ndarray:
    """For each rating, the chance that an honest rater would give that answer to that clip."""
    scores, clips, *_ = ratings
    answers, _ = pd.factorize(pd.util.hash_pandas_object(pd.DataFrame(scores), index=False))
    clip_answers, _ = pd.factorize(clips * len(scores) + answers)
    varied, prior = reliable & ~repeated, _prior(scores, columns)

    def count(marked: np.ndarray) -> np.ndarray:
        return np.bincount(answers, marked)[answers]

    def share(found: np.ndarray, tries: np.ndarray) -> np.ndarray:
        return (found + PRIOR_RATINGS * prior) / (tries + PRIOR_RATINGS)

    usual = share(count(varied), reliable.sum() - count(reliable & repeated))
    # Those who repeat an answer vouch for each other only if other raters tend to bear them out.
    borne_out = share(
        count(repeated * of_others(varied, clip_answers)),
        count(repeated * of_others(varied, clips)),
    )
    vouches = varied | (reliable & (borne_out >= PLAUSIBLE))
    peers = of_others(vouches, clips)
    agreeing = of_others(vouches, clip_answers) / peers.clip(min=1)
    heard = sums(scores.astype(np.float32), clips, vouches)[clips[repeated]]
    gaps = np.zeros(len(scores))
    # One choice is no nearer to another than to a third, so only scales can show a gap.
    units = [MAX_SCORE / (len(c.answers) - 1) if c.block.scale else 0 for c in columns]
    apart = np.abs(heard - (peers + vouches)[repeated, None] * scores[repeated])
    gaps[repeated] = (apart * units).max(axis=1)
    against = (peers > 0) & (gaps >= CLEAR_GAP * peers)
    return np.maximum(agreeing, np.where(against, HONEST_MISS_RATE * usual, usual))
