"""Bringing clips and ratings in. Each import is all or nothing, and safe to repeat."""

from hits.workflows.studies.importing.clips import ClipFiles, ClipImport, import_clips
from hits.workflows.studies.importing.ratings import RatingImport, RatingsFile, import_ratings
