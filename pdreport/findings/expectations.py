"""What people expect of a model, tried on the curve of every row and not only on their average."""

import numpy as np

from pdreport.arrays import Bools, Floats
from pdreport.findings.boxes import conditions
from pdreport.findings.columns import Column
from pdreport.findings.effects import Swept
from pdreport.findings.statistics import group_means, group_shares
from pdreport.findings.subgroups import Search, grow, shorten
from pdreport.findings.thresholds import BREAKERS_EXPLAIN, ROUNDING, SHORT_RULE
from pdreport.findings.traits import Profiler
from pdreport.report.schema import Breakers, Check, Expectation


def breaches(expectation: Expectation, swept: Swept) -> Floats:
    """(rows,): the largest move that each row's curve makes against the rule, or 0 if it is within tolerance."""
    if expectation.rule == "no-effect":
        worst = np.ptp(swept.ice, axis=1)
    else:
        line = swept.ice[:, : swept.column.present] * (1 if expectation.rule == "never-falls" else -1)
        worst = (np.maximum.accumulate(line, axis=1) - line).max(axis=1)
    return np.where(worst > expectation.tolerance + ROUNDING * swept.output.sd, worst, 0.0)


def check_expectation(
    expectation: Expectation, swept: Swept, worst: Floats, splitters: list[Column], profiler: Profiler
) -> Check:
    """Sum up the rows' breaches, and say who they are."""
    broken, weights = worst > 0, swept.column.weights
    return Check(
        expectation=expectation,
        output=swept.output.name,
        rows=int(broken.sum()),
        share=float(np.average(broken, weights=weights)),
        worst=float(worst.max()),
        where=_where(broken, weights, splitters) if splitters and 0 < broken.mean() < 1 else [],
        traits=profiler.traits(broken, {swept.column.name}),
    )


def _where(broken: Bools, weights: Floats, splitters: list[Column]) -> list[Breakers]:
    """The groups in which the rule breaks more often than elsewhere, if a short rule finds them."""
    overall = np.average(broken, weights=weights)
    search = Search((broken - overall)[:, None], weights, splitters)
    boxes = search.tuned(grow(search, SHORT_RULE))
    if len(boxes) < 2 or search.explained_elsewhere(search.members(boxes)) < BREAKERS_EXPLAIN:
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
