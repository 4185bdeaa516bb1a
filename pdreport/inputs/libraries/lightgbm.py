"""LightGBM's estimators, boosters and text files."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pdreport.errors import InputError
from pdreport.inputs.levels import share_known
from pdreport.inputs.libraries.base import Library, is_a, signature_of
from pdreport.inputs.schema import CODES, NUMBER, Answer, Need, Sample, Signature, levels_need

_PROBABILITIES = ("binary", "multiclass", "multiclassova", "cross_entropy")


class LightGBM(Library):
    name = package = "lightgbm"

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

    def needs(self, model: Any, sample: Sample) -> list[Need]:
        booster = _booster(model)
        lists = [levels_need(levels, category=True) for levels in booster.pandas_categorical or ()]
        ranges = _header(booster)["feature_infos"].split()
        declared = booster.params.get("categorical_column", booster.params.get("categorical_feature", ()))
        unordered = {position for position, seen in enumerate(ranges) if seen != "none" and seen[0] != "["}
        unordered |= {position for position in declared or () if isinstance(position, int)}
        needs = [CODES if position in unordered else NUMBER for position in range(len(ranges))]
        for need, position in zip(lists, _place(lists, ranges, unordered, sample), strict=True):
            needs[position] = replace(need, ordered=position not in unordered)
        return needs

    def answer(self, model: Any, final: Any) -> Answer:
        objective = _header(_booster(final)).get("objective", "custom").split()[0]
        answer = super().answer(model, final)
        if is_a(model, "Booster") and objective in _PROBABILITIES:
            return Answer("predict", "probability")
        if answer.kind == "probability" and objective == "custom":
            return replace(answer, kind="score")
        return replace(answer, log_link=objective in ("poisson", "gamma", "tweedie"))

    def parameters(self, model: Any) -> dict[str, Any]:
        if is_a(model, "Booster"):
            objective = _header(model).get("objective", "custom").split()[0]
            return {"objective": objective, "num_iterations": model.current_iteration()}
        return {**super().parameters(model), **model._other_params}


def _booster(model: Any) -> Any:
    return model if is_a(model, "Booster") else model.booster_


def _header(booster: Any) -> dict[str, str]:
    text = booster.model_to_string(num_iteration=1).partition("\nTree=")[0]
    return dict(line.partition("=")[::2] for line in text.split("\n"))


def _place(lists: list[Need], ranges: list[str], unordered: set[int], sample: Sample) -> list[int]:
    """The column of each list of levels. LightGBM keeps the lists in column order, but without names."""
    # best[column] is the best placing so far that ends before that column, as (score, positions).
    best: list[tuple[float, list[int]]] = [(0.0, [])] * (len(ranges) + 1)
    for need in lists:
        before, best = best, [(-np.inf, [])]
        for position, seen in enumerate(ranges):
            score = before[position][0] + _fit(need, seen, position in unordered, sample[position]())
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
