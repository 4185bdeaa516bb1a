"""Holding the model, and each finding, against the labels of every row in the table."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd

from pdreport.analysis.examination import Examination
from pdreport.analysis.study import Study
from pdreport.arrays import Bools, Floats, Ints
from pdreport.features.grids import make_axis
from pdreport.findings.boxes import Box, membership
from pdreport.findings.metrics import Scored, error_without, group_specific_part
from pdreport.numerals import plain_value
from pdreport.options import MIN_LEVEL_ROWS
from pdreport.report.schema import Effect, Evaluation, Feature, Slice

_MOST_VALUES, _BANDS = 12, 4


def evaluate(study: Study, found: Examination) -> tuple[list[Feature], Evaluation | None]:
    """The features with evidence added to their findings, and the metrics. Without labels there are none."""
    problem = study.problem
    if problem.truth is None:
        return found.features, None
    weights = np.ones(len(problem.X)) if problem.weights is None else problem.weights
    labelled = np.isfinite(problem.truth).all(axis=1) & (weights > 0)
    if labelled.sum() < MIN_LEVEL_ROWS:
        return found.features, None
    predictor = problem.predictor
    exposure = np.ones(len(problem.X)) if problem.exposure is None else problem.exposure
    task = "ranking" if problem.ranks else "quantiles" if problem.quantiles else predictor.task
    predicted = study.predict(problem.X) * exposure[:, None]
    scored = Scored(task, predictor.outputs, predicted, problem.truth, weights, problem.quantiles, problem.queries)
    scored = scored.where(labelled)

    def with_evidence(name: str, effect: Effect) -> Effect:
        if not effect.is_finding:
            return effect
        member = place_rows(study, found.boxes[name, effect.output])[labelled]
        column, output = study.columns[name], predictor.outputs.index(effect.output)
        part = group_specific_part(effect, column, column.axis.encode(problem.X)[labelled], member) * exposure[labelled]
        groups = [replace(g, metrics=scored.where(member == at).metrics()) for at, g in enumerate(effect.subgroups)]
        return replace(effect, subgroups=groups, evidence=error_without(part, scored, output))

    evaluation = Evaluation(
        rows=int(labelled.sum()),
        held_out=study.options.held_out,
        worse_than_constant=scored.worse_than_constant(),
        metrics=scored.metrics(),
        calibration=[scored.calibration(at) for at in problem.reported if scored.predicts_mean],
        slices=[
            Slice(name, level, int(rows.sum()), scored.where(rows).metrics())
            for name, column in problem.group_by.items()
            for level, rows in _levels(column[labelled].rename(name))
            if rows.sum() >= MIN_LEVEL_ROWS
        ],
    )
    features = [replace(f, effects=[with_evidence(f.name, effect) for effect in f.effects]) for f in found.features]
    return features, evaluation


def place_rows(study: Study, boxes: list[Box]) -> Ints:
    """The subgroup of every row in the table, analysed or not."""
    X = study.problem.X
    values = {name: study.columns[name].axis.encode(X) for name in {name for box in boxes for name in box}}
    return membership(boxes, values, len(X))


def _levels(column: pd.Series) -> Iterator[tuple[str, Bools]]:
    """A `--group-by` column's levels, or its quarters if it has many numbers. Rare levels are pooled."""
    axis = make_axis(column, _MOST_VALUES, as_levels=column.nunique() <= _MOST_VALUES, least_rows=MIN_LEVEL_ROWS)
    values: Floats = axis.encode(column.to_frame())
    if axis.on_line:
        cuts = np.unique(np.nanquantile(values, np.arange(1, _BANDS) / _BANDS, method="lower"))
        texts = [plain_value(axis.decode(cut)) for cut in cuts]
        names = [
            f"up to {texts[0]}",
            *(f"over {a}, up to {b}" for a, b in pairwise(texts)),
        ]
        for band, name in enumerate([*names, f"over {texts[-1]}"]):
            yield name, (np.searchsorted(cuts, values) == band) & ~np.isnan(values)
    else:
        yield from ((plain_value(level), values == at) for at, level in enumerate(axis.grid) if level is not None)
        yield "(other levels)", values < 0
    yield plain_value(None), np.isnan(values)
