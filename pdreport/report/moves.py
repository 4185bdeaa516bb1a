"""What single rows do, summed up from their curves."""

import numpy as np

from pdreport.arrays import Floats, quantiles
from pdreport.report.effects import Moves


def measure_moves(ice: Floats, weights: Floats, contrast: list[int], rounding: float) -> Moves:
    """`ice` is (rows, points). A change under `rounding` is neither a rise nor a fall."""
    typical, most, largest = quantiles(np.ptp(ice, axis=1), weights, [0.5, 0.95, 1]).tolist()
    change = ice[:, contrast[1]] - ice[:, contrast[0]]
    ways: list[float] = []
    for gone in (change, -change):
        rows = gone > rounding
        median = quantiles(gone[rows], weights[rows], [0.5])[0] if rows.any() else 0
        ways += [float(np.average(rows, weights=weights)), float(median)]
    return Moves(typical, most, largest, *ways)
