"""XGBoost's estimators, boosters, and JSON and UBJSON files."""

import json
import re
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, dropwhile, pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pydantic_core import from_json

from pdreport.arrays import Floats
from pdreport.errors import InputError, quoted
from pdreport.links import IDENTITY, LOG, LOGIT, SOFTMAX, Link
from pdreport.models.forms import SINGLE_PRECISION, Forest, Form, Nodes, make_nodes, with_codes
from pdreport.models.library import (
    POWERS,
    Answer,
    Heads,
    Library,
    Offset,
    Signature,
    is_a,
    require,
    require_usual,
    signature_of,
)
from pdreport.tables.cells import is_blank
from pdreport.tables.frames import Matrix, is_sparse
from pdreport.tables.needs import CODES, NUMBER, Need, levels_need

_SAVED_VERSION = re.compile(rb'version\[#L\0{7}\x03i(.)i(.)i(.)|"version":\s*\[\s*(\d+),\s*(\d+),\s*(\d+)', re.S)

# XGBoost's codes for the dtype of numeric levels. It refuses a column of another width.
_LEVEL_DTYPES = dict(enumerate(["f4", "f8", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8"], start=7))

_LINKS = {
    **dict.fromkeys(["reg:squarederror", "reg:squaredlogerror", "reg:absoluteerror", "reg:pseudohubererror"], IDENTITY),
    **dict.fromkeys(["reg:quantileerror", "binary:logitraw", "rank:ndcg", "rank:pairwise", "rank:map"], IDENTITY),
    **dict.fromkeys(["count:poisson", "reg:gamma", "reg:tweedie", "survival:cox", "survival:aft"], LOG),
    **dict.fromkeys(["binary:logistic", "reg:logistic"], LOGIT),
    **dict.fromkeys(["multi:softprob", "multi:softmax"], SOFTMAX),
}

_TREE_FIELDS = {
    *("left_children", "right_children", "split_conditions", "split_indices", "split_type", "default_left"),
    *("categories", "categories_nodes", "categories_segments", "categories_sizes"),
    *("id", "tree_param", "parents", "base_weights", "loss_changes", "sum_hessian"),
}

_KEEP_DTYPES = "Give the table as Parquet or as a DataFrame, with the category dtype that it had in training."


@dataclass(frozen=True)
class LinearBooster:
    """A `gblinear` booster predicts only from a DMatrix."""

    booster: Any

    def inplace_predict(self, rows: Any) -> Any:
        import xgboost

        return self.booster.predict(xgboost.DMatrix(rows))


class XGBoost(Library):
    name = package = "xgboost"
    absent_is_missing = True

    def owns(self, model: Any) -> bool:
        return isinstance(model, LinearBooster) or super().owns(model)

    def opens(self, head: bytes) -> bool:
        return head.startswith(b"{") and b"learner" in head[:64]

    def load(self, path: Path) -> Any:
        import xgboost

        content = bytearray(path.read_bytes())
        booster = xgboost.Booster(model_file=content)
        # A file from an estimator must stop at the best iteration as that did, which a booster does not.
        estimators = {"classifier": "XGBClassifier", "regressor": "XGBRegressor", "ranker": "XGBRanker"}
        if not (about := booster.attr("scikit_learn")):
            return booster
        model = getattr(xgboost, estimators.get(json.loads(about).get("_estimator_type"), "XGBModel"))()
        model.load_model(content)
        return model

    def saved_version(self, content: bytes) -> str | None:
        found = _SAVED_VERSION.search(content) if b"gradient_booster" in content else None
        if not found:
            return None
        parts = map(ord, found.groups()[:3]) if found[1] else map(int, found.groups()[3:])
        return ".".join(map(str, parts))

    def callable_form(self, model: Any) -> Any:
        if not is_a(model, "Booster"):
            return model
        if _objective(model) == "multi:softmax":
            model = model.copy()
            model.set_param("objective", "multi:softprob")
        return LinearBooster(model) if _learner(model)["gradient_booster"]["name"] == "gblinear" else model

    def signature(self, model: Any) -> Signature:
        booster = _booster(model)
        return signature_of(booster.feature_names) if booster.feature_names else Signature(count=booster.num_features())

    def needs(self, model: Any, heads: Heads) -> list[Need]:
        booster = _booster(model)
        types = booster.feature_types or ["float"] * booster.num_features()
        marker = getattr(model, "missing", None)
        number = NUMBER if marker is None or np.isnan(marker) else replace(NUMBER, blank=float(marker))
        if "c" not in types or not booster.feature_names:
            return [CODES if kind == "c" else number for kind in types]
        stored = _stored_levels(_saved(booster)) or [{}] * len(types)
        return [_category(levels) if kind == "c" else number for kind, levels in zip(types, stored, strict=True)]

    def answer(self, model: Any, final: Any) -> Answer:
        objective = _objective(_booster(final))
        if is_a(model, "Booster", "LinearBooster"):
            probability = objective in ("binary:logistic", "binary:hinge") or objective.startswith("multi:")
            answer = Answer("inplace_predict", "probability" if probability else "value")
        else:
            answer = super().answer(model, final)
        if objective == "binary:logitraw":
            return replace(answer, kind="score", classes=(0, 1))
        if objective == "reg:quantileerror":
            alphas = _learner(_booster(final))["objective"]["quantile_loss_param"]["quantile_alpha"]
            return replace(answer, quantiles=tuple(round(float(alpha), 6) for alpha in alphas.strip("[]()").split(",")))
        return replace(answer, kind="score", ranks=True) if objective.startswith("rank:") else answer

    def offset(self, model: Any, saved: str | None) -> Offset:
        """`base_margin` takes the intercept's place. From release 3 that is the average, so without one the first
        tree's root has nothing to correct but the luck of a subsample."""
        import xgboost

        booster = _booster(model)
        learner = _learner(booster)
        if not learner["objective"]["name"].startswith(("count:", "reg:gamma", "reg:tweedie")):
            return Offset()
        settings = learner["learner_model_param"]
        intercept = float(settings["base_score"].strip("[]").split(",")[0])
        fitted = settings.get("boost_from_average") == "1" and int((saved or xgboost.__version__).split(".")[0]) >= 3
        if not fitted or learner["gradient_booster"]["name"] == "gblinear":
            return Offset(None, intercept)
        trees = _ensemble(_saved(booster[: min(10, booster.num_boosted_rounds())]))["trees"]
        roots, gains = (
            [tree["base_weights"][0] for tree in trees],
            [gain for gain in trees[0]["loss_changes"] if gain > 0],
        )
        # That luck shows in how the roots jump from tree to tree, and is less than what a usual split gains.
        jumps = np.sqrt(np.mean(np.diff(roots, 2) ** 2) / 6) if len(roots) >= 8 else np.inf
        luck = min(8 * jumps, np.sqrt(3 * np.median(gains or [np.inf]) / trees[0]["sum_hessian"][0]))
        root = abs(roots[0])
        return Offset(True if root > max(luck, 0.02) else False if root < 1e-4 else None, intercept)

    def link(self, model: Any) -> Link | None:
        return _LINKS.get(_objective(_booster(model)))

    def power(self, model: Any) -> float | None:
        objective = _learner(_booster(model))["objective"]
        if objective["name"] == "reg:tweedie":
            return float(objective["tweedie_regression_param"]["tweedie_variance_power"])
        return POWERS.get(objective["name"].partition(":")[2])

    def refit_settings(self, model: Any) -> dict[str, Any]:
        best = _booster(model).attr("best_iteration")
        return {} if best is None else {"early_stopping_rounds": None, "callbacks": None, "n_estimators": int(best) + 1}

    def read(self, model: Any, method: str) -> Form:
        require_usual(model, method)
        # An estimator stops at the best iteration. A bare booster does not.
        return _forest(_saved(_booster(model)), not is_a(model, "Booster"), getattr(model, "missing", None))

    def parameters(self, model: Any) -> dict[str, Any]:
        if is_a(model, "Booster", "LinearBooster"):
            booster = _booster(model)
            return {"objective": _objective(booster), "num_boost_round": booster.num_boosted_rounds()}
        return super().parameters(model)


def _booster(model: Any) -> Any:
    if isinstance(model, LinearBooster):
        return model.booster
    return model if is_a(model, "Booster") else model.get_booster()


def _learner(booster: Any) -> Any:
    return json.loads(booster.save_config())["learner"]


def _objective(booster: Any) -> str:
    return str(_learner(booster)["objective"]["name"])


def _saved(booster: Any) -> Any:
    return from_json(booster.save_raw("json"))["learner"]


def _ensemble(learner: Any) -> Any:
    booster = learner["gradient_booster"]
    return booster.get("gbtree", booster)["model"]


def _stored_levels(learner: Any) -> list[dict[str, Any]]:
    return list(_ensemble(learner).get("cats", {}).get("enc") or ())


def _category(stored: dict[str, Any]) -> Need:
    if not stored.get("values") or ("offsets" in stored and not _content(stored).isascii()):
        return Need("levels", learn=partial(_learn_levels, stored))
    return levels_need(_training_levels(stored, []), category=True)


def _learn_levels(stored: dict[str, Any], cells: pd.Series) -> Need:
    """Where what the model holds means nothing without the table's own levels."""
    typed = isinstance(cells.dtype, pd.CategoricalDtype)
    if not stored.get("values"):
        if typed:
            return levels_need(cells.cat.categories, category=True)
        raise InputError(
            f"The model takes {cells.name!r} as a category but does not hold its levels (XGBoost stores them "
            f"from 3.1), and a wrong order would give wrong predictions. {_KEEP_DTYPES}"
        )
    own = list(map(str, cells.cat.categories)) if typed else sorted(map(str, cells[~is_blank(cells)].unique()))
    levels = _training_levels(stored, own)
    if levels is None:
        raise InputError(
            f"XGBoost stored the {len(stored['offsets']) - 1} non-ASCII levels of {cells.name!r} only in part, and "
            f"the table's {len(own)} levels in sorted order do not complete them. {_KEEP_DTYPES}"
        )
    note = f"The model holds only part of the levels of {cells.name!r}. They were taken to be in sorted order."
    return replace(levels_need(levels, category=True), note=note if levels is own and not typed else "")


def _content(stored: dict[str, Any]) -> bytes:
    return bytes(value % 256 for value in stored["values"])


def _training_levels(stored: dict[str, Any], own: list[str]) -> Any:
    """A column's levels in training order, given the table's `own`. None if they cannot be known.

    XGBoost 3.2 measures text in characters but stores bytes. So it keeps only the lengths and a prefix, and
    every level from the first that is not ASCII reads back garbled.
    """
    if "offsets" not in stored:
        return np.array(stored["values"], _LEVEL_DTYPES[stored["type"]])
    content, offsets = _content(stored), stored["offsets"]
    levels = [content[start:stop].decode(errors="replace") for start, stop in pairwise(offsets)]
    if content.isascii():
        return levels
    if list(map(len, own)) == np.diff(offsets).tolist() and "".join(own).encode().startswith(content):
        return own
    doubtful = list(dropwhile(str.isascii, levels))
    confirmed = not set(own).isdisjoint(doubtful) or set(own) <= set(levels)
    return levels if confirmed and "\N{REPLACEMENT CHARACTER}" not in "".join(doubtful) else None


def _forest(learner: Any, to_best: bool, missing: float | None) -> Forest:
    booster, objective, stored = learner["gradient_booster"], learner["objective"]["name"], _ensemble(learner)
    require(booster["name"] in ("gbtree", "dart"), f"its booster is {booster['name']}")
    require(objective in _LINKS, f"its objective {objective!r} is not known")
    trees, link = stored["trees"], _LINKS[objective]
    require(int(trees[0]["tree_param"]["size_leaf_vector"]) <= 1, "its leaves hold several outputs")
    require(trees[0].keys() <= _TREE_FIELDS, f"its trees have the fields {quoted(trees[0].keys() - _TREE_FIELDS)}")
    if to_best and "best_iteration" in learner["attributes"]:
        trees = trees[: stored["iteration_indptr"][int(learner["attributes"]["best_iteration"]) + 1]]
    sizes = np.array([len(tree["left_children"]) for tree in trees])
    weights = np.array(booster.get("weight_drop", stored.get("weight_drop", [1.0] * len(trees))), dtype=np.float32)
    first_output = np.array(stored["tree_info"][: len(trees)])
    require(objective != "reg:quantileerror" or not first_output.any(), "some releases sort several quantiles")
    text = learner["learner_model_param"]["base_score"]
    intercept = np.array(text.strip("[]").split(","), dtype=np.float32).astype(np.float64)
    return Forest(
        _nodes(trees, weights[: len(trees)].astype(np.float64).repeat(sizes)),
        sizes,
        first_output,
        # The intercept is stored as a prediction, except for several classes.
        baseline=np.zeros(first_output.max() + 1) + (intercept if link is SOFTMAX else link.to_sum(intercept)),
        finish=link.to_prediction,
        encode=partial(_matrix, _stored_levels(learner), missing),
        absent=np.nan,
        tolerance=SINGLE_PRECISION,
        step_seconds=1.2e-9,
    )


def _nodes(trees: list[dict[str, Any]], weights: Floats) -> Nodes:
    def gather(name: str, dtype: Any = np.int64) -> Any:
        return np.fromiter(chain.from_iterable(tree[name] for tree in trees), dtype)

    left, right, condition = gather("left_children"), gather("right_children"), gather("split_conditions", np.float32)
    # Pruning leaves unreachable nodes behind, whose column is out of range.
    column = np.where(left < 0, 0, gather("split_indices"))
    # The listed categories go right, so the children of such a split change places.
    kinds = gather("split_type")
    require(kinds.max() <= 1, "it has a kind of split that is not known")
    is_category = kinds == 1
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


def _matrix(stored_levels: list[Any], missing: float | None, table: Matrix) -> Matrix:
    def levels(position: int, _: int, own: pd.Index) -> Any:
        return _training_levels(stored_levels[position], list(own)) if stored_levels else own

    matrix = with_codes(table, levels, np.float32).copy()
    if missing is not None:
        values = matrix.data if is_sparse(matrix) else matrix
        values[values == np.float32(missing)] = np.nan
    return matrix
