"""Finding the clip that a table's cell means.

Two names agree if they do so as far as both go: `0.wav` agrees with `train/0.wav`, and
`test/0.wav` does not.
"""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple
from urllib.parse import unquote

from analysis.errors import InputError
from analysis.files import AUDIO_SUFFIXES

# Folders that say nothing about a clip, so that `stimuli/0.wav` still means `sounds/0.wav`.
CONTAINERS = frozenset(
    {"audio", "audios", "audio_files", "clips", "data", "files", "media", "mp3", "recordings"}
    | {"samples", "sound", "sounds", "stim", "stimuli", "wav", "wavs", "", ".", ".."}
)


class Parts(NamedTuple):
    """A name without regard to letter case, or to the way that accents and slashes are written."""

    folders: tuple[str, ...]  # from the innermost outwards
    leaf: str

    @classmethod
    def of(cls, name: str) -> "Parts":
        if "://" in name:
            name = unquote(name.partition("?")[0]).partition("://")[2].partition("/")[2]
        *folders, leaf = unicodedata.normalize("NFC", name).casefold().replace("\\", "/").split("/")
        return cls(tuple([part for part in folders[::-1] if part not in CONTAINERS]), leaf)

    @property
    def stem(self) -> str:
        stem, dot, suffix = self.leaf.rpartition(".")
        return stem if dot + suffix in AUDIO_SUFFIXES else self.leaf

    def agrees_with(self, other: "Parts") -> bool:
        """Whether the folders do."""
        return all(a == b for a, b in zip(self.folders, other.folders, strict=False))


class Names:
    """Clips' names, each with the longest path by which it is known.

    A name is found as written or, if only one fits, in another letter case, without its outer
    folders, or with another suffix or none.
    """

    def __init__(self, paths: Mapping[str, str] | Iterable[str]) -> None:
        self.paths = paths if isinstance(paths, Mapping) else dict.fromkeys(paths, "")
        self._indexes: dict[str, _Index] = {}

    def find(self, written: str) -> str | None:
        if written in self.paths:
            return written
        if not self.paths:
            return None
        parts = Parts.of(written)
        found = self._agreeing(parts, "leaf") or self._agreeing(parts, "stem")
        if not found and "://" in written:  # a web server's folders need not be the study's
            found = self._agreeing(Parts((), parts.leaf), "leaf")
        if len(found) > 1:
            # `0.WAV` means `0.wav` rather than `train/0.wav`.
            same = [name for name in found if Parts.of(name) == parts]
            if len(same) != 1:
                raise InputError(f"{written!r} could be {' or '.join(sorted(found)[:10])}.")
            return same[0]
        return found[0] if found else None

    def _agreeing(self, parts: Parts, by: str) -> list[str]:
        if by not in self._indexes:
            self._indexes[by] = _Index(self.paths, by)
        return self._indexes[by].agreeing(getattr(parts, by), parts.folders)


class _Index:
    """A look-up costs the same however many clips share a file's name."""

    def __init__(self, paths: Mapping[str, str], by: str) -> None:
        self.ending: dict[tuple[str, ...], list[str]] = defaultdict(list)
        self.passing: dict[tuple[str, ...], list[str]] = defaultdict(list)
        for name, path in paths.items():
            parts = Parts.of(path or name)
            steps = (getattr(parts, by), *parts.folders)
            self.ending[steps].append(name)
            for depth in range(1, len(steps)):
                self.passing[steps[:depth]].append(name)

    def agreeing(self, leaf: str, folders: tuple[str, ...]) -> list[str]:
        """Those that match the most of the folders."""
        steps = (leaf, *folders)
        if found := self.ending.get(steps, []) + self.passing.get(steps, []):
            return found
        shorter = (steps[:depth] for depth in range(len(steps) - 1, 0, -1))
        return next((self.ending[start] for start in shorter if start in self.ending), [])


def short_names(names: Iterable[str]) -> dict[str, str]:
    """Each URL as the name of its file, unless two would then be the same."""
    names = set(names)
    short = {name: unquote(name.rpartition("/")[2]) if "://" in name else name for name in names}
    return short if len(set(short.values())) == len(names) else {name: name for name in names}
