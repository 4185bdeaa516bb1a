"""XGBoost's estimators, boosters, and JSON and UBJSON files."""

import json
import re
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pdreport.errors import InputError
from pdreport.inputs.cells import is_blank
from pdreport.inputs.libraries.base import Library, is_a, signature_of
from pdreport.inputs.schema import CODES, NUMBER, Answer, Need, Sample, Signature, levels_need

_SAVED_VERSION = re.compile(rb'version\[#L\0{7}\x03i(.)i(.)i(.)|"version":\s*\[\s*(\d+),\s*(\d+),\s*(\d+)', re.S)

# XGBoost's codes for the dtype of numeric levels. It refuses a column of another width.
_LEVEL_DTYPES = dict(enumerate(["f4", "f8", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8"], start=7))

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

    def owns(self, model: Any) -> bool:
        return isinstance(model, LinearBooster) or super().owns(model)

    def opens(self, head: bytes) -> bool:
        return head.startswith(b"{") and b"learner" in head[:64]

    def load(self, path: Path) -> Any:
        import xgboost

        content = bytearray(path.read_bytes())
        booster = xgboost.Booster(model_file=content)
        # A file from an estimator must stop at the best iteration as that did, which a booster does not.
        saved_by_estimator = re.search(rb"scikit_learn.{0,80}?(classifier|regressor)", content[:4096], re.S)
        if not saved_by_estimator:
            return booster
        model = xgboost.XGBClassifier() if saved_by_estimator[1] == b"classifier" else xgboost.XGBRegressor()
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

    def needs(self, model: Any, sample: Sample) -> list[Need]:
        booster = _booster(model)
        types = booster.feature_types or ["float"] * booster.num_features()
        if "c" not in types or not booster.feature_names:
            return [CODES if kind == "c" else NUMBER for kind in types]
        trees = json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]
        stored = trees.get("gbtree", trees)["model"].get("cats", {}).get("enc") or [{}] * len(types)
        return [_category(levels) if kind == "c" else NUMBER for kind, levels in zip(types, stored, strict=True)]

    def answer(self, model: Any, final: Any) -> Answer:
        objective = _objective(_booster(final))
        if is_a(model, "Booster", "LinearBooster"):
            probability = objective in ("binary:logistic", "binary:hinge") or objective.startswith("multi:")
            answer = Answer("inplace_predict", "probability" if probability else "value")
        else:
            answer = super().answer(model, final)
        if objective == "binary:logitraw":
            return replace(answer, kind="score", classes=(0, 1))
        return replace(answer, log_link=objective in ("count:poisson", "reg:gamma", "reg:tweedie"))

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


def _category(stored: dict[str, Any]) -> Need:
    if not stored.get("values"):
        return Need("levels", learn=_levels_from_dtype)
    if "offsets" not in stored:
        return levels_need(np.array(stored["values"], _LEVEL_DTYPES[stored["type"]]), category=True)
    content, offsets = bytes(value % 256 for value in stored["values"]), stored["offsets"]
    if not content.isascii():
        return Need("levels", learn=partial(_levels_from_remains, content, offsets))
    return levels_need(_cut(content, offsets), category=True)


def _cut(content: bytes, offsets: list[int]) -> list[str]:
    return [content[start:end].decode(errors="replace") for start, end in pairwise(offsets)]


def _levels_from_dtype(cells: pd.Series) -> Need:
    if not isinstance(cells.dtype, pd.CategoricalDtype):
        raise InputError(
            f"The model takes {cells.name!r} as a category but does not hold its levels (XGBoost stores them "
            f"from 3.1), and a wrong order would give wrong predictions. {_KEEP_DTYPES}"
        )
    return levels_need(cells.cat.categories, category=True)


def _levels_from_remains(content: bytes, offsets: list[int], cells: pd.Series) -> Need:
    """XGBoost 3.2 measures levels in characters but stores bytes, so it keeps their lengths and a prefix."""
    typed = isinstance(cells.dtype, pd.CategoricalDtype)
    levels = list(map(str, cells.cat.categories)) if typed else sorted(map(str, cells[~is_blank(cells)].unique()))
    if list(map(len, levels)) == np.diff(offsets).tolist() and "".join(levels).encode().startswith(content):
        note = "The model holds only part of the levels of {}. They were taken to be in sorted order."
        return replace(levels_need(levels, category=True), note="" if typed else note.format(repr(cells.name)))
    whole = _cut(content, offsets)
    if set(levels) <= set(whole) and not "".join(levels).isascii():
        return levels_need(whole, category=True)
    raise InputError(
        f"XGBoost stored the {len(offsets) - 1} non-ASCII levels of {cells.name!r} only in part, and the "
        f"table's {len(levels)} levels in sorted order do not complete them. {_KEEP_DTYPES}"
    )
