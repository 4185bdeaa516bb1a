"""Which columns of the data each column of a fitted transformer's output can depend on."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np

from pdreport.engine.kinds import kind
from pdreport.engine.tables import Patch

Sources: TypeAlias = list[frozenset[int]]
"""For each column of a table, the positions in X of the columns that it is computed from."""


def own_sources(width: int) -> Sources:
    return [frozenset([column]) for column in range(width)]


def trace(steps: Iterable[Any], sources: Sources) -> Sources | None:
    """The sources after all the steps, or None if one of them may mix its columns freely."""
    for step in steps:
        if step is None or isinstance(step, str):  # "passthrough"
            continue
        rule = _RULES.get(kind(step).removeprefix("sklearn."))
        traced = rule(step, sources) if rule else None
        if traced is None:
            return None
        sources = traced
    return sources


def is_row_wise(step: Any) -> bool:
    """Whether a step and all steps inside it are known to transform each row alone, and not at random."""
    if step is None or isinstance(step, str):
        return True
    name = kind(step).removeprefix("sklearn.")
    if name == "FunctionTransformer":
        return _function(step, []) is not None
    if name == "FrozenEstimator":
        return is_row_wise(step.estimator)
    listed = {"ColumnTransformer": "transformers_", "FeatureUnion": "transformer_list", "Pipeline": "steps"}
    inside = getattr(step, listed[name]) if name in listed else ()
    return name in _RULES and all(is_row_wise(entry[1]) for entry in inside)


def move_patches(patches: Sequence[Patch], sources: Sources) -> list[Patch | None]:
    """Each patch in the derived columns, or None if one of those also depends on a column outside it."""
    derived = defaultdict(list)
    for column, inputs in enumerate(sources):
        for source in inputs:
            derived[source].append(column)
    moved: list[Patch | None] = []
    for patch in patches:
        swept = set(patch.columns.tolist())
        columns = sorted({column for source in swept for column in derived[source]})
        separable = all(sources[column] <= swept for column in columns)
        moved.append(Patch(np.array(columns, dtype=int), patch.start, patch.stop) if separable else None)
    return moved


def _same(_: Any, sources: Sources) -> Sources:
    return sources


def _repeat(sources: Sources, counts: Any) -> Sources:
    return [sources[column] for column in np.arange(len(sources)).repeat(counts)]


def _imputer(imputer: Any, sources: Sources) -> Sources:
    # A column that was blank throughout training has no statistic, and is dropped.
    kept = [imputer.keep_empty_features or value == value for value in imputer.statistics_]
    return _repeat(sources, kept) + (_indicator(imputer.indicator_, sources) if imputer.add_indicator else [])


def _indicator(indicator: Any, sources: Sources) -> Sources:
    return [sources[column] for column in indicator.features_]


def _selector(selector: Any, sources: Sources) -> Sources:
    return _repeat(sources, selector.get_support())


def _function(transformer: Any, sources: Sources) -> Sources | None:
    function = transformer.func
    elementwise = isinstance(function, np.ufunc) and function.nin == 1 and not transformer.kw_args
    return sources if function is None or elementwise else None


def _by_column(transformer: Any, sources: Sources) -> Sources:
    """A ColumnTransformer. The outputs of a branch that is not understood depend on all of its inputs."""
    traced: Sources = []
    for name, branch, _ in transformer.transformers_:
        span = transformer.output_indices_[name]
        if width := span.stop - span.start:
            inputs = [sources[column] for column in transformer._transformer_to_input_indices[name]]
            outputs = trace([branch], inputs)
            traced += outputs if outputs and len(outputs) == width else [frozenset().union(*inputs)] * width
    return traced


def _union(union: Any, sources: Sources) -> Sources | None:
    traced: Sources = []
    for _, branch in union.transformer_list:
        outputs = [] if branch == "drop" else trace([branch], sources)
        if outputs is None:
            return None
        traced += outputs
    return traced


_RULES: dict[str, Callable[[Any, Sources], Sources | None]] = {
    **dict.fromkeys(["StandardScaler", "MinMaxScaler", "MaxAbsScaler", "RobustScaler"], _same),
    **dict.fromkeys(["PowerTransformer", "QuantileTransformer", "Binarizer", "OrdinalEncoder"], _same),
    **dict.fromkeys(["SelectKBest", "SelectPercentile", "SelectFromModel", "VarianceThreshold"], _selector),
    **dict.fromkeys(["RFE", "RFECV", "SequentialFeatureSelector", "GenericUnivariateSelect"], _selector),
    "SimpleImputer": _imputer,
    "MissingIndicator": _indicator,
    "OneHotEncoder": lambda step, sources: _repeat(sources, step._n_features_outs),
    "TargetEncoder": lambda step, sources: _repeat(sources, len(step.encodings_) // len(sources)),
    "SplineTransformer": lambda step, sources: _repeat(sources, step.n_features_out_ // len(sources)),
    "KBinsDiscretizer": lambda step, sources: _repeat(sources, step.n_bins_ if "onehot" in step.encode else 1),
    "FunctionTransformer": _function,
    "ColumnTransformer": _by_column,
    "FeatureUnion": _union,
    "Pipeline": lambda step, sources: trace([inner for _, inner in step.steps], sources),
    "FrozenEstimator": lambda step, sources: trace([step.estimator], sources),
}
