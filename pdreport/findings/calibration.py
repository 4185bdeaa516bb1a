"""Whether a classifier's chances are as sure, and as high, as outcomes warrant."""

import numpy as np

from pdreport.arrays import Floats
from pdreport.findings.statistics import Z95
from pdreport.findings.thresholds import LEAST_ROWS, ROUNDING
from pdreport.report.values import Estimate

_MOST_ROWS, _STEPS = 50_000, 25


def calibration_slope(predicted: Floats, truth: Floats, weights: Floats) -> Estimate | None:
    """Cox's slope of real log-odds on predicted ones, from (rows,) arrays. 1 is right, and less is too sure.

    A level that is off throughout, as class weights make it, leaves the slope alone. None if the rows cannot tell.
    """
    chance, truth, weights = (
        predicted[:_MOST_ROWS].clip(ROUNDING, 1 - ROUNDING),
        truth[:_MOST_ROWS],
        weights[:_MOST_ROWS],
    )
    odds = np.log(chance / (1 - chance))
    if min(truth.sum(), (1 - truth).sum()) < 2 * LEAST_ROWS or np.ptp(odds) < ROUNDING:
        return None
    design, fit = np.column_stack([np.ones(len(odds)), odds - odds.mean()]), np.zeros(2)
    for _ in range(_STEPS):
        fitted = (1 + np.tanh(design @ fit / 2)) / 2
        inverse = np.linalg.pinv((design.T * (weights * fitted * (1 - fitted))) @ design)
        pulls = (design.T * (weights * (truth - fitted))).T @ inverse
        fit += pulls.sum(axis=0)
        if np.abs(pulls.sum(axis=0)).max() < ROUNDING:
            slope, half = float(fit[1]), Z95 * float(np.linalg.norm(pulls[:, 1]))
            return Estimate(slope, slope - half, slope + half)
    return None


def odds_factors(chances: Floats, truth: Floats, weights: Floats) -> Floats:
    """(classes,): those that give (classes, rows) chances the labels' mean, and so undo any class weights."""
    factors, real = np.ones(len(chances)), truth @ weights + ROUNDING
    for _ in range(_STEPS):
        factors *= real / (with_odds(chances, factors) @ weights + ROUNDING)
        factors = (factors / factors.max()).clip(ROUNDING)
    return factors


def with_odds(chances: Floats, factors: Floats) -> Floats:
    """Each class's chances times its factor, made to add up to 1 again. Classes lie along the first axis."""
    scaled: Floats = (chances.T * factors).T
    scaled /= scaled.sum(axis=0) + 1e-300
    return scaled
