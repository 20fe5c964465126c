"""A background task that fails says so, to Celery and in the console."""

import pytest

from analysis.errors import InputError
from hits import tasks
from hits.workflows.collecting import leases
from hits.workflows.screening import review
from support.factories import command, import_ratings, make_study, ratings_file, scores


def test_one_studys_failure_shows_there_and_stops_no_other(study, owner, monkeypatch):
    other, real = make_study(name="other"), review.review_study

    def failing(each):
        if each == study:
            raise InputError("The rules make no sense.")
        real(each)

    with monkeypatch.context() as patch:
        patch.setattr(review, "review_study", failing)
        assert tasks.review_studies.apply().failed()
    other.refresh_from_db()
    assert other.reviewed_revision == other.revision
    assert not other.task_failures.exists()
    assert "“review studies” failed, and is being tried again. The rules make" in owner.get().text

    assert tasks.review_studies.apply().successful()
    assert "failed" not in owner.get().text


def test_a_task_that_fails_as_a_whole_shows_in_every_study(owner, monkeypatch):
    monkeypatch.setattr(leases, "expire", lambda: 1 / 0)
    assert tasks.expire_leases.apply().failed()
    assert "“expire leases” failed" in owner.api("get", "progress/").json()["warnings"][-1]


@pytest.mark.parametrize("threshold", [-1, -0.2, 0.1, 0.9, 1])
def test_every_threshold_that_is_accepted_can_be_used(db, threshold):
    study = make_study(extra_checks=True)
    rows = [(f"clip-00{n}.wav", rater, scores()) for n in range(6) for rater in "abc"]
    import_ratings(study, ratings_file(rows))
    command("change_study", "study", f"--agreement-threshold={threshold}")
    assert tasks.review_studies.apply().successful()
    tried = command("review", "study", "--dry-run", "--json")["thresholds"]
    assert threshold in [row["threshold"] for row in tried if row["current"]]
    assert command("agreement", "study", "--bootstrap", 0, "--json")["counts"]
