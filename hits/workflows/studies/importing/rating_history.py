"""Storing what an import says of ratings, and taking it back.

A `Rating` row is the newest import's word on one rater and clip. Older words wait as versions.
"""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cache
from operator import itemgetter
from typing import Any, NamedTuple

from django.db.models import Exists, OuterRef, Q, QuerySet, TextField
from django.db.models.functions import Cast

from analysis.tables import RatingRow
from analysis.tables.overlap import Key
from hits.db import bulk
from hits.models import Assignment, Import, Launch, Rater, Rating, RatingVersion, Study
from hits.models.raters import SHORT_ID
from hits.workflows.batches import batched

Slot = tuple[bool, Key]
"""Whether the rater is the lab's, their name, and the clip."""

# A row with no rater is a rater of its own, called by this, its import's tag and its row.
UNNAMED = "unnamed-"
PART = 500
REPEAT_COLUMNS = ["clip_id", "rater_id", "scores", "rejected", "imported_by_id"]


class Stored(NamedTuple):
    pk: int
    rater: int
    imported_by: int | None
    scores: str
    rejected: bool
    details: dict[str, str] | None
    group: str  # the rater's
    repeat: str  # the scores of their second hearing, if it was imported too


class Reversal(NamedTuple):
    """What undoing an import does to the ratings."""

    removed: int
    restored: list[RatingVersion]
    reverted: int  # those of the restored that are then different, or back
    kept: int  # its ratings that a later import has taken over


def is_unnamed(rater: str) -> bool:
    return rater.startswith(UNNAMED)


def is_simulated(rater: str, source: str) -> bool:
    return source == "simulated" or rater.startswith("simulated-")


def stored_ratings(study: Study, *conditions: Q) -> dict[Slot, Stored]:
    ratings = Rating.objects.filter(*conditions, rater__study=study)
    rows = ratings.regular().values_list(
        "rater__route",
        "rater__external_id",
        "clip",
        *("pk", "rater", "imported_by", "scores", "rejected"),
        Cast("details", TextField()),
        "rater__group",
    )
    again = _imported_repeats(study).values_list("rater", "clip", "scores")
    repeats = {(rater, clip): scores for rater, clip, scores in again}
    # Few values are distinct, so caching saves both the parsing and a copy of each.
    lab, name, parse = Rater.Route.LAB.value, cache(str), cache(json.loads)
    return {
        (route == lab, (name(rater), clip)): Stored._make(
            (*rest, details and parse(details), name(group), repeats.get((rest[1], clip), ""))
        )
        for route, rater, clip, *rest, details, group in rows.iterator(5000)
    }


def people(study: Study, *, lab: bool) -> QuerySet[Rater]:
    """The raters that a file's IDs can mean. Someone on a platform is the same person in a file."""
    if lab:
        return study.raters.filter(route=Rater.Route.LAB)
    short = Q(route=Rater.Route.LINK, external_id__regex=rf"^.{{0,{SHORT_ID}}}$")
    return study.raters.exclude(route=Rater.Route.LAB).exclude(short)


def save(
    record: Import,
    rows: Mapping[Key, RatingRow],
    columns: Sequence[str],
    gone: Collection[Slot],
    stored: Mapping[Slot, Stored],
) -> None:
    study, lab = record.study, record.lab
    known = {key: old for key in rows if (old := stored.get((lab, key)))} if stored else {}
    new = {key: row for key, row in rows.items() if key not in known} if known else rows
    # A rating of no import can never be undone, so repeating it needs no record.
    known = {
        k: old for k, old in known.items() if old.imported_by or differs(old, rows[k], columns)
    }
    removed = {slot: stored[slot] for slot in gone if slot in stored}
    _archive(study, {(lab, key): old for key, old in known.items()} | removed)
    tombstones = [(side, *key) for side, key in gone]
    bulk.insert(RatingVersion, ["lab", "rater", "clip_id"], tombstones, imported_by_id=record.pk)
    for part in batched([old.pk for old in removed.values()], PART):
        Rating.objects.filter(pk__in=part).delete()

    same, changed = [], []
    for key, old in known.items():
        row = rows[key]
        if differs(old, row, columns):
            values = {"scores": row.scores, "rejected": row.rejected, "imported_by": record}
            values["details"] = details_after(old, row, columns) or None
            changed.append(Rating(pk=old.pk, clip_id=key[1], rater_id=old.rater, **values))
        else:
            same.append(old.pk)
    for part in batched(same, PART):
        Rating.objects.filter(pk__in=part).update(imported_by=record)
    fields = ["scores", "rejected", "details", "imported_by"]
    Rating.objects.bulk_create(
        changed, 2000, update_conflicts=True, unique_fields=["id"], update_fields=fields
    )

    _insert(record, new, columns)
    if study.task.repeats:
        kept = {key: rows[key].repeat or old.repeat for key, old in known.items()}
        _save_repeats(record, rows, kept | {key: row.repeat for key, row in new.items()})
    _set_groups(study, lab, {name: row.group for (name, _), row in rows.items() if row.group})
    if removed:
        drop_idle_raters(study)


def details_after(old: Stored, row: RatingRow, columns: Sequence[str]) -> dict[str, str]:
    return (old.details or {}) | dict(zip(columns, row.details, strict=True))


def differs(old: Stored, row: RatingRow, columns: Sequence[str]) -> bool:
    """A file that was imported before further columns were kept changes nothing if repeated."""
    if (old.scores, old.rejected) != (row.scores, row.rejected):
        return True
    if row.group not in ("", old.group) or row.repeat not in ("", old.repeat):
        return True
    is_older = old.imported_by is None and old.details is None
    return bool(columns) and not is_older and old.details != details_after(old, row, columns)


def reversal(record: Import) -> Reversal:
    study = record.study
    own = stored_ratings(study, Q(imported_by=record))
    versions = RatingVersion.objects.filter(clip__study=study)
    tombstones = {_slot(version) for version in record.rating_versions.filter(scores="")}
    newest: dict[Slot, RatingVersion] = {}
    for version in versions.exclude(imported_by=record).iterator(5000):
        slot = _slot(version)
        if slot in own or slot in tombstones:
            rival = newest.setdefault(slot, version)
            if (version.imported_by_id or 0) > (rival.imported_by_id or 0):
                newest[slot] = version
    taken = stored_ratings(study).keys() - own.keys() if tombstones else set()
    restored = {
        slot: version for slot, version in newest.items() if version.scores and slot not in taken
    }
    reverted = sum(
        slot not in own or own[slot][3:] != (v.scores, v.rejected, v.details, v.group, v.repeat)
        for slot, v in restored.items()
    )
    kept = record.rating_versions.exclude(scores="").count()
    return Reversal(len(own.keys() - restored.keys()), list(restored.values()), reverted, kept)


def reverse(record: Import, restored: list[RatingVersion]) -> None:
    study = record.study
    Rating.objects.filter(rater__study=study, imported_by=record).delete()
    record.rating_versions.all().delete()
    for lab in (False, True):
        versions = [version for version in restored if version.lab == lab]
        ids = dict(people(study, lab=lab).values_list("external_id", "pk"))
        route = Rater.Route.LAB if lab else Rater.Route.IMPORTED
        absent = {version.rater: version for version in versions if version.rater not in ids}
        raters = [
            Rater(
                pk=v.rater_number, study=study, route=route, external_id=name, simulated=v.simulated
            )
            for name, v in absent.items()
        ]
        ids |= {rater.external_id: rater.pk for rater in _create(Rater, raters)}
        ratings = [
            Rating(
                pk=version.rating_number,
                clip_id=version.clip_id,
                rater_id=ids[version.rater],
                scores=version.scores,
                rejected=version.rejected,
                details=version.details,
                imported_by_id=version.imported_by_id,
            )
            for version in versions
        ]
        _create(Rating, ratings)
        repeats = [
            (v.clip_id, ids[v.rater], v.repeat, v.rejected, v.imported_by_id)
            for v in versions
            if v.repeat
        ]
        bulk.insert(Rating, REPEAT_COLUMNS, repeats, kind=Rating.Kind.REPEAT)
        _set_groups(study, lab, {version.rater: version.group for version in versions})
    for part in batched([version.pk for version in restored], PART):
        RatingVersion.objects.filter(pk__in=part).delete()
    drop_idle_raters(study)


def drop_idle_raters(study: Study) -> None:
    """Those whom only an import brought. A decision is kept for someone who could come back."""
    versions = RatingVersion.objects.filter(clip__study=study).exclude(scores="")
    idle = study.raters.filter(
        ~Exists(Rating.objects.filter(rater=OuterRef("pk"))),
        ~Exists(Assignment.objects.filter(rater=OuterRef("pk"))),
        ~Exists(Launch.objects.filter(rater=OuterRef("pk"))),
        route__in=[Rater.Route.IMPORTED, Rater.Route.LAB],
    ).exclude(decided=True, pk__in=versions.values("rater_number"))
    for part in batched(list(idle.values_list("pk", flat=True)), PART):
        Rater.objects.filter(pk__in=part).delete()


def _insert(record: Import, rows: Mapping[Key, RatingRow], columns: Sequence[str]) -> None:
    ids = _rater_ids(record.study, record.lab, {key[0]: row for key, row in rows.items()})
    names = ["clip_id", "rater_id", "scores", "rejected"]
    values: list[tuple[Any, ...]]
    values = [(clip, ids[rater], row.scores, row.rejected) for (rater, clip), row in rows.items()]
    if columns:
        names.append("details")
        encode = cache(lambda cells: json.dumps(dict(zip(columns, cells, strict=True))))
        values = [
            (*own, encode(row.details)) for own, row in zip(values, rows.values(), strict=True)
        ]
    # In the order of the table's main index, which then grows only at its end.
    values.sort(key=itemgetter(0))
    bulk.insert(Rating, names, values, imported_by_id=record.pk)


def _imported_repeats(study: Study) -> QuerySet[Rating]:
    if not study.task.repeats:
        return Rating.objects.none()
    return Rating.objects.filter(rater__study=study, kind=Rating.Kind.REPEAT, assignment=None)


def _save_repeats(
    record: Import, rows: Mapping[Key, RatingRow], repeats: Mapping[Key, str]
) -> None:
    """A second hearing belongs to the same import as its first, and comes and goes with it."""
    first = Rating.objects.regular().filter(
        clip=OuterRef("clip"), rater=OuterRef("rater"), imported_by=OuterRef("imported_by")
    )
    _imported_repeats(record.study).filter(~Exists(first)).delete()
    ids = dict(people(record.study, lab=record.lab).values_list("external_id", "pk"))
    values = [
        (clip, ids[rater], scores, rows[rater, clip].rejected, record.pk)
        for (rater, clip), scores in repeats.items()
        if scores
    ]
    bulk.insert(Rating, REPEAT_COLUMNS, values, kind=Rating.Kind.REPEAT)


def _set_groups(study: Study, lab: bool, groups: Mapping[str, str]) -> None:
    """By raters' names. Someone who came by a group's link stays in that group."""
    by_link = Exists(Assignment.objects.filter(rater=OuterRef("pk")).exclude(launch__group=""))
    raters = people(study, lab=lab).exclude(by_link).values_list("pk", "external_id", "group")
    moving = defaultdict(list)
    for pk, name, group in raters if groups else ():
        if groups.get(name, group) != group:
            moving[groups[name]].append(pk)
    for group, ids in moving.items():
        for part in batched(ids, PART):
            Rater.objects.filter(pk__in=part).update(group=group)


def _archive(study: Study, ratings: Mapping[Slot, Stored]) -> None:
    if not ratings:
        return
    simulated = set(study.raters.filter(simulated=True).values_list("pk", flat=True))
    columns = ["lab", "rater", "clip_id", "simulated", "rating_number", "rater_number"]
    columns += ["imported_by_id", "scores", "rejected", "details", "group", "repeat"]
    rows = (
        (
            lab,
            *key,
            old.rater in simulated,
            *old[:5],
            old.details and json.dumps(old.details),
            old.group,
            old.repeat,
        )
        for (lab, key), old in ratings.items()
    )
    bulk.insert(RatingVersion, columns, rows)


def _rater_ids(study: Study, lab: bool, rows: Mapping[str, RatingRow]) -> dict[str, int]:
    """The ID of each of these raters, after adding those who are new."""
    raters = people(study, lab=lab).values_list("external_id", "pk")
    known = dict(raters.all())
    arriving = [
        (name, is_simulated(name, row.source)) for name, row in rows.items() if name not in known
    ]
    route = Rater.Route.LAB if lab else Rater.Route.IMPORTED
    bulk.insert(Rater, ["external_id", "simulated"], arriving, study_id=study.pk, route=route)
    return dict(raters.all()) if arriving else known


def _create(model: Any, rows: list[Any]) -> Iterable[Any]:
    """Under their former IDs, unless a restored backup has since given those away."""
    for part in batched(rows, PART):
        used = set(
            model.objects.filter(pk__in=[row.pk for row in part]).values_list("pk", flat=True)
        )
        for row in part:
            row.pk = None if row.pk in used else row.pk
    return model.objects.bulk_create(rows, 2000)


def _slot(version: RatingVersion) -> Slot:
    return version.lab, (version.rater, version.clip_id)
