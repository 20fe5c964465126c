"""A study whose every sound is in both of its folds, under arbitrary classes."""

import numpy as np
import pytest

from analysis.audio.wav import wav_bytes
from hits.models import Study
from support.factories import command
from tests.hits.researchers import Researcher

pytestmark = pytest.mark.django_db
WARNING = "24 clips are byte-identical to a clip in a different fold, such as 0a.wav = 0b.wav."


@pytest.fixture
def study(tmp_path):
    (sounds := tmp_path / "sounds").mkdir()
    rows = ["filename,label,fold"]
    for number, noise in enumerate(np.random.default_rng(0).normal(0, 0.1, (12, 2000))):
        for fold, name in enumerate([f"{number}a.wav", f"{number}b.wav"], start=1):
            (sounds / name).write_bytes(wav_bytes(noise, 8000))
            rows.append(f"{name},{'xy'[number % 2]},{fold}")
    (tmp_path / "clips.csv").write_text("\n".join(rows))
    command("create_study", "study")
    command("import_clips", "study", sounds, "--metadata", tmp_path / "clips.csv")
    return Study.objects.get()


def test_every_door_says_so_and_gives_both_accuracies(study):
    researcher = Researcher("ada", study)
    job = researcher.finish(researcher.api("post", "benchmarks/", features=["logmel"]))
    (row,), (warning,) = job["result"]["results"], job["result"]["warnings"]
    both = row["accuracy"], row["accuracy_without_copies"]
    assert both[0] > 0.8
    assert both[1] == pytest.approx(0.5, abs=0.26)
    assert warning.startswith(WARNING)

    printed = command("benchmark", "study", "--features", "logmel")
    assert WARNING in printed
    assert printed.splitlines()[1].split()[2:4] == [f"{each:.2%}" for each in both]

    page = researcher.get(f"jobs/{job['id']}/").text
    assert WARNING in page
    assert f"{both[1]:.1%}" in page.partition("without copies</dt>")[2]
