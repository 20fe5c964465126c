"""Bringing clips and ratings in. Each import is all or nothing, and safe to repeat."""

from hits.workflows.studies.importing.clips import import_clips
from hits.workflows.studies.importing.ratings import import_ratings

__all__ = ["import_clips", "import_ratings"]
