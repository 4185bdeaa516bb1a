"""Which features go together in the data."""

from dataclasses import dataclass

import numpy as np

from pdreport.arrays import Floats
from pdreport.findings.columns import Column

STRONG = 0.7
"""A dependence from this strength up is named in the report."""

_LEVELS = 8
_MOST_RELATED = 12
_CHUNK = 200


@dataclass(frozen=True)
class Relatives:
    """The features that say something about one feature."""

    strengths: dict[str, float]
    """The closest first. A strength is the root of the share of one's variance that the other explains."""
    expected: Floats | None
    """(rows,): the feature's rank as they predict it together, where there are several."""


def find_relatives(columns: list[Column], wanted: set[str]) -> dict[str, Relatives]:
    """For each wanted feature, those whose dependence on it is beyond chance."""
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
            if columns[index].name not in wanted:
                continue
            squares = block[starts[index] - starts[chunk] :][: widths[index]] ** 2
            of_this = np.add.reduceat(shares[index] @ squares, starts)
            of_other = np.add.reduceat(squares.sum(axis=0) * share, starts)
            freedom = widths[index] * widths
            surprise = rows * np.add.reduceat(squares.sum(axis=0), starts) - freedom - 4 * np.sqrt(2 * freedom) - 8
            strength = np.sqrt(np.maximum(of_this, of_other).clip(max=1))
            related = [int(other) for other in np.flatnonzero(surprise > 0) if other != index]
            related.sort(key=lambda other: (-round(float(strength[other]), 4), columns[other].name))
            del related[_MOST_RELATED:]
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
        common = np.argsort(-np.bincount(column.codes, weights), kind="stable")[:_LEVELS]
        scores = (column.codes[:, None] == common).astype(float)
    scores = (scores - weights @ scores) * np.sqrt(weights)[:, None]
    variances, directions = np.linalg.eigh(scores.T @ scores)
    keep = np.flatnonzero(variances > 1e-9)[::-1]
    if not len(keep):
        return np.zeros((len(scores), 1), np.float32), np.zeros(1)
    basis = scores @ directions[:, keep] / np.sqrt(variances[keep])
    return basis.astype(np.float32), variances[keep] / variances[keep].sum()
