"""ROC AUC, with an interval that holds however few rows one class has."""

import numpy as np

from pdreport.arrays import Bools, Floats
from pdreport.findings.statistics import Z95, bounded, effective_rows, estimate
from pdreport.report.values import Estimate

_ENOUGH = 60
"""With fewer rows of a class, their own spread says too little."""


def roc_auc(scores: Floats, truth: Floats, weights: Floats) -> Estimate | None:
    """The mean over the columns of (rows, classes) arrays, each class against the rest. None if none has both."""
    known = [at for at, real in enumerate(truth.T > 0.5) if real.any() and not real.all()]
    if not known:
        return None
    per_row = [_by_row(scores[:, at], truth[:, at] > 0.5, weights) for at in known]
    found = estimate(np.mean(per_row, axis=0), weights)
    gaps = np.zeros((2, len(known)))
    for slot, at in enumerate(known):
        sizes = [effective_rows(weights[side]) for side in (truth[:, at] > 0.5, truth[:, at] <= 0.5)]
        if min(sizes) < _ENOUGH:
            gaps[:, slot] = _score_gaps(float(np.average(per_row[slot], weights=weights)), *sizes)
    below, above = np.linalg.norm(gaps, axis=1) / len(known)
    return bounded(
        Estimate(found.value, min(found.low, found.value - below), max(found.high, found.value + above)), 0, 1
    )


def _by_row(score: Floats, real: Bools, weights: Floats) -> Floats:
    """AUC plus each row's influence on it (DeLong), so that the mean is AUC and its spread gives the interval."""
    rank = np.unique(score, return_inverse=True)[1]
    positives, negatives = (np.bincount(rank, weights * side) / (weights @ side) for side in (real, ~real))
    beaten = np.where(
        real, (np.cumsum(negatives) - negatives / 2)[rank], (1 - np.cumsum(positives) + positives / 2)[rank]
    )
    auc, rate = np.average(beaten[real], weights=weights[real]), np.average(real, weights=weights)
    per_row: Floats = auc + (beaten - auc) / np.where(real, rate, 1 - rate)
    return per_row


def _score_gaps(auc: float, positives: float, negatives: float) -> tuple[float, float]:
    """How far below and above lie the true values that could give this one, by Newcombe's (2006) variance."""
    true = np.linspace(0, 1, 1001)
    others = (positives + negatives) / 2 - 1
    variance = (
        true * (1 - true) * (1 + others * ((1 - true) / (2 - true) + true / (1 + true))) / (positives * negatives)
    )
    possible = np.append(true[(auc - true) ** 2 <= Z95**2 * variance], auc)
    return auc - possible.min(), possible.max() - auc
