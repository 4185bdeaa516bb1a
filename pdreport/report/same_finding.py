"""Whether a later finding is the one that was read: nearly the same rows move the same way, by about as much.

It works from reports alone, since `compare` has no rows.
"""

import logging
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from pdreport.arrays import Floats, Ints, centred
from pdreport.report.effects import Effect, Feature, Influence
from pdreport.report.review import claim_of
from pdreport.report.schema import Report
from pdreport.report.texts import Claim, Reaction
from pdreport.report.values import NUMBER_LINE, Condition, Difference, Value

_log = logging.getLogger(__name__)

RESIZED = 1.5
"""A size has changed beyond this factor."""

_ALIKE = 0.85
"""The correlation of rows' changes before and after. It falls to this if 7.5% of the rows turn round."""
_SAME_SHAPE = 0.8
"""The same along whole curves. It falls to this if a step in the middle moves past 10% of the rows."""
_MAIN = 1 / 3
"""A group, or a driver, with this share of the largest one's size must itself be found again."""
_WHOLE = 0.9
"""A rule that explains more leaves no room for another cut. Groups with this share in common are the same rows."""
_DRAWS = 4000
_ELSE = object()


def departure(then: Claim, explained: float, report: Report, feature: Feature, effect: Effect) -> Difference | None:
    """How an effect differs from what was claimed of it, or None if it is that claim. Its rule `explained` so much."""
    now = claim_of(report, feature, effect)
    changes = np.diff(heights(feature, [group.curve for group in effect.subgroups], then.ends))[:, 0]
    if not np.isfinite(changes).all():
        return "other shape"
    before, cells = np.array([group.change for group in then.groups]), overlap(report, then.groups, now.groups)
    alike = (before @ cells @ changes) / np.sqrt(
        (before**2 @ cells.sum(axis=1)) * (changes**2 @ cells.sum(axis=0)) + 1e-300
    )
    if alike < -_ALIKE:
        return "reversed"
    if resized := _resized(now.size, then.size):
        return resized
    if then.by_rule and now.by_rule:
        if alike <= _ALIKE:
            return "other rows"
        whole = min(explained, effect.explained) > _WHOLE
        return _by_groups(before, changes, cells, whole) or _by_shape(then, feature, effect, cells)
    # The two may compare different values, between which rows go the other way.
    turned = bool(changes @ [group.share * group.change for group in now.groups] < 0)
    same_features = _features(then.groups) == _features(now.groups) != set()
    moved = abs(then.rise - (effect.moves.fall if turned else now.rise)) > _MAIN / 2 and effect.verdict == "hidden"
    kept = all(_is_among(one, other, turned) for first, other in ((then, now), (now, then)) for one in _main(first))
    if not kept or moved or (same_features and alike < _ALIKE / 2):
        return "other rows"
    return _by_shape(then, feature, effect, None)


def _resized(now: float, then: float) -> Difference | None:
    return "larger" if now > RESIZED * then else "smaller" if then > RESIZED * now else None


def _by_groups(before: Floats, after: Floats, cells: Floats, whole: bool) -> Difference | None:
    """Each main group that was read must still do what it did, and no main group may now go against it.

    Unless the rules are `whole`, the size of a group that was cut differently says nothing.
    """
    same = (cells > _WHOLE * np.maximum(cells.sum(axis=0), cells.sum(axis=1, keepdims=True))) | whole
    there = cells @ after / (cells.sum(axis=1) + 1e-300)
    for was, now, matched in zip(before, there, same.any(axis=1), strict=True):
        changed: Difference | None = (
            "other rows" if was * now < 0 else _resized(abs(now), abs(was)) if matched else None
        )
        if changed and max(abs(was), abs(now)) > _MAIN * np.abs(before).max():
            return changed
    earlier = before @ cells / (cells.sum(axis=0) + 1e-300)
    new = (np.abs(after) > _MAIN * np.abs(after).max()) & (earlier * after < after**2 / RESIZED**3)
    return "other rows" if (new & same.any(axis=0)).any() else None


def _by_shape(then: Claim, feature: Feature, effect: Effect, cells: Floats | None) -> Difference | None:
    """Curves with the same ends may take another way between them. Without `cells`, the groups need not match."""
    second = heights(feature, [group.curve for group in effect.subgroups], then.grid)
    shared = np.isfinite(second[0])
    mass = np.array(then.mass)[shared] + 1e-9
    mass /= mass.sum()
    first, second = (
        centred(curves[:, shared], mass) * np.sqrt(mass * np.array([[group.share] for group in groups]))
        for curves, groups in ((np.array([one.curve for one in then.groups]), then.groups), (second, effect.subgroups))
    )
    products = first @ second.T
    if cells is None:
        # Escoufier's RV coefficient, which is the squared correlation where each side has one shape.
        alike = np.sqrt(
            (products**2).sum() / (np.linalg.norm(first @ first.T) * np.linalg.norm(second @ second.T) + 1e-300)
        )
    else:
        pairs = cells / np.sqrt(np.outer(cells.sum(axis=1), cells.sum(axis=0)) + 1e-300)
        alike = (pairs * products).sum() / (np.linalg.norm(first) * np.linalg.norm(second) + 1e-300)
    return None if alike > _SAME_SHAPE else "other shape"


def _main(claim: Claim) -> list[Influence]:
    return [one for one in claim.influences if one.share > 2 * _MAIN * max(each.share for each in claim.influences)]


def _is_among(one: Influence, claim: Claim, turned: bool) -> bool:
    """Whether that claim has the driver too, and not with the opposite direction."""
    for other in claim.influences:
        against = other.higher if turned else other.lower
        if other.feature == one.feature:
            if isinstance(one.higher, list) and isinstance(against, list):
                return not set(one.higher) & set(against)
            return one.higher is None or one.higher != against
    return not claim.influences and one.feature in _features(claim.groups)


def _features(groups: Sequence[Reaction]) -> set[str]:
    return {condition.feature for group in groups for condition in group.conditions}


def height(feature: Feature, curve: Sequence[float], value: Value) -> float:
    """A curve at a value that may lie between grid points. NaN for a level that the feature lacks."""
    if value in feature.grid:
        return curve[feature.grid.index(value)]
    line = _line(feature)
    return (
        float(np.interp(place, line, curve[: len(line)])) if (place := _place(feature, value)) is not None else np.nan
    )


def heights(feature: Feature, curves: Sequence[Sequence[float]], values: Sequence[Value]) -> Floats:
    """(curves, values)."""
    return np.array([[height(feature, curve, value) for value in values] for curve in curves])


def _line(feature: Feature) -> list[float]:
    return [place for place in feature.places() if place is not None]


def _place(feature: Feature, value: Value) -> float | None:
    suits = isinstance(value, str) == (feature.kind == "date") and value is not None and feature.kind in NUMBER_LINE
    try:
        return feature.places([value])[0] if suits else None
    except ValueError as error:
        _log.info("%r is no value of %r (%s).", value, feature.name, error)
        return None


def overlap(report: Report, first: Sequence[Reaction], second: Sequence[Reaction]) -> Floats:
    """(first, second): the share of the rows that each two groups have in common.

    Rows are made up from each feature's own spread, and then weighted until every group has its real share.
    """
    conditions = [condition for group in (*first, *second) for condition in group.conditions]
    rng, drawn = np.random.default_rng(0), {}
    for name in sorted({condition.feature for condition in conditions}):
        kinds, shares = _kinds(report.by_name.get(name), [one for one in conditions if one.feature == name])
        drawn[name] = kinds, rng.choice(len(kinds), _DRAWS, p=shares / shares.sum())
    one, two = (_members(groups, drawn) for groups in (first, second))
    cells: Floats = one @ two.T / _DRAWS
    for _ in range(30):
        cells *= np.array([[group.share] for group in first]) / (cells.sum(axis=1, keepdims=True) + 1e-12)
        cells *= np.array([group.share for group in second]) / (cells.sum(axis=0) + 1e-12)
    return cells


def _kinds(feature: Feature | None, conditions: list[Condition]) -> tuple[list[Any], Floats]:
    """The values that the conditions can tell apart, with their shares. A range is the tuple of the cuts below it."""
    known = dict(zip(feature.grid, feature.mass, strict=True)) if feature else {}
    blank = [None] * (None in known or any(one.missing for one in conditions))
    cuts = sorted(
        {one.value for one in conditions if not isinstance(one.value, list)},
        key=lambda cut: (isinstance(cut, str), cut),
    )
    kinds: list[Any]
    if not cuts:
        named = [level for one in conditions if isinstance(one.value, list) for level in one.value]
        kinds = [*dict.fromkeys([*known, *named, *blank]), *[_ELSE] * any(one.op == "not in" for one in conditions)]
        return kinds, np.array([known.get(kind, 0 if known else 1) for kind in kinds]) + 1e-3
    kinds, shares = [*(tuple(cuts[:count]) for count in range(len(cuts) + 1)), *blank], np.ones(len(cuts) + 1)
    if feature and None not in (places := [_place(feature, cut) for cut in cuts]):
        mass = np.array(feature.mass[: len(_line(feature))])
        below = np.interp(np.array(places, dtype=float), _line(feature), np.cumsum(mass) - mass / 2)
        shares = np.diff([0, *below, mass.sum()]).clip(0)
    return kinds, np.append(shares, [known.get(None, 0.1)] * len(blank)) + 1e-3


def _members(groups: Sequence[Reaction], drawn: Mapping[str, tuple[list[Any], Ints]]) -> Floats:
    """(groups, made-up rows) of 0 and 1."""
    inside = np.ones((len(groups), _DRAWS))
    for own, group in zip(inside, groups, strict=True):
        for condition in group.conditions:
            kinds, picks = drawn[condition.feature]
            own *= np.array([_meets(condition, kind) for kind in kinds])[picks]
    return inside


def _meets(condition: Condition, kind: Any) -> bool:
    if kind is None:
        return condition.missing
    if isinstance(condition.value, list):
        return (kind in condition.value) == (condition.op == "in")
    return (condition.value in kind) == (condition.op == ">")
