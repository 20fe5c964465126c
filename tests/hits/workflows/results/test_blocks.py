"""Benchmarks and predictors on a task of several scales. The ratings are made up."""

import pytest
from django.core.management import CommandError

from analysis.tasks.checking import check_task
from support.factories import command, import_clips, import_ratings, make_study, write_clips
from tests.hits.researchers import Researcher

pytestmark = pytest.mark.django_db

BLOCKS = [
    {"name": "actions", "prompt": "?", "scale": [0, 1000], "items": ["tapping"]},
    {"name": "materials", "prompt": "?", "choices": ["wood", "metal"]},
    {"name": "feeling", "prompt": "?", "scale": [-5, 5], "items": ["nice"]},
]


@pytest.fixture
def study(tmp_path):
    """Four classes: tapped or not, of wood or metal. Every sound is about as unpleasant."""
    study = make_study(20, task=check_task({"blocks": BLOCKS}), raters_per_clip=2)
    clips = [(f"clip-{n:03}.wav", n // 10, n // 5 % 2, n % 5) for n in range(20)]
    tables = {
        "clips.csv": ["filename,category,fold"]
        + [f"{name},{tapped}{metal},{fold}" for name, tapped, metal, fold in clips],
        "ratings.csv": ["filename,rater,tapping,materials,nice"]
        + [
            f"{name},{rater},{900 * tapped + 50},{BLOCKS[1]['choices'][metal]},{-4 + rater}"
            for name, tapped, metal, _ in clips
            for rater in range(2)
        ],
    }
    for name, lines in tables.items():
        (tmp_path / name).write_text("\n".join(lines))
    import_clips(study, metadata=tmp_path / "clips.csv")
    import_ratings(study, tmp_path / "ratings.csv")
    return study


def test_a_benchmark_says_what_each_block_adds(study):
    found = command(
        "benchmark", "study", "--features", "av", "--compare-blocks", "actions", "--json"
    )
    assert found["results"][0]["accuracy"] == 1
    keys = ("blocks", "alone", "before", "after", "gain")
    assert [[row[key] for key in keys] for row in found["block_gains"]] == [
        [["materials"], 0.5, 0.5, 1, 0.5],
        [["feeling"], 0.25, 0.5, 0.5, 0],
        [["materials", "feeling"], 0.5, 0.5, 1, 0.5],
    ]
    assert found["block_gains"][0]["interval"][0] > 0
    with pytest.raises(CommandError, match="Choose actions, materials or feeling"):
        command("benchmark", "study", "--compare-blocks", "action")


def test_the_console_and_its_report_compare_blocks(study):
    owner = Researcher("owner", study)
    assert '<option value="materials">' in owner.get("benchmarks/").text
    job = owner.finish(owner.api("post", "benchmarks/", features=["av"], compare_blocks="actions"))
    assert "+50.0" in owner.get(f"jobs/{job['id']}/").text
    report = owner.get(f"benchmarks/{job['id']}/report/").text
    assert "What each block adds to “actions”" in report


def test_predicted_and_assisted_vectors_are_on_the_studys_scales(study, tmp_path):
    model = tmp_path / "model.safetensors"
    command("train_predictor", "study", "-o", model, "--encoder", "logmel")
    first, *_, last = command("predict", model, write_clips(tmp_path / "new", 20), "--json")
    assert first["nice"] == pytest.approx(-7, abs=1.5)
    assert 0 <= first["tapping"] < 1000 < last["tapping"] <= 2000
    assert 0 <= last["materials: metal"] <= 2
    assert "nice" not in last["description"]
    assisted = command("export", "study", "assisted", "--encoder", "logmel", "--json")
    assert assisted[0]["assisted_nice"] == pytest.approx(-7, abs=0.5)
