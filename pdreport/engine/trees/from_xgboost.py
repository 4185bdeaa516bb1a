"""Reads XGBoost's binary model format."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from pdreport.arrays import Floats
from pdreport.engine.links import Link, exponential, identity, logistic, softmax
from pdreport.engine.scorer import SINGLE_PRECISION
from pdreport.engine.tables import Table, is_sparse
from pdreport.engine.trees.categories import with_codes
from pdreport.engine.trees.forest import Forest, make_nodes
from pdreport.engine.trees.layout import Nodes
from pdreport.engine.trees.ubjson import decode, joined


def _logit(share: Floats) -> Floats:
    return np.log(share / (1 - share))


# Each objective's link, and the function that takes the stored intercept to the scale of the leaves.
_OBJECTIVES: dict[str, tuple[Link, Link]] = {
    **dict.fromkeys(["binary:logistic", "reg:logistic"], (logistic, _logit)),
    **dict.fromkeys(["count:poisson", "reg:gamma", "reg:tweedie"], (exponential, np.log)),
    **dict.fromkeys(["survival:cox", "survival:aft"], (exponential, np.log)),
    **dict.fromkeys(["multi:softprob", "multi:softmax"], (softmax, identity)),
}


def _read(model: Any, method: str) -> Forest | None:
    wrapped = hasattr(model, "get_booster")
    if method not in (["predict_proba"] if hasattr(model, "classes_") else ["predict", "inplace_predict"]):
        return None
    learner = decode(bytes((model.get_booster() if wrapped else model).save_raw("ubj")))["learner"]
    booster = learner["gradient_booster"]
    stored = booster.get("gbtree", booster)["model"]
    if "trees" not in stored or int(stored["trees"][0]["tree_param"]["size_leaf_vector"]) > 1:
        return None
    trees = stored["trees"]
    # The scikit-learn wrapper stops at the best iteration. A bare booster does not.
    if wrapped and "best_iteration" in learner["attributes"]:
        trees = trees[: stored["iteration_indptr"][int(learner["attributes"]["best_iteration"]) + 1]]
    sizes = np.array([int(tree["tree_param"]["num_nodes"]) for tree in trees])
    weights = booster.get("weight_drop", stored.get("weight_drop", [1.0] * len(trees)))
    weights = np.array(weights if isinstance(weights, list) else joined([weights]), dtype=float)
    first_output = np.array(stored["tree_info"][: len(trees)])
    link, to_raw = _OBJECTIVES.get(learner["objective"]["name"], (identity, identity))
    intercept = np.array(learner["learner_model_param"]["base_score"].strip("[]").split(","), dtype=np.float32)
    return Forest(
        _nodes(trees, weights[: len(trees)].repeat(sizes)),
        sizes,
        first_output,
        baseline=np.zeros(first_output.max() + 1) + to_raw(intercept.astype(np.float64)),
        link=link,
        read=partial(_matrix, stored.get("cats", {}).get("enc"), getattr(model, "missing", None)),
        absent=np.nan,
        tolerance=SINGLE_PRECISION,
    )


def _nodes(trees: list[dict[str, Any]], weights: Floats) -> Nodes:
    def gather(name: str) -> Any:
        return joined([tree[name] for tree in trees])

    left, right, condition = gather("left_children"), gather("right_children"), gather("split_conditions")
    # Pruning leaves unreachable nodes behind, whose column is out of range.
    column = np.where(left < 0, 0, gather("split_indices"))
    # The listed categories go right, so the children of such a split change places.
    is_category = gather("split_type") == 1
    swapped = is_category & (left >= 0)
    # Each such split has a run of codes, in the order of the nodes.
    codes, edges = gather("categories").tolist(), np.cumsum([0, *gather("categories_sizes")]).tolist()
    return make_nodes(
        column=column,
        # XGBoost goes left if x < t, in single precision.
        threshold=np.nextafter(condition, np.float32(-np.inf)),
        missing_left=(gather("default_left") != 0) ^ swapped,
        left=np.where(swapped, right, left),
        right=np.where(swapped, left, right),
        value=np.where(left < 0, condition * weights, 0.0),
        set_nodes=np.flatnonzero(is_category),
        sets=[_words(codes[start:stop]) for start, stop in pairwise(edges)],
    )


def _words(codes: list[int]) -> Any:
    bits = sum(1 << code for code in codes)
    return np.frombuffer(bits.to_bytes(4 * (bits.bit_length() // 32 + 1), "little"), dtype="<u4")


def _matrix(stored_levels: list[Any] | None, missing: float | None, table: Table) -> Table:
    def levels(position: int, _: int, own: pd.Index) -> Any:
        return _training_levels(stored_levels[position], own) if stored_levels else own

    matrix = with_codes(table, levels, np.float32).copy()
    if missing is not None:
        values = matrix.data if is_sparse(matrix) else matrix
        values[values == np.float32(missing)] = np.nan
    return matrix


def _training_levels(stored: dict[str, Any], own: pd.Index) -> Any:
    if "offsets" not in stored:
        return joined([stored["values"]]).tolist()
    (_, text), offsets = stored["values"], joined([stored["offsets"]])
    # Some versions count characters but store bytes, which cuts non-ASCII levels short.
    if len(own) == len(offsets) - 1 and "".join(own).encode().startswith(text) and not text.isascii():
        return own
    return [text[start:stop].decode() for start, stop in pairwise(offsets)]


READERS: dict[str, Callable[[Any, str], Forest | None]] = {
    f"xgboost.{name}": _read
    for name in ("XGBRegressor", "XGBClassifier", "XGBRFRegressor", "XGBRFClassifier", "XGBRanker", "Booster")
}
