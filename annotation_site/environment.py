"""Reading the environment and the home folder, for the settings."""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import dj_database_url
from django.core.exceptions import ImproperlyConfigured
from platformdirs import user_data_dir

SHORTEST_KEY = 32


def home() -> Path:
    path = Path(os.environ.get("ACTIONVEC_HOME") or user_data_dir("actionvec"))
    path = path.expanduser().resolve()
    try:
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise ImproperlyConfigured(f"ACTIONVEC_HOME cannot be {path}: {error.strerror}.") from None
    return path


def secret_key(home: Path) -> str:
    """The configured key, or one that is generated once into the home folder."""
    if key := os.environ.get("ACTIONVEC_SECRET_KEY"):
        if len(key) < SHORTEST_KEY:
            raise ImproperlyConfigured(
                f"ACTIONVEC_SECRET_KEY needs {SHORTEST_KEY} characters or more. "
                "Unset it, and a key is generated."
            )
        return key
    path = home / "secret_key"
    if not path.exists():
        # Linking, unlike renaming, never overwrites, so processes that start together agree.
        with tempfile.NamedTemporaryFile("w", dir=home) as draft, suppress(FileExistsError):
            draft.write(secrets.token_urlsafe(48))
            draft.flush()
            os.fsync(draft.fileno())
            path.hardlink_to(draft.name)
    return path.read_text()


def public_url() -> str:
    url = os.environ.get("ACTIONVEC_URL", "").rstrip("/")
    parts = urlsplit(url)
    if url and (parts.scheme not in ("http", "https") or not parts.hostname or parts.path):
        raise ImproperlyConfigured(f"ACTIONVEC_URL must look like https://example.org, not {url}.")
    return url


def database(home: Path) -> dict[str, Any]:
    url = os.environ.get("DATABASE_URL")
    if not url:
        return {
            "ENGINE": "django.db.backends.sqlite3",
            "NAME": home / "actionvec.sqlite3",
            "CONN_MAX_AGE": None,
            "OPTIONS": {
                # Writers queue when they begin, and a commit is on disk when it returns.
                "transaction_mode": "IMMEDIATE",
                "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
                "timeout": 60,
            },
        }
    if not url.startswith(("postgres://", "postgresql://")):
        raise ImproperlyConfigured("DATABASE_URL must start with postgresql://, or be unset.")
    try:
        config = dj_database_url.parse(url, conn_max_age=None, conn_health_checks=True)
    except ValueError:
        raise ImproperlyConfigured(
            "DATABASE_URL must look like postgresql://user:password@host:5432/name, with any "
            "punctuation in the password percent-encoded."
        ) from None
    # A server that has gone silent must not hold the web threads for ever.
    patience = {"connect_timeout": 5, "keepalives_idle": 10, "tcp_user_timeout": 20_000}
    options = patience | config.get("OPTIONS", {}) | {"application_name": "actionvec"}
    return {**config, "OPTIONS": options}


def storage(home: Path) -> dict[str, Any]:
    """Where audio and jobs' files are kept."""
    bucket, _, folder = os.environ.get("ACTIONVEC_S3_BUCKET", "").partition("/")
    if not bucket:
        return {
            "BACKEND": "django.core.files.storage.FileSystemStorage",
            "OPTIONS": {"location": home / "media", "allow_overwrite": True},
        }
    if bucket.endswith(":"):
        raise ImproperlyConfigured("ACTIONVEC_S3_BUCKET must be NAME or NAME/FOLDER, not a URL.")
    return {
        "BACKEND": "annotation_site.storage.Bucket",
        "OPTIONS": {
            "bucket_name": bucket,
            "location": folder.strip("/"),
            "endpoint_url": os.environ.get("ACTIONVEC_S3_ENDPOINT") or None,
            "region_name": os.environ.get("ACTIONVEC_S3_REGION") or None,
        },
    }
