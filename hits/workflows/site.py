"""The address at which people reach this site."""

from django.conf import settings

from hits.models import Launch

DEFAULT_URL = "http://127.0.0.1:8000"
SERVED_URL = settings.HOME / "url"


def site_url() -> str:
    """The public address if there is one, else wherever `serve` last listened."""
    return settings.PUBLIC_URL or (SERVED_URL.read_text() if SERVED_URL.exists() else DEFAULT_URL)


def launch_url(launch: Launch) -> str:
    return f"{site_url()}/rate/{launch.code}/"
