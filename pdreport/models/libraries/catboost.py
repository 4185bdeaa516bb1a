"""CatBoost's estimators, and its binary and JSON files.

A split on categories tests a hash or a target statistic, perhaps of several columns at once. Each such statistic
becomes a derived column, which CatBoost itself evaluates.
"""

import json
import tempfile
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pydantic_core import from_json

from pdreport.arrays import Bools, Floats, Ints
from pdreport.errors import quoted
from pdreport.links import IDENTITY, LOG, LOGIT, SOFTMAX, Link
from pdreport.models.forms import Forest, Form, Unreadable, make_nodes, single_precision, starts
from pdreport.models.library import (
    POWERS,
    Answer,
    Heads,
    Library,
    Signature,
    is_a,
    require,
    require_usual,
    signature_of,
)
from pdreport.tables.cells import BLANKS, is_text
from pdreport.tables.frames import Matrix, dense, is_sparse, take
from pdreport.tables.needs import NUMBER, Need, levels_need

_RANKING = (
    *("YetiRank", "YetiRankPairwise", "PairLogit", "PairLogitPairwise"),
    *("QueryRMSE", "QuerySoftMax", "LambdaMart", "StochasticRank"),
)
_LINKS = {
    **dict.fromkeys(["RMSE", "MAE", "MAPE", "Quantile", "MultiQuantile", "Expectile", "Huber", "Lq"], IDENTITY),
    **dict.fromkeys(["LogCosh", "MultiRMSE", "MultiRMSEWithMissingValues", "Cox", "SurvivalAft"], IDENTITY),
    **dict.fromkeys([*_RANKING, "LogLinQuantile"], IDENTITY),
    **dict.fromkeys(["Poisson", "Tweedie"], LOG),
    **dict.fromkeys(["Logloss", "CrossEntropy", "Focal"], LOGIT),
    **dict.fromkeys(["MultiLogloss", "MultiCrossEntropy", "MultiClassOneVsAll"], LOGIT),
    "MultiClass": SOFTMAX,
}
_CLASSIFYING = {loss for loss, link in _LINKS.items() if link in (LOGIT, SOFTMAX)}

# CatBoost takes no blank in a category, so training put something in their place.
_FILLERS = ("", "nan", "NaN", "None", "NA", "N/A", "missing", "Missing", "unknown", "Unknown", "-999", "-1")

_NEVER_SEEN = "\x01never seen"
_PROBED_LEVELS = 200
_MOST_NODES = 20_000_000
_MOST_DERIVED_CELLS = 100_000_000


class CatBoost(Library):
    name = package = "catboost"

    def opens(self, head: bytes) -> bool:
        return head.startswith(b"CBM1") or (
            head.startswith(b"{") and any(key in head[:64] for key in (b'"features_info"', b'"ctr_data"'))
        )

    def load(self, path: Path) -> Any:
        import catboost

        content = path.read_bytes()
        is_json = content.startswith(b"{")
        if is_json:
            # CatBoost would load the trees that come before a cut, and say nothing.
            json.loads(content)
        model = catboost.CatBoost().load_model(str(path), "json" if is_json else "cbm")
        loss = _loss(model)
        if loss in _CLASSIFYING:
            return catboost.to_classifier(model)
        # Only the regressor undoes the log link.
        return catboost.to_regressor(model) if _LINKS.get(loss) is LOG or loss == "RMSEWithUncertainty" else model

    def callable_form(self, model: Any) -> Any:
        if hasattr(model, "predict_proba") or _loss(model) not in _CLASSIFYING:
            return model
        import catboost

        return catboost.to_classifier(model.copy())

    def signature(self, model: Any) -> Signature:
        return signature_of(model.feature_names_)

    def needs(self, model: Any, heads: Heads) -> list[Need]:
        needs = [NUMBER] * len(model.feature_names_)
        for position in model.get_cat_feature_indices():
            needs[position] = Need("levels", learn=partial(_learn_levels, model, position))
        for position in model.get_text_feature_indices():
            needs[position] = Need("text", blank="")
        return needs

    def answer(self, model: Any, final: Any) -> Answer:
        answer, loss = super().answer(model, final), _loss(final)
        if loss.endswith("Quantile"):
            alphas = _loss_settings(final).get("params", {}).get("alpha", "0.5").split(",")
            return replace(answer, quantiles=tuple(map(float, alphas)), logarithm=loss == "LogLinQuantile")
        return replace(answer, kind="score", ranks=True) if loss in _RANKING else answer

    def link(self, model: Any) -> Link | None:
        link = _LINKS.get(_loss(model))
        # Only a regressor that was itself given the loss undoes the logarithm.
        told = is_a(model, "CatBoostRegressor") and model.get_params().keys() & {"loss_function", "objective"}
        return IDENTITY if link is LOG and not told else link

    def power(self, model: Any) -> float | None:
        given = _loss_settings(model).get("params", {}).get("variance_power")
        return float(given) if given else POWERS.get(_loss(model).lower())

    def refit_settings(self, model: Any) -> dict[str, Any]:
        silent = {} if model.get_params().keys() & {"logging_level", "silent"} else {"verbose": False}
        return {**silent, "allow_writing_files": False, "use_best_model": False}

    def read(self, model: Any, method: str) -> Form:
        require_usual(model, method)
        if (link := self.link(model)) is None:
            raise Unreadable(f"its loss {_loss(model)!r} is not known")
        require(not model.get_text_feature_indices() + model.get_embedding_feature_indices(), "it reads text")
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "model.json")
            model.save_model(str(file), format="json")
            return _forest(model, from_json(file.read_bytes()), link)

    def parameters(self, model: Any) -> dict[str, Any]:
        return dict(model.get_params())


def _loss(model: Any) -> str:
    """Its name without its settings."""
    return str(_loss_settings(model).get("type", ""))


def _loss_settings(model: Any) -> Any:
    """A sum of models has no parameters, and keeps only its loss."""
    metadata = model.get_metadata()
    loss = json.loads(metadata.get("params") or "{}").get("loss_function")
    return loss or json.loads(metadata.get("loss_function") or "{}")


def _recognised(model: Any, position: int, levels: list[Any]) -> Bools:
    """Which levels the model tells from one that it never saw. It keeps only their hashes."""
    words = {*model.get_cat_feature_indices(), *model.get_text_feature_indices()}
    rows = np.empty((len(levels) + 1, len(model.feature_names_)), dtype=object)
    rows[:] = [_NEVER_SEEN if column in words else 0.0 for column in range(rows.shape[1])]
    rows[1:, position] = levels
    leaves = model.calc_leaf_indexes(rows, thread_count=1)
    return np.asarray((leaves[1:] != leaves[0]).any(axis=1))


def _spellings(texts: list[str]) -> list[list[Any]]:
    """What a column's cells may have been in training, the likeliest first."""
    stripped = [text.strip() for text in texts]
    spellings: list[list[Any]] = [texts, stripped]
    real = [text for text in stripped if text not in BLANKS]
    if real and all(text.lower() in ("true", "false") for text in real):
        spellings.insert(0, [text.lower() == "true" for text in real])
    elif real and all(text.removeprefix("-").removesuffix(".0").isdecimal() for text in real):
        numbers = [int(text.removesuffix(".0")) for text in real]
        spellings.insert(0 if list(map(str, numbers)) == stripped else 2, numbers)
    return spellings


def _learn_levels(model: Any, position: int, cells: pd.Series) -> Need:
    """The column's own levels, in the spelling that the model recognises best."""
    present = cells.dropna().astype(object).value_counts().index.tolist()
    texts = [str(cell) for cell in present if cell != ""]
    spellings = _spellings(texts)
    if not is_text(cells) and cells.dtype.kind in "biu":
        spellings = [present]
    levels = max(spellings, key=lambda levels: _recognised(model, position, levels[:_PROBED_LEVELS]).sum())
    # "NA" is a level only if the model knows it. If not, it stands for a blank.
    probes = list(dict.fromkeys([*_FILLERS, *(level for level in levels if level in BLANKS)]))
    known = [probe for probe, yes in zip(probes, _recognised(model, position, probes), strict=True) if yes]
    fillers = [filler for filler in known if filler not in texts] or [text for text in known if text in BLANKS]
    knows = partial(_recognised, model, position)
    need = levels_need(sorted({level for level in levels if level in known or level not in BLANKS}))
    if len(fillers) != 1:
        # With no filler to go by, "NA" is passed as typed and a true blank is left for the model to refuse.
        return replace(levels_need(sorted(set(levels))), blank=np.nan, saw_blank=True, knows=knows)
    return replace(need, blank=fillers[0], saw_blank=True, knows=knows)


@dataclass(frozen=True)
class _Tests:
    """Every test in the model, in the order in which its trees number them."""

    column: Ints
    threshold: Floats
    missing_left: Any
    inputs: int
    derived: tuple[tuple[int, ...], ...]


def _forest(model: Any, saved: dict[str, Any], link: Link) -> Forest:
    scale, bias = model.get_scale_and_bias()
    symmetric = "oblivious_trees" in saved
    if symmetric:
        trees = saved["oblivious_trees"]
        depths = np.array([len(tree["splits"] or ()) for tree in trees])
        require((2.0**depths).sum() <= _MOST_NODES, "its trees have too many leaves")
        splits = np.array([split["split_index"] for tree in trees for split in tree["splits"] or ()], dtype=int)
        sizes, test, left = _symmetric(splits, depths)
        right, value = left, model.get_leaf_values().reshape(len(test), -1)
    else:
        sizes, test, left, right, value = _uneven(saved["trees"])
        splits = test[left >= 0]
    tests = _tests(saved["features_info"], splits)
    require(symmetric or not tests.derived, "it has categories in trees that are not symmetric")
    nodes = make_nodes(
        column=tests.column[test],
        threshold=tests.threshold[test],
        missing_left=tests.missing_left[test],
        left=left,
        right=right,
        value=value * scale,
    )
    categories = model.get_cat_feature_indices()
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


def _symmetric(splits: Ints, depths: Ints) -> tuple[Any, ...]:
    """Each tree's size, then each node's test and left child, for trees with one test a level."""
    sizes = 2**depths
    test, left = np.zeros(sizes.sum(), dtype=np.intp), np.full(sizes.sum(), -1, dtype=np.int32)
    at = np.arange(len(splits)) + (starts(sizes) - starts(depths)).repeat(depths)
    test[at], left[at] = splits, 0
    return sizes, test, left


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
    depths = np.log2(sizes).astype(int)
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
    tree = np.arange(len(depths)).repeat(depths)[first_use]
    bit = (first_use - starts(depths)[tree]).astype(np.uint32)
    columns, first_test = np.unique(column, return_index=True)
    for start in range(0, rows if len(columns) else 0, 4096):
        block = slice(start, start + 4096)
        outcomes = (model.calc_leaf_indexes(take(table, block).copy())[:, tree] >> bit) & 1
        matrix[block, columns] = np.add.reduceat(outcomes, first_test, axis=1)
    return matrix
