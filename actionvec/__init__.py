"""Action vectors for any sound: how likely each of 20 actions is to have made it.

Each name loads on first use, so importing this costs nothing.
"""

from importlib import import_module
from typing import Any

_HOMES = {
    "ActionVectorizer": "analysis.sec.vectorizer",
    "InputError": "analysis.errors",
    "load_predictor": "analysis.sec.predictor",
    "predict": "analysis.sec.predictor",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'actionvec' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return list(_HOMES)
