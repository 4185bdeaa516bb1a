"""A group of rows as a box: a range or a set of levels for each feature that it depends on."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from math import inf
from typing import Literal, TypeAlias

import numpy as np

from pdreport.arrays import Bools, Floats, Ints, digits
from pdreport.features.grids import OTHER
from pdreport.findings.columns import Column
from pdreport.options import MIN_LEVEL_ROWS
from pdreport.report.values import Condition


@dataclass(frozen=True)
class Span:
    """Numbers with low < x <= high. It holds no number when low is not below high."""

    low: float = -inf
    high: float = inf
    blank: bool = True

    @property
    def only_blank(self) -> bool:
        return self.low >= self.high

    def holds(self, values: Floats) -> Bools:
        inside = values <= self.high
        if self.low > -inf or self.only_blank:
            inside &= values > self.low
        return inside | np.isnan(values) if self.blank else inside


@dataclass(frozen=True)
class Levels:
    codes: frozenset[float]
    blank: bool = True

    def holds(self, values: Floats) -> Bools:
        return np.where(np.isnan(values), self.blank, np.isin(values, list(self.codes)))


Region: TypeAlias = Span | Levels
Box: TypeAlias = dict[str, Region]


def everything(column: Column) -> Region:
    if column.axis.on_line:
        return Span()
    return Levels(frozenset([OTHER, *map(float, range(column.present))]))


def holds(box: Box, values: Mapping[str, Floats], rows: int) -> Bools:
    inside = np.ones(rows, dtype=bool)
    for name, region in box.items():
        inside &= region.holds(values[name])
    return inside


def membership(boxes: list[Box], values: Mapping[str, Floats], rows: int) -> Ints:
    """(rows,): the box of each row."""
    member: Ints = np.argmax([holds(box, values, rows) for box in boxes], axis=0)
    return member


def sorted_boxes(boxes: list[Box]) -> list[Box]:
    """From low to high on each feature in turn, so that bands read in order."""
    names = list(dict.fromkeys(name for box in boxes for name in box))

    def start(region: Region | None) -> float:
        if isinstance(region, Levels):
            return min(region.codes - {OTHER}, default=inf)
        return region.low if region else -inf

    return sorted(boxes, key=lambda box: [start(box.get(name)) for name in names])


def join(first: Box, second: Box, columns: Mapping[str, Column]) -> tuple[Box, str] | None:
    """The one box that is exactly both, with the feature that parted them, if there is such a box."""
    differing = [name for name in {**first, **second} if first.get(name) != second.get(name)]
    if len(differing) != 1:
        return None
    (name,) = differing
    region = _union(first[name], second[name])
    if region is None:
        return None
    joined = {**first, name: region}
    if region == everything(columns[name]):
        del joined[name]
    return joined, name


def _union(first: Region, second: Region) -> Region | None:
    blank = first.blank or second.blank
    if isinstance(first, Levels) and isinstance(second, Levels):
        return Levels(first.codes | second.codes, blank)
    assert isinstance(first, Span) and isinstance(second, Span)
    if first.only_blank or second.only_blank:
        return replace(second if first.only_blank else first, blank=True)
    if first.high == second.low or second.high == first.low:
        return Span(min(first.low, second.low), max(first.high, second.high), blank)
    return None


def conditions(box: Box, columns: Mapping[str, Column]) -> list[Condition]:
    """The box in the data's own terms."""
    return [condition for name, region in box.items() for condition in _conditions(region, columns[name])]


def _conditions(region: Region, column: Column) -> list[Condition]:
    axis, name = column.axis, column.name
    blank = region.blank and column.has_blanks
    if isinstance(region, Levels):
        levels = list(enumerate(axis.grid[: column.present]))
        # Levels that are off the grid cannot be named, so their group says what it is not.
        if OTHER in region.codes and (axis.rare_levels or axis.more_levels):
            return [Condition(name, "not in", [value for code, value in levels if code not in region.codes], blank)]
        return [Condition(name, "in", [value for code, value in levels if code in region.codes], blank)]
    if region.only_blank:
        return [Condition(name, "in", [], True)]
    sides: dict[Literal[">", "<="], float] = {">": region.low, "<=": region.high}
    ends = [
        Condition(name, op, axis.decode(axis.lattice.down(cut) if axis.lattice else cut), blank, edge_of(column, cut))
        for op, cut in sides.items()
        if abs(cut) < inf
    ]
    return ends or [Condition(name, "not in", [], blank)]


def edge_of(column: Column, cut: float) -> float | None:
    """The next value above a cut, if it is rounder and not one row's own: "under 1" for "up to 0.99"."""
    above = column.values[column.values > cut]
    if column.axis.kind != "numeric" or column.axis.lattice or not len(above):
        return None
    edge = float(above.min())
    return edge if digits(edge) < digits(cut) and (above == edge).sum() >= MIN_LEVEL_ROWS else None
