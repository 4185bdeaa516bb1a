"""Taking a wrapper, such as a search or a Pipeline, apart. Names, links, traces and shortcuts all go by this."""

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from pdreport.arrays import Floats
from pdreport.links import IDENTITY, Link, every_class
from pdreport.models.libraries.base import Answer, is_a, method_of, package_of, stock_class
from pdreport.models.libraries.threads import is_thread_safe

_AFFINE = ("StandardScaler", "MinMaxScaler", "MaxAbsScaler", "RobustScaler")


@dataclass(frozen=True)
class Join:
    """How a wrapper's answer comes from those of its members."""

    methods: Sequence[str]
    """The method that is called on each."""
    combine: Callable[[list[Floats]], Floats] | None = None
    """From each member's (outputs, points, rows) to the wrapper's. None passes its only member's on."""
    thread_safe: bool = True


def _pass_on(method: str) -> Join | None:
    return Join([method])


def _unknown(_: str) -> Join | None:
    return None


@dataclass(frozen=True)
class Wrapper:
    """Its input goes through the steps, and then to each member."""

    members: Sequence[Any]
    steps: Sequence[Any] = ()
    join: Callable[[str], Join | None] = _pass_on
    """For one of its methods. None if its way with the members' answers is not known."""
    alike: bool = True
    """The first member stands for all, and for the wrapper."""
    reads_columns: bool = False
    """It also reads the columns itself."""
    adjust: Callable[[Answer], Answer] = lambda answer: answer
    """From what a member's answer means to what the wrapper's does."""


def unwrap(model: Any) -> Wrapper | None:
    """The model's outermost layer, or None if it wraps nothing."""
    for cls in type(model).__mro__:
        if (opener := _OPENERS.get(cls.__name__)) and package_of(cls) in ("sklearn", "imblearn"):
            wrapper = opener(model)
            if not wrapper.members:
                return None
            return wrapper if stock_class(model, "sklearn") else replace(wrapper, join=_unknown)
    return _own_wrapper(model)


def layers(model: Any) -> list[Any]:
    """The model and what it wraps, outermost first, down to the estimator that predicts."""
    wrapper = unwrap(model)
    return [model, *(layers(wrapper.members[0]) if wrapper and wrapper.alike else ())]


def parts(model: Any) -> list[Any]:
    """The model and every estimator in it that comes before or makes a prediction."""
    wrapper = unwrap(model)
    inside = [*wrapper.steps, *wrapper.members] if wrapper else []
    return [model, *(part for inner in inside if inner is not model for part in parts(inner))]


def peel(model: Any, method: str) -> tuple[tuple[Any, ...], Any, str]:
    """The steps, estimator and method that are left without the wrappers that only pass a call on."""
    wrapper = unwrap(model)
    if not wrapper or not (join := wrapper.join(method)) or join.combine:
        return (), model, method
    steps, inner, method = peel(wrapper.members[0], join.methods[0])
    return (*wrapper.steps, *steps), inner, method


def _pipeline(pipeline: Any) -> Wrapper:
    # Resamplers act only in training.
    acting = [step for _, step in pipeline.steps if not (is_passthrough(step) or hasattr(step, "fit_resample"))]
    return Wrapper(acting[-1:] or ["passthrough"], acting[:-1])


def is_passthrough(step: Any) -> bool:
    return step is None or isinstance(step, str)


def _around(attribute: str) -> Callable[[Any], Wrapper]:
    """Before `fit`, or without it, the estimator that the wrapper was given stands in."""

    def opener(model: Any) -> Wrapper:
        inner = vars(model).get(attribute, vars(model).get("estimator"))
        return Wrapper([] if inner is None else [inner])

    return opener


def _thresholded(model: Any) -> Wrapper:
    return replace(_around("estimator_")(model), join=lambda method: None if method == "predict" else Join([method]))


def _fitted(model: Any) -> list[Any]:
    """scikit-learn puts a constant in the place of a class that has only one label."""
    return [one for one in getattr(model, "estimators_", ()) if not is_a(one, "str", "_ConstantPredictor")]


def _transformed_target(model: Any) -> Wrapper:
    if not hasattr(model, "regressor_"):
        return Wrapper([])
    scale, safe = scale_of(model.transformer_), is_thread_safe(model.transformer_)
    return Wrapper(
        [model.regressor_],
        join=lambda method: Join([method], lambda answers: scale.to_prediction(answers[0]), safe),
        adjust=lambda answer: replace(answer, link=answer.link.then(scale)),
    )


def scale_of(transformer: Any) -> Link:
    """From a target's transformer. One that only shifts and stretches keeps sums sums, like the identity."""
    undo, redo = partial(_each_output, transformer.inverse_transform), partial(_each_output, transformer.transform)
    function = getattr(transformer, "func", False)
    if function is None or stock_class(transformer, "sklearn") in _AFFINE:
        return Link("identity", undo, redo)
    return Link("log" if function in (np.log, np.log2, np.log10, np.log1p) else "transformed", undo, redo)


def _each_output(transform: Callable[[Floats], Any], values: Floats) -> Floats:
    return np.asarray(transform(values.reshape(len(values), -1).T)).T.reshape(values.shape)


def _one_each(model: Any) -> Wrapper:
    members = _fitted(model)
    combiners: dict[str, Callable[[list[Floats]], Floats]] = {
        "predict": np.concatenate,
        "predict_proba": lambda answers: np.concatenate(list(map(every_class, answers))),
    }
    return Wrapper(members, join=lambda method: Join([method] * len(members), combiners[method]))


def _voting(model: Any) -> Wrapper:
    def join(method: str) -> Join | None:
        if method != ("predict_proba" if hasattr(model, "classes_") else "predict"):
            return None
        given = np.ones(len(model.estimators)) if model.weights is None else model.weights
        weights = [weight for (_, one), weight in zip(model.estimators, given, strict=True) if one != "drop"]
        return Join([method] * len(weights), partial(np.average, axis=0, weights=weights))

    return Wrapper(_fitted(model), join=join, alike=False)


def _stacking(model: Any) -> Wrapper:
    return Wrapper(_fitted(model), join=_unknown, alike=False, reads_columns=model.passthrough)


def _union(union: Any) -> Wrapper:
    return Wrapper([step for _, step in union.transformer_list if step != "drop"], join=_unknown, alike=False)


def _calibrated(model: Any) -> Wrapper:
    folds = getattr(model, "calibrated_classifiers_", ())

    def join(method: str) -> Join | None:
        # It imports scikit-learn.
        from pdreport.models.libraries.sklearn.calibration import Calibrator

        each = list(map(Calibrator, folds))
        joined = Join([one.method for one in each], lambda answers: np.mean([*map(operator.call, each, answers)], 0))
        return joined if method == "predict_proba" else None

    return Wrapper(
        [fold.estimator for fold in folds],
        join=join,
        adjust=lambda answer: replace(answer, kind="probability", link=IDENTITY),
    )


_SEARCHES = ("GridSearchCV", "RandomizedSearchCV", "HalvingGridSearchCV", "HalvingRandomSearchCV", "BaseSearchCV")
_OPENERS: dict[str, Callable[[Any], Wrapper]] = {
    **dict.fromkeys(_SEARCHES, _around("best_estimator_")),
    **dict.fromkeys(["SelfTrainingClassifier", "RANSACRegressor"], _around("estimator_")),
    **dict.fromkeys(["FixedThresholdClassifier", "TunedThresholdClassifierCV"], _thresholded),
    **dict.fromkeys(["MultiOutputRegressor", "MultiOutputClassifier"], _one_each),
    **dict.fromkeys(["VotingRegressor", "VotingClassifier"], _voting),
    **dict.fromkeys(["StackingRegressor", "StackingClassifier"], _stacking),
    "Pipeline": _pipeline,
    "FeatureUnion": _union,
    "FrozenEstimator": _around("estimator"),
    # As its own first step, it picks the columns.
    "RFE": lambda model: replace(_around("estimator_")(model), steps=[model]),
    "OneVsRestClassifier": lambda model: Wrapper(_fitted(model), join=_unknown),
    "TransformedTargetRegressor": _transformed_target,
    "CalibratedClassifierCV": _calibrated,
}


def _own_wrapper(model: Any) -> Wrapper | None:
    """Someone's class whose method is just `return self.attribute.method(X)`."""
    asked = method_of(model)
    names = _passed_on(getattr(model, asked)) if asked else ()
    if not names or names[0] not in getattr(model, "__dict__", ()):
        return None
    return Wrapper([getattr(model, names[0])], join=lambda method: Join([names[1]]) if method == asked else None)


def _delegating(self: Any, X: Any) -> Any:
    return self.attribute.method(X)


def _passed_on(method: Any) -> tuple[str, ...]:
    """The two names in a method whose whole body is `return self.attribute.method(X)`, or nothing."""
    code = getattr(getattr(method, "__func__", None), "__code__", None)
    return code.co_names if code and code.co_code == _delegating.__code__.co_code else ()
