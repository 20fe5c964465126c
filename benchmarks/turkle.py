"""Turkle 3.1.0, the fastest peer, set up with the same study as ours."""

import json
import os
import re
import secrets
import sqlite3
import subprocess
import venv
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import aiohttp
import httpx
from platformdirs import user_cache_path

from analysis.protocol import ACTION_NAMES
from benchmarks.load import SCORES, Tally
from support.servers import free_port, wait_for

FORM = "<audio controls src='${url}'></audio>" + "".join(
    f"<label><input type='radio' name='{action}' value='{score}'>{score}</label>"
    for action in ACTION_NAMES
    for score in range(5)
)


def install() -> Path:
    """Turkle needs an older Django, so it gets an environment of its own."""
    folder = user_cache_path("actionvec") / "turkle"
    if not (folder / "bin" / "gunicorn").exists():
        venv.create(folder, with_pip=True)
        pip = [str(folder / "bin" / "pip"), "install", "--quiet", "turkle==3.1.0", "gunicorn"]
        subprocess.run(pip, check=True)
    return folder / "bin"


class Turkle:
    def __init__(self, home: Path) -> None:
        self.programs, self.port, self.password = install(), free_port(), secrets.token_hex(8)
        self.url = f"http://127.0.0.1:{self.port}"
        self.api = httpx.Client(
            base_url=f"{self.url}/api/", auth=("admin", self.password), timeout=600
        )
        self.environment = os.environ | {
            "PYTHONPATH": str(Path(__file__).parent.parent),
            "DJANGO_SETTINGS_MODULE": "benchmarks.turkle_site",
            "DJANGO_SUPERUSER_PASSWORD": self.password,
            "TURKLE_SECRET": secrets.token_hex(32),
            "TURKLE_DB": str(home / "turkle.sqlite3"),
        }

    @contextmanager
    def serving(self) -> Iterator[subprocess.Popen[bytes]]:
        admin = ["createsuperuser", "--noinput", "--username=admin", "--email=admin@example.org"]
        for arguments in (["migrate"], admin):
            command = [str(self.programs / "django-admin"), *arguments]
            subprocess.run(command, env=self.environment, check=True, capture_output=True)
        application = "django.core.wsgi:get_wsgi_application()"
        options = ["--workers=2", f"--bind=127.0.0.1:{self.port}", "--timeout=600"]
        with subprocess.Popen(
            [self.programs / "gunicorn", application, *options],
            env=self.environment,
            stderr=subprocess.DEVNULL,
        ) as server:
            try:
                wait_for(lambda: self.api.get("").is_success, ignoring=[httpx.HTTPError])
                project = {"name": "s", "filename": "s.html", "html_template": FORM}
                self.api.post("projects/", json=project).raise_for_status()
                yield server
            finally:
                server.terminate()

    def import_clips(self, count: int) -> None:
        rows = "\n".join(["url", *(f"/audio/{number}.wav" for number in range(count))])
        batch = {"name": "s", "project": 1, "filename": "s.csv", "assignments_per_task": 3}
        self.api.post("batches/", json=batch | {"csv_text": rows}).raise_for_status()

    def fill(self) -> None:
        """Give every clip its three ratings, which would take minutes over HTTP."""
        with closing(sqlite3.connect(self.environment["TURKLE_DB"])) as database, database:
            for _ in range(3):
                database.execute(
                    "INSERT INTO turkle_taskassignment (task_id, assigned_to_id, answers, "
                    "completed, created_at, updated_at) "
                    "SELECT id, 1, ?, 1, datetime(), datetime() FROM turkle_task",
                    [json.dumps(SCORES)],
                )

    def export(self) -> int:
        """Download the results, and return how many ratings they hold."""
        return len(self.api.get("batches/1/results/").raise_for_status().text.splitlines()) - 1

    async def log_in(self, session: aiohttp.ClientSession) -> None:
        account = {"username": secrets.token_hex(4), "password": self.password}
        self.api.post("users/", json=account).raise_for_status()
        async with session.get("/admin/login/") as page:
            account["csrfmiddlewaretoken"] = page.cookies["csrftoken"].value
        async with session.post("/login/", data=account, allow_redirects=False) as reply:
            assert reply.status == 302

    async def rate(self, session: aiohttp.ClientSession, tally: Tally) -> bool:
        """One try at one rating. Turkle sends a rater to its front page when it is busy."""
        async with session.get("/batch/1/accept_next_task/") as page:
            text, task = await page.text(), page.url.path
        if not re.fullmatch(r"/task/\d+/assignment/\d+/", task):
            tally.errors += "No more Tasks" not in text
            return "No more Tasks" not in text
        async with session.get(task.replace("assignment/", "assignment/iframe/")) as frame:
            await frame.read()
        token = session.cookie_jar.filter_cookies(page.url)["csrftoken"].value
        form = SCORES | {"csrfmiddlewaretoken": token}
        async with session.post(task, data=form, allow_redirects=False) as reply:
            tally.ratings += reply.status == 302
            tally.errors += reply.status != 302
        return True
