"""Imports, undos, removals, copies and live rating, against a study built from what remains."""

import shutil
from dataclasses import dataclass
from itertools import count

from django.core.files.storage import default_storage
from django.db import transaction
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    precondition,
    rule,
    run_state_machine_as_test,
)

from hits.models import Clip, Rating
from hits.workflows.operations import mending
from hits.workflows.studies import audio, copying, importing
from hits.workflows.studies.access import Actor
from support.factories import (
    ApiRater,
    import_clips,
    import_ratings,
    make_link,
    make_study,
    write_clips,
)

NAMES = [f"clip-00{number}.wav" for number in range(4)]
RULES = {"actions": ["tapping", "ringing"], "raters_per_clip": 4, "clips_per_assignment": 2}
some_clips = st.sets(st.sampled_from(NAMES), min_size=1)


@dataclass
class File:
    kind: str  # audio, metadata, or the name of a file of ratings
    header: str
    rows: dict[str, list[str]]  # by clip
    number: int | None = None


def state(study):
    columns = ("filename", "category", "fold", "digest", "accepted", "open_slots", "details")
    clips = [(*clip[:-1], clip[-1] or {}) for clip in study.clips.values_list(*columns)]
    ratings = Rating.objects.filter(clip__study=study)
    given = ("clip__filename", "rater__external_id", "scores", "rejected")
    return {
        "clips": sorted(clips),
        "crowd": sorted(ratings.crowd().values_list(*given)),
        "lab": sorted(ratings.lab().values_list(*given)),
        "raters": sorted(study.raters.filter(assignments=None).values_list("external_id")),
    }


class Mistakes(RuleBasedStateMachine):
    def __init__(self, study, folder):
        super().__init__()
        self.savepoint, self.folder, self.numbers = transaction.savepoint(), folder, count()
        self.study, self.files, self.copies = study, [], []
        self.live = File("live", "filename,rater,tapping,ringing", {})

    def teardown(self):
        try:
            self.compare()
        finally:
            transaction.savepoint_rollback(self.savepoint)

    def load(self, study, file):
        if file.kind == "audio":
            shutil.rmtree(sounds := self.folder / "audio", ignore_errors=True)
            sounds.mkdir()
            for name in file.rows:
                shutil.copy(self.folder / "all" / name, sounds)
            return import_clips(study, sounds)
        rows = [f"{name},{row}" for name, rows in file.rows.items() for row in rows]
        (path := self.folder / f"{file.kind}.csv").write_text("\n".join([file.header, *rows]))
        if file.kind == "metadata":
            return import_clips(study, None, path, without_audio=True)
        return import_ratings(study, path, lab=file.kind == "lab", lowest_score="0")

    def add(self, file):
        file.number = self.load(self.study, file)["import"]
        self.files.append(file)

    def named(self, *kinds):
        return {name for file in self.files if file.kind in kinds for name in file.rows}

    def strike(self, names, files):
        for file in files:
            file.rows = {name: rows for name, rows in file.rows.items() if name not in names}

    def afresh(self, files):
        study = make_study(0, f"afresh-{next(self.numbers)}", **RULES)
        # A rating stays if a later import brought its clip too, so the clips come first.
        for file in sorted(files, key=lambda file: file.kind not in ("audio", "metadata")):
            if file.rows:
                self.load(study, file)
        return state(study)

    def compare(self):
        audio.free()
        for digest in set(Clip.objects.exclude(digest="").values_list("digest", flat=True)):
            assert default_storage.exists(audio.playable_name(digest))
        with transaction.atomic():
            expected = self.afresh([*self.files, self.live])
            transaction.set_rollback(True)
        live = set(self.study.raters.filter(route="link").values_list("external_id"))
        expected["raters"] = [rater for rater in expected["raters"] if rater not in live]
        assert state(self.study) == expected
        for copy, when_made in self.copies:
            assert state(copy) == when_made

    @initialize(names=some_clips)
    def start(self, names):
        self.import_audio(names)
        self.link = make_link(self.study)
        self.import_a_version_of_the_ratings("crowd", 1, ["accepted"] * 3)

    @rule(names=some_clips)
    def import_audio(self, names):
        self.add(File("audio", "", {name: [] for name in names}))

    @rule(
        names=some_clips,
        column=st.sampled_from(["category", "fold", "take"]),
        value=st.sampled_from(["1", "2", ""]),
    )
    def import_metadata(self, names, column, value):
        self.add(File("metadata", f"filename,{column}", {name: [value] for name in sorted(names)}))

    @precondition(lambda self: self.named("audio", "metadata"))
    @rule(
        kind=st.sampled_from(["crowd", "lab"]),
        score=st.integers(0, 2),
        statuses=st.lists(st.sampled_from(["accepted", "rejected"]), min_size=2, max_size=3),
    )
    def import_a_version_of_the_ratings(self, kind, score, statuses):
        rows = [f"{kind}-{n},{status},{score},0" for n, status in enumerate(statuses)]
        clips = sorted(self.named("audio", "metadata"))
        self.add(File(kind, "filename,rater,status,tapping,ringing", dict.fromkeys(clips, rows)))

    @precondition(lambda self: self.named("audio", "metadata"))
    @rule(score=st.integers(0, 2))
    def import_a_shorter_version_and_regret_it(self, score):
        self.import_a_version_of_the_ratings("crowd", score, ["accepted"] * 2)
        self.undo(0)

    @rule(score=st.integers(0, 4))
    def rate(self, score):
        rater = ApiRater(self.link)
        if rater.work({"tapping": score, "ringing": 0}):
            for name in rater.row.ratings.values_list("clip__filename", flat=True):
                self.live.rows.setdefault(name, []).append(f"{rater.row.external_id},{score},0")

    @precondition(lambda self: self.files)
    @rule(which=st.sampled_from([0, 0, 1, 2, 3, 5]))  # counted from the newest
    def undo(self, which):
        importing.undo_import(Actor(self.study), self.files.pop(~which % len(self.files)).number)
        self.strike(set(NAMES) - self.named("audio", "metadata"), self.files)
        self.strike(set(NAMES) - self.named("audio"), [self.live])
        self.compare()

    @precondition(lambda self: self.named("audio", "metadata"))
    @rule(which=st.integers(0, 11))
    def remove_a_clip(self, which):
        names = sorted(self.named("audio", "metadata"))
        gone = (names[which % len(names)],)
        mending.remove_clips(Actor(self.study), mending.ClipNames(names=gone))
        self.strike(gone, [*self.files, self.live])

    @rule()
    def copy(self):
        copy = copying.copy_study(Actor(self.study), f"copy-{next(self.numbers)}").study
        with transaction.atomic():
            expected = self.afresh([file for file in self.files if file.kind != "crowd"])
            transaction.set_rollback(True)
        made = state(copy)
        assert (made["clips"], made["crowd"]) == (expected["clips"], [])
        assert made["lab"] == [rating for rating in expected["lab"] if not rating[-1]]
        self.copies.append((copy, made))


def test_a_study_is_always_as_if_built_from_what_remains(db, tmp_path):
    write_clips(tmp_path / "all", len(NAMES))
    study = make_study(0, **RULES)
    run_state_machine_as_test(
        lambda: Mistakes(study, tmp_path),
        settings=settings(
            max_examples=12,
            stateful_step_count=20,
            derandomize=True,
            phases=[Phase.generate],
            deadline=None,
            suppress_health_check=list(HealthCheck),
        ),
    )
