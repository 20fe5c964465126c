"""Every route there is, tried by everyone who should not get through it."""

import re

import pytest
from django.contrib.auth.models import User
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.urls import URLResolver, get_resolver

from hits.models import ApiToken, Assignment, Bonus, Heartbeat, Payment
from support.factories import (
    ALL_HIGH,
    import_clips,
    import_ratings,
    make_study,
    ratings_file,
    scores,
)
from tests.hits.researchers import Researcher, all_rows, busy_study, catch_up

METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")
# A secret in the path is all that these need.
RATERS = ("api/v1/assignments/", "api/v1/launches/", "audio/", "rate/")
PUBLIC = ("healthz", "login/", "join/", "api/v1/schema/", "api/v1/docs/")
VIEWERS_MAY_POST = ("downloads/", "order/download/", "figures/", "order/figure/")
EDITORS_PAGES = "^(deletion|uploads|imports|payments|bonuses|launches/paid)/|/participants/"


def routes(patterns=None, prefix=""):
    for entry in get_resolver().url_patterns if patterns is None else patterns:
        if isinstance(entry, URLResolver):
            yield from routes(entry.url_patterns, prefix + str(entry.pattern))
        else:
            yield prefix + str(entry.pattern)


PRIVATE = [route for route in routes() if not route.startswith(RATERS + PUBLIC)]
OF_A_STUDY = [route for route in PRIVATE if "<slug:study>" in route]


@pytest.fixture
def study(prolific):
    return busy_study(prolific)


@pytest.fixture
def url(study, owner):
    """A route's address, naming rows that exist in the study."""
    job = study.jobs.get(kind="benchmark")
    rows = {
        "clips": study.clips.first(),
        "raters": study.raters.get(external_id="APAIDWORKER"),
        "launches": study.launches.get(platform="link"),
        "payments": Payment.objects.get(state="held"),
        "bonuses": Bonus.objects.get(),
        "jobs": job,
        "uploads": study.jobs.get(kind="ratings"),
        "imports": study.imports.get(),
        "benchmarks": job,
        "tokens": ApiToken.objects.get(user=owner.user),
        "people": owner.user,
        "invitations": owner.user,
    }

    def url(route, name="study"):
        route = re.sub(r"(\w+)/<int:pk>", lambda at: f"{at[1]}/{rows[at[1]].pk}", route)
        values = {"study": name, "name": "report.html", "username": "owner"}
        return "/" + re.sub(r"<\w+:(\w+)>", lambda at: values[at[1]], route)

    return url


def replies(researcher, addresses, methods=METHODS):
    for address in addresses:
        client = researcher.script if address.startswith("/api/") else researcher.browser
        for method in methods:
            yield method, address, client.generic(method, address, "{}", "application/json")


def unchanged():
    return all_rows(but=["Session", "ApiToken"])


def test_the_raters_routes_come_before_the_researchers():
    for prefix in ("api/", ""):
        found = [route for route in routes() if route.startswith("api/") == bool(prefix)]
        last = max(at for at, route in enumerate(found) if route.startswith(RATERS))
        assert not set(found[:last]) & set(PRIVATE)


@pytest.mark.parametrize("who", ["stranger", "rater"])
def test_without_an_account_every_route_asks_for_a_login(who, url):
    token = Assignment.objects.first().token
    client = Client(headers={"Authorization": f"Bearer {token}"} if who == "rater" else {})
    before = unchanged()
    for route in PRIVATE:
        for method in METHODS:
            response = client.generic(method, url(route))
            if route.startswith("api/"):
                assert response.status_code == 401, (method, route)
            else:
                assert response.url.startswith("/login/"), (method, route)
    assert unchanged() == before


def test_another_studys_owner_finds_nothing_of_this_one(url):
    other = Researcher("other", make_study(name="theirs"), is_superuser=True)
    by_name = [url(route) for route in OF_A_STUDY]
    by_number = [url(route, "theirs") for route in OF_A_STUDY if "<int:pk>" in route]
    before = unchanged()
    for method, address, response in replies(other, by_name + by_number):
        assert response.status_code in (404, 405), (method, address)
    assert unchanged() == before
    assert b"/studies/study/" not in other.get("/").content
    assert [row["name"] for row in other.api("get", "/api/v1/studies/").json()["results"]] == [
        "theirs"
    ]


def test_a_viewer_changes_nothing_and_sees_no_id_or_link(study, url):
    viewer = Researcher("viewer", study, "viewer")
    secrets = ["APAIDWORKER", "AHELDWORKER", "Labrater", study.launches.first().offer.key]
    secrets += study.launches.values_list("code", flat=True)
    secrets += Assignment.objects.values_list("token", flat=True)
    secrets += Payment.objects.values_list("ticket", flat=True)
    addresses = [url(route) for route in OF_A_STUDY]
    upload = study.jobs.get(kind="ratings").pk
    before = unchanged()

    for method, address, response in replies(viewer, addresses):
        within = address.partition("/study/")[2]
        if (method != "GET" and within not in VIEWERS_MAY_POST) or re.search(EDITORS_PAGES, within):
            assert response.status_code in (403, 405), (method, address)
        elif method == "GET":
            assert response.status_code in (200, 405), address
        assert not [secret for secret in secrets if secret.encode() in response.getvalue()], address
    assert viewer.get(f"jobs/{upload}/").status_code == 404
    assert viewer.api("get", f"jobs/{upload}/").status_code == 404
    assert viewer.api("get", "raters/", name="APAIDWORKER").json()["count"] == 0
    assert unchanged() == before


def test_an_editor_manages_no_team_erases_nobody_and_is_no_administrator(study, owner, url):
    editor, rater = Researcher("editor", study, "editor"), study.raters.first()
    before = unchanged()
    for response in [
        editor.post("team/change/", username="editor", role="owner"),
        editor.post("team/invite/", role="owner"),
        editor.post(f"raters/{rater.pk}/erase/", name=str(rater)),
        editor.api("put", "team/editor/", role="owner"),
        editor.api("delete", "team/owner/"),
        editor.api("post", "invitations/", role="owner"),
        editor.api("delete", f"raters/{rater.pk}/"),
        editor.get("/people/"),
        editor.post("/people/"),
        editor.post(f"/people/{owner.user.pk}/", reset=""),
    ]:
        assert response.status_code == 403
    assert editor.post(url("account/tokens/<int:pk>/revoke/")).status_code == 404
    assert unchanged() == before


def test_no_form_works_without_its_csrf_token_and_the_api_ignores_cookies(owner, url):
    browser = Client(enforce_csrf_checks=True)
    browser.force_login(owner.user)
    before = unchanged()
    for route in PRIVATE:
        refusals = (401,) if route.startswith("api/") else (403, 405)
        assert browser.post(url(route), {"a": "b"}).status_code in refusals, route
    assert unchanged() == before


def test_every_page_has_the_strict_policy_and_needs_nothing_inline(owner, url):
    User.objects.update(is_superuser=True)
    pages = [url(route) for route in PRIVATE if not route.startswith("api/")]
    for _, address, response in replies(owner, [*pages, "/login/", "/nowhere/"], ["GET"]):
        policy = response["Content-Security-Policy"]
        if address.endswith("/report/"):
            assert policy.startswith("default-src 'none'")
            continue
        assert "unsafe" not in policy
        inline = rb"<style|\sstyle=|\son\w+=|<script(?![^>]*(src=|application/json))"
        assert not re.search(inline, b"" if response.streaming else response.content), address


def test_no_page_makes_more_queries_as_a_study_grows(study, owner, url, prolific):
    addresses = [url(route) for route in OF_A_STUDY] + ["/", "/api/v1/studies/"]

    def counts():
        found = {}
        for address in addresses:
            with CaptureQueriesContext(connection) as queries:
                next(replies(owner, [address], ["GET"]))
            found[address] = len(queries)
        return found

    owner.post(f"raters/{study.raters.first().pk}/decide/", reinstate="")
    Heartbeat(task="hits.tasks.review_assignments").save()  # so that the tasks count as running
    counts()  # the token notes its first use
    small = counts()
    names = [f"more-{n}.wav" for n in range(30)]
    import_clips(study, None, ratings_file([(name, None, {}) for name in names]))
    names += study.clips.exclude(digest="").values_list("filename", flat=True)
    rows = [(name, f"r{n}", scores() if n else ALL_HIGH) for name in names for n in range(8)]
    import_ratings(study, ratings_file(rows))
    for name in "abc":
        owner.post("/new-study/", name=name, raters_per_clip=3, clips_per_assignment=5)
        owner.post("launches/link/", platform="lab")
    catch_up(study)
    assert [address for address, count in counts().items() if count > small[address]] == []
