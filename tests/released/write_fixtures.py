"""Have a release write what its users would have stored, and the results that it gave them.

    PYTHONPATH=CHECKOUT python tests/released/write_fixtures.py tests/released/0.1.0

CHECKOUT holds the release (0.1.0 is commit 8a44fe7), whose modules this imports. Every sound is
synthesised, every rater is simulated, and the platform is a local sandbox. Run it once for a
release: what it wrote then stands for users' data, and must not be written again.
"""

# ruff: noqa: E402
import gzip
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from datetime import UTC, datetime
from hashlib import sha256
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import django
import numpy as np
import pytest

OUT = Path(sys.argv[1]).resolve()
RELEASE = Path(os.environ["PYTHONPATH"])
HOME = Path(tempfile.mkdtemp())
os.environ["ACTIONVEC_HOME"] = str(HOME)
os.environ["DJANGO_SETTINGS_MODULE"] = "annotation_site.settings"
django.setup()

from analysis.wav import wav_bytes
from django.conf import settings
from django.contrib.sessions.models import Session
from django.core.management import get_commands, load_command_class
from django.db import connection
from tests.factories import ALL_HIGH, ApiRater, command, ratings_file, scores
from tests.hits.console.researchers import PASSWORD, Researcher, file
from tests.hits.recruiting.scene import scene_on
from tests.servers import Postgres, Site

from analysis.protocol import ACTION_NAMES
from hits.models import Assignment, Rater
from hits.workflows import installation, launches
from hits.workflows.recruiting import bonuses

KINDS = ("ringing", "blowing", "tapping")


def write_sounds(folder):
    """Five takes each of a tone, a hiss and a train of clicks."""
    folder.mkdir()
    rng, time = np.random.default_rng(0), np.arange(1600) / 8000
    rows = ["filename,category,fold"]
    for take in range(1, 6):
        tone = np.sin(2 * np.pi * (400 + 50 * take) * time)
        hiss = rng.uniform(-1, 1, time.size)
        clicks = np.arange(time.size) % (100 + 20 * take) == 0
        for kind, samples in zip(KINDS, [tone, hiss, clicks], strict=True):
            (folder / f"{kind}-{take}.wav").write_bytes(wav_bytes(0.3 * samples, 8000))
            rows.append(f"{kind}-{take}.wav,{kind},{take}")
    (folder / "metadata.csv").write_text("\n".join(rows) + "\n")
    return sorted(path.name for path in folder.glob("*.wav"))


def write_ratings(path, names, raters):
    rng, rows = np.random.default_rng(len(raters)), []
    for name in names:
        for rater in raters:
            given = {action: int(rng.random() < 0.15) for action in ACTION_NAMES}
            rows.append((name, rater, given | {name.split("-")[0]: int(rng.integers(3, 5))}))
    path.write_bytes(ratings_file(rows).read())
    return path


def rated_study(owner):
    """Imported and lab ratings; one rater excluded, one erased and one under way."""
    sounds = OUT / "sounds"
    names = write_sounds(sounds)
    command("create_study", "study", "--no-extra-checks", "--clips-per-assignment", 3)
    command("import_clips", "study", sounds, "--metadata", sounds / "metadata.csv")
    crowd = write_ratings(OUT / "ratings.csv", names[3:], ["crowd-a", "crowd-b", "crowd-c"])
    lab = write_ratings(HOME / "lab.csv", names[3:], ["lab-a", "lab-b"])
    command("import_ratings", "study", crowd)
    command("import_ratings", "study", lab, "--lab")

    link = launches.launch_link(Rater.objects.first().study)
    careless, withdrawn, honest, under_way = (ApiRater(link) for _ in range(4))
    assert careless.work(ALL_HIGH)
    assert withdrawn.work()
    command("review", "study")
    assert owner.api("delete", f"raters/{withdrawn.row.pk}/").status_code == 204
    assert honest.work(scores(blowing=4))
    copy = command("rehearse", "study", "prolific", "--failing", 0, "--json")["study"]
    under_way.arrive()
    under_way.rate(under_way.assignment["clips"][0]["position"], scores(blowing=3, rolling=1))
    command("review", "study")
    return {"rehearsal": copy, "link": link.code, "under_way": under_way.assignment}


def paid_study(scene):
    """One payment made, with a bonus, and two held."""
    scene.launch(clips=2, name="paid")
    paid = scene.complete()
    scene.complete(ALL_HIGH)
    scene.complete(ALL_HIGH)
    scene.sweep(4)
    bonuses.grant(paid.payment, 50, "Thank you.")
    for _ in range(3):
        scene.sweep()
        scene.sandbox.pass_time(1)
    # This is the entry that a restore leaves, from which a migration reads.
    scene.study.decisions.create(verb="restored", note=f"The {scene.offer}, from a backup.")


def order_jobs(owner):
    done = owner.finish(owner.api("post", "downloads/", table="vectors", format="csv"))
    quote = owner.api("post", "launches/quote/", platform="prolific", minutes=7).json()
    more = ratings_file([("tapping-1.wav", "crowd-d", scores())]).read()
    orders = {
        "download": owner.api("post", "downloads/", table="ratings", format="csv"),
        "launch": owner.api("post", "launches/paid/", **quote, budget="40.00"),
        "ratings": owner.upload("ratings/", file=file("more.csv", more)),
        "map": owner.api("post", "maps/"),
        "predictor": owner.api("post", "predictors/", pretrained=False),
    }
    waiting = {kind: reply.json()["id"] for kind, reply in orders.items()}
    return {"done_job": done["id"], "waiting_jobs": waiting, "quote": quote}


def write_results():
    (OUT / "exports").mkdir()
    for study in ("study", "paid"):
        for table in ("vectors", "ratings"):
            for flags in ([], ["--unscreened", "--partial"]):
                name = f"{study}-{table}{'-all' if flags else ''}.csv"
                command("export", study, table, *flags, "-o", OUT / "exports" / name)
    model = OUT / "model.safetensors"
    command("train_predictor", "study", "--encoder", "logmel", "-o", model)
    command("predict", model, OUT / "sounds", "-o", OUT / "predictions.csv")
    return {"money": command("payments", "paid", "--all", "--json")}


def write_home():
    never = datetime(2200, 1, 1, tzinfo=UTC)  # The tests may run at any date.
    Assignment.objects.filter(status="open").update(expires_at=never)
    Session.objects.update(expire_date=never)
    command("backup", OUT / "backup.zip")
    with connection.cursor() as cursor:
        cursor.execute("VACUUM")
    connection.close()
    with ZipFile(OUT / "home.zip", "w", ZIP_DEFLATED) as home:
        for path in [HOME / "actionvec.sqlite3", HOME / "secret_key", *HOME.glob("media/**/*")]:
            home.write(path, path.relative_to(HOME))


def write_postgresql():
    """The same rows as the release kept them on PostgreSQL, where they come by a restore."""
    with Postgres() as server:
        url = server.new_database()
        Site(HOME / "postgresql", DATABASE_URL=url).run("restore", OUT / "backup.zip")
        dump = subprocess.check_output(["pg_dump", "--inserts", "--no-owner", url], text=True)
    statements = re.sub(r"(?m)^\\(un)?restrict .*", "", dump)  # Only psql reads these lines.
    (OUT / "postgresql.sql.gz").write_bytes(gzip.compress(statements.encode()))


def digests_of_migrations():
    paths = sorted(RELEASE.glob("hits/migrations/0*.py"))
    return {"migrations": {path.name: sha256(path.read_bytes()).hexdigest() for path in paths}}


def copy_from_manual():
    """Its Python examples and its command lines, and every flag that it names."""
    (OUT / "examples").mkdir()
    lines, flags = set(), set()
    for page in [RELEASE / "README.md", *RELEASE.glob("docs/*.md")]:
        if page.stem in ("contributing", "figures"):
            continue
        text = page.read_text()
        for example in re.findall(r"```python\n(.*?)```", text, re.DOTALL):
            (OUT / "examples" / f"{page.stem}.py.txt").write_text(example)
        lines.update(re.findall(r"(?m)^(?:\S+=\S+ )?actionvec (\w.*?) *(?:#.*)?$", text))
        flags.update(re.findall(r"(?<![\w-])--[a-z][a-z-]+", text))
    options = {
        name: sorted(
            flags.intersection(
                load_command_class(app, name).create_parser("", name)._option_string_actions
            )
        )
        for name, app in sorted(get_commands().items())
        if app == "hits"
    }
    commands = {line.split()[0] for line in lines} & options.keys()
    shown = sorted(line for line in lines if line.split()[0] in commands)
    return {"command_lines": shown, "flags": options}


def main():
    OUT.mkdir()
    installation.prepare()
    settings.ALLOWED_HOSTS.append("testserver")
    with pytest.MonkeyPatch.context() as patch, scene_on("prolific", patch) as scene:
        owner = Researcher("ana", is_superuser=True)
        facts = {"token": owner.token, "password": PASSWORD}
        facts["session"] = owner.browser.cookies["sessionid"].value
        facts |= rated_study(owner)
        Researcher("ben", Rater.objects.first().study, "viewer")
        Rater.objects.first().study.memberships.get_or_create(user=owner.user, role="owner")
        paid_study(scene)
        facts |= write_results() | order_jobs(owner)
    write_home()
    write_postgresql()
    facts |= digests_of_migrations() | copy_from_manual()
    (OUT / "facts.json").write_text(json.dumps(facts, indent=1) + "\n")
    shutil.rmtree(HOME)


main()
