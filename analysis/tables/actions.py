"""A study's own list of actions."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice

from analysis.errors import InputError
from analysis.files import PathOrFile
from analysis.protocol import Action
from analysis.tables.cells import MISSING, column_key, shown, unescape
from analysis.tables.reader import read_table
from analysis.tables.table import MAX_PROBLEMS

MIN_ACTIONS, MAX_ACTIONS = 2, 50
MAX_NAME, MAX_MEANING = 40, 200
EXPORT_COLUMNS = ("filename", "fold", "target", "category", "rater", "source", "status")

_NAME_COLUMNS = ("name", "action", "actions", "action name")
_MEANING_COLUMNS = ("meaning", "description", "definition")
_DEFAULT_HEADERS = {"x", "V1", "0"}  # what R and pandas call a column that has no name


def read_actions(file: PathOrFile) -> list[Action]:
    """Read one name a line, or a table with the columns `name` and, optionally, `meaning`."""
    actions: dict[int, Action] = {}
    with read_table(file, _NAME_COLUMNS + _MEANING_COLUMNS) as table:
        name, meaning = table.find(*_NAME_COLUMNS), table.find(*_MEANING_COLUMNS)
        rows = table.rows
        if name is None:
            if meaning is not None or sum(map(bool, table.header)) > 1:
                raise InputError(
                    f"{table.name}, row {table.header_row}: is neither a single action nor a "
                    "header with the column name. Give one action a line, or start with the "
                    "header name,meaning."
                )
            name = table.header.index(max(table.header))
            if table.header[name] not in _DEFAULT_HEADERS:
                rows = chain([(table.header_row, table.header)], rows)
            table.header = ["name"] * len(table.header)
        for number, cells in islice(rows, MAX_ACTIONS + 1):
            described = "" if meaning is None else unescape(cells[meaning])
            actions[number] = _tidy(
                Action(unescape(cells[name]), "" if described in MISSING else described)
            )
        for number, problem in _problems(actions.items()):
            table.report(number, problem)
    _check_count(len(actions), table.name)
    return list(actions.values())


def check_actions(actions: Iterable[Action | str]) -> list[Action]:
    """Return the actions with their spacing tidied, or raise what is wrong with them."""
    tidied = [_tidy(Action(each) if isinstance(each, str) else each) for each in actions]
    _check_count(len(tidied), "The list")
    problems = [f"Action {number}: {text}." for number, text in _problems(enumerate(tidied, 1))]
    if problems:
        raise InputError("\n".join(problems[:MAX_PROBLEMS]))
    return tidied


def _tidy(action: Action) -> Action:
    return Action(*(" ".join(text.split()) for text in action))


def _check_count(count: int, subject: str) -> None:
    if not MIN_ACTIONS <= count <= MAX_ACTIONS:
        found = f"more than {MAX_ACTIONS}" if count > MAX_ACTIONS else count
        raise InputError(
            f"A study needs {MIN_ACTIONS} to {MAX_ACTIONS} actions. {subject} has {found}."
        )


def _problems(actions: Iterable[tuple[int, Action]]) -> Iterator[tuple[int, str]]:
    seen: dict[str, str] = {}
    for number, (name, meaning) in actions:
        # Names become columns, so they must differ in the way that columns are told apart.
        key = column_key(name)
        if not any(map(str.isalnum, key)):
            yield number, f"the name {shown(name)} has no letters"
        elif len(name) > MAX_NAME:
            yield number, f"the name {shown(name)} is longer than {MAX_NAME} characters"
        elif len(meaning) > MAX_MEANING:
            yield number, f"the meaning of {shown(name)} is longer than {MAX_MEANING} characters"
        elif any(letter < " " for letter in name + meaning):
            yield number, f"{shown(name)} or its meaning holds a control character"
        elif key in EXPORT_COLUMNS:
            yield number, f"the name {shown(name)} is taken by a column of the exports"
        elif key in seen:
            yield number, f"{shown(name)} repeats {shown(seen[key])}"
        seen.setdefault(key, name)
