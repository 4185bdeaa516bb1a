"""Findings that share a split, so that they can be told as one."""

from collections.abc import Mapping

import numpy as np

from pdreport.arrays import Floats
from pdreport.findings.boxes import conditions
from pdreport.findings.columns import Column
from pdreport.findings.statistics import group_means, group_shares
from pdreport.findings.subgroups import Search, grow, shorten
from pdreport.findings.thresholds import FAR_MORE, LEAST_EXPLAINED
from pdreport.report.effects import Feature, Sides, Theme


def find_themes(
    features: list[Feature], changes: Mapping[tuple[str, str], Floats], columns: Mapping[str, Column]
) -> list[Theme]:
    """`changes` has each analysed row's change over the contrast, by feature and output."""
    sharing: dict[tuple[str, str, bool], dict[str, Floats]] = {}
    for feature in features:
        for effect in feature.effects:
            if effect.is_finding and effect.drivers and not (effect.only_extrapolated or effect.stands_in_for):
                key = effect.output, effect.drivers[0], effect.verdict == "hidden"
                sharing.setdefault(key, {})[feature.name] = changes[feature.name, effect.output]
    found = (
        _theme(output, columns[name], hidden, own) for (output, name, hidden), own in sharing.items() if len(own) > 1
    )
    return [theme for theme in found if theme]


def _theme(output: str, driver: Column, hidden: bool, changes: dict[str, Floats]) -> Theme | None:
    """The one cut in the driver that suits all of these best, with those of them that it really parts."""
    table, weights = np.column_stack(list(changes.values())), driver.weights
    search = Search(table - np.average(table, axis=0, weights=weights), weights, [driver])
    boxes = grow(search, 2, LEAST_EXPLAINED)
    if len(boxes) < 2:
        return None
    boxes = shorten(search, search.tuned(boxes), table, ())
    member = search.members(boxes)
    means, shares = group_means(table, member, weights), group_shares(member, weights)
    larger = np.abs(means) >= FAR_MORE * np.abs(means[::-1])
    side = int(shares.argmin() if hidden else (larger * np.abs(means)).sum(axis=1).argmax())
    parted = means[0] * means[1] < 0 if hidden else larger[side]
    members = [
        Sides(name, float(means[side, at]), float(means[1 - side, at])) for at, name in enumerate(changes) if parted[at]
    ]
    if len(members) < 2:
        return None
    members.sort(key=lambda one: -abs(one.inside - one.outside))
    return Theme(output, hidden, conditions(boxes[side], search.columns), float(shares[side]), members)
