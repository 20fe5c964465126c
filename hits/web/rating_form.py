"""How a task is laid out on the rater's page."""

from itertools import count
from typing import Literal, NamedTuple

from analysis.tasks import Block, Item, Task

# More buttons than this leave no room for a name beside them, or for a second column.
MOST_BESIDE_A_NAME = 7


class Condition(NamedTuple):
    """One of the paper's questions on eligibility. It and its answers are keys of texts."""

    question: str
    verdicts: dict[str, str]  # by answer; static/rating/introduction.js acts on them


HEADPHONES = Condition("ask_headphones", {"yes": "eligible", "no": "no headphones"})
# The conditions of Elizalde et al. (2021). Saying yes to everything does not meet them.
CONDITIONS = (
    Condition("ask_language", {"yes": "eligible", "no": "ineligible"}),
    Condition(
        "ask_age", {"too_young": "ineligible", "of_age": "eligible", "too_senior": "ineligible"}
    ),
    HEADPHONES,
    Condition("ask_hearing", {"yes": "ineligible", "no": "eligible"}),
)


class Panel(NamedTuple):
    block: Block
    kind: Literal["short", "long", "slider", "choice"]
    rows: list[tuple[int, Item]]  # each with its place among the task's columns
    points: list[tuple[int, str]]  # of a row of buttons, each with its label if it has one


def panels(task: Task) -> list[Panel]:
    places, found = count(), []
    for block in task.blocks:
        rows = [(next(places), item) for item in block.items or [Item(name=block.name)]]
        if not block.scale or block.is_slider:
            found.append(Panel(block, "slider" if block.scale else "choice", rows, []))
            continue
        points = _labelled(range(block.scale[0], block.scale[1] + 1), block.labels)
        is_short = len(points) <= MOST_BESIDE_A_NAME and len(block.labels) <= 2
        found.append(Panel(block, "short" if is_short else "long", rows, points))
    return found


def digit_keys(task: Task) -> tuple[int, int] | None:
    """The lowest and the highest key, if one run of digits answers the whole form."""
    scale, *others = {block.scale for block in task.blocks}
    return scale if scale and not others and scale[0] >= 0 and scale[1] <= 9 else None


def _labelled(points: range, labels: tuple[str, ...]) -> list[tuple[int, str]]:
    """Labels are spread evenly. One that falls between two points belongs to neither."""
    places = {n * (len(points) - 1) / (len(labels) - 1): label for n, label in enumerate(labels)}
    return [(point, places.get(place, "")) for place, point in enumerate(points)]
