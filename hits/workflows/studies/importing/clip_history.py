"""Applying what an import says of clips, and taking it back."""

import json
import random
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import reduce
from typing import Any, NamedTuple, cast

from django.db.models import QuerySet

from hits.db import bulk
from hits.models import Clip, ClipVersion, Import, Study
from hits.models.imports import ClipValues

# The fields that an import can set.
BLANK: dict[str, Any] = {"path": "", "fold": None, "target": None, "category": "", "source": ""}
BLANK |= {"split": "", "digest": "", "duration_ms": 0, "details": None}


class Stored(NamedTuple):
    pk: int
    imported_by: int | None
    values: ClipValues


class Version(NamedTuple):
    imported_by: int | None
    values: ClipValues


class Reversal(NamedTuple):
    """What undoing an import does to the clips."""

    removed: list[int]
    changed: list[Clip]
    silenced: list[int]  # those of the changed that lose their audio
    reverted: int  # those that then look different
    kept: int  # clips that it added, and that a later import brought too


def stored_clips(clips: QuerySet[Clip]) -> dict[str, Stored]:
    rows = clips.values_list("filename", "pk", "imported_by", *BLANK)
    return {
        name: Stored(pk, origin, cast(ClipValues, dict(zip(BLANK, values, strict=True))))
        for name, pk, origin, *values in rows
    }


def applied(clip: Mapping[str, Any], said: ClipValues) -> ClipValues:
    """The clip after an import has said this of it. What it does not mention stays."""
    after = {**clip, **said}
    after.pop("filename", None)
    if label := after.pop("folder_class", ""):
        after["category"] = after["category"] or label
    if clip["details"] and said.get("details") is not None:
        after["details"] = clip["details"] | said["details"]
    return cast(ClipValues, after)


def differs(before: ClipValues, after: ClipValues) -> bool:
    """In anything that a user sees."""
    unseen: ClipValues = {"path": after["path"], "details": after["details"]}
    return before | unseen != after or (before["details"] or {}) != (after["details"] or {})


def save(record: Import, said: Mapping[str, ClipValues], stored: Mapping[str, Stored]) -> None:
    _insert(record, {name: values for name, values in said.items() if name not in stored})
    known = [(name, stored[name]) for name in said if name in stored]
    histories = _histories(ClipVersion.objects.filter(clip__study=record.study)) if known else {}
    versions: list[tuple[int, int | None, str]] = []
    changed = []
    for name, clip in known:
        history = histories.get(clip.pk, [])
        # The clip's first values, or changes that were made by hand since its last import.
        if unrecorded := _difference(_replay(history), clip.values):
            origin = None if history else clip.imported_by
            versions.append((clip.pk, origin, json.dumps(unrecorded)))
        versions.append((clip.pk, record.pk, json.dumps(said[name])))
        if (after := applied(clip.values, said[name])) != clip.values:
            changed.append(
                Clip(pk=clip.pk, filename=name, imported_by_id=clip.imported_by, **after)
            )
    bulk.insert(ClipVersion, ["clip_id", "imported_by_id", "values"], versions)
    update(record.study, changed)


def reversal(record: Import) -> Reversal:
    clips = record.study.clips
    mentioned = record.clip_versions.values("clip")
    alone = clips.filter(imported_by=record).exclude(pk__in=mentioned)
    removed, changed, silenced = list(alone.values_list("pk", flat=True)), [], []
    reverted = kept = 0
    histories = _histories(ClipVersion.objects.filter(clip__in=mentioned))
    names = set(clips.values_list("filename", flat=True))
    for name, clip in stored_clips(clips.filter(pk__in=mentioned)).items():
        history = histories[clip.pk]
        rest = [version for version in history if version.imported_by != record.pk]
        origin = clip.imported_by
        if origin == record.pk:
            heir = next((version for version in rest if version.imported_by), None)
            if heir is None:
                removed.append(clip.pk)
                continue
            kept += 1
            origin = heir.imported_by
            if (written := heir.values.get("filename", name)) not in names:
                names.add(name := written)
        was, now = _replay(history), _replay(rest)
        # A value that someone has since changed by hand stays.
        by_hand = _difference(was, clip.values)
        values = now | by_hand
        if values != clip.values or origin != clip.imported_by:
            changed.append(Clip(pk=clip.pk, filename=name, imported_by_id=origin, **values))
        reverted += differs(clip.values, values)
        if clip.values["digest"] and not values["digest"]:
            silenced.append(clip.pk)
    return Reversal(removed, changed, silenced, reverted, kept)


def update(study: Study, clips: list[Clip]) -> None:
    for clip in clips:
        clip.study_id = study.pk
    fields = ["filename", "imported_by", *BLANK]
    Clip.objects.bulk_create(
        clips, 2000, update_conflicts=True, unique_fields=["id"], update_fields=fields
    )


def _insert(record: Import, clips: Mapping[str, Mapping[str, Any]]) -> None:
    """Only the columns that were given, since each one costs time in every row."""
    given = set().union(*clips.values())
    if "folder_class" in given:
        clips = {name: applied(BLANK, cast(ClipValues, values)) for name, values in clips.items()}
        given.add("category")
    columns: dict[str, Iterable[Any]] = {"filename": clips, "shuffle": iter(random.random, None)}
    for field in given & BLANK.keys():
        columns[field] = [values.get(field, BLANK[field]) for values in clips.values()]
    if "details" in given:
        columns["details"] = [each and json.dumps(each) for each in columns["details"]]
    rows = zip(*columns.values(), strict=False)
    bulk.insert(Clip, list(columns), rows, study_id=record.study_id, imported_by_id=record.pk)


def _histories(versions: QuerySet[ClipVersion]) -> dict[int, list[Version]]:
    found = defaultdict(list)
    for clip, origin, values in versions.order_by("pk").values_list(
        "clip", "imported_by", "values"
    ):
        found[clip].append(Version(origin, values))
    return found


def _replay(history: Iterable[Version]) -> ClipValues:
    return reduce(applied, (version.values for version in history), cast(ClipValues, BLANK))


def _difference(before: Mapping[str, Any], after: Mapping[str, Any]) -> ClipValues:
    return cast(ClipValues, {key: value for key, value in after.items() if before[key] != value})
