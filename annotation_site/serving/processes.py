"""The processes that make up a running site: the web server, a worker per queue, and beat."""

import socket
from typing import NamedTuple

from django.conf import settings
from django.db import connections

from analysis.errors import InputError
from annotation_site.celery import SCHEDULE
from annotation_site.serving import background

# More threads only fight over the interpreter, and lengthen the slowest replies.
THREADS = 4
# Each rater's browser keeps a few connections open between clips.
CONNECTIONS = 8192


class Listen(NamedTuple):
    host: str
    port: int
    workers: int

    @property
    def url(self) -> str:
        host = "127.0.0.1" if self.host in ("0.0.0.0", "::") else self.host
        return f"http://[{host}]:{self.port}" if ":" in host else f"http://{host}:{self.port}"

    def check_free(self) -> None:
        """The web server would share a busy port with its owner rather than fail."""
        family = socket.AF_INET6 if ":" in self.host else socket.AF_INET
        try:
            socket.create_server((self.host, self.port), family=family).close()
        except (OSError, OverflowError):
            raise InputError(
                f"Cannot listen on {self.host} port {self.port}. Choose another with --port."
            ) from None

    def is_up(self) -> bool:
        try:
            socket.create_connection((self.host, self.port), timeout=1).close()
        except OSError:
            return False
        return True


def roles() -> list[str]:
    return ["web", *SCHEDULE, *(["beat"] if settings.REDIS_URL else [])]


def run(role: str, listen: Listen) -> None:
    connections.close_all()  # A connection must not be shared with a forked process.
    if role == "web":
        _serve_web(listen)
    elif role == "beat":
        background.run_beat()
    else:
        background.run_worker(role)


def _serve_web(listen: Listen) -> None:
    from granian import Granian
    from granian.constants import HTTPModes, Interfaces
    from granian.log import LogLevels

    Granian(
        "annotation_site.serving.web_worker:application",
        factory=True,
        address=listen.host,
        port=listen.port,
        interface=Interfaces.WSGI,
        http=HTTPModes.http1,
        websockets=False,
        workers=listen.workers,
        blocking_threads=THREADS,
        backpressure=CONNECTIONS,
        respawn_failed_workers=True,
        workers_kill_timeout=5,
        log_level=LogLevels.error,
    ).serve()
