"""How long clips are held, and what a rater finds on coming back."""

import pytest

from hits.models import Assignment, Clip, Rating
from hits.workflows.collecting import leases
from support.factories import ApiRater, make_lab_link, make_link, make_study, pass_time

pytestmark = pytest.mark.django_db

SIGNS_OF_LIFE = {
    "the page's word": lambda rater: rater.send("post", "lease"),
    "a reload": ApiRater.arrive,
    "a headphone trial": lambda r: r.client.get(r.assignment["headphones"]["trials"][0]),
    "a clip's audio": lambda r: r.client.get(r.assignment["clips"][0]["audio"]).getvalue(),
    "an attention check": ApiRater.answer_attention,
}


def arrived(launch):
    rater = ApiRater(launch)
    assert rater.arrive().status_code == 201
    return rater


def held_after(**silence):
    pass_time(**silence)
    leases.expire()
    return Assignment.objects.filter(status="open").count()


def test_those_who_consent_and_leave_hold_clips_for_five_minutes_at_most():
    launch = make_link(make_study(clips=30))
    for _ in range(9):
        arrived(launch)
    assert ApiRater(launch).arrive().json()["code"] == "nothing_left"
    assert held_after(minutes=3) == 9
    assert held_after(minutes=2) == 0
    assert ApiRater(launch).work()


@pytest.mark.parametrize("sign", SIGNS_OF_LIFE.values(), ids=SIGNS_OF_LIFE)
def test_someone_who_is_slow_to_begin_keeps_their_clips(sign):
    rater = arrived(make_link(make_study(clips=1, extra_checks=True)))
    for _ in range(3):
        assert held_after(minutes=3) == 1
        sign(rater)
    assert held_after(minutes=5) == 0


@pytest.mark.parametrize("minutes", [0, 0.5, 3, 14, 20])
def test_every_saved_rating_is_followed_by_a_whole_lease(minutes):
    rater = arrived(make_link(make_study(clips=2)))
    rater.rate(1)
    pass_time(minutes=minutes)
    rater.rate(2)
    assert held_after(minutes=29.5) == 1
    assert held_after(minutes=1.5) == 0


def test_a_lab_rater_holds_nothing_and_so_is_not_hurried():
    arrived(make_lab_link(make_study(clips=1)))
    assert held_after(minutes=29) == 1


def test_a_rater_who_stirs_again_gets_their_lease_back():
    rater = arrived(make_link(make_study(clips=2, raters_per_clip=1)))
    assert held_after(minutes=6) == 0
    rater.send("post", "lease")
    assert held_after(minutes=3) == 1
    assert set(Clip.objects.values_list("open_slots", flat=True)) == {0}


@pytest.mark.parametrize(("spare", "positions"), [(0, [1, 2, 3]), (1, [1, 2, 4]), (5, [2, 4, 5])])
def test_clips_that_went_to_others_are_swapped_and_the_set_keeps_its_size(spare, positions):
    study = make_study(clips=3 + spare, raters_per_clip=1, clips_per_assignment=3)
    away = arrived(make_link(study))
    away.rate(2)
    theirs = list(Rating.objects.values_list("clip", flat=True))
    held_after(minutes=31)
    study.clips.filter(pk__in=theirs).update(shuffle=-1e30)  # so that they are dealt next
    ApiRater(away.launch).work()

    assert away.arrive().status_code == 200
    assert [clip["position"] for clip in away.assignment["clips"]] == positions
    assert away.work()
    assert study.clips.filter(accepted__gt=0).count() == 3 + min(spare, 2)
