"""Reads XGBoost's trees."""

from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from pdreport.arrays import Floats, Ints
from pdreport.errors import quoted
from pdreport.links import SOFTMAX, Link
from pdreport.models.libraries.base import require
from pdreport.models.libraries.forms import SINGLE_PRECISION, Forest, with_codes
from pdreport.models.libraries.xgboost.levels import stored_levels, training_levels
from pdreport.models.libraries.xgboost.saved import ensemble, first_rounds, tree_arrays
from pdreport.models.nodes import Nodes, make_nodes
from pdreport.tables.frames import Matrix, is_sparse

_TREE_FIELDS = {
    *("left_children", "right_children", "split_conditions", "split_indices", "split_type", "default_left"),
    *("categories", "categories_nodes", "categories_segments", "categories_sizes"),
    *("id", "tree_param", "parents", "base_weights", "loss_changes", "sum_hessian"),
}


def read_booster(booster: Any, rounds: int, link: Link, missing: float | None) -> Forest:
    learner = first_rounds(booster, 1)
    kind, stored = learner["gradient_booster"], ensemble(learner)
    require(kind["name"] in ("gbtree", "dart"), f"its booster is {kind['name']}")
    tree = stored["trees"][0]
    require(int(tree["tree_param"]["size_leaf_vector"]) <= 1, "its leaves hold several outputs")
    require(tree.keys() <= _TREE_FIELDS, f"its trees have the fields {quoted(tree.keys() - _TREE_FIELDS)}")
    first_output = np.tile(stored["tree_info"], rounds)
    weights = np.ones(len(first_output))
    if "weight_drop" in kind | stored:
        whole = first_rounds(booster, rounds)
        weights = np.array((whole["gradient_booster"] | ensemble(whole))["weight_drop"], np.float32).astype(np.float64)
    several = learner["objective"]["name"] == "reg:quantileerror" and first_output.any()
    require(not several, "some releases sort several quantiles")
    text = learner["learner_model_param"]["base_score"]
    intercept = np.array(text.strip("[]").split(","), dtype=np.float32).astype(np.float64)
    return Forest(
        *_nodes(booster.save_raw("ubj"), weights),
        first_output,
        # The intercept is stored as a prediction, except for several classes.
        baseline=np.zeros(first_output.max() + 1) + (intercept if link is SOFTMAX else link.to_sum(intercept)),
        finish=link.to_prediction,
        encode=partial(_matrix, stored_levels(booster), missing),
        absent=np.nan,
        tolerance=SINGLE_PRECISION,
        step_seconds=2e-9,
    )


def _nodes(content: bytearray, weights: Floats) -> tuple[Nodes, Ints]:
    """The nodes and the size of each tree that has a weight."""

    def gather(name: str, dtype: Any = np.int64) -> Any:
        return np.concatenate(tree_arrays(content, name, len(weights)), dtype=dtype)

    lefts = tree_arrays(content, "left_children", len(weights))
    left, sizes = np.concatenate(lefts), np.array(list(map(len, lefts)))
    right, condition = gather("right_children"), gather("split_conditions", np.float32)
    # Pruning leaves unreachable nodes behind, whose column is out of range.
    column = np.where(left < 0, 0, gather("split_indices"))
    # The listed categories go right, so the children of such a split change places.
    kinds = gather("split_type")
    require(kinds.max() <= 1, "it has a kind of split that is not known")
    is_category = kinds == 1
    swapped = is_category & (left >= 0)
    # Each such split has a run of codes, in the order of the nodes.
    codes, counts = map(gather, ["categories", "categories_sizes"]) if is_category.any() else np.zeros((2, 0), int)
    nodes = make_nodes(
        column=column,
        # XGBoost goes left if x < t, in single precision.
        threshold=np.nextafter(condition, np.float32(-np.inf)),
        missing_left=(gather("default_left") != 0) ^ swapped,
        left=np.where(swapped, right, left),
        right=np.where(swapped, left, right),
        value=np.where(left < 0, condition * weights.repeat(sizes), 0.0),
        set_nodes=np.flatnonzero(is_category),
        sets=[_words(codes[start:stop].tolist()) for start, stop in pairwise(np.cumsum([0, *counts]))],
    )
    return nodes, sizes


def _words(codes: list[int]) -> Any:
    bits = sum(1 << code for code in codes)
    return np.frombuffer(bits.to_bytes(4 * (bits.bit_length() // 32 + 1), "little"), dtype="<u4")


def _matrix(stored: list[Any], missing: float | None, table: Matrix) -> Matrix:
    def levels(position: int, _: int, own: pd.Index) -> Any:
        return training_levels(stored[position], list(own)) if stored else own

    matrix = with_codes(table, levels, np.float32).copy()
    if missing is not None:
        values = matrix.data if is_sparse(matrix) else matrix
        values[values == np.float32(missing)] = np.nan
    return matrix
