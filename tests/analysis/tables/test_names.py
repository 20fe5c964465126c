import pytest

from analysis.errors import InputError
from analysis.tables.names import Names

NAMES = Names(
    {"train/0.wav": "", "train/1.wav": "", "test/1.wav": "", "é.wav": "site1/é.wav", "b c.wav": ""}
)


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("0.wav", "train/0.wav"),
        ("0", "train/0.wav"),
        ("0.mp4", "train/0.wav"),
        (r"C:\study\TRAIN\1.WAV", "train/1.wav"),
        ("./test/audio/1.wav", "test/1.wav"),
        ("site1/e\u0301.wav", "é.wav"),
        ("stimuli/é.wav", "é.wav"),
        ("https://example.org/test/1.wav", "test/1.wav"),
        ("https://example.org/bucket/b%20c.wav?key=1/2", "b c.wav"),
        ("test/0.wav", None),
        ("site2/é.wav", None),
        ("0.5", None),
    ],
)
def test_a_name_that_agrees_is_found_and_one_that_contradicts_is_not(written, meant):
    assert NAMES.find(written) == meant


def test_a_name_that_fits_two_clips_is_refused():
    with pytest.raises(InputError, match=r"could be test/1\.wav or train/1\.wav"):
        NAMES.find("1.wav")


def test_many_files_may_share_a_name():
    names = Names(f"take-{number}/mix.wav" for number in range(20_000))
    for number in range(20_000):
        assert names.find(f"TAKE-{number}/mix") == f"take-{number}/mix.wav"
