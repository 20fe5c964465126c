"""Jobs are claimed once, can be cancelled, and outlive their worker."""

import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from django.core.files.storage import default_storage
from django.db import connection
from django.db.models import F

from hits import tasks
from hits.models import Job
from hits.workflows import site
from hits.workflows.jobs import files, runner
from hits.workflows.jobs.registry import KINDS
from hits.workflows.operations import heartbeats
from hits.workflows.results import progress
from support.factories import (
    ratings_file,
    scores,
)
from support.servers import wait_for
from tests.hits.researchers import run_jobs


def order(owner):
    return Job.objects.get(
        pk=owner.api("post", "downloads/", table="ratings", format="csv").json()["id"]
    )


def in_thread(pool, function, *arguments):
    def call():
        try:
            return function(*arguments)
        finally:
            connection.close()

    return pool.submit(call)


def downloads_by(monkeypatch, run):
    monkeypatch.setitem(KINDS, "download", replace(KINDS["download"], run=run))


def go_silent():
    Job.objects.update(alive_at=F("alive_at") - 2 * runner.ABANDONED_AFTER)


def test_of_many_workers_one_gets_the_job(transactional_db, owner):
    assert order(owner) == order(owner)
    with ThreadPoolExecutor(8) as pool:
        claims = [in_thread(pool, lambda: runner.claim(slow=False)) for _ in range(8)]
    assert sum(claim.result() is not None for claim in claims) == 1


def test_a_silent_workers_job_is_taken_over_and_its_late_word_is_ignored(owner, monkeypatch):
    job, first = order(owner), runner.claim(slow=False)
    assert runner.claim(slow=False) is None
    go_silent()
    second = runner.claim(slow=False)
    downloads_by(monkeypatch, lambda actor, options, work: {"by": int(work.results.parent.name)})
    runner.run(first)
    runner.run(second)
    job.refresh_from_db()
    assert (job.state, job.result) == ("done", {"by": 2})


def test_a_job_that_keeps_killing_its_worker_is_given_up(owner):
    job = order(owner)
    for _ in range(runner.MAX_ATTEMPTS):
        runner.claim(slow=False)
        go_silent()
    run_jobs()
    assert "interrupted 3 times" in owner.get(f"jobs/{job.pk}/").text


@pytest.mark.parametrize("ending", ["cancelled", "deleted"])
def test_a_running_job_shows_progress_and_stops_on_request(
    transactional_db, owner, monkeypatch, ending
):
    def endless(actor, options, work):
        (work.results / "part").touch()
        for _ in range(2000):
            work.progress("Counting", 5, 9)
            threading.Event().wait(0.01)

    downloads_by(monkeypatch, endless)
    monkeypatch.setattr(runner, "REPORT_SECONDS", 0.02)
    job = order(owner)
    with ThreadPoolExecutor() as pool:
        in_thread(pool, run_jobs)
        wait_for(lambda: "5 of 9" in owner.get(f"jobs/{job.pk}/").text)
        if ending == "cancelled":
            owner.post(f"jobs/{job.pk}/cancel/")
        else:
            files.delete_jobs(Job.objects.all())
    assert [job.state for job in Job.objects.all()] == ["cancelled"] * (ending == "cancelled")
    assert not default_storage.exists(job.folder)


def test_a_cancelled_upload_never_runs_and_is_not_kept(study, owner):
    job = owner.upload("ratings/", file=ratings_file([("clip-000.wav", "a", scores())])).json()
    assert owner.api("post", f"jobs/{job['id']}/cancel/").json()["state"] == "cancelled"
    run_jobs()
    assert not study.raters.exists()
    assert not default_storage.exists(f"{Job.objects.get().folder}/uploads")


def test_a_crash_is_logged_and_the_researcher_sees_no_traceback(owner, monkeypatch, caplog):
    downloads_by(monkeypatch, lambda *_: 1 / 0)
    order(owner)
    run_jobs()
    assert Job.objects.get().error == runner.UNEXPECTED
    assert "ZeroDivisionError" in caplog.text


def test_a_long_job_holds_up_no_download(study, owner):
    long = study.jobs.create(kind="benchmark", slow=True, revision=0)
    quick = order(owner)
    tasks.run_quick_job()
    assert [Job.objects.get(pk=job.pk).state for job in (long, quick)] == ["waiting", "done"]


def test_the_overview_says_when_background_tasks_are_not_running(owner, monkeypatch):
    monkeypatch.setattr(heartbeats, "_noted_at", {})
    assert owner.api("get", "progress/").json()["warnings"] == [progress.STALLED]
    tasks.review_assignments.apply()
    order(owner)
    assert "not running" not in owner.get().text
    Job.objects.update(created_at=F("created_at") - 2 * site.SILENT_AFTER)
    assert "not running" in owner.get().text
    owner.api("post", "downloads/", table="vectors", format="csv")
    Job.objects.update(created_at=F("created_at") - 2 * site.SILENT_AFTER)
    tasks.run_quick_job()
    assert "not running" not in owner.get().text, "a worker between two jobs is at work"
