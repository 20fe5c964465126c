"""Finding the clip that a table's cell means, and reporting what was not found."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import PurePosixPath

from analysis.errors import InputError

SHOWN = 10


class Names:
    """File names, found as written or, if that is unambiguous, without case, folder or suffix."""

    def __init__(self, names: Iterable[str]) -> None:
        self.names = set(names)

    def find(self, written: str) -> str | None:
        if written in self.names:
            return written
        if not self.names:
            return None
        path = _path(written)
        near = self._by_name.get(path.name, set()) | self._by_name.get(path.stem, set())
        found = sorted(name for name in near if _could_be(path, _path(name)))
        if len(found) > 1:
            raise InputError(f"{written!r} could be {' or '.join(found[:SHOWN])}.")
        return found[0] if found else None

    @cached_property
    def _by_name(self) -> dict[str, set[str]]:
        index = defaultdict(set)
        for name in self.names:
            path = _path(name)
            index[path.name].add(name)
            index[path.stem].add(name)
        return index


def refuse(problems: Sequence[str], advice: str = "") -> None:
    """Raise if there are problems, naming the first few."""
    if problems:
        more = [f"... and {len(problems) - SHOWN:,} more."] if len(problems) > SHOWN else []
        closing = f"Nothing was imported. {advice}".strip()
        raise InputError("\n".join([*problems[:SHOWN], *more, closing]))


def _path(name: str) -> PurePosixPath:
    return PurePosixPath(unicodedata.normalize("NFC", name).casefold().replace("\\", "/"))


def _could_be(one: PurePosixPath, other: PurePosixPath) -> bool:
    """Whether the two agree as far as both go."""
    folders = zip(one.parent.parts[::-1], other.parent.parts[::-1], strict=False)
    same_name = one.name in (other.name, other.stem) or one.stem == other.name
    return same_name and all(mine == theirs for mine, theirs in folders)
