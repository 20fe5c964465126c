"""Each console page and API listing, on a small study and on a very large one.

python -m benchmarks.console [--clips 200000] [--postgres]

The studies are full: every simulated rating belongs to an assignment with a payment, a lab has
rated 300 clips, and one rater in twenty is excluded. Times are over HTTP, from one web worker.
"""

import argparse
import os
import tempfile
import time
from contextlib import ExitStack
from itertools import product
from pathlib import Path
from statistics import median
from typing import TYPE_CHECKING

import django
import httpx
import pandas as pd
import psutil

from analysis.files import MB
from benchmarks.studies import write_tables
from support.servers import Postgres, Site

if TYPE_CHECKING:
    from hits.models import Study

SMALL = 2000
LAB_CLIPS = 300
RUNS = 7


def build(name: str, clips: int, folder: Path) -> "Study":
    from django.db.models import F

    from hits.workflows.results import agreement, search
    from hits.workflows.screening import review
    from hits.workflows.studies import setup, slots
    from support.factories import (
        import_clips,
        import_ratings,
    )

    metadata, ratings = write_tables(folder, clips, clips)
    study = setup.create_study(None, name, extra_checks=False).study
    import_clips(study, None, metadata)
    study.clips.update(digest="0" * 64, duration_ms=5000)
    import_ratings(study, ratings)
    pd.read_csv(ratings, nrows=LAB_CLIPS).assign(rater="lab").to_csv(ratings, index=False)
    import_ratings(study, ratings, lab=True)
    add_payments(study)

    review.review_study(study)
    unlucky = study.raters.exclude(route="lab").alias(rest=F("pk") % 20).filter(rest=0)
    unlucky.update(excluded=True, decided=True, rule="researcher", reason="Simulated.")
    for rater in unlucky.iterator():
        study.audit_entries.create(rater=rater, verb="excluded", note=rater.reason)
    slots.recount(study.clips.all())
    agreement.measure(study)
    search.build_index(study)
    study.jobs.create(kind="map", slow=True, revision=study.revision)
    from hits.workflows.jobs import runner

    runner.run_next(slow=True)
    return study


def add_payments(study: "Study") -> None:
    """As if the imported ratings had come from a platform. Nothing sweeps a sandbox's offer."""
    from django.db import transaction
    from django.db.models import OuterRef, Subquery
    from django.utils import timezone

    from hits.db import bulk
    from hits.models import Assignment, Offer, Payment, Rating

    launch, now = study.launches.create(platform="prolific", state="stopped"), timezone.now()
    amounts = {"reward": 100, "place_cost": 140, "budget": 10**7, "minutes": 5}
    filters = {"approval_rate_over": 95, "approvals_over": 1000}
    offer = Offer.objects.create(launch=launch, sandbox=True, currency="USD", **amounts, **filters)
    raters = study.raters.filter(route="imported")
    with transaction.atomic():
        rows = [(pk, f"{pk:032}") for pk in raters.values_list("pk", flat=True)]
        done = {"status": "finished", "reviewed": True, "expires_at": now, "finished_at": now}
        bulk.insert(Assignment, ["rater_id", "token"], rows, launch_id=launch.pk, **done)
        theirs = Assignment.objects.filter(rater=OuterRef("rater")).values("pk")
        Rating.objects.filter(rater__in=raters).update(assignment=Subquery(theirs))
        bulk.insert(
            Payment,
            ["assignment_id", "ticket", "seconds"],
            [
                (pk, str(pk), 200 + pk % 199)
                for pk in launch.assignments.values_list("pk", flat=True)
            ],
            offer_id=offer.pk,
            posting_id=offer.postings.create(reward=offer.reward, place_cost=offer.place_cost).pk,
            state="paid",
            reported="approved",
        )
        raters.update(route="prolific")


def addresses(study: "Study") -> dict[str, str]:
    """By a label that is the same for every study."""
    from hits.models import Payment

    rater = study.raters.filter(excluded=True).latest("pk")
    rows = {
        "CLIP": study.clips.earliest("pk").pk,
        "RATER": rater.pk,
        "LAB": study.raters.get(route="lab").pk,
        "PAYMENT": Payment.objects.get(assignment__rater=rater).pk,
    }
    pages = ["", "uploads/", "rules/", "preview/", "team/", "launches/", "launches/paid/"]
    pages += ["raters/", "raters/?page=99999", "raters/?group=excluded", "raters/?name=57"]
    pages += ["raters/RATER/", "raters/LAB/", "payments/", "payments/?page=99999"]
    pages += ["payments/PAYMENT/", "log/", "log/?page=99999", "clips/", "clips/?page=99999"]
    pages += ["clips/?text=77", "clips/?text=wav&action=tapping", "clips/?action=tapping"]
    pages += ["clips/CLIP/", "heat-map/", "map/", "agreement/", "downloads/", "benchmarks/"]
    pages += ["prediction/"]
    api = ["progress/", "agreement/", "clips/?page=last", "clips/?action=tapping", "classes/"]
    api += ["clips/CLIP/similar/", "raters/?page=last", "payments/?page=last", "decisions/"]

    found = {"/": "/"} | {f"/{page}": f"/studies/{study}/{page}" for page in pages[1:]}
    found |= {"overview": f"/studies/{study}/"}
    found |= {f"API {path}": f"/api/v1/studies/{study}/{path}" for path in api}
    for mark, pk in rows.items():
        found = {label: path.replace(mark, str(pk)) for label, path in found.items()}
    return found


def measure(site: Site, clips: int) -> None:
    from django.contrib.auth.models import User
    from django.db import connection
    from django.test import Client
    from django.test.utils import CaptureQueriesContext

    from hits.workflows.operations import installation
    from hits.workflows.studies import accounts

    installation.prepare()
    folder = site.home.parent
    studies = [build(f"clips-{size}", size, folder) for size in (SMALL, clips)]
    both = list(map(addresses, studies))
    if connection.vendor == "postgresql":
        connection.cursor().execute("VACUUM ANALYZE")  # as its daemon would, within a minute
    user = User.objects.create_superuser("researcher")
    headers = {"Authorization": f"Bearer {accounts.create_token(user, 'benchmark')}"}
    inside = Client(headers=headers | {"Host": "localhost"})
    inside.force_login(user)
    outside = httpx.Client(
        base_url=site.url, headers=headers, cookies={k: c.value for k, c in inside.cookies.items()}
    )

    def figures(path: str, worker: psutil.Process) -> tuple[float, float, int]:
        """The median time and the worker's mean CPU time, in ms, and the number of queries."""
        times, before = [], sum(worker.cpu_times()[:2])
        for _ in range(RUNS):
            started = time.perf_counter()
            outside.get(path).raise_for_status()
            times.append(1000 * (time.perf_counter() - started))
        with CaptureQueriesContext(connection) as queries:
            inside.get(path)
        return median(times), 1000 * (sum(worker.cpu_times()[:2]) - before) / RUNS, len(queries)

    print(f"For {SMALL:,} and {clips:,} clips:\n\n| Page | ms | CPU ms | Queries |")
    with site.serving("--only", "web", "--workers", 1) as server:
        worker = max(psutil.Process(server.pid).children(), key=lambda each: each.memory_info().rss)
        idle = worker.memory_info().rss
        for label in both[0]:
            pairs = zip(*(figures(paths[label], worker) for paths in both), strict=True)
            print("|", label, *(f"| {a:.0f}, {b:.0f}" for a, b in pairs), "|", flush=True)
        memory = worker.memory_full_info()
    print(f"\nThe worker's resident memory grew from {idle // MB} to {memory.rss // MB} MB,")
    print(f"of which {memory.uss // MB} MB are not shared with other processes.\n")
    measure_background(studies[-1])


def measure_background(study: "Study") -> None:
    """The index's time is also what a page would take that searched the ratings themselves."""
    from hits.workflows.results import search, writers

    started = time.process_time()
    search.build_index(study)
    print(f"Indexing the vectors: {time.process_time() - started:.1f} s of CPU")
    for table, format in product(("vectors", "ratings"), writers.FORMATS):
        options = {"table": table, "format": format, "unscreened": False, "partial": False}
        job = study.jobs.create(kind="download", options=options, revision=study.revision)
        started = time.process_time()
        from hits.workflows.jobs import runner

        runner.run_next(slow=job.slow)
        job.refresh_from_db()
        print(f"{job.files[0]}: {time.process_time() - started:.1f} s of CPU")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clips", type=int, default=200_000)
    parser.add_argument("--postgres", action="store_true")
    options = parser.parse_args()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        url = stack.enter_context(Postgres()).new_database() if options.postgres else ""
        site = Site(folder / "home", DATABASE_URL=url)
        os.environ.update(site.environment, DJANGO_SETTINGS_MODULE="annotation_site.settings")
        django.setup()
        measure(site, options.clips)


if __name__ == "__main__":
    main()
