"""Faults on SQLite. test_deployment.py has those of PostgreSQL, under Compose's commands."""

import sqlite3
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import httpx
from celery import Celery

from support import faults
from support.crowd import OVERDEALT, Crowd, stored_ratings
from support.factories import write_clips
from support.servers import Site, wait_for


def test_on_the_default_serve_no_fault_loses_a_rating_or_keeps_the_study_from_finishing(tmp_path):
    site = Site(tmp_path / "home")
    site.run("create_study", "s", "--no-extra-checks")
    site.run("import_clips", "s", write_clips(tmp_path / "clips", 170))
    code = site.json("launch", "s", "link")["code"]

    with Crowd(site, code) as crowd, ThreadPoolExecutor() as pool:
        # Through a pipe, since a log file would be on the full disk.
        with site.serving("--workers", 1, stderr=subprocess.PIPE) as server:
            log = pool.submit(server.stderr.read)
            with crowd.at_work():
                faults.processes(server, "web")[-1].kill()  # the worker under the web server
            with crowd.at_work():
                web = faults.processes(server, "web")[0]
                web.kill()
                faults.processes(server, "reviews")[0].kill()
                # Until then its orphaned worker serves on, out of the next fault's reach.
                wait_for(lambda: faults.processes(server, "web")[:1] not in ([], [web]))
            with crowd.at_work(), faults.full_disk(server.pid):
                faults.wait_until_refused(crowd)

            with crowd.at_work():
                before_backup = dict(crowd.acknowledged)
                site.run("backup", tmp_path / "live.zip")
            assert "Stop it first" in site.attempt("restore", tmp_path / "live.zip").stderr

            second_sweeper = site.start("serve", "--only", "reviews")
            try:
                crowd.finish_study()
            finally:
                second_sweeper.kill()
                second_sweeper.wait()
            wait_for(lambda: site.sql("SELECT revision FROM hits_agreement"))
            assert httpx.get(f"{site.url}/healthz").is_success
            assert (
                faults.processes(server, "jobs")[0].nice()
                > faults.processes(server, "web")[0].nice()
            )
            server.terminate()
            assert "disk" in log.result()
        crowd.audit()
    assert not [secret for secret in [code, *crowd.tokens] if secret in log.result()]

    copy = Site(tmp_path / "copy")
    copy.run("restore", tmp_path / "live.zip")
    assert before_backup.items() <= set(stored_ratings(copy)) <= crowd.acknowledged.items()
    assert copy.sql(OVERDEALT) == []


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
        wait_for(lambda: len(site.sql("SELECT task FROM hits_sweep")) == 2, 30)
    finally:
        worker.kill()
        worker.wait()
