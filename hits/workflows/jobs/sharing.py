"""The jobs that make something to publish, and the one that reads a package back."""

from django.utils.text import slugify

from hits.models import Role
from hits.workflows.jobs.handlers import Written
from hits.workflows.jobs.registry import Workspace, job_kind
from hits.workflows.options import option
from hits.workflows.results import figures, package
from hits.workflows.studies.access import Actor
from hits.workflows.studies.importing import packages


class FigureFile(figures.FigureChoice):
    format: str = option(help="csv for its numbers.", choices=figures.FORMATS)


@job_kind(
    "figure",
    "Figure",
    page="downloads",
    path="figures",
    role=Role.VIEWER,
    slow=False,
    holds_ratings=True,
    reusable=lambda options: False,  # drop-outs change without a revision
)
def draw_figure(actor: Actor, options: FigureFile, work: Workspace) -> Written:
    """Draw one of the console's figures, or write its numbers. It is kept for a day."""
    work.progress("Drawing", 0, 1)
    study = actor.study
    content = figures.draw(study, options).render(options.format)
    parts = [study.name, "simulated" * study.simulated, options.figure, slugify(options.clip)[:60]]
    (work.results / f"{'-'.join(filter(None, parts))}.{options.format}").write_bytes(content)
    return {"left_out": 0}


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
