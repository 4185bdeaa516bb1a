"""What people expect of a model, tried on the curve of every row and not only on their average."""

import numpy as np

from pdreport.arrays import Bools, Floats, Ints
from pdreport.findings.boxes import conditions
from pdreport.findings.columns import Column
from pdreport.findings.statistics import group_means, group_shares
from pdreport.findings.subgroups import Search, grow, shorten
from pdreport.findings.thresholds import MINOR, SHORT_RULE
from pdreport.report.measures import Breakers


def worst_stretches(rule: str, ice: Floats) -> tuple[Floats, Ints, Ints]:
    """For (rows, points) curves: each one's largest move against the rule, and the points that it is from and to."""
    if rule == "no-effect":
        ends = np.sort([ice.argmax(axis=1), ice.argmin(axis=1)], axis=0)
        return np.ptp(ice, axis=1), ends[0], ends[1]
    # Point by point, which is several times quicker than `accumulate`.
    drops, peak = np.multiply(ice.T, 1.0 if rule == "never-falls" else -1.0, order="C"), np.full(len(ice), -np.inf)
    for heights in drops:
        np.subtract(np.maximum(peak, heights, out=peak), heights, out=heights)
    worst, at = drops.max(axis=0), np.arange(len(drops), dtype=np.int32)[:, None]
    # The first point at the bottom and the last at the peak, so that a level stretch is not counted in.
    end = (drops >= (1 - 1e-9) * worst).argmax(axis=0)
    return worst, (((drops <= 1e-9 * worst) & (at <= end)) * at).max(axis=0), end


def breaker_groups(broken: Bools, weights: Floats, splitters: list[Column]) -> list[Breakers]:
    """The groups in which the rule breaks more often than elsewhere, if a short rule finds them."""
    overall = np.average(broken, weights=weights)
    search = Search((broken - overall)[:, None], weights, splitters)
    boxes = search.tuned(grow(search, SHORT_RULE))
    if len(boxes) < 2 or search.explained_elsewhere(search.members(boxes)) < MINOR:
        return []
    boxes = shorten(search, boxes, search.target, search.columns)
    member = search.members(boxes)
    rates = group_means(broken[:, None].astype(float), member, weights)[:, 0]
    shares = group_shares(member, weights)
    return [
        Breakers(conditions(boxes[index], search.columns), float(shares[index]), float(rates[index]))
        for index in np.argsort(-rates)
        if rates[index] > overall
    ]
