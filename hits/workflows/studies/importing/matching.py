"""Which of a study's clips each row of a table, or each file of a folder, is."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from analysis.tables import Reading
from analysis.tables.cells import listed
from analysis.tables.names import Names, Parts
from hits.models.imports import ClipValues
from hits.workflows.studies.importing.reports import refuse


def find_all(
    written: Iterable[str], names: Names, reading: Reading, *, ignore_folders: bool
) -> dict[str, str]:
    """The name that each means. Those that mean none are left out."""
    found: dict[str, str] = {}
    inexact = []
    for text in written:
        if text in names.paths:
            found[text] = text
        elif name := names.find(text) or (ignore_folders and names.find(Parts.of(text).leaf)):
            inexact.append((text, name))
    exact, first, problems, converted = set(found), dict[str, str](), [], []
    for text, name in inexact:
        parts = Parts.of(text)
        if name in exact and not _one_name(parts, Parts.of(name)):
            continue  # the table tells the two apart itself
        if not _one_name(parts, Parts.of(other := first.setdefault(name, text))):
            problems.append(f"{other!r} and {text!r} would both be the clip {name!r}.")
        if not _one_name(Parts((), parts.leaf), Parts.of(name)):
            converted.append(text)
        found[text] = name
    refuse(problems)
    if converted:
        reading.warnings.append(f"Matched to a clip with another suffix: {listed(converted)}.")
    return found


def hint_at_folders(unknown: Iterable[str], names: Names) -> str:
    leaves = {Parts.of(name).leaf for name in names.paths}
    if any(Parts.of(text).leaf in leaves for text in unknown):
        return "A file of that name lies in another folder: if it is meant, give --ignore-folders. "
    return ""


def clips_of_files(
    files: Mapping[str, ClipValues], stored: Mapping[str, ClipValues], reading: Reading
) -> dict[str, str]:
    """The clip that each file is, if the study has it. A file's audio tells more than its name."""
    found = {name: name for name in files if name in stored}
    refuse(
        [
            f"{name}: the study has a different sound by this name."
            for name in found
            if stored[name]["digest"] not in ("", files[name]["digest"])
        ],
        "To keep both, import the folder above, so that names include their folders.",
    )
    by_sound: dict[str, _Copies] = defaultdict(_Copies)
    for name, clip in stored.items():
        if clip["digest"] and name not in found:
            by_sound[clip["digest"]].add(name, clip)
    soundless = Names({n: c["path"] for n, c in stored.items() if not (c["digest"] or n in found)})
    claims: dict[str, str] = {}
    problems, moved = [], []
    for name, file in files.items():
        if name in found:
            continue
        copies = by_sound.get(file["digest"])
        if copies and (same := copies.take(name, file)):
            found[name] = same
            if not _parts(name, file).agrees_with(_parts(same, stored[same])):
                moved.append(name)
        elif waiting := soundless.find(file["path"] or name):
            if claims.setdefault(waiting, name) != name:
                problems.append(f"{claims[waiting]!r} and {name!r} would both be {waiting!r}.")
            found[name] = waiting
    refuse(problems)
    if moved:
        reading.warnings.append(
            f"The study has these sounds under another top folder, and keeps those names: "
            f"{listed(moved)}."
        )
    return found


def longer_path(known: str, written: str) -> str:
    """Whichever names more of a clip's folders, which a later name must not contradict."""
    if "/" not in written and "\\" not in written:
        return known
    mine, theirs = Parts.of(known), Parts.of(written)
    says_more = len(theirs.folders) > len(mine.folders) and theirs.agrees_with(mine)
    if not says_more or "://" in written:
        return known
    folders = written.replace("\\", "/").rpartition("/")[0]
    return f"{folders}/{known.rpartition('/')[2]}"


class _Copies:
    """The study's clips that have one sound, by their names with and without their top folders."""

    def __init__(self) -> None:
        self.waiting: dict[Parts, list[tuple[str, ClipValues]]] = defaultdict(list)
        self.taken: set[str] = set()

    def add(self, name: str, clip: ClipValues) -> None:
        for ending in _endings(_parts(name, clip)):
            self.waiting[ending].append((name, clip))

    def take(self, name: str, file: ClipValues) -> str | None:
        for ending in _endings(_parts(name, file)):
            candidates = self.waiting.get(ending, [])
            while candidates and candidates[-1][0] in self.taken:
                candidates.pop()
            if candidates and _could_be(name, file, *candidates[-1]):
                self.taken.add(candidates[-1][0])
                return candidates[-1][0]
        return None


def _could_be(written: str, file: ClipValues, name: str, clip: ClipValues) -> bool:
    """A renamed top folder makes no new clips. Another folder with another class does."""
    if _parts(written, file).agrees_with(_parts(name, clip)):
        return True
    mine, theirs = (Parts.of(each.partition("/")[2] or each) for each in (written, name))
    label = file.get("category") or file.get("folder_class")
    return mine.agrees_with(theirs) and not (label and clip["category"] not in ("", label))


def _endings(parts: Parts) -> list[Parts]:
    return [Parts(parts.folders[:n], parts.leaf) for n in range(len(parts.folders), -1, -1)]


def _parts(name: str, clip: ClipValues) -> Parts:
    return Parts.of(clip["path"] or name)


def _one_name(one: Parts, other: Parts) -> bool:
    same_file = one.leaf in (other.leaf, other.stem) or one.stem == other.leaf
    return same_file and one.agrees_with(other)
