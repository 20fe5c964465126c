"""Faults on SQLite. test_deployment.py has those of PostgreSQL, under Compose's commands."""

import sqlite3
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import httpx
import pytest
from celery import Celery
from kombu import Connection

from annotation_site.celery import EXPIRY
from support import faults
from support.crowd import OVERDEALT, Crowd, stored_ratings
from support.factories import write_clips
from support.servers import Site, wait_for


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """The default server with a crowd at work. The tests take turns on it in any order."""
    folder = tmp_path_factory.mktemp("faults")
    site = Site(folder / "home")
    site.run("create_study", "s", "--no-extra-checks")
    site.run("import_clips", "s", write_clips(folder / "clips", 170))
    code = site.json("launch", "s", "link")["code"]
    with (
        Crowd(site, code) as crowd,
        ThreadPoolExecutor() as pool,
        # The log goes through a pipe, since a file would be on the full disk.
        site.serving("--workers", 1, stderr=subprocess.PIPE) as server,
    ):
        log = []
        pool.submit(log.extend, server.stderr)
        yield SimpleNamespace(site=site, code=code, crowd=crowd, server=server, log=log)


def nothing_is_lost(study):
    return study.crowd.acknowledged.items() <= set(stored_ratings(study.site))


def test_killed_processes_are_replaced_and_lose_no_rating(study):
    with study.crowd.at_work():
        faults.processes(study.server, "web")[-1].kill()  # the worker under the web server
    with study.crowd.at_work():
        web = faults.processes(study.server, "web")[0]
        web.kill()
        faults.processes(study.server, "reviews")[0].kill()
        # Until then its orphaned worker serves on, out of the next fault's reach.
        wait_for(lambda: faults.processes(study.server, "web")[:1] not in ([], [web]))
    assert nothing_is_lost(study)


def test_a_full_disk_refuses_ratings_and_its_log_holds_no_token(study):
    with study.crowd.at_work(), faults.full_disk(study.server.pid):
        faults.wait_until_refused(study.crowd)
    assert nothing_is_lost(study)
    log = "".join(study.log)
    assert "disk" in log
    assert not [secret for secret in [study.code, *study.crowd.tokens] if secret in log]


def test_a_backup_among_raters_is_whole_and_is_not_restored_under_them(study, tmp_path):
    with study.crowd.at_work():
        before = dict(study.crowd.acknowledged)
        study.site.run("backup", tmp_path / "live.zip")
    assert "Stop it first" in study.site.attempt("restore", tmp_path / "live.zip").stderr
    copy = Site(tmp_path / "copy")
    copy.run("restore", tmp_path / "live.zip")
    assert before.items() <= set(stored_ratings(copy)) <= study.crowd.acknowledged.items()
    assert copy.sql(OVERDEALT) == []


def test_background_work_yields_the_cpu_to_raters(study):
    def niceness(role):
        return faults.processes(study.server, role)[0].nice()

    wait_for(lambda: niceness("jobs") > niceness("web"), ignoring=[IndexError])


def test_the_study_finishes_exactly_with_a_second_reviewer_running(study, tmp_path):
    second = study.site.start("serve", "--only", "reviews")
    try:
        study.crowd.finish_study()
    finally:
        second.kill()
        second.wait()
    wait_for(lambda: study.site.sql("SELECT revision FROM hits_agreement"))
    assert httpx.get(f"{study.site.url}/healthz").is_success
    study.crowd.audit()
    # Leave work for any test that comes later.
    study.site.run("import_clips", "s", write_clips(tmp_path / "clips", 340))


def test_a_worker_carries_on_after_redis_goes_down_in_the_middle_of_its_task(tmp_path, redis):
    pulse = tmp_path / "pulse"
    site = Site(tmp_path / "home", REDIS_URL=redis.url, ACTIONVEC_PULSE=str(pulse))
    site.run("create_study", "s")

    def send(task):
        with Celery(broker=redis.url, set_as_current=False) as sender:
            sender.send_task(f"hits.tasks.{task}", queue="reviews")

    def is_busy():
        return pulse.exists() and pulse.stat().st_mtime > time.time()

    worker = site.start("serve", "--only", "reviews")
    try:
        with closing(sqlite3.connect(site.home / "actionvec.sqlite3")) as database:
            database.execute("BEGIN IMMEDIATE")  # so that the task cannot end yet
            send("expire_leases")
            wait_for(is_busy)
            with faults.stopped(redis):
                database.rollback()
                wait_for(lambda: not is_busy())
                time.sleep(0.5)  # for it to try to acknowledge the message
        send("review_assignments")
        wait_for(lambda: len(site.sql("SELECT task FROM hits_heartbeat")) == 2, 30)
    finally:
        worker.kill()
        worker.wait()


def test_beat_sends_messages_that_expire_and_carries_on_after_redis_was_down(tmp_path, redis):
    pulse = tmp_path / "pulse"
    site = Site(tmp_path / "home", REDIS_URL=redis.url, ACTIONVEC_PULSE=str(pulse))
    beat = site.start("serve", "--only", "beat")
    try:
        with Connection(redis.url) as broker:
            message = broker.SimpleQueue("jobs").get(timeout=60)
        wait_for(pulse.exists)
        with faults.stopped(redis):
            time.sleep(1.5)  # for it to give up on a message
        wait_for(lambda: redis.client.llen("jobs"), 20)
    finally:
        beat.kill()
        beat.wait()
    expires = datetime.fromisoformat(message.headers["expires"])
    assert expires <= datetime.now(UTC) + timedelta(seconds=EXPIRY)
