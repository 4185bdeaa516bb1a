"""Reads scikit-learn's trees, forests and boosted trees."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from pdreport.arrays import Floats
from pdreport.engine.kinds import kind
from pdreport.engine.links import Link, exponential, identity, logistic, probabilities, softmax
from pdreport.engine.tables import Table, numbers
from pdreport.engine.trees.forest import Forest, make_nodes, single_precision, starts

_FIELDS = {"feature": "i4", "threshold": "f8", "missing_go_to_left": "u1", "left_child": "i4", "right_child": "i4"}
_LINKS: dict[str, Link] = {
    "IdentityLink": identity,
    "LogLink": exponential,
    "LogitLink": logistic,
    "HalfLogitLink": partial(logistic, slope=2.0),
    "MultinomialLogit": softmax,
}
_TREES = [f"sklearn.{family}Tree{task}" for family in ("Decision", "Extra") for task in ("Regressor", "Classifier")]


def _sum_of(members: Sequence[Any], values: Sequence[Floats], columns: Any = None) -> Forest:
    """Decision trees with the given (nodes, outputs) values, and their columns if each sees only some."""
    tables = [member.tree_.__getstate__()["nodes"] for member in members]
    sizes = np.array([len(table) for table in tables])
    fields = {name: np.empty(sizes.sum(), dtype) for name, dtype in _FIELDS.items()}
    # Tree by tree, so that a large forest passes through the cache once.
    for table, start in zip(tables, starts(sizes).tolist(), strict=True):
        for name, field in fields.items():
            field[start : start + len(table)] = table[name]
    column, threshold, missing_left, left, right = fields.values()
    if columns is not None:
        parts = np.split(np.maximum(column, 0), starts(sizes)[1:])
        column = np.concatenate([seen[part] for seen, part in zip(columns, parts, strict=True)])
    nodes = make_nodes(
        column=column,
        threshold=threshold,
        missing_left=missing_left,
        left=left,
        right=right,
        value=np.concatenate(values),
    )
    return Forest(nodes, sizes, np.zeros_like(sizes), np.zeros(nodes.value.shape[1]), read=single_precision)


def _mean_of(model: Any, method: str) -> Forest | None:
    """A tree, a forest or bagged trees."""
    members = getattr(model, "estimators_", [model])
    if kind(members[0]) not in _TREES or method != ("predict_proba" if _classifies(model) else "predict"):
        return None
    values = [member.tree_.value for member in members]
    if not _classifies(model):
        values = [value[:, :, 0] for value in values]
    elif getattr(model, "n_outputs_", 1) > 1:
        real = np.arange(max(model.n_classes_)) < np.array(model.n_classes_)[:, None]
        values = [value[:, real] for value in values]
    elif {value.shape[1:] for value in values} == {(1, len(model.classes_))} and len(model.classes_) > 1:
        values = [value[:, 0, 1:] if value.shape[2] == 2 else value[:, 0] for value in values]
    else:
        return None
    count = len(members)
    forest = _sum_of(members, values, getattr(model, "estimators_features_", None))
    return replace(forest, link=lambda total: np.divide(total, count, out=total))


def _classifies(model: Any) -> bool:
    return hasattr(model, "classes_")


def _boosting_link(model: Any, method: str) -> Link | None:
    if method == "decision_function":
        return identity
    if method != ("predict_proba" if _classifies(model) else "predict"):
        return None
    return _LINKS.get(type(model._loss.link).__name__)


def _gradient_boosting(model: Any, method: str) -> Forest | None:
    link = _boosting_link(model, method)
    # Any other starting model predicts a different value for each row.
    if link is None or model.init not in (None, "zero"):
        return None
    rounds, outputs = model.estimators_.shape
    members = model.estimators_.ravel()
    forest = _sum_of(members, [member.tree_.value for member in members])
    np.multiply(forest.nodes.value, model.learning_rate, out=forest.nodes.value)
    if _classifies(model) or model.init == "zero":
        baseline = model._raw_predict_init(np.zeros((1, model.n_features_in_), dtype=np.float32))
    else:
        baseline = model.init_.constant_
    return replace(forest, first_output=np.tile(np.arange(outputs), rounds), baseline=baseline[0], link=link)


def _histogram_boosting(model: Any, method: str) -> Forest | None:
    if (link := _boosting_link(model, method)) is None:
        return None
    members = [member for iteration in model._predictors for member in iteration]
    table = np.frombuffer(b"".join(member.nodes.tobytes() for member in members), members[0].nodes.dtype)
    splits = table["is_leaf"] == 0
    column, sets = table["feature_idx"], []
    read: Callable[[Table], Table] = numbers
    if model._preprocessor is not None:
        # The preprocessor moves the category columns to the front, and makes unknown levels NaN.
        moved = np.argsort(~model.is_categorical_, kind="stable")
        column = moved[column]
        read = partial(_encode_in_place, model._preprocessor, np.argsort(moved))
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
    return Forest(nodes, sizes, np.arange(len(members)) % len(baseline), baseline, link, read)


def _encode_in_place(preprocessor: Any, order: Any, table: Table) -> Table:
    return numbers(preprocessor.transform(table))[:, order]


def _ada_boost(model: Any, method: str) -> Forest | None:
    """Each tree gives its weight to one class and takes as much, in equal parts, from the others."""
    members, classes = model.estimators_, len(model.classes_)
    voting = getattr(model, "algorithm", None) != "SAMME.R" and classes > 1
    if not voting or kind(members[0]) not in _TREES or method == "predict":
        return None
    votes = np.where(np.eye(classes, dtype=bool), 1.0, -1.0 / (classes - 1)) / model.estimator_weights_.sum()
    if classes == 2:
        votes = votes[:, 1:] * 2
    values = [
        weight * votes[member.tree_.value[:, 0].argmax(axis=1)]
        for member, weight in zip(members, model.estimator_weights_, strict=False)
    ]
    link: Link = identity if method == "decision_function" else lambda raw: probabilities(raw / (classes - 1))
    return replace(_sum_of(members, values), link=link)


def _isolation_forest(model: Any, method: str) -> Forest | None:
    from sklearn.ensemble._iforest import _average_path_length

    if method not in ("score_samples", "decision_function"):
        return None
    lengths = zip(model._decision_path_lengths, model._average_path_length_per_tree, strict=True)
    subsets = model.estimators_features_ if model._max_features != model.n_features_in_ else None
    forest = _sum_of(model.estimators_, [depth + below - 1.0 for depth, below in lengths], subsets)
    usual = len(model.estimators_) * _average_path_length([model._max_samples])[0]
    offset = model.offset_ if method == "decision_function" else 0.0
    return replace(forest, link=lambda total: -np.exp2(-total / usual) - offset)


READERS: dict[str, Callable[[Any, str], Forest | None]] = {
    **dict.fromkeys(_TREES, _mean_of),
    **{
        f"sklearn.{family}{task}": reader
        for task in ("Regressor", "Classifier")
        for family, reader in [
            ("RandomForest", _mean_of),
            ("ExtraTrees", _mean_of),
            ("Bagging", _mean_of),
            ("GradientBoosting", _gradient_boosting),
            ("HistGradientBoosting", _histogram_boosting),
        ]
    },
    "sklearn.AdaBoostClassifier": _ada_boost,
    "sklearn.IsolationForest": _isolation_forest,
}
