"""Importing, reviewing and exporting through each interface: python -m benchmarks.features [CLIPS]

The console's pages order the same jobs as the API does.
"""

import os
import sys
import tempfile
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import django
import httpx

from benchmarks.commands import measure
from benchmarks.studies import write_tables
from benchmarks.turkle import Turkle
from support.servers import Site

SIZES = (2000, 20_000, 200_000)


@contextmanager
def timed(name: str) -> Iterator[None]:
    started = time.perf_counter()
    yield
    print(f"{name:28}{time.perf_counter() - started:7.2f} s", flush=True)


def by_command(site: Site, study: str, metadata: Path, ratings: Path) -> None:
    measure("command: create_study", site, "create_study", study)
    measure("command: import clips", site, "import_clips", study, "--metadata", metadata)
    measure("command: import ratings", site, "import_ratings", study, ratings)
    measure("command: review", site, "review", study)
    measure("command: agreement", site, "agreement", study)
    measure("command: export vectors", site, "export", study, "vectors")
    measure("command: export ratings", site, "export", study, "ratings")


def by_python(name: str, metadata: Path, ratings: Path) -> None:
    from hits.workflows.results import agreement, exports, writers
    from hits.workflows.screening import review
    from hits.workflows.studies import setup
    from support.factories import (
        import_clips,
        import_ratings,
    )

    study = setup.create_study(None, name).study
    with timed("Python: import clips"):
        import_clips(study, None, metadata)
    with timed("Python: import ratings"):
        import_ratings(study, ratings)
    with timed("Python: review"):
        review.review_study(study)
    with timed("Python: agreement"):
        agreement.report(study)
    for table in ("vectors", "ratings"):
        with timed(f"Python: export {table}"):
            content = exports.export(study, exports.Export(table=table))
            deque(writers.as_text(content, "csv"), maxlen=0)


def by_api(site: Site, study: str, metadata: Path, ratings: Path) -> None:
    script = (
        "from hits.workflows.studies import accounts as a; user = User.objects.create_user('r'); "
    )
    site.run("create_study", "first")
    token = site.run("shell", "-v0", "-c", script + "print(a.create_token(user, 'benchmark'))")
    headers = {"Authorization": f"Bearer {token.strip()}"}
    api = httpx.Client(base_url=f"{site.url}/api/v1/studies/", headers=headers, timeout=600)

    def job(name: str, path: str, **body: Any) -> None:
        with timed(f"API: {name}"):
            reply = api.post(f"{study}/{path}/", **body).raise_for_status().json()
            while reply["state"] in ("waiting", "running"):
                time.sleep(0.05)
                reply = api.get(reply["url"]).json()
            assert reply["state"] == "done", reply["error"]
            for url in reply["files"].values():
                api.get(url).raise_for_status()

    with site.serving():
        time.sleep(5)  # for the workers to start
        api.post("", json={"name": study}).raise_for_status()
        job("import clips", "clips", files={"metadata": ("m.csv", metadata.read_bytes())})
        job("import ratings", "ratings", files={"file": ("r.csv", ratings.read_bytes())})
        job("review, export vectors", "downloads", json={"table": "vectors", "format": "csv"})
        job("export ratings", "downloads", json={"table": "ratings", "format": "csv"})


def by_turkle(folder: Path, clips: int) -> None:
    peer = Turkle(folder)
    with peer.serving():
        with timed("Turkle API: import clips"):
            peer.import_clips(clips)
        peer.fill()
        with timed("Turkle API: export ratings"):
            assert peer.export() == 3 * clips


def main() -> None:
    with tempfile.TemporaryDirectory() as path:
        site = Site(Path(path, "home"))
        os.environ.update(site.environment, DJANGO_SETTINGS_MODULE="annotation_site.settings")
        django.setup()
        site.run("create_study", "first")
        print("A first run, which loads the libraries")
        by_python("warm", *write_tables(Path(path), 100, 100))
        for clips in map(int, sys.argv[1:] or SIZES):
            print(f"\n{clips:,} clips, {3 * clips:,} ratings")
            folder = Path(path, str(clips))
            folder.mkdir()
            tables = write_tables(folder, clips, clips)
            by_command(site, f"command-{clips}", *tables)
            by_python(f"python-{clips}", *tables)
            by_api(Site(folder / "home"), "api", *tables)
            if clips == min(SIZES):
                by_turkle(folder, clips)


if __name__ == "__main__":
    main()
