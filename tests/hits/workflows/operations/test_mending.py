"""Removing and replacing clips, and deleting studies."""

import io
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.core.files.storage import default_storage
from django.core.management import CommandError
from django.db import connection

from hits.models import Assignment, Clip, Payment, Rater, ReleasedAudio, Study
from hits.workflows.recruiting import launches, participants
from hits.workflows.screening import review
from hits.workflows.studies import audio
from hits.workflows.studies.access import Actor
from support.factories import (
    ALL_HIGH,
    ApiRater,
    command,
    import_ratings,
    make_link,
    make_study,
    ratings_file,
    scores,
    write_clips,
)


def is_stored(clip):
    audio.free()  # which waits for a commit, and a test has none
    names = audio.original_name(clip.digest), audio.playable_name(clip.digest)
    [found] = set(map(default_storage.exists, names))
    return found


def remove(*names):
    return command("remove_clips", "study", *names, "--yes", "--json")


def test_removing_says_what_would_go_and_takes_nothing_unasked(study):
    import_ratings(study, ratings_file([("clip-000.wav", rater, scores()) for rater in "ab"]))
    with pytest.raises(CommandError, match="removes 1 clip, with 2 ratings"):
        command("remove_clips", "study", "clip-000.wav")
    with pytest.raises(CommandError, match=r"no clip called 'nope\.wav'"):
        remove("clip-000.wav", "nope.wav")
    assert study.clips.count() == 6


def test_a_name_may_drop_its_folders_only_if_one_clip_fits(study):
    for name in ("a/x.wav", "b/x.wav", "b/y.wav"):
        study.clips.create(filename=name)
    with pytest.raises(CommandError, match="more than one clip"):
        remove("x.wav")
    assert remove("y.wav", "b/y.wav", "a/x.wav")["clips"] == 2


def test_a_removed_clip_takes_its_ratings_their_verdicts_and_stored_downloads(study, owner):
    rows = [("clip-000.wav", "a", ALL_HIGH), ("clip-001.wav", "a", scores())]
    import_ratings(study, ratings_file([*rows, ("clip-000.wav", "b", scores())]))
    assert b"clip-000" in owner.download("ratings")
    remove("clip-000.wav")
    assert not study.jobs.exists()
    review.review_study(study)
    assert list(study.raters.values_list("external_id", "excluded")) == [("a", False)]
    assert study.clips.get(filename="clip-001.wav").accepted == 1


@pytest.mark.parametrize("removed", [1, 4])
def test_a_paid_rater_whose_clips_are_removed_finishes_and_is_paid(prolific, removed):
    prolific.launch(clips=4)
    rater = prolific.take()
    rater.arrive()
    in_hand = list(rater.row.ratings.order_by("position").values_list("clip__filename", flat=True))
    assert remove(*in_hand[:removed])["raters_at_work"] == 1
    assert rater.rate(1).status_code == 404
    assert rater.work()
    assert len(rater.assignment["clips"]) == len(in_hand[removed:])
    rater.submit()
    prolific.sweep()
    assert Payment.objects.get().state == "paid"
    assert prolific.paid == {rater.name: 100}


def test_a_replaced_clip_keeps_its_name_and_class_and_is_rated_afresh(study, tmp_path):
    study.clips.update(category="tone")
    ApiRater(make_link(study)).work()
    old, new = study.clips.get(filename="clip-002.wav"), write_clips(tmp_path, 1, ms=350)
    command("replace_clip", "study", old.filename, new / "clip-000.wav", "--yes")
    clip = study.clips.get(pk=old.pk)
    assert (clip.category, clip.duration_ms, clip.accepted, clip.open_slots) == ("tone", 350, 0, 3)
    assert (is_stored(old), is_stored(clip), clip.ratings.count()) == (False, True, 0)


def test_audio_goes_with_the_last_clip_that_uses_it(study):
    first, second = study.clips.order_by("filename")[:2]
    make_study(1, "other")
    remove(first.filename, second.filename)
    assert (is_stored(first), is_stored(second)) == (True, False)
    command("delete_study", "other", "--yes")
    assert not is_stored(first)
    assert not ReleasedAudio.objects.exists()


def test_audio_that_an_import_is_about_to_use_is_kept(transactional_db):
    clip, other = make_study(1).clips.get(), make_study(0, "other")

    def remove_meanwhile():
        remove(clip.filename)
        connection.close()

    with audio.kept(), ThreadPoolExecutor(1) as pool:
        pool.submit(remove_meanwhile).result()
        other.clips.create(filename="same.wav", digest=clip.digest)
    assert is_stored(clip)


def test_deleting_asks_for_the_name(study, owner, monkeypatch):
    ApiRater(make_link(study)).work()
    with pytest.raises(CommandError, match="6 clips, with 6 ratings"):
        command("delete_study", "study")
    terminal = io.StringIO("yes\nstudy\n")
    terminal.isatty = lambda: True
    monkeypatch.setattr("sys.stdin", terminal)
    with pytest.raises(CommandError, match="give its name"):
        command("delete_study", "study")
    assert owner.api("delete", "").status_code == 400
    assert owner.api("get", "deletion/").json()["raters"] == 1
    command("delete_study", "study")
    assert not any(model.objects.exists() for model in (Study, Clip, Rater, Assignment))


def test_deleting_waits_until_no_money_is_open(prolific):
    prolific.launch(clips=4)
    prolific.complete()
    launch = prolific.study.launches.get()
    launches.set_state(Actor(prolific.study), launch, "stopped")
    with pytest.raises(CommandError, match="money is open"):
        command("delete_study", "study", "--yes")
    prolific.sweep()
    prolific.sweep()
    assert command("delete_study", "study", "--yes", "--json")["paid_ratings"] == 4
    assert not Payment.objects.exists()


def test_deleting_waits_until_those_who_came_by_a_recruiters_link_are_paid(study):
    command("launch", "study", "link", "--id-parameter", "ID")
    launch = study.launches.get()
    launch.visits.create(participant="A1")
    with pytest.raises(CommandError, match="not marked as paid"):
        command("delete_study", "study", "--yes")
    participants.mark_paid(
        Actor(study), launch, participants.Paid(participants=("A1",), pay="turned_away")
    )
    command("delete_study", "study", "--yes")
