"""Researchers for tests, with a browser's session and an API token, and a study to look at."""

import io
import zipfile

from django.apps import apps
from django.contrib.auth.models import User
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.test import Client

from analysis.simulation.sounds import demo_sounds
from hits import tasks
from hits.workflows.jobs import runner
from hits.workflows.results import agreement, search
from hits.workflows.studies import accounts
from support.factories import (
    ALL_HIGH,
    give_bonus,
    make_lab_link,
    make_link,
)

PASSWORD = "quiet-harbour-9"


class Researcher:
    """Paths that do not start with a slash are within the study called "study"."""

    def __init__(self, name, study=None, role="owner", **fields):
        self.user = User.objects.create_user(name, password=PASSWORD, **fields)
        if study:
            study.memberships.create(user=self.user, role=role)
        self.browser = Client()
        self.browser.force_login(self.user)
        self.token = accounts.create_token(self.user, "test")
        self.script = Client(headers={"Authorization": f"Bearer {self.token}"})

    def get(self, path="", **query):
        return self.browser.get(_within("/studies/study/", path), query)

    def post(self, path, **data):
        """Send a form, and follow on to the page that it leads to."""
        return self.browser.post(_within("/studies/study/", path), data, follow=True)

    def api(self, method, path, **body):
        url = _within("/api/v1/studies/study/", path)
        if method == "get":
            return self.script.get(url, body)
        return getattr(self.script, method)(url, body, "application/json")

    def upload(self, path, **data):
        return self.script.post(f"/api/v1/studies/study/{path}", data)

    def finish(self, response):
        """Run the job that an API call ordered, and return how it ended."""
        assert response.status_code == 202, response.content
        run_jobs()
        return self.script.get(response.json()["url"]).json()

    def fetch(self, job):
        [url] = job["files"].values()
        return self.script.get(url).getvalue()

    def download(self, table, format="csv", **options):
        return self.fetch(
            self.finish(self.api("post", "downloads/", table=table, format=format, **options))
        )


def _within(study, path):
    return path if path.startswith("/") else study + path


def run_jobs():
    while runner.run_next(slow=False) or runner.run_next(slow=True):
        pass


def catch_up(study):
    """What the background tasks would do, without their rests."""
    tasks.review_assignments()
    agreement.measure(study)
    search.build_index(study)


def file(name, content):
    return ContentFile(content.encode() if isinstance(content, str) else content, name)


def zip_of(members, name="clips.zip"):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for member, content in members.items():
            archive.writestr(member, content)
    return file(name, packed.getvalue())


def sounds(classes=3):
    """Five takes of each of a few synthesised sounds, and their metadata."""
    chosen = demo_sounds()[: 5 * classes]
    rows = [f"{sound.filename},{sound.category},{sound.fold}" for sound in chosen]
    return chosen, "\n".join(["filename,category,fold", *rows])


def busy_study(scene):
    """One of everything that a route can name, on a launch that spends from a local sandbox."""
    scene.launch(clips=4)
    study = scene.study
    study.clips.update(category="tones")
    paid, _ = scene.complete(name="APAIDWORKER"), scene.complete(ALL_HIGH, "AHELDWORKER")
    scene.sweep()
    give_bonus(paid.payment, 50, "Thank you.")
    make_link(study)
    make_lab_link(study, "Labrater Name")
    catch_up(study)
    study.jobs.create(kind="ratings", state="failed", revision=0, error="APAIDWORKER twice")
    result = {"results": [], "settings": {"clips": 4, "classes": 1}}
    job = study.jobs.create(
        kind="benchmark", state="done", revision=0, files=["report.html"], result=result
    )
    default_storage.save(f"{job.folder}/results/report.html", file("report.html", "<p>Report"))
    return study


def all_rows(*, but=()):
    """Everything in the database, by model."""
    models = [model for model in apps.get_models() if model.__name__ not in but]
    return {model.__name__: list(model.objects.order_by("pk").values_list()) for model in models}
