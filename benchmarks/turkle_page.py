"""Turkle's task page in Chromium, to set beside ours: python -m benchmarks.turkle_page"""

import statistics
import tempfile
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from benchmarks.turkle import Turkle
from support.browser import start_chromium

CLIPS = 30
LOADED_MS = "performance.getEntriesByType('navigation')[0].loadEventStart"


def measure(page: Page, peer: Turkle) -> None:
    page.goto(f"{peer.url}/login/")
    page.fill("[name=username]", "admin")
    page.fill("[name=password]", peer.password)
    with page.expect_navigation():
        page.keyboard.press("Enter")
    page.goto(f"{peer.url}/batch/1/accept_next_task/")
    waits = []
    for _ in range(CLIPS):
        task = page.url
        with page.expect_navigation():
            page.frame_locator("iframe").locator("[type=submit]").click()
        assert page.url != task
        assert "/assignment/" in page.url
        waits.append(page.evaluate(LOADED_MS))
    print(f"Submit to the next task, without audio: median {statistics.median(waits):.0f} ms")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        peer = Turkle(Path(folder))
        with peer.serving(), start_chromium(playwright) as browser:
            peer.import_clips(2000)
            measure(browser.new_page(), peer)


if __name__ == "__main__":
    main()
