"""Reads CatBoost's binary model format.

A split on categories tests a hash or a target statistic, perhaps of several columns at once. Each such
statistic becomes a derived column, which CatBoost itself evaluates.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from pdreport.arrays import Floats, Ints
from pdreport.engine.links import Link, exponential, identity, logistic, probabilities
from pdreport.engine.tables import Table, dense, is_sparse, take
from pdreport.engine.trees.flatbuffer import Record
from pdreport.engine.trees.forest import Forest, make_nodes, single_precision, starts

# Field numbers in the format's record of the trees.
_OUTPUTS, _SPLITS, _SIZES, _CATEGORIES, _NUMBERS, _ONE_HOT, _STATISTICS, _LEAVES = 0, 1, 2, 4, 5, 6, 7, 8
_STEPS, _LEAF_OF_NODE, _TEXT_ESTIMATES = 10, 11, 13
_NAN_IS_HIGH = 2
_MOST_NODES = 20_000_000
_MOST_DERIVED_CELLS = 100_000_000


@dataclass(frozen=True)
class _Tests:
    """Every test in the model, in the order in which its trees number them."""

    column: Ints
    threshold: Floats
    missing_left: Any
    inputs: int
    derived: tuple[tuple[int, ...], ...]


def _read(model: Any, method: str) -> Forest | None:
    link = _link(model, method)
    # The file starts with a signature and a size. The trees are the root record's second field.
    stored = Record.pointed_to(bytes(model._object._serialize_model()), 8).record(1)
    if link is None or stored.records(_TEXT_ESTIMATES):
        return None
    splits, sizes = stored.array(_SPLITS, "<i4"), stored.array(_SIZES, "<i4").astype(int)
    tests, steps = _tests(stored, splits), stored.array(_STEPS, "<u4").view("<u2").reshape(-1, 2)
    if tests.derived if len(steps) else (2.0**sizes).sum() > _MOST_NODES:
        return None
    outputs = stored.number(_OUTPUTS, "i", 0)
    if len(steps):
        counts, test, left, right, leaf = _uneven(splits, sizes, steps, stored.array(_LEAF_OF_NODE, "<u4"))
        leaf //= outputs
    else:
        counts, test, left, right, leaf = _symmetric(splits, sizes)
    scale, bias = model.get_scale_and_bias()
    nodes = make_nodes(
        column=tests.column[test],
        threshold=tests.threshold[test],
        missing_left=tests.missing_left[test],
        left=left,
        right=right,
        value=(stored.array(_LEAVES, "<f8").reshape(-1, outputs) * scale).take(leaf, axis=0, mode="clip"),
    )
    read = partial(_with_derived, model, tests, splits, sizes) if model.get_cat_feature_indices() else None
    return Forest(
        nodes,
        counts,
        first_output=np.zeros_like(counts),
        baseline=np.zeros(outputs) + bias,
        link=link,
        read=read or single_precision,
        derived=tests.derived,
        symmetric=not len(steps),
    )


def _link(model: Any, method: str) -> Link | None:
    loss = model._object._get_loss_function_name()
    if method == "predict_proba":
        independent = loss in ("MultiLogloss", "MultiCrossEntropy", "MultiClassOneVsAll")
        return logistic if independent else probabilities
    default = model._get_default_prediction_type() if hasattr(model, "_get_default_prediction_type") else None
    if method != "predict" or hasattr(model, "predict_proba") or default == "RMSEWithUncertainty":
        return None
    return exponential if default == "Exponent" else identity


def _tests(stored: Record, splits: Ints) -> _Tests:
    numeric = stored.records(_NUMBERS)
    numbers, categories = (
        {feature.number(first, "i", -1): feature.number(first + 1, "i", -1) for feature in features}
        for features, first in ((numeric, 1), (stored.records(_CATEGORIES), 0))
    )
    borders = [feature.array(3, "<f4") for feature in numeric]
    missing_left = [feature.number(5, "b", 0) != _NAN_IS_HIGH for feature in numeric]
    derived: list[tuple[int, ...]] = []
    counts = []
    for feature in stored.records(_ONE_HOT):
        levels = len(feature.array(1, "<i4"))
        derived += [(categories[feature.number(0, "i", -1)],)] * levels
        counts += [1] * levels
    for feature in stored.records(_STATISTICS):
        combined = feature.record(0).record(0).record(0)
        levels_of = [*combined.array(0, "<i4"), *combined.array(2, "<i4,<i4")["f0"]]
        numbers_of = combined.array(1, "<i4,<f4")["f0"]
        derived.append((*map(categories.__getitem__, levels_of), *map(numbers.__getitem__, numbers_of)))
        counts.append(len(feature.array(1, "<f4")))
    # A derived column counts how many of its tests are true, of those that some tree uses.
    used = np.bincount(splits, minlength=sum(map(len, borders)) + sum(counts)) > 0
    for count in counts:
        start = sum(map(len, borders))
        borders.append(np.cumsum(used[start : start + count]) - 0.5)
    inputs, sizes = len(numbers) + len(categories), list(map(len, borders))
    return _Tests(
        column=np.repeat([*numbers.values(), *range(inputs, inputs + len(derived))], sizes),
        threshold=np.concatenate(borders),
        missing_left=np.repeat(missing_left + [True] * len(derived), sizes),
        inputs=inputs,
        derived=tuple(derived),
    )


def _symmetric(splits: Ints, depths: Ints) -> tuple[Any, ...]:
    """Each tree's size, then each node's test, children and leaf, for trees with one test a level."""
    counts = 2**depths
    test, left = np.zeros(counts.sum(), dtype=np.intp), np.full(counts.sum(), -1, dtype=np.int32)
    at = np.arange(len(splits)) + (starts(counts) - starts(depths)).repeat(depths)
    test[at], left[at] = splits, 0
    return counts, test, left, left, np.arange(len(test))


def _uneven(splits: Ints, sizes: Ints, steps: Ints, leaves: Ints) -> tuple[Any, ...]:
    """The same for other trees. A step of 0 stops at the node's own value, so each node gets a twin leaf."""
    node = 2 * (np.arange(len(splits)) - starts(sizes).repeat(sizes))
    children = np.full((2 * len(splits), 2), -1)
    children[::2] = node[:, None] + np.where(steps > 0, 2 * steps.astype(int), 1)
    children[::2][~steps.any(axis=1)] = -1
    return 2 * sizes, splits.repeat(2), children[:, 0], children[:, 1], leaves.astype(np.int64).repeat(2)


def _with_derived(model: Any, tests: _Tests, splits: Ints, depths: Ints, table: Table) -> Table:
    rows, width = table.shape[0], tests.inputs + len(tests.derived)
    if rows * width > _MOST_DERIVED_CELLS:
        raise MemoryError("The model has too many category statistics for this many rows.")
    matrix = np.zeros((rows, width), dtype=np.float32, order="F")
    numeric = sorted(set(range(tests.inputs)) - set(model.get_cat_feature_indices()))
    plain = table.iloc[:, numeric] if isinstance(table, pd.DataFrame) else table[:, numeric]
    matrix[:, numeric] = dense(plain) if is_sparse(plain) else single_precision(plain)
    # A test's outcome is one bit of the leaf's number in any tree that uses it.
    test, first_use = np.unique(splits, return_index=True)
    column = tests.column[test]
    column, first_use = column[column >= tests.inputs], first_use[column >= tests.inputs]
    tree = np.arange(len(depths)).repeat(depths)[first_use]
    bit = (first_use - starts(depths)[tree]).astype(np.uint32)
    columns, first_test = np.unique(column, return_index=True)
    for start in range(0, rows if len(columns) else 0, 4096):
        block = slice(start, start + 4096)
        outcomes = (model.calc_leaf_indexes(take(table, block).copy())[:, tree] >> bit) & 1
        matrix[block, columns] = np.add.reduceat(outcomes, first_test, axis=1)
    return matrix


READERS: dict[str, Callable[[Any, str], Forest | None]] = {
    f"catboost.CatBoost{task}": _read for task in ("", "Regressor", "Classifier", "Ranker")
}
