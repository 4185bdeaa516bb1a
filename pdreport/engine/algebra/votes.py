"""From a support vector classifier's margins, one for each pair of classes, to one number a class."""

from itertools import combinations

import numpy as np

from pdreport.arrays import Floats
from pdreport.engine.links import logistic, per_output

_LEAST_SHARE = 1e-7


def one_against_rest(classes: int, margins: Floats) -> Floats:
    """The pairs that each class wins, plus its summed margin squeezed to under a third of a vote."""
    votes, sums = np.zeros((2, classes, *margins.shape[1:]))
    for (first, second), margin in zip(combinations(range(classes), 2), margins, strict=True):
        votes[first] += margin >= 0
        votes[second] += margin < 0
        sums[first] += margin
        sums[second] -= margin
    scores: Floats = votes + sums / (3 * (np.abs(sums) + 1))
    return scores


def coupled_probabilities(classes: int, slopes: Floats, offsets: Floats, margins: Floats) -> Floats:
    """Platt's sigmoid for each pair, then the pairwise coupling of Wu, Lin and Weng (2004)."""
    if classes == 2:
        margins = -margins  # scikit-learn turns a binary margin towards the second class.
    wins = logistic(margins * per_output(slopes) + per_output(offsets), slope=-1.0)
    wins = wins.clip(_LEAST_SHARE, 1 - _LEAST_SHARE).reshape(len(margins), -1)
    form = np.zeros((classes, classes, wins.shape[1]))
    for (first, second), win in zip(combinations(range(classes), 2), wins, strict=True):
        form[first, first] += (1 - win) ** 2
        form[second, second] += win**2
        form[first, second] = form[second, first] = -win * (1 - win)
    shares = _minimise(form).reshape(classes, *margins.shape[1:])
    return shares[1:] if classes == 2 else shares


def _minimise(form: Floats) -> Floats:
    """For each (classes, classes) matrix Q, the shares p that sum to 1 and make p'Qp least.

    libsvm stops well short of the minimum, so matching it means taking its steps and its stopping rule.
    """
    classes, _, cases = form.shape
    result = np.empty((classes, cases))
    shares, unsettled = np.full((classes, cases), 1 / classes), np.arange(cases)
    for _ in range(max(100, classes)):
        gradient = np.einsum("ijc,jc->ic", form, shares)
        loss = np.einsum("ic,ic->c", shares, gradient)
        moving = np.abs(gradient - loss).max(axis=0) >= 0.005 / classes
        if not moving.all():
            result[:, unsettled] = shares
            unsettled, loss = unsettled[moving], loss[moving]
            form, shares, gradient = (part.compress(moving, axis=-1) for part in (form, shares, gradient))
        if not len(unsettled):
            break
        for own in range(classes):
            step = (loss - gradient[own]) / form[own, own]
            shrink = 1 / (1 + step)
            loss = (loss + step * (step * form[own, own] + 2 * gradient[own])) * shrink**2
            gradient = (gradient + step * form[own]) * shrink
            shares[own] += step
            shares *= shrink
    result[:, unsettled] = shares
    return result
