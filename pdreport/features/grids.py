"""The values to which one column is set: those that many rows share, or round numbers among the others."""

import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from pdreport.arrays import Floats, Ints, roundest
from pdreport.features.lattice import Lattice, lattice_for
from pdreport.options import MIN_LEVEL_ROWS
from pdreport.report.values import EPOCH, NUMBER_LINE, Kind, Value
from pdreport.tables.frames import array_of, frame_from, is_plain

TAIL = 0.01
"""The share of rows at each end that a numeric grid leaves out."""
MOST_LEVELS = 60
"""How many levels a grid holds, unless `--grid` is larger."""
OTHER = -1.0
"""The code of a level that is not on the grid."""

_ROOM, _MOST_ROOM = 0.4, 0.025
"""How far a value may move to be round, as shares of the way to its nearer neighbour and of the whole grid."""
_ROWS_PER_POINT, _FEW_POINTS = 3, 6
_SHARED = 0.0005
"""A value that this share of the rows hold stays, unless a round one beside it is held by half as many."""
_EPOCH = pd.Timestamp(EPOCH)
_DAY = pd.Timedelta(days=1)


@dataclass(frozen=True)
class Sweep:
    """Set some columns of every row to each line of `values` in turn, and predict.

    A plain feature has one column, a one-hot group several, and a pair the columns of both its features.
    """

    given: pd.DataFrame | dict[str, Any]
    """(points, changed columns), with the names and dtypes of those columns in X. A blank is "missing"."""
    most_checked: int = sys.maxsize
    """On how many of its points a shortcut is held to the model, where they are too many to try each."""

    @cached_property
    def values(self) -> pd.DataFrame:
        given = self.given
        return frame_from(list(given.values()), list(given)) if isinstance(given, dict) else given

    @cached_property
    def arrays(self) -> dict[str, Any]:
        """The same by column."""
        given = self.given
        return given if isinstance(given, dict) else {name: array_of(column) for name, column in given.items()}

    def take(self, points: Ints | list[int]) -> "Sweep":
        return Sweep(self.values.iloc[points].reset_index(drop=True))

    @property
    def points(self) -> int:
        return len(next(iter(self.arrays.values()), [0]))


AS_THEY_ARE = Sweep({})
"""One point, at which no column is changed."""


@dataclass(frozen=True)
class Secret:
    reason: str
    real: list[Value]
    """What each point of the published grid stands for."""
    knots: Floats
    """For a number line, (2, knots): real numbers, and their percentiles."""
    axis: "Axis"
    """The feature in its own terms."""


@dataclass(frozen=True)
class Axis:
    """A feature and its grid."""

    name: str
    kind: Kind
    grid: list[Value]
    points: Floats
    """(points,): the grid as `encode` would give it."""
    sweep: Sweep
    rare_levels: int = 0
    more_levels: int = 0
    secret: "Secret | None" = None
    """Set if the values are withheld. The grid then holds numbered levels, or percentiles."""
    lattice: Lattice | None = None
    """Set if they are long numbers or exact dates, which findings see only rounded."""
    apart: tuple[float, ...] = ()
    """The grid's numbers that stand apart from its line: codes, and an end that most rows hold or that lies far off."""

    @property
    def columns(self) -> list[str]:
        return list(self.sweep.arrays)

    @property
    def one_hot(self) -> bool:
        return self.columns != [self.name]

    @property
    def level_count(self) -> int:
        return len(self.grid) + self.rare_levels + self.more_levels

    @property
    def on_line(self) -> bool:
        return self.kind in NUMBER_LINE

    def encode(self, X: pd.DataFrame) -> Floats:
        """(rows,): numbers as they are, dates in days, levels as grid positions or OTHER, blanks as NaN."""
        if self.one_hot:
            powers = np.arange(1, len(self.columns) + 1)
            on_grid = pd.Index(self.sweep.values.to_numpy(dtype=float) @ powers)
            return np.asarray(on_grid.get_indexer(X[self.columns].to_numpy(dtype=float) @ powers), float)
        column = X[self.name]
        if self.on_line:
            numbers = self.lattice.up(numbers_of(column)) if self.lattice else numbers_of(column)
            return np.interp(numbers, *self.secret.knots) if self.secret else numbers
        codes, levels = pd.factorize(column)
        place = {level: index for index, level in enumerate(self.secret.real if self.secret else self.grid)}
        return np.array([*(place.get(_plain(level), OTHER) for level in levels), np.nan]).take(np.asarray(codes, int))

    def sweep_at(self, places: Floats) -> Sweep:
        """At any places on the number line, as `encode` gives them."""
        if self.secret:
            return self.secret.axis.sweep_at(np.interp(places, *self.secret.knots[::-1]))
        own = self.sweep.arrays[self.name]
        return Sweep({self.name: _moved(own.take(np.zeros(len(places), dtype=int)), places)})

    def round_within(self, low: Floats, high: Floats, near: Floats) -> Floats:
        """The place on the number line that is roundest in the feature's own terms, for each range."""
        return (
            round_dates(low, high, near) if self.kind == "date" else roundest(low, high, near, self.kind == "integer")
        )

    def decode(self, number: float) -> Value:
        """A place on the number line, in the feature's own terms."""
        if self.kind == "date":
            return _plain((_EPOCH + pd.Timedelta(days=number)).round("s"))
        return int(number) if self.kind == "integer" and float(number).is_integer() else float(number)


def make_axis(
    column: pd.Series, size: int, *, as_levels: bool, least_rows: int, exact: bool = True, codes: Sequence[float] = ()
) -> Axis:
    """A grid of up to `size` values, then "missing" if the column has blanks.

    Levels with fewer than `least_rows` rows are left off. Unless `exact`, long numbers and exact dates are rounded.
    """
    dtype = column.dtype
    if as_levels or dtype.kind not in "iufMm":
        return _level_axis(column, max(size, MOST_LEVELS), least_rows)
    numbers = numbers_of(column)
    distinct, ends = _distinct(numbers)
    lattice = None if exact else lattice_for(distinct, np.diff(ends, prepend=0), dates=dtype.kind == "M")
    apart = _standing_apart(distinct, ends, codes) if dtype.kind in "iuf" else distinct[:0]
    lattice = lattice and replace(lattice, kept=(*lattice.kept, *apart[np.isin(apart, codes)].tolist()))
    if lattice:
        numbers, apart = lattice.up(numbers), lattice.up(apart)
    if lattice or len(apart):
        distinct, ends = _distinct(numbers[~np.isin(numbers, apart)])
    places = _spread_points(ends, size)
    if least_rows > 1 and len(places) > max(len(numbers) // _ROWS_PER_POINT, _FEW_POINTS):
        # With a point for nearly every row, there would be no room to round them.
        places = _spread_points(ends, max(len(numbers) // _ROWS_PER_POINT, _FEW_POINTS))
    whole = bool((distinct == np.rint(distinct)).all() and (apart == np.rint(apart)).all())
    chosen = distinct[places]
    rounded = _rounded(distinct, ends, places, whole, dates=dtype.kind == "M")
    rounded = np.unique(lattice.up(rounded)) if lattice else rounded
    if len(apart):
        chosen, rounded = np.union1d(chosen, apart), np.union1d(rounded, apart)
    chosen, blank = chosen[: len(rounded)], np.isnan(numbers).nonzero()[0][:1]
    # Other types, and the sign of a zero, may not survive the trip through float64.
    if dtype == np.float64 and chosen.all():
        points = np.concatenate([rounded, numbers[blank]])
        values = points.copy()
    else:
        rows = np.concatenate([_find(chosen, numbers), blank])
        values = _moved(array_of(column).take(rows), np.concatenate([rounded, numbers[blank]]))
        points = numbers_of(pd.Series(values))
    kind: Kind = "date" if dtype.kind == "M" else "integer" if whole else "numeric"
    return replace(_axis(column, values, kind, points), lattice=lattice, apart=tuple(apart.tolist()))


def _standing_apart(distinct: Floats, ends: Ints, codes: Sequence[float]) -> Floats:
    apart = np.isin(distinct, codes) if codes else np.zeros(len(distinct), dtype=bool)
    if len(distinct) > _FEW_POINTS + 2:
        for end, beside, rows in ((0, 1, ends[0]), (-1, -2, ends[-1] - ends[-2])):
            far = abs(distinct[end] - distinct[beside]) > 0.75 * (distinct[-1] - distinct[0])
            apart[end] |= rows > ends[-1] / 2 or (far and rows >= max(2 * TAIL * ends[-1], MIN_LEVEL_ROWS))
    return distinct[apart]


def _moved(values: Any, places: Floats) -> Any:
    """An array of a column's own type, changed in place where it is not at those places on the number line."""
    numbers, kind = numbers_of(pd.Series(values)), values.dtype.kind
    if len(moved := np.flatnonzero((numbers != places) & (kind in "fMm" or np.isfinite(places)))):
        if kind in "Mm":
            values[moved] += pd.to_timedelta(np.rint((places - numbers)[moved] * 86_400), unit="s").to_numpy()
        elif kind == "f":
            values[moved] = places[moved]
        else:
            limits = np.iinfo(values.dtype.type)
            values[moved] = np.rint(places[moved]).clip(limits.min, limits.max)
    return values


def _distinct(numbers: Floats) -> tuple[Floats, Ints]:
    """The finite values in order, and how many rows are at most each."""
    ordered = numbers[np.isfinite(numbers)]
    ordered.sort()
    last = np.ones(len(ordered), dtype=bool)
    last[:-1] = ordered[:-1] != ordered[1:]
    return ordered[last], last.nonzero()[0] + 1


def _axis(column: pd.Series, values: Any, kind: Kind, points: Floats, rare: int = 0, more: int = 0) -> Axis:
    name = str(column.name)
    listed = values.tolist() if is_plain(values.dtype) else map(_plain, pd.Series(values, dtype=values.dtype).tolist())
    grid = [None if blank else value for value, blank in zip(listed, np.isnan(points).tolist(), strict=True)]
    return Axis(name, kind, grid, points, Sweep({name: values}), rare, more)


def _level_axis(column: pd.Series, size: int, least_rows: int) -> Axis:
    codes, levels = pd.factorize(column)
    counts = np.bincount(codes[codes >= 0], minlength=len(levels))
    named = np.flatnonzero(counts >= least_rows)
    ordered = isinstance(column.dtype, pd.CategoricalDtype) and bool(column.dtype.ordered)
    values = levels.tolist()
    if ordered:
        in_order = sorted(named, key=lambda code: column.dtype.categories.get_loc(values[code]))
    else:
        in_order = sorted(named, key=lambda code: natural_order(values[code]))
    kept = set(sorted(in_order, key=lambda code: -counts[code])[:size])
    chosen = [code for code in in_order if code in kept]
    wanted = [*chosen, *[-1] * bool(codes.min() < 0)]
    rows = np.array([np.argmax(codes == code) for code in wanted], dtype=np.intp)
    points = np.where(codes[rows] < 0, np.nan, np.arange(len(rows)))
    boolean = len(values) <= 2 and all(isinstance(value, bool | np.bool_) for value in values)
    kind: Kind = "boolean" if boolean else "ordered" if ordered else "categorical"
    return _axis(column, array_of(column).take(rows), kind, points, len(levels) - len(named), len(named) - len(chosen))


def natural_order(level: Any) -> tuple[Any, ...]:
    """A sort key for levels of any type, in which "9" comes before "10"."""
    if isinstance(level, int | float | np.number):
        return 0, float(level)
    parts = re.split(r"(\d{1,18})", str(level).casefold())
    return 1, [int(part) if index % 2 else part for index, part in enumerate(parts)], str(level)


def _spread_points(ends: Ints, size: int) -> Ints:
    """Which of the sorted distinct values, with these running counts of rows, are on the grid."""
    total = int(ends[-1]) if len(ends) else 0
    counts = ends.copy()
    counts[1:] -= ends[:-1]
    tail = max(int(total * TAIL), 1 if total >= 20 else 0)
    inside = (ends > tail) & (ends - counts < total - tail)
    if len(counts) <= size:
        inside |= counts >= MIN_LEVEL_ROWS
    candidates = inside.nonzero()[0] if np.count_nonzero(inside) > 1 else np.arange(len(counts))
    if len(candidates) <= size:
        return candidates
    # A common value needs one point however common it is. Capping its count frees the rest for other values.
    capped = counts[candidates].astype(float)
    while capped.max() > 1.001 * (step := capped.sum() / size):
        capped = np.minimum(capped, step)
    middles = capped.cumsum() - capped / 2
    places = np.interp(np.linspace(middles[0], middles[-1], size), middles, np.arange(len(middles), dtype=float))
    return candidates.take(sorted(set(np.rint(places).astype(np.intp).tolist())))


def _rounded(distinct: Floats, ends: Ints, places: Ints, whole: bool, *, dates: bool) -> Floats:
    """The grid's values, each moved to a round number close by, unless it is one that people have."""
    chosen = distinct[places]
    if len(places) < 2:
        return chosen
    total, before = ends[-1], np.concatenate([[0], ends])
    counts = ends[places] - before[places]
    gaps = np.concatenate([[np.inf], np.diff(chosen), [np.inf]])
    room = np.minimum(_ROOM * np.minimum(gaps[:-1], gaps[1:]), _MOST_ROOM * (chosen[-1] - chosen[0]))
    low, high = np.maximum(chosen - room, distinct[0]), np.minimum(chosen + room, distinct[-1])
    if len(distinct) > 5 / TAIL:
        # The ends stay at the edge of the tails, however sparse the values are there.
        edges = distinct[
            np.searchsorted(ends, total * np.array([0.6 * TAIL, 1.4 * TAIL, 1 - 1.4 * TAIL, 1 - 0.6 * TAIL]))
        ]
        low[[0, -1]] = edges[::2].clip(low[[0, -1]], chosen[[0, -1]])
        high[[0, -1]] = edges[1::2].clip(chosen[[0, -1]], high[[0, -1]])
    rounded = (round_dates if dates else partial(roundest, finest=whole))(low, high, chosen)
    there = before[np.searchsorted(distinct, rounded, "right")] - before[np.searchsorted(distinct, rounded)]
    shared = counts >= max(MIN_LEVEL_ROWS, _SHARED * total)
    return np.where(shared & (2 * there < counts), chosen, rounded)


def round_dates(low: Floats, high: Floats, near: Floats) -> Floats:
    """In days: the start of a year, or else of a month, a day, an hour or a minute, in each range."""
    found, second = near, np.timedelta64(1, "s")
    for unit in ("m", "h", "D", "M", "Y"):
        start = np.rint(near * 86_400).astype("datetime64[s]").astype(f"datetime64[{unit}]")
        for edge in (start + 1, start):
            days = (edge - np.datetime64(0, "s")) / second / 86_400
            found = np.where((low <= days) & (days <= high), days, found)
    return found


def _find(chosen: Floats, numbers: Floats) -> Ints:
    """A row for each of the sorted `chosen` values."""
    rows = np.zeros(len(chosen), dtype=int)
    if len(chosen):
        slot = np.searchsorted(chosen[:-1], numbers)
        hits = np.flatnonzero(chosen[slot] == numbers)
        rows[slot[hits]] = hits
    return rows


def numbers_of(column: pd.Series) -> Floats:
    if column.dtype.kind == "M":
        column = column.dt.tz_localize(None) - _EPOCH
    if column.dtype.kind == "m":
        column = column / _DAY
    numbers: Floats = column.to_numpy(dtype=float, na_value=np.nan)
    return numbers


def _plain(value: Any) -> Value:
    if isinstance(value, pd.Timestamp):
        return str(value.tz_localize(None).isoformat().removesuffix("T00:00:00"))
    if isinstance(value, pd.Timedelta):
        return float(value / _DAY)
    value = value.item() if isinstance(value, np.generic) else value
    return value if isinstance(value, str | int | float) else str(value)
