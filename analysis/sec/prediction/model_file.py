"""A predictor on disk: one safetensors file, which holds numbers and JSON but never code."""

import json
from dataclasses import is_dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple, get_type_hints

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load, save

from analysis.errors import InputError
from analysis.files import MB, PathOrFile, open_file, replacing
from analysis.sec.features.cache import FEATURES_VERSION
from analysis.sec.prediction.regression import VectorModel

FORMAT = "actionvec-predictor"
VERSION = f"1.{FEATURES_VERSION}"
MAX_MODEL_BYTES = 1000 * MB
# An array is stored under its path through the model's fields. The format spells two differently.
STORED_NAMES = {"basis": "space", "gamma": "sharpness"}
LANDMARKS = "model.space.landmarks"


class About(NamedTuple):
    actions: list[str]
    encoders: list[str]
    stretch_windows: int
    quality: dict[str, Any]


def rounded(model: VectorModel) -> VectorModel:
    """The model as it will be read back, with its landmarks (most of the file) in 16 bits."""
    landmarks = model.basis.landmarks.astype(np.float16).astype(np.float32)
    return replace(model, basis=replace(model.basis, landmarks=landmarks))


def write_model(path: Path, model: VectorModel, about: About) -> None:
    arrays = _flatten(model, "model")
    arrays[LANDMARKS] = arrays[LANDMARKS].astype(np.float16)
    metadata = {"format": FORMAT, "version": VERSION, "about": json.dumps(about._asdict())}
    try:
        with replacing(path) as file:
            file.write(save(arrays, metadata))
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}.") from error


def read_model(file: PathOrFile) -> tuple[VectorModel, About]:
    with open_file(file, MAX_MODEL_BYTES) as opened:
        content = opened.file.read()
    try:
        arrays = load(content)
        # safetensors gives metadata only for files on disk. Its header is a length, then JSON.
        header = content[8 : 8 + int.from_bytes(content[:8], "little")]
        metadata = json.loads(header)["__metadata__"]
        if metadata["format"] == FORMAT and metadata["version"] != VERSION:
            raise InputError(
                f"{opened.name} has the format version {metadata['version'][:20]}, and this "
                f"actionvec reads {VERSION}. Train it again."
            )
        arrays[LANDMARKS] = arrays[LANDMARKS].astype(np.float32)
        model, about = _build(VectorModel, arrays, "model"), About(**json.loads(metadata["about"]))
        _check(model, about)
    except InputError:
        raise
    except (SafetensorError, LookupError, TypeError, ValueError) as error:
        raise InputError(f"{opened.name} is not an actionvec predictor, or is damaged.") from error
    return model, about


def _check(model: VectorModel, about: About) -> None:
    trial = model.predict([model.basis.scaling.mean[None]]).vectors
    if not (
        trial.shape == (1, len(about.actions))
        and np.isfinite(trial).all()
        and about.encoders
        and all(isinstance(name, str) for name in about.actions + about.encoders)
        and about.stretch_windows in range(1, 100)
    ):
        raise ValueError("The parts do not fit together.")


def _flatten(value: Any, name: str) -> dict[str, np.ndarray]:
    if not (is_dataclass(value) or isinstance(value, tuple)):
        return {name: np.array(value, order="C")}
    parts = (_flatten(getattr(value, key), _path(name, key)) for key in get_type_hints(type(value)))
    return {key: array for part in parts for key, array in part.items()}


def _build(kind: Any, arrays: dict[str, np.ndarray], name: str) -> Any:
    """Our own types say what is built; the file supplies only the numbers."""
    if kind in (np.ndarray, float):
        return arrays[name] if kind is np.ndarray else float(arrays[name])
    fields = get_type_hints(kind).items()
    return kind(*(_build(part, arrays, _path(name, key)) for key, part in fields))


def _path(parent: str, field: str) -> str:
    return f"{parent}.{STORED_NAMES.get(field, field)}"
