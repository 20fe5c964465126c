import io
import json
import random
import zipfile

import frictionless
import pandas as pd
import pytest
from django.core.management import CommandError

from analysis.tasks.files import read_task
from hits.models import Rater, Rating, Study
from hits.workflows.results import agreement
from hits.workflows.results.package import writing
from hits.workflows.studies import audio
from support.factories import command, make_link, make_study
from tests.hits.researchers import Researcher, file, run_jobs


def rated_study(task="paper", **fields):
    """Two groups, the lab, an excluded rater, one who left, a rejected row, and repeats."""
    study = make_study(4, task=read_task(task).task, raters_per_clip=2, **fields)
    launch, dice, clips = make_link(study), random.Random(0), list(study.clips.order_by("-pk"))
    study.clips.update(category="=tones", details={"licence": "CC0"})
    people = [("lab", ""), ("lab", ""), *[("mturk", "a"), ("link", "-b")] * 3]
    for number, (route, group) in enumerate(people):
        rater = Rater.objects.create(
            study=study,
            route=route,
            external_id=f"SECRET{number}",
            simulated=study.simulated,
            group=group,
            answers={"age": 117},
            **{"decided": True, "excluded": True, "rule": "gold", "reason": "SECRET"}
            if number == 2
            else {},
        )
        status = "expired" if number == 3 else "finished"
        assignment = launch.assignments.create(
            rater=rater, status=status, ticket="SECRET", expires_at=launch.created_at
        )
        dealt = [(clip, "regular") for clip in clips] + [(clip, "repeat") for clip in clips[:2]]
        for position, (clip, kind) in enumerate(dealt, 1):
            answers = {each.name: dice.choice(each.answers[:-1]) for each in study.task.columns}
            Rating.objects.create(
                clip=clip,
                rater=rater,
                assignment=assignment,
                position=position,
                kind=kind,
                scores=study.task.encode(answers),
                rejected=(number, position) == (4, 3),
                details={"note": "SECRET"},
            )
    study.revise()
    return study


@pytest.fixture(autouse=True)
def few_resamples(monkeypatch):
    monkeypatch.setattr(agreement, "BOOTSTRAP", 20)


def results(name):
    kinds = [[], ["--unscreened"], ["--lab"]]
    found = [command("export", name, "vectors", "--json", "--partial", *flags) for flags in kinds]
    for unscreened in (False, True):
        report = agreement.report(Study.objects.get(name=name), unscreened=unscreened, bootstrap=20)
        assert set(report["per_group"]) == {"a", "-b"}
        found.append(report | {"per_rater": list(report["per_rater"].values())})
    return found


def texts(folder):
    return "".join(path.read_text() for path in folder.glob("*.*"))


@pytest.mark.parametrize(("task", "name"), [("paper", "out"), ("causal-properties", "out.zip")])
def test_importing_a_package_gives_the_same_results(db, tmp_path, task, name):
    study = rated_study(task)
    command("export", "study", "package", "-o", tmp_path / name, "--audio", "--clip-columns")
    command("create_study", "again")
    done = command("import_package", "again", tmp_path / name, "--json")
    assert done == {"clips": 4, "audio": 4, "raters": 7, "ratings": 28, "simulated": False}
    again = Study.objects.get(name="again")
    assert again.task == study.task
    assert (found := results("again")) == results("study")
    assert ("test_retest" in found[-1]) == bool(study.task.repeats)
    assert Rating.objects.filter(rater__study=again, kind="repeat").count() == 14
    sounds = [set(each.clips.values_list("filename", "digest", "path")) for each in (study, again)]
    assert sounds[1] == {(name, digest, "") for name, digest, _ in sounds[0]}
    with pytest.raises(CommandError, match="needs a new study"):
        command("import_package", "again", tmp_path / name)


def test_a_package_is_valid_and_names_nobody(db, tmp_path):
    rated_study("causal-properties")
    command("export", "study", "package", "-o", tmp_path / "out", "--license", "cc-by-4.0")
    report = frictionless.validate(tmp_path / "out/datapackage.json")
    assert report.valid, report.flatten(["message"])
    assert len(report.tasks) == 9
    assert "SECRET" not in texts(tmp_path / "out")
    assert not (tmp_path / "out/audio").exists()
    assert "age" not in pd.read_csv(tmp_path / "out/raters.csv")
    codebook = pd.read_csv(tmp_path / "out/codebook.csv").set_index(["table", "column"])
    assert codebook.loc[("ratings.csv", "pleasantness"), "values"] == "from -5 to 5"
    assert set(pd.read_csv(tmp_path / "out/trials.csv").status) == {"accepted", "excluded"}

    command("export", "study", "package", "-o", tmp_path / "more", "--answers")
    assert set(pd.read_csv(tmp_path / "more/raters.csv").age) == {117}


def test_clips_columns_that_name_a_rater_are_refused(db, tmp_path):
    rated_study().clips.update(details={"checked": "by secret0"})
    with pytest.raises(CommandError, match="'checked' names a rater"):
        command("export", "study", "package", "-o", tmp_path / "out", "--clip-columns")


def test_a_package_is_whole_or_absent_and_replaces_nothing(db, tmp_path, monkeypatch):
    study, home = rated_study(), tmp_path / "home"
    (home / "mine").mkdir(parents=True)
    (home / "mine/notes.txt").write_text("Mine")
    with pytest.raises(CommandError, match="replaces nothing"):
        command("export", "study", "package", "-o", home / "mine")
    monkeypatch.setattr(audio, "open_original", lambda digest: (home / "gone").open("rb"))
    for name in ("out", "out.zip"):
        with pytest.raises(CommandError, match="gone"):
            command("export", "study", "package", "-o", home / name, "--audio")
    monkeypatch.setattr(writing.describing, "schema", lambda sheet: study.revise())
    with pytest.raises(CommandError, match="changed while"):
        command("export", "study", "package", "-o", home / "out")
    assert [path.name for path in home.rglob("*")] == ["mine", "notes.txt"]


def test_any_clip_name_stays_inside_the_package_and_damage_is_noticed(db, tmp_path):
    study, out = rated_study(), tmp_path / "out"
    names = ["../up.wav", "dog/A.wav", "dog/a.wav", "=https://example.org/x?y"]
    for clip, name in zip(study.clips.order_by("pk"), names, strict=True):
        study.clips.filter(pk=clip.pk).update(filename=name)
    command("export", "study", "package", "-o", out, "--audio")
    assert sum(path.is_file() for path in (out / "audio").rglob("*")) == 4
    command("create_study", "again")
    whole = (out / "ratings.csv").read_bytes()
    (out / "ratings.csv").write_bytes(whole[: whole.rindex(b"\ndog") + 1])
    with pytest.raises(CommandError, match=r"ratings\.csv has been edited or damaged"):
        command("import_package", "again", out)
    (out / "ratings.csv").write_bytes(whole)
    command("import_package", "again", out)
    assert [c.filename for c in Study.objects.get(name="again").clips.order_by("pk")] == names


def test_a_simulated_package_stays_simulated_through_console_and_api(db):
    study = rated_study(simulated=True)
    owner, viewer = (Researcher(role, study, role) for role in ("owner", "viewer"))
    assert viewer.api("post", "packages/").status_code == 403
    job = owner.finish(owner.api("post", "packages/"))
    packed = zipfile.Path(io.BytesIO(content := owner.fetch(job))) / "study-simulated-package"
    assert "simulated" in json.loads((packed / "datapackage.json").read_text())["title"]
    assert "not evidence" in (packed / "README.md").read_text()

    again = make_study(0, "again")
    again.memberships.create(user=owner.user, role="owner")
    page = owner.post("/studies/again/order/unpack/", package=file("got.zip", content))
    run_jobs()
    assert "marked as simulated" in owner.get(page.request["PATH_INFO"]).text
    assert not again.raters.filter(simulated=False).exists()
