"""Short rules for where a model is wrong, found on half of the labelled rows and confirmed on the other half."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from math import inf, log

import numpy as np

from pdreport.arrays import Bools, Floats, Ints
from pdreport.findings.boxes import Box, Levels, Region, Span, everything, holds
from pdreport.findings.columns import Column
from pdreport.findings.observed import Errors
from pdreport.findings.statistics import beyond_chance
from pdreport.findings.subgroups import Search
from pdreport.findings.thresholds import (
    CORNER_SPLITTERS,
    CUT_PRICE,
    ENOUGH_ROWS,
    LEAST_ROWS,
    MOST,
    MOST_NAMED,
    MOST_SCREENED,
    MOST_TOLD,
    SPOT_GAIN,
    TRACE,
)

_WILD = 4
"""In the search an error counts as at most so many of its usual size, so that one row makes no rule."""


def find_weak_spots(errors: Errors, columns: list[Column], least_gap: float, outputs: int) -> list[Box]:
    """`columns` are of the same rows as `errors`. A spot's mean error is over `least_gap`."""
    sizes, usual = errors.scored.weights * errors.scored.sizes, errors.usual + 1e-300
    values, rows = {column.name: column.values for column in columns}, len(sizes)
    left = errors.gaps.clip(-_WILD * usual**0.5, _WILD * usual**0.5)
    limit = beyond_chance(MOST_TOLD * outputs)
    found: list[Box] = []
    ways = [1, -1] if rows >= 2 * ENOUGH_ROWS else []
    while ways and len(found) < MOST_TOLD:
        left = left - sizes * left.sum() / sizes.sum()
        search = Search((left / sizes)[:, None], sizes, columns)
        grown, tried = search.halves
        box, way = _Scan(columns, grown, left, usual).best(ways)
        inside = holds(box, values, rows)[tried]
        confirmed = bool(box) and not inside.all() and _lean(inside, left[tried], usual[tried], way) >= limit
        if confirmed:
            box = _sharpened(box, way, _Scan(columns, np.arange(rows), left, usual), search)
            inside = holds(box, values, rows)
        # It must be wrong in itself, and not only less wrong than the rest. If not, the other way may still be.
        if not confirmed or way * errors.gaps @ inside <= max(
            limit * (usual @ inside) ** 0.5, least_gap * sizes @ inside
        ):
            ways.remove(way)
            continue
        found.append(box)
        left = left - inside * sizes * (
            left[inside].sum() / sizes[inside].sum() - left[~inside].sum() / sizes[~inside].sum()
        )
    return found


def _sharpened(box: Box, way: int, scan: "_Scan", search: Search) -> Box:
    """With round cuts, placed by all the rows, unless that would thin the error that was confirmed."""

    def error(one: Box) -> float:
        inside = holds(one, search.values, len(search.weights))
        return way * float(np.average(search.target[inside, 0], weights=search.weights[inside]))

    polished = scan.polished(box, way) or box
    tries = (_with_round_cuts(one, search) for one in (polished, box))
    return next((one for one in tries if error(one) >= MOST * error(box)), box)


def _lean(inside: Bools, gaps: Floats, usual: Floats, way: int) -> float:
    """In standard errors, with the larger of the two estimates of chance."""
    return float(way * gaps[inside].sum() / (max(usual[inside].sum(), (gaps[inside] ** 2).sum()) + 1e-300) ** 0.5)


@dataclass(frozen=True)
class _Scan:
    """The search among some rows. A box's worth is its squared mean error in standard errors, less its price."""

    columns: list[Column]
    rows: Ints
    all_gaps: Floats
    all_usual: Floats

    @cached_property
    def _summands(self) -> Floats:
        return np.vstack([np.ones(len(self.rows)), self.all_gaps[self.rows], self.all_usual[self.rows]])

    @cached_property
    def _codes(self) -> dict[str, Ints]:
        return {column.name: column.codes[self.rows] for column in self.columns}

    @cached_property
    def _values(self) -> dict[str, Floats]:
        return {column.name: column.values[self.rows] for column in self.columns}

    def best(self, ways: list[int]) -> tuple[Box, int]:
        """From each of the likeliest single features, since a corner may show little in any one."""
        everyone = np.arange(len(self.rows))
        starts = [(*self._region(column, everyone, way), column.name, way) for column in self.columns for way in ways]
        starts.sort(key=lambda start: -start[0])
        likely = {name for _, _, name, _ in starts[:MOST_SCREENED]}
        scan = replace(self, columns=[column for column in self.columns if column.name in likely])
        tries = [
            (scan.polished({name: region}, way), way) for _, region, name, way in starts[:CORNER_SPLITTERS] if region
        ]
        return max(tries, key=lambda one: scan._worth(*one), default=({}, ways[0]))

    def polished(self, box: Box, way: int) -> Box:
        """Add, move or drop one feature's part at a time, while that pays."""
        worth = self._worth(box, way)
        for _ in range(3 * MOST_NAMED):
            better = max(self._changes(box, way), key=lambda change: change[0], default=(-inf, box))
            if better[0] <= worth + 1e-6:
                break
            worth, box = better
        return box

    def _changes(self, box: Box, way: int) -> Iterator[tuple[float, Box]]:
        inside = np.flatnonzero(holds(box, self._values, len(self.rows)))
        for column in self.columns:
            rest = {name: region for name, region in box.items() if name != column.name}
            if len(rest) == MOST_NAMED:
                continue
            among = inside if len(rest) == len(box) else np.flatnonzero(holds(rest, self._values, len(self.rows)))
            worth, region = self._region(column, among, way, len(rest))
            if region:
                yield worth - self._price(rest), {**box, column.name: region}
            if rest and len(rest) < len(box):
                yield self._worth(rest, way), rest

    def _worth(self, box: Box, way: int) -> float:
        count, gap, usual = self._summands[:, holds(box, self._values, len(self.rows))].sum(axis=1)
        return float(self._squared(count, way * gap, usual)) * SPOT_GAIN ** -len(box) - self._price(box)

    def _squared(self, count: Floats, gap: Floats, usual: Floats) -> Floats:
        enough = (count >= max(2 * LEAST_ROWS, TRACE * len(self.rows))) & (count <= MOST * len(self.rows))
        return np.where(enough, gap * np.abs(gap) / (np.abs(usual) + 1e-300), -inf)

    def _price(self, box: Box) -> float:
        def cuts(region: Region) -> float:
            return sum(abs(end) < inf for end in (region.low, region.high)) if isinstance(region, Span) else 1

        return sum(self._entry + CUT_PRICE * cuts(region) for region in box.values())

    @property
    def _entry(self) -> float:
        """The price of a feature, which grows with how many there are to choose from."""
        return 2 * log(len(self.columns))

    def _region(self, column: Column, among: Ints, way: int, others: int = 0) -> tuple[float, Region | None]:
        """The best run of a feature's bins among these rows, with its worth beside so many other features."""
        codes = self._codes[column.name][among]
        totals = np.array([np.bincount(codes, part[among], column.blank_bin + 1) for part in self._summands])
        totals[1] *= way
        line = column.axis.on_line
        order = np.arange(column.blank_bin) if line else np.argsort(-totals[1] / (totals[2] + 1e-300), kind="stable")
        running = np.hstack([np.zeros((3, 1)), totals[:, order].cumsum(axis=1)])
        # Levels are in order of their error, so only the first few need be tried.
        sums = running[:, None, :] - running[:, : None if line else 1, None]
        # A run may not cross values at which the error clearly has the other sign.
        walls = np.append(0, np.cumsum(totals[1, order] < -beyond_chance(1) * np.sqrt(totals[2, order])))
        whole = walls == walls[: None if line else 1, None]
        options = []
        for blank in (False, True) if line and totals[0, -1] else (False,):
            worth = self._squared(*(sums + blank * totals[:, -1, None, None])) * SPOT_GAIN ** -(others + 1)
            start, end = np.indices(worth.shape)
            cuts = (start < end) * ((start > 0) * 1 + (end < len(order))) if line else 1
            worth = np.where((start <= end) & whole, worth - CUT_PRICE * cuts - self._entry, -inf)
            first, last = divmod(int(worth.argmax()), worth.shape[1])
            options.append((float(worth[first, last]), first, last, blank))
        best, first, last, blank = max(options)
        if best == -inf:
            return best, None
        if not line:
            chosen = [at for at in order[:last] if totals[0, at]]
            return best, Levels(
                frozenset(at - 1.0 for at in chosen if at != column.blank_bin), column.blank_bin in chosen
            )
        ends = [-inf, *column.cuts.tolist(), inf]
        return best, Span(ends[first], ends[last], blank) if first < last else Span(inf, -inf)


def _outside(region: Region, column: Column) -> list[Region]:
    whole = everything(column)
    if isinstance(region, Levels) and isinstance(whole, Levels):
        return [Levels(whole.codes - region.codes, not region.blank)]
    assert isinstance(region, Span)
    if region.only_blank:
        return [Span(blank=False)]
    sides = [
        side for side in (Span(high=region.low, blank=False), Span(low=region.high, blank=False)) if not side.only_blank
    ]
    return [replace(sides[0], blank=not region.blank), *sides[1:]] if sides else [Span(inf, -inf)]


def _with_round_cuts(box: Box, search: Search) -> Box:
    """Cuts are tuned between groups, so the rest of the rows are put into boxes too."""
    boxes: list[Box] = [box]
    before: Box = {}
    for name, region in box.items():
        boxes += [{**before, name: other} for other in _outside(region, search.columns[name])]
        before[name] = region
    return search.tuned(search.tuned(boxes), rounded=True)[0]
