"""statsmodels' results, fitted on arrays, frames or formulas."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pdreport.errors import InputError
from pdreport.links import IDENTITY, LOG, LOGIT, Link
from pdreport.models.libraries.base import (
    INTERCEPTS,
    POWERS,
    Answer,
    Heads,
    Library,
    Offset,
    Signature,
    is_a,
    signature_of,
    uncallable,
)
from pdreport.models.libraries.forms import Seen
from pdreport.tables.column_spec import ANY, NUMBER, Need, levels_need

# A quoted column name, or a bare one that is not a function, a keyword argument or an attribute.
_VARIABLE = (
    r"""Q\(\s*(?P<quote>["'])(?P<quoted>.+?)(?P=quote)\s*\)|`(?P<ticked>.+?)`"""
    r"""|(?<![\w.'"])(?P<bare>[^\W\d]\w*)\b(?!\s*(\(|=[^=]))"""
)


_LINKS = {"identity": IDENTITY, "log": LOG, "logit": LOGIT}


class Statsmodels(Library):
    name = package = "statsmodels"

    def signature(self, model: Any) -> Signature:
        inner = _inner(model)
        if is_a(inner, "GenericZeroInflated", "HurdleCountModel", "TimeSeriesModel"):
            raise uncallable(f"The statsmodels {type(inner).__name__} needs more than a table of rows to predict.")
        if _formula(model):
            used = _variables(_formula(model))
            return signature_of([name for name in inner.data.frame.columns if name in used])
        # The coefficients outlast `remove_data`. Some, such as a dispersion, follow those of the columns.
        count = len(model.params) - getattr(inner, "k_extra", 0)
        # The names outlast it only if they were looked at before.
        if not inner.exog_names or isinstance(inner.data.orig_exog, np.ndarray):
            intercept = getattr(inner.data, "const_idx", None)
            return Signature(count=count - (intercept is not None), intercept=intercept)
        names = inner.exog_names[:count]
        intercept = next((at for at, name in enumerate(names) if name in INTERCEPTS), None)
        names = [name for name in names if name not in INTERCEPTS]
        signature = signature_of(names)
        made_up = names == [f"x{number}" for number in range(1, len(names) + 1)] and inner.data.orig_exog is None
        return replace(signature, intercept=intercept, numbered=signature.numbered or made_up)

    def needs(self, model: Any, heads: Heads) -> list[Need]:
        formula = _formula(model)
        if not formula:
            return [NUMBER] * len(heads)
        as_levels = {
            name for term in re.findall(r"\bC\((Q\(.+?\)|[^,()]+)\s*[,)]", formula) for name in _variables(term)
        }
        frame = _inner(model).data.frame
        return [_need(frame[name], name in as_levels) for name in self.signature(model).names or ()]

    def answer(self, model: Any, final: Any) -> Answer:
        inner = _inner(final)
        family = getattr(inner, "family", None)
        answer = super().answer(model, final)
        if is_a(inner, "MNLogit"):
            return Answer(answer.method, "probability", _levels_in(list(inner._ynames_map.values())))
        if is_a(inner, "OrderedModel"):
            return Answer(answer.method, "probability", list(inner.labels))
        if is_a(inner, "BinaryModel") or is_a(family, "Binomial"):
            # A text target becomes two columns, and the model predicts the first.
            names = inner.endog_names
            coded = isinstance(names, list) and all(name.endswith("]") for name in names)
            return Answer(answer.method, "probability", _levels_in(names)[::-1] if coded else None)
        if is_a(inner, "MixedLM"):
            return replace(
                answer, caution="This mixed model predicts from its fixed effects alone, without its groups."
            )
        return replace(answer, quantiles=(float(final.q),)) if is_a(inner, "QuantReg") else answer

    def offset(self, model: Any, saved: str | None) -> Offset:
        names = ("offset", "exposure", "offset_name", "exposure_name")
        return Offset(any(getattr(_inner(model), name, None) is not None for name in names))

    def seen(self, step: Any) -> Sequence[Seen]:
        inner = _inner(step)
        return () if _formula(step) or inner.exog is None else Seen.of_values(inner.exog)

    def link(self, model: Any) -> Link | None:
        inner = _inner(model)
        if is_a(inner, "CountModel"):
            return LOG
        own = getattr(getattr(inner, "family", inner), "link", None)
        if own is None or is_a(inner, "MNLogit", "OrderedModel"):
            return IDENTITY
        # Its classes inherit from one another freely, so only the exact name tells.
        return _LINKS.get(type(own).__name__.casefold()) or Link("transformed", own.inverse, own)

    def power(self, model: Any) -> float | None:
        family = getattr(_inner(model), "family", _inner(model))
        return float(family.var_power) if is_a(family, "Tweedie") else POWERS.get(type(family).__name__.lower())

    def parameters(self, model: Any) -> dict[str, Any]:
        family = getattr(model.model, "family", None)
        return {} if family is None else {"family": type(family).__name__, "link": type(family.link).__name__}

    def display_name(self, model: Any) -> str:
        return type(model.model).__name__


def _inner(results: Any) -> Any:
    if not hasattr(results, "model"):
        raise InputError(f"The statsmodels {type(results).__name__} has no coefficients. Give what fit() returns.")
    return results.model


def _formula(results: Any) -> str:
    """The right-hand side, or nothing if the model was fitted without a formula."""
    return str(getattr(_inner(results), "formula", None) or "").partition("~")[2]


def _variables(terms: str) -> set[str]:
    return {found["quoted"] or found["ticked"] or found["bare"] for found in re.finditer(_VARIABLE, terms)}


def _need(trained: pd.Series, as_levels: bool) -> Need:
    if isinstance(trained.dtype, pd.CategoricalDtype):
        return levels_need(trained.cat.categories, category=True, ordered=trained.cat.ordered)
    if as_levels or trained.dtype.kind == "O":
        return replace(levels_need(trained.dropna().drop_duplicates().sort_values()), saw_blank=True)
    return NUMBER if trained.dtype.kind in "biuf" else ANY


def _levels_in(names: list[Any]) -> list[str]:
    """Class labels, out of the column names such as "species[Adelie]" that a formula gives them."""
    return [re.sub(r"^.+?\[(.*)\]$", r"\1", str(name)) for name in names]
