"""What some tests need from outside the repository. Without it they skip and say so."""

import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
DATA = ROOT.parent / "shared" / "data"
PUBLISHED_RATINGS = DATA / "action-vectors" / "actionvector_three_per_audiofile.csv"
PUBLISHED_VECTORS = DATA / "action-vectors" / "actionvector_one_per_audiofile_sum.csv"
ESC50_AUDIO = DATA / "esc50" / "audio"
ESC50_METADATA = DATA / "esc50" / "meta" / "esc50.csv"

real_data = pytest.mark.skipif(not DATA.is_dir(), reason="needs ../shared/data")


def program(*names):
    """The path of the first of these programs that is installed."""
    found = next(filter(None, map(shutil.which, names)), None)
    return found or pytest.skip(f"needs the program {names[0]}")
