"""From a recruiter's page to its completion URL, over HTTPS and a bad network, in each engine."""

import threading
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from hits.models import Launch, Rater, Rating
from hits.workflows.collecting import checks
from support import engines
from support.browser import HURRY, IMPATIENT
from support.factories import ApiRater, command
from support.network import bad_network
from support.servers import wait_for
from support.tunnel import tunnel

SCREEN = "document.querySelector('main:not([data-screen=waiting])')?.dataset.screen"
NEXT = "[data-part=next]"


class RecruitersPages(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path.startswith("/done"):
            self.server.credited.append(self.path)
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write(f'<a href="{escape(self.server.study_url)}">Take part</a>'.encode())


@pytest.fixture
def recruiter():
    with ThreadingHTTPServer(("127.0.0.1", 0), RecruitersPages) as server:
        server.url, server.credited = f"http://127.0.0.1:{server.server_port}", []
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        yield server
        server.shutdown()


@pytest.fixture(params=["chromium", "firefox", "webkit"])
def engine(request, tmp_path):
    if request.param == "chromium":
        with request.getfixturevalue("browser").new_context(ignore_https_errors=True) as context:
            yield engines.Chromium(context.new_page())
    else:
        with getattr(engines, request.param)(tmp_path) as engine:
            yield engine


class Participant:
    def __init__(self, engine):
        self.engine, self.click = engine, engine.click

    def until(self, expression):
        try:
            return wait_for(lambda: self.engine.run(expression), ignoring=[engines.EngineError])
        except TimeoutError:
            pytest.fail(f"Not {expression}, but: {self.engine.run('document.body.innerText')}")

    def sees(self, selector):
        self.until(f"!!document.querySelector({selector!r})")

    def reaches(self, screen):
        self.sees(f"main[data-screen={screen}]")

    def choose(self, number):
        self.click(f"label:has([value='{number}'])")

    def listen(self, press):
        """Unless Play is pressed, the sound has to start by itself."""
        if press:
            self.sees(".player[data-state=ready]")
            self.click("[data-part=play]")
        self.sees(".player[data-heard]")

    def join(self):
        self.reaches("consent")
        self.engine.run(f"({IMPATIENT})(), ({HURRY})('headphones')")
        self.click("[value=agree]")
        for question in range(1, 5):
            self.click(f".question:nth-of-type({question}) [value=eligible]")
        self.click(NEXT)
        self.reaches("instructions")
        self.click(NEXT)
        self.sees(".player[data-state=ready]")
        self.click("[data-part=play]")
        self.sees(".player[data-state=playing]")
        self.click(NEXT)

    def check_headphones(self, rater):
        for trial in range(1, 7):
            self.listen(press=trial == 1)
            self.choose(checks.headphone_trial(rater, 1, trial)[1] + 1)
            self.click(NEXT)

    def rate(self, scores, press=False):
        self.reaches("clip")
        self.listen(press)
        self.engine.type(".action input", scores)
        self.click(NEXT)

    def answer_attention(self):
        while self.until(SCREEN) == "attention":
            wanted = self.engine.run("document.querySelector('h1').textContent")[-1]
            self.choose(wanted)
            self.click(NEXT)

    def reload(self):
        self.engine.run("document.querySelector('main').remove(), location.reload()")
        self.until(SCREEN)


def test_a_recruiters_participant_is_credited_and_listed_for_pay(
    link, live_server, checked_study, recruiter, engine, tmp_path
):
    study = checked_study(clips_per_assignment=1)
    options = "--id-parameter", "pid", "--exit-url", f"{recruiter.url}/done?who={{id}}", "--json"
    launch = Launch.objects.get(code=command("launch", study.name, "link", *options)["code"])
    ApiRater(launch, pid="left").arrive()
    unequipped = ApiRater(launch, pid="no-headphones")
    unequipped.arrive()
    for attempt in (1, 2):
        unequipped.answer_headphones(attempt, wrong=3)

    chosen = ["1" + "0" * 16 + "400", "02" + "0" * 15 + "400"]
    with (
        bad_network(live_server.thread.port, seed=0, failures=1) as network,
        tunnel(tmp_path / "tunnel", network.server_port) as public,
    ):
        recruiter.study_url = f"{public.url}/rate/{launch.code}/?pid=ada&wave=2"
        person = Participant(engine)
        engine.open(recruiter.url)
        person.click("a")
        person.join()
        person.check_headphones(Rater.objects.get(external_id="ada"))
        person.rate("0" * 20, press=True)
        person.reaches("comparison")
        person.click(NEXT)
        person.rate(chosen[0])
        person.answer_attention()

        # Firefox's storage is blocked, and a page that was just loaded may play nothing unasked.
        person.until("document.querySelector('#saving').textContent === 'Saved'")
        engine.type(".action input", chosen[1][:2])
        person.reload()
        assert (
            engine.run("[...document.querySelectorAll(':checked')].map((i) => i.value).join('')")
            == chosen[1][:2]
        )
        assert recruiter.url not in engine.run("document.documentElement.outerHTML")
        person.rate(chosen[1], press=True)
        person.answer_attention()
        person.reaches("ending")
        person.click("[data-part=exitLink]")
        assert wait_for(lambda: recruiter.credited) == ["/done?who=ada"]

    rated = Rating.objects.filter(rater__external_id="ada").exclude(scores="").order_by("position")
    assert [rating.scores for rating in rated] == chosen
    to_pay = command("participants", study.name, "--json")["to_pay"]
    assert to_pay == {"reward": ["ada"], "turned_away": ["no-headphones"]}
