"""Trying each expectation of a curve on every row, over the whole range of real values."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from pdreport.analysis.absent import reactions_elsewhere
from pdreport.analysis.study import Study
from pdreport.analysis.sweeps import Sweeps
from pdreport.arrays import Floats, Ints, mean_row
from pdreport.curves.engine import Engine
from pdreport.errors import InputError
from pdreport.features.grids import Axis, Sweep, numbers_of
from pdreport.findings.expectations import breaker_groups, worst_stretches
from pdreport.findings.thresholds import MOST_SPLITTERS, ROUNDING
from pdreport.models.predictor import Failure
from pdreport.options import MIN_LEVEL_ROWS
from pdreport.progress import Progress
from pdreport.report.measures import Check, Expectation
from pdreport.report.values import Value

_BY_RANK, _BY_VALUE, _IN_A_TAIL, _MOST_LEVELS = 100, 60, 20, 1000
_CHUNK_PREDICTIONS, _DRAWN_ROWS = 4_000_000, 1000


@dataclass(frozen=True)
class Breaches:
    """A check, and the private facts behind it."""

    check: Check
    rows: Ints
    """Of the table."""
    moves: Floats
    """How far each breaks the rule."""
    ends: tuple[list[object], list[object]]
    """The real values from and to which it does."""


def try_expectations(study: Study, engine: Engine, sweeps: Sweeps, progress: Progress) -> Iterator[Breaches]:
    for expectation in (one for one in study.expectations if not one.measure):
        trial = _Trial(study, engine, expectation)
        found = trial.stretches(progress)
        for slot, index in enumerate(study.problem.reported):
            if expectation.output in (None, study.outputs[index].name):
                others = sorted(sweeps.spreads, key=lambda name: (-sweeps.spreads[name][slot].movement, name))
                yield trial.breaches(index, found[slot], [name for name in others if name != expectation.feature])


def unseen_outputs(study: Study, expectation: Expectation) -> str | None:
    """Why an expectation of every output cannot be checked, if it cannot."""
    if expectation.output is None and len(study.problem.reported) < len(study.outputs):
        return "--class leaves some outputs out. Remove it, or set the expectation's output"
    return None


def _whole_range(axis: Axis, X: pd.DataFrame) -> pd.DataFrame:
    """The grid and many more real values, with the lowest and the highest. They are in order, with a blank last."""
    real = X[axis.columns]
    if axis.on_line:
        numbers = numbers_of(real[axis.name])
        rows = np.flatnonzero(np.isfinite(numbers))
        rows = rows[np.argsort(numbers[rows], kind="stable")]
        distinct, first = np.unique(numbers[rows], return_index=True)
        tail = np.geomspace(1, len(distinct) / 50 + 1, _IN_A_TAIL).astype(int) - 1
        even = np.searchsorted(distinct, np.linspace(distinct[0], distinct[-1], _BY_VALUE)).clip(max=len(distinct) - 1)
        real = real.iloc[
            rows[first[np.r_[tail, -1 - tail, even, np.linspace(0, len(distinct) - 1, _BY_RANK).astype(int)]]]
        ]
    values = pd.concat([axis.sweep.values, real.drop_duplicates().head(_MOST_LEVELS + 1)]).drop_duplicates()
    return values if axis.kind == "categorical" else values.sort_values(axis.columns)


@dataclass(frozen=True)
class _Trial:
    study: Study
    engine: Engine
    expectation: Expectation

    @property
    def _axis(self) -> Axis:
        return self.study.columns[self.expectation.feature].axis

    @cached_property
    def _values(self) -> pd.DataFrame:
        values = _whole_range(self._axis, self.study.problem.X)
        if self.expectation.rule != "no-effect":
            values = values[~values.isin(self.study.problem.special.get(self._axis.name, [])).any(axis=1)].dropna()
        return values.reset_index(drop=True)

    @cached_property
    def _rows(self) -> Ints:
        """All that have any weight. The analysed ones come first."""
        return np.flatnonzero(self.study.table_weights)

    def _curves(self, rows: Ints) -> Floats:
        X = self.study.problem.X.take(rows).reset_index(drop=True)
        (ice,) = self.engine.curves(X, [Sweep(self._values)], of_rows=len(self._rows))
        if isinstance(ice, Failure):
            raise InputError(
                f"The expectation for {self._axis.name!r} cannot be tried. {ice.reason} {ice.detail} "
                "The model must accept any row with one value changed to that of another row."
            )
        return ice

    def stretches(self, progress: Progress) -> Floats:
        """(reported outputs, 3, rows), as `worst_stretches` gives them."""
        step = max(_CHUNK_PREDICTIONS // (len(self._values) * len(self.study.outputs)), 1)
        advance, parts = progress.stage("Trying an expectation on every row", len(self._rows)), []
        for start in range(0, len(self._rows), step):
            ice = self._curves(self._rows[start : start + step])
            parts.append([worst_stretches(self.expectation.rule, ice[index]) for index in self.study.problem.reported])
            advance(ice.shape[1])
        return np.concatenate(parts, axis=2)

    def breaches(self, index: int, stretches: Floats, others: list[str]) -> Breaches:
        study, axis, values = self.study, self._axis, self._values
        worst, (start, end), weights = stretches[0], stretches[1:].astype(int), study.table_weights[self._rows]
        least = self.expectation.tolerance + ROUNDING * study.outputs[index].sd
        broken = worst > least
        analysed, splitters = broken[: len(study.rows)], [study.columns[name] for name in others[:MOST_SPLITTERS]]
        check = Check(
            expectation=self.expectation,
            output=study.outputs[index].name,
            rows=int(broken.sum()),
            share=float(np.average(broken, weights=weights)),
            worst=float((worst * broken).max()),
            where=breaker_groups(analysed, study.weights, splitters) if splitters and 0 < analysed.mean() < 1 else [],
            traits=study.profiler.traits(analysed, {axis.name}),
            unchecked=unseen_outputs(study, self.expectation) or self._unseen_values(index, least),
        )
        shown, drawn = _publishable(axis, axis.encode(values)), study.rows[:_DRAWN_ROWS]
        if broken.any():
            spans = np.bincount((start * len(values) + end)[broken], (weights * worst)[broken])
            first, last = divmod(int(spans.argmax()), len(values))
            # Rows that break it elsewhere, or the other way, would flatten the curve there.
            elsewhere = (start != first) | (end != last)
            rows = self._rows[np.r_[np.flatnonzero(broken & ~elsewhere), np.flatnonzero(broken & elsewhere)]]
            rises = np.diff(self._curves(rows := rows[:_DRAWN_ROWS])[index][:, [first, last]])[:, 0]
            there = rows[np.sign(rises[0]) * rises > least]
            check = replace(check, stretch=[shown[first], shown[last]], of_breakers=len(there) >= MIN_LEVEL_ROWS)
            drawn = there if check.of_breakers else drawn
        mean = mean_row(self._curves(drawn)[index], study.table_weights[drawn])
        curve = {value: height for value, height in zip(shown, mean.tolist(), strict=True) if value is not None}
        if axis.on_line and len(curve) > 1:
            check = replace(check, tried=[*curve], curve=[*curve.values()])
        real = values.astype(float).idxmax(axis=1).where(values.any(axis=1)) if axis.one_hot else values.iloc[:, 0]
        ends = real.take(start[broken]).tolist(), real.take(end[broken]).tolist()
        return Breaches(check, self._rows[broken], worst[broken], ends)

    def _unseen_values(self, index: int, least: float) -> str | None:
        if not self._axis.on_line and len(self._values) > _MOST_LEVELS:
            return f"it has over {_MOST_LEVELS:,} levels, which is too many to try. Check parts of the table in turn"
        if self.expectation.rule == "no-effect":
            # A tolerance is meant for real values, and any slope exceeds it far enough away.
            (moves,) = reactions_elsewhere(self.study, self.engine, [self._axis], far=not self.expectation.tolerance)
            if moves is not None and moves[index] > least:
                return "the model reacts to a value that the table lacks. Add rows that have it"
        return None


def _publishable(axis: Axis, places: Floats) -> list[Value]:
    """Off the grid a value may be one row's own, so it is rounded, and a level goes unnamed."""
    if not axis.on_line:
        return [axis.grid[int(place)] if place >= 0 else None for place in places]
    line = places[np.isfinite(places)]
    room = np.minimum(np.ptp(line) / 100, np.inf if axis.kind == "date" else np.abs(line) / 40)
    rounded = np.where(np.isin(line, axis.points), line, axis.round_within(line - room, line + room, line))
    return [*map(axis.decode, np.maximum.accumulate(rounded).tolist()), *[None] * (len(places) - len(line))]
