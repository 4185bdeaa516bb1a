"""Trying each expectation of a curve over the whole range of real values, which the grid's ends leave out."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from pdreport.analysis.study import Study
from pdreport.analysis.sweeps import Sweeps
from pdreport.arrays import Floats, Ints
from pdreport.curves.engine import Engine
from pdreport.errors import InputError
from pdreport.features.grids import Axis, Sweep, numbers_of
from pdreport.findings.expectations import breaker_groups, worst_stretches
from pdreport.findings.thresholds import MOST_SPLITTERS, ROUNDING
from pdreport.models.predictor import Failure
from pdreport.options import MIN_LEVEL_ROWS
from pdreport.report.measures import Check, Expectation
from pdreport.report.values import Value

_BY_RANK, _BY_VALUE, _IN_A_TAIL, _MOST_LEVELS = 100, 60, 20, 300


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


def try_expectations(study: Study, engine: Engine, sweeps: Sweeps) -> Iterator[Breaches]:
    for expectation in (one for one in study.expectations if not one.measure):
        axis = study.columns[expectation.feature].axis
        values = _whole_range(axis, study.problem.X)
        if expectation.rule != "no-effect":
            values = values.dropna()
        (ice,) = engine.curves(study.X, [Sweep(values.reset_index(drop=True))])
        if isinstance(ice, Failure):
            raise InputError(
                f"The expectation for {axis.name!r} cannot be tried. {ice.reason} {ice.detail} "
                "The model must accept any row with one value changed to that of another row."
            )
        for slot, index in enumerate(study.problem.reported):
            if expectation.output in (None, study.outputs[index].name):
                others = sorted(sweeps.spreads, key=lambda name: (-sweeps.spreads[name][slot].movement, name))
                yield _tried(
                    study, expectation, index, ice[index], values, [name for name in others if name != axis.name]
                )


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
    values = pd.concat([axis.sweep.values, real.drop_duplicates().head(_MOST_LEVELS)]).drop_duplicates()
    return values if axis.kind == "categorical" else values.sort_values(axis.columns)


def _tried(
    study: Study, expectation: Expectation, index: int, ice: Floats, values: pd.DataFrame, others: list[str]
) -> Breaches:
    output, axis, weights = study.outputs[index], study.columns[expectation.feature].axis, study.weights
    worst, start, end = worst_stretches(expectation.rule, ice)
    broken = worst > expectation.tolerance + ROUNDING * output.sd
    splitters = [study.columns[name] for name in others[:MOST_SPLITTERS]]
    shown = _publishable(axis, axis.encode(values))
    check = Check(
        expectation=expectation,
        output=output.name,
        rows=int(broken.sum()),
        share=float(np.average(broken, weights=weights)),
        worst=float((worst * broken).max()),
        where=breaker_groups(broken, weights, splitters) if splitters and 0 < broken.mean() < 1 else [],
        traits=study.profiler.traits(broken, {axis.name}),
    )
    drawn = np.ones(len(ice), dtype=bool)
    if broken.any():
        stretches = np.bincount((start * ice.shape[1] + end)[broken], (weights * worst)[broken])
        first, last = divmod(int(stretches.argmax()), ice.shape[1])
        # Rows that break it elsewhere, or the other way, would flatten the curve there.
        rises = ice[:, last] - ice[:, first]
        way = np.sign(rises[broken & (start == first) & (end == last)][0])
        there = broken & (way * rises > expectation.tolerance + ROUNDING * output.sd)
        check = replace(check, stretch=[shown[first], shown[last]], of_breakers=bool(there.sum() >= MIN_LEVEL_ROWS))
        drawn = there if check.of_breakers else drawn
    curve = dict(zip(shown, np.average(ice[drawn], axis=0, weights=weights[drawn]).tolist(), strict=True))
    curve.pop(None, None)
    if axis.on_line and len(curve) > 1:
        check = replace(check, tried=[*curve], curve=[*curve.values()])
    real = (
        values.iloc[:, 0].tolist()
        if not axis.one_hot
        else values.astype(float).idxmax(axis=1).where(values.any(axis=1)).tolist()
    )
    return Breaches(
        check, study.rows[broken], worst[broken], ([real[at] for at in start[broken]], [real[at] for at in end[broken]])
    )


def _publishable(axis: Axis, places: Floats) -> list[Value]:
    """Off the grid a value may be one row's own, so it is rounded, and a level goes unnamed."""
    if not axis.on_line:
        return [axis.grid[int(place)] if place >= 0 else None for place in places]
    line = places[np.isfinite(places)]
    room = np.minimum(np.ptp(line) / 100, np.inf if axis.kind == "date" else np.abs(line) / 40)
    rounded = np.where(np.isin(line, axis.points), line, axis.round_within(line - room, line + room, line))
    return [*map(axis.decode, np.maximum.accumulate(rounded).tolist()), *[None] * (len(places) - len(line))]
