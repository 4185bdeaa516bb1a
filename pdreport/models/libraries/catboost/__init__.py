"""CatBoost's estimators, and its binary and JSON files."""

import json
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pdreport.arrays import Bools
from pdreport.links import IDENTITY, LOG, LOGIT, SOFTMAX, Link
from pdreport.models.libraries.base import (
    POWERS,
    RISK,
    Answer,
    Heads,
    Library,
    Signature,
    is_a,
    require,
    require_usual,
    signature_of,
)
from pdreport.models.libraries.catboost.trees import as_saved, metadata_of, read_forest
from pdreport.models.libraries.forms import Forest, Form, Unreadable
from pdreport.tables.cells import BLANKS, is_text
from pdreport.tables.column_spec import NUMBER, Need, levels_need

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
        if loss == "RMSEWithUncertainty":
            return replace(answer, kept=1)
        if loss in _RANKING:
            return replace(answer, kind="score", ranks=True)
        if loss not in _LINKS and answer.kind != "probability":
            return (
                Answer("predict", "value", own_loss=True) if answer.classes is None else replace(answer, kind="score")
            )
        return replace(answer, means=RISK) if loss == "Cox" else answer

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
        given = model.get_params()
        stops = dict.fromkeys(name for name in given if name.startswith(("od_", "early_stopping")))

        def named(*synonyms: str) -> str:
            return next((name for name in synonyms if name in given), synonyms[0])

        return (stops | silent) | {
            named("iterations", "n_estimators", "num_boost_round", "num_trees"): model.tree_count_,
            named("learning_rate", "eta"): model.learning_rate_,
            "cat_features": model.get_cat_feature_indices() or None,
            "text_features": model.get_text_feature_indices() or None,
            "allow_writing_files": False,
            "use_best_model": False,
        }

    def saw_blanks(self, model: Any, forest: Forest) -> Mapping[int, bool]:
        numeric = as_saved(model)["features_info"].get("float_features", [])
        return {feature["flat_feature_index"]: feature["has_nans"] for feature in numeric}

    def read(self, model: Any, method: str) -> Form:
        require_usual(model, method)
        if (link := self.link(model)) is None:
            raise Unreadable(f"its loss {_loss(model)!r} is not known")
        require(not model.get_text_feature_indices() + model.get_embedding_feature_indices(), "it reads text")
        return read_forest(model, link)

    def quicker_input(self, model: Any) -> Callable[[Any], Any] | None:
        return partial(_as_categories, places) if (places := model.get_cat_feature_indices()) else None

    def parameters(self, model: Any) -> dict[str, Any]:
        return dict(model.get_params())


def _as_categories(places: list[int], table: Any) -> Any:
    """CatBoost hashes every cell of a column of text, but only the levels of a categorical one."""
    return table.astype(dict.fromkeys(table.columns[places], "category")) if isinstance(table, pd.DataFrame) else table


def _loss(model: Any) -> str:
    """Its name without its settings."""
    return str(_loss_settings(model).get("type", ""))


def _loss_settings(model: Any) -> Any:
    """A sum of models has no parameters, and keeps only its loss."""
    return metadata_of(model, "params").get("loss_function") or metadata_of(model, "loss_function")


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
    need = levels_need(sorted({level for level in levels if level in known or level not in BLANKS}))
    if len(fillers) != 1:
        # With no filler to go by, "NA" is passed as typed and a true blank is left for the model to refuse.
        return replace(levels_need(sorted(set(levels))), blank=np.nan, saw_blank=True)
    return replace(need, blank=fillers[0], saw_blank=True)
