"""Which features go together in the data, and which combinations of their values never occur.

Distance to the nearest row says little among many features, since one changed value is lost among the rest.
So the test is for holes: a window of values that would hold many rows if the features were independent,
and holds next to none.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from pdreport.arrays import Bools, Floats, Ints
from pdreport.findings.columns import Column
from pdreport.findings.thresholds import (
    CORNER_SPLITTERS,
    EXPECTED_ROWS,
    MOST_GROUPS,
    MOST_SPLITTERS,
    STRONG,
    TRACE,
    VALUE_BINS,
)

_CHUNK = 200


def far_from_data(column: Column, related: list[Column], expected: Floats | None = None, margin: int = 0) -> Bools:
    """(rows, points): whether that row, with the feature set to that point, falls in a hole.

    Holes are sought against each related feature, the first two together, and what all of them predict.
    A point must lie `margin` bins inside one.
    """
    contexts = [(other.codes, other.axis.on_line) for other in related[:CORNER_SPLITTERS]]
    if len(related) > 1:
        crossed = _coarse(related[0]) * (related[1].blank_bin + 4) + _coarse(related[1])
        contexts.append((np.unique(crossed, return_inverse=True)[1], False))
    if expected is not None:
        cuts = np.quantile(expected, np.arange(1, VALUE_BINS) / VALUE_BINS)
        contexts.append((np.searchsorted(np.unique(cuts), expected), True))
    on_grid = column.bins(column.axis.points)
    far = np.zeros((len(column.values), len(on_grid)), dtype=bool)
    for codes, ordered in contexts:
        holes = _holes(codes, int(codes.max()) + 1, ordered, column, margin)
        if holes.any():
            far |= holes[:, on_grid][codes]
    return far


def _coarse(column: Column) -> Ints:
    return ((column.ranks + 0.5) * 4).astype(int) if column.axis.on_line and column.blank_bin > 4 else column.codes


def _holes(codes: Ints, bins: int, ordered: bool, column: Column, margin: int) -> Bools:
    """(bins, the column's bins)."""
    own = column.blank_bin + 1
    table = np.bincount(codes * own + column.codes, minlength=bins * own).reshape(bins, own).astype(float)
    down, across = _windows(bins, ordered), _windows(own, column.axis.on_line)
    expected = np.outer(down @ table.sum(axis=1), across @ table.sum(axis=0)) / len(codes)
    enough = max(EXPECTED_ROWS, TRACE / 2 * len(codes))
    empty = (expected >= enough) & (down @ table @ across.T <= TRACE * expected)
    near = _within(bins, margin if ordered else 0) @ table @ _within(own, margin if column.axis.on_line else 0)
    holes: Bools = (down.T @ empty @ across > 0) & (near == 0)
    return holes


@cache
def _within(bins: int, margin: int) -> Floats:
    """(bins, bins) of 0 and 1."""
    return np.tri(bins, k=margin) - np.tri(bins, k=-margin - 1)


@cache
def _windows(bins: int, ordered: bool) -> Floats:
    """(windows, bins) of 0 and 1: runs of a few lengths, or single bins where there is no order."""
    lengths = [length for length in (1, 2, 4, 8, 16) if length <= bins] if ordered else [1]
    return np.vstack([sum(np.eye(bins - length + 1, bins, k) for k in range(length)) for length in lengths])


@dataclass(frozen=True)
class Relatives:
    """The features that say something about one feature."""

    strengths: dict[str, float]
    """The closest first. A strength is the root of the share of one's variance that the other explains."""
    expected: Floats | None
    """(rows,): the feature's rank as they predict it together, where there are several."""

    @property
    def close(self) -> dict[str, float]:
        return {name: strength for name, strength in self.strengths.items() if strength >= STRONG}


def find_relatives(columns: list[Column]) -> dict[str, Relatives]:
    """For each feature, those whose dependence on it is beyond chance."""
    weights = columns[0].weights / columns[0].weights.sum()
    bases, shares = zip(*(_basis(column, weights) for column in columns), strict=True)
    widths = np.array([basis.shape[1] for basis in bases])
    starts = np.cumsum(widths) - widths
    basis, share = np.hstack(bases), np.concatenate(shares)
    rows = 1 / (weights @ weights)
    found = {}
    for chunk in range(0, len(columns), _CHUNK):
        block = np.hstack(bases[chunk : chunk + _CHUNK]).T @ basis
        for index in range(chunk, min(chunk + _CHUNK, len(columns))):
            squares = block[starts[index] - starts[chunk] :][: widths[index]] ** 2
            of_this = np.add.reduceat(shares[index] @ squares, starts)
            of_other = np.add.reduceat(squares.sum(axis=0) * share, starts)
            freedom = widths[index] * widths
            surprise = rows * np.add.reduceat(squares.sum(axis=0), starts) - freedom - 4 * np.sqrt(2 * freedom) - 8
            strength = np.sqrt(np.maximum(of_this, of_other).clip(max=1))
            related = [int(other) for other in np.flatnonzero(surprise > 0) if other != index]
            related.sort(key=lambda other: (-round(float(strength[other]), 4), columns[other].name))
            del related[MOST_SPLITTERS:]
            expected = None
            if len(related) > 1:
                known = np.hstack([bases[other] for other in related]).astype(float)
                normal = known.T @ known + 1e-3 * np.eye(known.shape[1])
                expected = known @ np.linalg.solve(normal, known.T @ bases[index][:, 0]) / np.sqrt(weights)
            strengths = {columns[other].name: float(strength[other]) for other in related}
            found[columns[index].name] = Relatives(strengths, expected)
    return found


def _basis(column: Column, weights: Floats) -> tuple[Floats, Floats]:
    """Orthonormal (rows, k) scores of a feature under the weights, and the share of its variance in each."""
    if column.axis.on_line:
        # The square lets a bend count, and its small factor keeps the rank itself first.
        scores = np.column_stack([column.ranks, column.ranks**2, np.isnan(column.values) / 2])
    else:
        common = np.argsort(-np.bincount(column.codes, weights), kind="stable")[:MOST_GROUPS]
        scores = (column.codes[:, None] == common).astype(float)
    scores = (scores - weights @ scores) * np.sqrt(weights)[:, None]
    variances, directions = np.linalg.eigh(scores.T @ scores)
    keep = np.flatnonzero(variances > 1e-9)[::-1]
    if not len(keep):
        return np.zeros((len(scores), 1), np.float32), np.zeros(1)
    basis = scores @ directions[:, keep] / np.sqrt(variances[keep])
    return basis.astype(np.float32), variances[keep] / variances[keep].sum()
