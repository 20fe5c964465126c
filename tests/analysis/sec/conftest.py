from contextlib import contextmanager

import pytest
from threadpoolctl import threadpool_limits


@pytest.fixture(autouse=True, scope="module")
def one_thread():
    """These matrices are so small that threads only wait for each other."""
    with threadpool_limits(1):
        yield


@pytest.fixture(scope="session")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture
def file_size_limit():
    """Makes writes past a size fail as they do on a full disk."""
    resource = pytest.importorskip("resource")

    @contextmanager
    def limit(size):
        before = resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
        try:
            yield
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, before)

    return limit


@pytest.fixture(scope="session")
def transformers():
    pytest.importorskip("torch").set_num_threads(1)
    return pytest.importorskip("transformers")


@pytest.fixture(scope="session")
def tiny_model(transformers, tmp_path_factory):
    """Saves a small model of a family, with random weights, and gives its folder."""
    import torch

    t = transformers
    small = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
    whisper = {"d_model": 16, "encoder_layers": 3, "decoder_layers": 1}
    whisper |= {"encoder_attention_heads": 2, "decoder_attention_heads": 2}
    whisper |= {"encoder_ffn_dim": 32, "decoder_ffn_dim": 32}
    swin = {"hidden_size": 64, "patch_embeds_hidden_size": 8, "depths": [1, 1, 1, 1]}
    swin |= {"num_attention_heads": [1, 1, 1, 1]}
    text = {**small, "intermediate_size": 16, "vocab_size": 10}
    builders = {
        "whisper": lambda: (
            t.WhisperModel(t.WhisperConfig(**whisper)),
            t.WhisperFeatureExtractor(),
        ),
        "dinov2": lambda: (t.Dinov2Model(t.Dinov2Config(**small, image_size=56)),),
        "ast": lambda: (
            t.ASTForAudioClassification(t.ASTConfig(**small, intermediate_size=16)),
            t.ASTFeatureExtractor(),
        ),
        "clap": lambda: (
            t.ClapModel(t.ClapConfig(text_config=text, audio_config=swin, projection_dim=8)),
            t.ClapFeatureExtractor(truncation="rand_trunc"),
        ),
    }
    root = tmp_path_factory.mktemp("models")

    def save(family):
        if not (root / family).exists():
            torch.manual_seed(0)
            for part in builders[family]():
                part.save_pretrained(root / family)
        return root / family

    return save
