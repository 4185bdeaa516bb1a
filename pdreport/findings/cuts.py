"""Moving the cuts of a rule to their best places, and then to round numbers."""

from collections.abc import Mapping
from dataclasses import replace
from math import inf

import numpy as np

from pdreport.arrays import Floats, Ints, digits, roundest, sum_of_squares
from pdreport.findings.boxes import Box, Span, holds
from pdreport.findings.statistics import summands_of
from pdreport.findings.thresholds import LEAST_ROWS, SLIGHT, TRACE


def cuts_of(boxes: list[Box]) -> list[tuple[str, float]]:
    cuts = [(name, r.high) for box in boxes for name, r in box.items() if isinstance(r, Span) and -inf < r.high < inf]
    return list(dict.fromkeys(cuts))


def tune_cuts(
    boxes: list[Box],
    values: Mapping[str, Floats],
    target: Floats,
    weights: Floats,
    *,
    rounded: bool,
) -> list[Box]:
    """Move each cut to its best place, given the others. Boxes that share a cut keep sharing it."""
    summands = summands_of(target, weights)
    total = sum_of_squares(target, weights)
    for name, cut in cuts_of(boxes):
        found = _gains(boxes, name, cut, values, summands)
        if found is None:
            continue
        edges, passed, gains = found
        best = first = last = int(gains.argmax())
        if rounded:
            slack = min(TRACE * gains[best], SLIGHT * (total - gains[best]))
            fine = (gains >= gains[best] - slack) & (np.abs(passed - passed[best]) <= 2 * TRACE * len(target))
            while first > 0 and fine[first - 1]:
                first -= 1
            while last + 1 < len(gains) and fine[last + 1]:
                last += 1
        new = _round_cut(edges[first : last + 2], edges[best]) if rounded else float(edges[best])
        boxes = [_with_cut(box, name, cut, new) for box in boxes]
    return boxes


def _gains(
    boxes: list[Box], name: str, cut: float, values: Mapping[str, Floats], summands: Floats
) -> tuple[Floats, Ints, Floats] | None:
    """The distinct values that the cut can pass, how many rows it has passed at each, and what is then explained."""
    own, rows = values[name], summands.shape[1]
    spans = {index: region for index, box in enumerate(boxes) if isinstance(region := box.get(name), Span)}
    below = [index for index, span in spans.items() if span.high == cut]
    above = [index for index, span in spans.items() if span.low == cut]
    beside = {i: holds({k: r for k, r in boxes[i].items() if k != name}, values, rows) for i in below + above}
    low, high = max(spans[i].low for i in below), min(spans[i].high for i in above)
    movable = np.any(list(beside.values()), axis=0) & (own > low) & (own <= high) & np.isfinite(own)
    order = np.flatnonzero(movable)[np.argsort(own[movable])]
    passed = np.flatnonzero(np.diff(own[order]) > 0)
    if not len(passed):
        return None
    gains = np.zeros(len(passed))
    for index, box in enumerate(boxes):
        # A box takes in its share of the movable rows from its own side.
        taken = beside[index][order] if index in beside else np.zeros(len(order), dtype=bool)
        counts, way = taken.cumsum()[passed], 1 if index in below else -1
        fixed = summands @ (holds(box, values, rows) & ~movable)
        sums = np.column_stack([fixed, summands.take(order[taken][::way], axis=1)]).cumsum(axis=1)
        each = np.where(sums[0] < LEAST_ROWS, -inf, np.einsum("kp,kp->p", sums[2:], sums[2:]) / (sums[1] + 1e-300))
        gains += each[::way][counts]
    return (own[order[np.append(passed, -1)]], passed, gains) if np.isfinite(gains.max()) else None


def _with_cut(box: Box, name: str, old: float, new: float) -> Box:
    span = box.get(name)
    if not isinstance(span, Span):
        return box
    low, high = (new if end == old else end for end in (span.low, span.high))
    return {**box, name: replace(span, low=low, high=high)}


def _round_cut(edges: Floats, best: float) -> float:
    """A cut from the first of these sorted values to just under the last, which may itself be the round number."""
    cut = float(roundest(edges[:1], np.nextafter(edges[-1:], -inf), np.array([best]))[0])
    if digits(edges[-1]) < digits(cut):
        return float(roundest(edges[-2:-1], np.nextafter(edges[-1:], -inf), edges[-2:-1])[0])
    return cut
