"""The way from one release to another: the copy, the backup beforehand, and going backwards."""

import fcntl
import sqlite3
import subprocess
import sys
from contextlib import closing
from zipfile import ZipFile

import pytest

from support.needs import ROOT
from support.servers import Site
from tests.released.release import FOLDER, KEY, install

MIGRATIONS = "SELECT app, name FROM django_migrations ORDER BY id"


def dump(path):
    with closing(sqlite3.connect(path)) as database:
        return list(database.iterdump())


@pytest.fixture
def old(tmp_path):
    return install(Site(tmp_path / "home"))


def test_an_upgrade_first_copies_the_database_with_what_its_log_holds(old):
    path, copy = old.home / "actionvec.sqlite3", old.home / "before-upgrade.sqlite3"
    with closing(sqlite3.connect(path, isolation_level=None)) as still_open:
        still_open.execute("UPDATE hits_study SET title = 'Only in the log'")
        assert b"Only in the log" not in path.read_bytes()
        before = dump(path)
        assert str(copy) in old.attempt("invite").stderr
    assert "before-upgrade" not in old.attempt("invite").stderr
    assert dump(copy) == before != dump(path)
    assert copy.stat().st_mode & 0o077 == 0


def test_an_upgrade_that_fails_changes_nothing(old):
    old.sql("UPDATE hits_job SET options = '{}' WHERE kind = 'launch'")
    before = dump(old.home / "actionvec.sqlite3")
    assert old.attempt("invite").returncode == 1
    assert dump(old.home / "actionvec.sqlite3") == before


def test_nothing_is_upgraded_under_a_running_server(old):
    before = old.sql(MIGRATIONS)
    with (old.home / "use.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_SH)  # The release's server holds this lock.
        assert "Stop it first" in old.attempt("invite").stderr
    assert old.sql(MIGRATIONS) == before


def test_a_backup_migrates_nothing_and_restores(site, tmp_path):
    before = install(site).sql(MIGRATIONS)
    site.run("backup", tmp_path / "backup.zip")
    assert site.sql(MIGRATIONS) == before
    assert ZipFile(tmp_path / "backup.zip").read("secret_key").decode() == KEY

    new = Site(tmp_path / "new")
    new.run("restore", tmp_path / "backup.zip")
    ratings = "SELECT id, scores FROM hits_rating ORDER BY id"
    assert new.sql(ratings) == site.sql(ratings)
    assert not (new.home / "before-upgrade.sqlite3").exists()


def test_a_configured_key_is_not_stored(tmp_path, postgres):
    site = Site(tmp_path, DATABASE_URL=postgres.new_database())
    site.environment["ACTIONVEC_SECRET_KEY"] = KEY
    site.run("restore", FOLDER / "backup.zip")
    assert site.sql("SELECT key FROM actionvec_secret_key") == []
    assert not (site.home / "secret_key").exists()


def test_a_newer_releases_database_is_refused_and_left_alone(site, tmp_path):
    install(site).sql("INSERT INTO django_migrations VALUES (999, 'hits', '9999_x', '2100-01-01')")
    before = site.sql(MIGRATIONS)
    site.environment.pop("DJANGO_SETTINGS_MODULE", None)
    wsgi = [sys.executable, "-m", "annotation_site.wsgi"]
    for done in [
        site.attempt("backup", tmp_path),
        site.attempt("serve", "--only", "reviews"),
        site.attempt("migrate"),
        subprocess.run(wsgi, env=site.environment, cwd=ROOT, capture_output=True, text=True),
    ]:
        assert done.returncode == 1
        assert "A newer actionvec has used this database" in done.stderr
    assert site.sql(MIGRATIONS) == before
