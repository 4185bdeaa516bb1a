"""Bare curves for Python callers, with no findings."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pdreport.arrays import Floats
from pdreport.engine.engine import Engine
from pdreport.engine.features import plan_features
from pdreport.engine.grids import Axis
from pdreport.engine.sweep import Failure
from pdreport.inputs.prepare import prepare
from pdreport.inputs.trial import Trial, check_repeatable
from pdreport.options import Options
from pdreport.progress import Progress


@dataclass(frozen=True, eq=False)
class Curves:
    grid: NDArray[Any]
    """(points,): the values that the model received. A blank comes last: NaN among numbers, None among levels."""
    ice: Floats
    """(outputs, rows, points)."""
    outputs: tuple[str, ...]
    weights: Floats | None = None

    @cached_property
    def pd(self) -> Floats:
        """(outputs, points): the mean over rows."""
        mean: Floats = np.average(self.ice, axis=1, weights=self.weights)
        return mean


def all_curves(model: Any, X: Any, options: Options) -> dict[str, Curves]:
    """Nothing here is published, so rare levels keep their points."""
    trials: list[Trial] = []
    problem = prepare(model, X, None, options, vet=trials.append)
    plan = plan_features(problem, options.grid, least_rows=1)
    axes = plan.pick(options.features, "features") or plan.axes
    outputs = tuple(problem.predictor.outputs[index] for index in problem.reported)
    picked = slice(None) if outputs == problem.predictor.outputs else [*problem.reported]
    curves = {}
    with Engine(
        problem.predictor,
        problem.X,
        cores=options.cores,
        scheduler=options.scheduler,
        streaming=False,
        vet=partial(check_repeatable, *trials),
    ) as engine:
        for axis, ice in zip(axes, engine.curves([axis.sweep for axis in axes]), strict=True):
            if isinstance(ice, Failure):
                Progress().warn(ice.warning(axis.name))
            else:
                curves[axis.name] = Curves(_grid(axis), ice[picked], outputs, problem.weights)
    return curves


def _grid(axis: Axis) -> NDArray[Any]:
    if axis.on_line or (axis.kind == "boolean" and None not in axis.grid):
        return np.asarray(axis.sweep.arrays[axis.name])
    return np.array(axis.grid, dtype=object)
