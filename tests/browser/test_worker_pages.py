"""Taking one's own task through each sandbox's worker page."""

import json

import pytest
from playwright.sync_api import expect

from hits.models import Rating
from hits.workflows.recruiting import sweeps
from hits.workflows.simulation.rehearsals import Trial, on_sandbox
from hits.workflows.studies.access import Actor
from support.browser import BrowserRater, axe_findings, start_chromium
from support.factories import make_study
from tests.browser.test_rating_frame import BLOCK_COOKIES


@pytest.fixture
def study(playwright, live_server, settings):
    # The worker pages are on localhost, which to a browser is another site.
    settings.PUBLIC_URL = live_server.url.replace("localhost", "127.0.0.1")
    return make_study(2)


def assert_paid(page, offer):
    expect(page.get_by_role("heading", level=1)).to_have_text("What made this sound?")
    sweeps.sweep(offer)
    page.reload()
    expect(page.get_by_role("row").last).to_contain_text(f"Approved{offer.reward / 100:.2f}")
    assert Rating.objects.accepted().filter(rater__simulated=True).count() == 2


def test_an_mturk_task_is_previewed_done_and_paid_in_a_frame_with_cookies_blocked(
    study, playwright, tmp_path
):
    (tmp_path / "Default").mkdir()
    (tmp_path / "Default" / "Preferences").write_text(json.dumps(BLOCK_COOKIES))
    with (
        on_sandbox(Actor(study), Trial(platform="mturk")) as (sandbox, offer),
        start_chromium(playwright, tmp_path) as browser,
    ):
        page = browser.pages[0]
        page.goto(sandbox.worker_site)
        assert BrowserRater(page.frames[1]).screen() == "instructions"
        with page.expect_navigation():
            page.get_by_role("button", name="Accept").click()
        frame = page.frames[1]
        assert frame.evaluate("(document.cookie = 'a=b', document.cookie)") == ""
        rater = BrowserRater(frame)
        assert rater.work() == "One last step"
        rater.leave()
        frame.get_by_role("link", name="Back to the tasks").click()
        page.get_by_role("table").wait_for()
        assert_paid(page, offer)


def test_a_prolific_task_is_done_and_paid(study, page):
    with on_sandbox(Actor(study), Trial(platform="prolific")) as (sandbox, offer):
        page.goto(sandbox.worker_site)
        page.get_by_role("button", name="Accept").click()
        page.get_by_role("link", name="Open the study").click()
        rater = BrowserRater(page)
        assert rater.work() == "One last step"
        rater.leave()
        page.get_by_role("link", name="Back to the tasks").click()
        assert_paid(page, offer)
        assert not axe_findings(page)
