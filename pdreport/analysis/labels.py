"""The rows of the table that have labels, with the model's predictions for them."""

from dataclasses import dataclass

import numpy as np

from pdreport.analysis.study import Study
from pdreport.arrays import Bools, Floats
from pdreport.findings.metrics import Scored
from pdreport.options import MIN_LEVEL_ROWS


@dataclass(frozen=True)
class Labels:
    rows: Bools
    """Which rows of the table have a label and some weight. The other fields are of those alone."""
    scored: Scored
    exposure: Floats
    """What each prediction in `scored` has been multiplied by."""


def read_labels(study: Study) -> Labels | None:
    problem, predictor = study.problem, study.problem.predictor
    if problem.truth is None:
        return None
    weights = np.ones(len(problem.X)) if problem.weights is None else problem.weights
    rows = np.isfinite(problem.truth).all(axis=1) & (weights > 0)
    if rows.sum() < MIN_LEVEL_ROWS:
        return None
    exposure = np.ones(len(problem.X)) if problem.exposure is None else problem.exposure
    task = "ranking" if problem.ranks else "quantiles" if problem.quantiles else predictor.task
    predicted = (study.predicted if len(study.rows) == len(problem.X) else study.predict(problem.X)) * exposure[:, None]
    scored = Scored(task, predictor.outputs, predicted, problem.truth, weights, problem.quantiles, problem.queries)
    return Labels(rows, scored.where(rows), exposure[rows])
