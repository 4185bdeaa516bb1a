"""Which pairs of features to look at together, and how strongly each pair interacts."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pdreport.arrays import Bools, Floats, Ints
from pdreport.features.grids import Axis
from pdreport.findings.columns import Column
from pdreport.findings.splits import explained_alone
from pdreport.findings.thresholds import FAINT, FEW_VALUES
from pdreport.findings.verdicts import Case


@dataclass(frozen=True)
class Side:
    """One feature of a pair, and the positions on its grid that the pair uses."""

    axis: Axis
    points: Ints

    def values(self, order: Ints) -> pd.DataFrame:
        return self.axis.sweep.take(self.points[order]).values


@dataclass(frozen=True)
class Surface:
    """Means over the same rows: `joint` is (outputs, first, second), and each margin is (outputs, points)."""

    joint: Floats
    first: Floats
    second: Floats


def partners(case: Case) -> dict[str, float]:
    """The size of the disagreement that each splitter explains alone: an estimate of H from the ICE curves."""
    if case.spread.unexplained < FAINT:
        return {}
    search = case.beyond_link.search
    squares = {other.name: explained_alone(other, search.target, search.weights) for other in search.splitters}
    return {name: float(np.sqrt(total / search.weights.sum())) for name, total in squares.items()}


def side(column: Column) -> Side:
    """A coarser grid for a pair: evenly spaced points of a long number line, or all levels."""
    line = np.arange(column.present)
    if len(line) > FEW_VALUES and column.axis.on_line:
        line = np.linspace(0, len(line) - 1, FEW_VALUES // 2).round().astype(int)
    return Side(column.axis, np.append(line, column.present) if column.has_blanks else line)


def friedman_h(surface: Surface, first: Ints, second: Ints, weights: Floats) -> Floats:
    """(outputs,): the root mean square, over real rows, of two-way PD less the two one-way PDs.

    `first` and `second` are each row's position on the two sides, or -1 if it is on neither.
    """
    known = (first >= 0) & (second >= 0)
    if not known.any():
        return np.zeros(len(surface.joint))
    first, second, share = first[known], second[known], weights[known] / weights[known].sum()
    left = surface.joint[:, first, second] - surface.first[:, first] - surface.second[:, second]
    h: Floats = np.sqrt((left - (left @ share)[:, None]) ** 2 @ share)
    return h


def positions(column: Column, coarse: Side, values: Floats) -> Ints:
    """(rows,): the point of the coarse grid that stands for each of these values, or -1."""
    distance = np.abs(np.arange(len(column.axis.grid))[:, None] - coarse.points).astype(float)
    distance[: column.present, coarse.points == column.present] = np.inf
    nearest = np.where((distance.min(axis=1) == 0) | column.axis.on_line, distance.argmin(axis=1), -1)
    found: Ints = np.append(nearest, -1)[column.nearest(values)]
    return found


def unheld_cells(first: Ints, second: Ints, shape: tuple[int, int]) -> Bools:
    """The cells of a pair that no row has, from each row's positions."""
    empty, known = np.ones(shape, dtype=bool), (first >= 0) & (second >= 0)
    empty[first[known], second[known]] = False
    return empty
