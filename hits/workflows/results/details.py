"""The further columns that imports kept, as the last columns of an export."""

from collections.abc import Callable, Iterable, Mapping

from analysis.tables.cells import column_key

Details = Mapping[str, str] | None

# The arrays of an NPZ file, and the keywords of the function that writes it.
NPZ_NAMES = ("actions", "scores", "file", "allow_pickle")


def columns(
    rows: Iterable[Details], header: list[str], owner: str
) -> tuple[list[str], Callable[[Details], tuple[str, ...]]]:
    """Their names, and a function that gives a row's cells.

    A name that the header has already gains `owner` in front, so that the file reads back.
    """
    found = sorted({name for details in rows for name in details or ()})
    taken, names = set(map(column_key, [*header, *NPZ_NAMES])), []
    for name in found:
        while column_key(name) in taken:
            name = f"{owner}_{name}"
        taken.add(column_key(name))
        names.append(name)
    blank = ("",) * len(found)
    return names, lambda details: tuple([details.get(n, "") for n in found]) if details else blank
