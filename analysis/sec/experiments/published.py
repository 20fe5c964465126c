"""The paper's results and data: Elizalde et al., WASPAA 2021 (arXiv 2104.12693)."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import pooch
import soundfile

from analysis.archives import unpack
from analysis.errors import InputError
from analysis.files import MB
from analysis.frames import load_metadata
from analysis.progress import Progress, silent
from analysis.sec.dataset import RATINGS_FILE, Dataset, load_published

ACCURACIES = {
    "logmel": {"svm": 0.3070, "dnn": 0.3400},
    "av": {"svm": 0.4825, "dnn": 0.5181},
    "ae": {"svm": 0.8090, "dnn": 0.8146},
    "av+logmel": {"svm": 0.5505, "dnn": 0.6950},
    "ae+logmel": {"svm": 0.7435, "dnn": 0.7877},
    "av+ae+logmel": {"svm": 0.7835, "dnn": 0.8331},
    "av+ae": {"svm": 0.8660, "dnn": 0.8800},
}
RATINGS_CREDIT = "the action ratings (Elizalde et al. 2021, Apache-2.0)"
ESC50_CREDIT = "ESC-50 (Piczak 2015, CC BY-NC 3.0: non-commercial use only)"

RATINGS_URL = (
    "https://raw.githubusercontent.com/bmartin1/Identifying_Actions_for_Sound_Event_Classification/"
    f"11bb9caf240ceb77b8aacd86e4ab5dca8e30d9e5/action_vectors_dataset/{RATINGS_FILE.name}"
)
RATINGS_SHA256 = "6ade315f74427d3a1e2157f77a6e04597c4916ef8431e9c998ab36d9f7dd78b4"
ESC50_URL = "https://github.com/karolpiczak/ESC-50/archive/master.zip"
CLIP_SECONDS = 5


def fetch(cache: Path, progress: Progress = silent) -> Dataset:
    """Download what the cache lacks."""
    folder = cache / "published"
    ratings = _download(RATINGS_URL, RATINGS_SHA256, folder, RATINGS_CREDIT, progress)
    esc50 = folder / "esc50"
    if not esc50.is_dir():
        archive = _download(ESC50_URL, None, folder, ESC50_CREDIT, progress)
        try:
            with TemporaryDirectory(dir=folder) as staging:
                unpack(archive, Path(staging))
                _verify(Path(staging, "ESC-50-master"), ratings)
                shutil.move(Path(staging, "ESC-50-master"), esc50)
        finally:
            archive.unlink()
    return load_published(ratings, esc50)


def _download(url: str, sha256: str | None, folder: Path, credit: str, progress: Progress) -> Path:
    def stream(url: str, draft: str, _: object) -> None:
        request = httpx.stream("GET", url, follow_redirects=True, timeout=30)
        with request as reply, Path(draft).open("wb") as file:
            size = int(reply.raise_for_status().headers.get("Content-Length", 0))
            for chunk in reply.iter_bytes(MB):
                file.write(chunk)
                done = file.tell() // MB
                progress(f"Downloading {credit}, in MB", done, max(size // MB, done, 1))

    try:  # pooch checks the draft's checksum, and only then gives it its name
        return Path(pooch.retrieve(url, sha256, url.rsplit("/")[-1], folder, downloader=stream))
    except (OSError, httpx.HTTPError) as error:
        raise InputError(
            f"{url} could not be downloaded ({type(error).__name__}). Try again, or give a folder "
            "that holds the data."
        ) from error
    except ValueError as error:
        raise InputError(f"{url} is not the published file: its checksum differs.") from error


def _verify(esc50: Path, ratings: Path) -> None:
    """The archive has no fixed checksum, so check it against the ratings' names and classes."""
    columns = ["filename", "fold", "category"]
    rated = {tuple(line.split(",")[:2]) for line in ratings.read_text("utf-8").splitlines()[1:]}
    expected = {(name, int(name.split("-")[0]), category) for name, category in rated}
    clips = load_metadata(esc50 / "meta" / "esc50.csv")[columns]
    if set(clips.itertuples(index=False, name=None)) != expected:
        raise InputError("The downloaded ESC-50 does not list the clips that the paper rated.")
    for name in clips["filename"]:
        try:
            whole = round(soundfile.info(esc50 / "audio" / name).duration, 1) == CLIP_SECONDS
        except soundfile.LibsndfileError:
            whole = False
        if not whole:
            raise InputError(f"In the downloaded ESC-50, {name} is missing or damaged.")
