"""Two-way PD for the pairs that were asked for and for those that the ICE curves point to."""

import numpy as np
import pandas as pd

from pdreport.analysis.study import Study
from pdreport.arrays import Floats
from pdreport.curves.engine import Engine
from pdreport.features.grids import Sweep
from pdreport.findings.interactions import Side, Surface, friedman_h, positions, side
from pdreport.findings.support import empty_cells
from pdreport.findings.thresholds import MOST_PAIRS, VISIBLE
from pdreport.models.predictor import Failure
from pdreport.progress import Progress
from pdreport.report.schema import Pair

_ROWS = 200


def examine_pairs(
    study: Study, engine: Engine, estimates: dict[tuple[str, str], float], progress: Progress
) -> list[Pair]:
    """The strongest first. A pair that was not asked for is kept only if it visibly interacts."""
    asked = {frozenset(pair): pair for pair in study.pairs}
    likely = [pair for pair, size in estimates.items() if size >= VISIBLE and frozenset(pair) not in asked]
    likely = [pair for pair in likely if study.shown.issuperset(pair)]
    names = [*asked.values(), *sorted(likely, key=lambda pair: -estimates[pair])[:MOST_PAIRS]]
    if not names:
        return []
    advance = progress.stage("Trying pairs", 1)
    rows = study.subset(_ROWS)
    sides = [(side(study.columns[first]), side(study.columns[second])) for first, second in names]
    surfaces = _two_way(engine, study.X.take(rows).reset_index(drop=True), sides, study.weights[rows])
    found = []
    for pair, (down, across), surface in zip(names, sides, surfaces, strict=True):
        if isinstance(surface, Failure):
            progress.warn(surface.warning(f"the pair {pair[0]} and {pair[1]}"))
            continue
        first, second = study.columns[pair[0]], study.columns[pair[1]]
        h = friedman_h(surface, positions(first, down), positions(second, across), study.weights)
        sizes = h / np.array([output.sd for output in study.outputs])
        index = max(study.problem.reported, key=lambda output: sizes[output])
        if frozenset(pair) in asked or sizes[index] >= VISIBLE:
            found.append(
                Pair(
                    features=[*pair],
                    output=study.outputs[index].name,
                    grids=[[each.axis.grid[at] for at in each.points] for each in (down, across)],
                    pd=surface.joint[index].tolist(),
                    empty=empty_cells(first, second, down.points, across.points).tolist(),
                    h=float(h[index]),
                    rows=len(rows),
                    requested=frozenset(pair) in asked,
                )
            )
    advance(1)
    # Outputs with different units can only be compared through their spreads.
    spread = {output.name: output.sd for output in study.outputs}
    comparable = study.problem.predictor.task != "regression"
    return sorted(found, key=lambda pair: -pair.h / (1 if comparable else spread[pair.output]))


def _two_way(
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
