"""A study's data as one folder or zip file, fit to publish."""

from hits.workflows.results.package.writing import (
    Packed,
    Sharing,
    name_for,
    require_ratings,
    write_package,
)
