"""Repeated arrivals, and links that were replaced."""

import pytest

from hits.models import Assignment, Launch, Rater
from hits.workflows.recruiting import admission, launches
from hits.workflows.studies.access import Actor
from support.factories import ApiRater, make_lab_link, make_link, make_study

pytestmark = pytest.mark.django_db

KEY, OTHER_KEY = "0123456789abcdef" * 2, "f" * 32


def stop(launch):
    launches.set_state(Actor(launch.study), launch, Launch.State.STOPPED)


def recruiters_link(study):
    return launches.launch_link(Actor(study), launches.Link(platform="link", id_parameter="pid"))


def test_an_arrival_whose_reply_was_lost_resumes_even_at_the_last_place():
    launch = make_link(make_study(clips=1, raters_per_clip=1))
    first, again = ApiRater(launch).arrive(arrival=KEY), ApiRater(launch).arrive(arrival=KEY)
    assert (first.status_code, again.status_code) == (201, 200)
    assert first.json() == again.json()
    assert ApiRater(launch).arrive(arrival=OTHER_KEY).json()["code"] == "nothing_left"
    assert KEY not in Rater.objects.get().external_id


def test_an_arrival_repeated_after_the_work_is_done_takes_no_more_clips():
    rater = ApiRater(make_link(make_study(clips=3, clips_per_assignment=1)))
    for done, key in enumerate([KEY, OTHER_KEY], 1):
        request = {"arrival": key, "rater_token": rater.assignment.get("rater_token")}
        assert rater.arrive(**request).status_code == 201
        rater.rate_all()
        rater.finish()
        assert rater.arrive(**request).json()["finished"]
        assert (Rater.objects.count(), Assignment.objects.count()) == (1, done)


@pytest.mark.parametrize("key", ["", "abc", "g" * 32, KEY + "0", [KEY]])
def test_a_key_that_others_could_share_is_refused(key):
    reply = ApiRater(make_link(make_study(clips=1))).arrive(arrival=key)
    assert (reply.status_code, list(reply.json())) == (400, ["arrival"])


def test_the_links_query_goes_by_either_name():
    launch = recruiters_link(make_study(clips=1))
    assert ApiRater(launch).arrive(parameters={"pid": "ada"}).status_code == 201
    assert ApiRater(launch).arrive(query={"pid": "ada"}).status_code == 200


@pytest.mark.parametrize("was_under_way", [False, True])
def test_a_stopped_lab_link_cannot_reach_the_new_links_work(was_under_way):
    study = make_study(clips=2)
    old = ApiRater(make_lab_link(study, "ada"))
    if was_under_way:
        old.arrive()
        old.rate(1)
    stop(old.launch)
    new = ApiRater(make_lab_link(study, "ada"))
    assert bool(new.arrive().json()["clips"][0]["scores"]) == was_under_way

    refusal = old.arrive().json()
    assert refusal["code"] == "stopped"
    assert "new link" in refusal["detail"]
    if was_under_way:
        assert old.rate(1).status_code == old.finish().status_code == 404
    assert new.work()


def test_nobody_with_work_under_way_is_told_beforehand_that_the_study_is_over():
    study = make_study(clips=1)
    lab, link = make_lab_link(study, "ada"), recruiters_link(study)
    ApiRater(lab).arrive()
    ApiRater(link, pid="ada").arrive()
    stop(lab)
    stop(link)
    assert admission.foresee_refusal(lab, {}) is None
    assert admission.foresee_refusal(link, {"pid": "ada"}) is None
    assert admission.foresee_refusal(link, {"pid": "ben"}).cause == "stopped"
