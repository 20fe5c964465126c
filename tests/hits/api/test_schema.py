"""The OpenAPI document, and requests generated from it."""

import io
import re
import subprocess
import sys

import pytest
import schemathesis
from django.core.management import call_command
from django.core.signals import request_finished, request_started
from django.core.wsgi import get_wsgi_application
from django.db import close_old_connections
from drf_spectacular.management.commands.spectacular import Command
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance

from hits.models import Assignment, Bonus, Payment
from support.needs import ROOT
from tests.hits.researchers import Researcher, busy_study
from tests.hits.scene import scene_on

EXAMPLES = 4


@pytest.fixture
def study(db, monkeypatch):
    # Both platforms point to local sandboxes, whichever one a generated request names.
    with scene_on("mturk", monkeypatch), scene_on("prolific", monkeypatch) as scene:
        yield busy_study(scene)


@pytest.fixture
def application(settings):
    """The site, kept on the test's own connection as Django's test client would keep it."""
    settings.ALLOWED_HOSTS = ["*"]
    for signal in (request_started, request_finished):
        signal.disconnect(close_old_connections)
    yield get_wsgi_application()
    for signal in (request_started, request_finished):
        signal.connect(close_old_connections)


def test_the_document_is_valid_and_describes_every_endpoint():
    call_command(Command(), "--validate", "--fail-on-warn", stdout=io.StringIO())


def test_generated_requests_cause_no_server_error_and_replies_fit_the_document(study, application):
    headers = {"Authorization": f"Bearer {Researcher('owner', study, is_superuser=True).token}"}
    schema = schemathesis.openapi.from_wsgi("/api/v1/schema/?format=json", application)
    real = {
        "study": "study",
        "token": Assignment.objects.first().token,
        "code": study.launches.get(platform="link").code,
        "name": "report.html",
    }
    rows = {
        "clips": study.clips.first(),
        "raters": study.raters.get(external_id="AHELDWORKER"),
        "launches": study.launches.first(),
        "payments": Payment.objects.get(state="held"),
        "bonuses": Bonus.objects.get(),
        "imports": study.imports.create(kind="ratings"),
        "jobs": study.jobs.get(kind="benchmark"),
    }
    statuses = set()

    def fuzz(operation):
        table = re.search(r"(\w+)/\{id\}", operation.path)
        known = real | ({"id": rows[table[1]].pk} if table else {})
        modes = [operation.as_strategy(generation_mode=m) for m in schemathesis.GenerationMode]

        @settings(
            derandomize=True,
            max_examples=EXAMPLES,
            deadline=None,
            database=None,
            phases=[Phase.generate],
            suppress_health_check=[*HealthCheck],
        )
        @given(st.one_of(modes))
        def call(case):
            # Random names would never get past a 404.
            for name in case.path_parameters.keys() & known:
                case.path_parameters[name] = known[name]
            checks = [not_a_server_error, response_schema_conformance]
            statuses.add(case.call_and_validate(headers=headers, checks=checks).status_code)

        call()

    for operation in schema.get_all_operations():
        fuzz(operation.ok())
    assert statuses >= {200, 201, 202, 400}


def test_loading_every_route_loads_no_heavy_library():
    heavy = {"boto3", "matplotlib", "numpy", "pandas", "pyarrow", "sklearn", "torch"}
    code = "import sys, annotation_site.urls, hits.templatetags.console; print(*sys.modules)"
    command = [sys.executable, ROOT / "manage.py", "shell", "--no-imports", "--command", code]
    loaded = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    assert "hits.api.jobs" in loaded
    assert not heavy.intersection(loaded)
