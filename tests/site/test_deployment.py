"""docker-compose.yml: what it declares, and its commands run natively through a row of faults."""

from collections import Counter

import httpx
import pytest

from annotation_site.celery import SCHEDULE
from hits.platforms.sandbox import ProlificSandbox
from support import compose, faults
from support.crowd import Crowd, Prolific
from support.factories import (
    write_clips,
)
from support.needs import ROOT
from support.servers import Site, wait_for

SERVICES = compose.services(ACTIONVEC_URL="https://example.org", POSTGRES_PASSWORD="x")
# The `payments` command would send them itself, and here the workers are to.
GRANT_THREE_BONUSES = """
from support.factories import give_bonus
for payment in Payment.objects.filter(pk__lte=3):
    give_bonus(payment, 50, "Thank you.")
"""


def test_compose_runs_the_web_server_beat_and_a_worker_for_every_queue():
    commands = [service["command"] for service in SERVICES.values() if "env_file" in service]
    assert sorted(command.split()[2] for command in commands) == sorted(["web", "beat", *SCHEDULE])


def test_every_service_is_unprivileged_checked_and_restarted_and_only_the_proxy_is_public():
    stages = (ROOT / "Dockerfile").read_text().split("FROM ")[1:]
    assert all("\nUSER " in stage and "USER root" not in stage for stage in stages)
    for name, service in SERVICES.items():
        assert "build" in service or service["user"] != "root"
        assert (service["cap_drop"], service["restart"]) == (["ALL"], "unless-stopped")
        assert service["healthcheck"]["test"]
        assert ("ports" in service) == (name == "proxy")


def test_no_secret_has_a_default():
    lines = (ROOT / ".env.example").read_text().splitlines()
    assert all(line.endswith("=") for line in lines if line and not line.startswith("#"))
    assert "${POSTGRES_PASSWORD:?" in (ROOT / "docker-compose.yml").read_text()


def test_djangos_deployment_checks_are_clean(tmp_path):
    site = Site(tmp_path, ACTIONVEC_URL="https://example.org")
    assert "no issues (1 silenced)" in site.run("check", "--deploy")


@pytest.fixture(scope="module")
def sandbox():
    with ProlificSandbox() as sandbox:
        yield sandbox


@pytest.fixture(scope="module")
def deployment(tmp_path_factory, sandbox):
    folder, twice = tmp_path_factory.mktemp("compose"), ["web", "payments"]
    with compose.Deployment(folder, twice, **Prolific(sandbox).environment) as deployment:
        deployment.start()
        yield deployment


def test_a_paid_study_finishes_through_every_fault_and_nobody_is_paid_twice(
    deployment, sandbox, tmp_path
):
    site, containers = deployment.site, deployment.containers
    site.run("create_study", "s", "--no-extra-checks", "--clips-per-assignment", 4)
    site.run("import_clips", "s", write_clips(tmp_path / "clips", 48))
    code = site.json("launch", "s", "prolific", "--budget", 500, "--yes")["code"]
    deployment.wait_until_healthy()
    assert len({(c.site.home / "secret_key").read_text() for c in containers.values()}) == 1
    deployment.hurry("payments")
    deadly_calls = {"POST submissions/ID/transition/", "POST bulk-bonus-payments/ID/pay/"}

    def kill_whoever_is_paying(call):
        if call in deadly_calls:
            deadly_calls.remove(call)
            containers["payments"].crash()
            containers["payments 2"].crash()

    sandbox.faults = kill_whoever_is_paying

    with Crowd(site, code, Prolific(sandbox), url=deployment.url, verify=deployment.trust) as crowd:
        with crowd.at_work():
            for name in ("web", "reviews", "beat"):
                containers[name].crash()
        with crowd.at_work():
            deployment.redis.client.flushall()
        wait_for(lambda: site.sql("SELECT id FROM hits_payment WHERE id = 3"))
        site.run("shell", "--command", GRANT_THREE_BONUSES)
        with crowd.at_work(), faults.full_database_disk(deployment.postgres):
            faults.wait_until_refused(crowd)
        with faults.stopped(deployment.redis), crowd.at_work():
            pass
        with crowd.at_work(), faults.stopped(deployment.postgres):
            faults.wait_until_refused(crowd)
        crowd.finish_study()
        crowd.audit()

    def owed():
        return site.sql(
            "SELECT id FROM hits_payment WHERE state NOT IN ('paid', 'held') UNION "
            "SELECT id FROM hits_bonus WHERE state = 'due'"
        )

    wait_for(lambda: not owed() and not deadly_calls)
    sandbox.pass_time(0)
    paid = Counter((entry.work.id, entry.is_bonus) for entry in sandbox.ledger)
    tickets = dict(site.sql("SELECT token, ticket FROM hits_assignment"))
    assert set(paid.values()) == {1}
    # A worker that is killed just before it sends a bonus leaves it in doubt, for the researcher.
    assert 1 <= sum(is_bonus for _, is_bonus in paid) <= 3
    assert {(tickets[token], False) for token in crowd.finished - crowd.careless} <= paid.keys()
    assert not {(tickets[token], False) for token in crowd.careless} & paid.keys()

    deployment.wait_until_healthy()
    the_proxy_passes_on_every_path_though_its_address_ends_in_a_slash(deployment)
    the_address_cap_sees_through_the_proxy(deployment)
    the_proxy_logs_no_path_when_the_site_is_down(deployment)
    logs = deployment.logs()
    assert "503 for /api/v1/assignments/[hidden]/" in logs
    assert not [word for word in [code, compose.PASSWORD, *crowd.tokens] if word in logs]


def the_proxy_passes_on_every_path_though_its_address_ends_in_a_slash(deployment):
    assert deployment.services["proxy"]["environment"]["ACTIONVEC_URL"].endswith("/")
    assert 'name="password"' in httpx.get(f"{deployment.url}/login/", verify=deployment.trust).text


def the_address_cap_sees_through_the_proxy(deployment):
    site = deployment.site
    site.run("change_study", "s", "--raters", 4, "--unfinished-per-address", 1)
    code = site.json("launch", "s", "link")["code"]

    def arrive(source, **headers):
        transport = httpx.HTTPTransport(verify=deployment.trust, local_address=source)
        with httpx.Client(transport=transport, headers=headers) as client:
            url = f"{deployment.url}/api/v1/launches/{code}/assignments/"
            return client.post(url, json={"consent": True, "eligible": True}).status_code

    assert arrive("127.0.0.2") == 201
    assert arrive("127.0.0.2", **{"X-Forwarded-For": "192.0.2.1"}) == 429
    assert arrive("127.0.0.3") == 201


def the_proxy_logs_no_path_when_the_site_is_down(deployment):
    deployment.containers["web"].stop()
    deployment.containers["web 2"].stop()
    reply = httpx.get(f"{deployment.url}/rate/secret-path/", verify=deployment.trust, timeout=20)
    assert reply.status_code == 502
    wait_for(lambda: '"status":502' in deployment.logs())
    assert "secret-path" not in deployment.logs()
