"""The course of an average curve along a number line: where it rises, falls and stays level."""

import numpy as np

from pdreport.arrays import Floats
from pdreport.findings.thresholds import FEW, FEW_VALUES, MINOR, SLIGHT
from pdreport.report.conclusions import Leg


def without_spikes(curves: Floats) -> Floats:
    """On a long grid, a spike in a tree's curve is one point wide, and is not typical of the values around it."""
    if curves.shape[-1] <= FEW_VALUES:
        return curves
    steady, before, after = curves.copy(), curves[..., :-2], curves[..., 2:]
    steady[..., 1:-1] = curves[..., 1:-1].clip(np.minimum(before, after), np.maximum(before, after))
    return steady


def turns_of(curve: Floats) -> list[Leg]:
    """Its rises and falls. It turns when it comes back by a quarter of its range."""
    y, low, high = without_spikes(curve), 0, 0
    enough, legs = (MINOR - FEW) * np.ptp(y), list[Leg]()
    for at, point in enumerate(y):
        low, high = at if point < y[low] else low, at if point > y[high] else high
        way = legs[-1].way if legs else None
        if way != "rises" and point - y[low] > enough:
            legs, high = [*legs, Leg("rises", at)], at
        elif way != "falls" and y[high] - point > enough:
            legs, low = [*legs, Leg("falls", at)], at
        elif way:
            legs[-1] = Leg(way, high if way == "rises" else low)
    return legs


def course_of(x: Floats, curve: Floats, mass: Floats) -> list[Leg]:
    """The same, with the level stretches at its ends and turns. All three arrays are (points,)."""
    y, turns, last = without_spikes(curve), turns_of(curve), len(curve) - 1

    def level(around: int) -> tuple[int, int] | None:
        away = np.flatnonzero(np.abs(y - y[around]) > FEW * np.ptp(y))
        first, end = int(away[away < around].max(initial=-1)) + 1, int(away[away > around].min(initial=last + 1)) - 1
        # A smooth turn is level for a while on both sides.
        wide = x[end] - x[first] > (MINOR if 0 < around < last else MINOR - SLIGHT) * (x[-1] - x[0])
        return (first, end) if wide and end - first > 1 and mass[first : end + 1].sum() > SLIGHT else None

    legs = [Leg("level", start[1])] if turns and (start := level(0)) else []
    for leg in turns:
        end = last if leg is turns[-1] else leg.end
        flat = level(end)
        legs += [Leg(leg.way, flat[0]), Leg("level", flat[1])] if flat else [Leg(leg.way, end)]
    return legs
