"""Setting up one of the web server's worker processes."""

import atexit
import gc
import os
import sys

from django.core.handlers.wsgi import WSGIHandler
from django.urls import get_resolver

# REST framework imports these if they are installed. We use neither, and they weigh 15 MB.
UNWANTED = ("django.contrib.postgres", "requests")


def application() -> WSGIHandler:
    sys.modules.update(dict.fromkeys(UNWANTED))  # type: ignore[arg-type]
    # The server's threads outlive its loop, and abort noisily if Python shuts down beneath them.
    atexit.register(os._exit, 0)

    from annotation_site.wsgi import application

    get_resolver().check()  # loads every view now, rather than while the first rater waits
    gc.freeze()
    return application
