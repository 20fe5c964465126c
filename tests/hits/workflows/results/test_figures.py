from xml.etree import ElementTree

import pytest
from django.core.management import CommandError

from hits.models import Study
from support.factories import ALL_HIGH, command, import_ratings, ratings_file, scores
from tests.hits.researchers import Researcher, run_jobs


@pytest.fixture
def rated(study):
    study.clips.update(category="$a$ <b>")
    study.clips.filter(filename="clip-000.wav").update(category="=one")
    rows = [(f"clip-00{n}.wav", "W1", scores(tapping=n, ringing=2)) for n in range(5)]
    import_ratings(study, ratings_file([*rows, ("clip-000.wav", "W2", ALL_HIGH)]))
    return study


def numbers(tmp_path, *arguments):
    command("figure", "study", *arguments, "-o", tmp_path / "numbers.csv")
    return [line.split(",") for line in (tmp_path / "numbers.csv").read_text().splitlines()]


def test_each_figure_has_its_numbers(rated, tmp_path):
    header, *classes = numbers(tmp_path, "heat-map")
    tapping = {row[0]: row[header.index("tapping")] for row in classes}
    assert tapping == {"$a$ <b>": "7.5", "'=one": "0.0"}
    assert ["tapping", "9.0"] in numbers(tmp_path, "vector", "--clip", "clip-003.wav")
    assert numbers(tmp_path, "exclusions") == [["Rule", "Raters"], ["Mostly 3s and 4s", "1"]]


def test_the_map_is_the_one_on_the_page_until_the_study_changes(rated, owner, tmp_path):
    drawn = owner.finish(owner.api("post", "maps/"))["result"]
    assert "order/figure/" in owner.get("map/").text
    places = [[str(point["x"]), str(point["y"])] for point in drawn["points"]]
    assert [row[-2:] for row in numbers(tmp_path, "map")[1:]] == places
    import_ratings(rated, ratings_file([("clip-005.wav", "W1", scores())]), overlap="merge")
    assert len(numbers(tmp_path, "map")[1:]) == 6


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("heat-map -o x.png", "End it in .svg"),
        ("heat-map -o x.svg", "needs accepted ratings"),
        ("map -o x.svg", "needs accepted ratings"),
        ("drop-outs -o x.svg", "No assignment"),
        ("vector -o x.svg", "Name a clip"),
        ("vector --clip other.wav -o x.svg", "no clip called"),
    ],
)
def test_what_cannot_be_drawn_says_why(study, tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(CommandError, match=cause):
        command("figure", "study", *arguments.split())
    assert not list(tmp_path.glob("x.*"))


def test_a_viewer_downloads_the_heat_map(rated):
    Study.objects.update(simulated=True)
    viewer = Researcher("viewer", rated, "viewer")
    job = viewer.finish(viewer.api("post", "figures/", figure="heat-map", format="svg"))
    texts = set(ElementTree.fromstring(viewer.fetch(job)).itertext())
    assert {"$a$ <b>", "The mean action vector of each class (simulated raters)"} <= texts

    assert "order/figure/" in viewer.get("heat-map/").text
    page = viewer.post("order/figure/", figure="heat-map", format="pdf").request["PATH_INFO"]
    run_jobs()
    pdf = viewer.get(f"{page}files/study-simulated-heat-map.pdf").getvalue()
    assert pdf.startswith(b"%PDF")
    assert b"Type3" not in pdf
