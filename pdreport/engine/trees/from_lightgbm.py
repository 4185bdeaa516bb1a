"""Reads LightGBM's text format."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from pdreport.arrays import Floats
from pdreport.engine.links import Link, exponential, identity, logistic, softmax
from pdreport.engine.tables import Table, is_sparse
from pdreport.engine.trees.categories import with_codes
from pdreport.engine.trees.forest import Forest, make_nodes, starts
from pdreport.engine.trees.layout import Nodes

_ZERO = float(np.float32(1e-35))
"""LightGBM reads anything this small as zero."""

# The fields of a split's decision type.
_CATEGORICAL, _DEFAULT_LEFT, _MISSING_TYPE, _ZERO_IS_MISSING = 1, 2, 12, 4


def _read(model: Any, method: str) -> Forest | None:
    if method != ("predict_proba" if hasattr(model, "classes_") else "predict"):
        return None
    booster = getattr(model, "booster_", model)
    # Like `predict`, this stops at the best iteration.
    text = booster.model_to_string().partition("\nend of trees")[0]
    if "\nis_linear=1" in text:
        return None
    header = text.partition("\nTree=")[0]
    outputs = int(_lines(header, "num_tree_per_iteration")[0])
    leaves = _numbers(text, "num_leaves", int)
    column, decision = _numbers(text, "split_feature", int), _numbers(text, "decision_type", int)
    numeric = decision & _CATEGORICAL == 0
    zero_is_missing = np.unique(column[numeric & (decision & _MISSING_TYPE == _ZERO_IS_MISSING)])
    if (np.isin(column, zero_is_missing) & (decision & _MISSING_TYPE != _ZERO_IS_MISSING)).any():
        return None
    nodes = _nodes(text, leaves, column, decision)
    if "\naverage_output" in header:
        np.divide(nodes.value, len(leaves) // outputs, out=nodes.value)
    return Forest(
        nodes,
        sizes=2 * leaves - 1,
        first_output=np.arange(len(leaves)) % outputs,
        baseline=np.zeros(outputs),
        link=_link(*"".join(_lines(header, "objective")).split()),
        read=partial(_matrix, booster.pandas_categorical, zero_is_missing),
    )


def _nodes(text: str, leaves: Any, column: Any, decision: Any) -> Nodes:
    """LightGBM numbers splits and leaves apart. Here each tree's splits come first, then its leaves."""
    splits = leaves - 1
    is_split = np.tile([True, False], len(leaves)).repeat(np.column_stack([splits, leaves]).ravel())

    def spread(values: Any, where: Any = is_split) -> Any:
        full = np.full(len(where), -1 if values.dtype.kind == "i" else 0, dtype=values.dtype)
        full[where] = values
        return full

    def children(name: str) -> Any:
        child = _numbers(text, name, int)
        return spread(np.where(child < 0, splits.repeat(splits) + ~child, child))

    threshold = _numbers(text, "threshold", float)
    categorical = decision & _CATEGORICAL != 0
    # Where training saw no blank, a blank is read as zero.
    missing_left = np.where(decision & _MISSING_TYPE, decision & _DEFAULT_LEFT != 0, threshold >= 0)
    sets: list[Any] = []
    for bounds, words in zip(_lines(text, "cat_boundaries"), _lines(text, "cat_threshold"), strict=True):
        edges, packed = list(map(int, bounds.split())), np.array(words.split(), dtype=np.uint32)
        sets += map(packed.__getitem__, map(slice, edges, edges[1:]))
    # The threshold of a category split is the number of its set within the tree.
    chosen = starts(_numbers(text, "num_cat", int)).repeat(splits)[categorical] + threshold[categorical]
    return make_nodes(
        column=spread(column),
        threshold=spread(threshold),
        missing_left=spread(missing_left & ~categorical),
        left=children("left_child"),
        right=children("right_child"),
        value=spread(_numbers(text, "leaf_value", float), ~is_split),
        set_nodes=np.flatnonzero(spread(categorical)),
        sets=[sets[int(number)] for number in chosen],
    )


def _lines(text: str, name: str) -> list[str]:
    return re.findall(f"\n{name}=(.*)", text)


def _numbers(text: str, name: str, dtype: Any) -> Any:
    joined = " ".join(_lines(text, name)).strip()
    return np.fromstring(joined, dtype=dtype, sep=" ") if joined else np.zeros(0, dtype=dtype)


def _link(objective: str = "custom", *settings: str) -> Link:
    slope = next((float(item[8:]) for item in settings if item.startswith("sigmoid:")), 1.0)
    links: dict[str, Link] = {
        **dict.fromkeys(["binary", "multiclassova", "cross_entropy"], partial(logistic, slope=slope)),
        **dict.fromkeys(["poisson", "gamma", "tweedie"], exponential),
        "multiclass": softmax,
        "cross_entropy_lambda": lambda raw: np.logaddexp(0.0, raw),
    }
    return links.get(objective, _signed_square if "sqrt" in settings else identity)


def _signed_square(raw: Floats) -> Floats:
    raw *= np.abs(raw)
    return raw


def _matrix(levels: list[Any] | None, zero_is_missing: Any, table: Table) -> Table:
    if is_sparse(table):
        if not len(zero_is_missing):
            return table
        table = table.toarray()
    if isinstance(table, pd.DataFrame):
        dtype: Any = np.result_type(np.float32, *map(_number_type, set(table.dtypes)))
    else:
        dtype = table.dtype if table.dtype == np.float64 else np.float32
    matrix = with_codes(table, lambda _, rank, own: levels[rank] if levels else own, dtype)
    matrix = np.where(np.abs(matrix) <= _ZERO, 0, matrix)
    matrix[:, zero_is_missing] = np.where(matrix[:, zero_is_missing] == 0, np.nan, matrix[:, zero_is_missing])
    return matrix


def _number_type(dtype: Any) -> Any:
    return np.int16 if isinstance(dtype, pd.CategoricalDtype) else dtype.type


READERS: dict[str, Callable[[Any, str], Forest | None]] = dict.fromkeys(
    ["lightgbm.LGBMRegressor", "lightgbm.LGBMClassifier", "lightgbm.LGBMRanker", "lightgbm.Booster"], _read
)
