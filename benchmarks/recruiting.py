"""A 2,000-clip study on each sandbox, with and without killed sweeps, and what one sweep costs.

python -m benchmarks.recruiting [--postgres]
python -m benchmarks.recruiting --limits    # small studies, and rules that exclude nearly everyone
"""

import multiprocessing
import os
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, suppress
from datetime import timedelta
from statistics import median
from typing import TYPE_CHECKING
from urllib.parse import parse_qsl, urlsplit

import django
from django.core.management import call_command

from support.servers import Postgres

if TYPE_CHECKING:
    from hits.models import Offer, Study

CLIPS = 2000
HISTORIES = (600, 60_000)  # the assignments of 2,000 and of 200,000 clips


def whole_study(study: "Study", platform: str, killing: bool) -> None:
    from django.db import connections
    from django.db.models import Count

    from hits.models import Bonus, Payment, Rating
    from hits.platforms.interface import PlatformError
    from hits.platforms.sandbox.server import random_faults
    from hits.workflows.recruiting import sweeps
    from hits.workflows.simulation import rehearsals
    from hits.workflows.simulation.crowd import Crowd, Habits
    from support.factories import (
        give_bonus,
    )

    kills = Counter[bool]()

    class CrowdWithKills(Crowd):
        """After each round, some get a bonus, and two sweeps start together and are killed."""

        def work(self) -> int:
            came = super().work()
            if came:
                paid = self.offer.payments.filter(state=Payment.State.PAID, bonuses=None)
                for payment in paid[:3]:
                    with suppress(PlatformError):
                        give_bonus(payment, 50, "Thank you.")
            for _ in range(3):
                connections.close_all()
                fork = multiprocessing.get_context("fork")
                pair = [fork.Process(target=sweeps.sweep, args=[self.offer]) for _ in range(2)]
                for process in pair:
                    process.start()
                for process in pair:
                    process.join(self.rng.uniform(0, 0.3))
                    process.kill()
                    process.join()
                    kills[process.exitcode == -9] += 1
            return came

    started = time.process_time()
    from hits.workflows.studies.access import Actor

    with rehearsals.on_sandbox(Actor(study), rehearsals.Trial(platform=platform)) as (
        sandbox,
        offer,
    ):
        sandbox.faults = random_faults(0.1)
        kind = CrowdWithKills if killing else Crowd
        habits = Habits(careless=0.15, leaving=0.2, no_headphones=0.1, ignoring=0.2)
        crowd = kind(sandbox, offer, habits, seed=0)
        rehearsals.run(crowd)
        sandbox.faults = random_faults(0)
        for _ in range(3):
            sandbox.pass_time(300)
            sweeps.sweep(offer)
    accepted = Rating.objects.crowd().accepted().filter(clip__study=offer.launch.study)
    per_clip = accepted.values("clip").annotate(raters=Count("rater", distinct=True))
    print(f"{platform}, {'with' if killing else 'no'} kills: {rehearsals.report(crowd)}")
    print(f"  clips by raters: {dict(Counter(clip['raters'] for clip in per_clip))}")
    if killing:
        ours = Counter(Bonus.objects.filter(payment__offer=offer).values_list("state", flat=True))
        theirs = Counter(entry.work for entry in sandbox.ledger if entry.is_bonus)
        print(f"  {kills[True]} sweeps killed; bonuses by state: {dict(ours)}")
        print(f"  in the ledger: {len(theirs)} bonuses, {theirs.total() - len(theirs)} repeated")
    else:
        print(f"  {time.process_time() - started:.0f} s of CPU, with the crowd and the sandbox")


def one_sweep(study: "Study", platform: str, history: int) -> None:
    """A sweep, and an arrival, on a running launch that has settled so many assignments."""
    from hits.workflows.options import Cents
    from hits.workflows.recruiting import admission, sweeps
    from hits.workflows.simulation import rehearsals
    from hits.workflows.studies.access import Actor

    terms = rehearsals.Trial(platform=platform, budget=Cents(50_000_000))
    with rehearsals.on_sandbox(Actor(study), terms) as (sandbox, offer):
        add_history(offer, history)
        sweeps.sweep(offer)
        sandbox.calls.clear()
        sweep, arrival = [], []
        for _ in range(9):
            started = time.thread_time()
            sweeps.sweep(offer)
            sweep.append(time.thread_time() - started)
        calls = sandbox.calls.total() // 9
        for number in range(9):
            work = sandbox.take(f"ANEW{number}")
            assert work
            query = dict(parse_qsl(urlsplit(sandbox.link(work.task, work)).query))
            started = time.thread_time()
            admission.admit(offer.launch, address="", query=query)
            arrival.append(time.thread_time() - started)
        print(
            f"{platform} after {history:,} assignments: {calls} calls and "
            f"{median(sweep) * 1000:.0f} ms a sweep, {median(arrival) * 1000:.1f} ms an arrival"
        )
        offer.postings.filter(external_id="old").delete()


def add_history(offer: "Offer", count: int) -> None:
    from django.db import transaction
    from django.utils import timezone

    from hits.db import bulk
    from hits.models import Assignment, Offer, Payment, Posting, Rater, Rating
    from hits.workflows.recruiting.tickets import platform_of

    launch, then = offer.launch, timezone.now() - timedelta(days=1)
    size = platform_of(offer).places_per_posting
    with transaction.atomic():
        postings = Posting.objects.bulk_create(
            Posting(offer=offer, external_id="old", stage="full", places=size, reward=offer.reward)
            for _ in range(0, count, size)
        )
        names = [(f"AOLD{number}",) for number in range(count)]
        bulk.insert(Rater, ["external_id"], names, study_id=launch.study_id, route=launch.platform)
        raters = launch.study.raters.values_list("pk", "external_id")
        bulk.insert(
            Assignment,
            ["rater_id", "ticket", "token"],
            [(pk, name, str(pk)) for pk, name in raters],
            launch_id=launch.pk,
            status="finished",
            reviewed=True,
            expires_at=then,
            finished_at=then,
        )
        # One rating each, so that the launch does not stop for paying and getting nothing.
        clip = launch.study.clips.values_list("pk", flat=True)[0]
        theirs = launch.assignments.values_list("pk", "rater")
        bulk.insert(Rating, ["assignment_id", "rater_id"], theirs, clip_id=clip)
        Offer.objects.filter(pk=offer.pk).update(ratings_per_place=1)
        done = enumerate(launch.assignments.values_list("pk", "ticket"))
        bulk.insert(
            Payment,
            ["assignment_id", "ticket", "worker", "posting_id"],
            [(pk, name, name, postings[number // size].pk) for number, (pk, name) in done],
            offer_id=offer.pk,
            reported="approved",
            state="paid",
        )


def small_studies(runs: int = 20) -> None:
    """How often an ordinary study finishes without a decision, and at what cost."""
    from hits.workflows.simulation.rehearsals import Rehearsal, rehearse
    from hits.workflows.studies.access import Actor
    from support.factories import make_study

    for clips in (10, 30):
        actor = Actor(make_study(clips, f"small-{clips}", extra_checks=True))
        for platform in ("mturk", "prolific"):
            terms = (Rehearsal(platform=platform, careless=0.2, seed=n) for n in range(runs))
            reports = [rehearse(actor, each) for each in terms]
            shares = [report["most_cost"] / report["quoted"] for report in reports]
            finished = sum(report["clips_complete"] == clips for report in reports)
            print(
                f"{clips} clips on {platform}: {finished} of {runs} finished; "
                f"cost {median(shares):.2f} of the quote, {max(shares):.2f} at most",
                [r["stopped_because"] for r in reports if r["stopped_because"]],
            )


def water_study() -> None:
    """ESC-50's 200 water clips on four actions, with the published ratings as the lab's."""
    import io

    import pandas as pd

    from analysis.protocol import Action
    from hits.workflows.options import Cents
    from hits.workflows.simulation.rehearsals import Rehearsal, rehearse
    from hits.workflows.studies.access import Actor
    from support.factories import import_ratings, make_study
    from support.needs import PUBLISHED_RATINGS

    names = ["dripping", "pouring", "splashing", "tapping"]
    table = pd.read_csv(PUBLISHED_RATINGS)
    table = table[table.filename.str.contains(r"-(?:10|11|15|17|18)\.wav$")]
    table["filename"] = [f"clip-{number:03}.wav" for number in table.filename.factorize()[0]]
    for check in ("auto", "exclude"):
        actions = [Action(name, "") for name in names]
        rules = {"actions": actions, "extra_checks": True, "high_scores_check": check}
        study = make_study(200, f"water-{check}", **rules)
        file = io.BytesIO(table[["filename", *names]].to_csv(index=False).encode())
        file.name = "lab.csv"
        import_ratings(study, file, lab=True)
        terms = Rehearsal(platform="prolific", careless=0, budget=Cents(2000_00))
        print(f"mostly 3s and 4s on {check}: {rehearse(Actor(study), terms)}")


def main() -> None:
    with ExitStack() as stack:
        os.environ["ACTIONVEC_HOME"] = stack.enter_context(tempfile.TemporaryDirectory())
        os.environ["DJANGO_SETTINGS_MODULE"] = "annotation_site.settings"
        os.environ.pop("DATABASE_URL", None)
        if "--postgres" in sys.argv:
            os.environ["DATABASE_URL"] = stack.enter_context(Postgres()).new_database()
        django.setup()
        from support.factories import make_study

        call_command("migrate", verbosity=0, skip_checks=True)
        if "--limits" in sys.argv:
            water_study()
            small_studies()
            return
        study = make_study(CLIPS, extra_checks=True)
        for platform in ("mturk", "prolific"):
            for history in HISTORIES:
                one_sweep(study, platform, history)
            for killing in (False, True):
                whole_study(study, platform, killing)


if __name__ == "__main__":
    main()
