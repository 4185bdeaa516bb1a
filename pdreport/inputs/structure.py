"""Looking through wrappers, such as a search or a Pipeline, to the estimators inside."""

from dataclasses import replace
from typing import Any

import numpy as np

from pdreport.inputs.libraries import library_of
from pdreport.inputs.libraries.base import is_a
from pdreport.inputs.schema import Answer, Signature

# Wrappers that hand their own input on, and the attribute that holds what they hand it to.
_AROUND_ONE = {
    "BaseSearchCV": "best_estimator_",
    "TransformedTargetRegressor": "regressor_",
    "FrozenEstimator": "estimator",
    "TunedThresholdClassifierCV": "estimator_",
    "FixedThresholdClassifier": "estimator_",
    "SelfTrainingClassifier": "estimator_",
}
_AROUND_MANY = ("_BaseVoting", "_BaseStacking", "_MultiOutputEstimator", "OneVsRestClassifier")


def members(model: Any) -> list[Any]:
    """The fitted estimators that receive a wrapper's input as it is."""
    if is_a(model, "CalibratedClassifierCV"):
        return [fold.estimator for fold in getattr(model, "calibrated_classifiers_", ())]
    if is_a(model, *_AROUND_MANY):
        fitted = getattr(model, "estimators_", ())
        return [member for member in fitted if not is_a(member, "str", "_ConstantPredictor")]
    if is_a(model, "FeatureUnion"):
        return [step for _, step in model.transformer_list if not isinstance(step, str)]
    for wrapper, attribute in _AROUND_ONE.items():
        if is_a(model, wrapper):
            inner = vars(model).get(attribute, vars(model).get("estimator"))
            return [] if inner is None else [inner]
    return []


def steps(pipeline: Any) -> list[Any]:
    """The steps that act at prediction time. Resamplers act only in training."""
    return [
        step
        for _, step in pipeline.steps
        if step is not None and not isinstance(step, str) and not hasattr(step, "fit_resample")
    ]


def is_pipeline(model: Any) -> bool:
    return is_a(model, "Pipeline") and hasattr(model, "steps")


def layers(model: Any) -> list[Any]:
    """The model and what it wraps, outermost first, down to the estimator that predicts."""
    if is_pipeline(model):
        inside = steps(model)[-1:]
    else:
        inside = [] if is_a(model, "_BaseVoting", "_BaseStacking") else members(model)[:1]
    return [model, *(layers(inside[0]) if inside else ())]


def parts(model: Any) -> list[Any]:
    """The model and every estimator in it that comes before or makes a prediction."""
    inside = steps(model) if is_pipeline(model) else members(model)
    return [model, *(part for inner in inside for part in parts(inner))]


def signature(model: Any) -> Signature:
    inside = steps(model)[:1] if is_pipeline(model) else members(model)
    if not inside:
        return library_of(model).signature(model)
    found = [signature(inner) for inner in inside]
    if not is_pipeline(model):
        found.append(library_of(model).signature(model))
    return min(found, key=lambda one: (one.names is None, one.count is None, one.spaces_lost))


def later_names(model: Any) -> tuple[str, ...]:
    """The first column names that a step knows, when the steps before it know none."""
    named = (library_of(part).signature(part).names for part in parts(model) if not is_pipeline(part))
    return next((names for names in named if names), ())


def answer(model: Any) -> Answer:
    """How to call the model, and what comes back."""
    chain = layers(model)
    found = library_of(chain[-1]).answer(model, chain[-1])
    for layer in chain:
        if is_a(layer, "CalibratedClassifierCV"):
            found = replace(found, kind="probability")
        if is_a(layer, "TransformedTargetRegressor") and hasattr(layer, "transformer_"):
            transform = getattr(layer.transformer_, "func", None)
            return replace(found, log_link=transform in (np.log, np.log1p, np.log2, np.log10))
    return found
