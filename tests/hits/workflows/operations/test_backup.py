"""Backups, made and restored in this process. tests/site moves them between installations."""

import json
import random
import threading
from zipfile import ZIP_DEFLATED, ZipFile

import httpx
import pytest
from django.apps import apps
from django.contrib.auth.models import Permission, User
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.db import connection
from django.test import Client

from analysis.errors import InputError
from hits.models import Bonus, Launch, Offer, Payment, Rating, SecretKey, Study
from hits.platforms.sandbox import SANDBOXES
from hits.platforms.sandbox.server import Fault
from hits.workflows.operations.backups import back_up, restore
from hits.workflows.recruiting import bonuses, offers, sweeps
from hits.workflows.studies.access import Actor
from support.factories import (
    ALL_HIGH,
    ApiRater,
    give_bonus,
    make_link,
    make_quote,
    make_study,
)

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture(autouse=True)
def media(settings, tmp_path):
    """Storage of the test's own, since a backup takes all that it finds there."""
    options = {"location": tmp_path / "media", "allow_overwrite": True}
    default = settings.STORAGES["default"] | {"OPTIONS": options}
    settings.STORAGES = settings.STORAGES | {"default": default}
    return tmp_path / "media"


@pytest.fixture
def launch():
    study = make_study(4, clips_per_assignment=2, consent='Tabs\t, "quotes", \\N and 音\r\n')
    launch = make_link(study)
    ApiRater(launch).work()
    ApiRater(launch).work(ALL_HIGH)
    User.objects.create_user("ana").user_permissions.add(Permission.objects.first())
    Client().post("/login/", {"username": "ana", "password": "wrong"})
    default_storage.save("jobs/1/résumé.csv", ContentFile(b"a,b"))
    return launch


def everything(media):
    models = apps.get_models(include_auto_created=True)
    rows = {model: list(model._base_manager.order_by("pk").values()) for model in models}
    del rows[SecretKey]
    return rows, {path: path.read_bytes() for path in media.rglob("*") if path.is_file()}


def wipe(media):
    call_command("flush", interactive=False)
    for path in everything(media)[1]:
        path.unlink()


def repack(path, change):
    with ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    manifest = json.loads(members["manifest.json"])
    change(members, manifest)
    with ZipFile(path.with_name("changed.zip"), "w") as archive:
        for name, content in (members | {"manifest.json": json.dumps(manifest)}).items():
            archive.writestr(name, content, ZIP_DEFLATED if "bomb" in name else None)
    return path.with_name("changed.zip")


def test_every_row_and_file_comes_back_as_it_was(launch, media, tmp_path):
    before = everything(media)
    path, _ = back_up(tmp_path)
    assert path.stat().st_mode & 0o077 == 0
    with pytest.raises(InputError, match="already holds"):
        restore(path)
    with pytest.raises(InputError, match="already exists"):
        back_up(path)
    wipe(media)
    Client().post("/login/", {"username": "stranger", "password": "wrong"})
    restore(path)
    assert everything(media) == before
    assert ApiRater(launch).work()


def test_a_backup_is_one_moment_and_holds_up_no_rater(launch, media, tmp_path):
    before, finished = everything(media), []

    def work():
        finished.append(ApiRater(launch).work())
        connection.close()

    def rate_meanwhile(*progress):
        if not finished:
            rater = threading.Thread(target=work)
            rater.start()
            rater.join(20)
            assert finished == [True]

    path, _ = back_up(tmp_path, rate_meanwhile)
    wipe(media)
    restore(path)
    assert everything(media) == before


def test_a_backup_that_fails_leaves_no_file(launch, tmp_path):
    def interrupt(*progress):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        back_up(tmp_path / "backup.zip", interrupt)
    assert not list(tmp_path.glob("*.*"))


def test_a_damaged_or_unsafe_backup_is_refused_and_changes_nothing(launch, media, tmp_path):
    path, _ = back_up(tmp_path)
    wipe(media)
    empty = everything(media)

    def refused(path, words):
        with pytest.raises(InputError, match=words):
            restore(path)
        assert everything(media) == empty

    def orphans(members, manifest):
        members["tables/hits_clip"], manifest["tables"]["hits_clip"]["rows"] = b"", 0

    for change, words in [
        (lambda members, manifest: members.update({"files/../secret_key": b"x"}), "outside"),
        (lambda members, manifest: members.update({"files//etc/x": b"x"}), "outside"),
        (lambda members, manifest: members.update({"files/bomb": bytes(10**6)}), "repacked"),
        (lambda members, manifest: members.pop("files/jobs/1/résumé.csv"), "8 of its 9 files"),
        (lambda members, manifest: members.update({"tables/hits_rating": b""}), "number of rows"),
        (lambda members, manifest: manifest.update(format=2), "newer"),
        (lambda members, manifest: manifest["migrations"].append(["hits", "9999_x"]), "newer"),
        (orphans, "links between tables"),
    ]:
        refused(repack(path, change), words)

    whole, broken = path.read_bytes(), tmp_path / "broken.zip"
    for content in (b"", b"a,b\n", whole[: len(whole) // 2], whole.replace(b"a,bPK", b"a,cPK")):
        broken.write_bytes(content)
        refused(broken, "damaged")
    restore(path)
    assert Rating.objects.count() == 4


def test_a_flipped_bit_is_refused_or_harmless(launch, media, tmp_path):
    before, (path, _) = everything(media), back_up(tmp_path)
    whole, rng = path.read_bytes(), random.Random(0)
    wipe(media)
    for _ in range(6):
        content = bytearray(whole)
        content[-rng.randrange(1, 4000)] ^= 1 << rng.randrange(8)
        path.write_bytes(content)
        try:
            restore(path)
        except InputError:
            assert not Study.objects.exists()
        else:
            assert everything(media) == before
            wipe(media)


def test_a_configured_key_must_be_the_backups(launch, media, tmp_path, settings, monkeypatch):
    path, _ = back_up(tmp_path)
    wipe(media)
    settings.SECRET_KEY = "another" * 8
    monkeypatch.setenv("ACTIONVEC_SECRET_KEY", settings.SECRET_KEY)
    with pytest.raises(InputError, match="tokens would stop working"):
        restore(path)


def test_a_rater_who_came_after_the_backup_is_not_taken_for_someone_else(launch, media, tmp_path):
    path, _ = back_up(tmp_path)
    forgotten, newcomer = ApiRater(launch), ApiRater(launch)
    forgotten.arrive()
    wipe(media)
    restore(path)
    newcomer.arrive()
    assert forgotten.arrive().status_code == 201
    assert forgotten.row != newcomer.row


@pytest.mark.parametrize("platform", SANDBOXES)
def test_restoring_an_older_backup_pays_nobody_twice_and_buys_nothing(platform, media, tmp_path):
    study = make_study(2, simulated=True)
    with SANDBOXES[platform]() as sandbox:

        def settle():
            for _ in range(3):
                sweeps.sweep(Offer.objects.get())
                sandbox.pass_time(1)

        launch = offers.launch_paid(
            Actor(study), make_quote(study, platform, sandbox=sandbox.service()), 50_00
        )
        settle()
        work = sandbox.take("A1")
        rater = ApiRater(launch, **dict(httpx.URL(sandbox.link(work.task, work)).params))
        assert rater.work()
        sandbox.hand_in(work, "")
        sandbox.faults = lambda call: Fault.THROTTLE if "prove" in call or "trans" in call else None
        sweeps.sweep(launch.offer)
        give_bonus(Payment.objects.get(state="approving"), 30, "Granted before the backup.")
        path, _ = back_up(tmp_path)

        sandbox.faults = lambda call: None
        give_bonus(Payment.objects.get(), 70, "Granted after it.")
        settle()
        ledger, places = list(sandbox.ledger), [task.places for task in sandbox.tasks.values()]
        assert sorted(entry.amount for entry in ledger) == [30, 70, launch.offer.reward]

        wipe(media)
        assert restore(path)[1] == [launch]
        again = give_bonus(Payment.objects.get(), 70, "Granted again, by mistake.")
        settle()
        assert sandbox.ledger == ledger
        assert [task.places for task in sandbox.tasks.values()] == places
        assert Launch.objects.get().state == "paused"
        assert (Payment.objects.get().state, Bonus.objects.get(amount=30).state) == ("paid", "paid")

        bonuses.resolve(Actor(study), again, resend=True)
        settle()
        assert [entry.amount for entry in sandbox.ledger[3:]] == [70]
