"""What each kind of job does. It may write files into `results`, and returns its figures.

A job that was interrupted runs again from the start, so each must be safe to repeat.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from analysis.progress import Progress
from hits.models import Job, Study
from hits.workflows.jobs import files, modelling
from hits.workflows.jobs.modelling import Result
from hits.workflows.recruiting import offers
from hits.workflows.results import agreement, datacard, exports, formats
from hits.workflows.results import progress as study_progress
from hits.workflows.screening import review
from hits.workflows.studies import importing


def import_clips(job: Job, results: Path, progress: Progress) -> Result:
    folder = files.unpack_audio(job, results, progress) if "audio" in job.uploads else None
    with ExitStack() as stack:
        metadata = None
        if "metadata" in job.uploads:
            metadata = stack.enter_context(files.open_upload(job, "metadata"))
        done = importing.import_clips(job.study, folder, metadata, progress=progress, **job.options)
    return done._asdict()


def import_ratings(job: Job, results: Path, progress: Progress) -> Result:
    with files.open_upload(job, "file") as file:
        return importing.import_ratings(job.study, file, progress=progress, **job.options)._asdict()


def download(job: Job, results: Path, progress: Progress) -> Result:
    study, options = job.study, job.options
    flags = [flag for flag in ("unscreened", "partial") if options[flag]]
    path = results / f"{'-'.join([study.name, options['table'], *flags])}.{options['format']}"
    progress("Reviewing raters", 0, 1)
    review.review_study(study)
    if options["table"] == "data-card":
        measured = study_progress.agreement(study)
        if not measured or measured.revision < study.reviewed_revision:
            agreement.measure(study)
        path.write_text(datacard.markdown(study), encoding="utf-8")
        return {}

    if options["table"] == "vectors":
        table = exports.vectors(study, unscreened=options["unscreened"], partial=options["partial"])
    else:
        table = exports.ratings(study, unscreened=options["unscreened"])
    coverage = study_progress.coverage(study)
    about = coverage.clips if options["table"] == "vectors" else coverage.accepted
    rows = _reported(table.rows, about, progress)
    formats.write(table._replace(rows=rows), path)
    return {"left_out": table.left_out}


def launch_paid(job: Job, results: Path, progress: Progress) -> Result:
    """A job, since it waits for the platform. Run again, it finds its own launch and refuses."""
    progress("Posting the study", 0, 1)
    quote = offers.quote(job.study, **job.options["terms"])
    return {"launch": offers.launch_paid(quote, job.options["budget"], job.user).pk}


def rehearse(job: Job, results: Path, progress: Progress) -> Result:
    from hits.workflows.simulation import rehearsals

    report = rehearsals.rehearse(job.study, job.options["platform"], progress=progress)
    copy = Study.objects.get(name=report.study)
    for member in job.study.memberships.all():
        copy.memberships.get_or_create(user=member.user, defaults={"role": member.role})
    return report._asdict()


BY_KIND: dict[str, Callable[[Job, Path, Progress], Result]] = {
    Job.Kind.CLIPS: import_clips,
    Job.Kind.RATINGS: import_ratings,
    Job.Kind.DOWNLOAD: download,
    Job.Kind.LAUNCH: launch_paid,
    Job.Kind.REHEARSAL: rehearse,
    Job.Kind.MAP: modelling.draw_map,
    Job.Kind.BENCHMARK: modelling.benchmark,
    Job.Kind.PREDICTOR: modelling.train,
    Job.Kind.PREDICTION: modelling.predict,
    Job.Kind.ASSISTED: modelling.assist,
    Job.Kind.EXTRA_RATINGS: modelling.choose_extra_ratings,
}


def _reported(rows: Iterable[Any], about: int, progress: Progress) -> Iterator[Any]:
    for done, row in enumerate(rows):
        if not done % 1000:
            progress("Writing the file", done, max(about, done + 1))
        yield row
