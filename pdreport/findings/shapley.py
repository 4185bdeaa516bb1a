"""Shapley values of one prediction against the rows of a table."""

from collections.abc import Callable
from math import comb

import numpy as np

from pdreport.arrays import Bools, Floats, Ints, mean_row
from pdreport.findings.thresholds import ROUNDING

_ENUMERATED, _FIRST_ROUND, _MOST_PREDICTIONS, _ADDITIVE_CELLS = 150_000, 8000, 400_000, 100_000_000
_ERROR = 0.018
"""The standard error to reach, as a share of the largest part. Two seeds then differ by well under a tenth."""

Worth = Callable[[Ints, Bools], Floats]
"""(n,) predictions for n rows of the table, in which the (n, players) that are marked have the case's values."""


def shapley_values(
    worth: Worth, prediction: float, predicted: Floats, weights: Floats, terms: list[Floats], seed: int
) -> Floats:
    """(players,), adding up to the prediction less the mean of the table's, whose rows are in random order.

    Each player's `terms` are (rows, k) numbers that describe its values.
    """
    rows, players = len(predicted), len(terms)
    if rows * 2**players <= _ENUMERATED or players == 1:
        return _enumerated(worth, players, weights)
    rng, most = np.random.default_rng(seed), max(_MOST_PREDICTIONS // (2 * players), 64)
    steps, wanted = np.zeros((2, 0, players)), max(_FIRST_ROUND // (2 * players), 64)
    while True:
        # Whole passes over the table leave no error from the choice of its rows.
        wanted = -(-wanted // rows) * rows if 1.5 * wanted > rows else wanted
        more = np.arange(steps.shape[1], wanted) % rows
        steps = np.concatenate([steps, _walks(worth, more, prediction, predicted[more], players, rng)], axis=1)
        parts, variances = _averaged(steps.mean(axis=0), predicted, weights, terms)
        if np.abs(steps[0] - steps[1]).max() <= 10 * ROUNDING * np.abs(predicted).max():
            parts = _additive(worth, prediction, players, weights) if rows * players**2 <= _ADDITIVE_CELLS else parts
            break
        short = variances.max() / (_ERROR * np.abs(parts).max()) ** 2
        if short <= 1 or wanted >= most:
            break
        wanted = min(int(wanted * max(1.1 * short, 1.5)), most)
    # What the estimates miss of the whole belongs to the least sure of them.
    shares = variances + 1e-12 * parts**2
    exact: Floats = parts + (prediction - np.average(predicted, weights=weights) - parts.sum()) * shares / (
        shares.sum() or 1
    )
    return exact


def _enumerated(worth: Worth, players: int, weights: Floats) -> Floats:
    sets, rows = np.arange(2**players), np.arange(len(weights))
    inside = (sets[:, None] >> np.arange(players) & 1).astype(bool)
    means = mean_row(worth(rows.repeat(len(sets)), np.tile(inside, (len(rows), 1))).reshape(len(rows), -1), weights)
    chances = np.array([1 / (players * comb(players - 1, min(size, players - 1))) for size in inside.sum(axis=1)])
    return np.array([chances @ (means[sets | 1 << player] - means) for player in range(players)])


def _additive(worth: Worth, prediction: float, players: int, weights: Floats) -> Floats:
    """Where the order makes no difference, one step for each player and row gives it exactly."""
    rows, others = np.arange(len(weights)), ~np.eye(players, dtype=bool)
    return mean_row(
        prediction - worth(rows.repeat(players), np.tile(others, (len(rows), 1))).reshape(-1, players), weights
    )


def _walks(worth: Worth, rows: Ints, end: float, starts: Floats, players: int, rng: np.random.Generator) -> Floats:
    """(2, rows, players): the steps from each row to the case, in a random order and in its reverse."""
    turns = rng.permuted(np.tile(np.arange(players), (len(rows), 1)), axis=1)
    turns = np.concatenate([turns, players - 1 - turns])
    taken = turns[:, None, :] < np.arange(1, players)[:, None]
    between = worth(np.tile(rows, 2).repeat(players - 1), taken.reshape(-1, players)).reshape(len(turns), -1)
    path = np.column_stack([np.tile(starts, 2), between, np.full(len(turns), end)])
    return np.take_along_axis(np.diff(path), turns, axis=1).reshape(2, len(rows), players)


def _averaged(steps: Floats, predicted: Floats, weights: Floats, terms: list[Floats]) -> tuple[Floats, Floats]:
    """Each player's mean step and its variance, corrected for how the rows tried differ from all in its values."""
    tried = np.arange(len(steps)) % len(weights)
    share, found = weights[tried] / weights[tried].sum(), []
    for own, described in zip(steps.T, terms, strict=True):
        known = np.column_stack([described, predicted / (predicted.std() or 1)])
        sample, own_mean = known[tried] - share @ known[tried], share @ own
        slopes = np.linalg.solve(sample.T * share @ sample + 1e-4 * np.eye(known.shape[1]), sample.T * share @ own)
        left, used = own - own_mean - sample @ slopes, min(known.shape[1] / len(own), 0.8)
        mean = own_mean + slopes @ (mean_row(known, weights) - share @ known[tried])
        found.append((mean, share**2 @ left**2 * (1 + used) / (1 - used)))
    parts, variances = np.array(found).T
    return parts, variances
