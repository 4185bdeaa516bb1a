"""LightGBM's estimators, boosters and text files."""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pdreport.errors import InputError, quoted
from pdreport.links import IDENTITY, LOG, LOGIT, SOFTMAX, Link, chain, logit
from pdreport.models.libraries.base import (
    POWERS,
    Answer,
    Heads,
    Library,
    Offset,
    Signature,
    constructor_defaults,
    is_a,
    require,
    require_usual,
    signature_of,
    uncallable,
)
from pdreport.models.libraries.forms import Forest, Form, Unreadable, starts, with_codes
from pdreport.models.nodes import Nodes, make_nodes
from pdreport.tables.column_spec import CODES, NUMBER, Need, levels_need
from pdreport.tables.frames import Matrix, is_sparse
from pdreport.tables.spelling import share_known

_SIGNED_SQUARE = Link("transformed", lambda raw: raw * np.abs(raw), lambda value: np.sign(value) * np.abs(value) ** 0.5)
_LINKS = {
    **dict.fromkeys(["regression", "regression_l1", "huber", "fair", "quantile", "mape"], IDENTITY),
    **dict.fromkeys(["lambdarank", "rank_xendcg", "custom"], IDENTITY),
    **dict.fromkeys(["poisson", "gamma", "tweedie"], LOG),
    **dict.fromkeys(["binary", "multiclassova", "cross_entropy"], LOGIT),
    "multiclass": SOFTMAX,
    "cross_entropy_lambda": Link("transformed", partial(np.logaddexp, 0.0), chain(np.expm1, np.log)),
}

# An estimator hands all its keywords to `predict`. Those that the model file lists act only in training, as do these.
_TRAINING_ALIASES = frozenset(
    """boosting_type categorical_column class_weight colsample_bynode colsample_bytree device early_stopping
    early_stopping_rounds eta eval_at eval_metric importance_type l1_regularization l2_regularization max_bins
    max_leaves metrics min_child_samples min_child_weight min_data min_samples_leaf min_split_gain monotonic_cst
    n_estimators n_iter n_jobs nthread num_boost_round num_classes num_round num_trees random_seed random_state
    reg_alpha reg_lambda silent sub_feature subsample subsample_for_bin subsample_freq unbalance verbose""".split()  # noqa: SIM905
)

_ZERO = float(np.float32(1e-35))
"""LightGBM reads anything this small as zero."""


# The fields of a split's decision type.
_CATEGORICAL, _DEFAULT_LEFT, _MISSING_TYPE, _ZERO_IS_MISSING = 1, 2, 12, 4


class LightGBM(Library):
    name = package = "lightgbm"

    def owns(self, model: Any) -> bool:
        # It hands any attribute on to its folds, so only its name tells it from a model.
        if is_a(model, "CVBooster"):
            raise uncallable("The model is a CVBooster, which holds a model for each fold.")
        return super().owns(model)

    def opens(self, head: bytes) -> bool:
        return re.match(rb"tree\r?\nversion=", head) is not None

    def load(self, path: Path) -> Any:
        import lightgbm

        text = path.read_text(encoding="utf-8")
        # LightGBM ends the whole process when it parses a tree that is cut short.
        if "end of trees" not in text or ("end of parameters" not in text and "\nparameters:" in text):
            raise EOFError
        return lightgbm.Booster(model_str=text)

    def signature(self, model: Any) -> Signature:
        names = _booster(model).feature_name()
        if names == [f"Column_{position}" for position in range(len(names))]:
            return Signature(count=len(names))
        return signature_of(names, spaces_lost=True)

    def needs(self, model: Any, heads: Heads) -> list[Need]:
        booster = _booster(model)
        lists = [levels_need(levels, category=True) for levels in booster.pandas_categorical or ()]
        ranges = _header(booster)["feature_infos"].split()
        declared = booster.params.get("categorical_column", booster.params.get("categorical_feature", ()))
        unordered = {position for position, seen in enumerate(ranges) if seen != "none" and seen[0] != "["}
        unordered |= {position for position in declared or () if isinstance(position, int)}
        needs = [CODES if position in unordered else NUMBER for position in range(len(ranges))]
        for need, position in zip(lists, _place(lists, ranges, unordered, heads), strict=True):
            needs[position] = replace(need, ordered=position not in unordered)
        return needs

    def answer(self, model: Any, final: Any) -> Answer:
        objective = _objective(_header(_booster(final)))
        if is_a(model, "Booster") and _LINKS.get(objective) in (LOGIT, SOFTMAX):
            return Answer("predict", "probability")
        answer = super().answer(model, final)
        if objective in ("lambdarank", "rank_xendcg"):
            return replace(answer, kind="score", ranks=True)
        if objective == "quantile" and (alpha := _settings(_first_tree(_booster(final))).get("alpha")):
            return replace(answer, quantiles=(float(alpha),))
        if objective == "custom":
            return replace(answer, kind="score") if answer.kind == "probability" else replace(answer, own_loss=True)
        return answer

    def link(self, model: Any) -> Link | None:
        return _link(_header(_booster(model)))

    def power(self, model: Any) -> float | None:
        text = _first_tree(_booster(model))
        objective = _objective(_fields(text))
        return float(_settings(text)["tweedie_variance_power"]) if objective == "tweedie" else POWERS.get(objective)

    def refit_settings(self, model: Any) -> dict[str, Any]:
        given, booster = model.get_params(), _booster(model)
        declared = booster.params.get("categorical_column", ())
        require(len(declared) <= len(booster.pandas_categorical or ()), "its categories were given to fit")
        stops = dict.fromkeys(name for name in given if name.startswith("early_stopping") or name == "n_iter_no_change")
        rounds = [
            name
            for name in given
            if re.fullmatch(r"n_estimators|(max|n)_iter|n(um_)?(boost_)?(iteration|round|tree)s?", name)
        ]
        return {**stops, "verbose": -1, **dict.fromkeys(rounds, model.best_iteration_ or booster.current_iteration())}

    def offset(self, model: Any, saved: str | None) -> Offset:
        """Without `init_score`, the average is put into the first tree, which is then marked as not shrunk."""
        text = _first_tree(_booster(model))
        settings, objective = _settings(text), _objective(_fields(text))
        tree = _fields(text.partition("\nTree=")[2].partition("\n\n")[0])
        usual = settings.get("boosting") in ("gbdt", "goss") and settings.get("boost_from_average") == "1"
        if not usual or float(settings["learning_rate"]) == 1 or not tree.get("internal_value"):
            return Offset()
        weighted = settings.get("is_unbalance") == "1" or settings.get("scale_pos_weight", "1") != "1"
        if weighted or (_LINKS.get(objective) is not LOG and objective not in ("regression", "binary", "multiclass")):
            return Offset()
        # Nothing is put in either if the average is 0, and the root's value then is too.
        return Offset(float(tree["shrinkage"]) != 1 and abs(float(tree["internal_value"].split()[0])) > 1e-7)

    def saw_blanks(self, model: Any, forest: Forest) -> Mapping[int, bool]:
        text = _booster(model).model_to_string()
        splits = zip(_numbers(text, "split_feature", int), _numbers(text, "decision_type", int), strict=True)
        told = _settings(text).get("use_missing", "1") == "1"
        return {int(at): bool(kind & _MISSING_TYPE) for at, kind in set(splits) if told and not kind & _CATEGORICAL}

    def read(self, model: Any, method: str) -> Form:
        require_usual(model, method)
        booster = _booster(model)
        # Like `predict`, this stops at the best iteration.
        text, _, settings = booster.model_to_string().partition("\nend of trees")
        if booster is not model:
            unknown = model.get_params().keys() - _TRAINING_ALIASES - _settings(settings).keys()
            require(not unknown, f"it has the options {quoted(sorted(unknown))}")
        return _forest(text, booster.pandas_categorical)

    def parameters(self, model: Any) -> dict[str, Any]:
        if is_a(model, "Booster"):
            return {"objective": _objective(_header(model)), "num_iterations": model.current_iteration()}
        known = (_settings(_first_tree(_booster(model))).keys() | _TRAINING_ALIASES) - constructor_defaults(
            model
        ).keys()
        keywords = {name: value for name, value in model.get_params().items() if name in known}
        return {**super().parameters(model), **keywords}


def _booster(model: Any) -> Any:
    return model if is_a(model, "Booster") else model.booster_


def _header(booster: Any) -> dict[str, str]:
    return _fields(_first_tree(booster))


def _first_tree(booster: Any) -> str:
    return str(booster.model_to_string(num_iteration=1))


def _settings(text: str) -> dict[str, str]:
    return dict(re.findall(r"\n\[(\w+): (.*)\]", text))


def _fields(text: str) -> dict[str, str]:
    """What a model's text says before its trees."""
    return dict(line.partition("=")[::2] for line in text.partition("\nTree=")[0].split("\n"))


def _objective(header: dict[str, str]) -> str:
    return header.get("objective", "custom").split()[0]


def _link(header: dict[str, str]) -> Link | None:
    link = _LINKS.get(_objective(header))
    settings = dict(item.partition(":")[::2] for item in header.get("objective", "").split()[1:])
    if settings.keys() - {"sigmoid", "sqrt", "num_class"}:
        return None
    if link is LOGIT:
        return logit(float(settings.get("sigmoid", 1)))
    return _SIGNED_SQUARE if link is IDENTITY and "sqrt" in settings else link


def _place(lists: list[Need], ranges: list[str], unordered: set[int], heads: Heads) -> list[int]:
    """The column of each list of levels. LightGBM keeps the lists in column order, but without names."""
    # best[column] is the best placing so far that ends before that column, as (score, positions).
    best: list[tuple[float, list[int]]] = [(0.0, [])] * (len(ranges) + 1)
    for need in lists:
        before, best = best, [(-np.inf, [])]
        for position, seen in enumerate(ranges):
            score = before[position][0] + _fit(need, seen, position in unordered, heads[position]())
            best.append((score, [*before[position][1], position]) if score > best[-1][0] else best[-1])
    if len(best[-1][1]) != len(lists):
        raise InputError(
            "The LightGBM model's category levels cannot be paired with its columns. "
            "Fit it again with the category columns left to LightGBM's own detection."
        )
    return best[-1][1]


def _fit(need: Need, seen: str, unordered: bool, cells: pd.Series) -> float:
    """How well a list of levels suits a column, given the values that the trees saw in it."""
    assert need.levels is not None
    codes = [] if seen == "none" else [float(code) for code in seen.strip("[]").split(":")]
    if not all(code.is_integer() and -1 <= code < len(need.levels) for code in codes):
        return -np.inf
    fills_the_list = bool(codes) and max(codes) == len(need.levels) - 1
    return 2 * share_known(cells, need.levels) + unordered + 0.25 * fills_the_list


def _forest(text: str, levels: list[Any] | None) -> Forest:
    header = _fields(text)
    if (link := _link(header)) is None:
        raise Unreadable(f"its objective {header['objective']!r} is not known")
    require("\nis_linear=1" not in text, "its leaves are linear models")
    outputs = int(header["num_tree_per_iteration"])
    leaves = _numbers(text, "num_leaves", int)
    column, decision = _numbers(text, "split_feature", int), _numbers(text, "decision_type", int)
    require((decision < _MISSING_TYPE).all(), "it has a kind of split that is not known")
    numeric = decision & _CATEGORICAL == 0
    zero_is_missing = np.unique(column[numeric & (decision & _MISSING_TYPE == _ZERO_IS_MISSING)])
    both = np.isin(column, zero_is_missing) & (decision & _MISSING_TYPE != _ZERO_IS_MISSING)
    require(not both.any(), "a column's zeros are missing in only some splits")
    nodes = _nodes(text, leaves, column, decision)
    if "average_output" in header:
        np.divide(nodes.value, len(leaves) // outputs, out=nodes.value)
    return Forest(
        nodes,
        sizes=2 * leaves - 1,
        first_output=np.arange(len(leaves)) % outputs,
        baseline=np.zeros(outputs),
        finish=link.to_prediction,
        encode=partial(_matrix, levels, zero_is_missing),
        step_seconds=6e-9,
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


def _matrix(levels: list[Any] | None, zero_is_missing: Any, table: Matrix) -> Matrix:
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
