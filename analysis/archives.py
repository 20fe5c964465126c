"""Unpack the zip files of clips that users upload."""

import shutil
import stat
import zipfile
import zlib
from contextlib import ExitStack
from pathlib import Path, PurePosixPath, PureWindowsPath
from tempfile import TemporaryDirectory
from unicodedata import normalize

from analysis.errors import InputError
from analysis.files import MB, Opened, PathOrFile, is_hidden, open_file

MAX_MEMBERS = 250_000
MAX_UNPACKED_BYTES = 50_000 * MB
MAX_DEPTH = 20
# Audio shrinks little, though a small archive of mostly silent clips may shrink a lot.
MAX_RATIO = 100
RATIO_APPLIES_FROM = 200 * MB

ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError)
"""The many ways in which zipfile reports a damaged or unsupported archive."""

_ENCRYPTED, _UTF8_NAME = 0x1, 0x800


def unpack(file: PathOrFile, folder: Path) -> None:
    """Unpack into an empty or new folder, all or nothing, without hidden and system files."""
    with open_file(file, MAX_UNPACKED_BYTES) as opened, ExitStack() as stack:
        try:
            archive = stack.enter_context(zipfile.ZipFile(opened.file))
        except ZIP_ERRORS as error:
            raise InputError(f"{opened.name} is not a zip file, or is truncated.") from error
        members = _members(archive, opened)
        folder.mkdir(parents=True, exist_ok=True)
        _check_size(sum(member.file_size for member in members.values()), opened, folder)
        staging = Path(stack.enter_context(TemporaryDirectory(prefix=".", dir=folder)))
        for path, member in members.items():
            try:
                (staging / path).parent.mkdir(parents=True, exist_ok=True)
                # zipfile reads no more than the size that a member states.
                with archive.open(member) as packed, (staging / path).open("xb") as unpacked:
                    shutil.copyfileobj(packed, unpacked)
            except ZIP_ERRORS as error:
                cause = getattr(error, "strerror", None) or "it is damaged"
                raise InputError(
                    f"{opened.name}: {str(path)!r} cannot be unpacked: {cause}."
                ) from error
        for entry in list(staging.iterdir()):
            entry.rename(folder / entry.name)


def _members(archive: zipfile.ZipFile, opened: Opened) -> dict[PurePosixPath, zipfile.ZipInfo]:
    if len(archive.infolist()) > MAX_MEMBERS:
        raise InputError(f"{opened.name} holds more than the limit of {MAX_MEMBERS:,} files.")
    members = {}
    for member in archive.infolist():
        name = _name(member)
        path = PurePosixPath(name)
        problem = _problem(member, path) or ("occurs twice" if path in members else "")
        if problem:
            raise InputError(f"{opened.name}: {name[:200]!r} {problem}.")
        if path.parts and not name.endswith("/") and not any(map(is_hidden, path.parts)):
            members[path] = member
    return members


def _name(member: zipfile.ZipInfo) -> str:
    name = member.filename.replace("\\", "/")
    # macOS writes UTF-8 names without saying so, and zipfile then takes them for code page 437.
    if not member.flag_bits & _UTF8_NAME and member.create_system == 3:
        name = name.encode("cp437", "replace").decode(errors="replace")
    return normalize("NFC", name)


def _problem(member: zipfile.ZipInfo, path: PurePosixPath) -> str:
    if ".." in path.parts or PureWindowsPath(path).anchor:
        return "points outside the archive"
    if len(path.parts) > MAX_DEPTH:
        return f"is more than {MAX_DEPTH} folders deep"
    if stat.S_ISLNK(member.external_attr >> 16):
        return "is a link, not a file"
    if member.flag_bits & _ENCRYPTED:
        return "is encrypted. Make the zip file without a password"
    # zipfile unpacks bzip2 and LZMA with no limit on the memory that they take.
    if member.compress_type not in {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}:
        return "is packed by an unsupported method. Make the zip file with Deflate"
    return ""


def _check_size(size: int, opened: Opened, folder: Path) -> None:
    unpacks = f"{opened.name} unpacks to {size // MB:,} MB"
    if size > MAX_UNPACKED_BYTES:
        raise InputError(f"{unpacks}. The limit is {MAX_UNPACKED_BYTES // MB:,} MB.")
    if size > max(RATIO_APPLIES_FROM, MAX_RATIO * opened.size):
        raise InputError(f"{unpacks}, which is over the limit of {MAX_RATIO} times its own size.")
    if size > shutil.disk_usage(folder).free:
        raise InputError(f"{unpacks}, which is more than the free disk space.")
