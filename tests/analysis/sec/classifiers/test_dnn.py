import numpy as np
import pytest

from analysis.sec.classifiers.split import Inputs, Split

torch = pytest.importorskip("torch")

from analysis.sec.classifiers import dnn  # noqa: E402
from support.plain_classifiers import plain_dnn, plain_network, plain_rows  # noqa: E402

LABELS = np.arange(464) % 4


@pytest.fixture(scope="module")
def split():
    """64 training clips of 2,000 noisy values, and 400 to test on."""
    random = np.random.default_rng(0)
    rows = 0.2 * random.normal(size=(4, 2000))[LABELS] + random.normal(size=(len(LABELS), 2000))
    return Split(Inputs(audio=[rows[:64]]), Inputs(audio=[rows[64:]]), LABELS[:64], LABELS[:64], 0)


def test_it_is_at_least_as_accurate_as_the_plain_network(split, monkeypatch):
    monkeypatch.setattr(dnn, "EPOCHS", 20)
    ours, plain = ((each(split) == LABELS[64:]).mean() for each in (dnn.dnn, plain_dnn))
    assert split.rows[0].shape == (64, 64)
    # The plain network keeps random weights outside the training clips' span, which add noise.
    assert ours >= plain > 0.6


def test_its_first_layer_starts_at_the_scale_of_the_plain_networks(split):
    ours = dnn.untrained_network(split)[0](torch.tensor(split.rows[0]).float())
    plain = plain_network(2000, 4)[0](torch.tensor(plain_rows(split)[0]).float())
    assert ours.std().item() == pytest.approx(plain.std().item(), rel=0.03)


def test_its_seed_leaves_the_callers_random_numbers_alone(split, monkeypatch):
    monkeypatch.setattr(dnn, "EPOCHS", 1)
    before = torch.get_rng_state()
    dnn.dnn(split)
    assert torch.equal(torch.get_rng_state(), before)
