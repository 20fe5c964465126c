"""A task of several scales and a choice, from an import through to every result."""

import csv
import io

import numpy as np
import pytest

from analysis.errors import InputError
from analysis.tasks.checking import check_task
from hits.models import Rater, Rating
from hits.workflows.results import agreement, search
from hits.workflows.studies import copying, importing
from hits.workflows.studies.access import Actor
from support.factories import command, import_ratings, make_study
from tests.hits.researchers import Researcher

pytestmark = pytest.mark.django_db

BLOCKS = [
    {"name": "made", "prompt": "Of what?", "scale": [1, 5], "items": ["wood", "metal"]},
    {"name": "feeling", "prompt": "Nice?", "scale": [-5, 5], "items": ["nice"]},
    {"name": "place", "prompt": "Calm?", "scale": [0, 100], "items": ["calm"]},
    {"name": "what", "prompt": "Which?", "choices": ["rain", "fire", "N/A"]},
]
TASK = check_task({"blocks": BLOCKS, "repeats": 1})
HEADER = "filename,rater,group,wood,metal,nice,calm,what\n"
ROWS = """\
clip-000.wav,ann,young,5,1,-5,10,rain
clip-000.wav,bob,old,4,1,-4,20,rain
clip-000.wav,cyd,young,5,2,-3,60,N/A
clip-001.wav,ann,young,1,5,4,100,fire
clip-001.wav,bob,old,2,5,5,90,fire
clip-001.wav,cyd,young,1,4,3,80,fire
clip-002.wav,ann,young,4,1,-4,15,rain
clip-000.wav,ann,young,4,1,-5,0,rain
clip-001.wav,ann,young,1,5,5,95,fire
"""
CHOICES = ["what: rain", "what: fire", "what: N/A"]


@pytest.fixture
def load(tmp_path):
    def load(study, text, **options):
        (tmp_path / "ratings.csv").write_text(text, "utf-8")
        return import_ratings(study, tmp_path / "ratings.csv", **options)

    return load


@pytest.fixture
def empty():
    return make_study(3, task=TASK)


@pytest.fixture
def study(empty, load):
    load(empty, HEADER + ROWS)
    return empty


def exported(*arguments):
    return list(csv.DictReader(io.StringIO(command("export", *arguments))))


def stored(study):
    ratings = Rating.objects.filter(rater__study=study)
    return sorted(ratings.values_list("clip__filename", "kind", "scores", "rater__group"))


def test_vectors_are_on_each_scale_count_choices_and_leave_out_repeats(study):
    first, _ = exported("study", "vectors")
    assert [float(first[name]) for name in ["wood", "nice", "calm", *CHOICES]] == [
        14,
        -12,
        90,
        2,
        0,
        1,
    ]
    assert list(study.clips.order_by("pk").values_list("accepted", "open_slots")) == [
        (3, 0),
        (3, 0),
        (1, 2),
    ]


def test_means_come_with_standard_errors(study):
    first, _, last = exported("study", "vectors", "--means", "--partial")
    wanted = {"nice": -4, "nice_se": 3**-0.5, "what: rain": 2 / 3, "what: rain_se": 1 / 3, "n": 3}
    assert {name: float(first[name]) for name in wanted} == pytest.approx(wanted)
    assert (last["calm"], last["calm_se"]) == ("15.0", "")


@pytest.mark.parametrize("table", [["ratings", "--repeats"], ["trials"]])
def test_exports_read_back_with_their_groups_and_repeats(study, load, table):
    other = make_study(3, "other", task=TASK)
    load(other, command("export", "study", *table))
    assert stored(other) == stored(study)


def test_ratings_are_exported_as_they_were_answered(study, tmp_path):
    lines = command("export", "study", "ratings").splitlines()
    assert (len(lines), lines[1].split(",")[5:]) == (8, ["5", "1", "-5", "10", "rain", "young"])
    command("export", "study", "ratings", "-o", tmp_path / "r.npz")
    saved = np.load(tmp_path / "r.npz")
    assert (saved["scores"][0].tolist(), saved["what"][2]) == ([5, 1, -5, 10], "N/A")


@pytest.mark.parametrize(
    "cells",
    ["3.0,1,\N{MINUS SIGN}2,55,Rain", "3,1,'-2,55.0, rain", '+3,1,-2 - poor,"55,0",rain'],
)
def test_numbers_are_read_however_they_were_saved(empty, load, cells):
    rows = load(empty, f"{HEADER}clip-000.wav,ann,,{cells}\n")["rows"]
    assert rows[1][-5:] == [3, 1, -2, 55, "rain"]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ("0,1,2,55,rain", "row 2, column 'wood': '0' is not a score from 1 to 5"),
        ("1,1,-6,55,rain", "column 'nice': '-6' is not a score from -5 to 5"),
        ("1,1,2,55.4,rain", "column 'calm': '55.4' is not a score from 0 to 100 .* give --round"),
        ("1,1,2,55,1", "column 'what': '1' is not one of the choices 'rain'"),
    ],
)
def test_an_answer_off_its_scale_is_refused_by_row_and_column(empty, load, cells, message):
    with pytest.raises(InputError, match=message):
        load(empty, f"{HEADER}clip-000.wav,ann,,{cells}\n")


def test_decimals_are_rounded_if_asked(empty, load):
    rows = load(empty, f"{HEADER}clip-000.wav,ann,,2,2,-0.7,55.4,rain\n", round=True)["rows"]
    assert rows[1][-3:] == [-1, 55, "rain"]


def test_a_second_row_needs_a_task_with_repeats_and_a_third_is_refused(empty, load):
    with pytest.raises(InputError, match="row 9, column 'rater': 'ann' has already rated"):
        load(make_study(3, "once", task=check_task({"blocks": BLOCKS})), HEADER + ROWS)
    with pytest.raises(InputError, match=r"row 11.* a second time"):
        load(empty, HEADER + ROWS + ROWS.splitlines()[0])


def test_a_column_that_groups_clips_sets_no_raters_group(empty, load):
    report = load(empty, HEADER + ROWS.replace("001.wav,ann,young", "001.wav,ann,old"))
    assert (report["kept"], set(empty.raters.values_list("group", flat=True))) == (["group"], {""})


def test_undoing_a_correction_brings_back_repeats_and_groups(study, load):
    before = stored(study)
    assert load(study, HEADER + ROWS)["unchanged"] == 7
    mended = load(study, HEADER + ROWS.replace("old", "senior").replace(",95,", ",96,"))
    assert (mended["updated"], len(stored(study))) == (3, 9)
    assert study.raters.get(external_id="bob").group == "senior"
    importing.undo_import(Actor(study), mended["import"])
    assert stored(study) == before


def test_agreement_comes_by_block_and_group_with_test_retest(study):
    report = command("agreement", "study", "--bootstrap", 0, "--json")
    assert {name: block["measure"] for name, block in report["per_block"].items()} == {
        "made": "ordinal_alpha",
        "feeling": "ordinal_alpha",
        "place": "icc",
        "what": "fleiss_kappa",
    }
    sizes = {name: each["counts"]["crowd_ratings"] for name, each in report["per_group"].items()}
    assert (sizes, report["counts"]["crowd_ratings"]) == ({"old": 2, "young": 5}, 7)
    assert report["test_retest"]["pairs"] == 2
    assert report["test_retest"]["per_block"]["what"]["value"] == 1
    assert "ICC(1,1), crowd" in command("agreement", "study", "--bootstrap", 0)


def test_pages_the_api_and_the_card_show_answers_on_their_own_scales(study, monkeypatch):
    monkeypatch.setattr(agreement, "BOOTSTRAP", 10)
    card = command("export", "study", "data-card")
    for sentence in (
        "raters scored nice from -5 to 5",
        "from -15 to 15 for feeling",
        "Their groups were old (1) and young (2).",
        "ICC(1,1) was",
        "Test-retest reliability on 2 second hearings",
    ):
        assert sentence in card
    study.refresh_from_db()
    search.build_index(study)
    owner, clip = Researcher("owner", study), study.clips.earliest("pk").pk

    def listed(path):
        return owner.api("get", path).json()["results"]

    assert listed(f"clips/{clip}/ratings/")[0]["scores"] == {
        "wood": 5,
        "metal": 1,
        "nice": -5,
        "calm": 10,
        "what": "rain",
    }
    assert list(listed("clips/")[0]["vector"].values()) == [14, 4, -12, 90, 2, 0, 1]
    assert listed("clips/?action=nice")[0]["filename"] == "clip-001.wav"
    assert [each["filename"] for each in listed("clips/?action=what: fire")] == ["clip-001.wav"]
    assert listed(f"clips/{clip}/similar/")[0]["filename"] == "clip-002.wav"
    assert '<td class="heat-0">-5</td>' in owner.get(f"clips/{clip}/").text
    assert ">-12</td>" in owner.get("heat-map/").text
    assert "Test-retest reliability" in owner.get("agreement/").text
    assert "Ordinal alpha in the crowd" in " ".join(owner.get("").text.split())


def test_a_copy_keeps_a_score_only_on_an_unchanged_scale(empty, load):
    load(empty, HEADER + ROWS, lab=True)
    task = check_task({"blocks": [BLOCKS[0] | {"scale": [0, 4]}, *BLOCKS[1:]]})
    copied = copying.make_copy(empty, empty.clips.all(), name="copy", task=task)
    first = Rating.objects.filter(rater__study=copied.study).earliest("pk")
    assert list(task.decode(first.scores).values()) == [None, None, -5, 10, "rain"]
    assert (copied.unscored, copied.lab_ratings) == (["wood", "metal"], 7)


def test_the_papers_rule_never_runs_on_another_scale():
    assert not make_study(0, task=TASK, high_scores_check="exclude").runs(Rater.Rule.HIGH_SCORES)
