"""Serving raters, beside Turkle: python -m benchmarks.rater_path [turkle|sizes|review|pace]..."""

import asyncio
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks import load, studies, turkle
from support.servers import Site

RATERS, SECONDS = 16, 20


def show(name: str, tally: load.Tally) -> None:
    line = f"{tally.per_second:6.0f} ratings/s  {tally.cpu_ms:6.2f} ms CPU each"
    if tally.latencies:
        line += f"  p50 {tally.latency_ms(0.5):.0f} ms  p99 {tally.latency_ms(0.99):.0f} ms"
    print(f"{name:<44}{line}  {tally.errors} errors in {tally.ratings:,} ratings", flush=True)


@contextmanager
def ours(clips: int, rated: int = 0) -> Iterator[tuple[Site, int, str]]:
    """The default `serve`, once it has started up and reviewed what was imported."""
    with tempfile.TemporaryDirectory() as folder:
        site = Site(Path(folder) / "home")
        code = studies.launch(site, clips, rated)
        with site.serving() as server:
            asyncio.run(
                load.crowd(site.url, server.pid, load.assignment(code), raters=4, seconds=0.5)
            )
            wait_until_quiet(server.pid)
            yield site, server.pid, code


def wait_until_quiet(pid: int) -> None:
    before = -1.0
    while (now := load.cpu_seconds(pid)) - before > 0.3:
        before = now
        time.sleep(6)


def flat_out(clips: int, rated: int = 0) -> load.Tally:
    with ours(clips, rated) as (site, pid, code):
        step = load.assignment(code)
        tally = asyncio.run(load.crowd(site.url, pid, step, raters=RATERS, seconds=SECONDS))
    show(f"actionvec, {clips:,} clips, {rated / clips:.0%} full", tally)
    return tally


def beside_turkle() -> None:
    for clips in (2000, 20_000):
        with tempfile.TemporaryDirectory() as folder:
            peer = turkle.Turkle(Path(folder))
            with peer.serving() as server:
                peer.import_clips(clips)
                theirs = asyncio.run(
                    load.crowd(
                        peer.url,
                        server.pid,
                        peer.rate,
                        raters=RATERS,
                        seconds=SECONDS,
                        prepare=peer.log_in,
                    )
                )
        show(f"Turkle, {clips:,} clips", theirs)
        mine = flat_out(clips)
        speed, thrift = mine.per_second / theirs.per_second, theirs.cpu_ms / mine.cpu_ms
        print(f"  {speed:.1f} times the ratings per second, on 1/{thrift:.1f} of the CPU")


def sizes() -> None:
    for clips, rated in ((2000, 0), (20_000, 0), (200_000, 0), (200_000, 190_000)):
        flat_out(clips, rated)


def during_review() -> None:
    """Whole-study reviews are too rare to fall in a short run, so one is started beside it."""
    with ours(200_000, 190_000) as (site, pid, code):
        review = site.start("review", "s", "--dry-run", stdout=subprocess.DEVNULL)
        step = load.assignment(code)
        tally = asyncio.run(load.crowd(site.url, pid, step, raters=RATERS, seconds=SECONDS / 2))
        assert review.poll() is None
        review.kill()
        review.wait()
    show("actionvec, 200,000 clips, during a review", tally)


def human_pace() -> None:
    """2,000 raters who take about ten seconds a clip, and download its audio."""
    with ours(200_000) as (site, pid, code):
        step = load.assignment(code, seconds_per_clip=10)
        show("2,000 raters", asyncio.run(load.crowd(site.url, pid, step, raters=2000, seconds=120)))
        for process in load.family(pid):
            memory = process.memory_info().rss / 1e6
            print(f"  {memory:4.0f} MB  {' '.join(process.cmdline()[3:6]) or process.name()}")


if __name__ == "__main__":
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    parts = {"turkle": beside_turkle, "sizes": sizes, "review": during_review, "pace": human_pace}
    for part in sys.argv[1:] or parts:
        parts[part]()
