from datetime import timedelta
from html import unescape

import pytest
from django.core.files.storage import default_storage
from django.db.models import F

from hits import tasks
from hits.models import Job, Rating
from support.factories import ratings_file, scores, write_clips
from tests.hits.researchers import file, run_jobs, zip_of


@pytest.fixture
def wav(tmp_path):
    return (write_clips(tmp_path, 1, ms=250) / "clip-000.wav").read_bytes()


def preview(owner, kind, **files):
    owner.post(f"order/{kind}/", dry_run="on", **files)
    run_jobs()
    return Job.objects.latest("pk")


def settle(owner, job, *button, **changes):
    """Send the preview's form as a browser would, with the fields of these labels changed."""
    form = owner.get(f"jobs/{job.pk}/").context["settings"]
    data = {field.name: changes.get(field.label, field.value()) for field in form}
    sent = {name: value for name, value in data.items() if value} | dict.fromkeys(button, "")
    owner.post(f"uploads/{job.pk}/", **sent)
    run_jobs()
    return unescape(owner.get(f"jobs/{job.pk}/").text)


def test_a_refused_table_can_be_given_its_columns_without_another_upload(study, owner):
    table = ratings_file([("clip-000", "ann", scores())]).read().replace(b"filename", b"Ton")
    job = preview(owner, "ratings", file=file("r.csv", table))
    assert "no column for filename" in job.error
    assert "would add 1 crowd rating" in settle(owner, job, **{"File name": "Ton"})
    assert not Rating.objects.exists()
    assert "1 crowd rating added" in settle(owner, job, "store")
    owner.post(f"uploads/{job.pk}/", store="")
    assert (study.imports.count(), default_storage.exists(f"{job.folder}/uploads")) == (2, False)


def test_settings_that_were_not_previewed_are_not_stored(owner):
    job = preview(owner, "ratings", file=ratings_file([("clip-000", "ann", scores())]))
    page = settle(owner, job, "store", **{"These are the lab's own ratings": "on"})
    assert "would add 1 lab rating" in page
    assert not Rating.objects.exists()


def test_a_table_inside_a_zip_is_offered_as_its_metadata(study, owner, wav):
    packed = zip_of({"set/z.wav": wav, "set/labels.csv": "filename,class\nz.wav,dog"})
    job = preview(owner, "clips", audio=packed)
    settle(owner, job, **{"Use a table in the upload as its metadata": "set/labels.csv"})
    settle(owner, job, "store")
    assert study.clips.get(filename="set/z.wav").category == "dog"


def test_a_preview_that_nobody_stores_is_cleared_after_a_day(owner):
    job = preview(owner, "ratings", file=ratings_file([("clip-000", "ann", scores())]))
    tasks.finish_erasures()
    assert default_storage.exists(f"{job.folder}/uploads")
    Job.objects.update(alive_at=F("alive_at") - timedelta(hours=25))
    tasks.finish_erasures()
    assert not Job.objects.exists()
    assert not default_storage.exists(job.folder)


def test_the_api_previews_stores_and_undoes(study, owner, wav):
    def upload(**options):
        table = file("m.csv", "Ton,Art\ndog/z,puppy")
        files = {"audio": file("dog%2Fz.wav", wav), "metadata": table}
        sent = owner.upload("clips/", **files, column=["filename=Ton", "category=Art"], **options)
        return owner.finish(sent)["result"]

    foreseen, done = upload(dry_run=True), upload()
    assert done == foreseen | {"import": owner.api("get", "imports/").json()["results"][0]["id"]}
    assert study.clips.get(filename="dog/z.wav").category == "puppy"
    assert owner.api("post", f"imports/{done['import']}/undo/", dry_run=True).json()["removed"] == 1
    assert study.clips.count() == 7
    owner.api("post", f"imports/{done['import']}/undo/")
    assert study.clips.count() == 6


def test_a_files_folders_cannot_lead_out_of_the_upload(owner, wav):
    job = owner.finish(owner.upload("clips/", audio=[file("a%2F..%2F..%2Fz.wav", wav)]))
    assert job["state"] == "failed"
