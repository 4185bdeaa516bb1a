"""Whether the labels bear a finding out."""

import numpy as np

from pdreport.arrays import Floats, Ints
from pdreport.findings.columns import Column
from pdreport.findings.metrics import Scored
from pdreport.findings.statistics import centred, estimate
from pdreport.report import Effect, Estimate


def group_specific_part(effect: Effect, column: Column, values: Floats, member: Ints) -> Floats:
    """(rows,): how far each row's group curve lies from PD at the row's own value of the feature."""
    departures = centred(np.array([group.curve for group in effect.subgroups]) - effect.pd, column.mass)
    nearest = column.nearest(values)
    return np.where(nearest < 0, 0.0, departures[member, nearest])


def error_without(part: Floats, scored: Scored, output: int) -> Estimate | None:
    """The rise in squared error when `part` is taken out of the predictions, as a share of the error before."""
    predicted, truth = scored.predicted[:, output], scored.truth[:, output]
    without = predicted - part if scored.task == "regression" else (predicted - part).clip(0, 1)
    before = (predicted - truth) ** 2
    error = np.average(before, weights=scored.weights)
    # A score is not on the labels' scale, and a model that has memorised the rows has no error to compare with.
    if scored.task == "score" or error <= 1e-12 * np.var(truth):
        return None
    return estimate(((without - truth) ** 2 - before) / error, scored.weights)
