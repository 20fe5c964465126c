"""Keeping an erased rater out: an old file's rows are known by a salted hash of their ID."""

import hashlib
import secrets
from collections.abc import Callable

from django.db.models import Q

from hits.models import Rater, RatingVersion, Study
from hits.workflows.studies.importing.rating_history import is_unnamed, people


def forget(rater: Rater) -> None:
    """Clear what imports keep of a rater who is about to be deleted, and keep only their hash."""
    study, name = rater.study, rater.external_id
    versions = RatingVersion.objects.filter(clip__study=study, rater=name)
    # Unless the other side has someone of this name, its versions are theirs from before a move.
    if people(study, lab=not rater.is_lab).filter(external_id=name).exists():
        versions = versions.filter(lab=rater.is_lab)
    origins = Q(pk__in=rater.ratings.values("imported_by")) | Q(
        pk__in=versions.values("imported_by")
    )
    study.imports.filter(origins, name__icontains=name).update(name="")
    versions.delete()

    salt = study.erased.values_list("salt", flat=True).first() or secrets.token_hex(16)
    marks = [name]
    if is_unnamed(name):  # they are known only by their row
        marks = [row_mark(*row) for row in rater.ratings.values_list("clip", "scores")]
    for mark in marks:
        study.erased.create(salt=salt, digest=_digest(salt, mark))


def recogniser(study: Study) -> Callable[[str], bool] | None:
    """A test of whether an ID or a row's mark is an erased rater's. None if nobody was erased."""
    rows = list(study.erased.values_list("salt", "digest"))
    digests = {digest for _, digest in rows}
    return (lambda mark: _digest(rows[0][0], mark) in digests) if rows else None


def row_mark(clip: int, scores: str) -> str:
    return f"{clip}\n{scores}"


def _digest(salt: str, mark: str) -> str:
    return hashlib.sha256(f"{salt}{mark.casefold()}".encode()).hexdigest()
