"""Predicted action vectors as a step of a scikit-learn pipeline."""

from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import validate_data

from analysis.errors import InputError
from analysis.sec.predictor import load_predictor


class ActionVectorizer(TransformerMixin, BaseEstimator):
    """Turns sounds into action vectors. It learns nothing in `fit`.

    Parameters
    ----------
    model : "small", "deep" or the path of a predictor file, default=None
        None takes the best shipped predictor that this installation can run.
    rate : int, default=None
        Without it, X holds paths. With it, X holds samples at this rate: a matrix with a row for
        each sound, or a list of arrays of any lengths.
    """

    def __init__(self, model: str | Path | None = None, rate: int | None = None) -> None:
        self.model = model
        self.rate = rate

    def fit(self, X: Any, y: Any = None) -> Self:  # noqa: N803
        self._sounds(X, reset=True)
        # The predictor is kept, so that a pickled pipeline cannot come to use another one.
        self.predictor_ = load_predictor(self.model)
        return self

    def transform(self, X: Any) -> np.ndarray:  # noqa: N803
        """A row for each sound. A bad file raises, since skipping it would misalign the labels."""
        predictor = getattr(self, "predictor_", None) or load_predictor(self.model)
        sounds = dict(enumerate(self._sounds(X, reset=False)))
        found = predictor.predict(sounds, rate=self.rate, skip_bad=False)
        return found[list(predictor.actions)].to_numpy(float)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        predictor = getattr(self, "predictor_", None) or load_predictor(self.model)
        return np.array(predictor.actions, object)

    def _sounds(self, given: Any, *, reset: bool) -> list[Any]:
        if isinstance(given, str | Path):
            raise InputError("Give a list with a path for each sound, not one path.")
        if self.rate is None:
            paths = np.asarray(given if hasattr(given, "shape") else list(given), object)
            if paths.size != len(paths):
                raise InputError("Give one column of paths or, for samples, set `rate`.")
            return list(paths.ravel())
        if isinstance(given, list | tuple) and all(hasattr(each, "shape") for each in given):
            return list(given)
        return list(validate_data(self, given, reset=reset))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        tags.input_tags.string = tags.input_tags.one_d_array = self.rate is None
        tags.input_tags.two_d_array = self.rate is not None
        return tags
