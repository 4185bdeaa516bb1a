"""Which combinations of values never occur in the data.

Distance to the nearest row says little among many features, since one changed value is lost among the rest.
So the test is for holes: a window of values that would hold many rows if the features were independent,
and holds next to none.
"""

from functools import cache

import numpy as np

from pdreport.arrays import Bools, Floats, Ints, widened
from pdreport.findings.columns import CURVE_BINS, VALUE_BINS, Column
from pdreport.findings.statistics import group_means

EXPECTED_ROWS, EXPECTED_SHARE = 12, 0.005
"""A window is a hole if it should hold this many rows, and this share of all rows,"""
FOUND_SHARE = 0.01
"""but holds no more than this share of what it should."""

_CONTEXTS = 6


def far_from_data(column: Column, related: list[Column], expected: Floats | None = None) -> Bools:
    """(rows, points): whether that row, with the feature set to that point, falls in a hole.

    Holes are sought against each related feature, the first two together, and what all of them predict.
    """
    contexts = [(other.codes, other.axis.on_line) for other in related[:_CONTEXTS]]
    if len(related) > 1:
        crossed = _coarse(related[0]) * (related[1].blank_bin + 4) + _coarse(related[1])
        contexts.append((np.unique(crossed, return_inverse=True)[1], False))
    if expected is not None:
        cuts = np.quantile(expected, np.arange(1, VALUE_BINS) / VALUE_BINS)
        contexts.append((np.searchsorted(np.unique(cuts), expected), True))
    on_grid = column.bins(column.axis.points)
    far = np.zeros((len(column.values), len(on_grid)), dtype=bool)
    for codes, ordered in contexts:
        holes = _holes(codes, int(codes.max()) + 1, ordered, column)
        if holes.any():
            far |= holes[:, on_grid][codes]
    return far


def occupied(column: Column, in_rule: list[Column], member: Ints) -> Bools:
    """(groups, points): whether rows like that group's really have that value."""
    far = far_from_data(column, in_rule)
    empty: Bools = group_means(far.astype(float), member, column.weights) > 0.5
    own = column.nearest(column.values)[:, None] == np.arange(len(column.mass))
    empty &= group_means(own.astype(float), member, column.weights) < 0.2 * column.share + 1e-12
    if column.axis.on_line and column.present > CURVE_BINS:
        # A hole's edge is known only to within a bin, and the model's jump is often right there.
        line = empty[:, : column.present]
        for _ in range(2):
            line[...] = widened(line)
    return ~empty


def local_group_curves(curves: Floats, far: Bools, member: Ints, column: Column) -> Floats:
    """(groups, points): each group's mean curve, built step by step from the rows that are near data there."""
    means = group_means(curves, member, column.weights)
    if column.axis.on_line:
        line = slice(column.present)
        # Where every row is far, all count alike.
        near = ~(far[:, line][:, 1:] | far[:, line][:, :-1]) + 1e-6
        steps = group_means(np.diff(curves[:, line]) * near, member, column.weights)
        means[:, 1 : column.present] = means[:, :1] + np.cumsum(steps / group_means(near, member, column.weights), 1)
    return means


def empty_cells(first: Column, second: Column, first_points: Ints, second_points: Ints) -> Bools:
    """(first points, second points): whether those two grid values fall in a hole together."""
    holes = _holes(first.codes, first.blank_bin + 1, first.axis.on_line, second)
    down, across = first.bins(first.axis.points[first_points]), second.bins(second.axis.points[second_points])
    return holes.take(down, axis=0).take(across, axis=1)


def supported_part(curves: Floats, near: Bools, mass: Floats, weights: Floats) -> Floats:
    """What is left of (groups, points) curves at the points near data, once a shared shape is fitted there."""
    cells = near * mass * weights[:, None]
    left = curves.copy()
    for _ in range(30):
        left -= (left * cells).sum(axis=1, keepdims=True) / (cells.sum(axis=1, keepdims=True) + 1e-300)
        left -= (left * cells).sum(axis=0) / (cells.sum(axis=0) + 1e-300)
    return left * near


def _coarse(column: Column) -> Ints:
    return ((column.ranks + 0.5) * 4).astype(int) if column.axis.on_line and column.blank_bin > 4 else column.codes


def _holes(codes: Ints, bins: int, ordered: bool, column: Column) -> Bools:
    """(bins, the column's bins)."""
    own = column.blank_bin + 1
    table = np.bincount(codes * own + column.codes, minlength=bins * own).reshape(bins, own).astype(float)
    down, across = _windows(bins, ordered), _windows(own, column.axis.on_line)
    expected = np.outer(down @ table.sum(axis=1), across @ table.sum(axis=0)) / len(codes)
    enough = max(EXPECTED_ROWS, EXPECTED_SHARE * len(codes))
    empty = (expected >= enough) & (down @ table @ across.T <= FOUND_SHARE * expected)
    holes: Bools = (down.T @ empty @ across > 0) & (table == 0)
    return holes


@cache
def _windows(bins: int, ordered: bool) -> Floats:
    """(windows, bins) of 0 and 1: runs of a few lengths, or single bins where there is no order."""
    lengths = [length for length in (1, 2, 4, 8, 16) if length <= bins] if ordered else [1]
    return np.vstack([sum(np.eye(bins - length + 1, bins, k) for k in range(length)) for length in lengths])
