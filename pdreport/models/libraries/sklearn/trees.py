"""Reads scikit-learn's trees, forests and boosted trees."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from pdreport.arrays import Bools, Floats, Ints
from pdreport.errors import quoted
from pdreport.links import IDENTITY, Transform, identity, probabilities
from pdreport.models.libraries.base import require, require_usual, stock_class
from pdreport.models.libraries.forms import Forest, single_precision, starts
from pdreport.models.libraries.sklearn.losses import finish_of, link_of
from pdreport.models.nodes import make_nodes
from pdreport.tables.frames import Matrix, numbers

_FIELDS = {"feature": "i4", "threshold": "f8", "missing_go_to_left": "u1", "left_child": "i4", "right_child": "i4"}


_OTHER_FIELDS = {"impurity", "n_node_samples", "weighted_n_node_samples", "split_kind", "left_cat_bitset"}
_HISTOGRAM_FIELDS = {
    *("value", "count", "feature_idx", "num_threshold", "missing_go_to_left", "left", "right", "gain", "depth"),
    *("is_leaf", "bin_threshold", "is_categorical", "bitset_idx"),
}
_LEVEL_SET = 1
"""The `split_kind` of a split by a set of levels. Leaves and thresholds have lower ones."""
_TREES = [f"{family}Tree{task}" for family in ("Decision", "Extra") for task in ("Regressor", "Classifier")]


def level_encoder(model: Any) -> Any:
    """The ColumnTransformer that numbers a tree model's levels and moves those columns to the front."""
    return model._preprocessor


def _encoding(model: Any, plain: Callable[[Matrix], Matrix]) -> Callable[[Matrix], Matrix]:
    """From a model's input to the numbers that it compares, each column in its own place."""
    if getattr(model, "is_categorical_", None) is None:
        return plain
    encoder, order = level_encoder(model), np.argsort(_encoded_order(model))
    return lambda table: plain(encoder.transform(table))[:, order]


def _encoded_order(model: Any) -> Ints:
    return np.argsort(~model.is_categorical_, kind="stable")


def _members(model: Any) -> list[Any]:
    members = getattr(model, "estimators_", [model])
    members = members.ravel().tolist() if isinstance(members, np.ndarray) else members
    require(stock_class(members[0], "sklearn") in _TREES, f"its members are of the class {type(members[0]).__name__}")
    if getattr(model, "is_categorical_", None) is None:
        own = any(getattr(member, "is_categorical_", None) is not None for member in members)
        require(not own, "each of its trees numbers the levels for itself")
    return list(members)


def larger_left(model: Any) -> Bools:
    """For each node, whether more rows went left. Where training had no blank, that is the way for one."""
    if hasattr(model, "_predictors"):
        trees = [(m.nodes["count"], m.nodes["left"], m.nodes["right"]) for own in model._predictors for m in own]
    else:
        trees = [(m.tree_.n_node_samples, m.tree_.children_left, m.tree_.children_right) for m in _members(model)]
    return np.concatenate([count[left] > count[right] for count, left, right in trees])


def _sum_of(model: Any, values: Sequence[Floats], columns: Any = None) -> Forest:
    """A model's trees with the given (nodes, outputs) values, and their columns if each sees only some."""
    tables = [member.tree_.__getstate__()["nodes"] for member in _members(model)]
    unknown = set(tables[0].dtype.names) - {*_FIELDS, *_OTHER_FIELDS}
    require(not unknown, f"its nodes have the fields {quoted(sorted(unknown))}")
    sizes = np.array([len(table) for table in tables])
    fields = {name: np.empty(sizes.sum(), dtype) for name, dtype in _FIELDS.items()}
    set_nodes: list[int] = []
    sets: list[Any] = []
    # Tree by tree, so that a large forest passes through the cache once.
    for table, start in zip(tables, starts(sizes).tolist(), strict=True):
        for name, field in fields.items():
            field[start : start + len(table)] = table[name]
        if "split_kind" in table.dtype.names and (highest := table["split_kind"].max()) >= _LEVEL_SET:
            require(highest == _LEVEL_SET, "it has splits that are neither thresholds nor sets of levels")
            chosen = np.flatnonzero(table["split_kind"] == _LEVEL_SET)
            set_nodes += (start + chosen).tolist()
            sets += list(table["left_cat_bitset"][chosen])
    column, threshold, missing_left, left, right = fields.values()
    if columns is not None:
        each = np.split(np.maximum(column, 0), starts(sizes)[1:])
        column = np.concatenate([seen[part] for seen, part in zip(columns, each, strict=True)])
    nodes = make_nodes(
        column=column,
        threshold=threshold,
        missing_left=missing_left,
        left=left,
        right=right,
        value=np.concatenate(values),
        set_nodes=set_nodes,
        sets=sets,
    )
    baseline = np.zeros(nodes.value.shape[1])
    return Forest(nodes, sizes, np.zeros_like(sizes), baseline, encode=_encoding(model, single_precision))


def _mean_of(model: Any, method: str) -> Forest:
    """A tree, a forest or bagged trees."""
    require_usual(model, method)
    values = [member.tree_.value for member in _members(model)]
    if not hasattr(model, "classes_"):
        values = [value[:, :, 0] for value in values]
    elif getattr(model, "n_outputs_", 1) > 1:
        real = np.arange(max(model.n_classes_)) < np.array(model.n_classes_)[:, None]
        values = [value[:, real] for value in values]
    else:
        whole = {value.shape[1:] for value in values} == {(1, len(model.classes_))} and len(model.classes_) > 1
        require(whole, "some of its trees lack a class")
        values = [value[:, 0, 1:] if value.shape[2] == 2 else value[:, 0] for value in values]
    forest, count = _sum_of(model, values, getattr(model, "estimators_features_", None)), len(values)
    # Its deep trees miss the cache, and each answer is copied once for every tree.
    return replace(forest, finish=lambda total: np.divide(total, count, out=total), step_seconds=5e-9)


def _gradient_boosting(model: Any, method: str) -> Forest:
    finish = finish_of(model, method)
    require(model.init in (None, "zero"), "it starts from another model")
    rounds, outputs = model.estimators_.shape
    forest = _sum_of(model, [member.tree_.value for member in _members(model)])
    np.multiply(forest.nodes.value, model.learning_rate, out=forest.nodes.value)
    if model.init == "zero":
        baseline = np.zeros(outputs)
    elif hasattr(model, "classes_"):
        baseline = (link_of(model) or IDENTITY).to_sum(model.init_.class_prior_[-outputs:])
        # Only differences between the scores of several classes matter, and their mean starts at 0.
        baseline = baseline - baseline.mean() * (outputs > 1)
    else:
        baseline = model.init_.constant_[0]
    first_output = np.tile(np.arange(outputs), rounds)
    return replace(forest, first_output=first_output, baseline=baseline, finish=finish, step_seconds=2e-9)


def _histogram_boosting(model: Any, method: str) -> Forest:
    finish = finish_of(model, method)
    members = [member for iteration in model._predictors for member in iteration]
    table = np.frombuffer(b"".join(member.nodes.tobytes() for member in members), members[0].nodes.dtype)
    unknown = set(table.dtype.names or ()) - _HISTOGRAM_FIELDS
    require(not unknown, f"its nodes have the fields {quoted(sorted(unknown))}")
    splits = table["is_leaf"] == 0
    column, sets = table["feature_idx"], []
    if model.is_categorical_ is not None:
        column = _encoded_order(model)[column]
        for member in members:
            chosen = member.nodes[(member.nodes["is_categorical"] > member.nodes["is_leaf"])]
            sets += list(member.raw_left_cat_bitsets[chosen["bitset_idx"]])
    nodes = make_nodes(
        column=column,
        threshold=table["num_threshold"],
        missing_left=table["missing_go_to_left"],
        left=np.where(splits, table["left"].astype(np.int32), -1),
        right=table["right"],
        value=np.where(splits, 0.0, table["value"]),
        set_nodes=np.flatnonzero(splits & (table["is_categorical"] != 0)),
        sets=sets,
    )
    baseline = np.ravel(model._baseline_prediction)
    sizes = np.array([len(member.nodes) for member in members])
    first_output = np.arange(len(members)) % len(baseline)
    return Forest(nodes, sizes, first_output, baseline, finish, _encoding(model, numbers), step_seconds=6e-9)


def _ada_boost(model: Any, method: str) -> Forest:
    """Each tree gives its weight to one class and takes as much, in equal parts, from the others."""
    classes = len(model.classes_)
    require(getattr(model, "algorithm", None) != "SAMME.R" and classes > 1, "its trees do not simply vote")
    require(method != "predict", "its predict gives labels")
    votes = np.where(np.eye(classes, dtype=bool), 1.0, -1.0 / (classes - 1)) / model.estimator_weights_.sum()
    if classes == 2:
        votes = votes[:, 1:] * 2
    values = [
        weight * votes[member.tree_.value[:, 0].argmax(axis=1)]
        for member, weight in zip(_members(model), model.estimator_weights_, strict=False)
    ]
    finish: Transform = identity if method == "decision_function" else lambda raw: probabilities(raw / (classes - 1))
    return replace(_sum_of(model, values), finish=finish, step_seconds=3e-8)


def _isolation_forest(model: Any, method: str) -> Forest:
    require(method in ("score_samples", "decision_function"), f"its {method} is not known")
    lengths = zip(model._decision_path_lengths, model._average_path_length_per_tree, strict=True)
    subsets = model.estimators_features_ if len(model.estimators_features_[0]) != model.n_features_in_ else None
    forest = _sum_of(model, [depth + below - 1.0 for depth, below in lengths], subsets)
    usual = len(model.estimators_) * _expected_path(model.max_samples_)
    offset = model.offset_ if method == "decision_function" else 0.0
    return replace(forest, finish=lambda total: -np.exp2(-total / usual) - offset)


def _expected_path(rows: int) -> float:
    """The mean length of a failed search in a binary tree of so many rows (Liu, Ting and Zhou, 2008)."""
    return rows - 1.0 if rows <= 2 else 2 * (math.log(rows - 1) + np.euler_gamma) - 2 * (rows - 1) / rows


TREE_READERS: dict[str, Callable[[Any, str], Forest]] = {
    **dict.fromkeys(_TREES, _mean_of),
    **{
        f"{family}{task}": reader
        for task in ("Regressor", "Classifier")
        for family, reader in [
            ("RandomForest", _mean_of),
            ("ExtraTrees", _mean_of),
            ("Bagging", _mean_of),
            ("GradientBoosting", _gradient_boosting),
            ("HistGradientBoosting", _histogram_boosting),
        ]
    },
    "AdaBoostClassifier": _ada_boost,
    "IsolationForest": _isolation_forest,
}
