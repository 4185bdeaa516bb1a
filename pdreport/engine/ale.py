"""Accumulated local effects, read off the ICE curves, so they need no further call to the model."""

import numpy as np

from pdreport.arrays import Floats


def accumulated_local_effects(ice: Floats, points: Floats, values: Floats, weights: Floats) -> Floats:
    """(points,), starting at 0: each step is the mean step of only those rows whose own value lies on it.

    `ice` is (rows, points), `points` rises, and `values` and `weights` are (rows,).
    """
    local = ((values[:, None] >= points[:-1]) & (values[:, None] <= points[1:])) * weights[:, None]
    # A sample can leave a step with no row of its own. PD's step stands in there.
    local[:, local.sum(axis=0) == 0] = weights[:, None]
    steps = (np.diff(ice, axis=1) * local).sum(axis=0) / local.sum(axis=0)
    return np.concatenate([[0.0], np.cumsum(steps)])
