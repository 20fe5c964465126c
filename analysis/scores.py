"""A rating as it is stored: a character for each of the task's columns, such as "04-2".

Each stands for a step: how far the answer is from the bottom of its scale, or down its list of
choices. Steps 0 to 9 are digits, and higher ones are the characters that follow those in Unicode.

This avoids NumPy, since web workers use it while a rater waits. `frames.score_matrix` decodes
many ratings at once.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

Summary = TypeVar("Summary")

UNSCORED = "-"
"""Stands for an action that was not on the list when the rating was made."""
ZERO = ord("0")


def encode(steps: Iterable[int | None]) -> str:
    return "".join(UNSCORED if step is None else chr(ZERO + step) for step in steps)


def decode(digits: str) -> list[int | None]:
    return [None if digit == UNSCORED else ord(digit) - ZERO for digit in digits]


def is_whole(digits: str) -> bool:
    """Whether every action has its score. A clip that was only dealt has none."""
    return bool(digits) and UNSCORED not in digits


def summarise(
    ratings: Iterable[str], summary: Callable[[list[int]], Summary]
) -> list[Summary | None]:
    """A summary of each action's scores, or None where no rating has one."""
    columns = zip(*map(decode, ratings), strict=True)
    given = ([score for score in column if score is not None] for column in columns)
    return [summary(scores) if scores else None for scores in given]


def rearrange(digits: str, columns: Sequence[int | None]) -> str:
    """The rating under another list, given each action's place in the old one, if it had any."""
    return "".join(UNSCORED if column is None else digits[column] for column in columns)
