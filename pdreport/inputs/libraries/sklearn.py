"""scikit-learn's own estimators. Its wrappers and transformers are followed in `structure` and `tracing`."""

import re
from dataclasses import replace
from typing import Any

import numpy as np

from pdreport.inputs.libraries.base import Library, is_a
from pdreport.inputs.schema import ANY, NUMBER, Answer, Need, Sample, levels_need

_SAVED_VERSION = re.compile(rb"_sklearn_version[\s\S]{1,160}?(\d+\.\d+(?:\.\d+|\.dev\d+)(?:rc\d+|\.post\d+)?)")


class ScikitLearn(Library):
    name = "sklearn"
    package = "scikit-learn"

    def owns(self, model: Any) -> bool:
        # A user's own class inherits from BaseEstimator too, and may take anything.
        return type(model).__module__.startswith("sklearn.")

    def saved_version(self, content: bytes) -> str | None:
        found = _SAVED_VERSION.search(content)
        return found[1].decode() if found else None

    def misreads(self, saved: list[int], content: bytes) -> bool:
        # Old releases stored some things with another meaning, such as counts for shares in a tree's leaves.
        # AdaBoost's SAMME.R was removed in 1.6, and its models are run as SAMME.
        return saved < [1, 5] or b"SAMME.R" in content

    def needs(self, model: Any, sample: Sample) -> list[Need]:
        width = len(sample)
        if is_a(model, "OneHotEncoder", "OrdinalEncoder", "TargetEncoder"):
            return [levels_need(levels) for levels in model.categories_]
        if is_a(model, "CountVectorizer", "HashingVectorizer"):
            return [Need("text")] * width
        if is_a(model, "DummyClassifier", "DummyRegressor", "MissingIndicator", "FunctionTransformer"):
            return [ANY] * width
        if is_a(getattr(model, "estimator", None), "Pipeline"):
            return [ANY] * width
        needs = [NUMBER] * width
        if getattr(model, "is_categorical_", None) is not None:
            encoder = model._preprocessor.named_transformers_["encoder"]
            for position, levels in zip(np.flatnonzero(model.is_categorical_), encoder.categories_, strict=True):
                need = levels_need(levels)
                needs[position] = replace(need, category=need.form == "text", saw_blank=True)
        return needs

    def answer(self, model: Any, final: Any) -> Answer:
        if is_a(final, "OutlierMixin", "LocalOutlierFactor") and hasattr(model, "decision_function"):
            return Answer("decision_function", "normality")
        answer = super().answer(model, final)
        if answer.kind == "value" and hasattr(final, "cluster_centers_"):
            return Answer("predict", "label", np.arange(len(final.cluster_centers_)))
        if answer.kind == "score":
            return replace(answer, pairwise=getattr(final, "decision_function_shape", None) == "ovo")
        return replace(answer, log_link=_has_log_link(final))


def _has_log_link(model: Any) -> bool:
    if is_a(model, "TweedieRegressor"):
        return bool(model.link == "log" or (model.link == "auto" and model.power > 0))
    return is_a(model, "PoissonRegressor", "GammaRegressor") or (
        is_a(model, "HistGradientBoostingRegressor", "MLPRegressor")
        and getattr(model, "loss", None) in ("poisson", "gamma")
    )
