"""How far and which ways a feature moves rows. These figures need no search, so more rows make them surer cheaply."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from pdreport.arrays import Floats, mean_row, quantiles
from pdreport.findings.columns import Column
from pdreport.findings.contrasts import choose_contrast
from pdreport.findings.spread import Spread
from pdreport.findings.thresholds import NEARLY_ALL, SLIGHT


@dataclass(frozen=True)
class Extent:
    spread: Spread
    move: float
    """From lowest to highest, what nearly all rows do not exceed, in small moves."""
    cancelled: float
    """The share of the rows' movement that cancels out in PD."""
    scatter: float
    """How widely rows' changes lie about their mean, in small moves or quarters of that mean, whichever is larger."""

    def nearby(self) -> Iterator["Extent"]:
        """What another sample might give, with rows that differ less and more."""
        for factor in (1 - SLIGHT, 1 + SLIGHT):
            spread = self.spread
            apart = replace(spread, disagreement=spread.disagreement * factor, unexplained=spread.unexplained * factor)
            yield Extent(apart, self.move * factor, self.cancelled * factor, self.scatter * factor)


def extent_of(column: Column, curves: Floats, spread: Spread, small: float) -> Extent:
    """`curves` are centred, (rows, points), and `small` is the move under which a row is hardly moved."""
    weights = column.weights
    average = mean_row(curves, weights)
    start, end = choose_contrast(column, curves - average, weights)
    changes, mean = curves[:, end] - curves[:, start], average[end] - average[start]
    scatter = np.sqrt(np.average((changes - mean) ** 2, weights=weights)) / max(small, abs(mean) / 4)
    move = quantiles(np.ptp(curves, axis=1), weights, [NEARLY_ALL])[0] / small
    return Extent(spread, float(move), cancelled_share(curves @ column.coarsen, weights, column), float(scatter))


def cancelled_share(coarse: Floats, weights: Floats, column: Column) -> float:
    """1 - mean|PD| / mean|curve|, for (curves, bins) curves as `Column.coarsen` gives them."""
    # They carry the root of each bin's mass, so one more root weights them by the mass.
    roots = column.coarsen.sum(axis=0)
    return float(1 - np.abs(weights @ coarse) @ roots / (weights @ np.abs(coarse) @ roots + 1e-300))
