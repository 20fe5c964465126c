"""The rating page on its ordinary path."""

import csv
import io
import re
from urllib.parse import urlsplit

import pytest
from django.test import Client, RequestFactory
from playwright.sync_api import expect

from analysis.protocol import ACTION_NAMES, Action
from hits.models import Assignment, Launch, Rater, Rating
from hits.web.rating import preview
from hits.workflows.recruiting import launches
from hits.workflows.studies import setup
from hits.workflows.studies.access import Actor
from support import needs
from support.browser import BrowserRater
from support.factories import (
    CLIP_MS,
    ApiRater,
    command,
    make_lab_link,
    make_study,
    write_clips,
)

DONE = "Thank you, you are done"


def saved_scores():
    return list(Rating.objects.order_by("pk").values_list("scores", flat=True))


@needs.real_data
def test_real_clips_become_vectors_with_a_careless_rater_replaced(site, new_page, tmp_path):
    with needs.ESC50_METADATA.open() as file:
        header, *rows = file
    metadata = tmp_path / "two.csv"
    metadata.write_text(header + rows[0] + rows[1])
    site.run("create_study", "esc", "--raters", 2, "--no-extra-checks")
    site.run("import_clips", "esc", needs.ESC50_AUDIO, "--metadata", metadata)
    replies = []

    def take_part(url, scores):
        page = new_page()
        page.on("response", lambda response: replies.append(response))
        rater = BrowserRater(page).start(url)
        rater.hurry("clip")
        return rater.work(scores)

    with site.serving("--workers", 1):
        url = site.json("launch", "esc", "link")["url"]
        assert take_part(url, {"calling": 4, "singing": 1}) == DONE
        assert take_part(url, "4" * 20) == DONE
        (excluded,) = site.json("review", "esc")["excluded"]
        assert "20 of 20 actions" in excluded["reason"]
        assert take_part(url, {"calling": 3}) == DONE
        served = [reply for reply in replies if re.search("/(rate|api|audio)/", reply.url)]
        seen = "".join(reply.url + str(reply.headers) for reply in served)
        seen += "".join(reply.text() for reply in served if reply.status == 201)

    vectors = list(csv.DictReader(io.StringIO(site.run("export", "esc", "vectors"))))
    assert [vector["category"] for vector in vectors] == ["dog", "chirping_birds"]
    for vector in vectors:
        sums = {action: float(vector[action]) for action in ACTION_NAMES}
        assert sums == dict.fromkeys(ACTION_NAMES, 0) | {"calling": 7, "singing": 1}
        assert vector["filename"].removesuffix(".wav") not in seen
        assert vector["category"] not in seen


def test_the_first_load_is_light_cookieless_and_names_no_clip(link, rater):
    replies = []
    rater.page.on("response", lambda response: replies.append(response))
    assert rater.open(link(clips=1, name="secret-name")).work() == DONE

    page_parts = [r for r in replies if re.search("/(rate|static)/", r.url)]
    # The live server has its own handler for static files, which skips the site's compression.
    client = Client(headers={"Accept-Encoding": "gzip"})
    sent = [client.get(urlsplit(reply.url).path) for reply in page_parts]
    assert {part.status_code for part in sent} == {200}
    assert sum(len(part.serialize_headers() + part.getvalue()) for part in sent) < 45_000
    preloaded = rater.page.locator("[rel=modulepreload], script[data-main]").count()
    assert preloaded == sum(reply.url.endswith(".js") for reply in page_parts)
    assert not rater.page.context.cookies()
    for reply in replies:
        body = reply.body() if reply.status != 204 and "/audio/" not in reply.url else b""
        assert not re.search(
            rb"clip-000|secret-name", f"{reply.url}{reply.headers}".encode() + body
        )


def test_nothing_is_stored_about_those_who_decline_or_are_not_eligible(link, rater):
    rater.open(link()).press("No, thank you")
    expect(rater.heading).to_have_text("That is quite all right")
    rater.press("I changed my mind")
    for change in [{"English": "No"}, {"old": "Under 18"}, {"impairment": "Yes"}]:
        if rater.screen() == "consent":
            rater.press("I agree to take part")
        expect(rater.page.locator(":checked")).to_have_count(0)
        rater.go_on()
        expect(rater.alert).to_have_text("Please answer everything.")
        rater.answer_questions(**change)
        expect(rater.heading).to_have_text("Thank you for your interest")
        rater.page.reload()
        expect(rater.heading).to_have_text("Thank you for your interest")
        rater.page.evaluate("localStorage.clear()")
        rater.page.reload()
    assert not Rater.objects.exists()


def test_someone_without_headphones_can_put_them_on_and_go_on(link, rater):
    rater.open(link()).press("I agree to take part")
    rater.answer_questions(headphones="No")
    expect(rater.heading).to_have_text("Please put on headphones")
    assert not Rater.objects.exists()
    rater.press("I have them on now")
    assert rater.screen() == "instructions"


def test_a_clip_is_saved_only_when_heard_whole_and_fully_scored(link, rater, tmp_path):
    study = make_study(clips=0)
    command("import_clips", study.name, write_clips(tmp_path, 1, ms=1000))
    # The page has no way to skip, but a headset's buttons do.
    rater.page.add_init_script(
        """const play = HTMLMediaElement.prototype.play;
        HTMLMediaElement.prototype.play = function () {
          if (window.skip) this.currentTime = 0.7;
          return play.call(this);
        };"""
    )
    rater.start(link(study))
    assert rater.scores() == "." * 20

    rater.page.evaluate("window.skip = true")
    rater.press("Play")
    expect(rater.page.locator(".player")).to_contain_text("Not heard to the end yet")
    rater.go_on()
    expect(rater.alert).to_have_text("Please listen to the whole sound first.")

    rater.page.evaluate("window.skip = false")
    rater.listen()
    rater.score("4")
    rater.go_on()
    expect(rater.alert).to_have_text("19 actions still need a score.")
    expect(rater.choice("breaking", 0)).to_be_focused()
    assert rater.work({"tapping": 2}) == DONE
    assert saved_scores() == ["40000000000000000200"]
    assert Rating.objects.get().listened_ms == pytest.approx(1300, abs=60)


def test_the_last_of_several_answers_is_the_one_kept(link, rater):
    rater.start(link(clips=2))
    rater.choice("blowing", 1).check()
    rater.rate({"blowing": 4})
    rater.choice("wailing", 2).check()
    rater.press("Back")
    assert rater.scores() == "4" + "0" * 19
    rater.choice("blowing", 0).check()
    rater.go_on()
    assert rater.scores() == "." * 19 + "2"
    assert rater.work({"wailing": 2}) == DONE
    assert saved_scores() == ["0" * 20, "0" * 19 + "2"]


def test_the_whole_task_can_be_done_by_keyboard(link, rater):
    def press(*keys):
        for key in keys:
            rater.page.keyboard.press(key)

    def heard():
        rater.page.locator(".player[data-heard]").wait_for()

    rater.open(link(clips=2)).wait_for("consent")
    press("Tab", "Enter")
    press("Tab", "Space", "Tab", "ArrowRight", "Tab", "Space", "Tab", "ArrowRight", "Enter")
    rater.wait_for("instructions")
    press("Enter", "r")
    rater.page.locator(".player[data-state=playing]").wait_for()
    press("Enter")
    rater.page.locator("header strong").click()  # which must not take the keys away
    press("r")
    heard()
    press(*"12", "ArrowUp", "3", "ArrowDown", "4", "z", "Enter")
    heard()
    press(*"01200" * 4, "r")
    rater.page.locator(".player[data-state=playing]").wait_for()
    press("Enter")
    expect(rater.heading).to_have_text(DONE)
    assert saved_scores() == ["1304" + "0" * 16, "01200" * 4]


def test_rating_more_skips_the_introduction_and_a_reload_takes_no_clips(link, rater):
    assert rater.open(link(clips=2, clips_per_assignment=1)).work() == DONE
    rater.page.reload()
    expect(rater.heading).to_have_text(DONE)
    assert Assignment.objects.count() == 1

    rater.press("Rate more sounds")
    assert rater.screen() == "clip"
    assert rater.work() == DONE
    rater.press("Rate more sounds")
    expect(rater.heading).to_have_text("You have rated them all")
    assert Rater.objects.count() == 1
    assert "?" not in rater.page.url


def test_a_lab_raters_second_visit_opens_on_work_and_a_stopped_link_says_what_it_is(
    live_server, rater
):
    launch = make_lab_link(make_study(clips=2, clips_per_assignment=1))
    url = f"{live_server.url}/rate/{launch.code}/"
    assert rater.open(url).work() == DONE
    assert rater.open(url).screen() == "clip"
    assert rater.work() == DONE
    launches.set_state(Actor(launch.study), launch, Launch.State.STOPPED)
    expect(rater.open(url).heading).to_have_text("This link no longer works")


def test_a_paused_or_full_study_says_so_before_it_asks_anything(link, rater):
    study = make_study(clips=1, raters_per_clip=1)
    url, launch = link(study), study.launches.get()
    ApiRater(launch).work()
    expect(rater.open(url).heading).to_have_text("Nothing to rate right now")
    setup.change_study(Actor(study), raters_per_clip=2)
    for state, heading in [("paused", "The study is taking a break"), ("active", study.title)]:
        launches.set_state(Actor(study), launch, Launch.State(state))
        rater.press("Check again")
        expect(rater.heading).to_have_text(heading)


def test_a_page_that_was_open_while_the_actions_changed_shows_the_new_ones(link, rater):
    study = make_study(clips=1)
    rater.open(link(study)).wait_for("consent")
    setup.change_study(Actor(study), actions=[Action("humming"), Action("tapping")])
    assert rater.work({"humming": 3}) == DONE
    assert saved_scores() == ["30"]


def test_a_browser_that_is_too_old_is_told_so_before_any_work(link, rater):
    rater.page.add_init_script("delete Array.prototype.at")
    rater.open(link())
    expect(rater.page.get_by_role("heading")).to_have_text("This browser is too old")
    expect(rater.page.get_by_role("button")).to_have_count(0)


def test_each_refusal_has_its_own_words_and_a_way_out(link, rater):
    study = make_study(clips=1, raters_per_clip=1, unfinished_per_address=1)
    rater.open(link(study))
    launch = study.launches.get()
    other = ApiRater(launch)
    other.arrive()
    rater.arrive()
    expect(rater.heading).to_have_text("It is busy here")

    other.rate_all()
    other.finish()
    rater.press("Try again")
    expect(rater.heading).to_have_text("Nothing to rate right now")
    for state, heading in [
        ("paused", "The study is taking a break"),
        ("stopped", "The study is over"),
    ]:
        launches.set_state(Actor(launch.study), launch, Launch.State(state))
        rater.press("Check again")
        expect(rater.heading).to_have_text(heading)
    expect(rater.page.locator("main")).to_contain_text("You can close this page.")


def test_a_study_brings_its_own_words_and_they_stay_text(link, rater):
    markup = "<img src=x> & </script>"
    actions = [Action("__proto__", markup), Action(markup)]
    fields = {"title": markup, "consent": markup, "prompt": markup, "simulated": True}
    rater.open(link(clips=1, actions=actions, allow_rest_zero=False, **fields))
    expect(rater.heading).to_have_text(markup)
    expect(rater.page.get_by_text("Demo or rehearsal")).to_be_visible()
    rater.start()
    expect(rater.page.locator(".name")).to_have_text(["__proto__", markup])
    expect(rater.page.locator("main img")).to_have_count(0)
    expect(rater.button("Rate the rest 0")).to_have_count(0)
    rater.page.keyboard.press("z")
    assert rater.scores() == ".."
    assert rater.work("31") == DONE
    assert saved_scores() == ["31"]
    assert Rating.objects.get().listened_ms == pytest.approx(CLIP_MS, abs=20)


def test_a_researchers_preview_stores_nothing(live_server, rater, tmp_path):
    html = preview(RequestFactory().get("/"), make_study(0, extra_checks=True), ["/a.wav"]).content
    audio = write_clips(tmp_path, 1) / "clip-000.wav"
    requests = []
    rater.page.on("request", lambda request: requests.append(request.url))
    rater.page.route("**/a.wav", lambda route: route.fulfill(path=audio))
    rater.page.route("**/preview", lambda route: route.fulfill(body=html, content_type="text/html"))

    assert rater.open(f"{live_server.url}/preview").work() == DONE
    expect(rater.page.get_by_text("Preview: nothing is saved")).to_be_visible()
    assert not [url for url in requests if "/api/" in url]
    assert rater.page.evaluate("[localStorage.length, history.state]") == [0, None]


def test_only_mturk_launches_may_be_framed(db):
    study = make_study(clips=0)
    for platform in Launch.Platform:
        response = Client().get(f"/rate/{study.launches.create(platform=platform).code}/")
        forbidden = "frame-ancestors 'none'" in response["Content-Security-Policy"]
        assert forbidden == (platform != Launch.Platform.MTURK)
        assert "X-Frame-Options" not in response


@pytest.mark.parametrize("end", ["/)", ")", "/.", "", "/%3E", ")./"])
def test_a_link_with_a_stray_end_leads_to_the_study(db, end):
    code = make_study(clips=0).launches.create(platform="link").code
    assert Client().get(f"/rate/{code}{end}?id=7")["Location"] == f"/rate/{code}/?id=7"


@pytest.mark.parametrize("end", ["abc/", "abc/)", "0" * 24])
def test_a_wrong_link_says_so(db, end):
    response = Client().get(f"/rate/{end}")
    assert response.status_code == 404
    assert b"There is no study at this link" in response.content
