"""Whether real outcomes bear a disagreement out: take it out of the predictions, and compare the errors in pairs."""

from collections.abc import Sequence

import numpy as np

from pdreport.arrays import Floats
from pdreport.findings.metrics import Scored
from pdreport.findings.statistics import estimate, result_of
from pdreport.findings.thresholds import ROUNDING
from pdreport.options import MIN_LEVEL_ROWS
from pdreport.report.values import Estimate, Outcomes


def beyond_terms(part: Floats, terms: Sequence[Floats], weights: Floats) -> Floats:
    """What a sum of these (rows, k) terms leaves of a (rows,) part or label.

    Where features go together, some of a departure from PD is one feature's plain effect, which labels always bear out.
    """
    design = np.column_stack([np.ones(len(part)), *terms])
    normal = (design.T * weights) @ design
    slopes = np.linalg.solve(normal + 1e-9 * weights.sum() * np.eye(len(normal)), (weights * part) @ design)
    left: Floats = part - design @ slopes
    return left


def error_without(part: Floats, scored: Scored, output: int) -> Estimate | None:
    """The rise in squared error when `part` is taken out of the predictions, as a share of the error before."""
    # A score is not on the labels' scale.
    if not scored.predicts_mean or len(part) < MIN_LEVEL_ROWS:
        return None
    predicted, truth = scored.predicted[:, output], scored.truth[:, output]
    without = predicted - part if scored.task == "regression" else (predicted - part).clip(0, 1)
    before, after = (predicted - truth) ** 2, (without - truth) ** 2
    # Labels without noise leave no error to compare with, so a floor stands in for it.
    error = max(float(np.average(before, weights=scored.weights)), 1e-6 * float(np.var(truth)), 1e-100)
    return estimate((after - before) / error, scored.weights)


def seen_in_labels(part: Floats, labels: Floats, weights: Floats) -> bool:
    """Whether (rows,) labels follow a part by themselves. A model may need it only to undo another of its quirks."""
    return estimate(part * labels, weights).low > 0


def outcomes_of(evidence: Estimate | None, seen: bool = True) -> Outcomes:
    if evidence is None or result_of(evidence, ROUNDING) != "shown":
        return "unclear"
    return "contradict" if evidence.value < 0 else "confirm" if seen else "unclear"
