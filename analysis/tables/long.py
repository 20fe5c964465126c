"""A table with a row for each answer, recast with a row for each rating."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from unicodedata import normalize

from analysis.errors import InputError
from analysis.tables.cells import column_key, listed, shown
from analysis.tables.table import Row, Table

ITEM_COLUMNS = ("item", "action", "question")
SCORE_COLUMNS = ("score", "value", "rating", "response", "answer")


def answer_roles(table: Table, actions: Sequence[str]) -> tuple[int, int] | None:
    """The columns of the action and of its score, if the table has no column for each action."""
    chosen = table.reading.chosen
    wide = any(action in table.reading.columns for action in actions)
    if wide and not chosen.get("item"):
        return None
    keys = set(map(column_key, actions))
    found = {
        table.header[at]: len(keys.intersection(map(column_key, table.values(at))))
        for at in table.unused()
    }
    naming = sorted((name for name in found if found[name] > 1), key=lambda name: -found[name])
    if (item := table.role("item", *naming[:1], *ITEM_COLUMNS)) is None:
        return None
    if (score := table.role("score", *SCORE_COLUMNS)) is None:
        raise table.lacking(["score"], "Name it with --column score=NAME.")
    return item, score


def widened(
    table: Table,
    actions: Sequence[str],
    item: int,
    score: int,
    clip: int,
    rater: int | None,
    *,
    repeats: bool,
) -> tuple[Table, dict[str, int]]:
    """The table with a column added for each action that occurs, and those columns' positions.

    A further column that differs among a rating's answers lists them, in the actions' order.
    """
    action_of = {column_key(action): action for action in actions}
    ratings: dict[tuple[str, str, int], dict[str, Row]] = {}
    seen: Counter[tuple[str, str, str]] = Counter()
    others: Counter[str] = Counter()
    for number, cells in table.rows:
        if (action := action_of.get(column_key(cells[item]))) is None:
            others[cells[item]] += 1
            continue
        name = normalize("NFC", cells[clip].strip())
        who = "" if rater is None else normalize("NFC", cells[rater].strip())
        if rater is None or repeats:  # a second answer to an action begins a second rating
            seen[name, who, action] += 1
        answers = ratings.setdefault((name, who, seen[name, who, action]), {})
        first, _ = answers.setdefault(action, (number, cells))
        if first != number:
            repeat = f"{shown(who)} has already scored {action} for {shown(name)} in row {first}"
            table.report(number, repeat, item)
    if not ratings:
        raise InputError(
            f"{table.name}, column {shown(table.header[item])}: names none of the study's actions, "
            f"but {listed(others) or 'nothing'}. Choose another with --column item=NAME."
        )
    table.skip(others.total(), f"about something other than an action: {listed(others)}")

    present = [action for action in actions if any(action in each for each in ratings.values())]
    width, further = len(table.header), table.unused()

    def rows() -> Iterator[Row]:
        for answers in ratings.values():
            number, cells = min(answers.values())
            parts = [
                answers[action][1] if action in answers else [""] * width for action in present
            ]
            merged = cells[:width]
            for position in further:
                if len({row[position] for _, row in answers.values()}) > 1:
                    merged[position] = ";".join(part[position] for part in parts)
            yield number, merged + [part[score] for part in parts]

    positions = {action: width + offset for offset, action in enumerate(present)}
    table.used.update(positions.values())
    table.if_empty = dict.fromkeys(positions.values(), "has no answer by this rater for this clip")
    return replace(table, header=table.header + present, rows=rows()), positions
