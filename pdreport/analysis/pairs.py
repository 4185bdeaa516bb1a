"""Two-way PD for the pairs that were asked for and for those that the ICE curves point to."""

from dataclasses import replace

import numpy as np
import pandas as pd

from pdreport.analysis.study import Study
from pdreport.arrays import Floats
from pdreport.curves.engine import Engine
from pdreport.features.grids import Sweep
from pdreport.findings.interactions import Side, Surface, friedman_h, positions, side, unheld_cells
from pdreport.findings.thresholds import FAINT, MOST_TOLD
from pdreport.models.predictor import Failure
from pdreport.progress import Progress
from pdreport.report.effects import Pair

_ROWS, _FEWEST_ROWS, _PREDICTIONS = 200, 50, 150_000
_COUNTED_ROWS = 100_000


def examine_pairs(
    study: Study,
    engine: Engine,
    estimates: dict[tuple[str, str], float],
    progress: Progress,
    told: list[tuple[str, str]],
) -> list[Pair]:
    """The strongest first. A pair that is neither asked for nor `told` of is kept only if it visibly interacts."""
    asked = {frozenset(pair): pair for pair in study.pairs}
    order, likely = list(study.columns), [pair for pair, size in estimates.items() if size >= FAINT]
    needed = {frozenset(pair): (min(pair, key=order.index), max(pair, key=order.index)) for pair in told}
    needed = {key: pair for key, pair in needed.items() if study.shown >= key} | asked
    likely = sorted((pair for pair in likely if study.shown.issuperset(pair)), key=lambda pair: -estimates[pair])
    names = [*needed.values(), *(pair for pair in likely[:MOST_TOLD] if frozenset(pair) not in needed)]
    if not names:
        return []
    spread = {output.name: output.sd for output in study.outputs}
    advance, found = progress.stage("Trying pairs", 1), []
    for pair, made in zip(names, two_way(study, engine, names), strict=True):
        if isinstance(made, Failure):
            progress.warn(made.warning(f"the pair {pair[0]} and {pair[1]}"))
            continue
        strongest = max(made, key=lambda one: one.h / spread[one.output])
        if frozenset(pair) in needed or strongest.h >= FAINT * spread[strongest.output]:
            found.append(replace(strongest, requested=frozenset(pair) in asked))
    advance(1)
    # Outputs with different units can only be compared through their spreads.
    comparable = study.problem.predictor.task != "regression"
    return sorted(found, key=lambda pair: -pair.h / (1 if comparable else spread[pair.output]))


def two_way(study: Study, engine: Engine, names: list[tuple[str, str]]) -> list[list[Pair] | Failure]:
    """For each pair, one for each reported output. Fewer rows are used where a pair has very many cells."""
    sides = [(side(study.columns[first]), side(study.columns[second])) for first, second in names]
    cells = max(len(down.points) * len(across.points) for down, across in sides)
    rows = study.subset(min(_ROWS, max(_PREDICTIONS // cells, _FEWEST_ROWS)))
    surfaces = _surfaces(engine, study.X.take(rows).reset_index(drop=True), sides, study.weights[rows])
    table = study.problem.X.head(_COUNTED_ROWS)
    return [
        surface if isinstance(surface, Failure) else _pairs(study, both, surface, table, len(rows))
        for both, surface in zip(sides, surfaces, strict=True)
    ]


def _pairs(study: Study, sides: tuple[Side, Side], surface: Surface, table: pd.DataFrame, rows: int) -> list[Pair]:
    first, second = columns = [study.columns[one.axis.name] for one in sides]
    both = list(zip(columns, sides, strict=True))
    down, across = (positions(column, one, column.values) for column, one in both)
    h = friedman_h(surface, down, across, study.weights)
    down, across = (positions(column, one, column.axis.encode(table)) for column, one in both)
    empty = unheld_cells(down, across, (len(sides[0].points), len(sides[1].points))).tolist()
    grids = [[one.axis.grid[at] for at in one.points] for one in sides]
    return [
        Pair(
            [first.name, second.name],
            study.outputs[at].name,
            grids,
            surface.joint[at].tolist(),
            empty,
            float(h[at]),
            rows,
            True,
        )
        for at in study.problem.reported
    ]


def _surfaces(
    engine: Engine, X: pd.DataFrame, pairs: list[tuple[Side, Side]], weights: Floats
) -> list[Surface | Failure]:
    sweeps = []
    for first, second in pairs:
        down, across = np.arange(len(first.points)), np.arange(len(second.points))
        both = [first.values(np.repeat(down, len(across))), second.values(np.tile(across, len(down)))]
        sweeps += [Sweep(pd.concat(both, axis=1)), Sweep(first.values(down)), Sweep(second.values(across))]
    means = list(engine.means(X, sweeps, weights))
    return [_surface(*means[start : start + 3]) for start in range(0, len(means), 3)]


def _surface(joint: Floats | Failure, first: Floats | Failure, second: Floats | Failure) -> Surface | Failure:
    if isinstance(joint, Failure):
        return joint
    if isinstance(first, Failure):
        return first
    if isinstance(second, Failure):
        return second
    return Surface(joint.reshape(len(joint), first.shape[1], second.shape[1]), first, second)
