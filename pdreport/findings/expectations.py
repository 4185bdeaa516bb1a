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
    rows, at = np.arange(len(ice)), np.arange(ice.shape[1])
    if rule == "no-effect":
        ends = np.sort([ice.argmax(axis=1), ice.argmin(axis=1)], axis=0)
        return np.ptp(ice, axis=1), ends[0], ends[1]
    line = ice * (1 if rule == "never-falls" else -1)
    peaks = np.maximum.accumulate(line, axis=1)
    bottom = (peaks - line).argmax(axis=1)
    worst = (peaks - line)[rows, bottom]
    # The last point at the peak and the first at the bottom, so that a level stretch is not counted in.
    slack = 1e-9 * worst[:, None]
    start = (((line >= peaks[rows, bottom][:, None] - slack) & (at <= bottom[:, None])) * at).max(axis=1)
    end = ((line <= line[rows, bottom][:, None] + slack) & (at >= start[:, None])).argmax(axis=1)
    return worst, start, end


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
