"""From raw scores to predictions. Outputs lie along axis 0, and the input may be overwritten."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from pdreport.arrays import Floats

Link: TypeAlias = Callable[[Floats], Floats]


def identity(raw: Floats) -> Floats:
    return raw


def exponential(raw: Floats) -> Floats:
    np.exp(raw, out=raw)
    return raw


def logistic(raw: Floats, slope: float = 1.0) -> Floats:
    raw *= -slope
    raw = exponential(raw)
    raw += 1.0
    np.reciprocal(raw, out=raw)
    return raw


def softmax(raw: Floats) -> Floats:
    raw -= raw.max(axis=0)
    return normalise(exponential(raw))


def normalise(scores: Floats) -> Floats:
    """Scale the outputs to sum to 1."""
    scores /= scores.sum(axis=0)
    return scores


def probabilities(raw: Floats) -> Floats:
    """From log-odds if there is one output, else from one score a class."""
    return logistic(raw) if len(raw) == 1 else softmax(raw)


def every_class(shares: Floats) -> Floats:
    """Probabilities with the first of two classes put back, if it was left out."""
    return np.concatenate([1 - shares, shares]) if len(shares) == 1 else shares


def per_output(values: object) -> Floats:
    """One number an output, shaped to broadcast against (outputs, points, rows)."""
    return np.asarray(values, dtype=np.float64).reshape(-1, 1, 1)
