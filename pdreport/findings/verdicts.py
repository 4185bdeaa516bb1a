"""One of five verdicts for one feature and output. Sizes are in standard deviations of the prediction."""

from dataclasses import dataclass, field

import numpy as np

from pdreport.arrays import Bools, Floats, Ints
from pdreport.findings.boxes import Box
from pdreport.findings.columns import Column
from pdreport.findings.statistics import centred, group_means, group_shares, size
from pdreport.findings.subgroups import Search, drivers, grow, shorten
from pdreport.findings.support import local_group_curves, occupied, supported_part
from pdreport.report import Verdict

MATERIAL = 0.09
"""Rows that disagree by less than this are alike."""
NEGLIGIBLE = 0.03
"""An effect that all rows share is negligible below this."""
EXPLAINED = 0.5
"""The share of the disagreement that groups must explain on rows that did not choose them."""
PER_GROUP, LARGE = 0.03, 0.3
"""Each group after the second adds this to that share, unless the disagreement is this large."""
FAINT, CLEAN = 0.05, 0.8
"""A hidden effect counts from this smaller size if its groups explain this share, which noise does not."""
CANCELLED = 0.55
"""The share of the groups' movement that must cancel out in PD for `hidden`."""
DISTINCT = 0.15
"""Groups that all follow PD must differ from it by this share of its size."""
SHARED = 1.25
"""Without groups, PD is a fair summary while the disagreement is no more than this many times its size."""
PARTNER = 0.25
"""A feature may explain another's disagreement if its own is at least this share as large."""
MOST_SPLITTERS = 12

_LEAST_OVERLAP = 0.05
_ROUNDING = 1e-6


@dataclass(frozen=True)
class Spread:
    """How one feature's curves for one output lie about their mean."""

    average: float
    disagreement: float
    unexplained: float
    """The disagreement that is not due to the link."""

    @property
    def movement(self) -> float:
        return float(np.hypot(self.average, self.disagreement))


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict
    boxes: list[Box] = field(default_factory=lambda: [{}])
    explained: float = 0.0
    drivers: list[str] = field(default_factory=list)
    only_extrapolated: bool = False


@dataclass(frozen=True)
class Case:
    """One feature's curves for one output, in standard deviations of the prediction."""

    column: Column
    curves: Floats
    """(rows, points), each centred."""
    residual: Floats
    """(rows, points): the curves less what they would be if the feature interacted with nothing."""
    far: Bools
    spread: Spread
    splitters: list[Column]
    dependent: list[str]
    bounded: bool
    """Whether the link squeezes or stretches a row's curve according to its level."""
    largest: float
    """The movement of the model's strongest feature."""


def offer_splitters(name: str, spreads: dict[str, Spread]) -> list[str]:
    """An interaction works both ways, so only a feature whose own curves are spread can explain another's.

    That keeps out bystanders, which merely go with the real cause.
    """
    enough = max(PARTNER * spreads[name].unexplained, _ROUNDING)
    offered = [other for other, spread in spreads.items() if other != name and spread.unexplained >= enough]
    return sorted(offered, key=lambda other: (-round(spreads[other].unexplained, 6), other))[:MOST_SPLITTERS]


def judge(case: Case) -> Judgement:
    """Look for groups whose curves differ, and say what they do to the average."""
    column, spread = case.column, case.spread
    weights = column.weights
    search = Search(case.residual @ column.coarsen, weights, case.splitters)
    smooth = size(search.target, np.ones(search.target.shape[1]), weights)
    if not case.splitters or smooth < FAINT:
        return Judgement(_without_groups(case))
    boxes = grow(search)
    member = search.members(boxes)
    explained = search.explained_elsewhere(member) if len(boxes) > 1 else 0.0
    # Enough groups explain anything, so a long rule must explain more, unless the effect is too large to lose.
    if explained < EXPLAINED + (0 if smooth > LARGE else PER_GROUP * (len(boxes) - 2)):
        return Judgement(_without_groups(case))
    strength = smooth * np.sqrt(explained)
    curves = case.curves @ column.coarsen
    hidden = _cancelled(curves, member, column) > CANCELLED
    least_hidden = FAINT if explained > CLEAN else MATERIAL
    if strength < (least_hidden if hidden else max(MATERIAL, DISTINCT * spread.average)):
        return Judgement(_without_groups(case))
    # A difference in size alone is not worth a group if the link may cause it, or the feature's own relatives.
    boxes = shorten(search, boxes, curves, search.columns if hidden and case.bounded else case.dependent)
    member = search.members(boxes)
    verdict: Verdict = "hidden" if hidden else "heterogeneous"
    extrapolated = _only_far_from_data(case, boxes, member)
    if extrapolated:
        verdict = "uniform" if max(spread.average, _movement_near_data(case)) >= MATERIAL else "inactive"
    return Judgement(verdict, boxes, search.explained(member), drivers(search, boxes), extrapolated)


def _without_groups(case: Case) -> Verdict:
    spread, column = case.spread, case.column
    if spread.unexplained > SHARED * spread.average:
        return "erratic" if spread.unexplained > MATERIAL else "inactive"
    # Among hundreds of equal features each is small, yet none is idle.
    if spread.average > np.clip(case.largest / 10, _ROUNDING, NEGLIGIBLE):
        return "uniform"
    # A rare value adds little to a size, though it may move any row far.
    reach = np.ptp(np.average(case.curves, axis=0, weights=column.weights)[column.mass > 0])
    return "uniform" if reach > 3 * MATERIAL else "inactive"


def _cancelled(curves: Floats, member: Ints, column: Column) -> float:
    """1 - mean|PD| / mean|group curve|."""
    # The coarse curves carry the root of each bin's mass, so one more root weights them by the mass.
    roots = column.coarsen.sum(axis=0)
    share = group_shares(member, column.weights)
    means = group_means(curves, member, column.weights)
    return float(1 - np.abs(share @ means) @ roots / (share @ np.abs(means) @ roots))


def _only_far_from_data(case: Case, boxes: list[Box], member: Ints) -> bool:
    """Whether the groups' difference goes away when only what real rows can show is counted."""
    if not case.far.any():
        return False
    column, weights = case.column, case.column.weights
    in_rule = [splitter for splitter in case.splitters if any(splitter.name in box for box in boxes)]
    curves = local_group_curves(case.residual, case.far, member, column)
    shares = group_shares(member, weights)
    real = occupied(column, in_rule, member)
    overlap = float(column.mass @ (real.sum(axis=0) > 1))
    if overlap < _LEAST_OVERLAP:
        return True
    there = size(supported_part(curves, real, column.mass, shares), column.mass / overlap, shares)
    return there < min(MATERIAL, size(group_means(case.residual, member, weights), column.mass, shares) / 2)


def _movement_near_data(case: Case) -> float:
    cells = ~case.far * case.column.mass
    own_mean = (case.curves * cells).sum(axis=1, keepdims=True) / (cells.sum(axis=1, keepdims=True) + 1e-300)
    return size((case.curves - own_mean) * ~case.far, case.column.mass, case.column.weights)


def measure(ice: Floats, parallel: Floats | None, column: Column) -> tuple[Floats, Floats, Spread]:
    """The centred curves, their residual and their spread, from (rows, points) curves and their link fit."""
    mass, weights = column.mass, column.weights
    curves = centred(ice, mass)
    average = weights @ curves / weights.sum()
    residual = curves - average
    disagreement = unexplained = size(residual, mass, weights)
    if parallel is not None:
        beyond = curves - centred(parallel, mass)
        beyond -= weights @ beyond / weights.sum()
        # The link is an explanation only where it leaves less to explain.
        if (smaller := size(beyond, mass, weights)) < disagreement:
            residual, unexplained = beyond, smaller
    return curves, residual, Spread(size(average, mass), disagreement, unexplained)
