"""Passing and failing each check, as a rater meets it."""

import pytest
from playwright.sync_api import expect

from hits.models import Rater, Rating
from hits.workflows.screening import review
from support.factories import ApiRater, command, make_study, write_clips

DONE = "Thank you, you are done"
COVER_WITH_A_SCORE = """() => document.styleSheets[0].insertRule(
  ".action:first-child label:last-child { position: fixed !important; inset: 0; z-index: 9;" +
  "height: auto !important }"
)"""


def verdict(study):
    review.review_study(study)
    rater = study.raters.get(route=Rater.Route.LINK)
    return rater.rule if rater.excluded else "accepted"


@pytest.fixture
def past_headphones(link, rater):
    """Starts a study as someone who passed the headphone check on an earlier visit."""

    def start(study):
        rater.open(link(study)).arrive()
        rater.wait_for("instructions")
        study.raters.update(headphones_passed=True)
        rater.page.reload()
        rater.wait_for("instructions")
        rater.go_on()
        rater.set_volume()
        return rater

    return start


def test_a_careful_rater_passes_every_check(link, rater, checked_study):
    study = checked_study(clips_per_assignment=2)
    rater.start(link(study)).hurry()
    rater.go_on()
    expect(rater.alert).to_have_text("Please listen first.")
    rater.listen()
    rater.page.reload()
    expect(rater.button("Played")).to_be_disabled()
    rater.check_headphones()

    rater.rate({"tapping": 3})
    expect(rater.heading).to_have_text("You are close to the lab")
    rater.go_on()
    expect(rater.heading).to_have_text("Sound 1 of 3")
    assert rater.work() == DONE
    assert verdict(study) == "accepted"
    kinds = Rating.objects.filter(assignment__isnull=False).exclude(scores="")
    assert sorted(kinds.values_list("kind", flat=True)) == ["gold", "regular", "regular"]


def test_failing_the_headphone_check_twice_ends_kindly_and_frees_the_clips(link, rater):
    study = make_study(clips=1, raters_per_clip=1, extra_checks=True)
    rater.start(link(study)).check_headphones(wrong=1)
    expect(rater.page.get_by_text("That was not quite it")).to_be_visible()
    rater.check_headphones(wrong=2)
    expect(rater.page.locator("main")).to_contain_text("You did nothing wrong.")
    assert Rater.objects.get().headphone_scores == [5, 4]
    assert verdict(study) == "accepted"
    assert ApiRater(study.launches.get()).arrive().status_code == 201


def test_a_poor_practice_is_only_corrected_but_a_poor_gold_clip_excludes(
    past_headphones, checked_study
):
    study = checked_study(clips_per_assignment=1)
    rater = past_headphones(study)
    rater.rate({"ringing": 4})
    expect(rater.heading).to_have_text("The lab heard it differently")
    expect(rater.page.locator("tbody td")).to_have_text(
        ["tapping", "0", "4", "You were lower", "ringing", "4", "0", "You were higher"]
    )
    assert rater.work("4" * 12 + "0" * 8) == DONE
    assert verdict(study) == Rater.Rule.GOLD


def test_failing_both_attention_checks_excludes(past_headphones):
    study = make_study(clips=1, extra_checks=True)
    assert past_headphones(study).work(attentive=False) == DONE
    assert verdict(study) == Rater.Rule.ATTENTION


def test_a_double_tap_scores_nothing_on_the_next_clip_and_finish_comes_last(past_headphones):
    study = make_study(clips=2, extra_checks=True)
    rater = past_headphones(study)
    rater.rate()
    rater.wait_for("attention")
    rater.page.locator(f'[value="{rater.heading.inner_text()[-1]}"]').check()
    # Wherever the button is, the next screen then has a score under it.
    rater.page.evaluate(COVER_WITH_A_SCORE)
    rater.page.locator("[data-part=next]").dblclick()
    rater.wait_for("clip")
    assert rater.scores() == "." * 20

    rater.page.reload()
    expect(rater.page.locator("[data-part=next]")).to_have_text("Next")
    rater.rate()
    assert rater.screen() == "attention"


def test_finishing_faster_than_the_audio_lasts_excludes(past_headphones, tmp_path):
    study = make_study(clips=0, extra_checks=True)
    command("import_clips", study.name, write_clips(tmp_path, 1, ms=30_000))
    rater = past_headphones(study)
    rater.hurry("clip")
    assert rater.work() == DONE
    assert verdict(study) == Rater.Rule.SPEED
