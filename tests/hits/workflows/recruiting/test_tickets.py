import subprocess
import sys

from hits.models import Assignment, Launch, Payment, Rater
from hits.workflows.recruiting import launches
from hits.workflows.studies.access import Actor
from support.factories import (
    ALL_HIGH,
    ApiRater,
    make_link,
    scores,
)


def fill_by_link(scene):
    link = make_link(scene.study)
    while ApiRater(link).work():
        pass


def test_a_paid_launch_needs_a_ticket(scene):
    launch = scene.launch().launch
    preview = scene.impostor("A1", "ASSIGNMENT_ID_NOT_AVAILABLE")
    for rater in (ApiRater(launch), preview, scene.impostor("A 1", "X"), scene.impostor("A" * 65)):
        assert "accept this task" in rater.arrive().json()["detail"]
    assert not Rater.objects.exists()


def test_invented_ids_earn_nothing_and_their_clips_are_dealt_again(scene):
    scene.launch()
    with scene.outage():
        assert scene.impostor("ANOBODY").work()
    scene.sweep()
    assert not scene.accepted
    scene.pass_time(minutes=75)
    scene.sweep()
    honest = {scene.complete().name for _ in range(3)}
    scene.sweep()
    assert scene.accepted == set(scene.paid) == honest
    assert scene.places == 3


def test_careless_work_in_anothers_name_costs_them_nothing(scene):
    scene.launch(4, clips_per_assignment=2)
    with scene.outage():
        assert scene.impostor("A1").work(ALL_HIGH)
    scene.sweep()
    worker = scene.complete(name="A1")
    scene.pass_time(minutes=75)
    scene.sweep()
    assert scene.paid == {"A1": 100}
    assert not worker.row.excluded
    assert worker.row.ratings.accepted().count() == 2


def test_failing_the_headphone_check_in_anothers_name_does_not_shut_them_out(scene):
    scene.launch(4, extra_checks=True, clips_per_assignment=2)
    impostor = scene.impostor("A1")
    with scene.outage():
        impostor.arrive()
    assert [impostor.answer_headphones(n, wrong=6).status_code for n in (1, 2)] == [200, 409]
    scene.sweep()
    scene.complete(name="A1")
    scene.sweep()
    assert scene.paid == {"A1": 100}


def test_a_returned_ticket_shows_its_next_holder_nothing_and_pays_only_them(mturk):
    mturk.launch(raters_per_clip=1)
    first = mturk.take()
    first.arrive()
    first.rate(1, scores(dripping=3))
    first.give_back()
    second = mturk.take()
    assert second.place.id == first.place.id
    assert [clip["scores"] for clip in second.arrive().json()["clips"]] == [None, None]
    second.work()
    second.submit()
    first.work()
    mturk.sweep()
    assert mturk.accepted == set(mturk.paid) == {second.name}


def test_when_the_last_step_is_lost_nothing_is_approved_and_the_link_offers_it_again(scene):
    scene.launch()
    worker = scene.take()
    worker.work()
    scene.sweep()
    assert not scene.paid
    assert not scene.accepted
    assert worker.arrive().json()["exit"] == worker.finish().json()["exit"]
    worker.submit()
    scene.sweep()
    assert scene.paid == {worker.name: 100}


def test_work_that_was_given_up_for_lost_counts_once_the_platform_lists_it(mturk):
    mturk.launch()
    worker = mturk.take()
    worker.work()
    Assignment.objects.update(status=Assignment.Status.VOID)
    worker.submit()
    mturk.sweep()
    assert mturk.accepted == set(mturk.paid) == {worker.name}


def test_the_form_goes_to_the_launchs_own_site_whatever_the_link_says(mturk):
    mturk.launch()
    worker = mturk.take()
    worker.query["turkSubmitTo"] = "https://example.org"
    worker.work()
    assert worker.finish().json()["exit"]["url"] == f"{mturk.sandbox.endpoint}/mturk/externalSubmit"
    page = worker.client.get(f"/rate/{worker.launch.code}/", worker.query)
    assert f"form-action 'self' {mturk.sandbox.endpoint};" in page["Content-Security-Policy"]


def test_someone_who_finds_no_work_is_paid(scene):
    scene.launch()
    worker = scene.take()
    fill_by_link(scene)
    assert worker.arrive().json()["code"] == "nothing_left"
    worker.submit()
    scene.sweep()
    assert scene.paid == {worker.name: 100}
    assert not scene.take()


def test_nobody_is_paid_twice_for_finding_no_work(mturk):
    mturk.launch(7, clips_per_assignment=1)
    places = [mturk.take("A1") for _ in range(3)]
    fill_by_link(mturk)
    for place in places[:2]:
        place.submit()
    mturk.sweep()
    assert mturk.paid == {"A1": 100}
    assert places[1].payment.state == Payment.State.HELD
    assert "return this HIT" in places[2].arrive().json()["exit"]["text"]


def test_the_page_holds_no_completion_code(prolific):
    prolific.launch()
    worker = prolific.take()
    page = worker.client.get(f"/rate/{worker.launch.code}/").content.decode()
    codes = worker.place.task.fields["completion_codes"]
    assert [code["code_type"] for code in codes if code["code"] in page] == []


def test_a_ticket_taken_before_a_pause_can_still_be_used(scene):
    launch = scene.launch().launch
    worker = scene.take()
    launches.set_state(Actor(launch.study), launch, Launch.State.PAUSED)
    scene.sweep()
    assert worker.work()


def test_a_raters_request_loads_no_platform_client():
    script = (
        "import django, sys; django.setup(); import hits.api.rater, hits.web.rating, hits.tasks;"
        "print({'boto3', 'botocore', 'httpx'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
