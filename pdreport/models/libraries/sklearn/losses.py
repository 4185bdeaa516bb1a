"""The link that each of scikit-learn's losses implies."""

from typing import Any

from pdreport.links import IDENTITY, LOG, LOGIT, SOFTMAX, Link, Transform, identity, logit
from pdreport.models.libraries.base import POWERS, is_a, require_usual, stock_class
from pdreport.models.libraries.forms import Unreadable

_LOSSES = {
    **dict.fromkeys(["squared_error", "absolute_error", "huber", "quantile"], IDENTITY),
    **dict.fromkeys(["poisson", "gamma"], LOG),
    "log_loss": LOGIT,
    "exponential": logit(2.0),
}


def link_of(model: Any) -> Link | None:
    """None for a loss that is not known."""
    if is_a(model, "TweedieRegressor"):
        return LOG if model.link == "log" or (model.link == "auto" and model.power > 0) else IDENTITY
    if is_a(model, "PoissonRegressor", "GammaRegressor"):
        return LOG
    if "GradientBoosting" not in (stock_class(model, "sklearn") or "") and not is_a(model, "MLPRegressor"):
        return IDENTITY
    link = _LOSSES.get(getattr(model, "loss", "squared_error"))
    return SOFTMAX if link is LOGIT and len(model.classes_) > 2 else link


def power_of(model: Any) -> float | None:
    if is_a(model, "TweedieRegressor"):
        return float(model.power) if model.power >= 1 else None
    names = getattr(model, "loss", ""), getattr(model, "criterion", ""), type(model).__name__.removesuffix("Regressor")
    return next((POWERS[key] for name in names if (key := str(name).lower()) in POWERS), None)


def finish_of(model: Any, method: str) -> Transform:
    """From the sums of a model with such a loss to what the method returns."""
    if method == "decision_function":
        return identity
    require_usual(model, method)
    if (link := link_of(model)) is None:
        raise Unreadable(f"its loss {model.loss!r} is not known")
    return link.to_prediction
