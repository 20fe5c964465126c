import io

import numpy as np
import pandas as pd
import pytest

from analysis.frames import load_metadata, load_ratings, score_matrix
from analysis.protocol import ACTION_NAMES
from support.needs import ESC50_METADATA, PUBLISHED_RATINGS, real_data


def test_digits_become_a_matrix():
    matrix = score_matrix(["004", "120"], 3)
    assert (matrix.tolist(), matrix.dtype) == ([[0, 0, 4], [1, 2, 0]], np.int8)
    assert score_matrix([], 3).shape == (0, 3)


def test_ratings_of_uneven_length_cannot_shift_into_each_other():
    with pytest.raises(ValueError, match="needs 3 scores"):
        score_matrix(["00", "1204"], 3)


def test_rejected_rows_are_left_out_and_unnamed_raters_differ():
    file = io.BytesIO(b"filename,status,a,b\nx,accepted,1,2\nx,excluded,4,4\nx,accepted,0,3\n")
    frame = load_ratings(file, ["a", "b"])
    assert frame.to_numpy().tolist() == [["x", "row 2", 1, 2], ["x", "row 4", 0, 3]]
    assert frame["a"].dtype == np.int8


def test_a_missing_fold_stays_missing():
    frame = load_metadata(io.BytesIO(b"filename,fold\nx,1\ny,\n"))
    assert frame["fold"].tolist() == [1, pd.NA]


@real_data
def test_the_published_files_read_as_pandas_reads_them():
    columns = ["filename", *ACTION_NAMES]
    ours, theirs = load_ratings(PUBLISHED_RATINGS), pd.read_csv(PUBLISHED_RATINGS)
    pd.testing.assert_frame_equal(ours[columns], theirs[columns], check_dtype=False)
    columns = ["filename", "fold", "target", "category"]
    ours, theirs = load_metadata(ESC50_METADATA), pd.read_csv(ESC50_METADATA)
    pd.testing.assert_frame_equal(ours[columns], theirs[columns])
