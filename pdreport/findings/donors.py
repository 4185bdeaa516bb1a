"""Which real row lends its family's values to another row, when one member of the family is set to a grid value.

The donor has about that value, and its relatives stand where the row's own do: at the same levels, and at the same
rank among rows with a like value of the member. Plain distance would keep a total from growing with its parts.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from pdreport.arrays import Floats, Ints
from pdreport.findings.columns import Column
from pdreport.findings.thresholds import HALF, TRACE

_BAND_ROWS, _MOST_BANDS = 1000, 20
_NEAREST, _FEWEST, _MOST = 0.02, 16, 300
"""The share of the rows that have about a value, and the limits of their number."""


def find_donors(member: Column, relatives: Sequence[Column], rows: int) -> Ints:
    """(rows, points), for the first so many of the columns' rows, which are in random order."""
    if not relatives:
        return np.arange(rows).repeat(len(member.axis.points)).reshape(rows, -1)
    values, bands = member.values, _bands(member)
    levels = [_levels(other) for other in relatives]
    ranks = [_rank_within(other.values, values, bands) for other in relatives if _is_amount(other)]
    # Among donors that fit equally well, rows spread evenly.
    ranks.append(np.arange(len(values)) * 0.618034 % 1 * TRACE)
    place, order = np.column_stack(ranks), np.argsort(values, kind="stable")[: np.count_nonzero(~np.isnan(values))]
    donors = []
    for point in member.axis.points:
        there = np.isnan(values) if np.isnan(point) else values == point
        near = _near(values[order], order, point) if np.isfinite(point) and member.axis.on_line else np.arange(0)
        near = np.flatnonzero(there)[:_MOST] if there.sum() >= min(len(near), _FEWEST) else near
        near = near if len(near) else np.arange(rows)
        distance = (place[near] ** 2).sum(axis=1) - 2 * place[:rows] @ place[near].T
        for codes in levels:
            distance += len(ranks) * (codes[:rows, None] != codes[near]) if codes.any() else 0
        donors.append(np.where(there[:rows], np.arange(rows), near[distance.argmin(axis=1)]))
    return np.column_stack(donors)


def _near(ordered: Floats, order: Ints, point: float) -> Ints:
    """As many rows on each side of the value, so that they have it on average."""
    middle, half = int(np.searchsorted(ordered, point)), min(int(_NEAREST * len(order)), _MOST) // 2
    half = max(min(half, middle, len(order) - middle), _FEWEST // 2)
    return order[max(middle - half, 0) : middle + half]


def _is_amount(column: Column) -> bool:
    return column.axis.on_line and column.present > 2


def _levels(column: Column) -> Ints:
    return np.isnan(column.values) * 1 if _is_amount(column) else pd.factorize(column.values)[0]


def _bands(column: Column) -> Ints:
    known = np.isfinite(column.values)
    if not column.axis.on_line or not known.any():
        return _levels(column)
    count = min(known.sum() // _BAND_ROWS + 1, _MOST_BANDS)
    cuts = np.quantile(column.values[known], np.arange(1, count) / count, method="lower")
    return np.where(known, np.searchsorted(cuts, column.values), -1)


def _rank_within(values: Floats, member: Floats, bands: Ints) -> Floats:
    """From 0 to 1: where each value stands in its band, beyond how it goes with the member within the band."""
    ranks = pd.DataFrame({"own": values, "member": member}).rank(pct=True).fillna(HALF)
    own, other = (ranks - ranks.groupby(bands).transform("mean")).to_numpy().T
    bands = bands - bands.min()
    slope = np.bincount(bands, own * other) / (np.bincount(bands, other**2) + 1e-12)
    within: Floats = pd.Series(own - slope[bands] * other).groupby(bands).rank("first", pct=True).to_numpy()
    return within
