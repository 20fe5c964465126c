import shutil

import pytest

from analysis.errors import InputError
from hits.models import Clip, Rater, Rating
from hits.workflows.studies import audio
from support.factories import (
    ALL_HIGH,
    command,
    import_clips,
    import_ratings,
    make_study,
    ratings_file,
    scores,
    write_clips,
)

pytestmark = pytest.mark.django_db


def counts(done):
    return tuple(done.values())


@pytest.fixture
def empty():
    return make_study(clips=0)


@pytest.fixture
def folder(tmp_path):
    return write_clips(tmp_path / "audio", 3)


@pytest.fixture
def metadata(tmp_path):
    def write(*lines):
        path = tmp_path / "meta.csv"
        path.write_text("\n".join(["filename,fold,category", *lines]))
        return path

    return write


def test_originals_are_kept_and_a_repeat_changes_nothing(empty, folder):
    assert counts(import_clips(empty, folder)) == (3, 0, 0, 0)
    assert counts(import_clips(empty, folder)) == (0, 0, 3, 0)
    with audio.open_original(empty.clips.get(filename="clip-001.wav").digest) as original:
        assert original.read() == (folder / "clip-001.wav").read_bytes()


def test_one_bad_file_stops_the_whole_import(empty, folder):
    (folder / "broken.wav").write_text("not audio")
    with pytest.raises(InputError, match=r"broken\.wav"):
        import_clips(empty, folder)
    assert not Clip.objects.exists()


def test_audio_left_half_written_by_a_killed_import_is_written_again(empty, folder, settings):
    import_clips(make_study(clips=0, name="other"), folder)
    playable = settings.HOME / "media" / audio.playable_name(Clip.objects.first().digest)
    whole = playable.read_bytes()
    playable.write_bytes(whole[:100])
    import_clips(empty, folder)
    assert playable.read_bytes() == whole


def test_a_clip_cannot_be_swapped_for_another_sound(empty, folder):
    import_clips(empty, folder)
    shutil.copy(folder / "clip-000.wav", folder / "clip-001.wav")
    with pytest.raises(InputError, match=r"clip-001\.wav.*different sound"):
        import_clips(empty, folder)


@pytest.mark.parametrize("written", ["clip-001.wav", "CLIP-001.WAV", "clip-001", r"x\clip-001.wav"])
@pytest.mark.parametrize("order", [("both",), ("audio", "metadata"), ("metadata", "audio")])
def test_audio_and_metadata_meet_in_any_order(empty, folder, metadata, written, order):
    file = metadata(f"{written},2,dog")
    steps = {"both": (folder, file), "audio": (folder, None), "metadata": (None, file)}
    for step in order:
        import_clips(empty, *steps[step])
    clip = empty.clips.get(category="dog")
    assert (clip.fold, clip.duration_ms, clip.open_slots) == (2, 200, 3)
    assert empty.clips.count() == (1 if order == ("both",) else 3)


def test_clips_without_audio_are_not_dealt(empty, metadata):
    import_clips(empty, None, metadata("a.wav,1,dog"))
    assert empty.clips.get().open_slots == 0


def test_a_listed_file_that_is_missing_is_named_with_its_row(empty, folder, metadata):
    file = metadata("clip-000.wav,1,dog", "gone.wav,1,cat")
    with pytest.raises(InputError, match=r"row 3, column filename.*gone\.wav"):
        import_clips(empty, folder, file)
    assert counts(import_clips(empty, folder, file, skip_missing=True)) == (1, 0, 0, 2)


def test_files_of_one_name_in_two_folders_are_two_clips(empty, tmp_path):
    write_clips(tmp_path / "dog", 1)
    write_clips(tmp_path / "cat", 1, ms=300)
    import_clips(empty, tmp_path)
    assert {clip.filename for clip in empty.clips.all()} == {"cat/clip-000.wav", "dog/clip-000.wav"}
    with pytest.raises(InputError, match="could be cat/"):
        import_ratings(empty, ratings_file([("clip-000.wav", "a", scores())]))


def test_a_second_folder_with_the_same_file_names_adds_clips(empty, tmp_path):
    for kind in ("dog", "cat"):
        write_clips(tmp_path / "first" / kind, 1)
    for kind in ("cow", "hen"):
        write_clips(tmp_path / "second" / kind, 1, ms=300)
    import_clips(empty, tmp_path / "first")
    assert import_clips(empty, tmp_path / "second")["added"] == 2


def test_ratings_for_an_unknown_clip_store_nothing():
    rows = [("clip-000.wav", "a", scores()), ("typo.wav", "a", scores())]
    with pytest.raises(InputError, match=r"Row 3, column filename.*typo\.wav"):
        import_ratings(make_study(), ratings_file(rows))
    assert not Rater.objects.exists()


def test_a_named_rating_may_be_repeated_but_not_contradicted():
    study, rows = make_study(), [("clip-000.wav", "a", scores())]
    assert import_ratings(study, ratings_file(rows))["added"] == 1
    assert import_ratings(study, ratings_file(rows))["added"] == 0
    with pytest.raises(InputError, match="already has a different rating"):
        import_ratings(study, ratings_file([("clip-000.wav", "a", scores(ringing=1))]))
    assert study.clips.get(filename="clip-000.wav").open_slots == 2


def unnamed(*values):
    return ratings_file(
        [(f"clip-00{n}.wav", None, scores(tapping=v)) for n, v in enumerate(values)]
    )


@pytest.mark.parametrize(
    ("second", "added"),
    [((1, 2, 3, 4), 0), ((1, 2), 0), ((1, 2, 3, 4, 1), 1), ((1, 3, 4, 1), 4)],
    ids=["the same", "a part", "longer", "other people, one of whom agrees"],
)
def test_an_earlier_import_without_raters_is_recognised_as_a_whole(second, added):
    study = make_study()
    import_ratings(study, unnamed(1, 2, 3, 4))
    assert import_ratings(study, unnamed(*second))["added"] == added
    assert Rating.objects.count() == Rater.objects.count() == 4 + added


def test_a_corrected_file_without_raters_is_not_counted_twice():
    study = make_study()
    import_ratings(study, unnamed(1, 2, 3, 4))
    with pytest.raises(InputError, match="3 rows, but not all, repeat"):
        import_ratings(study, unnamed(1, 2, 3, 0))


def test_an_export_moves_to_another_study_with_its_sides_and_exclusions(tmp_path):
    study, copy = make_study(), make_study(name="copy")
    import_ratings(study, ratings_file([("clip-000.wav", "l", scores())]), lab=True)
    rows = [("clip-000.wav", "a", scores()), ("clip-000.wav", "b", ALL_HIGH)]
    import_ratings(study, ratings_file(rows))
    command("export", "study", "ratings", "--unscreened", "-o", tmp_path / "all.csv")
    assert counts(import_ratings(copy, tmp_path / "all.csv")) == (2, 0, 1)
    assert counts(import_ratings(copy, tmp_path / "all.csv", lab=True)) == (1, 0, 2)
    assert copy.clips.get(filename="clip-000.wav").accepted == 1


def test_a_studys_own_export_is_not_counted_twice(tmp_path):
    study = make_study()
    import_ratings(study, ratings_file([("clip-000.wav", "ann", scores())]))
    command("export", "study", "ratings", "-o", tmp_path / "own.csv")
    with pytest.raises(InputError, match="would count twice"):
        import_ratings(study, tmp_path / "own.csv")
    assert Rating.objects.count() == 1


def test_simulated_ratings_cannot_enter_a_real_study(tmp_path):
    rehearsal = make_study(name="rehearsal", simulated=True)
    import_ratings(rehearsal, ratings_file([("clip-000.wav", "a", scores())]))
    rehearsal.raters.update(simulated=True)
    command("export", "rehearsal", "ratings", "-o", tmp_path / "simulated.csv")
    with pytest.raises(InputError, match="simulated"):
        import_ratings(make_study(), tmp_path / "simulated.csv")
