"""Putting predictions in the target's own units: undoing a logarithm, and making rates of a model with an exposure."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from pdreport.arrays import Floats, magnitude
from pdreport.errors import InputError
from pdreport.links import LOG, LOG1P, Link, Transform, chain
from pdreport.models.libraries.base import Offset
from pdreport.models.libraries.wrappers import scale_of
from pdreport.models.predictor import Failure, Predictor, attempt
from pdreport.numerals import listing
from pdreport.options import MIN_LEVEL_ROWS

_SCALES = {
    "log": (LOG, "logarithm of"),
    "log1p": (LOG1P, "logarithm of one plus"),
    "log10": (Link("log", partial(np.power, 10.0), np.log10), "base-10 logarithm of"),
    "sqrt": (Link("transformed", np.square, np.sqrt), "square root of"),
}
_ROWS = 2000
_LEVEL, _SLOPE = 0.1, 0.25
"""How far a sound model may be off: in standard deviations of the labels, and in the logarithm of the slope."""
_FITS, _FAILS = -0.25, -1.0
"""R², which is near 0 for a weak model on the right scale, and far below for any model on the wrong one."""


@dataclass(frozen=True)
class Rescaled:
    predictor: Predictor
    truth: Floats | None
    lines: tuple[str, ...] = ()
    """For the chain."""
    cautions: tuple[str, ...] = ()


def undo_scale(
    predictor: Predictor, X: pd.DataFrame, truth: Floats | None, exposure: Floats | None, named: str | None, step: Any
) -> Rescaled:
    """`named` is the scale that the user or the model states, and `step` a saved scaler of the target."""
    lines: tuple[str, ...] = ()
    if named == "none" and step is None:
        return Rescaled(predictor, truth)
    if predictor.task != "regression":
        if named or step is not None:
            raise InputError("A scale of the target is given, but the model predicts classes or scores. Leave it out.")
        return Rescaled(predictor, truth)
    if step is not None:
        scale = scale_of(step)
        undo = partial(_by_rows, scale.to_prediction)
        predictor = predictor.undoing(replace(scale, to_prediction=undo, to_sum=partial(_by_rows, scale.to_sum)))
        lines = (f"{type(step).__name__} is undone on the prediction",)
    pair = None if truth is None or exposure is not None else _labelled_sample(predictor, X, truth)
    name = named or (pair and _evident_scale(*pair))
    if not name or name == "none":
        return Rescaled(predictor, truth, lines)
    scale, words = _SCALES[name]
    cautions: tuple[str, ...] = ()
    if not named:
        cautions = (f"The labels show that the model predicts the {words} the target. The report undoes that.",)
    elif pair and truth is not None and _r2(*pair) > max(_FITS, _on_scale(name, *pair)):
        truth = scale.to_prediction(truth.copy())
        cautions = (f"The labels also hold the {words} the target. The report undoes that for both.",)
    return Rescaled(predictor.undoing(scale), truth, (*lines, f"The {words} the target is undone"), cautions)


def _by_rows(transform: Transform, values: Floats) -> Floats:
    """For a transformer of one column, whatever the shape."""
    return transform(values.reshape(1, -1)).reshape(values.shape)


def _labelled_sample(predictor: Predictor, X: pd.DataFrame, truth: Floats) -> tuple[Floats, Floats] | None:
    """Some predictions, and their labels."""
    rows = np.flatnonzero(np.isfinite(truth).all(axis=1))
    rows = rows[:: len(rows) // _ROWS + 1]
    predicted = attempt(predictor, X.take(rows).reset_index(drop=True)) if len(rows) >= MIN_LEVEL_ROWS else None
    return None if predicted is None or isinstance(predicted, Failure) else (predicted, truth[rows])


def _r2(predicted: Floats, truth: Floats) -> float:
    """Of the output that fits best, since an extreme quantile fits nothing."""
    with np.errstate(all="ignore"):
        explained = 1 - ((predicted - truth) ** 2).mean(axis=0) / truth.var(axis=0)
    return float(np.nan_to_num(explained, nan=-np.inf, neginf=-np.inf).max())


def _on_scale(name: str, predicted: Floats, truth: Floats) -> float:
    with np.errstate(all="ignore"):
        return _r2(predicted, _SCALES[name][0].to_sum(truth))


def _evident_scale(predicted: Floats, truth: Floats) -> str | None:
    """The scale on which the predictions match the labels in level and in slope, if they do not as they are."""
    # A long tail hides the errors of a logarithm in the labels' own spread, but it is far too low for most rows.
    if (as_given := _r2(predicted, truth)) > 0.3:
        return None
    too_low = (np.mean(predicted < truth / 2) > 0.9 or as_given < _FAILS) and magnitude(predicted) < magnitude(
        truth
    ) / 3
    least = _FITS if too_low else max(as_given, 0) + 0.5
    proven = [
        name for name in _SCALES if _on_scale(name, predicted, truth) > least and _matches(name, predicted, truth)
    ]
    undone = [_SCALES[name][0].to_prediction(predicted.copy()) for name in proven]
    if proven and np.ptp(undone, axis=0).mean() > 0.05 * truth.std():
        raise InputError(
            f"The labels show that the model predicts the target on another scale, but not whether that is "
            f"{listing(proven, 'or')}. Say which with --target-scale, or give --target-scale none.",
            fix={"target_scale": proven[:1]},
        )
    # For a large target, log and log1p are the same but for 1, and the plainer name is true enough of both.
    return next(iter(proven), None)


def _matches(name: str, predicted: Floats, truth: Floats) -> bool:
    """On its own scale a model is right on average, and the labels rise about as fast as it does."""
    own, labels = predicted[:, 0], _SCALES[name][0].to_sum(truth)[:, 0]
    chance = 3 * (own - labels).std() / len(own) ** 0.5
    slope = np.cov(own, labels, ddof=0)[0, 1] / (own.var() + 1e-300)
    level = abs((own - labels).mean()) < max(chance, _LEVEL * labels.std())
    return bool(level and abs(np.log(max(slope, 1e-9))) < _SLOPE + chance / (own.std() + 1e-300))


def as_rates(
    predictor: Predictor, X: pd.DataFrame, truth: Floats | None, exposure: Floats, offset: Offset
) -> Predictor:
    """Takes out what the library puts in the exposure's place, unless the model was trained on rates."""
    if predictor.task != "regression":
        raise InputError("--exposure is for a model of counts or amounts, and this one is not. Use --weights instead.")
    if offset.used is False or offset.stand_in == 1:
        return predictor
    if offset.used is None:
        pair = None if truth is None else _labelled_sample(predictor, X, np.column_stack([truth, exposure]))
        if pair is None or not pair[1][:, 0].any():
            raise InputError(
                "The model does not show whether it was trained with base_margin or on rates, and its rates differ "
                "by a factor between the two. Add --target, whose total tells."
            )
        predicted, labels = pair
        ratio = (predicted[:, 0] @ labels[:, -1]) / labels[:, 0].sum()
        if abs(np.log(ratio)) < abs(np.log(ratio / offset.stand_in)):
            return predictor
    undo = partial(np.multiply, 1 / offset.stand_in)
    return replace(predictor, undo=chain(undo, predictor.undo) if predictor.undo else undo)


def unmet_offset(offset: Offset, link: Link, exposure: Floats | None) -> tuple[str, str] | None:
    """What was found and what to do, if the model was trained with an offset that it does not get."""
    if not offset.used or (exposure is not None and link.name == "log"):
        return None
    found = "The model was trained with an offset (exposure, base_margin or init_score), which its predictions lack."
    if link.name == "log":
        return found, "If that was the logarithm of a column, name the column with --exposure."
    return found, "Give a function that adds it, as FILE.py:NAME."
