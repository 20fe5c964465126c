"""The data card says what happened in this study, and nothing else."""

from importlib.metadata import version

import pytest
from django.utils import timezone

from hits.models import Study
from hits.workflows.results import datacard
from hits.workflows.screening import review
from hits.workflows.studies import setup
from hits.workflows.studies.access import Actor
from support.factories import (
    ApiRater,
    import_ratings,
    make_lab_link,
    make_link,
    make_study,
    ratings_file,
    scores,
)

pytestmark = pytest.mark.django_db


def card(study):
    review.review_study(study)
    return datacard.markdown(study)


def lab_rated(**rules):
    study = make_study(6, extra_checks=True, clips_per_assignment=2, **rules)
    rows = [(f"clip-00{n}.wav", "ana", scores()) for n in range(6)]
    import_ratings(study, ratings_file(rows), lab=True)
    review.review_study(study)
    return study


def test_it_names_no_check_that_could_not_run_and_nobody_who_never_came():
    study = make_study(2, extra_checks=True)
    make_lab_link(study, "absent")
    import_ratings(study, ratings_file([("clip-000.wav", rater, scores()) for rater in "ab"]))
    text = card(study)
    assert "2 raters gave scores: 2 elsewhere." in text
    assert "if they gave a 3 or 4 to at least 15 of the 20 actions for one clip." in text
    assert f"actionvec {version('actionvec')}" in text
    for untrue in ("headphone", "attention", "gold", "faster", "peers", "consented", "prompt"):
        assert untrue not in text


def test_it_tells_of_what_raters_met_even_after_the_checks_are_switched_off():
    study = lab_rated()
    link = make_link(study)
    ApiRater(link).work()
    ApiRater(link).arrive()
    setup.change_study(Actor(study), extra_checks=False, consent="New words", raters_per_clip=2)
    ApiRater(link).work()
    text = card(study)
    for words in [
        "3 raters gave scores: 1 in the lab; 2 by a link. Another 1 began",
        "taken by 1 and passed by 1",
        "A practice clip, followed by the lab's scores, was given to 1 rater.",
        "attention checks in 1 of the 2 finished sets",
        "a “Rate the rest 0” button",
        "after 8 ratings, “extra checks” went from on to off",
        "“raters per clip” went from 3 to 2",
        "“consent form” was edited",
    ]:
        assert words in text
    assert "failed both attention checks" not in text


def test_it_gives_the_threshold_and_does_not_call_a_false_alarm_a_miss():
    study = lab_rated(high_scores_check="off", agreement_threshold=0.3)
    rater = ApiRater(make_link(study))
    for _ in range(2):
        rater.work(dict.fromkeys(list(scores())[:10], 3) | dict(list(scores().items())[10:]))
    rows = [(f"clip-00{n}.wav", "x", scores(calling=n % 2, tapping=4)) for n in range(4)]
    import_ratings(study, ratings_file(rows))
    text = card(study)
    assert "1 for contradicting the lab on gold clips" in text
    assert "less than 0.3," in text
    assert "No rule changed" in text


def test_a_study_from_before_the_record_of_changes_claims_no_constancy(study):
    ApiRater(make_link(study)).work()
    Study.objects.update(rules_recorded_from=timezone.now())
    text = card(study)
    assert "whether its rules changed before" in text
    assert "No rule changed" not in text
    assert "Throughout" not in text


def test_a_prompt_that_changed_before_the_first_rating_is_told_of(study):
    ApiRater(make_link(study)).arrive()
    setup.change_study(Actor(study), prompt="Another")
    assert "after 0 ratings, “prompt” was edited" in card(study)


def test_users_words_stay_text_in_markdown():
    study = make_study(1, prompt="Is it *loud*, _dry_ or [wet](x)?\n# <b>snake_case</b>")
    ApiRater(make_link(study)).work()
    assert r"Is it \*loud\*, \_dry\_ or \[wet\](x)? # \<b\>snake_case\</b\>" in card(study)
