import numpy as np
import pytest

from analysis.errors import InputError
from analysis.sec.features.precomputed import read_embeddings

CLIPS = ["a.wav", "take.2.flac"]


def test_openl3_files_are_averaged_over_their_frames(tmp_path):
    np.savez(tmp_path / "a.npz", embedding=[[1, 2], [3, 6]], timestamps=[0, 0.1])
    np.savez(tmp_path / "take.2.npz", embedding=[[5.0, 5.0]])
    assert read_embeddings(tmp_path, CLIPS).tolist() == [[2, 4], [5, 5]]


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"embedding": np.array([{"pickled": True}])}, "allow_pickle"),
        ({"other": [1, 2]}, "needs an array `embedding`"),
        ({"embedding": np.ones((0, 2))}, "needs an array `embedding`"),
        ({"embedding": [[1, 2, 3]]}, "has 3 values"),
        ({"embedding": [[1, np.nan]]}, "not a finite number"),
    ],
)
def test_an_unusable_file_is_refused(tmp_path, arrays, message):
    np.savez(tmp_path / "a.npz", embedding=[[1, 2]])
    np.savez(tmp_path / "take.2.npz", **arrays)
    with pytest.raises(InputError, match=message):
        read_embeddings(tmp_path, CLIPS)


@pytest.mark.parametrize(
    "text",
    [
        "filename,e0,e1\ntake.2.flac,3,4\na.wav,1.5,2\n",
        "OpenL3\n\nFilename;e0;e1\na.wav;1,5;2\n\ntake.2.flac;3;4\n",
        ",filename,fold,Target,category,0,1\n0,a.wav,1,7,dog,1.5,2\n1,take.2.flac,2,8,cat,3,4\n",
    ],
)
def test_a_table_gives_its_values_but_never_its_labels(tmp_path, text):
    (path := tmp_path / "table.csv").write_text(text)
    assert read_embeddings(path, CLIPS).tolist() == [[1.5, 2], [3, 4]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("filename,e0\na.wav,1\ntake.2.flac,x\n", "row 3, column 'e0'"),
        ("filename,e0\na.wav,1\na.wav,2\n", "occurs twice"),
        ("filename,e0\na.wav,1\n", "no embedding for 1 of 2 clips"),
    ],
)
def test_a_bad_table_says_where(tmp_path, text, message):
    (path := tmp_path / "table.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read_embeddings(path, CLIPS)
