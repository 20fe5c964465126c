"""Gold clips: lab-rated clips with an obvious answer, hidden among a rater's own.

A key has one character per action: "+" obviously present, "-" obviously absent, "." not judged.
Any scale is read as five levels from 0 to 4, and choices are not judged.
"""

from collections.abc import Callable, Hashable, Iterable
from math import comb, exp, log
from statistics import fmean
from typing import TYPE_CHECKING

from analysis.protocol import ACTION_NAMES, HIGH_SCORE, MAX_SCORE
from analysis.scores import decode, encode
from analysis.tasks.scales import Columns, as_columns, five_levels, names_of

if TYPE_CHECKING:
    import pandas as pd

PRESENT, ABSENT, OPEN = "+", "-", "."

# These limits were set on the published ratings. Honest raters often hear a clip differently from
# the lab, so one miss proves nothing.
HONEST_MISS_RATE = 0.3
MAX_CHANCE = 0.001
# They almost never give high scores to many absent actions, so one such clip can be enough.
MIN_FALSE_ALARMS = 7
FALSE_ALARM_SHARE = 1 / 3


def gold_keys(lab_ratings: "pd.DataFrame", actions: Columns = ACTION_NAMES) -> dict[Hashable, str]:
    """The key of each clip that is suited as gold.

    An action is present if every lab rater gave it a 3 or a 4 and one gave a 4, and absent if
    all gave it 0. A clip is suited if something is present and most actions are absent.
    """
    scales = [column for column in as_columns(actions) if column.block.scale]
    levels = lab_ratings[["filename"]].reindex(columns=["filename", *names_of(actions)])
    for scale in scales:
        level_of = dict(zip(scale.answers, five_levels(scale), strict=True))
        levels[scale.name] = lab_ratings[scale.name].map(level_of)
    by_clip = levels.groupby("filename", sort=False, observed=True)
    lowest, highest = by_clip.min(), by_clip.max()
    present = ((lowest >= HIGH_SCORE) & (highest == MAX_SCORE)).to_numpy()
    absent = (highest == 0).to_numpy()
    suited = present.any(axis=1) & (2 * absent.sum(axis=1) >= len(scales))
    return {
        clip: "".join(
            PRESENT if yes else ABSENT if no else OPEN for yes, no in zip(*marks, strict=True)
        )
        for clip, *marks in zip(lowest.index[suited], present[suited], absent[suited], strict=True)
    }


def levelling(actions: Columns) -> Callable[[str], str]:
    """A function that gives a stored rating as the scores from 0 to 4 that `judge_gold` takes."""
    levels = [five_levels(column) for column in as_columns(actions)]
    return lambda stored: encode(
        0 if step is None else own[step] for own, step in zip(levels, decode(stored), strict=True)
    )


def misses_gold(key: str, scores: str) -> bool:
    """Whether no present action was scored above the average of the absent ones."""
    return max(_marked(PRESENT, key, scores)) <= fmean(_marked(ABSENT, key, scores))


def judge_gold(answers: Iterable[tuple[str, str]]) -> str | None:
    """The reason to exclude a rater, from all their (key, scores) pairs; None if there is none."""
    answers = list(answers)
    absent = [score for answer in answers for score in _marked(ABSENT, *answer)]
    false_alarms = sum(score >= HIGH_SCORE for score in absent)
    if false_alarms >= max(MIN_FALSE_ALARMS, FALSE_ALARM_SHARE * len(absent)):
        return (
            f"On gold clips, gave a high score to {false_alarms} of the {len(absent)} actions "
            "that the lab found absent."
        )
    misses = sum(misses_gold(*answer) for answer in answers)
    if _chance_of_missing(misses, len(answers)) < MAX_CHANCE:
        return f"Missed every obvious action on {misses} of {len(answers)} gold clips."
    return None


def _marked(mark: str, key: str, scores: str) -> list[int]:
    return [int(score) for wanted, score in zip(key, scores, strict=True) if wanted == mark]


def _chance_of_missing(misses: int, clips: int) -> float:
    """The binomial chance that an honest rater misses this many clips or more."""
    rate = HONEST_MISS_RATE
    # In logarithms, since the number of ways outgrows a float at about a thousand clips.
    return sum(
        exp(log(comb(clips, count)) + count * log(rate) + (clips - count) * log(1 - rate))
        for count in range(misses, clips + 1)
    )
