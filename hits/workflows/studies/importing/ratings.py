"""Importing ratings that were collected elsewhere."""

import secrets
from collections import Counter, defaultdict
from pathlib import Path
from typing import TypedDict

from analysis.errors import InputError
from analysis.progress import Progress, silent
from analysis.tables import RatingRow, read_ratings
from hits.db import bulk
from hits.models import Rater, Rating, Role, Study
from hits.models.raters import pseudonym
from hits.workflows.options import Options, option
from hits.workflows.studies import slots
from hits.workflows.studies.access import Actor
from hits.workflows.studies.importing.matching import Names, refuse

# A row with no rater is a rater of its own, called by this, its import's tag and its row.
UNNAMED = "unnamed"


class RatingsFile(Options):
    file: Path = option(
        help="A table with filename, optionally rater, and a column for each action. "
        "MTurk batch results work too.",
        label="Ratings",
        upload="table",
    )
    lab: bool = option(False, label="These are the lab's own ratings")


class RatingImport(TypedDict):
    added: int
    unchanged: int
    other_side: int  # rows that the file marks as the lab's in a crowd import, or the reverse


def import_ratings(actor: Actor, options: RatingsFile, progress: Progress = silent) -> RatingImport:
    actor.require(Role.EDITOR)
    study, lab = actor.study, options.lab
    progress("Reading ratings", 0, 2)
    everything = read_ratings(options.file, study.action_names)
    if not study.simulated and any(_is_simulated(row) for row in everything):
        raise InputError("This file holds simulated ratings, which cannot enter a real study.")
    rows = [row for row in everything if not row.source or (row.source == "lab") == lab]
    progress("Storing ratings", 1, 2)
    added = add_ratings(actor, rows, Rater.Route.LAB if lab else Rater.Route.IMPORTED)
    progress("Storing ratings", 2, 2)
    return RatingImport(
        added=added, unchanged=len(rows) - added, other_side=len(everything) - len(rows)
    )


def add_ratings(actor: Actor, rows: list[RatingRow], route: Rater.Route) -> int:
    """Store the rows that the study does not have yet, and return how many those were."""
    study = actor.study
    clips = dict(study.clips.values_list("filename", "pk"))
    rows = _with_study_names(rows, Names(clips))
    raters = study.raters.filter(route=route)
    with study.locked():
        stored = Rating.objects.filter(rater__in=raters).values_list(
            "rater__external_id", "clip__filename", "scores"
        )
        have = {(rater, filename): scores for rater, filename, scores in stored}
        rows = _new_named([row for row in rows if row.rater], have) + _new_unnamed(
            [row for row in rows if not row.rater], have
        )
        if not rows:
            return 0
        _refuse_own_export(study, [row for row in rows if row.source])

        known = set(raters.values_list("external_id", flat=True))
        arriving = {row.rater: _is_simulated(row) for row in rows if row.rater not in known}
        columns = ["external_id", "simulated"]
        bulk.insert(Rater, columns, arriving.items(), study_id=study.pk, route=route)
        ids = dict(raters.values_list("external_id", "pk"))
        bulk.insert(
            Rating,
            ["clip_id", "rater_id", "scores", "rejected"],
            # In the order of the table's main index, which then grows only at its end.
            sorted((clips[row.filename], ids[row.rater], row.scores, row.rejected) for row in rows),
        )
        slots.recount(study.clips.all())
        study.revise()
        actor.log(
            "imported ratings", f"{len(rows):,}{' from the lab' * (route == Rater.Route.LAB)}."
        )
    return len(rows)


def _is_simulated(row: RatingRow) -> bool:
    return row.source == "simulated" or row.rater.startswith("simulated-")


def _refuse_own_export(study: Study, exported: list[RatingRow]) -> None:
    """An export's pseudonyms would pass for new raters, who agree perfectly with the old."""
    if not exported:
        return
    stored = Rating.objects.filter(rater__study=study).values_list(
        "rater", "rater__simulated", "clip__filename", "scores"
    )
    own = {(pseudonym(pk, simulated), clip, scores) for pk, simulated, clip, scores in stored}
    if sum((row.rater, row.filename, row.scores) in own for row in exported) > len(exported) / 2:
        raise InputError(
            f"This file was exported from {study}, so its ratings would count twice. "
            "Import it into a new study."
        )


def _with_study_names(rows: list[RatingRow], names: Names) -> list[RatingRow]:
    found = {written: names.find(written) for written in {row.filename for row in rows}}
    refuse(
        [
            f"Row {row.row}, column filename: the study has no clip called {row.filename!r}."
            for row in rows
            if not found[row.filename]
        ],
        "Import the clips first; their metadata alone is enough.",
    )
    return [
        row if name == row.filename else row._replace(filename=name)
        for row in rows
        if (name := found[row.filename])
    ]


def _new_named(rows: list[RatingRow], have: dict[tuple[str, str], str]) -> list[RatingRow]:
    new, problems = {}, []
    for row in rows:
        key = row.rater, row.filename
        if key in new or have.get(key, row.scores) != row.scores:
            problems.append(
                f"Row {row.row}, column rater: {row.rater!r} already has a different rating "
                f"for {row.filename!r}."
            )
        elif key not in have:
            new[key] = row
    refuse(problems)
    return list(new.values())


def _new_unnamed(rows: list[RatingRow], have: dict[tuple[str, str], str]) -> list[RatingRow]:
    """Leave out what an earlier import brought, be this file the same, a part of it or longer.

    Two people do sometimes give a clip the same scores, so single rows prove nothing: only an
    earlier import as a whole is recognised.
    """
    earlier: dict[str, Counter[tuple[str, str]]] = defaultdict(Counter)
    for (rater, filename), scores in have.items():
        if rater.startswith(f"{UNNAMED}-"):
            earlier[rater.rpartition("-")[0]][filename, scores] += 1

    fresh = Counter((row.filename, row.scores) for row in rows)
    for imported in earlier.values():
        shared, smaller = (fresh & imported).total(), min(fresh.total(), imported.total())
        if shared == smaller:
            fresh -= imported
        elif shared > smaller / 2:
            refuse(
                [f"{shared:,} rows, but not all, repeat an earlier import that named no raters."],
                "Corrections cannot be told from new ratings: import the new rows alone, or "
                "the whole file into a new study.",
            )

    tag, new = secrets.token_hex(3), []
    for row in rows:
        if fresh[row.filename, row.scores]:
            fresh[row.filename, row.scores] -= 1
            new.append(row._replace(rater=f"{UNNAMED}-{tag}-row{row.row}"))
    return new
