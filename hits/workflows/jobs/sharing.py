"""The jobs that make something to publish, and the one that reads a package back."""

from hits.workflows.jobs.registry import Workspace, job_kind
from hits.workflows.results import package
from hits.workflows.studies.access import Actor
from hits.workflows.studies.importing import packages


@job_kind(
    "package",
    "Package",
    page="downloads",
    path="packages",
    private=True,
    holds_ratings=True,
    check=package.require_ratings,
    reusable=lambda options: False,  # a study's answers and details can change without a revision
)
def make_package(actor: Actor, options: package.Sharing, work: Workspace) -> package.Packed:
    """Write a zip file of the study's data, fit to publish. It is kept for a day."""
    path = work.results / package.name_for(actor.study, ".zip")
    return package.write_package(actor, options, path, work.progress)


@job_kind(
    "unpack",
    "Upload of a package",
    page="uploads",
    path="package-imports",
    private=True,
    check=packages.require_empty,
)
def import_package(
    actor: Actor, options: packages.PackageFile, work: Workspace
) -> packages.Unpacked:
    """Fill a new study from a package's zip file: its task, rules, clips, raters and ratings."""
    return packages.import_package(actor, options, work.progress)
