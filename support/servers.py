"""Real PostgreSQL, Redis and actionvec processes on this machine, for tests and benchmarks."""

import json
import logging
import os
import secrets
import shutil
import socket
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing, contextmanager, suppress
from functools import cache
from pathlib import Path

import httpx
import psycopg
import redis

from support.needs import ROOT, program


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def wait_for(condition, seconds=60, ignoring=()):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(*ignoring):
            if value := condition():
                return value
        time.sleep(0.1)
    raise TimeoutError(f"still not so after {seconds} s")


class Postgres:
    def __init__(self, options=""):
        self.options = options
        debian = sorted(map(str, Path("/usr/lib/postgresql").glob("*/bin/pg_ctl")), reverse=True)
        self.pg_ctl = program("pg_ctl", *debian)
        self.port = free_port()
        self.folder = tempfile.mkdtemp(prefix="actionvec-postgres-")
        self.log = Path(self.folder, "log")
        self.user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
        if self.user:
            shutil.chown(self.folder, self.user)

    def __enter__(self):
        self._control("init", "-o", "--username=postgres --auth=trust --no-sync --encoding=UTF8")
        self.start()
        return self

    def __exit__(self, *exception):
        self.stop()
        shutil.rmtree(self.folder)

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -k {self.folder} {self.options}"
        self._control("start", "-o", options, "-l", self.log)

    def stop(self):
        self._control("stop", "--mode=immediate")

    @property
    def pid(self):
        return int(Path(self.folder, "data/postmaster.pid").read_text().split()[0])

    def new_database(self):
        name = f"d{secrets.token_hex(4)}"
        self.sql(f"CREATE DATABASE {name}")
        return f"postgresql://postgres@127.0.0.1:{self.port}/{name}"

    def sql(self, statement):
        server = f"postgresql://postgres@127.0.0.1:{self.port}"
        with psycopg.connect(server, autocommit=True) as connection:
            connection.execute(statement)

    def _control(self, *arguments):
        subprocess.run(
            [self.pg_ctl, "-D", f"{self.folder}/data", *arguments],
            check=True,
            cwd=self.folder,
            stdout=subprocess.DEVNULL,
            user=self.user,
        )


class Redis:
    def __init__(self):
        self.program = program("redis-server", "valkey-server")
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self.client = redis.Redis.from_url(self.url)

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *exception):
        self.stop()

    def start(self):
        self.process = subprocess.Popen(
            [self.program, "--port", str(self.port), "--bind", "127.0.0.1", "--save", ""],
            stdout=subprocess.DEVNULL,
        )
        wait_for(self.client.ping, ignoring=[redis.ConnectionError])

    def stop(self):
        self.process.kill()
        self.process.wait()


@contextmanager
def s3_bucket():
    """The environment for a bucket on a local S3 server."""
    from moto.server import ThreadedMotoServer

    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    port, name = free_port(), f"bucket-{secrets.token_hex(4)}"
    server = ThreadedMotoServer("127.0.0.1", port, verbose=False)
    server.start()
    try:
        httpx.put(f"http://127.0.0.1:{port}/{name}").raise_for_status()
        yield {
            "ACTIONVEC_S3_BUCKET": f"{name}/site",
            "ACTIONVEC_S3_ENDPOINT": f"http://127.0.0.1:{port}",
            "ACTIONVEC_S3_REGION": "us-east-1",
            "AWS_S3_ACCESS_KEY_ID": "local",
            "AWS_S3_SECRET_ACCESS_KEY": "Local-Bucket-Secret",
            "AWS_EC2_METADATA_DISABLED": "true",
        }
    finally:
        server.stop()


@cache
def empty_database():
    """Migrated once, since that takes longer than most of what a test then does."""
    with tempfile.TemporaryDirectory() as home:
        Site(home, migrated=False, DATABASE_URL="").run("migrate")
        return Path(home, "actionvec.sqlite3").read_bytes()


class Site:
    """An installation with a home of its own, used only through its command and over HTTP."""

    def __init__(self, home, *, migrated=True, **environment):
        self.home, self.port = Path(home), free_port()
        if migrated and "DATABASE_URL" not in environment:
            self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
            (self.home / "actionvec.sqlite3").write_bytes(empty_database())
        self.url = f"http://127.0.0.1:{self.port}"
        self.environment = os.environ | {"ACTIONVEC_HOME": str(home)} | environment

    def start(self, *arguments, **options):
        command = [sys.executable, str(ROOT / "manage.py"), *map(str, arguments)]
        return subprocess.Popen(command, env=self.environment, text=True, **options)

    def attempt(self, *arguments):
        process = self.start(*arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        out, err = process.communicate()
        return subprocess.CompletedProcess(arguments, process.returncode, out, err)

    def run(self, *arguments):
        done = self.attempt(*arguments)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def json(self, *arguments):
        return json.loads(self.run(*arguments, "--json"))

    def sql(self, statement):
        """Look at the database from outside."""
        if url := self.environment.get("DATABASE_URL"):
            database = psycopg.connect(url)
        else:
            database = sqlite3.connect(self.home / "actionvec.sqlite3", timeout=60)
        with closing(database), database:
            cursor = database.execute(statement)
            return cursor.fetchall() if cursor.description else []

    def wait_until_up(self):
        wait_for(lambda: httpx.get(f"{self.url}/healthz").is_success, ignoring=[httpx.HTTPError])

    @contextmanager
    def serving(self, *arguments, **options):
        arguments = "serve", "--port", self.port, *arguments
        process = self.start(*arguments, stdout=subprocess.PIPE, **options)
        try:
            self.wait_until_up()
            yield process
        finally:
            process.terminate()
            process.communicate()
