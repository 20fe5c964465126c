"""A job's files. They are in the default storage, since its worker may be on another machine."""

from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, cast

from django.core.files import File
from django.core.files.storage import default_storage
from django.db.models import QuerySet

from analysis.progress import Progress
from hits.models import Job
from hits.workflows.jobs.uploads import Upload


def store_upload(job: Job, field: str, upload: Upload) -> None:
    job.uploads[field] = upload.name
    with upload.path.open("rb") as file:
        default_storage.save(f"{job.folder}/uploads/{field}", File(file))


def open_upload(job: Job, field: str) -> BinaryIO:
    """Under the name that its owner knows it by, for error messages."""
    stored = default_storage.open(f"{job.folder}/uploads/{field}")
    return cast(BinaryIO, File(stored, job.uploads[field]))


def unpack_audio(job: Job, results: Path, progress: Progress) -> Path:
    """Into a folder beside that of the results, which is cleared away with it."""
    from analysis.archives import unpack

    progress("Unpacking", 0, 1)
    folder = results.with_name("The upload")  # as messages will call it
    with open_upload(job, "audio") as archive:
        unpack(archive, folder)
    return folder


def store_results(job: Job, folder: Path) -> None:
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    job.files = [path.relative_to(folder).as_posix() for path in paths]
    for name, path in zip(job.files, paths, strict=True):
        with path.open("rb") as file:
            default_storage.save(f"{job.folder}/results/{name}", File(file))


def open_result(job: Job, name: str) -> BinaryIO:
    if name not in job.files:
        raise Job.DoesNotExist
    return cast(BinaryIO, default_storage.open(f"{job.folder}/results/{name}"))


def delete_uploads(job: Job) -> None:
    """A ratings file names its raters, so no upload outlives its job."""
    _delete_tree(f"{job.folder}/uploads")


def delete_all(job: Job) -> None:
    _delete_tree(job.folder)


def delete_jobs(jobs: QuerySet[Job]) -> None:
    """A worker that is running one of them notices, and clears up after itself."""
    for job in jobs.defer("result"):
        job.delete()
        delete_all(job)


def _delete_tree(folder: str) -> None:
    with suppress(FileNotFoundError):
        folders, names = default_storage.listdir(folder)
        for name in folders:
            _delete_tree(f"{folder}/{name}")
        for name in names:
            default_storage.delete(f"{folder}/{name}")
        default_storage.delete(folder)
