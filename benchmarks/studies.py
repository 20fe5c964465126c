"""Studies of any size for the benchmarks, with simulated ratings."""

import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.audio.wav import wav_bytes
from analysis.protocol import ACTION_NAMES
from analysis.simulation import scoring
from support.servers import Site

CLASSES = 50


def write_tables(folder: Path, clips: int, rated: int) -> tuple[Path, Path]:
    """Metadata, and three simulated ratings for each of the first `rated` clips."""
    rng, numbers = np.random.default_rng(clips), np.arange(clips)
    names, targets = np.char.add(numbers.astype(str), ".wav"), numbers % CLASSES
    metadata = {"filename": names, "fold": numbers // CLASSES % 5 + 1, "target": targets}
    pd.DataFrame(metadata).assign(category=targets).to_csv(folder / "clips.csv", index=False)

    truths = np.stack([scoring.invented_truth(bytes([n]), 20) for n in range(CLASSES)])
    heard = np.tile(numbers[:rated], 3)
    scores = pd.DataFrame(scoring.honest_scores(truths[targets[heard]], rng), columns=ACTION_NAMES)
    scores = scores.assign(filename=names[heard], rater=scoring.deal(heard, rng))
    scores.to_csv(folder / "ratings.csv", index=False)
    return folder / "clips.csv", folder / "ratings.csv"


def launch(site: Site, clips: int, rated: int = 0) -> str:
    """The code of a link to a study "s", whose clips all share five seconds of CD-rate noise."""
    folder = site.home.parent / f"{site.home.name}-files"
    folder.mkdir()
    metadata, ratings = write_tables(folder, clips, rated)
    noise = np.random.default_rng(0).uniform(-0.1, 0.1, 5 * 44_100)
    (folder / "0.wav").write_bytes(wav_bytes(noise, 44_100))
    # All these raters come from one address, and are too quick for the extra checks.
    site.run("create_study", "s", "--no-extra-checks", "--unfinished-per-address", 10_000)
    site.run("import_clips", "s", "--metadata", metadata)
    site.run("import_clips", "s", folder)
    with closing(sqlite3.connect(site.home / "actionvec.sqlite3")) as database, database:
        database.execute(
            "UPDATE hits_clip SET open_slots = 3, (digest, duration_ms) = "
            "(SELECT digest, duration_ms FROM hits_clip WHERE filename = '0.wav')"
        )
    if rated:
        site.run("import_ratings", "s", ratings)
    return site.json("launch", "s", "link")["code"]
