"""The curves that figures show. One row's curves all pass through its own prediction, which would give its values
away, so each is the mean of a few rows whose curves are alike."""

import zlib
from math import floor, log10

import numpy as np

from pdreport.arrays import Floats, Ints
from pdreport.options import MIN_LEVEL_ROWS

_MOST_CANDIDATES = 1000


def alike_rows(ice: Floats, weights: Floats, rows: Ints, count: int, name: str) -> Ints:
    """(curves, a few): some of these rows drawn by weight, each with its nearest. Each name draws other rows.

    There are too few curves for any sum of them to single out a row.
    """
    chance = np.random.default_rng(zlib.crc32(name.encode(errors="replace"))).exponential(size=len(rows))
    rows = rows[np.argsort(chance / weights[rows])[:_MOST_CANDIDATES]]
    if len(rows) < 2 * MIN_LEVEL_ROWS:
        return np.resize(rows, (1, MIN_LEVEL_ROWS))
    curves = ice[rows] - ice[rows].mean(axis=0)
    # Likeness in shape counts for more than likeness in level, since the first figure shows only the shape.
    curves -= 0.7 * curves.mean(axis=1, keepdims=True)
    distance = (curves**2).sum(axis=1) - 2 * curves[: min(count, len(rows) // MIN_LEVEL_ROWS)] @ curves.T
    return rows[np.argpartition(distance, MIN_LEVEL_ROWS - 1, axis=1)[:, :MIN_LEVEL_ROWS]]


def as_stored(curves: Floats, sd: float) -> list[list[float]]:
    stored: list[list[float]] = curves.round(3 - floor(log10(sd))).tolist()
    return stored
