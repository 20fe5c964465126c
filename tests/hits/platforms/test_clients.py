"""Our clients against the sandboxes, over HTTP."""

import traceback

import pytest

from analysis.errors import InputError
from hits.platforms import PLATFORMS, MTurk, Prolific
from hits.platforms.interface import DeclinedError, Listing, PlatformError, Status, ThrottledError
from hits.platforms.sandbox import SANDBOXES, MTurkSandbox, ProlificSandbox, prolific
from hits.platforms.sandbox.server import Fault

LISTING = Listing("A <b> & c", "Listen.", "https://example.org/a&b/", "USD", 100, 5, 60, 95, 1000)


@pytest.fixture(params=SANDBOXES)
def sandbox(request):
    with SANDBOXES[request.param]() as sandbox:
        yield sandbox


def open_posting(client, places):
    posting = client.post(LISTING, "key", places)
    client.open(posting, client.fetch(posting), LISTING, places)
    return posting


@pytest.mark.parametrize("count", [0, 21, 100, 101])
def test_every_page_of_submissions_is_read(sandbox, count):
    client = sandbox.service()
    posting = open_posting(client, 102)
    for number in range(count):
        sandbox.hand_in(sandbox.take(f"A{number}"), "")
    seen = client.fetch(posting)
    assert [s.ticket.rater for s in seen.submissions] == [f"A{n}" for n in range(count)]
    assert {s.status for s in seen.submissions} <= {Status.SUBMITTED}
    assert seen.unspent == 102 - count


def test_a_posting_is_found_by_its_key_beyond_the_first_page(sandbox):
    client = sandbox.service()
    postings = [client.post(LISTING, f"key-{number}", 1) for number in range(101)]
    assert (client.find("key-100"), client.find("other")) == (postings[-1], "")


def test_the_studys_address_arrives_unchanged(sandbox):
    open_posting(sandbox.service(), 1)
    work = sandbox.take("A1")
    assert sandbox.link(work.task, work).startswith(f"{LISTING.url}?")


@pytest.mark.parametrize("fault", Fault)
def test_only_throttling_is_taken_as_certain_to_have_done_nothing(sandbox, fault):
    sandbox.faults = lambda call: fault
    with pytest.raises(PlatformError) as caught:
        sandbox.service().approve("A1", was_rejected=False)
    assert caught.type is (ThrottledError if fault == Fault.THROTTLE else PlatformError)
    assert sandbox.calls.total() == 1


@pytest.mark.parametrize("secret", ["hunter2", "hunter2\nx", "hunter2é"])
def test_credentials_reach_no_message(sandbox, monkeypatch, caplog, secret):
    for name in ("PROLIFIC_TOKEN", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
        monkeypatch.setenv(name, secret)
    with pytest.raises(PlatformError) as caught:
        sandbox.client(sandbox.endpoint, sandbox.worker_site).approve("A1", was_rejected=False)
    assert "hunter2" not in "".join(traceback.format_exception(caught.value)) + caplog.text


def test_missing_credentials_are_named_before_any_call(sandbox):
    with pytest.raises(DeclinedError, match=r"Set (PROLIFIC_TOKEN|AWS_ACCESS_KEY_ID)"):
        sandbox.client(sandbox.endpoint, sandbox.worker_site).find("key")
    assert not sandbox.calls


def test_the_live_addresses(monkeypatch):
    assert Prolific.configured() == Prolific("https://api.prolific.com", "https://app.prolific.com")
    monkeypatch.setenv("MTURK_ENDPOINT", "https://mturk-requester.us-east-1.amazonaws.com/")
    assert MTurk.configured().worker_site == "https://www.mturk.com"


@pytest.mark.parametrize("platform", PLATFORMS)
@pytest.mark.parametrize("url", ["http://example.org", "example.org", "https://a:b@example.org"])
def test_an_endpoint_that_would_expose_credentials_is_refused(monkeypatch, platform, url):
    monkeypatch.setenv(f"{platform.upper()}_ENDPOINT", url)
    with pytest.raises(InputError, match="must be an https"):
        PLATFORMS[platform].configured()


def test_prolifics_filter_choices_are_looked_up_by_their_labels(monkeypatch):
    with ProlificSandbox() as sandbox:
        monkeypatch.setitem(prolific.FILTERS, "hearing-difficulties", {"0": "No", "1": "Yes"})
        filters = sandbox.tasks[open_posting(sandbox.service(), 1)].fields["filters"]
        assert {"filter_id": "hearing-difficulties", "selected_values": ["0"]} in filters
        assert {"filter_id": "fluent-languages", "selected_values": ["19"]} in filters
        assert {"filter_id": "age", "selected_range": {"lower": 18, "upper": 60}} in filters
        monkeypatch.delitem(prolific.FILTERS, "age")
        with pytest.raises(DeclinedError, match="changed its age filter"):
            sandbox.service().post(LISTING, "key", 1)


def test_a_request_token_stops_a_second_hit_that_is_not_listed_yet():
    with MTurkSandbox() as sandbox:
        sandbox.service().post(LISTING, "key", 1)
        with pytest.raises(PlatformError, match="has this already") as caught:
            sandbox.service().post(LISTING, "key", 1)
        assert caught.type is PlatformError
        assert len(sandbox.tasks) == 1


def test_the_account_reports_its_funds(sandbox):
    sandbox.funds = 12_345
    assert sandbox.service().account()[:2] == ("USD", 12_345)


def test_among_several_workspaces_the_project_has_to_be_named():
    with ProlificSandbox() as sandbox:
        sandbox.projects["6" * 24], client = "Grant", sandbox.service()
        for client.project in ("", "Typo"):
            with pytest.raises(DeclinedError, match=r"Choose the Prolific project.*Grant in"):
                client.account()
        for client.project in ("Grant", "6" * 24):
            assert client.account().project == "6" * 24


def test_a_blocklist_with_a_deleted_account_does_not_stop_the_study():
    with ProlificSandbox() as sandbox:
        assert sandbox.service().post(LISTING._replace(blocked=["GONE"]), "key", 1)
