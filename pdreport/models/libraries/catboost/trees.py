"""Reads CatBoost's trees.

A split on categories tests a hash or a target statistic, perhaps of several columns at once. Each such statistic
becomes a derived column, which CatBoost itself evaluates.
"""

import tempfile
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pydantic_core import from_json

from pdreport.arrays import Floats, Ints
from pdreport.errors import quoted
from pdreport.links import Link
from pdreport.models.libraries.base import require
from pdreport.models.libraries.forms import Forest, single_precision, starts
from pdreport.models.nodes import make_nodes
from pdreport.tables.frames import Matrix, dense, is_sparse, take

_MOST_NODES = 20_000_000
_MOST_DERIVED_CELLS = 100_000_000
_PROBED_ROWS = 255
"""At most this many are asked at once, so that a count of them fits a byte."""


@dataclass(frozen=True)
class _Tests:
    """Every test in the model, in the order in which its splits number them."""

    column: Ints
    threshold: Floats
    missing_left: Any
    inputs: int
    derived: tuple[tuple[int, ...], ...]


def metadata_of(model: Any, key: str) -> Any:
    """Settings that the model keeps as JSON, or none."""
    return from_json(model.get_metadata().get(key) or "{}")


def read_forest(model: Any, link: Link) -> Forest:
    scale, bias = model.get_scale_and_bias()
    categories = model.get_cat_feature_indices()
    settings = metadata_of(model, "params").get("tree_learner_options", {})
    # Writing its JSON takes far longer than finding the curves, so plain trees are questioned instead.
    saved = None if settings.get("grow_policy") == "SymmetricTree" and not categories else as_saved(model)
    if saved and "trees" in saved:
        sizes, test, left, right, value = _uneven(saved["trees"])
        splits = test[left >= 0]
        tests, symmetric = _tests(saved["features_info"], splits), False
        require(not tests.derived, "it has categories in trees that are not symmetric")
    else:
        sizes, symmetric = model.get_tree_leaf_counts().astype(int), True
        require(sizes.sum() <= _MOST_NODES, "its trees have too many leaves")
        splits, tests = _listed(saved) if saved else _probed(model, sizes)
        test, left = _symmetric(splits, sizes)
        right, value = left, model.get_leaf_values().reshape(len(test), -1)
    nodes = make_nodes(
        column=tests.column[test],
        threshold=tests.threshold[test],
        missing_left=tests.missing_left[test],
        left=left,
        right=right,
        value=value * scale,
    )
    return Forest(
        nodes,
        sizes,
        first_output=np.zeros_like(sizes),
        baseline=np.zeros(value.shape[1]) + bias,
        finish=link.to_prediction,
        encode=partial(_with_derived, model, tests, splits, sizes) if categories else single_precision,
        derived=tests.derived,
        # It tests many rows at once, but hashes every level of every row.
        step_seconds=4e-10 if categories else 1e-10,
        symmetric=symmetric,
    )


def as_saved(model: Any) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "model.json")
        model.save_model(str(file), format="json")
        return from_json(file.read_bytes())


def _listed(saved: dict[str, Any]) -> tuple[Ints, _Tests]:
    """The test at each level of each symmetric tree, and all tests."""
    splits = np.array([one["split_index"] for tree in saved["oblivious_trees"] for one in tree["splits"] or ()], int)
    return splits, _tests(saved["features_info"], splits)


def _probed(model: Any, sizes: Ints) -> tuple[Ints, _Tests]:
    """The same for a model of numbers, from the leaves that made-up rows reach."""
    tree, level = _levels(sizes)
    borders = model.get_borders()
    width = len(model.feature_names_)
    # Step k holds each column at its border k, so a test stays false for one step more than its border's number.
    ladder = np.full((max(map(len, borders.values())), width), np.inf, dtype=np.float32)
    for column, own in borders.items():
        ladder[: len(own), column] = own

    def true_for(rows: Floats) -> Ints:
        """For how many of the rows each test is true."""
        leaves = model.calc_leaf_indexes(np.array(rows, dtype=np.float32), thread_count=1)
        leaves = leaves.astype(np.min_scalar_type(sizes.max() - 1))
        counts = [(leaves >> bit & 1).sum(axis=0, dtype=np.uint8) for bit in range(level.max() + 1)]
        return np.array(counts, dtype=int)[level, tree]

    above = sum(true_for(ladder[start : start + _PROBED_ROWS]) for start in range(0, len(ladder), _PROBED_ROWS))
    # Row d is high in the columns whose number has bit d, so a test's outcomes spell its column.
    digits = np.arange(width.bit_length())[:, None]
    coded = np.where(np.arange(width) >> digits & 1, np.inf, -np.inf).astype(np.float32)
    asked = np.vstack([coded, np.full((1, width), np.nan, dtype=np.float32)])
    outcomes = model.calc_leaf_indexes(asked, thread_count=1)[:, tree] >> level & 1
    columns = (outcomes[:-1] << digits).sum(axis=0)
    tests = _Tests(columns, ladder[len(ladder) - 1 - above, columns], outcomes[-1] == 0, width, ())
    return np.arange(len(tree)), tests


def _levels(sizes: Ints) -> tuple[Ints, Ints]:
    """For each level of each symmetric tree in turn, its tree and its number, which is its bit in a leaf's number."""
    depths = np.log2(sizes).astype(int)
    tree = np.arange(len(depths)).repeat(depths)
    return tree, np.arange(len(tree)) - starts(depths)[tree]


def _tests(features: dict[str, Any], splits: Ints) -> _Tests:
    unknown = features.keys() - {"float_features", "categorical_features", "ctrs", "cat_features_hash"}
    require(not unknown, f"it has {quoted(unknown)}")
    numeric, levelled = features.get("float_features", []), features.get("categorical_features", [])
    places = {
        f"{kind}_feature_index": {feature["feature_index"]: feature["flat_feature_index"] for feature in listed}
        for kind, listed in (("float", numeric), ("cat", levelled))
    }
    borders = [np.array(feature["borders"] or (), dtype=np.float32) for feature in numeric]
    missing_left = [feature["nan_value_treatment"] != "AsTrue" for feature in numeric]
    derived = [(feature["flat_feature_index"],) for feature in levelled for _ in feature.get("values", ())]
    counts = [1] * len(derived)
    for statistic in features.get("ctrs", []):
        derived.append(tuple(places[key][part[key]] for part in statistic["elements"] for key in places if key in part))
        counts.append(len(statistic["borders"]))
    # A derived column counts how many of its tests are true, of those that some tree uses.
    used = np.bincount(splits, minlength=sum(map(len, borders)) + sum(counts)) > 0
    for count in counts:
        start = sum(map(len, borders))
        borders.append(np.cumsum(used[start : start + count]) - 0.5)
    inputs, sizes = len(numeric) + len(levelled), list(map(len, borders))
    return _Tests(
        column=np.repeat([*places["float_feature_index"].values(), *range(inputs, inputs + len(derived))], sizes),
        threshold=np.concatenate(borders),
        missing_left=np.repeat(missing_left + [True] * len(derived), sizes),
        inputs=inputs,
        derived=tuple(derived),
    )


def _symmetric(splits: Ints, sizes: Ints) -> tuple[Ints, Ints]:
    """Each node's test and left child, for trees with one test a level."""
    test, left = np.zeros(sizes.sum(), dtype=np.intp), np.full(sizes.sum(), -1, dtype=np.int32)
    tree, level = _levels(sizes)
    at = starts(sizes)[tree] + level
    test[at], left[at] = splits, 0
    return test, left


def _uneven(trees: list[dict[str, Any]]) -> tuple[Any, ...]:
    """Each tree's size, then each node's test, children and value, for trees that are stored nested."""
    sizes, links, leaves = [], [], []
    for tree in trees:
        nodes = [tree]
        for node in nodes:
            if "split" in node:
                links.append((node["split"]["split_index"], len(nodes), len(nodes) + 1))
                nodes += node["left"], node["right"]
            else:
                links.append((0, -1, -1))
                leaves.append(node["value"])
        sizes.append(len(nodes))
    test, left, right = np.array(links).T
    value = np.zeros((len(links), np.size(leaves[0])))
    value[left < 0] = np.reshape(leaves, (len(leaves), -1))
    return np.array(sizes), test, left, right, value


def _with_derived(model: Any, tests: _Tests, splits: Ints, sizes: Ints, table: Matrix) -> Matrix:
    rows, width = table.shape[0], tests.inputs + len(tests.derived)
    require(rows * width <= _MOST_DERIVED_CELLS, "it has too many category statistics for this many rows")
    matrix = np.zeros((rows, width), dtype=np.float32, order="F")
    numeric = sorted(set(range(tests.inputs)) - set(model.get_cat_feature_indices()))
    plain = table.iloc[:, numeric] if isinstance(table, pd.DataFrame) else table[:, numeric]
    matrix[:, numeric] = dense(plain) if is_sparse(plain) else single_precision(plain)
    # A test's outcome is one bit of the leaf's number in any tree that uses it.
    test, first_use = np.unique(splits, return_index=True)
    column = tests.column[test]
    column, first_use = column[column >= tests.inputs], first_use[column >= tests.inputs]
    tree, bit = (numbers[first_use].astype(np.uint32) for numbers in _levels(sizes))
    columns, first_test = np.unique(column, return_index=True)
    for start in range(0, rows if len(columns) else 0, 4096):
        block = slice(start, start + 4096)
        outcomes = (model.calc_leaf_indexes(take(table, block).copy())[:, tree] >> bit) & 1
        matrix[block, columns] = np.add.reduceat(outcomes, first_test, axis=1)
    return matrix
