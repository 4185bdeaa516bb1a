"""Whether the model reacts to values that the table lacks, which no curve can show."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pdreport.analysis.study import Study
from pdreport.arrays import Floats
from pdreport.curves.engine import Engine
from pdreport.features.grids import Axis, Sweep
from pdreport.findings.thresholds import ROUNDING
from pdreport.models.predictor import Failure
from pdreport.models.problem import Problem
from pdreport.report.effects import Skipped

_ROWS = 300
_STEPS = 2.0 ** np.arange(-8, 32)
"""From a column's ends outwards, so that a split or a slope of any scale is met."""


def reactions_elsewhere(study: Study, engine: Engine, axes: Sequence[Axis], *, far: bool) -> Iterator[Floats | None]:
    """For each feature, (outputs,): the most that such a value moves a row. None if none could be tried.

    They are the levels that the model knows, and with `far` also numbers beyond the table's.
    """
    rows = study.subset(_ROWS)
    X, own = study.X.take(rows), study.predicted[rows].T[:, :, None]
    for axis in axes:
        tried = _absent(study.problem, axis, far)
        curves = engine.curves(X, [Sweep(values) for values in tried or () if len(values)])
        moves = [np.abs(ice - own).max(axis=(1, 2)) for ice in curves if not isinstance(ice, Failure)]
        nothing_else = tried is not None and not any(map(len, tried))
        yield np.max([np.zeros(len(own)), *moves], axis=0) if moves or nothing_else else None


def _absent(problem: Problem, axis: Axis, far: bool) -> list[pd.DataFrame] | None:
    """In parts, since a model may take large numbers and refuse negative ones."""
    real = problem.X[axis.columns]
    if axis.one_hot:
        ones = pd.DataFrame(np.eye(real.shape[1]), columns=real.columns).astype(real.dtypes)
        return [ones[~real.any().to_numpy()].reset_index(drop=True)]
    column, known = real[axis.name], problem.levels.get(axis.name)
    parts: list[Any]
    if known is not None or isinstance(column.dtype, pd.CategoricalDtype) or column.dtype.kind == "b":
        levels = getattr(column.dtype, "categories", [False, True]) if known is None else known
        parts = [pd.Index(levels).difference(column.dropna().unique(), sort=False)]
    elif column.dtype.kind in "iuf" and far:
        low, high = np.nan_to_num([column.min(), column.max()])
        limits = np.finfo(column.dtype) if column.dtype.kind == "f" else np.iinfo(column.dtype)
        parts = [np.clip(part, limits.min, limits.max) for part in (np.append(high + _STEPS, 0), low - _STEPS)]
    elif column.dtype.kind in "Mm" and far and column.notna().any():
        days = pd.to_timedelta(_STEPS[_STEPS < 10_000], unit="D").round("s")
        parts = [column.max() + days, column.min() - days]
    else:
        return None
    return [pd.DataFrame({axis.name: pd.Series(part).astype(column.dtype)}).drop_duplicates() for part in parts]


def with_constants(study: Study, engine: Engine) -> list[Skipped]:
    """The inputs without curves. One that never varies in the table may matter, unless the model shows otherwise."""
    axes, least = study.plan.constant, ROUNDING * np.array([output.sd for output in study.outputs])
    reactions = zip(axes, reactions_elsewhere(study, engine, axes, far=True), strict=True)
    matter = {axis.name for axis, moves in reactions if moves is None or (moves > least).any()}
    advice = " The model may react to other values, so give a table that has some."
    return [
        Skipped(one.name, one.reason + advice, may_matter=True) if one.name in matter else one
        for one in study.plan.skipped
    ]
