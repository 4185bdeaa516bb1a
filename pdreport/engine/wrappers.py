"""Takes a model apart into preprocessing steps, estimators and the way their answers are combined."""

import operator
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from pdreport.arrays import Floats
from pdreport.engine.kinds import kind
from pdreport.engine.links import every_class
from pdreport.inputs import structure


@dataclass(frozen=True)
class Core:
    """An estimator, the method that is called on it, and the transformers that its input goes through."""

    model: Any
    method: str
    steps: tuple[Any, ...] = ()


@dataclass(frozen=True)
class Ensemble:
    members: Sequence[tuple[Any, str]]
    """Each model, and the method that is called on it."""
    combine: Callable[[list[Floats]], Floats]
    """From each member's (outputs, points, rows) to the ensemble's."""


_USER_CODE = threading.Lock()
"""Held while a target's transformer runs, as that may be a function that is not thread-safe."""

_SEARCHES = ("GridSearchCV", "RandomizedSearchCV", "HalvingGridSearchCV", "HalvingRandomSearchCV")
_DELEGATES = {
    **{f"sklearn.{name}": "best_estimator_" for name in _SEARCHES},
    **{f"sklearn.{name}": "estimator_" for name in ("SelfTrainingClassifier", "RANSACRegressor")},
    "sklearn.FrozenEstimator": "estimator",
}
_THRESHOLDS = ("sklearn.FixedThresholdClassifier", "sklearn.TunedThresholdClassifierCV")


def peel(core: Core) -> Core:
    """Remove pipelines and wrappers that only pass a call on."""
    model, method, steps = core.model, core.method, core.steps
    name = kind(model)
    if name == "sklearn.Pipeline":
        *before, last = structure.steps(model)
        return peel(Core(last, method, (*steps, *before)))
    if name in ("sklearn.RFE", "sklearn.RFECV"):
        return peel(Core(model.estimator_, method, (*steps, model)))
    if name in _DELEGATES:
        return peel(Core(getattr(model, _DELEGATES[name]), method, steps))
    if name in _THRESHOLDS and method != "predict":
        return peel(Core(getattr(model, "estimator_", model.estimator), method, steps))
    if passed := _passed_on(getattr(model, method, None)):
        return peel(Core(getattr(model, passed[0]), passed[1], steps))
    return core


def _delegating(self: Any, X: Any) -> Any:
    return self.attribute.method(X)


def _passed_on(method: Any) -> tuple[str, ...]:
    """The two names in a method whose whole body is `return self.attribute.method(X)`, or nothing."""
    code = getattr(getattr(method, "__func__", None), "__code__", None)
    return code.co_names if code and code.co_code == _delegating.__code__.co_code else ()


def open_ensemble(model: Any, method: str) -> Ensemble | None:
    """The members of a model that only combines other models' answers."""
    opener = _ENSEMBLES.get((kind(model).removeprefix("sklearn."), method))
    return opener(model, method) if opener else None


def _transformed_target(model: Any, method: str) -> Ensemble:
    return Ensemble([(model.regressor_, method)], partial(_undo_target, model.transformer_))


def _undo_target(transformer: Any, answers: list[Floats]) -> Floats:
    (values,) = answers
    flat = values.reshape(len(values), -1).T
    with _USER_CODE:
        return np.asarray(transformer.inverse_transform(flat)).T.reshape(values.shape)


def _one_each(model: Any, method: str) -> Ensemble:
    members = [(member, method) for member in model.estimators_]
    if method == "predict":
        return Ensemble(members, np.concatenate)
    return Ensemble(members, lambda answers: np.concatenate(list(map(every_class, answers))))


def _voting(model: Any, method: str) -> Ensemble:
    average = partial(np.average, axis=0, weights=model._weights_not_none)
    return Ensemble([(member, method) for member in model.estimators_], average)


def _calibrated(model: Any, _: str) -> Ensemble:
    from pdreport.engine.calibration import Calibration  # It imports scikit-learn.

    folds = model.calibrated_classifiers_
    calibrations = list(map(Calibration, folds))
    return Ensemble(
        [(fold.estimator, one.method) for fold, one in zip(folds, calibrations, strict=True)],
        lambda answers: np.mean(list(map(operator.call, calibrations, answers)), axis=0),
    )


_ENSEMBLES: dict[tuple[str, str], Callable[[Any, str], Ensemble]] = {
    ("TransformedTargetRegressor", "predict"): _transformed_target,
    ("MultiOutputRegressor", "predict"): _one_each,
    ("MultiOutputClassifier", "predict_proba"): _one_each,
    ("VotingRegressor", "predict"): _voting,
    ("VotingClassifier", "predict_proba"): _voting,
    ("CalibratedClassifierCV", "predict_proba"): _calibrated,
}
