"""statsmodels' results, fitted on arrays, frames or formulas."""

import re
from dataclasses import replace
from typing import Any

import pandas as pd

from pdreport.errors import InputError
from pdreport.inputs.libraries.base import Library, is_a, signature_of
from pdreport.inputs.schema import ANY, NUMBER, Answer, Need, Sample, Signature, levels_need

# A quoted column name, or a bare one that is not a function, a keyword argument or an attribute.
_VARIABLE = (
    r"""Q\(\s*(?P<quote>["'])(?P<quoted>.+?)(?P=quote)\s*\)|`(?P<ticked>.+?)`"""
    r"""|(?<![\w.'"])(?P<bare>[^\W\d]\w*)\b(?!\s*(\(|=[^=]))"""
)


class Statsmodels(Library):
    name = package = "statsmodels"

    def signature(self, model: Any) -> Signature:
        inner = _inner(model)
        if _formula(model):
            used = _variables(_formula(model))
            return signature_of([name for name in inner.data.frame.columns if name in used])
        # Some models list further parameters, such as a dispersion, after the columns.
        names = list(inner.exog_names)[: len(inner.exog_names) - getattr(inner, "k_extra", 0)]
        intercept = names.index("const") if "const" in names else None
        names = [name for name in names if name != "const"]
        if isinstance(inner.data.orig_exog, pd.DataFrame | pd.Series):
            return replace(signature_of(names), intercept=intercept)
        return Signature(count=len(names), intercept=intercept)

    def needs(self, model: Any, sample: Sample) -> list[Need]:
        formula = _formula(model)
        if not formula:
            return [NUMBER] * len(sample)
        as_levels = {
            name for term in re.findall(r"\bC\((Q\(.+?\)|[^,()]+)\s*[,)]", formula) for name in _variables(term)
        }
        frame = _inner(model).data.frame
        return [_need(frame[name], name in as_levels) for name in self.signature(model).names or ()]

    def answer(self, model: Any, final: Any) -> Answer:
        inner = _inner(final)
        family = getattr(inner, "family", None)
        if is_a(inner, "MNLogit"):
            return Answer("predict", "probability", _levels_in(list(inner._ynames_map.values())))
        if is_a(inner, "OrderedModel"):
            return Answer("predict", "probability", list(inner.labels))
        if is_a(inner, "BinaryModel") or is_a(family, "Binomial"):
            # A text target becomes two columns, and the model predicts the first.
            names = inner.endog_names
            coded = isinstance(names, list) and all(name.endswith("]") for name in names)
            return Answer("predict", "probability", _levels_in(names)[::-1] if coded else None)
        log_link = is_a(inner, "CountModel") or is_a(getattr(family, "link", None), "Log")
        return Answer("predict", "value", log_link=log_link)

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
