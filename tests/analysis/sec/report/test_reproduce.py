import hashlib
import threading
import zipfile
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from analysis.errors import InputError
from analysis.protocol import ACTION_NAMES
from analysis.sec.experiments import published
from analysis.sec.report.reproduce import reproduce
from tests.analysis.sec.sounds import CLASSES, sound, wav

CLIPS = [(f"{1 + n % 2}-{n}-A-{n % 3}.wav", 1 + n % 2, CLASSES[n % 3]) for n in range(12)]


def write_archive(path, clips=CLIPS, seconds=5):
    with zipfile.ZipFile(path, "w") as archive:
        rows = ["filename,fold,category", *(",".join(map(str, clip)) for clip in clips)]
        archive.writestr("ESC-50-master/meta/esc50.csv", "\n".join(rows))
        for seed, (name, _, category) in enumerate(clips):
            content = wav(sound(category, seed, seconds)).getvalue()
            archive.writestr(f"ESC-50-master/audio/{name}", content)


@pytest.fixture
def served(tmp_path, monkeypatch):
    """A folder on a local web server, standing where the published files are."""
    (folder := tmp_path / "served").mkdir()
    rows = [",".join(["filename", "category", *ACTION_NAMES])]
    for index, (name, _, category) in enumerate(CLIPS * 3):
        scores = ("4" if action == index % 3 else "0" for action in range(len(ACTION_NAMES)))
        rows.append(",".join([name, category, *scores]))
    (folder / "ratings.csv").write_text("\n".join(rows))
    write_archive(folder / "master.zip")
    with HTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)
    ) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        root = f"http://127.0.0.1:{server.server_port}"
        digest = hashlib.sha256((folder / "ratings.csv").read_bytes()).hexdigest()
        monkeypatch.setattr(published, "RATINGS_URL", f"{root}/ratings.csv")
        monkeypatch.setattr(published, "RATINGS_SHA256", digest)
        monkeypatch.setattr(published, "ESC50_URL", f"{root}/master.zip")
        yield folder
        server.shutdown()


def test_the_data_is_fetched_once_with_its_licences_shown(served, tmp_path):
    steps = []
    dataset = published.fetch(tmp_path, lambda step, done, total: steps.append(step))
    assert "Apache-2.0" in steps[0]
    assert "CC BY-NC" in steps[-1]
    for path in served.iterdir():
        path.unlink()
    assert len(dataset.audio) == len(published.fetch(tmp_path).audio) == len(CLIPS)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda folder: (folder / "ratings.csv").write_text("other"), "checksum differs"),
        (lambda folder: (folder / "master.zip").unlink(), "could not be downloaded"),
        (lambda folder: (folder / "master.zip").write_text("<html>"), "not a zip"),
        (lambda folder: write_archive(folder / "master.zip", CLIPS[1:]), "does not list"),
        (lambda folder: write_archive(folder / "master.zip", seconds=1), "missing or damaged"),
    ],
)
def test_a_bad_download_is_refused_and_not_kept(served, tmp_path, spoil, message):
    spoil(served)
    with pytest.raises(InputError, match=message):
        published.fetch(tmp_path)
    assert {path.name for path in (tmp_path / "published").iterdir()} <= {"ratings.csv"}


def test_the_report_sets_the_papers_figures_beside_ours(
    served, tmp_path, transformers, monkeypatch
):
    monkeypatch.setattr("analysis.sec.classifiers.dnn.EPOCHS", 1)
    summary = reproduce(None, tmp_path / "report", tmp_path, "logmel")
    papers = {(row["features"], row["classifier"]): row["paper"] for row in summary["results"]}
    assert sum(figure is not None for figure in papers.values()) == 14
    assert papers["av+ae", "dnn"] == 0.88
    page = (tmp_path / "report" / "report.html").read_text("utf-8")
    assert "48.25" in page
    assert "not the official ESC-50" in page


def test_a_folder_without_the_data_says_what_it_lacks(tmp_path, transformers):
    with pytest.raises(InputError, match="actionvector_three_per_audiofile"):
        reproduce(tmp_path, tmp_path / "report")
