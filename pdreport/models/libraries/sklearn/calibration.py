"""Applies a calibrated classifier's own calibration to scores that were computed some other way."""

import copy
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.metaestimators import available_if

from pdreport.arrays import Floats
from pdreport.links import every_class


class _Echo(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Stands in for a classifier, and answers with its input."""

    def __init__(self, classifier: Any) -> None:
        self.classes_ = classifier.classes_
        self.offered = [name for name in ("decision_function", "predict_proba") if hasattr(classifier, name)]
        self.asked = ""

    @available_if(lambda echo: "decision_function" in echo.offered)  # type: ignore[untyped-decorator]
    def decision_function(self, scores: Floats) -> Floats:
        self.asked = "decision_function"
        return scores[:, 0] if scores.shape[1] == 1 else scores

    @available_if(lambda echo: "predict_proba" in echo.offered)  # type: ignore[untyped-decorator]
    def predict_proba(self, shares: Floats) -> Floats:
        self.asked = "predict_proba"
        return every_class(shares.T).T


class Calibrator:
    """One fold of a CalibratedClassifierCV, without its classifier."""

    def __init__(self, fold: Any) -> None:
        self._fold = copy.copy(fold)
        self._fold.estimator = echo = _Echo(fold.estimator)
        classes = len(echo.classes_)
        self(np.full((1 if classes == 2 else classes, 1, 1), 1 / classes))
        self.method = echo.asked
        """The classifier's method whose scores it takes. Versions of scikit-learn choose differently."""

    def __call__(self, scores: Floats) -> Floats:
        """From the classifier's (outputs, points, rows) to calibrated probabilities."""
        shares: Floats = self._fold.predict_proba(scores.reshape(len(scores), -1).T).T
        return (shares[1:] if len(shares) == 2 else shares).reshape(-1, *scores.shape[1:])
