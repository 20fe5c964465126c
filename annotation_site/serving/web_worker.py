"""Setting up one of the web server's worker processes."""

import atexit
import os

from django.core.handlers.wsgi import WSGIHandler
from django.urls import get_resolver


def application() -> WSGIHandler:
    # The server's threads outlive its loop, and abort noisily if Python shuts down beneath them.
    atexit.register(os._exit, 0)

    from annotation_site.wsgi import application

    get_resolver().check()  # This loads every view before the first rater waits for one.
    return application
