"""A wrong upload is seen in its preview, stored all the same, and undone."""

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from hits.models import Rating
from support.factories import make_study, ratings_file, scores, write_clips
from tests.hits.researchers import Researcher, run_jobs


def drop(page, folder):
    """Drag a folder in from outside the browser."""
    box = page.get_by_role("heading", name="Clips", exact=True).bounding_box()
    data = {"items": [], "files": [str(folder)], "dragOperationsMask": 1}
    devtools = page.context.new_cdp_session(page)
    for step in ("dragEnter", "dragOver", "drop"):
        event = {"type": step, "x": box["x"] + 5, "y": box["y"] + 5, "data": data}
        devtools.send("Input.dispatchDragEvent", event)


def test_a_wrong_upload_is_previewed_stored_and_undone(page, live_server, tmp_path):
    def press(name):
        page.get_by_role("button", name=name, exact=True).click()

    def see(text):
        expect(page.get_by_role("main")).to_contain_text(text)

    def order(button):
        press(button)
        expect(page.get_by_role("main")).to_contain_text("Waiting for its turn")
        run_jobs()

    study = make_study(clips=0)
    session = Researcher("owner", study).browser.cookies["sessionid"].value
    page.context.add_cookies([{"name": "sessionid", "value": session, "url": live_server.url}])
    page.goto(uploads := f"{live_server.url}/studies/study/uploads/")
    press("Preview clips")
    see("Give audio files")

    write_clips(tmp_path / "set/dog", 2)
    write_clips(tmp_path / "set/bell", 1, ms=300)
    page.get_by_label("Choose a folder").set_input_files(tmp_path / "set")
    see("set: 3 files")
    write_clips(tmp_path / "set/bell", 2, ms=300)
    drop(page, tmp_path / "set")
    see("set: 4 files")
    order("Preview clips")
    see("Classes were taken from the folders' names: 'bell', 'dog'")
    order("Store")
    see("4 clips added")

    rows = [("dog/clip-000.wav", "ann", scores()), ("dog/clip-001", "ann", scores(ringing=3))]
    (tmp_path / "lab.csv").write_bytes(ratings_file(rows).read().replace(b"rater", b"Wer"))
    page.goto(uploads)
    page.get_by_label("Ratings", exact=True).set_input_files(tmp_path / "lab.csv")
    order("Preview ratings")
    see("No column names the raters")
    assert Axe().run(page).violations_count == 0
    page.get_by_label("Rater", exact=True).select_option("Wer")
    order("Preview again")
    expect(page.get_by_role("cell", name="ann")).to_have_count(2)
    see("Storing this would add 2 crowd ratings")  # they are the lab's
    assert not Rating.objects.exists()

    order("Store")
    see("2 crowd ratings added")
    assert Rating.objects.crowd().count() == 2
    page.get_by_role("link", name="Undo…").click()
    see("Removes 2 ratings.")
    press("Undo the import")
    see("is undone")
    assert (Rating.objects.count(), study.raters.count(), study.clips.count()) == (0, 0, 4)
