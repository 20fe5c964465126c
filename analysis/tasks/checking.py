"""Turning what a researcher wrote into a task, or saying which key is wrong and why."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

from analysis.errors import InputError
from analysis.tables.actions import EXPORT_COLUMNS
from analysis.tables.cells import column_key
from analysis.tasks.task import MAX_COLUMNS, MAX_STEPS, Block, Question, Task
from analysis.tasks.texts import text_problems

SHOWN = 10
# msgspec speaks of types. These are the causes that someone who knows no types can meet.
PLAINER = {
    r"Expected `str` of length <= (\d+)": r"it may be at most \1 characters long",
    r"Expected `array` of length <= (\d+)": r"there may be at most \1",
    r"Expected `(str|array)` of length >= 1": "it must not be empty",
    r"Expected `int` <= (.*)": r"it may be at most \1",
    r"Expected `int` >= (.*)": r"it must be at least \1",
    r"Expected `str` matching regex .*": "it must be a language's code, such as de or pt-BR",
}


class TaskError(InputError):
    def __init__(self, problems: list[tuple[str, str]]) -> None:
        super().__init__("\n".join(f"{key}: {cause}." for key, cause in problems[:SHOWN]))
        self.problems = problems


def check_task(data: Any) -> Task:
    """`data` is as TOML or JSON gives it. An item may be given by its name alone."""
    try:
        task = msgspec.convert(_tidy(data), Task)
    except msgspec.ValidationError as error:
        cause, _, key = str(error).partition(" - at `$.")
        for pattern, plainer in PLAINER.items():
            cause = re.sub(pattern, plainer, cause)
        raise TaskError([(key.rstrip("`") or "The task", cause)]) from None
    if problems := [*_problems(task), *text_problems(task.texts)]:
        raise TaskError(problems)
    return task


def _tidy(data: Any, key: str = "") -> Any:
    match data:
        case dict():
            return {name: _tidy(value, name) for name, value in data.items()}
        case list() | tuple():
            named = ({"name": x} if key == "items" and isinstance(x, str) else x for x in data)
            return [_tidy(each) for each in named]
        case str():
            if any(letter < " " and not letter.isspace() for letter in data):
                raise InputError(f"{key or 'A list'}: {data[:40]!r} holds a control character.")
            is_long = key in ("instructions", "closing")
            return data.replace("\r\n", "\n").strip() if is_long else " ".join(data.split())
    return data


def _problems(task: Task) -> Iterator[tuple[str, str]]:
    columns = []
    for at, block in enumerate(task.blocks):
        key = f"blocks[{at}]"
        yield from _either(key, block, "scale", block.scale)
        if block.scale:
            yield from _scale_problems(key, block, block.scale[1] - block.scale[0])
            columns += [(f"{key}.items[{n}]", item.name) for n, item in enumerate(block.items)]
        elif block.items or block.labels:
            yield key, "items and labels need a scale"
        else:
            columns.append((f"{key}.name", block.name))
    for at, question in enumerate(task.questions):
        yield from _either(f"questions[{at}]", question, "range", question.range)

    if len(columns) > MAX_COLUMNS:
        yield "blocks", f"they ask {len(columns)} things of a clip, and the limit is {MAX_COLUMNS}"
    yield from _name_problems(columns, EXPORT_COLUMNS)
    yield from _name_problems((f"blocks[{n}].name", b.name) for n, b in enumerate(task.blocks))
    yield from _name_problems(
        (f"questions[{n}].name", q.name) for n, q in enumerate(task.questions)
    )


def _either(
    key: str, part: Block | Question, word: str, ends: tuple[int, int] | None
) -> Iterator[tuple[str, str]]:
    if bool(ends) == bool(part.choices):
        yield key, f"{part.name!r} needs either a {word} or choices, and not both"
    elif ends and ends[0] >= ends[1]:
        yield f"{key}.{word}", "the first number must be lower than the second"
    elif len(part.choices) == 1:
        yield f"{key}.choices", "there must be at least two"
    elif len({choice.casefold() for choice in part.choices}) < len(part.choices):
        yield f"{key}.choices", "two of them are the same"


def _scale_problems(key: str, block: Block, steps: int) -> Iterator[tuple[str, str]]:
    if not block.items:
        yield f"{key}.items", "a scale needs at least one"
    if steps > MAX_STEPS:
        yield f"{key}.scale", f"its ends may be at most {MAX_STEPS:,} apart"
    if len(block.labels) == 1 or len(block.labels) > steps + 1 > 1:
        yield f"{key}.labels", "give one for each end, and at most one for each point"


def _name_problems(
    names: Iterable[tuple[str, str]], reserved: Iterable[str] = ()
) -> Iterator[tuple[str, str]]:
    """Names become columns, so they must differ in the way that columns are told apart."""
    taken = dict.fromkeys(reserved, "a column of the exports")
    for key, name in names:
        column = column_key(name)
        if not any(map(str.isalnum, column)):
            yield key, f"the name {name!r} has no letters"
        elif column in taken:
            yield key, f"the name {name!r} is taken by {taken[column]}"
        taken.setdefault(column, key)
