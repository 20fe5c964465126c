"""Real Chromium, for every test in this folder."""

import pytest
from django.db import connections
from playwright.sync_api import expect, sync_playwright

from hits.workflows.screening import review
from support.browser import LAPTOP, BrowserRater, start_chromium
from support.factories import (
    import_ratings,
    make_link,
    make_study,
    ratings_file,
    scores,
)

expect.set_options(timeout=20_000)


@pytest.fixture(scope="package")
def playwright():
    # Playwright leaves an event loop running in this thread, which Django takes for async code.
    with pytest.MonkeyPatch.context() as patch, sync_playwright() as playwright:
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "true")
        yield playwright
        connections.close_all()


@pytest.fixture(scope="package")
def browser(playwright):
    with start_chromium(playwright) as browser:
        yield browser


@pytest.fixture
def new_page(browser):
    """Opens a page with storage of its own. A script error or a CSP breach fails the test."""
    contexts, faults = [], []

    def note(message):
        if "Content Security Policy" in message.text or message.text.startswith("TypeError"):
            faults.append(message.text)

    def new_page(**options):
        context = browser.new_context(**{"viewport": LAPTOP} | options)
        context.on("weberror", lambda event: faults.append(event.error))
        context.on("console", note)
        contexts.append(context)
        return context.new_page()

    yield new_page
    for context in contexts:
        context.close()
    assert not faults


@pytest.fixture
def page(new_page):
    return new_page()


@pytest.fixture
def link(playwright, live_server):
    """Makes a study, or takes one, and returns the address of a new link launch of it."""

    def link(study=None, **fields):
        return f"{live_server.url}/rate/{make_link(study or make_study(**fields)).code}/"

    return link


@pytest.fixture
def checked_study(link):
    """Makes a study with every check on. To the lab, all its clips were plainly tapping."""

    def checked_study(**fields):
        study = make_study(clips=4, extra_checks=True, **fields)
        rows = [(clip.filename, "lab", scores(tapping=4)) for clip in study.clips.all()]
        import_ratings(study, ratings_file(rows), lab=True)
        review.review_study(study)
        return study

    return checked_study


@pytest.fixture
def rater(link, page):
    """Depends on `link` so that the page closes before the database is emptied."""
    return BrowserRater(page)
