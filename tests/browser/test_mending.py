"""What raters meet when a study is mended under them, or goes on from a pilot."""

from playwright.sync_api import expect

from hits.models import Rating
from hits.workflows.studies.access import Actor
from hits.workflows.studies.copying import copy_study
from support.factories import (
    command,
    import_ratings,
    make_lab_link,
    make_study,
    ratings_file,
    scores,
)


def test_a_rater_goes_on_when_the_clip_in_hand_is_removed(link, rater):
    rater.start(link(clips=2)).wait_for("clip")
    command("remove_clips", "study", Rating.objects.get(position=1).clip.filename, "--yes")
    rater.rate()
    expect(rater.heading).to_have_text("Your sounds have changed")
    rater.press("Continue")
    rater.wait_for("clip")
    rater.work()
    assert Rating.objects.accepted().count() == 1


def test_a_lab_rater_fills_in_the_actions_that_the_pilot_lacked(live_server, rater):
    pilot = make_study(1)
    import_ratings(pilot, ratings_file([("clip-000.wav", "ana", scores(tapping=3))]), lab=True)
    study = copy_study(Actor(pilot), "main", ["tapping", "humming", "ringing"]).study
    counted = Rating.objects.accepted().filter(rater__study=study)

    rater.start(f"{live_server.url}/rate/{make_lab_link(study, 'ana').code}/").wait_for("clip")
    assert rater.scores() == "3.0"
    assert counted.get().scores == "3-0"
    rater.work({"humming": 2})
    assert counted.get().scores == "320"
