"""Columns that are declared with their type and meaning, which a codebook repeats."""

from collections.abc import Sequence
from typing import NamedTuple

from hits.models import Rater


class Field(NamedTuple):
    name: str
    type: type  # str, int or float
    meaning: str
    values: Sequence[int | str] = ()  # the points of its scale, or its choices


FILENAME = Field("filename", str, "The clip's name.")
CATEGORY = Field("category", str, "The clip's class, which raters never saw.")
RATER = Field("rater", str, "The rater's pseudonym.")
GROUP = Field("group", str, "The group of the link by which the rater first came.")
SOURCE = Field(
    "source", str, "Where the rater came from: link, lab, prolific, mturk, imported or simulated."
)
STATUS = Field("status", str, "accepted, excluded or unfinished. Only accepted ratings count.")


def source(route: str, simulated: bool) -> str:
    """A simulated lab is still the lab, and its raters' pseudonyms say that it is simulated."""
    return "simulated" if simulated and route != Rater.Route.LAB else route
