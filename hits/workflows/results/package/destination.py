"""Writing many files, as a folder or a zip file that appears whole or not at all."""

import secrets
import shutil
import time
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from analysis.errors import InputError
from analysis.files import replacing

Opener = Callable[[str], IO[bytes]]
"""Given a path within the package, it opens a new file there."""


def check_free(path: Path) -> None:
    if not path.parent.is_dir():
        raise InputError(f"{path} cannot be written, since its parent folder does not exist.")
    is_empty_folder = path.is_dir() and not any(path.iterdir()) and not path.samefile(".")
    if path.is_symlink() or (path.exists() and (_is_zip(path) or not is_empty_folder)):
        raise InputError(f"{path} exists, and a package replaces nothing. Give a new name.")


@contextmanager
def filling(path: Path) -> Iterator[Opener]:
    with (_zip_file if _is_zip(path) else _folder)(path) as opener:
        yield opener
        check_free(path)  # again, since the writing may have taken hours


def _is_zip(path: Path) -> bool:
    return path.suffix.lower() == ".zip"


@contextmanager
def _folder(path: Path) -> Iterator[Opener]:
    draft = path.with_name(f".{secrets.token_hex(6)}.part")

    def open_new(name: str) -> IO[bytes]:
        (draft / name).parent.mkdir(parents=True, exist_ok=True)
        return (draft / name).open("xb")

    try:
        yield open_new
        if path.exists():
            path.rmdir()
        draft.rename(path)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


@contextmanager
def _zip_file(path: Path) -> Iterator[Opener]:
    with replacing(path) as file, zipfile.ZipFile(file, "w") as archive:

        def open_new(name: str) -> IO[bytes]:
            member = zipfile.ZipInfo(f"{path.stem}/{name}", time.localtime()[:6])
            member.external_attr = 0o644 << 16
            if not name.startswith("audio/"):  # which shrinks too little to repay the time
                member.compress_type = zipfile.ZIP_DEFLATED
            return archive.open(member, "w", force_zip64=True)

        yield open_new
