"""Which rows a classifier selects: by the likeliest class, by a rule of its own, or by `--threshold`."""

import logging
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from pdreport.arrays import Bools, Floats, roundest
from pdreport.errors import InputError, cause
from pdreport.models.libraries.base import classes_of, is_a
from pdreport.models.libraries.wrappers import layers
from pdreport.models.predictor import Predictor, through
from pdreport.quiet import quietly

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Decider:
    predictor: Predictor
    by: Literal["usual", "own", "given"]
    threshold: float | None = None
    """For "own" it is only for the reader."""

    def __call__(self, X: pd.DataFrame, predicted: Floats) -> Bools:
        """(rows, outputs), like `predicted`, which is for those rows."""
        predictor = self.predictor
        if self.by == "own":
            with quietly():
                labels = predictor.model.predict(through(predictor.steps, predictor.to_model(X)))
            classes = np.asarray(classes_of(predictor.model))
            same: Bools = np.reshape(labels, (-1, 1)) == (
                classes if predictor.label is None else classes[predictor.label]
            )
            return same
        if self.threshold is not None:
            return predicted >= self.threshold
        if predictor.task == "multiclass" or (predictor.task == "score" and predictor.label is None):
            likeliest: Bools = predicted.argmax(axis=1)[:, None] == np.arange(predicted.shape[1])
            return likeliest
        # A tie goes to the first class, whichever is reported.
        middle = 0 if predictor.task == "score" else 0.5
        return predicted >= middle if predictor.label == 0 else predicted > middle


def find_decider(predictor: Predictor, X: pd.DataFrame, predicted: Floats, threshold: float | None) -> Decider | None:
    """None for a model that selects nothing. `predicted` is for the rows of X, which show any rule of its own."""
    chances, two = predictor.task in ("binary", "multilabel"), predictor.label is not None
    if threshold is not None:
        if not (chances or two):
            raise InputError("--threshold is for a model that answers yes or no, and this one does not. Leave it out.")
        if chances and not 0 < threshold < 1:
            raise InputError(f"--threshold is {threshold:g}; expected a chance between 0 and 1, such as 0.3 for 30%.")
        return Decider(predictor, "given", threshold)
    if not (chances or two or predictor.task == "multiclass"):
        return None
    usual, own, model = Decider(predictor, "usual"), Decider(predictor, "own"), predictor.model
    if predictor.method == "predict" or predictor.task == "multilabel" or classes_of(model) is None:
        return usual
    try:
        selected = own(X, predicted)
    except Exception as error:
        _log.info("The model's predict gives no classes, so the likeliest class is taken (%s).", cause(error))
        return usual
    tuned = any(is_a(layer, "FixedThresholdClassifier", "TunedThresholdClassifierCV") for layer in layers(model))
    if selected.shape != predicted.shape or not (tuned or (selected != usual(X, predicted)).any()):
        return usual
    if not two or selected.all() or not selected.any() or predicted[~selected].max() >= predicted[selected].min():
        return own
    low, high = predicted[~selected].max(keepdims=True), predicted[selected].min(keepdims=True)
    return Decider(predictor, "own", float(roundest(low, high, (low + high) / 2)[0]))
