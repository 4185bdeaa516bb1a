"""The groups that `--group-by` asks for: a column's levels or bands, or those of two columns crossed."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
import pandas as pd

from pdreport.arrays import Floats, Ints
from pdreport.errors import InputError, counted
from pdreport.features.grids import Axis, make_axis
from pdreport.features.privacy import FREE_TEXT, IDENTIFIER, Privacy, withheld
from pdreport.numerals import MISSING, plain_value
from pdreport.options import MIN_LEVEL_ROWS
from pdreport.report.values import POOLED

_MOST_VALUES, _BANDS, _MOST_GROUPS = 12, 4, 120
_MOST_PERIODS, _MOST_STEPS, _STEP, _STEP_ROWS = 24, 2, 0.4, 30
"""A step counts from so many standard deviations, with so many rows on each side."""
_LEEWAY = 0.03
"""The share of the rows that a band's end may pass to be round."""


@dataclass(frozen=True, eq=False)
class Grouping:
    axes: list[Axis]
    parts: list[tuple[str, ...]]
    """For each group, its level of each column."""
    member: Ints
    """(table rows,): -1 for strays, unless they have joined a group."""
    pooled: int
    """How many levels are too rare or too many to name."""
    strays: int
    """How many rows are too few for a group, even together."""

    @property
    def columns(self) -> list[str]:
        return [axis.name for axis in self.axes]

    @property
    def over_time(self) -> bool:
        (axis, *others) = self.axes
        return not others and not axis.secret and axis.sweep.arrays[axis.name].dtype.kind == "M"

    @property
    def name(self) -> str:
        return ":".join(self.columns)

    @cached_property
    def levels(self) -> list[str]:
        return [POOLED if set(parts) == {POOLED} else " and ".join(parts) for parts in self.parts]

    def split(self, rows: Ints) -> list[Ints]:
        """For each group, the positions among these rows of the table that are its own."""
        member = self.member[rows]
        order = np.argsort(member, kind="stable")
        return [*np.split(order, np.searchsorted(member[order], np.arange(len(self.parts))))[1:]]


def make_grouping(
    names: Sequence[str],
    table: pd.DataFrame,
    privacy: Privacy,
    bands: Mapping[str, list[float]],
    predicted: Callable[[], Floats],
    *,
    labelled: bool,
) -> Grouping:
    """Where rows are `labelled`, strays join the smallest group, or the totals would give their labels away.

    `predicted` gives (rows, k) numbers for the first rows, whose steps the bands must not hide.
    """
    axes = [_axis(table[[name]], privacy, name in bands) for name in names]
    each = [_levels(axis, table, bands.get(axis.name), predicted) for axis in axes]
    codes = np.ravel_multi_index([codes for _, codes, _ in each], [len(levels) for levels, _, _ in each])
    counts = np.bincount(codes)
    parts = [
        tuple(
            levels[at]
            for (levels, _, _), at in zip(each, np.unravel_index(code, [len(one[0]) for one in each]), strict=True)
        )
        for code in range(len(counts))
    ]
    named = [
        code
        for code in np.argsort(-counts, kind="stable")
        if counts[code] >= MIN_LEVEL_ROWS and POOLED not in parts[code]
    ]
    named = sorted(named[:_MOST_GROUPS])
    if len(named) < 2:
        raise InputError(
            f"--group-by {':'.join(names)} gives {counted(len(named), 'group')} of {MIN_LEVEL_ROWS} rows or more; "
            "expected at least two. Choose a column whose values many rows share."
        )
    pool = counts.sum() - counts[named].sum() >= MIN_LEVEL_ROWS
    group = np.full(len(counts), len(named) if pool else -1)
    group[named] = np.arange(len(named))
    pooled = sum(count > 0 and POOLED not in parts[code] for code, count in enumerate(counts)) - len(named)
    kept = [*(parts[code] for code in named), *[(POOLED,) * len(names)] * bool(pool)]
    strays = int(counts[group < 0].sum())
    if strays and labelled:
        group[group < 0] = smallest = int(counts[named].argmin())
        kept[smallest] = (*kept[smallest][:-1], f"{kept[smallest][-1]} or other")
    return Grouping(axes, kept, group[codes], int(pooled) + sum(off for _, _, off in each), strays)


def _axis(table: pd.DataFrame, privacy: Privacy, banded: bool) -> Axis:
    ((name, column),) = table.items()
    if banded and column.dtype.kind not in "iuf":
        raise InputError(f"The config gives bands for {name!r}, which holds no numbers to cut. Remove them.")
    as_levels, exact = (
        column.nunique() <= _MOST_VALUES and not (banded or column.isin([np.inf, -np.inf]).any()),
        banded or name in privacy.publish,
    )
    axis = make_axis(column, _MOST_GROUPS, as_levels=as_levels, least_rows=MIN_LEVEL_ROWS, exact=exact)
    reason = privacy.reason(axis, table)
    if reason in (IDENTIFIER, FREE_TEXT):
        raise InputError(
            f"--group-by names {name!r}, which looks like an identifier or free text. Choose a column of a few groups, "
            "or add it to --withhold for numbered groups, or to --publish for its values."
        )
    return withheld(axis, table, reason) if reason and axis.grid else axis


def _levels(
    axis: Axis, table: pd.DataFrame, bands: list[float] | None, predicted: Callable[[], Floats]
) -> tuple[list[str], Ints, int]:
    """Their names, each row's, and how many are off the grid."""
    values = axis.encode(table)
    if axis.kind == "date" and not axis.secret and (periods := _periods(table[axis.name])):
        names, codes = periods
    elif axis.on_line:
        cuts = axis.encode(pd.DataFrame({axis.name: bands})) if bands else _default_cuts(axis, values, predicted())
        cuts = np.unique([*map(axis.lattice.down, cuts)]) if axis.lattice and not axis.secret else cuts
        texts = ["percentile " * bool(axis.secret) + plain_value(axis.decode(cut)) for cut in cuts]
        over, codes = "after" if axis.kind == "date" else "over", np.searchsorted(cuts, values)
        names = [f"up to {texts[0]}", *(f"{over} {a}, up to {b}" for a, b in pairwise(texts)), f"{over} {texts[-1]}"]
        for band in range(len(names)) if not (axis.secret or axis.lattice) else ():
            if (
                len(own := values[(codes == band) & ~np.isnan(values)])
                and np.isfinite(own[0])
                and (own == own[0]).all()
            ):
                names[band] = plain_value(axis.decode(own[0]))
    else:
        names = [*(plain_value(level) for level in axis.grid if level is not None), POOLED]
        codes = np.where(values >= 0, values, len(names) - 1).astype(int)
    return [*names, MISSING], np.where(np.isnan(values), len(names), codes), axis.rare_levels + axis.more_levels


def _periods(dates: pd.Series) -> tuple[list[str], Ints] | None:
    """Months, or else quarters or years, whichever are few enough to read and have rows enough to judge."""
    for unit, form in (("M", "%Y-%m"), ("Q", "%Y Q%q"), ("Y", "%Y")):
        codes, periods = pd.factorize(dates.dt.tz_localize(None).dt.to_period(unit), sort=True)
        if len(periods) <= min(_MOST_PERIODS, max(len(dates) // _STEP_ROWS, _BANDS)):
            return (list(periods.strftime(form)), codes) if len(periods) > 1 else None
    return None


def _default_cuts(axis: Axis, values: Floats, predicted: Floats) -> Floats:
    """Near the quartiles, and at any step in the predictions that a band would hide."""
    cuts, known = _round_quartiles(axis, values[np.isfinite(values)]), np.isfinite(values[: len(predicted)])
    if not len(predicted):
        return cuts
    order = np.argsort(values[: len(predicted)][known], kind="stable")
    x, scores = values[: len(predicted)][known][order], (predicted / (predicted.std(axis=0) + 1e-300))[known][order]
    for _ in range(_MOST_STEPS):
        edges = [0, *np.searchsorted(x, cuts, "right"), len(x)]
        found = [(*_step(x[a:b], y[a:b]), a) for a, b in pairwise(edges) for y in scores.T if b - a > _STEP_ROWS]
        size, before, start = max(found, default=(0, 0, 0))
        if not size:
            break
        at = start + before
        cut = axis.round_within(x[[at - 1]], np.nextafter(x[[at]], -np.inf), x[[at - 1]])
        # It takes the place of a cut so near that the band between would be too small to judge.
        cuts = np.union1d(cuts[np.abs(np.searchsorted(x, cuts, "right") - at) >= _STEP_ROWS], cut)
    return cuts


def _step(x: Floats, y: Floats) -> tuple[float, int]:
    """For rows in order: what their one best cut explains, and the rows before it. 0 unless it is a clear step."""
    y, before, place = y - y.mean(), np.arange(1, len(y)), np.arange(len(y)) - (len(y) - 1) / 2
    gaps = np.cumsum(y)[:-1] * len(y) / (before * (len(y) - before))
    possible = (x[1:] > x[:-1]) & (np.minimum(before, len(y) - before) >= _STEP_ROWS // 3)
    gains = gaps**2 * before * (len(y) - before) / len(y) * possible
    best = int(gains.argmax())
    clear = gains[best] > max((place @ y) ** 2 / (place @ place), 25 * y.var()) and abs(gaps[best]) > _STEP
    return float(gains[best]) * clear, best + 1


def _round_quartiles(axis: Axis, values: Floats) -> Floats:
    shares = np.arange(1, _BANDS) / _BANDS + np.array([[-_LEEWAY], [_LEEWAY], [0]])
    low, high, near = np.quantile(values, shares, method="lower")
    # Up to the next value, so that a cut need not be any row's own.
    above = np.array([values[values > end].min(initial=np.inf) for end in high])
    high = np.where(np.isfinite(above), np.nextafter(above, -np.inf), high)
    return np.unique(axis.round_within(low, high, near))
