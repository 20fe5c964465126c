import numpy as np
import pytest

from analysis.sec.features.nystrom import project_to_span
from analysis.sec.features.scaling import Scaling

WIDE = np.random.default_rng(0).normal(size=(60, 200))


def test_projection_keeps_every_dot_product_with_the_training_clips():
    train, test = project_to_span([WIDE[:50]], [WIDE[50:]], seed=0)
    full = Scaling.fit([WIDE[:50]]).unit_rows([WIDE])
    assert train.shape == (50, 50)
    assert np.vstack([train, test]) @ train.T == pytest.approx(full @ full[:50].T, abs=1e-3)


def test_repeated_clips_and_constant_values_do_no_harm():
    rows = np.hstack([np.tile(WIDE[:5], (6, 1)), np.ones((30, 3))])
    assert all(np.isfinite(part).all() for part in project_to_span([rows], [rows + 1], seed=0))
