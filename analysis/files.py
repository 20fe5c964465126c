"""Opening the files that users bring, by path or by upload, and writing files safely."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path, PurePath
from typing import BinaryIO, NamedTuple

from analysis.errors import InputError

PathOrFile = Path | str | BinaryIO
MB = 1_000_000
AUDIO_SUFFIXES = frozenset(
    {".aac", ".ac3", ".aif", ".aifc", ".aiff", ".amb", ".amr", ".ape", ".au", ".awb", ".bwf"}
    | {".caf", ".eac3", ".ec3", ".flac", ".m4a", ".m4b", ".m4r", ".mka", ".mp2", ".mp3", ".mpga"}
    | {".nist", ".oga", ".ogg", ".opus", ".rf64", ".snd", ".sph", ".spx", ".w64", ".wav", ".wave"}
    | {".weba", ".wma", ".wv"}
    # Videos, whose first audio track is used:
    | {".3g2", ".3ga", ".3gp", ".3gpp", ".asf", ".avi", ".m4v", ".mkv", ".mov", ".mp4", ".ogv"}
    | {".webm", ".wmv"}
)

_SYSTEM_NAMES = {"__macosx", "thumbs.db", "desktop.ini", "$recycle.bin", "@eadir"}


class Opened(NamedTuple):
    file: BinaryIO
    name: str
    size: int

    def peek(self, start: int, count: int) -> bytes:
        """Read some bytes and rewind."""
        self.file.seek(start)
        found = self.file.read(count)
        self.file.seek(0)
        return found


def display_name(file: PathOrFile) -> str:
    """What messages call the file. Its folder is left out, since on a server that is private."""
    name = file if isinstance(file, Path | str) else getattr(file, "name", None)
    return PurePath(name).name if isinstance(name, Path | str) and name else "The file"


@contextmanager
def open_file(file: PathOrFile, max_bytes: int | None = None) -> Iterator[Opened]:
    """The file at its start, refused if it is empty or too large. An upload is left open."""
    name = display_name(file)
    with ExitStack() as stack:
        try:
            if isinstance(file, Path | str):
                stream: BinaryIO = stack.enter_context(Path(file).open("rb"))
            else:
                stream = file
            stream.seek(0, os.SEEK_END)
            size = stream.tell()
            stream.seek(0)
        except OSError as error:
            raise InputError(f"{name} cannot be opened: {error.strerror or error}.") from error
        if not size:
            raise InputError(f"{name} is empty.")
        if max_bytes and size > max_bytes:
            raise InputError(f"{name} is larger than the limit of {max_bytes // MB:,} MB.")
        yield Opened(stream, name, size)


@contextmanager
def replacing(path: Path, mode: int = 0o666) -> Iterator[BinaryIO]:
    """Write beside the path, then rename, so that a failure leaves an earlier file as it was.

    `mode` is for a new file. One that is replaced keeps its own.
    """
    if path.exists() and not path.is_file():  # such as a pipe, or /dev/stdout
        with path.open("wb") as file:
            yield file
        return
    path = path.resolve()
    draft = path.with_name(f".{secrets.token_hex(6)}.part")
    try:
        draft.touch(mode)
        if path.exists():
            shutil.copymode(path, draft)
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def is_hidden(name: str) -> bool:
    """Whether a file or folder is one that an operating system leaves behind."""
    return name.startswith(".") or name.lower() in _SYSTEM_NAMES
