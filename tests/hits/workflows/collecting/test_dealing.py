import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
from django.db import IntegrityError, connection
from django.db.models import F

from hits.models import Assignment, Clip, Rating
from hits.workflows.collecting import leases
from support.factories import (
    ApiRater,
    make_lab_link,
    make_link,
    make_study,
    pass_time,
)

pytestmark = pytest.mark.django_db


def at_once(actions):
    barrier = Barrier(len(actions))

    def run(action):
        barrier.wait()
        try:
            return action().status_code
        finally:
            connection.close()

    with ThreadPoolExecutor(len(actions)) as pool:
        return Counter(pool.map(run, actions))


def raters_per_clip():
    return Counter(Counter(Rating.objects.accepted().values_list("clip", flat=True)).values())


@pytest.mark.django_db(transaction=True)
def test_of_twenty_claims_for_the_last_place_one_wins():
    launch = make_link(make_study(clips=1, raters_per_clip=1))
    assert at_once([ApiRater(launch).arrive for _ in range(20)]) == {201: 1, 409: 19}
    assert Rating.objects.count() == 1


@pytest.mark.django_db(transaction=True)
def test_a_rating_and_a_finish_sent_many_times_at_once_count_once():
    rater = ApiRater(make_link(make_study(clips=1)))
    rater.arrive()
    assert at_once([lambda: rater.rate(1)] * 6) == {204: 6}
    assert at_once([rater.finish] * 6) == {200: 6}
    assert Clip.objects.values_list("accepted", "open_slots").get() == (1, 2)


def test_the_database_refuses_a_place_too_many():
    make_study(clips=1)
    with pytest.raises(IntegrityError):
        Clip.objects.update(open_slots=F("open_slots") - 4)


def test_a_study_completes_though_a_third_of_raters_leave():
    launch, rng = make_link(make_study(clips=72)), random.Random(0)
    while launch.study.clips.filter(accepted__lt=3).exists():
        rater = ApiRater(launch)
        if rater.arrive().status_code == 409:
            pass_time(minutes=31)
            leases.expire()
        elif rng.random() < 0.3:
            rater.rate(1)
        else:
            rater.work()
    assert raters_per_clip() == {3: 72}
    assert Assignment.objects.filter(status="expired").exists()


def test_assignments_stay_full_and_raters_meet_many_others():
    launch = make_link(make_study(clips=60))
    while ApiRater(launch).work():
        pass
    assert Assignment.objects.count() == 18
    first = Rating.objects.filter(rater=launch.study.raters.first())
    peers = Rating.objects.filter(clip__in=first.values("clip")).values("rater").distinct()
    assert peers.count() > 5


def test_a_late_finisher_is_kept():
    launch = make_link(make_study(clips=2, raters_per_clip=1))
    late = ApiRater(launch)
    late.arrive()
    pass_time(minutes=31)
    leases.expire()
    assert ApiRater(launch).work()
    late.rate_all()
    assert late.finish().status_code == 200
    assert raters_per_clip() == {2: 2}


def test_a_stale_tab_cannot_rate_clips_that_were_dealt_anew():
    launch = make_link(make_study(clips=20))
    rater, stale = ApiRater(launch), ApiRater(launch)
    rater.arrive()
    stale.assignment = rater.assignment
    pass_time(minutes=31)
    leases.expire()
    assert rater.arrive().status_code == 201
    assert stale.rate(1).status_code == 404
    assert sum(Clip.objects.values_list("open_slots", flat=True)) == 50


def test_lab_raters_share_their_clips_and_take_no_places():
    study = make_study(clips=30, clips_per_assignment=5)
    for name in ("a", "b"):
        ApiRater(make_lab_link(study, name)).work()
    assert raters_per_clip() == {2: 5}
    assert set(study.clips.values_list("open_slots", "accepted")) == {(3, 0)}


def test_a_lab_rater_has_one_link():
    study = make_study()
    assert make_lab_link(study, "a") == make_lab_link(study, "a")
    assert make_lab_link(study) != make_lab_link(study)
