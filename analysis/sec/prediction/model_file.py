"""A predictor on disk: one safetensors file, which holds numbers and JSON but never code."""

import json
from dataclasses import is_dataclass
from pathlib import Path
from typing import Any, NamedTuple, get_type_hints

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load, save

from analysis.errors import InputError
from analysis.files import MB, PathOrFile, open_file, replacing
from analysis.sec.prediction.network import VectorNetwork
from analysis.sec.prediction.regression import VectorModel
from analysis.sec.ranges import Ranges, on_own_scales

Model = VectorModel | VectorNetwork

FORMAT = "actionvec-predictor"
VERSIONS: dict[str, type[Model]] = {"1.1": VectorModel, "2.0": VectorNetwork}
MAX_MODEL_BYTES = 1000 * MB
# An array is stored under its path through the model's fields. Format 1 spells two differently.
STORED_NAMES = {"basis": "space", "gamma": "sharpness"}


class About(NamedTuple):
    actions: list[str]
    encoders: list[str]
    stretch_windows: int
    quality: dict[str, Any]
    name: str = ""  # of a predictor that ships
    ranges: Ranges = ()


def write_model(path: Path, model: Model, about: About) -> None:
    version = next(version for version, kind in VERSIONS.items() if isinstance(model, kind))
    metadata = {"format": FORMAT, "version": version, "about": json.dumps(about._asdict())}
    try:
        with replacing(path) as file:
            file.write(save(_flatten(model, "model"), metadata))
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}.") from error


def read_model(file: PathOrFile) -> tuple[Model, About]:
    with open_file(file, MAX_MODEL_BYTES) as opened:
        content = opened.file.read()
    try:
        arrays = load(content)
        # safetensors gives metadata only for files on disk. Its header is a length, then JSON.
        header = content[8 : 8 + int.from_bytes(content[:8], "little")]
        metadata = json.loads(header)["__metadata__"]
        if metadata["format"] == FORMAT and metadata["version"] not in VERSIONS:
            raise InputError(
                f"{opened.name} has the format version {metadata['version'][:20]}, from a newer "
                "actionvec. Upgrade this one to read it."
            )
        model = _build(VERSIONS[metadata["version"]], arrays, "model")
        about = About(**json.loads(metadata["about"]))
        _check(model, about)
    except InputError:
        raise
    except (SafetensorError, LookupError, TypeError, ValueError) as error:
        raise InputError(f"{opened.name} is not an actionvec predictor, or is damaged.") from error
    return model, about


def _check(model: Model, about: About) -> None:
    trial = model.predict([np.zeros((1, model.width))]).vectors
    if not (
        trial.shape == (1, len(about.actions))
        and np.isfinite(trial).all()
        and (not about.ranges or np.shape(about.ranges) == (len(about.actions), 2))
        and np.isfinite(on_own_scales(trial, model.top, about.ranges)).all()
        and all(low < high for low, high in about.ranges)
        and about.encoders
        and all(isinstance(name, str) for name in [*about.actions, *about.encoders, about.name])
        and about.stretch_windows in range(1, 100)
    ):
        raise ValueError("The parts do not fit together.")


def _flatten(value: Any, name: str) -> dict[str, np.ndarray]:
    if not (is_dataclass(value) or isinstance(value, tuple)):
        halved = ".perceptron." in name
        return {name: np.array(value, np.float16 if halved else None, order="C")}
    parts = (_flatten(getattr(value, key), _path(name, key)) for key in get_type_hints(type(value)))
    return {key: array for part in parts for key, array in part.items()}


def _build(kind: Any, arrays: dict[str, np.ndarray], name: str) -> Any:
    """Our own types say what is built; the file supplies only the numbers."""
    if kind is float:
        return float(arrays[name])
    if kind is np.ndarray:  # NumPy multiplies 16-bit floats very slowly
        return arrays[name].astype(np.float32) if arrays[name].dtype == np.float16 else arrays[name]
    fields = get_type_hints(kind).items()
    return kind(*(_build(part, arrays, _path(name, key)) for key, part in fields))


def _path(parent: str, field: str) -> str:
    return f"{parent}.{STORED_NAMES.get(field, field)}"
