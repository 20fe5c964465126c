import shutil

import pytest
from django.core.management import CommandError

from analysis.errors import InputError
from hits.models import Rater, Rating
from support.factories import (
    ALL_HIGH,
    command,
    import_ratings,
    make_study,
    ratings_file,
    scores,
)
from tests.hits.researchers import all_rows

ANN = "40000 04000 00400 00040 00004 40000 04000 00400 00040 00004"
BOB = "40000 04000 00400 00040 00004 40000 04000 00300 01040 00003"
CY = "30000 04000 00400 00040 00004 40000 04000 00400 00030 10004"
FIXED = ANN.replace("00400", "00200", 1)
HEADER = "tapping,ringing,dripping,scraping,rolling"


def counts(done):
    return done["added"], done["updated"], done["removed"], done["unchanged"]


def stored(side="crowd"):
    return sorted(getattr(Rating.objects, side)().values_list("scores", flat=True))


def every(*sheets):
    return sorted(" ".join(sheets).split())


def test_ratings_for_an_unknown_clip_store_nothing(study, write):
    file = write("r.csv", f"filename,{HEADER}", "0.wav,0,0,0,0,4", "typo.wav,0,0,0,0,4")
    with pytest.raises(InputError, match=r"Row 3, column filename.*typo\.wav"):
        import_ratings(study, file)
    assert not Rater.objects.exists()


def test_a_dry_run_reports_the_same_and_stores_nothing(study, write):
    file = write("r.csv", f"who,filename,{HEADER}", "ann,0.wav,0,0,0,0,4")
    arguments, before = (
        ["import_ratings", "study", "--column", "rater=who", file, "--json"],
        all_rows(but=["SecretKey"]),
    )
    foreseen = command(*arguments, "--dry-run")
    assert all_rows(but=["SecretKey"]) == before
    assert command(*arguments) == foreseen | {"import": Rating.objects.get().imported_by_id}
    assert foreseen["columns"] == {"filename": "filename", "rater": "who"}
    assert foreseen["rows"][1] == ["0.wav", "ann", "accepted", 0, 0, 0, 0, 4]


@pytest.mark.parametrize("name", ["r.csv", "corrected.csv"])
def test_a_corrected_file_replaces_the_scores(study, sheet, name):
    import_ratings(study, sheet("r.csv", ann=ANN, bob=BOB))
    assert counts(import_ratings(study, sheet(name, ann=FIXED, bob=BOB))) == (0, 1, 0, 19)
    assert stored() == every(FIXED, BOB)


def test_a_newer_version_loses_the_rows_that_it_lacks(study, sheet):
    import_ratings(study, sheet("r.csv", ann=ANN, bob=BOB, bbo=CY))
    assert counts(import_ratings(study, sheet("r.csv", ann=ANN, bob=BOB, cy=CY))) == (10, 0, 10, 20)
    assert sorted(study.raters.values_list("external_id", flat=True)) == ["ann", "bob", "cy"]


def test_a_part_of_a_file_under_another_name_removes_nothing(study, sheet):
    import_ratings(study, sheet("r.csv", ann=ANN, bob=BOB))
    done = import_ratings(study, sheet("ann.csv", ann=ANN))
    assert (counts(done), "Keeps 10 ratings" in done["warnings"][0]) == ((0, 0, 0, 10), True)


def test_a_later_rejection_is_taken_over(study, write):
    def batch(name, status):
        answers = ",".join(f"Answer.{action}" for action in HEADER.split(","))
        row = "https://bucket.example.org/clips/0.wav,0,4,0,0,0"
        header = f"HITId,WorkerId,AssignmentStatus,Input.audio_url,{answers}"
        return write(name, header, f"h,W1,Submitted,{row}", f"h,W2,{status},{row}")

    import_ratings(study, batch("first.csv", "Submitted"))
    assert counts(import_ratings(study, batch("reviewed.csv", "Rejected"))) == (0, 1, 0, 1)
    exported = command("export", "study", "ratings", "--unscreened", "--json")
    assert [row["status"] for row in exported] == ["accepted", "excluded"]


def test_two_sites_that_both_have_a_p1_are_asked_about(study, sheet):
    import_ratings(study, sheet("paris.csv", P1=ANN))
    other = sheet("lyon.csv", P1=" ".join(reversed(BOB.split())))
    with pytest.raises(InputError, match="--overlap add"):
        import_ratings(study, other)
    assert counts(import_ratings(study, other, overlap="add")) == (10, 0, 0, 0)
    assert counts(import_ratings(study, other)) == (0, 0, 0, 10)
    assert (stored(), study.raters.count()) == (every(ANN, BOB), 2)


@pytest.mark.parametrize("named", [True, False])
def test_a_file_is_never_both_the_crowds_and_the_labs(study, sheet, named):
    file = sheet("r.csv", ann=ANN, bob=BOB) if named else sheet("r.csv", ANN, BOB)
    import_ratings(study, file)
    assert counts(import_ratings(study, file, lab=True)) == (0, 20, 0, 0)
    with pytest.raises(InputError, match="give --lab"):
        import_ratings(study, file)
    assert (stored(), stored("lab")) == ([], every(ANN, BOB))
    assert not study.clips.filter(accepted__gt=0).exists()


def test_the_labs_rater_1_is_not_the_crowds(study, sheet):
    import_ratings(study, sheet("crowd.csv", r1=ANN))
    import_ratings(study, sheet("lab.csv", r1=" ".join(reversed(BOB.split()))), lab=True)
    assert (stored(), stored("lab")) == (every(ANN), every(BOB))


@pytest.mark.parametrize("order", [1, -1])
def test_the_same_rows_with_and_without_raters_count_once(study, sheet, order):
    for file in [sheet("plain.csv", ANN, BOB), sheet("named.csv", ann=ANN, bob=BOB)][::order]:
        import_ratings(study, file)
    assert stored() == every(ANN, BOB)
    assert sorted(study.raters.values_list("external_id", flat=True)) == ["ann", "bob"]


@pytest.mark.parametrize("name", ["{}.csv", "{}/ratings.csv"])
def test_different_peoples_sheets_all_count(study, sheet, name):
    for person, given in {"ann": ANN, "bob": BOB, "cy": CY}.items():
        assert import_ratings(study, sheet(name.format(person), given))["added"] == 10
    assert counts(import_ratings(study, sheet(name.format("bob"), BOB))) == (0, 0, 0, 10)
    assert stored() == every(ANN, BOB, CY)


@pytest.mark.parametrize("second", [ANN, FIXED], ids=["the same", "nearly"])
def test_a_sheet_that_could_be_a_copy_or_another_persons_is_asked_about(study, sheet, second):
    import_ratings(study, sheet("ann.csv", ANN))
    with pytest.raises(InputError, match="--overlap"):
        import_ratings(study, sheet("bob.csv", second))
    import_ratings(study, sheet("bob.csv", second), overlap="add", rater="bob")
    assert stored() == every(ANN, second)
    assert Rating.objects.filter(rater__external_id="bob").count() == 10


@pytest.mark.parametrize(
    ("newer", "expected"),
    [(ANN, (0, 0, 0, 10)), (FIXED, (0, 1, 0, 9)), (f"{ANN} 40000", (1, 0, 0, 10))],
)
def test_a_newer_version_of_a_file_without_raters_replaces_it(study, sheet, newer, expected):
    import_ratings(study, sheet("r.csv", ANN))
    assert counts(import_ratings(study, sheet("r.csv", newer))) == expected
    assert stored() == every(newer)


def test_sheets_joined_into_one_file_count_once(study, sheet):
    for person, given in {"ann": ANN, "bob": BOB}.items():
        import_ratings(study, sheet(f"{person}.csv", given))
    done = import_ratings(study, sheet("all.csv", ANN, BOB, CY), overlap="merge")
    assert (counts(done), stored()) == ((10, 0, 0, 20), every(ANN, BOB, CY))


def test_a_longer_sheets_new_row_is_not_taken_for_someone_elses(study, sheet):
    import_ratings(study, sheet("bob.csv", f"{BOB} 40000"))
    import_ratings(study, sheet("ann.csv", ANN))
    assert counts(import_ratings(study, sheet("ann.csv", f"{ANN} 40000"))) == (1, 0, 0, 10)


def test_a_wholly_different_version_is_not_averaged_with_the_first(study, sheet):
    import_ratings(study, sheet("ann.csv", ANN))
    file = sheet("ann_v2.csv", ANN.replace("4", "3"))
    with pytest.raises(InputError, match="--overlap replace"):
        import_ratings(study, file)
    assert counts(import_ratings(study, file, overlap="replace")) == (0, 10, 0, 0)


@pytest.mark.parametrize(("count", "added"), [(4, 0), (3, 0), (5, 1)])
def test_a_copy_a_part_or_a_longer_version_is_known_under_any_name(db, count, added):
    def unnamed(count):
        return ratings_file([(f"clip-00{n}.wav", None, scores(tapping=n)) for n in range(count)])

    import_ratings(study := make_study(), unnamed(4))
    (file := unnamed(count)).name = "other.csv"
    assert import_ratings(study, file)["added"] == added
    assert Rating.objects.count() == 4 + added


@pytest.mark.parametrize("column", ["rater", "filename2"])
def test_ratings_of_no_import_are_not_changed_by_a_repeat(study, write, tmp_path, column):
    file = write("r.csv", f"filename,{column},rt_ms,{HEADER}", "0.wav,ann,812,0,0,0,0,4")
    import_ratings(study, file)
    Rating.objects.update(imported_by=None, details=None)
    assert counts(import_ratings(study, shutil.copy(file, tmp_path / "s.csv"))) == (0, 0, 0, 1)
    assert Rating.objects.get().details is None


def test_a_column_that_looks_like_the_raters_is_asked_about(study, write):
    rows = [f"{clip}.wav,{who},0,0,0,0,4" for who in range(4) for clip in range(2)]
    file = write("r.csv", f"filename,Versuchsperson,{HEADER}", *rows)
    with pytest.raises(InputError, match="--column 'rater=Versuchsperson'"):
        import_ratings(study, file)
    import_ratings(study, file, column=["rater=Versuchsperson"])
    assert study.raters.count() == 4


def test_an_id_in_a_file_and_on_prolific_is_one_rater(prolific):
    prolific.launch(clips=3)
    study, rows = prolific.study, [(f"clip-00{n}.wav", "A5F3C9", scores()) for n in range(3)]
    import_ratings(study, ratings_file(rows[:1]))
    assert len(prolific.complete(name="A5F3C9").assignment["clips"]) == 2
    assert import_ratings(study, ratings_file(rows))["skipped"] == 2
    assert (study.raters.count(), Rating.objects.count()) == (1, 3)


def test_codes_from_one_are_asked_about(study, write):
    rows = [f"R_{n},0.wav,1,4,1,1,1" for n in range(3)]
    file = write("q.csv", f"ResponseId,filename,{HEADER}", *rows)
    with pytest.raises(InputError, match="--lowest-score 1"):
        import_ratings(study, file)
    import_ratings(study, file, lowest_score="1")
    (vector,) = command("export", "study", "vectors", "--json")
    assert [vector[action] for action in HEADER.split(",")] == [0, 9, 0, 0, 0]


def test_a_pilots_shorter_list_invents_no_score(study, write):
    file = write("pilot.csv", "filename,rater,ringing,hissing,tapping", "0.wav,ann,4,2,0")
    with pytest.raises(InputError, match="--unscored"):
        import_ratings(study, file)
    import_ratings(study, file, lab=True)
    assert list(Rating.objects.values_list("scores", "details")) == [("04---", {"hissing": "2"})]


def test_an_export_moves_to_another_study_with_its_sides_and_exclusions(db, tmp_path):
    study, copy = make_study(), make_study(name="copy")
    import_ratings(study, ratings_file([("clip-000.wav", "l", scores())]), lab=True)
    rows = [("clip-000.wav", "a", scores()), ("clip-000.wav", "b", ALL_HIGH)]
    import_ratings(study, ratings_file(rows))
    command("export", "study", "ratings", "--unscreened", "-o", file := tmp_path / "all.csv")
    crowd, lab = import_ratings(copy, file), import_ratings(copy, file, lab=True)
    assert [(done["added"], done["other_side"]) for done in (crowd, lab)] == [(2, 1), (1, 2)]
    assert copy.clips.get(filename="clip-000.wav").accepted == 1


def test_a_studys_own_export_is_not_counted_twice(study, sheet, tmp_path):
    import_ratings(study, sheet("r.csv", ann=ANN))
    command("export", "study", "ratings", "-o", tmp_path / "own.csv")
    with pytest.raises(InputError, match="would count twice"):
        import_ratings(study, tmp_path / "own.csv")


def test_an_export_does_not_double_the_lab_ratings_of_a_copy(study, sheet, tmp_path):
    import_ratings(study, sheet("r.csv", ann=ANN), lab=True)
    command("export", "study", "ratings", "-o", tmp_path / "own.csv")
    command("copy_study", "study", "copy")
    with pytest.raises(CommandError, match="could be the same ratings"):
        command("import_ratings", "copy", tmp_path / "own.csv", "--lab")


def test_simulated_ratings_cannot_enter_a_real_study(db, tmp_path):
    rehearsal = make_study(name="rehearsal", simulated=True)
    import_ratings(rehearsal, ratings_file([("clip-000.wav", "a", scores())]))
    rehearsal.raters.update(simulated=True)
    command("export", "rehearsal", "ratings", "-o", tmp_path / "simulated.csv")
    with pytest.raises(InputError, match="simulated"):
        import_ratings(make_study(), tmp_path / "simulated.csv")
