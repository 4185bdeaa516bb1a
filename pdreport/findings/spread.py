"""How curves spread about their mean, and how much of that the model's link alone accounts for.

Adding one amount in log-odds moves a 50% row far and a 1% row little, so such curves are not parallel.
What is left after taking them away is the disagreement that needs another explanation.
"""

import logging
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pdreport.arrays import Floats, centred, mean_row, quantiles, size
from pdreport.errors import cause
from pdreport.findings.thresholds import ROUNDING, SAME_MULTIPLIER, SLIGHT, TRACE
from pdreport.links import Link
from pdreport.quiet import quietly

_log = logging.getLogger(__name__)
_TINY = 1e-300


@dataclass(frozen=True)
class Spread:
    """How one feature's curves for one output lie about their mean."""

    average: float
    disagreement: float
    unexplained: float
    """The disagreement that is not due to the link."""
    linked: bool = False
    """Whether a link squeezes or stretches a row's curve according to its level."""

    @property
    def start_share(self) -> float:
        """The share of the disagreement that the link accounts for."""
        return 1 - (self.unexplained / self.disagreement) ** 2 if self.disagreement > ROUNDING else 0.0

    @cached_property
    def movement(self) -> float:
        return float(np.hypot(self.average, self.disagreement))


def measure(ice: Floats, parallel: Floats | None, mass: Floats, weights: Floats) -> tuple[Floats, Floats, Spread]:
    """The centred curves, their residual and their spread, from (rows, points) curves and their link fit."""
    curves = centred(ice, mass)
    average = mean_row(curves, weights)
    residual = curves - average
    disagreement = unexplained = size(residual, mass, weights)
    if parallel is not None:
        beyond = curves - centred(parallel, mass)
        beyond -= mean_row(beyond, weights)
        # The link is an explanation only where it leaves less to explain.
        if (smaller := size(beyond, mass, weights)) < disagreement:
            residual, unexplained = beyond, smaller
    return curves, residual, Spread(size(average, mass), disagreement, unexplained, parallel is not None)


def without_interaction(ice: Floats, link: Link, mass: Floats, weights: Floats) -> Floats | None:
    """The nearest curves that are parallel on the link's scale, or None if that is the output's own scale.

    `ice` and the result are (outputs, rows, points). The fit is exact for a model that is additive there.
    """
    if link.name == "softmax":
        return _parallel_odds(ice, mass, weights)
    if link.name == "logit":
        return np.stack([_parallel_odds(np.stack([1 - p, p]), mass, weights)[1] for p in ice])
    if link.name == "identity":
        # A model may multiply without declaring it. Then only an all but exact fit counts.
        fitted = _proportional(ice, mass, weights) if ice.min() > 0 else None
        return None if fitted is None or np.abs(fitted - ice).max() > ROUNDING * np.ptp(ice) else fitted
    try:
        with quietly(), np.errstate(all="ignore"):
            sums = link.to_sum(ice.copy())
            parallel = (
                np.log(_proportional(np.exp(sums), mass, weights))
                if link.name == "log"
                else _additive(sums, mass, weights)
            )
            fitted = link.to_prediction(parallel)
    except Exception as error:
        _log.info("The target's own transform fails on the curves, so it explains nothing (%s).", cause(error))
        return None
    return fitted if np.isfinite(fitted).all() else None


def moved_alike(ice: Floats, parallel: Floats, link: Link, weights: Floats) -> bool:
    """Whether nine rows in ten have their odds, or their predictions, multiplied by about the same amounts.

    No row strays from the link's fit by more than half of the allowed factor, so that holds between any two points.
    """
    if link.name == "transformed" or np.abs(ice - parallel).max() < TRACE**2 * np.ptp(ice):
        return True
    sides = [(ice, parallel), *[(1 - ice, 1 - parallel)] * (link.name == "logit")]
    strays = np.stack([np.ptp(np.log(own.clip(1e-12) / fit.clip(1e-12)), axis=2) for own, fit in sides])
    # Odds are between two classes, which may stray in opposite ways.
    worst = np.sort(strays[0], axis=0)[-2:].sum(axis=0) if link.name == "softmax" else strays.sum(axis=0).max(axis=0)
    allowed = np.log(SAME_MULTIPLIER)
    if link.name == "log":
        # Percentages are read more closely than odds: 5% and 90% are not about the same.
        allowed = min(allowed, np.ptp(np.log((weights @ ice).clip(1e-12)), axis=1).max())
    return bool(quantiles(worst, weights, [1 - SLIGHT])[0] <= allowed / 2)


def _proportional(ice: Floats, mass: Floats, weights: Floats) -> Floats:
    average = weights @ ice
    fitted: Floats = (ice @ mass)[:, :, None] * (average / (average @ mass)[:, None])[:, None, :]
    return fitted


def _additive(sums: Floats, mass: Floats, weights: Floats) -> Floats:
    """Kept within the range of the sums, beyond which a transform may have no inverse."""
    shape = centred(weights @ sums / weights.sum(), mass)
    fitted: Floats = (sums @ mass)[:, :, None] + shape[:, None, :]
    return fitted.clip(sums.min(axis=(1, 2), keepdims=True), sums.max(axis=(1, 2), keepdims=True))


def _parallel_odds(p: Floats, mass: Floats, weights: Floats) -> Floats:
    """Fit q[k, i, g] proportional to a[k, i] * b[k, g], for (classes, rows, points) probabilities."""
    p = p.clip(1e-12, 1)
    base = int(mass.argmax())
    # Each point is compared with the base by least squares with Fisher's weights, so that a row whose
    # probability is all but 0 or 1 at either of them has all but no say.
    shared = np.minimum(p, p[:, :, [base]])
    total = shared.sum(axis=0)
    steps = np.log(p / p[:, :, [base]])
    steps -= np.einsum("kig,kig->ig", shared, steps) / total
    scaled = (shared * np.sqrt(weights[:, None] / total)).transpose(2, 0, 1).copy()
    normal = -(scaled @ scaled.transpose(0, 2, 1))
    classes = np.arange(len(p))
    normal[:, classes, classes] -= normal.sum(axis=2)
    right = (weights @ (shared * steps)).T
    shift = (np.linalg.pinv(normal, 1e-13, hermitian=True) @ right[:, :, None])[:, :, 0].T
    b = np.exp((shift - shift.max(axis=0)).clip(-200))
    # Start each row from its least certain point, which is exact if the model is additive.
    anchor = p.max(axis=0).argmin(axis=1)
    a = p[:, np.arange(p.shape[1]), anchor] / b[:, anchor]
    wanted = p @ mass
    for _ in range(4):
        a /= a.max(axis=0)
        a *= wanted / (a * ((b * mass) @ (1 / (a.T @ b + _TINY)).T) + _TINY)
    fitted: Floats = a[:, :, None] * b[:, None, :] / (a.T @ b + _TINY)
    return fitted
