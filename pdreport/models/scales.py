"""Putting predictions in the target's own units: undoing a logarithm, and making rates of a model with an exposure."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from pdreport.arrays import Floats, magnitude
from pdreport.errors import InputError
from pdreport.links import LOG, LOG1P, Link, Transform, chain
from pdreport.models.library import Offset
from pdreport.models.predictor import Failure, Predictor, attempt
from pdreport.models.wrappers import scale_of
from pdreport.numerals import listing
from pdreport.options import MIN_LEVEL_ROWS

_SCALES = {
    "log": (LOG, "logarithm of"),
    "log1p": (LOG1P, "logarithm of one plus"),
    "log10": (Link("log", partial(np.power, 10.0), np.log10), "base-10 logarithm of"),
    "sqrt": (Link("transformed", np.square, np.sqrt), "square root of"),
}
_ROWS = 2000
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
    """The scale on which the predictions fit the labels, if they clearly do not as they are."""
    as_given = _r2(predicted, truth)
    if as_given > 0.3:
        return None
    fits = {name: _on_scale(name, predicted, truth) for name in _SCALES}
    best = max(fits, key=lambda name: fits[name])
    # A long tail hides the errors of a logarithm in the labels' own spread, but it is far too low for most rows.
    far_too_low = np.mean(predicted < truth / 2) > 0.9
    fits_well = fits[best] > max(as_given, 0) + 0.5
    fails_as_given = (far_too_low or as_given < _FAILS) and magnitude(predicted) < magnitude(truth) / 3
    if not (fits_well or (fits[best] > _FITS and fails_as_given)):
        return None
    close = [name for name in fits if not _clearly_worse(name, best, predicted, truth)]
    undone = [_SCALES[name][0].to_prediction(predicted.copy()) for name in close]
    if np.ptp(undone, axis=0).mean() > 0.05 * truth.std():
        raise InputError(
            f"The labels show that the model predicts the target on another scale, but not whether that is "
            f"{listing(close, 'or')}. Say which with --target-scale, or give --target-scale none."
        )
    # For a large target, log and log1p are the same but for 1, and the plainer name is true enough of both.
    return close[0]


def _clearly_worse(name: str, best: str, predicted: Floats, truth: Floats) -> bool:
    """A model is right on average, so its mean error is near 0 on its own scale alone."""
    with np.errstate(all="ignore"):
        own, least = (predicted - _SCALES[one][0].to_sum(truth) for one in (name, best))
    if not np.isfinite(own).all():
        return True
    return bool(abs(own.mean()) - abs(least.mean()) > 2 * least.std() / len(own) ** 0.5)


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
