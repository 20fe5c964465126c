"""A study to try out: synthesised sounds, half of them already rated by simulated raters."""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from django.db import transaction

from analysis.errors import InputError
from analysis.protocol import ACTION_NAMES
from analysis.simulation import scoring
from analysis.simulation.sounds import Sound, demo_sounds
from analysis.tables import RatingRow, write_csv
from hits.models import Launch, Study
from hits.workflows.jobs import orders
from hits.workflows.recruiting import launches
from hits.workflows.studies import setup
from hits.workflows.studies.access import Actor
from hits.workflows.studies.importing import ClipFiles, import_clips
from hits.workflows.studies.importing.ratings import add_ratings

NAME = "demo"
LAB_RATERS = 2
# So that every page of the console has something to show. None of them downloads anything.
JOBS: dict[str, dict[str, Any]] = {
    "map": {},
    "rehearsal": {"platform": "prolific"},
    "benchmark": {},
    "predictor": {"pretrained": False},
}


@transaction.atomic
def demo_launch() -> Launch:
    study = Study.objects.filter(name=NAME).first() or _create()
    if not study.simulated:
        raise InputError(f"A real study is called {NAME}, so serve without --demo.")
    active = study.launches.filter(platform=Launch.Platform.LINK, state=Launch.State.ACTIVE)
    return active.first() or launches.launch_link(Actor(study), launches.Link(platform="link"))


def _create() -> Study:
    # Without the extra checks, so that it can be tried on a laptop's loudspeakers.
    actor = setup.create_study(
        None, NAME, simulated=True, extra_checks=False, clips_per_assignment=5
    )
    study = actor.study
    rated, unrated = (
        [sound._replace(filename=f"{side}-{sound.filename}") for sound in demo_sounds(seed)]
        for seed, side in enumerate("ab")
    )
    _import(actor, rated + unrated)

    rng = np.random.default_rng(0)
    crowd = rated * study.raters_per_clip
    raters = scoring.deal(np.arange(len(crowd)) % len(rated), rng)
    rows = [_rating(sound, f"crowd-{n}", rng) for sound, n in zip(crowd, raters, strict=True)]
    rows += [_rating(sound, "careless", rng, careless=True) for sound in rated[::4]]
    add_ratings(actor, rows, lab=False)
    lab = [_rating(sound, f"lab-{n + 1}", rng) for n in range(LAB_RATERS) for sound in rated[::2]]
    add_ratings(actor, lab, lab=True)
    for kind, options in JOBS.items():
        orders.order(actor, kind, **options)
    return study


def _import(actor: Actor, sounds: list[Sound]) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for sound in sounds:
            (folder / sound.filename).write_bytes(sound.wav)
        targets = {kind: n for n, kind in enumerate(dict.fromkeys(s.category for s in sounds))}
        rows = [(s.filename, s.fold, targets[s.category], s.category) for s in sounds]
        metadata = folder / "metadata.csv"
        metadata.write_text("".join(write_csv(["filename", "fold", "target", "category"], rows)))
        import_clips(actor, ClipFiles(audio=folder, metadata=metadata))


def _rating(
    sound: Sound, rater: str, rng: np.random.Generator, careless: bool = False
) -> RatingRow:
    truth = np.array([sound.scores.get(action, 0) for action in ACTION_NAMES])
    scores = (scoring.CARELESS["all_high"] if careless else scoring.honest_scores)(truth, rng)
    digits = "".join(map(str, scores))
    return RatingRow(0, sound.filename, f"simulated-{rater}", digits, False, "simulated")
