"""Faults to put a running site through. Each is a block, after which the cause is gone."""

import subprocess
from contextlib import contextmanager, suppress

import psutil

from support.needs import program
from support.servers import wait_for


def processes(server, role):
    """A supervised role's processes, parents first."""
    found = []
    for child in psutil.Process(server.pid).children():
        with suppress(psutil.NoSuchProcess):
            if role in child.cmdline():
                found += [child, *child.children(recursive=True)]
    return found


@contextmanager
def full_disk(pid, user=None):
    """It and its children can write no file. Unlike a small disk, this needs no privileges."""
    parent = psutil.Process(pid)

    def limit(size):
        for process in [parent, *(parent.children(recursive=True) if parent.is_running() else [])]:
            command = [program("prlimit"), f"--pid={process.pid}", f"--fsize={size}:"]
            subprocess.run(command, user=user, stderr=subprocess.DEVNULL)  # it may have ended

    limit(0)
    try:
        yield
    finally:
        limit("unlimited")


@contextmanager
def stopped(server):
    """PostgreSQL or Redis, ended with no warning and then started again."""
    server.stop()
    try:
        yield
    finally:
        server.start()


@contextmanager
def full_database_disk(postgres):
    """PostgreSQL gives up when it cannot write its log, and Docker would start it again."""
    with full_disk(postgres.pid, postgres.user):
        yield
    with suppress(subprocess.CalledProcessError):
        postgres.stop()
    postgres.start()


def wait_until_refused(crowd):
    """Raters who have a rating to save keep being told 503, and never that it was saved."""

    def more_refusals():
        before = crowd.replies[503]
        wait_for(lambda: crowd.replies[503] >= before + 2 * crowd.size)

    finished = len(crowd.finished)
    crowd.may_finish.set()
    more_refusals()  # replies that were already on their way arrive meanwhile
    saved = len(crowd.acknowledged)
    more_refusals()
    assert (len(crowd.acknowledged), len(crowd.finished)) == (saved, finished)
