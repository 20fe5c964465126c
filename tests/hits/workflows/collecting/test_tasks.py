"""What a task adds to a rater's path: orders, questions, repeats, groups, timing and words."""

import re

import pytest
from django.core.management import CommandError
from msgspec.structs import replace

from analysis.tasks import PAPER
from analysis.tasks.files import read_task
from analysis.tasks.texts import TEXTS
from hits.models import Assignment, Launch, Rating
from hits.workflows.collecting import checks, leases
from hits.workflows.recruiting import offers, postings
from hits.workflows.studies import setup
from hits.workflows.studies.access import Actor
from support.factories import (
    ApiRater,
    command,
    make_lab_link,
    make_link,
    make_quote,
    make_study,
    pass_time,
)

pytestmark = pytest.mark.django_db

CAUSAL = read_task("causal-properties").task
ANSWERS = {"age": 30, "hearing": "normal"}
SCORES = {column.name: column.answers[0] for column in CAUSAL.columns}


def arrived(launch):
    rater = ApiRater(launch)
    rater.arrive()
    return rater


def dealt(rater):
    ratings = rater.row.ratings.order_by("position")
    return list(ratings.values_list("clip", "kind"))


def test_an_order_is_the_raters_own_and_the_same_on_every_device():
    study = make_study(clips=2, clips_per_assignment=1, task=CAUSAL)
    launch = make_lab_link(study)
    order = arrived(launch).assignment["order"]
    assert sorted(order) == ["actions", "identity"]
    assert sorted(order["identity"]) == list(CAUSAL.blocks[-1].choices)
    again = arrived(launch)
    assert again.assignment["order"] == again.row.order == order
    others = [arrived(make_link(study)).assignment["order"] for _ in range(2)]
    assert others != [order, order]

    setup.change_study(Actor(study), task=PAPER)
    launch.refresh_from_db()
    assert arrived(launch).assignment["order"] == {}


def test_questions_are_checked_needed_to_finish_and_asked_only_once():
    rater = arrived(make_link(make_study(clips=2, clips_per_assignment=1, task=CAUSAL)))
    rater.rate_all(SCORES)
    wrong = [{"age": 17}, {"age": "30"}, {"age": 30.5}, {"hearing": ["normal"]}, {"height": 2}]
    for answers in [{"age": 30}, *(ANSWERS | change for change in wrong)]:
        assert rater.send("put", "answers", {"answers": answers}).status_code == 400
    assert rater.assignment["questions_due"]
    assert rater.finish().json()["code"] == "incomplete"

    for age in (30, 30, 31):
        assert rater.send("put", "answers", {"answers": ANSWERS | {"age": age}}).status_code == 204
    assert rater.row.answers == ANSWERS
    assert rater.finish().status_code == 200
    assert not rater.arrive().json()["questions_due"]


def test_repeats_come_last_look_like_any_clip_and_hold_no_slot():
    study = make_study(clips=4, task=replace(PAPER, repeats=2))
    rater = arrived(make_link(study))
    clips, kinds = zip(*dealt(rater), strict=True)
    assert (clips[4:], kinds[3:]) == (clips[:2], ("regular", "repeat", "repeat"))
    assert len({re.sub(r"\d", "", str(clip)) for clip in rater.assignment["clips"]}) == 1
    assert rater.work()
    assert set(study.clips.values_list("open_slots", "accepted")) == {(2, 1)}


def test_repeats_follow_their_clips_when_an_assignment_is_reopened_or_shrinks():
    study = make_study(5, clips_per_assignment=3, raters_per_clip=1, task=replace(PAPER, repeats=2))
    rater = arrived(make_link(study))
    first, second, third = (clip for clip, _ in dealt(rater)[:3])
    rater.rate(1)
    pass_time(hours=1)
    leases.expire()
    study.clips.filter(pk=second).update(open_slots=0)
    assert rater.arrive().status_code == 200
    clips, kinds = zip(*dealt(rater), strict=True)
    assert (clips[:2], clips[3:], kinds[3:]) == ((first, third), (first, third), ("repeat",) * 2)
    assert [clip["position"] for clip in rater.assignment["clips"]] == [1, 3, 6, 7, 8]

    command("remove_clips", "study", study.clips.get(pk=third).filename, "--yes")
    assert rater.work()
    assert [kind for _, kind in dealt(rater)] == ["regular", "regular", "repeat"]
    assert Assignment.objects.get().status == "finished"


def test_a_raters_group_is_their_first_links(owner, study):
    setup.change_study(Actor(study), clips_per_assignment=1)
    command("launch", "study", "link", "--group", "Musicians")
    assert owner.api("post", "launches/", platform="link", group="others").json()["group"]
    owner.post("launches/link/", platform="link", group=" musicians")
    assert "Group: Musicians" in owner.get("launches/").text
    first, second, third = Launch.objects.order_by("pk")
    assert third.group == "Musicians"
    rater = ApiRater(first)
    rater.work()
    rater.launch = second
    assert rater.work()
    assert (rater.row.group, arrived(second).row.group) == ("Musicians", "others")

    command("launch", "study", "lab", "--rater", "Ada", "--group", "experts")
    with pytest.raises(CommandError, match="another group"):
        command("launch", "study", "lab", "--rater", "Ada", "--group", "others")


def test_a_paid_launch_has_a_group_and_lists_the_tasks_conditions(prolific):
    task = replace(CAUSAL, texts={"listing_data": "Daten."})
    prolific.study = make_study(2, task=task)
    quote = make_quote(prolific.study, "prolific", minutes=30, group="paid")
    prolific.offer = offers.launch_paid(Actor(quote.study), quote, 100 * quote.place_cost).offer
    rater = prolific.take()
    rater.arrive()
    assert rater.row.group == "paid"
    listed = postings.listing(prolific.offer).description
    assert "confirm: I am at least 18 years old. I am wearing headphones. Daten." in listed
    assert not re.search("English|actions", listed)
    (posted,) = prolific.sandbox.tasks.values()
    filters = {each["filter_id"] for each in posted.fields["filters"]}
    assert filters == {"approval_rate", "approval_numbers"}


def test_timing_is_optional_and_costs_no_query(django_assert_num_queries):
    rater = arrived(make_link(make_study(clips=2)))
    with django_assert_num_queries(2):
        rater.rate(1, response_ms=1234.6, plays=2, rest_zero=True)
    rater.rate(2)
    assert rater.rate(2, plays=2**15).status_code == 400
    kept = Rating.objects.order_by("position").values_list("response_ms", "plays", "rest_zero")
    assert list(kept) == [(1235, 2, True), (None, None, None)]


def test_refusals_and_ways_back_are_in_the_studys_words(client):
    texts = {
        key: " ".join([f"<{key}>", *re.findall("{.*?}", words)]) for key, words in TEXTS.items()
    }
    study = make_study(clips=1, raters_per_clip=1, task=replace(PAPER, texts=texts))
    command("launch", "study", "link", "--id-parameter", "id", "--exit-code", "C0DE")
    launch = study.launches.get()
    assert ApiRater(launch).arrive().json()["detail"] == "<no_id> <recruiter>"
    rater = ApiRater(launch, id="first")
    rater.arrive()
    assert rater.rate(1, listened_ms=0).json()["detail"] == "<not_heard>"
    rater.rate_all()
    assert rater.finish().json()["exit"]["text"] == "<exit_with_code> <recruiter> C0DE"
    late = ApiRater(launch, id="second").arrive().json()
    assert late["detail"] == "<nothing_left>"
    assert late["exit"]["text"] == "<exit_nothing_left> <recruiter>"

    html = client.get(f"/rate/{launch.code}/?id=third").text
    read = re.sub(r"<[^>]*>|&lt;\w+&gt;", " ", html.split("<script id")[0])
    own = f"{study.title} {study.consent} {PAPER.blocks} Enter R Z"
    assert set(re.findall(r"[A-Za-z]+", read)) <= set(re.findall(r"[A-Za-z]+", own))


@pytest.mark.parametrize(
    ("changes", "hints"),
    [
        ({}, ["get a 0", "Rate the rest 0", "<kbd>4</kbd>", "very unlikely"]),
        ({"actions": ["pleasant", "loud"]}, ["Rate the rest 0", "<kbd>4</kbd>", "very unlikely"]),
        ({"task": CAUSAL}, []),
        ({"task": read_task("soundscape").task}, []),
    ],
)
def test_a_hint_is_on_the_page_only_where_it_is_true(client, changes, hints):
    launch = make_study(clips=0, **changes).launches.create(platform="link")
    html = client.get(f"/rate/{launch.code}/").text
    known = ["get a 0", "Rate the rest 0", "<kbd>4</kbd>", "very unlikely"]
    assert [hint for hint in known if hint in html] == hints


def test_practice_gives_the_labs_median_on_a_scale_and_its_commonest_choice():
    study = make_study(clips=1, task=CAUSAL)
    clip, choices = study.clips.get(), CAUSAL.blocks[-1].choices
    for name, (score, choice) in enumerate([(-5, 0), (-2, 0), (-1, 2), (3, 3), (3, 4)]):
        given = SCORES | {"pleasantness": score, "identity": choices[choice]}
        rater = study.raters.create(route="lab", external_id=name)
        Rating.objects.create(clip=clip, rater=rater, scores=CAUSAL.encode(given))
    assert checks.practice_answer(CAUSAL, clip.pk) == SCORES | {"pleasantness": -1}
