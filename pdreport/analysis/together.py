"""Each member's curves with its family following, and whether a finding shows in them."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import chain

import numpy as np
import pandas as pd

from pdreport.analysis.examination import Examination
from pdreport.analysis.study import Study
from pdreport.arrays import Floats, mean_row
from pdreport.curves.engine import Engine
from pdreport.features.grids import AS_THEY_ARE
from pdreport.findings.columns import Column
from pdreport.findings.donors import find_donors
from pdreport.findings.statistics import effective_rows, estimate
from pdreport.findings.thresholds import LEAST_ROWS
from pdreport.models.predictor import Failure
from pdreport.progress import Progress
from pdreport.report.effects import Feature
from pdreport.report.values import Estimate
from pdreport.tables.frames import array_of, columns_of, frame_from

_POOL_ROWS, _CELLS = 20_000, 2_000_000
_PREDICTIONS, _FEWEST_ROWS, _MOST_ROWS = 30_000, 100, 500
"""All families share so many predictions, within those numbers of rows."""


def with_together(study: Study, engine: Engine, found: Examination, progress: Progress) -> list[Feature]:
    features = {feature.name: feature for feature in found.features}
    families = [names for names in study.families.values() if features.keys() & {*names}]
    points = sum(len(study.columns[name].axis.grid) for names in families for name in names)
    rows = study.subset(int(np.clip(_PREDICTIONS // max(points, 1), _FEWEST_ROWS, _MOST_ROWS)))
    weights = study.weights[rows]
    tables = chain.from_iterable(tables_along(study, names, features, len(rows)) for names in families)
    for name, ice in answers_to(engine, tables):
        if isinstance(ice, Failure):
            progress.warn(ice.warning(f"{name} with its family"))
            continue
        effects, ice = [], ice.reshape(len(ice), len(rows), -1)
        for index, effect in zip(study.problem.reported, features[name].effects, strict=True):
            effect = replace(
                effect, together=mean_of_all(ice[index], study.predicted[:, index], study.weights).tolist()
            )
            if effect.is_finding:
                alone = found.disagreements[name, effect.output].changes
                joint = ice[index, :, effect.contrast[1]] - ice[index, :, effect.contrast[0]]
                effect = replace(effect, kept_together=_kept(alone[rows], joint, weights))
            effects.append(effect)
        features[name] = replace(features[name], effects=effects, tied=study.tied[name])
    return [*features.values()]


def mean_of_all(curves: Floats, predicted: Floats, weights: Floats) -> Floats:
    """From the curves of the first rows, allowing for how far those rows' predictions happen to lie from all rows'."""
    few, own = weights[: len(curves)], predicted[: len(curves)]
    own = own - (mean := np.average(own, weights=few))
    slopes = (few * own) @ curves / (few @ own**2 + 1e-12 * few.sum() * mean**2 + 1e-300)
    curve: Floats = mean_row(curves, few) + slopes * (np.average(predicted, weights=weights) - mean)
    return curve.clip(curves.min(), curves.max())


def tables_along(
    study: Study, family: list[str], wanted: Collection[str], rows: int
) -> Iterator[tuple[str, pd.DataFrame]]:
    """For each wanted member, every row at every point. The analysed rows are the first of the pool."""
    axes = {name: study.columns[name].axis for name in family}
    pool = study.problem.X[[column for axis in axes.values() for column in axis.columns]]
    pool = pool.take(np.flatnonzero(study.table_weights)[:_POOL_ROWS])
    columns = {name: Column(axis, axis.encode(pool), np.ones(len(pool))) for name, axis in axes.items()}
    for name in (name for name in family if name in wanted):
        donors = find_donors(columns[name], [columns[other] for other in family if other != name], rows)
        row, point = np.indices(donors.shape).reshape(2, -1)
        arrays = {column: values.take(row) for column, values in zip(study.X, columns_of(study.X), strict=True)}
        arrays |= {column: array_of(cells).take(donors.ravel()) for column, cells in pool.items()}
        arrays |= {column: values.take(point) for column, values in axes[name].sweep.arrays.items()}
        yield name, frame_from([*arrays.values()], [*arrays])


def answers_to(engine: Engine, tables: Iterator[tuple[str, pd.DataFrame]]) -> Iterator[tuple[str, Floats | Failure]]:
    """Several tables share a call, unless the model fails on one of them."""
    for first in tables:
        batch = dict([first])
        while sum(table.size for table in batch.values()) < _CELLS and (more := next(tables, None)):
            batch.update([more])
        (answers,) = engine.curves(pd.concat(batch.values(), ignore_index=True), [AS_THEY_ARE])
        if isinstance(answers, Failure):
            yield from ((name, next(engine.curves(table, [AS_THEY_ARE]))) for name, table in batch.items())
        else:
            yield from zip(batch, np.split(answers, np.cumsum([*map(len, batch.values())])[:-1], axis=1), strict=True)


def _kept(alone: Floats, joint: Floats, weights: Floats) -> Estimate | None:
    """The slope of rows' changes with the family on their changes alone."""
    alone, joint = (each - np.average(each, weights=weights) for each in (alone, joint))
    if not (variance := np.average(alone**2, weights=weights)) > 0 or effective_rows(weights * alone**2) < LEAST_ROWS:
        return None
    slope = np.average(alone * joint, weights=weights) / variance
    return estimate(slope + alone * (joint - slope * alone) / variance, weights)
