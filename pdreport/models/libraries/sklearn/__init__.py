"""scikit-learn's own estimators. Its wrappers and transformers are in `wrappers` and `trace`."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from pdreport.links import Link
from pdreport.models.libraries.base import NORMALITY, Answer, Heads, Library, Signature, is_a, signature_of, stock_class
from pdreport.models.libraries.forms import Forest, Form, Seen, blanks_by_habit
from pdreport.models.libraries.sklearn.algebra import ALGEBRA_READERS
from pdreport.models.libraries.sklearn.losses import link_of, power_of
from pdreport.models.libraries.sklearn.ranges import seen_by
from pdreport.models.libraries.sklearn.trees import TREE_READERS, larger_left, level_encoder
from pdreport.tables.column_spec import ANY, NUMBER, Need, levels_need

_SAVED_VERSION = re.compile(rb"_sklearn_version[\s\S]{1,160}?(\d+\.\d+(?:\.\d+|\.dev\d+)(?:rc\d+|\.post\d+)?)")


_READERS: dict[str, Callable[[Any, str], Form]] = {**TREE_READERS, **ALGEBRA_READERS}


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

    def signature(self, model: Any) -> Signature:
        return signature_of(_keys(model)) if is_a(model, "DictVectorizer") else super().signature(model)

    def needs(self, model: Any, heads: Heads) -> list[Need]:
        width = len(heads)
        if is_a(model, "DictVectorizer"):
            return [replace(levels_need(own), saw_blank=True) if own else NUMBER for own in _keys(model).values()]
        if is_a(model, "OneHotEncoder", "OrdinalEncoder", "TargetEncoder"):
            return [levels_need(levels) for levels in model.categories_]
        if is_a(model, "CountVectorizer", "HashingVectorizer"):
            return [Need("text")] * width
        if is_a(model, "DummyClassifier", "DummyRegressor", "MissingIndicator", "FunctionTransformer"):
            return [ANY] * width
        if is_a(model, "SimpleImputer"):
            numeric = model.statistics_.dtype.kind in "iuf" or model.strategy in ("mean", "median")
            return [NUMBER if numeric else ANY] * width
        member = getattr(model, "estimator", None)
        encodes = getattr(model, "is_categorical_", None) is not None
        if is_a(member, "Pipeline") or (getattr(member, "categorical_features", None) is not None and not encodes):
            return [ANY] * width
        needs = [NUMBER] * width
        if encodes:
            encoder = level_encoder(model).transformers_[0][1]
            for position, levels in zip(np.flatnonzero(model.is_categorical_), encoder.categories_, strict=True):
                need = levels_need(levels)
                needs[position] = replace(need, category=need.form == "text", saw_blank=True)
        return needs

    def answer(self, model: Any, final: Any) -> Answer:
        if is_a(final, "OutlierMixin", "LocalOutlierFactor") and hasattr(model, "decision_function"):
            return Answer("decision_function", "score", means=NORMALITY)
        answer = super().answer(model, final)
        if answer.kind == "value" and hasattr(final, "cluster_centers_"):
            return Answer("predict", "label", np.arange(len(final.cluster_centers_)))
        if is_a(final, "QuantileRegressor") or getattr(final, "loss", None) == "quantile":
            return replace(answer, quantiles=(float(getattr(final, "quantile", None) or final.alpha),))
        if answer.kind == "score":
            return replace(answer, pairwise=getattr(final, "decision_function_shape", None) == "ovo")
        return answer

    def link(self, model: Any) -> Link | None:
        return link_of(model)

    def power(self, model: Any) -> float | None:
        return power_of(model)

    def seen(self, step: Any) -> Sequence[Seen]:
        return seen_by(step)

    def saw_blanks(self, model: Any, forest: Forest) -> Mapping[int, bool]:
        return blanks_by_habit(forest.nodes, larger_left(model))

    def read(self, model: Any, method: str) -> Form:
        reader = _READERS.get(stock_class(model, self.name) or "")
        return reader(model, method) if reader else super().read(model, method)


def _keys(vectorizer: Any) -> dict[str, list[str]]:
    """Those of a DictVectorizer's records, each with its levels."""
    keys: dict[str, list[str]] = {}
    for key, separator, level in (str(name).partition(vectorizer.separator) for name in vectorizer.feature_names_):
        keys.setdefault(key, []).extend([level] * bool(separator))
    return keys
