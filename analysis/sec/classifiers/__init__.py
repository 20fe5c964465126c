"""The paper's two classifiers, and ours. Each takes a `Split` and labels its test clips."""

from collections.abc import Callable

import numpy as np

from analysis.errors import InputError
from analysis.sec.classifiers.split import Split
from analysis.sec.deep import require_deep

Classifier = Callable[[Split], np.ndarray]
CLASSIFIERS = ("svm", "dnn", "best")


def find_classifier(name: str, *, several: bool = False) -> Classifier:
    if name not in CLASSIFIERS:
        raise InputError(f"There is no classifier {name!r}. Choose from {', '.join(CLASSIFIERS)}.")
    if name == "dnn":
        require_deep("The classifier dnn")
        from analysis.sec.classifiers.dnn import dnn

        return dnn
    # Imported here, so that a predictor can use `ridge` without loading scikit-learn.
    from analysis.sec.classifiers import best, svm, tagging

    if several:
        return {"svm": tagging.svm, "best": tagging.best}[name]
    return {"svm": svm.svm, "best": best.best}[name]
