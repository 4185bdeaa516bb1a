"""The course of an average curve along a number line: where it rises, falls and stays level."""

from dataclasses import replace

import numpy as np

from pdreport.arrays import Floats
from pdreport.findings.thresholds import FEW, FEW_VALUES, HALF, MINOR, MOST_NAMED, SLIGHT
from pdreport.report.conclusions import Leg, Shape

_MOST_TURNS = 5
"""Two peaks and a start. A curve with more goes up and down."""
_FEW_POINTS = 6
"""Among so few, every step is sudden."""


def without_spikes(curves: Floats) -> Floats:
    """On a long grid, a spike in a tree's curve is a point or two wide, and is not typical of the values around it."""
    if (points := curves.shape[-1]) <= FEW_VALUES:
        return curves
    # The running median of five, in comparisons, which are far quicker than sorting.
    padded = curves[..., np.arange(-2, points + 2).clip(0, points - 1)]
    a, b, own, c, d = (padded[..., start : start + points] for start in range(5))
    one, two = np.maximum(np.minimum(a, b), np.minimum(c, d)), np.minimum(np.maximum(a, b), np.maximum(c, d))
    return own.clip(np.minimum(one, two), np.maximum(one, two))


def shape_of(x: Floats, curve: Floats, mass: Floats) -> Shape:
    """All three arrays are (points,)."""
    steady, span = _steady(curve), float(np.ptp(curve))
    shape = Shape(int(curve.argmin()), int(curve.argmax()))
    spikes, dips = (np.flatnonzero(way * (curve - steady) > HALF * span).tolist() for way in (1, -1))
    zigzag = any(abs(spike - dip) == 1 for spike in spikes for dip in dips)
    turns = _turns(steady, span)
    if zigzag or len(turns) > _MOST_TURNS or len(spikes + dips) > MOST_NAMED:
        return shape
    # A jump is far steeper than its neighbours and the whole, and is no side of a spike.
    steps = np.minimum(np.abs(np.diff(curve)), np.abs(np.diff(steady)))
    slopes = np.pad(steps / np.diff(x).clip(1e-300), 1)
    steep = MINOR * slopes[1:-1] > np.maximum(slopes[:-2], slopes[2:]).clip(span / np.ptp(x))
    jumps = np.flatnonzero(steep & (steps > MINOR * span) & (len(x) > _FEW_POINTS)).tolist()
    drawn = curve.astype(float)
    drawn[spikes + dips] = np.nan
    legs = _course(x, steady, drawn, turns, mass, span)
    return replace(shape, legs=legs, spikes=spikes, dips=dips, jumps=jumps if len(jumps) <= MOST_NAMED else [])


def _steady(curve: Floats) -> Floats:
    """Without the spikes that are most of its range, which are named. Any other point is moved only slightly, and
    only on a long grid, so that the words stay true of the curve that is drawn."""
    middle, span = without_spikes(curve), np.ptp(curve)
    slack = SLIGHT * span * (len(curve) > FEW_VALUES)
    if _FEW_POINTS < len(curve) <= FEW_VALUES:
        middle = np.r_[curve[0], np.median([curve[:-2], curve[1:-1], curve[2:]], axis=0), curve[-1]]
    return np.where(np.abs(curve - middle) > HALF * span, middle, middle.clip(curve - slack, curve + slack))


def turns_of(curve: Floats) -> list[Leg]:
    """Its rises and falls. It turns when it comes back by a quarter of its range."""
    return _turns(_steady(curve), float(np.ptp(curve)))


def _turns(y: Floats, span: float) -> list[Leg]:
    low, high = 0, 0
    enough, legs = (MINOR - FEW) * span, list[Leg]()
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


def _course(x: Floats, y: Floats, drawn: Floats, turns: list[Leg], mass: Floats, span: float) -> list[Leg]:
    """The turns of the steadied curve `y`, with the level stretches at its ends and between them.

    Steadying blunts a turn, so its tip is taken from `drawn`, which is the curve itself with NaN for its spikes.
    """
    last = len(y) - 1

    def level(around: int) -> tuple[int, int] | None:
        away = np.flatnonzero(np.abs(y - y[around]) > FEW * span)
        first, end = int(away[away < around].max(initial=-1)) + 1, int(away[away > around].min(initial=last + 1)) - 1
        # A smooth turn is level for a while on both sides.
        wide = x[end] - x[first] > (MINOR if 0 < around < last else MINOR - SLIGHT) * (x[-1] - x[0])
        return (first, end) if wide and end - first > 1 and mass[first : end + 1].sum() > SLIGHT else None

    legs = [Leg("level", start[1])] if turns and (start := level(0)) else []
    for leg, after in zip(turns, [*turns[1:], None], strict=False):
        if flat := level(leg.end if after else last):
            legs += [Leg(leg.way, flat[0]), Leg("level", flat[1])]
        elif after:
            first, find = legs[-1].end if legs else 0, np.nanargmax if leg.way == "rises" else np.nanargmin
            legs.append(Leg(leg.way, first + int(find(drawn[first : after.end]))))
        else:
            legs.append(Leg(leg.way, last))
    return legs
