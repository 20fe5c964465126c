import pytest

from analysis.protocol import Action
from support.factories import import_clips, make_study

ACTIONS = ("tapping", "ringing", "dripping", "scraping", "rolling")


@pytest.fixture
def write(tmp_path):
    def write(name, *lines):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("\n".join(lines))
        return path

    return write


@pytest.fixture
def empty(db):
    return make_study(clips=0, actions=[*map(Action, ACTIONS)])


@pytest.fixture
def study(empty, write):
    """Five actions, and the clips 0.wav to 11.wav without sound."""
    import_clips(empty, None, write("clips.csv", "filename", *(f"{n}.wav" for n in range(12))))
    return empty


@pytest.fixture
def sheet(write):
    """A file in which each rater's string holds their scores for clip 0, clip 1 and so on."""

    def sheet(name, *unnamed, **named):
        lines = [",".join(["filename", *["rater"] * bool(named), *ACTIONS])]
        for rater, given in [
            *(([], each) for each in unnamed),
            *(([k], v) for k, v in named.items()),
        ]:
            rows = ((n, scores) for n, scores in enumerate(given.split()) if scores != ".")
            lines += [",".join([f"{n}.wav", *rater, *scores]) for n, scores in rows]
        return write(name, *lines)

    return sheet
