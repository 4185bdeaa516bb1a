"""Putting a cut exactly where the curves change, then rounding it as far as the rows allow."""

from collections.abc import Mapping
from dataclasses import replace
from math import ceil, floor, inf, log10

import numpy as np

from pdreport.arrays import Floats, Ints
from pdreport.findings.boxes import Box, Span, holds

# Rounding may move this share of the rows, and cost this share of what the rule explains or of what it leaves.
_MOVED, _OF_EXPLAINED, _OF_LEFT = 0.02, 0.015, 0.1


def tune_cuts(
    boxes: list[Box],
    values: Mapping[str, Floats],
    target: Floats,
    weights: Floats,
    least: int,
    *,
    rounded: bool,
) -> list[Box]:
    """Move each cut to its best place, given the others. Boxes that share a cut keep sharing it."""
    cuts = [(name, r.high) for box in boxes for name, r in box.items() if isinstance(r, Span) and -inf < r.high < inf]
    summands = np.column_stack([np.ones(len(target)), weights, target * weights[:, None]])
    total = float(weights @ (target**2).sum(axis=1))
    for name, cut in dict.fromkeys(cuts):
        found = _gains(boxes, name, cut, values, summands, least)
        if found is None:
            continue
        edges, passed, gains = found
        best = first = last = int(gains.argmax())
        if rounded:
            slack = min(_OF_EXPLAINED * gains[best], _OF_LEFT * (total - gains[best]))
            fine = (gains >= gains[best] - slack) & (np.abs(passed - passed[best]) <= _MOVED * len(target))
            while first > 0 and fine[first - 1]:
                first -= 1
            while last + 1 < len(gains) and fine[last + 1]:
                last += 1
        new = float(edges[best])
        if rounded:
            new = roundest(float(edges[first]), float(edges[last + 1]), new)
        boxes = [_with_cut(box, name, cut, new) for box in boxes]
    return boxes


def roundest(low: float, high: float, near: float) -> float:
    """The number with the fewest digits in low <= x < high, and of those the nearest to `near`."""
    if low <= 0 < high:
        return 0.0
    top = ceil(log10(max(abs(low), abs(high))))
    for power in range(top, top - 16, -1):
        for step in (10.0**power, 10.0**power / 2):
            multiples = (floor(near / step), ceil(near / step))
            fitting = [x for count in multiples if low <= (x := round(count * step, 1 - power)) < high]
            if fitting:
                return min(fitting, key=lambda x: abs(x - near))
    return near


def _gains(
    boxes: list[Box], name: str, cut: float, values: Mapping[str, Floats], summands: Floats, least: int
) -> tuple[Floats, Ints, Floats] | None:
    """The distinct values that the cut can pass, how many rows it has passed at each, and what is then explained."""
    own, rows = values[name], len(summands)
    spans = {index: region for index, box in enumerate(boxes) if isinstance(region := box.get(name), Span)}
    below = [index for index, span in spans.items() if span.high == cut]
    above = [index for index, span in spans.items() if span.low == cut]
    beside = {i: holds({k: r for k, r in boxes[i].items() if k != name}, values, rows) for i in below + above}
    low, high = max(spans[i].low for i in below), min(spans[i].high for i in above)
    movable = np.any(list(beside.values()), axis=0) & (own > low) & (own <= high) & np.isfinite(own)
    order = np.flatnonzero(movable)[np.argsort(own[movable], kind="stable")]
    passed = np.flatnonzero(np.diff(own[order]) > 0)
    if not len(passed):
        return None
    gains = np.zeros(len(passed))
    for index, box in enumerate(boxes):
        sums = summands[holds(box, values, rows) & ~movable].sum(axis=0)[None, :]
        if index in beside:
            running = np.cumsum(summands[order] * beside[index][order, None], axis=0)
            sums = sums + (running[passed] if index in below else running[-1] - running[passed])
        gains += np.where(sums[:, 0] < least, -inf, (sums[:, 2:] ** 2).sum(axis=1) / (sums[:, 1] + 1e-300))
    return (own[order[np.append(passed, -1)]], passed, gains) if np.isfinite(gains.max()) else None


def _with_cut(box: Box, name: str, old: float, new: float) -> Box:
    span = box.get(name)
    if not isinstance(span, Span):
        return box
    low, high = (new if end == old else end for end in (span.low, span.high))
    return {**box, name: replace(span, low=low, high=high)}
