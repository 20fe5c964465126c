"""Taking in a request's files, within limits."""

import shutil
import zipfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path, PurePath
from tempfile import NamedTemporaryFile, TemporaryDirectory
from typing import Any

from django.conf import settings
from django.core.exceptions import TooManyFilesSent
from django.core.files.uploadedfile import UploadedFile
from django.core.files.uploadhandler import FileUploadHandler
from django.http import HttpRequest

from analysis.errors import InputError
from analysis.files import AUDIO_SUFFIXES, MB, is_hidden

MAX_BYTES = 20_000 * MB


class Upload(UploadedFile):
    """A file at `path`. Django's own stay open, and a process may hold only a few hundred."""

    def __init__(self, path: Path, name: str, size: int) -> None:
        super().__init__(None, name, size=size)
        self.path = path
        # Django drops a name's folders, so a script that means them writes %2F for each slash.
        self.within = name.replace("%2F", "/").strip("/") or name

    def close(self) -> None:
        pass


class Spool(FileUploadHandler):
    chunk_size = 2**20

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.folder, self.count = folder, 0

    def new_file(self, *args: Any, **kwargs: Any) -> None:
        super().new_file(*args, **kwargs)
        self.count += 1
        self.path = self.folder / str(self.count)
        self.path.touch()

    def receive_data_chunk(self, raw_data: bytes, start: int) -> None:
        with self.path.open("ab") as file:
            file.write(raw_data)

    def file_complete(self, file_size: int) -> Upload:
        return Upload(self.path, self.file_name or "", file_size)


@contextmanager
def files_of(request: HttpRequest, max_bytes: int | None = None) -> Iterator[None]:
    """Let this request bring files. They last until the block ends."""
    length = request.headers.get("Content-Length", "")
    size = int(length) if length.isdecimal() else 0
    if size > (limit := max_bytes or MAX_BYTES):
        raise InputError(f"An upload can be {limit // MB:,} MB at most. Send it in parts.")
    with TemporaryDirectory(prefix="actionvec-upload-") as folder:
        # It is on disk three times over: as received, packed into one file, and stored.
        if 3 * size > shutil.disk_usage(folder).free:
            raise InputError("The server has too little free disk space for this upload.")
        request.upload_handlers = [Spool(Path(folder))]
        try:
            yield
        except TooManyFilesSent:
            limit = settings.DATA_UPLOAD_MAX_NUMBER_FILES
            raise InputError(f"Send more than {limit:,} files as one zip file.") from None


@contextmanager
def as_one_zip(audio: Sequence[Upload]) -> Iterator[Upload]:
    """Thousands of files would take minutes to reach remote storage one by one."""
    named = [(file.within, file) for file in audio]
    named = [pair for pair in named if not any(map(is_hidden, PurePath(pair[0]).parts))]
    if len(named) == 1 and named[0][0].lower().endswith(".zip"):
        yield named[0][1]
        return
    for name, count in Counter(name for name, _ in named).items():
        if name.lower().endswith(".zip") and "/" not in name:
            raise InputError(f"Send {name} on its own. Choose audio files, or one zip file.")
        if count > 1:
            raise InputError(f"{count} files are called {name}. Upload their folders.")
    if named and not any(PurePath(name).suffix.lower() in AUDIO_SUFFIXES for name, _ in named):
        raise InputError(
            f"{named[0][0]} is not an audio file. Choose audio files, or one zip file."
        )
    with NamedTemporaryFile() as packed:
        with zipfile.ZipFile(packed, "w") as archive:
            for name, file in named:
                archive.write(file.path, name)
        packed.flush()
        tops = {PurePath(name).parts[0] for name, _ in named}
        label = tops.pop() if len(tops) == 1 else f"{len(named):,} files"
        yield Upload(Path(packed.name), label, packed.tell())
