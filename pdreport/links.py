"""The scales on which models add effects up. Outputs lie along axis 0 of every array here."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal, TypeAlias

import numpy as np

from pdreport.arrays import Floats

Transform: TypeAlias = Callable[[Floats], Floats]
"""From numbers on one scale to those on another. It may overwrite its input."""


@dataclass(frozen=True)
class Link:
    name: Literal["identity", "logit", "softmax", "log", "transformed"]
    to_prediction: Transform
    to_sum: Transform
    """The inverse: from predictions to the scale on which effects add."""

    def mirrored(self) -> "Link":
        """The link of one minus a probability."""
        if self.name in ("identity", "logit"):
            return self
        return Link("transformed", chain(self.to_prediction, _complement), chain(_complement, self.to_sum))

    def then(self, scale: "Link") -> "Link":
        """The link of a model whose prediction is the target on that scale."""
        name = scale.name if self.name == "identity" else "transformed"
        return Link(name, chain(self.to_prediction, scale.to_prediction), chain(scale.to_sum, self.to_sum))


def chain(*transforms: Transform) -> Transform:
    """One after the other. Unlike a lambda, it can be pickled."""
    return partial(_in_turn, transforms)


def _in_turn(transforms: Sequence[Transform], values: Floats) -> Floats:
    for transform in transforms:
        values = transform(values)
    return values


def _complement(share: Floats) -> Floats:
    return 1 - share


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
    return _normalise(exponential(raw))


def _normalise(scores: Floats) -> Floats:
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


def _log_odds(share: Floats) -> Floats:
    return np.log(share / (1 - share))


IDENTITY = Link("identity", identity, identity)
LOG = Link("log", exponential, np.log)
LOG1P = Link("log", np.expm1, np.log1p)
LOGIT = Link("logit", logistic, _log_odds)
SOFTMAX = Link("softmax", softmax, np.log)


def logit(slope: float) -> Link:
    """For a model whose sums are the log-odds divided by `slope`."""
    return Link("logit", partial(logistic, slope=slope), chain(_log_odds, partial(np.multiply, 1 / slope)))
