import base64
import json
import re
from dataclasses import replace
from xml.etree import ElementTree

import pandas as pd
import pytest

from analysis.errors import InputError
from analysis.sec.experiments.accuracy import benchmark
from analysis.sec.report import write_report
from tests.analysis.sec.sounds import copied_study, study

NAMES = {"bell": "<script>alert(1)</script>", "knock": "=1+$\\frac$", "wind": "風"}


@pytest.fixture(scope="module")
def folder(tmp_path_factory, cache):
    dataset = replace(study(), clips=study().clips.replace({"category": NAMES}), name=NAMES["bell"])
    folder = tmp_path_factory.mktemp("report")
    write_report(benchmark(dataset, encoder="logmel", cache=cache), folder)
    return folder


def test_the_page_has_no_script_and_asks_for_nothing(folder):
    page = (folder / "report.html").read_text("utf-8")
    assert "<script" not in page
    assert "&lt;script&gt;" in page
    assert set(re.findall(r'(?:src|href)="(\w+):?', page)) == {"data"}


def test_figures_show_class_names_as_they_are(folder):
    images = re.findall(r'src="[^"]+base64,([^"]+)"', (folder / "report.html").read_text("utf-8"))
    texts = [set(ElementTree.fromstring(base64.b64decode(image)).itertext()) for image in images]
    assert len(images) == 6
    assert sum(set(NAMES.values()) <= text for text in texts) == 3


def test_each_figure_is_also_files_with_its_numbers(folder):
    page = (folder / "report.html").read_text("utf-8")
    offered = re.findall(r'base64,([^"]+)" download="([^"]+)"', page)
    files = {path.name: path.read_bytes() for path in (folder / "figures").iterdir()}
    assert {name: base64.b64decode(content) for content, name in offered} == files
    assert len(files) == 18
    assert files["profiles.pdf"].startswith(b"%PDF")
    shares = pd.read_csv(folder / "figures/confusion-av.csv", index_col="Class")
    assert shares.sum(axis=1).tolist() == pytest.approx([100] * len(shares))


def test_the_tables_agree_with_the_json_and_hold_no_formula(folder):
    summary = json.loads((folder / "results.json").read_text())
    predictions = pd.read_csv(folder / "predictions.csv")
    right = (predictions["av svm"] == predictions["category"]).mean()
    assert right == summary["results"][0]["accuracy"]
    assert pd.read_csv(folder / "results.csv")["accuracy"][0] == pytest.approx(right)
    assert not predictions["category"].str.startswith("=").any()


def test_a_study_with_other_actions_gets_the_papers_findings(folder):
    found = json.loads((folder / "results.json").read_text())["findings"]
    assert [row["values"] for row in found["cut_embeddings"]] == [543, 512, 20]
    assert found["without_classes"]["action"] == "blowing"
    assert found["without_classes"]["classes"] == ["風"]
    assert len(found["actions"]) == 3


def test_a_report_needs_no_ratings(tmp_path, cache):
    unrated = replace(study(), ratings=study().ratings[:0])
    (tmp_path / "figures").mkdir()
    for earlier in ("map.svg", "mine.svg"):
        (tmp_path / "figures" / earlier).touch()
    summary = write_report(benchmark(unrated, features=["logmel"], cache=cache), tmp_path)
    assert [path.name for path in tmp_path.glob("figures/m*")] == ["mine.svg"]
    assert summary["findings"] == {}
    assert "Confusions" in (tmp_path / "report.html").read_text("utf-8")


def test_the_report_gives_the_accuracy_without_copies_beside_the_one_with(tmp_path, cache):
    summary = write_report(benchmark(copied_study(), features=["logmel"], cache=cache), tmp_path)
    fair = summary["results"][0]["accuracy_without_copies"]
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "60 clips are byte-identical to a clip in a different fold" in page
    assert f"{100 * fair:.2f} <small>without copies" in page
    assert pd.read_csv(tmp_path / "results.csv")["accuracy_without_copies"][0] == pytest.approx(
        fair
    )


def test_a_full_disk_leaves_the_earlier_report(folder, cache, file_size_limit):
    before = {path: path.read_bytes() for path in folder.rglob("*.*")}
    result = benchmark(study(), features=["logmel"], cache=cache)
    with file_size_limit(10_000), pytest.raises(InputError, match="cannot be written"):
        write_report(result, folder)
    assert {path: path.read_bytes() for path in folder.rglob("*.*")} == before


def test_a_file_in_the_place_of_the_folder_is_refused(folder):
    with pytest.raises(InputError, match="cannot be written"):
        write_report(benchmark(study(), features=["av"]), folder / "results.csv")
