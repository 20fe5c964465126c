"""Starting the site's processes, restarting any that dies, and leaving none behind."""

import logging
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from django.conf import settings

from annotation_site.serving.processes import Listen, roles

logger = logging.getLogger(__name__)

SUPERVISED = "ACTIONVEC_SUPERVISED"
GRACE_SECONDS = 8


def supervise(listen: Listen, on_ready: Callable[[], None]) -> None:
    stopping = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: stopping.set())

    children = {"web": _start("web", listen)}
    try:
        while children["web"].poll() is None and not listen.is_up() and not stopping.wait(0.05):
            pass
        if children["web"].poll() is not None:
            sys.exit("The web server could not start.")
        children |= {role: _start(role, listen) for role in roles() if role != "web"}
        on_ready()
        while not stopping.wait(1):
            for role, child in children.items():
                if child.poll() is not None:
                    logger.warning("The %s process ended; starting it again.", role)
                    _signal(child, signal.SIGKILL)
                    children[role] = _start(role, listen)
    finally:
        _stop(list(children.values()))


def exit_with_parent() -> None:
    """In a supervised process, end when the supervisor does, even if it is killed outright."""

    def watch() -> None:
        os.read(0, 1)  # This returns when the supervisor's end of the pipe closes.
        os.killpg(0, signal.SIGKILL)

    if os.environ.pop(SUPERVISED, None):
        threading.Thread(target=watch, daemon=True).start()


def _start(role: str, listen: Listen) -> subprocess.Popen[bytes]:
    options = [f"--{name}={value}" for name, value in listen._asdict().items()]
    return subprocess.Popen(
        [sys.executable, "-m", "annotation_site", "serve", "--only", role, *options],
        stdin=subprocess.PIPE,
        stdout=sys.stderr,
        # -m imports from the working folder, where a researcher may well keep an analysis.py.
        cwd=Path(__file__).parents[2],
        env=os.environ | {SUPERVISED: "1", "ACTIONVEC_HOME": str(settings.HOME)},
        process_group=0,
    )


def _stop(children: list[subprocess.Popen[bytes]]) -> None:
    for child in children:
        child.terminate()
    deadline = time.monotonic() + GRACE_SECONDS
    for child in children:
        with suppress(subprocess.TimeoutExpired):
            child.wait(max(deadline - time.monotonic(), 0))
        _signal(child, signal.SIGKILL)


def _signal(child: subprocess.Popen[bytes], number: int) -> None:
    """Signal the child's whole group, since the web server has workers of its own."""
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(child.pid, number)
