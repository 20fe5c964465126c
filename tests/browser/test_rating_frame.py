"""The page as a recruiting platform shows it, with this file standing in for the platform."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from django.shortcuts import render
from playwright.sync_api import expect

from hits.models import Rater, Rating
from hits.web import policy
from support.browser import BrowserRater, start_chromium

BLOCK_COOKIES = {"profile": {"default_content_setting_values": {"cookies": 2}}}


class Platform(BaseHTTPRequestHandler):
    """Frames the address in the query string, and echoes what is posted."""

    def do_GET(self):
        self.reply(f'<iframe name="task" src="{self.path[2:]}" width="1300" height="600"></iframe>')

    def do_POST(self):
        self.reply(f"<h1>{self.rfile.read(int(self.headers['Content-Length'])).decode()}</h1>")

    def reply(self, html):
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write(html.encode())


@pytest.fixture
def platform():
    """On 127.0.0.1, which to a browser is another site than the live server's localhost."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Platform) as server:
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def configure(page, **changes):
    """Change the page's config on its way to the browser."""

    def rewrite(route):
        html, start = route.fetch().text().split('type="application/json">')
        config, end = start.split("</script>")
        config = json.dumps(json.loads(config) | changes)
        body = f'{html}type="application/json">{config}</script>{end}'
        route.fulfill(body=body, content_type="text/html")

    page.route("**/rate/*/", rewrite)


def test_the_task_works_in_a_cross_site_frame_with_cookies_and_storage_blocked(
    link, playwright, platform, monkeypatch, tmp_path
):
    def render_for_framing(*arguments):
        response = render(*arguments)
        response[policy.HEADER] = policy.policy(frame_ancestors=platform, form_action=platform)
        return response

    monkeypatch.setattr("hits.web.rating.render", render_for_framing)
    (tmp_path / "Default").mkdir()
    (tmp_path / "Default" / "Preferences").write_text(json.dumps(BLOCK_COOKIES))
    way_out = {"method": "post", "url": platform, "form": {"action": "a b"}, "text": "To be paid."}

    def add_exit(route):
        route.fulfill(response=route.fetch(), json={"exit": way_out})

    with start_chromium(playwright, tmp_path) as context:
        page = context.pages[0]
        page.route("**/finish/", add_exit)
        page.goto(f"{platform}/?{link(clips=2)}?from=platform")
        frame = page.frame("task")
        assert frame.evaluate("() => { try { localStorage } catch (error) { return error.name } }")
        with page.expect_request("**/assignments/") as arrival:
            rater = BrowserRater(frame).start()
        assert arrival.value.post_data_json["parameters"] == {"from": "platform"}

        rater.rate()
        rater.score("12")
        with frame.expect_navigation():
            frame.evaluate("location.reload()")
        assert rater.scores() == "12" + "." * 18
        assert rater.work() == "One last step"
        expect(frame.get_by_text("To be paid.")).to_be_visible()
        rater.leave()
        expect(rater.heading).to_have_text("action=a+b")
    assert Rating.objects.accepted().count() == 2
    assert Rater.objects.count() == 1


def test_those_who_decline_are_shown_the_way_back(link, rater, platform):
    way_out = {
        "method": "get",
        "url": f"{platform}/?cc=NO",
        "form": {},
        "text": "Please return it, with the code NO.",
        "code": "NO",
    }
    configure(rater.page, decline_exit=way_out)
    rater.open(link()).press("No, thank you")
    expect(rater.page.get_by_text(way_out["text"])).to_be_visible()
    expect(rater.page.locator("code")).to_have_text("NO")
    expect(rater.page.get_by_role("link")).to_have_attribute("href", way_out["url"])


def test_before_the_task_is_accepted_it_can_be_seen_but_not_started(link, rater):
    configure(rater.page, preview=True)
    rater.open(link()).wait_for("instructions")
    rater.go_on()
    expect(rater.button("Play")).to_be_disabled()
    rater.score()
    rater.go_on()
    expect(rater.alert).to_have_text("This is a preview. Accept the task to start.")
    assert not Rater.objects.exists()
