"""Recognising an erased rater in an old file, by a salted hash of their ID."""

import hashlib
import secrets
from collections.abc import Callable

from hits.models import Rater, Study
from hits.workflows.studies.importing.rating_history import is_unnamed


def remember(rater: Rater) -> None:
    """Someone who had no ID is known only by their row."""
    study = rater.study
    salt = study.erased.values_list("salt", flat=True).first() or secrets.token_hex(16)
    marks = [rater.external_id]
    if is_unnamed(rater.external_id):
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
