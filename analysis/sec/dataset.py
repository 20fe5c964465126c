"""Clips with their classes, ratings and audio: what every experiment starts from."""

import hashlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from analysis.errors import InputError
from analysis.files import open_file
from analysis.frames import load_metadata, load_ratings
from analysis.protocol import ACTION_NAMES, MAX_SCORE, RATERS_PER_CLIP
from analysis.sec.ranges import on_one_scale
from analysis.tasks import Column
from analysis.tasks.scales import dimensions, on_paper_scale
from analysis.vectors import action_vectors

RATINGS_FILE = Path("action-vectors", "actionvector_three_per_audiofile.csv")
# ESC-50 names a clip FOLD-SOURCE-TAKE-CLASS.wav.
ESC50_NAME = r"(?:^|/)\d+-(\d+)-[A-Za-z]+-\d+\.\w+$"


class Recording(NamedTuple):
    digest: str  # SHA-256 of the file
    open: Callable[[], BinaryIO]


@dataclass(frozen=True)
class Dataset:
    clips: pd.DataFrame  # filename, category, fold (nullable), source (may be empty)
    actions: Sequence[str]  # the names of a vector's values
    ratings: pd.DataFrame  # filename, rater and a column for each action; accepted ones only
    raters_per_clip: int = RATERS_PER_CLIP
    audio: Mapping[str, Recording] = field(default_factory=dict)  # by filename
    name: str = "study"
    columns: Sequence[Column] = ()  # the task's, unless `actions` are all scored from 0 to 4

    @property
    def top(self) -> int:
        return MAX_SCORE * self.raters_per_clip

    @property
    def ranges(self) -> list[list[float]]:
        times, found = self.raters_per_clip, dimensions(self.columns)
        return (
            [] if on_paper_scale(self.columns) else [[d.low * times, d.high * times] for d in found]
        )

    def vectors(self, *, partial: bool = False) -> pd.DataFrame:
        """As models take them, with every value from 0 to `top`."""
        asked, times = self.columns or self.actions, self.raters_per_clip
        own = action_vectors(self.ratings, asked, raters_per_clip=times, partial=partial)
        return pd.DataFrame(
            on_one_scale(own.to_numpy(), self.top, self.ranges), own.index, own.columns
        )

    def scores(self) -> pd.DataFrame:
        """Each rating as a vector of its own, from 0 to 4, indexed by filename."""
        alone = self.ratings.assign(filename=range(len(self.ratings)))
        vectors = replace(self, ratings=alone, raters_per_clip=1).vectors()
        return vectors.set_axis(pd.Index(self.ratings["filename"]))

    def categories(self) -> pd.Series:
        """Each clip's class by filename, empty where it has none."""
        return self.clips.set_index("filename")["category"].astype("string").fillna("")

    def clips_among(self, filenames: Iterable[str]) -> pd.DataFrame:
        """These clips, sorted so that results do not depend on the order of import.

        A missing source is read from an ESC-50 name, and sources that share any identical audio
        become one. The added column `digest` is equal for clips with identical audio.
        """
        clips = self.clips[self.clips["filename"].isin(filenames)].sort_values("filename")
        names = clips["filename"].astype("string")
        digests = names.map(lambda name: self.audio[name].digest if name in self.audio else name)
        given = clips["source"].astype("string").replace("", pd.NA)
        sources = given.fillna(names.str.extract(ESC50_NAME)[0]).fillna(digests)
        return clips.assign(source=_merged(sources, digests), digest=digests)

    def recordings(self, filenames: Iterable[str]) -> dict[str, Recording]:
        filenames = list(filenames)
        if missing := [name for name in filenames if name not in self.audio]:
            raise InputError(
                f"This needs audio, but {len(missing)} of {len(filenames)} clips have none, such "
                f"as {missing[0]}. Import their audio first."
            )
        return {name: self.audio[name] for name in filenames}


def _merged(sources: pd.Series, digests: pd.Series) -> pd.Series:
    """One name for all the sources that are linked, however indirectly, by identical audio."""
    count = len(sources)
    ends = pd.factorize(sources)[0], count + pd.factorize(digests)[0]
    links = sparse.coo_matrix((np.ones(count), ends), shape=(2 * count, 2 * count))
    groups = sparse.csgraph.connected_components(links, directed=False)[1]
    return sources.groupby(groups[ends[0]]).transform("first")


def recording(path: Path) -> Recording:
    with open_file(path) as opened:
        digest = hashlib.sha256(opened.file.read()).hexdigest()
    return Recording(digest, lambda: path.open("rb"))


def load_folder(folder: Path) -> Dataset:
    """The paper's data, from a folder that holds `action-vectors/` and `esc50/`."""
    return load_published(folder / RATINGS_FILE, folder / "esc50")


def load_published(ratings: Path, esc50: Path) -> Dataset:
    metadata = esc50 / "meta" / "esc50.csv"
    for path in (ratings, metadata):
        if not path.is_file():
            raise InputError(f"The paper's data is incomplete: there is no {path}.")
    clips = load_metadata(metadata)
    paths = {path.name: path for path in (esc50 / "audio").glob("*.wav")}
    audio = {name: recording(paths[name]) for name in clips["filename"] if name in paths}
    return Dataset(clips, ACTION_NAMES, load_ratings(ratings), audio=audio, name="ESC-50")
