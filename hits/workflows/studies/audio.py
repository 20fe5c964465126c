"""Where audio is kept. Files are named by the original's SHA-256, so studies can share them."""

from typing import BinaryIO, cast

from django.core.files import File
from django.core.files.storage import default_storage


def original_name(digest: str) -> str:
    return f"originals/{digest[:2]}/{digest}"


def playable_name(digest: str) -> str:
    return f"playable/{digest[:2]}/{digest}.wav"


def open_original(digest: str) -> BinaryIO:
    return cast(BinaryIO, default_storage.open(original_name(digest)))


def open_playable(digest: str) -> "File[bytes]":
    return default_storage.open(playable_name(digest))


def store(name: str, content: "File[bytes]") -> None:
    """Write the file unless it is there whole. A killed import may have left part of it."""
    if not default_storage.exists(name) or default_storage.size(name) != content.size:
        default_storage.save(name, content)
