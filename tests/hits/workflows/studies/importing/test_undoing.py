import pytest
from django.core.files.storage import default_storage
from django.core.management import CommandError

from hits.models import Clip, Rater, Rating
from hits.workflows.studies import audio
from support.factories import (
    ApiRater,
    command,
    import_clips,
    import_ratings,
    make_link,
    make_study,
    write_clips,
)

ANN, BOB = "40000 04000 00400", "30000 03000 00300"


def undo(done, *flags):
    return command("undo_import", "study", done["import"], *(flags or ["--yes"]), "--json")


def state():
    clips = Clip.objects.order_by("pk").values()
    ratings, raters = Rating.objects.order_by("pk").values(), Rater.objects.order_by("pk").values()
    return list(clips), list(ratings), list(raters)


@pytest.mark.parametrize(
    ("named", "options"),
    [
        ({"ann": ANN, "bob": BOB}, {}),
        ({"ann": ANN.replace("4", "2")}, {}),
        ({"ann": ANN, "bob": BOB}, {"lab": True}),
        ({"cy": ANN}, {}),
    ],
    ids=["a repeat", "a newer version", "moved to the lab", "someone else"],
)
def test_undoing_ratings_brings_back_the_very_rows(study, sheet, named, options):
    import_ratings(study, sheet("r.csv", ann=ANN, bob=BOB))
    before = state()
    undo(import_ratings(study, sheet("r.csv", **named), **options))
    assert state() == before


def test_undoing_an_older_import_leaves_what_a_newer_one_said(study, sheet):
    first = import_ratings(study, sheet("r.csv", ann=ANN, bob=BOB))
    second = import_ratings(study, sheet("ann.csv", ann=ANN))
    undone = undo(first)
    assert (undone["removed"], undone["kept"]) == (3, 3)
    assert list(study.raters.values_list("external_id", flat=True)) == ["ann"]
    undo(second)
    assert state()[1:] == ([], [])


def test_undoing_the_middle_of_three_versions_counts_nothing_twice(study, sheet):
    file = sheet("r.csv", ann=ANN)
    _, moved, _ = (import_ratings(study, file, lab=lab) for lab in (False, True, True))
    undo(moved)
    assert (Rating.objects.crowd().count(), Rating.objects.lab().count()) == (0, 3)


def test_undoing_metadata_in_any_order_gives_what_the_rest_said(empty, write):
    first, second, third = (
        import_clips(empty, None, write(f"{n}.csv", *lines))
        for n, lines in enumerate(
            [
                ("filename,class,fold", "a.wav,dog,1", "b.wav,hen,1"),
                ("filename,class,place", "A.wav,cat,Lyon"),
                ("filename,fold", "a,3"),
            ]
        )
    )
    values = empty.clips.values_list("filename", "category", "fold", "details")
    undo(first)
    assert list(values.all()) == [("A.wav", "cat", 3, {"place": "Lyon"})]
    undo(second)
    assert list(values.all()) == [("a", "", 3, None)]
    undo(third)
    assert not values.all()


def test_undo_says_first_what_depends_on_the_clips(
    db, tmp_path, django_capture_on_commit_callbacks
):
    study = make_study(clips=0)
    done = import_clips(study, write_clips(tmp_path, 2, ms=210))
    ApiRater(make_link(study)).work()
    name, before = audio.original_name(study.clips.first().digest), state()
    assert undo(done, "--dry-run")["dependent_ratings"] == 2
    with pytest.raises(CommandError, match=r"2 ratings that raters gave here.*--yes"):
        command("undo_import", "study", done["import"])
    assert state() == before
    with django_capture_on_commit_callbacks(execute=True):
        undo(done)
    assert (state()[:2], default_storage.exists(name)) == (([], []), False)


def test_an_import_is_undone_once_and_only_in_its_own_study(study):
    (listed,) = command("undo_import", "study", "--json")
    with pytest.raises(CommandError, match="has no import"):
        command("undo_import", make_study(0, "other").name, listed["import"], "--yes")
    undo(listed)
    with pytest.raises(CommandError, match="undone already"):
        undo(listed)
