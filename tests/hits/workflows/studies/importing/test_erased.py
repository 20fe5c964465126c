import pytest
from django.db import connection

from hits.models import Rating
from hits.workflows.operations import erasure
from hits.workflows.studies.access import Actor
from support.factories import command, import_ratings
from tests.hits.researchers import Researcher, all_rows

ANN, BOB = "40000 04000 00400", "30000 03000 00300"


def erase(study, **who):
    erasure.erase(Actor(study), study.raters.get(**who))


def test_neither_an_old_file_nor_an_undo_brings_an_erased_rater_back(study, sheet):
    file = sheet("WITHDRAWN and bob.csv", WITHDRAWN=ANN, bob=BOB)
    import_ratings(study, file)
    moved = import_ratings(study, file, lab=True)
    erase(study, external_id="WITHDRAWN")
    assert "WITHDRAWN" not in str(all_rows())
    command("undo_import", "study", moved["import"], "--yes")
    again = import_ratings(study, sheet("old.csv", WITHDRAWN=ANN, bob=BOB))
    assert (again["added"], again["skipped"], again["unchanged"]) == (0, 3, 3)
    assert list(study.raters.values_list("external_id", flat=True)) == ["bob"]


def test_an_erased_row_without_a_rater_stays_out_too(study, sheet):
    import_ratings(study, file := sheet("r.csv", ANN, BOB))
    erase(study, ratings__scores="04000")
    assert (import_ratings(study, file)["skipped"], Rating.objects.count()) == (1, 5)


def test_someone_else_with_the_same_id_keeps_their_ratings(study, sheet):
    import_ratings(study, sheet("crowd.csv", P1=ANN))
    import_ratings(study, file := sheet("lab.csv", P1=BOB, P2=BOB), lab=True)
    erase(study, route="imported")
    assert import_ratings(study, file, lab=True)["unchanged"] == Rating.objects.count() == 6


def test_a_predictor_goes_with_the_vectors_that_it_holds(study, sheet):
    import_ratings(study, sheet("r.csv", ann=ANN))
    for kind in ("predictor", "benchmark"):
        study.jobs.create(kind=kind, state="done", revision=0)
    erase(study, external_id="ann")
    assert study.jobs.get().kind == "benchmark"


@pytest.mark.django_db(transaction=True)
def test_the_id_leaves_sqlites_files_at_once(study, sheet, tmp_path):
    if connection.vendor != "sqlite":
        return

    def on_disk():
        path = tmp_path / connection.settings_dict["NAME"]
        return any(b"WITHDRAWN" in file.read_bytes() for file in path.parent.glob(f"{path.name}*"))

    import_ratings(study, sheet("r.csv", WITHDRAWN=ANN, bob=BOB))
    assert on_disk()
    erase(study, external_id="WITHDRAWN")
    assert not on_disk()


@pytest.mark.parametrize("door", ["command", "api", "console"])
def test_someone_whose_ratings_were_all_replaced_can_be_erased(study, sheet, door):
    import_ratings(study, sheet("r.csv", WITHDRAWN=ANN, bob=BOB))
    newer = import_ratings(study, sheet("r.csv", bob=BOB), overlap="replace")
    assert (study.raters.count(), "WITHDRAWN" in str(all_rows())) == (1, True)
    owner = Researcher("owner", study)
    assert owner.api("post", "raters/erase/", name="bob").status_code == 400
    if door == "command":
        command("erase", "study", "WITHDRAWN", "--yes")
    elif door == "api":
        assert owner.api("post", "raters/erase/", name="WITHDRAWN").status_code == 204
    else:
        assert "raters/erase/" in owner.get("raters/", name="WITHDRAWN").text
        owner.post("raters/erase/", name="WITHDRAWN")
    assert "WITHDRAWN" not in str(all_rows())
    command("undo_import", "study", newer["import"], "--yes")
    assert (study.raters.get().external_id, Rating.objects.count()) == ("bob", 3)
