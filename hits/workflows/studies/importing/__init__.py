"""Bringing clips and ratings in. An import is all or nothing, and can be previewed and undone."""

from hits.workflows.studies.importing.clips import ClipFiles, import_clips
from hits.workflows.studies.importing.ratings import RatingsFile, import_ratings
from hits.workflows.studies.importing.reports import ClipImport, RatingImport
from hits.workflows.studies.importing.undoing import Undoing, list_imports, undo_import
