"""Whether real outcomes bear a disagreement out: take it out of the predictions, and compare the errors in pairs."""

from collections.abc import Sequence

import numpy as np

from pdreport.arrays import Floats
from pdreport.findings.calibration import odds_factors, with_odds
from pdreport.findings.metrics import Scored
from pdreport.findings.statistics import among_many, estimate, result_of
from pdreport.findings.thresholds import HALF, ROUNDING
from pdreport.links import every_class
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


def error_without(part: Floats, scored: Scored, output: int, tries: int = 1) -> tuple[Estimate | None, Outcomes]:
    """The rise in squared error when `part` is taken out of the predictions, as a share of the error before.

    It shows nothing if it comes from their level, as after class weights, or from their being timid, as a forest's are.
    """
    # A score is not on the labels' scale.
    if not scored.predicts_mean or len(part) < MIN_LEVEL_ROWS:
        return None, "unclear"
    predicted, truth, weights = scored.predicted[:, output], scored.truth[:, output], scored.weights
    chances = scored.task != "regression"
    both = predicted, (predicted - part).clip(0, 1) if chances else predicted - part

    def rise(own: Floats, without: Floats) -> Estimate:
        before, after = (own - truth) ** 2, (without - truth) ** 2
        # Labels without noise leave no error to compare with, so a floor stands in for it.
        error = max(float(np.average(before, weights=weights)), 1e-6 * float(np.var(truth)), 1e-100)
        return estimate((after - before) / error, weights)

    def outcomes_of(evidence: Estimate) -> Outcomes:
        shown = result_of(among_many(evidence, tries) if tries > 1 else evidence, ROUNDING) == "shown"
        return "unclear" if not shown else "contradict" if evidence.value < 0 else "confirm"

    if (outcomes := outcomes_of(evidence := rise(*both))) == "unclear":
        return evidence, outcomes
    fair = rise(*(_put_right(each, truth, weights / weights.sum(), chances) for each in both))
    return evidence, outcomes if fair.value / evidence.value > HALF or outcomes_of(fair) == outcomes else "unclear"


def _put_right(predicted: Floats, truth: Floats, shares: Floats, chances: bool) -> Floats:
    """At the labels' level, and stretched if they are too timid. Being too sure is what noise does, so that stays."""
    if chances:
        both = every_class(predicted[None])
        predicted = with_odds(both, odds_factors(both, every_class(truth[None]), shares))[1]
    own = predicted - shares @ predicted
    slope = float(shares @ (own * truth) / (shares @ own**2 + 1e-300))
    found: Floats = shares @ truth + own * max(slope, 1)
    return found.clip(0, 1) if chances else found


def seen_in_labels(part: Floats, labels: Floats, weights: Floats) -> bool:
    """Whether (rows,) labels follow a part by themselves. A model may need it only to undo another of its quirks."""
    return estimate(part * labels, weights).low > 0
