"""One of five verdicts for one feature and output. Sizes are in standard deviations of the prediction."""

from dataclasses import dataclass, field, replace

import numpy as np

from pdreport.arrays import Bools, Floats, Ints, size
from pdreport.findings.boxes import Box
from pdreport.findings.columns import Column
from pdreport.findings.spread import Spread
from pdreport.findings.statistics import group_means, group_shares
from pdreport.findings.subgroups import Search, drivers, grow, shorten
from pdreport.findings.support import local_group_curves, occupied, supported_part
from pdreport.findings.thresholds import (
    CANCELLED,
    CLEAN,
    DISTINCT,
    EXPLAINED,
    FAINT,
    LARGE,
    LEAST_OVERLAP,
    MATERIAL,
    MOST_SPLITTERS,
    NEGLIGIBLE,
    OF_STRONGEST,
    PARTNER,
    PER_GROUP,
    REACH,
    ROUNDING,
    SHARED,
    STAND_IN_RATIO,
)
from pdreport.report.schema import Effect, Feature, Verdict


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
    enough = max(PARTNER * spreads[name].unexplained, ROUNDING)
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
    if spread.average > np.clip(case.largest * OF_STRONGEST, ROUNDING, NEGLIGIBLE):
        return "uniform"
    # A rare value adds little to a size, though it may move any row far.
    reach = np.ptp(np.average(case.curves, axis=0, weights=column.weights)[column.mass > 0])
    return "uniform" if reach > REACH else "inactive"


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
    if overlap < LEAST_OVERLAP:
        return True
    there = size(supported_part(curves, real, column.mass, shares), column.mass / overlap, shares)
    return there < min(MATERIAL, size(group_means(case.residual, member, weights), column.mass, shares) / 2)


def _movement_near_data(case: Case) -> float:
    cells = ~case.far * case.column.mass
    own_mean = (case.curves * cells).sum(axis=1, keepdims=True) / (cells.sum(axis=1, keepdims=True) + 1e-300)
    return size((case.curves - own_mean) * ~case.far, case.column.mass, case.column.weights)


def mark_stand_ins(feature: Feature, features: dict[str, Feature]) -> Feature:
    """A model that cannot tell two features apart gives each a part of one effect. That is one finding, not two.

    The smaller part keeps its groups and its page, but is not counted as hidden.
    """
    effects = []
    for slot, effect in enumerate(feature.effects):
        others = [other.feature for other in feature.dependent if other.feature in features]
        real = next((name for name in others if _echoes(effect, features[name].effects[slot])), None)
        effects.append(replace(effect, verdict="heterogeneous", stands_in_for=real) if real else effect)
    return replace(feature, effects=effects)


def _echoes(effect: Effect, other: Effect) -> bool:
    return (
        effect.verdict == "hidden"
        and other.verdict in ("hidden", "heterogeneous")
        and other.disagreement > STAND_IN_RATIO * effect.disagreement
        and set(effect.drivers) <= set(other.drivers)
    )
