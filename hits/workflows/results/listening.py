"""A sound's actions over time, for anyone with an account. The sound is not kept."""

import base64
import json
import os
import subprocess
import sys
import threading
from pathlib import Path
from typing import Any

import analysis
from analysis.errors import InputError
from analysis.files import MB
from hits.workflows.results.figures import FORMATS

MAX_BYTES = 100 * MB
MAX_SECONDS = 60  # of work; the longest clip that is read takes about ten

# Raters need this web worker's other threads.
_turn = threading.Lock()


def figure(path: Path, name: str, format: str) -> bytes:
    """The sound's timeline as SVG or PDF, or its numbers as CSV."""
    if format not in FORMATS:
        raise InputError(f"A figure comes as {' or '.join(FORMATS)}.")
    return base64.b64decode(listen(path, name, format)["figure"])


def listen(path: Path, name: str, format: str = "") -> dict[str, Any]:
    """In another process, which keeps the web worker small and its interpreter free."""
    if not _turn.acquire(blocking=False):
        raise InputError("The server is busy with another sound. Try again in a few seconds.")
    try:
        output = subprocess.check_output(
            [sys.executable, "-m", "analysis.sec.listening", path, name, format],
            cwd=Path(analysis.__file__).parents[1],
            env=os.environ | {"OMP_NUM_THREADS": "1"},
            timeout=MAX_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise InputError(f"{name} took too long. Try a shorter sound.") from None
    finally:
        _turn.release()
    found = json.loads(output)
    if "error" in found:
        raise InputError(found["error"])
    return found
