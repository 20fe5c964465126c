"""Reloads, closed tabs, lost connections and dead players lose nothing."""

from playwright.sync_api import expect

from hits.models import Assignment, Rater, Rating
from hits.workflows.collecting import leases
from support.browser import BrowserRater
from support.factories import ApiRater, make_study, pass_time

DONE = "Thank you, you are done"
SAVES = "**/ratings/*/"


def first_scores():
    return [rating.scores[:1] for rating in Rating.objects.order_by("pk")]


def test_a_reload_returns_to_the_same_clip_with_its_half_entered_scores(link, rater):
    rater.start(link(clips=2)).rate({"blowing": 1})
    rater.listen()
    rater.score("23")
    rater.page.reload()
    expect(rater.heading).to_have_text("Sound 2 of 2")
    assert rater.scores() == "23" + "." * 18
    rater.press("Rate the rest 0")
    rater.go_on()
    expect(rater.heading).to_have_text(DONE)
    assert first_scores() == ["1", "2"]


def test_ratings_unsent_when_the_tab_closed_are_sent_from_the_next(link, rater):
    url = link(clips=2)
    rater.page.route(SAVES, lambda route: route.abort())
    rater.start(url).rate({"blowing": 3})
    expect(rater.page.locator("header")).to_contain_text("1 answer to save")
    reopened = BrowserRater(rater.page.context.new_page())
    rater.page.close()
    assert first_scores() == ["", ""]

    reopened.open(f"{url}?utm_source=newsletter")
    expect(reopened.heading).to_have_text("Sound 2 of 2")
    assert first_scores() == ["3", ""]
    assert Rater.objects.count() == 1


def test_rating_goes_on_offline_but_is_not_done_until_the_server_has_it(link, rater):
    with rater.page.expect_event("requestfinished", lambda request: "/clips/2" in request.url):
        rater.start(link(clips=2))
    rater.page.context.set_offline(True)
    rater.rate({"blowing": 1})
    rater.rate({"blowing": 2})
    expect(rater.heading).to_have_text("Saving your ratings…")
    expect(rater.page.locator("header")).to_contain_text("Offline")
    expect(rater.page.locator("header")).to_contain_text("2 answers to save")
    assert first_scores() == ["", ""]

    rater.page.context.set_offline(False)
    expect(rater.heading).to_have_text(DONE)
    expect(rater.page.locator("header")).not_to_contain_text("Offline")
    assert first_scores() == ["1", "2"]


def test_lost_replies_and_a_proxys_pages_are_retried(link, rater):
    def lose_reply(route):
        route.fetch()
        route.abort()

    rater.page.route(SAVES, lose_reply, times=1)
    rater.page.route("**/finish/", lambda route: route.fulfill(body="<p>Log in to Wi-Fi"), times=1)
    assert rater.open(link(clips=1)).work({"blowing": 4}) == DONE
    assert first_scores() == ["4"]
    assert Assignment.objects.get().status == Assignment.Status.FINISHED


def test_a_dead_player_says_so_retries_and_lets_no_unheard_clip_through(link, rater):
    rater.page.route("**/clips/2.wav", lambda route: route.fulfill(status=502))
    rater.page.route("**/clips/3.wav", lambda route: route.fulfill(body="not audio"))
    rater.start(link(clips=3)).rate()
    for position in (2, 3):
        expect(rater.page.locator(".player")).to_contain_text("The sound did not load")
        rater.score()
        rater.go_on()
        expect(rater.alert).to_have_text("Please listen to the whole sound first.")
        rater.page.unroute(f"**/clips/{position}.wav")
        rater.rate()
    expect(rater.heading).to_have_text(DONE)


def test_an_assignment_dealt_anew_is_taken_up_again(link, rater):
    study = make_study(clips=1)
    rater.start(link(study)).listen()
    pass_time(hours=1)
    leases.expire()
    elsewhere = ApiRater(study.launches.get())
    token = rater.page.evaluate("Object.entries(localStorage).find(([k]) => k.includes('rater'))")
    elsewhere.assignment = {"rater_token": token[1].strip('"')}
    assert elsewhere.arrive().status_code == 201

    assert rater.work({"blowing": 1}) == "Your sounds have changed"
    rater.press("Continue")
    assert rater.scores() == "." * 20
    assert rater.work({"blowing": 2}) == DONE
    assert first_scores() == ["2"]
