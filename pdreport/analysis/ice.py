"""Bare curves for Python callers, with no findings."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pdreport.analysis.planning import draw_rows, plan_for
from pdreport.analysis.rows import drawing_order
from pdreport.arrays import Floats, Ints
from pdreport.curves.engine import Engine
from pdreport.features.grids import Axis
from pdreport.models.binding.binding import bind_problem
from pdreport.models.binding.dry_run import check_repeatable
from pdreport.models.binding.probes import Trial
from pdreport.models.predictor import Failure
from pdreport.options import Options
from pdreport.progress import Progress


@dataclass(frozen=True, eq=False)
class Curves:
    """One feature's curves."""

    grid: NDArray[Any]
    """(points,): the values that the model received. A blank comes last: NaN among numbers, None among levels."""
    ice: Floats
    """(outputs, rows, points)."""
    outputs: tuple[str, ...]
    rows: Ints
    """(rows,): the position in the table of each curve's row."""
    weights: Floats | None = None

    @cached_property
    def pd(self) -> Floats:
        """(outputs, points): the mean over rows."""
        mean: Floats = np.average(self.ice, axis=1, weights=self.weights)
        return mean


def all_curves(model: Any, X: Any, options: Options) -> dict[str, Curves]:
    """Nothing here is published, so rare levels keep their points."""
    trials: list[Trial] = []
    problem = bind_problem(model, X, None, options, leave_out=options.rows != "all", vet=trials.append)
    unasked = problem.chain.after if options.target_scale is None else ()
    for caution in filter(
        None, [problem.mismatch, *unasked, *(problem.cautions if problem.positions is not None else ())]
    ):
        Progress().warn(caution)
    plan = plan_for(problem, options, None)
    axes = plan.pick(options.features, "features") or plan.axes
    outputs = tuple(problem.predictor.outputs[index] for index in problem.reported)
    picked = slice(None) if outputs == problem.predictor.outputs else [*problem.reported]
    rows: Ints = np.arange(len(problem.X))
    if options.rows != "all":
        rows = np.sort(draw_rows(problem, options, drawing_order(problem, options.seed)))
    table = problem.X if len(rows) == len(problem.X) else problem.X.take(rows).reset_index(drop=True)
    weights = None if problem.weights is None else problem.weights[rows]
    vet = partial(check_repeatable, *trials)
    curves = {}
    with Engine(
        problem.predictor, cores=options.cores, scheduler=options.scheduler, interactive=True, vet=vet
    ) as engine:
        for axis, ice in zip(axes, engine.curves(table, [axis.sweep for axis in axes]), strict=True):
            if isinstance(ice, Failure):
                Progress().warn(ice.warning(axis.name))
            else:
                curves[axis.name] = Curves(_grid(axis), ice[picked], outputs, problem.in_file(rows), weights)
    return curves


def _grid(axis: Axis) -> NDArray[Any]:
    if axis.on_line or (axis.kind == "boolean" and None not in axis.grid):
        return np.asarray(axis.sweep.arrays[axis.name])
    return np.array(axis.grid, dtype=object)
