"""Finding families: the few columns that a person would call one thing.

Only a column's closest relatives are tried, so the work grows with the number of columns, and not with their pairs.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import combinations

import numpy as np

from pdreport.arrays import Floats, Ints
from pdreport.findings.columns import Column
from pdreport.findings.support import Relatives
from pdreport.findings.thresholds import (
    ENOUGH_ROWS,
    EXPECTED_ROWS,
    FEW,
    FEW_VALUES,
    HALF,
    MOST,
    MOST_SPLITTERS,
    STRONG,
    TRACE,
)

_LEFT = 0.03
"""A column is determined if others leave this share of its variance."""
_NEEDED = 3
"""Each of those others must cut what is left by this factor."""
_MOST_MEMBERS = 6
"""Only columns that share a level may be more, since they are surely one thing."""


def find_families(columns: Mapping[str, Column], relatives: Mapping[str, Relatives]) -> list[list[str]]:
    """Those of several columns. The surest ties come first, and none may join what is only tied to a third."""
    related = {name: [other for other in relatives[name].strengths if other in columns] for name in columns}
    pairs = sorted({(min(name, other), max(name, other)) for name in columns for other in related[name]})
    family = {name: frozenset([name]) for name in columns}
    terms = cache(lambda name: _terms(columns[name]))

    def join(names: Sequence[str], most: int) -> None:
        if len(joined := frozenset[str]().union(*(family[name] for name in names))) <= most:
            family.update(dict.fromkeys(joined, joined))

    def closeness(one: str, other: str) -> float:
        if columns[one].axis.on_line and columns[other].axis.on_line:
            first, second = columns[one].ranks, columns[other].ranks
            return round(float(abs(first @ second) / (np.linalg.norm(first) * np.linalg.norm(second) + 1e-300)), 6)
        return round(max(relatives[a].strengths.get(b, 0) for a, b in ((one, other), (other, one))) ** 2, 4)

    for one, other in pairs:
        if _shared_levels(columns[one], columns[other]):
            join([one, other], MOST_SPLITTERS)
    determined = [
        [name, *_determinants(columns[name], {n: terms(n) for n in related[name]})] for name in sorted(columns)
    ]
    for names in sorted(determined, key=len):
        join(names, _MOST_MEMBERS)
    for close, one, other in sorted(((closeness(*pair), *pair) for pair in pairs), reverse=True):
        if close >= MOST and all(closeness(a, b) >= STRONG for a in family[one] for b in family[other] - family[one]):
            join([one, other], _MOST_MEMBERS)
    return [[name for name in columns if name in own] for own in dict.fromkeys(family.values()) if len(own) > 1]


def tied_levels(members: Sequence[Column]) -> dict[str, list[int]]:
    """For each member, the grid positions that only repeat another member, as "No internet service" does."""
    found: dict[str, set[int]] = {column.name: set() for column in members}
    ties = [
        ((other, second), (one, first))
        for one, other in combinations(members, 2)
        for first, second in _shared_levels(one, other)
    ]
    labels = Counter(column.axis.grid[at] for sides in ties for column, at in sides)
    for sides in ties:
        # A level that says something of its own is spelt like no other, or stands among fewer.
        column, at = max(sides, key=lambda side: (labels[side[0].axis.grid[side[1]]], len(side[0].axis.grid)))
        found[column.name].add(at)
    return {name: sorted(places) for name, places in found.items()}


def _shared_levels(one: Column, other: Column) -> list[tuple[int, int]]:
    """The grid positions at which the same rows have a level of each. Being blank together does not count."""
    width, (down, across) = len(other.axis.grid) + 1, (_exactly(column) + 1 for column in (one, other))
    table = np.bincount(down * width + across, minlength=(len(one.axis.grid) + 1) * width).reshape(-1, width)
    strays = table.sum(axis=0) + table.sum(axis=1, keepdims=True) - 2 * table
    rows = np.minimum(table, len(down) - table)
    shared = np.argwhere(((rows >= max(EXPECTED_ROWS, TRACE * len(down))) & (strays <= 2 * TRACE * rows))[1:, 1:])
    return [(int(a), int(b)) for a, b in shared if (a, b) != (one.present, other.present)]


def _exactly(column: Column) -> Ints:
    """Each row's position on the grid, or -1 inside a number line, where no value stands for none."""
    nearest = column.nearest(column.values).clip(max=len(column.axis.grid) - 1)
    inside = column.axis.on_line & (nearest > 0) & (nearest < column.present - 1)
    return np.where(np.isnan(column.values) | ((column.axis.points[nearest] == column.values) & ~inside), nearest, -1)


def _terms(column: Column) -> Floats:
    """(rows, k): its levels, or else its numbers and their logarithms, so that products are sums too."""
    values = column.values
    if not column.axis.on_line:
        return np.eye(column.blank_bin + 1)[column.codes][:, np.unique(column.codes)]
    positive = np.mean(values <= 0) < FEW
    scales = [values, *[np.log(np.where(values > 0, values, np.nan))] * bool(positive)]
    levels = [column.codes == code for code in np.unique(column.codes)] if column.blank_bin <= FEW_VALUES else []
    return np.column_stack([*scales, *levels])


def _determinants(column: Column, offered: Mapping[str, Floats]) -> list[str]:
    """A few of the offered columns, by their terms, that between them determine this one. Most often there are none."""
    own, known = _terms(column), np.hstack([np.zeros((len(column.values), 0)), *offered.values()])
    whole = np.isfinite(known).all(axis=1)
    rows = np.isfinite(own).all(axis=1) & (whole | (whole.mean() < HALF))
    if not offered or rows.sum() < ENOUGH_ROWS:
        return []
    table = np.nan_to_num(np.hstack([known, own])[rows], posinf=0, neginf=0)
    table = (table - table.mean(axis=0)) / (np.abs(table).max(axis=0) + 1e-300)
    gram, owner = table.T @ table, np.repeat([*offered], [terms.shape[1] for terms in offered.values()])
    targets = np.arange(len(owner), len(gram))
    scales = len(targets) - (column.blank_bin <= FEW_VALUES) * len(np.unique(column.codes))

    def left(names: Sequence[str]) -> float:
        at = np.flatnonzero(np.isin(owner, names))
        normal, right, spread = gram[np.ix_(at, at)], gram[np.ix_(at, targets)], np.diag(gram)[targets] + 1e-9
        rest = spread - (right * np.linalg.solve(normal + np.diag(np.diag(normal) * 1e-9 + 1e-12), right)).sum(axis=0)
        share = (rest / spread)[:scales].min() if column.axis.on_line else rest.sum() / spread.sum()
        return round(float(share * len(table) / max(len(table) - 2 * len(at), 1)), 6) + TRACE**2

    chosen: list[str] = []
    while len(chosen) < min(len(offered), _MOST_MEMBERS - 1) and (chosen or left([*offered]) <= _NEEDED * _LEFT):
        rest, name = min((left([*chosen, name]), name) for name in offered if name not in chosen)
        if left(chosen) <= min(_LEFT, _NEEDED * rest):
            break
        chosen.append(name)
    for name in [*chosen]:
        if left(others := [other for other in chosen if other != name]) < _NEEDED * left(chosen):
            chosen = others
    return chosen if chosen and left(chosen) <= _LEFT else []
