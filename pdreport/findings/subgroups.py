"""The shortest rule that parts the rows into groups whose curves are alike."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from math import ceil, floor, inf, log10

import numpy as np

from pdreport.arrays import Floats, Ints
from pdreport.findings.boxes import Box, Span, holds, join, membership, sorted_boxes
from pdreport.findings.columns import Column
from pdreport.findings.splits import Node, Split, best_split
from pdreport.findings.statistics import group_means
from pdreport.findings.thresholds import (
    CUT_COSTS_EXPLAINED,
    CUT_COSTS_LEFT,
    CUT_MOVES,
    DISPENSABLE,
    KEPT_WITHOUT_DRIVER,
    LEAST_ROWS,
    LEAST_SHARE,
    MOST_GROUPS,
    PRICE,
    SAME_WAY,
    SHARP,
    STRAIGHT,
)


@dataclass(frozen=True)
class Search:
    """What is to be explained, and by what."""

    target: Floats
    """(rows, bins), with a weighted mean near 0."""
    weights: Floats
    splitters: list[Column]
    """The likeliest first: their order settles ties."""

    @cached_property
    def columns(self) -> dict[str, Column]:
        return {column.name: column for column in self.splitters}

    @cached_property
    def values(self) -> dict[str, Floats]:
        return {column.name: column.values for column in self.splitters}

    @cached_property
    def halves(self) -> tuple[Ints, Ints]:
        """The rows that grow a rule and those that try it. They are fixed, so that no seed can sway a verdict."""
        order = np.random.default_rng(0).permutation(len(self.target))
        return np.sort(order[::2]), np.sort(order[1::2])

    @property
    def least(self) -> int:
        return max(LEAST_ROWS, round(LEAST_SHARE * len(self.halves[0])))

    def members(self, boxes: list[Box]) -> Ints:
        return membership(boxes, self.values, len(self.target))

    def tuned(self, boxes: list[Box], *, rounded: bool = False) -> list[Box]:
        return tune_cuts(boxes, self.values, self.target, self.weights, self.least, rounded=rounded)

    def explained(self, member: Ints) -> float:
        """The share of the variance that these groups' means explain."""
        means = group_means(self.target, member, self.weights)
        return 1 - _squares(self.target - means[member], self.weights) / _squares(self.target, self.weights)

    def explained_elsewhere(self, member: Ints) -> float:
        """The same, with means from one half of the rows judged on the other."""
        grown, tried = self.halves
        means = group_means(self.target[grown], member[grown], self.weights[grown], int(member.max()) + 1)
        target, weights = self.target[tried], self.weights[tried]
        return 1 - _squares(target - means[member[tried]], weights) / _squares(target, weights)


def grow(search: Search, most: int = MOST_GROUPS) -> list[Box]:
    """Split the most promising group again and again, on half of the rows, while it pays."""
    half = search.halves[0]
    price = PRICE * _squares(search.target[half], search.weights[half])

    def leaf(box: Box, room: int) -> tuple[Node, Split | None]:
        rows = half[holds(box, search.values, len(search.target))[half]]
        node = Node(box, rows, search.target[rows], search.weights[rows], price, search.least)
        mean = np.average(node.target, axis=0, weights=node.weights)
        hopeless = room < 2 or len(rows) < 2 * node.least or _squares(node.target - mean, node.weights) <= price
        return node, None if hopeless else best_split(node, search.splitters, room)

    leaves = [leaf({}, most)]
    while True:
        index = max(range(len(leaves)), key=lambda at: leaves[at][0].worth(leaves[at][1]))
        node, split = leaves[index]
        if split is None:
            return [node.box for node, _ in leaves]
        room = most - len(leaves) + 1
        if len(split.boxes) > room:
            leaves[index] = leaf(node.box, room)
        else:
            leaves[index : index + 1] = [leaf(box, room - len(split.boxes) + 1) for box in split.boxes]


def shorten(search: Search, boxes: list[Box], curves: Floats, by_direction: Collection[str]) -> list[Box]:
    """Merge neighbouring groups that a reader need not tell apart, then round the cuts.

    `curves` are the rows' own, (rows, bins), and say which way each group moves. Across a cut in a feature
    of `by_direction`, groups that move the same way merge even if the step is sharp.
    """
    while True:
        boxes = search.tuned(boxes)
        member = search.members(boxes)
        explained = search.explained(member)
        directions = group_means(curves, member, search.weights)
        merges = []
        for first, second in combinations(range(len(boxes)), 2):
            if joined := join(boxes[first], boxes[second], search.columns):
                loss = explained - search.explained(np.where(member == second, first, member))
                alike = _cosine(directions[first], directions[second]) > SAME_WAY
                spare = alike and loss < DISPENSABLE * explained
                if loss < PRICE or (
                    spare
                    and (joined[1] in by_direction or not _is_step(search, boxes, member, first, second, joined[1]))
                ):
                    merges.append((loss, first, second, joined[0]))
        if not merges or len(boxes) == 2:
            return sorted_boxes(search.tuned(boxes, rounded=True))
        _, first, second, box = min(merges, key=lambda merge: merge[0])
        boxes = [box if index == first else old for index, old in enumerate(boxes) if index != second]


def drivers(search: Search, boxes: list[Box]) -> list[str]:
    """The features without which the rule would lose over a third of what it explains."""
    names = sorted({name for box in boxes for name in box})
    whole = search.explained(search.members(boxes))

    def without(name: str) -> float:
        tests = [region.holds(search.values[other]) for box in boxes for other, region in box.items() if other != name]
        if not tests:
            return 0.0
        return search.explained(np.unique(np.packbits(tests, axis=0), axis=1, return_inverse=True)[1].ravel())

    return [name for name in names if without(name) < whole * KEPT_WITHOUT_DRIVER] or names


def _is_step(search: Search, boxes: list[Box], member: Ints, first: int, second: int, name: str) -> bool:
    """Whether the curves jump at the cut between two groups, and do not merely drift across it."""
    one, two = boxes[first][name], boxes[second][name]
    if not isinstance(one, Span) or not isinstance(two, Span) or one.only_blank or two.only_blank:
        return True
    if _is_trend(search, boxes[first], name):
        return False
    cut = one.high if one.high == two.low else one.low
    distance = np.abs(search.values[name] - cut)
    near, whole = [], []
    for group in (first, second):
        rows = np.flatnonzero((member == group) & np.isfinite(distance))
        if not len(rows):
            return True
        closest = rows[distance[rows] <= np.quantile(distance[rows], 0.25)]
        near.append(np.average(search.target[closest], axis=0, weights=search.weights[closest]))
        whole.append(np.average(search.target[rows], axis=0, weights=search.weights[rows]))
    gap = whole[0] - whole[1]
    return bool((near[0] - near[1]) @ gap > SHARP * (gap @ gap))


def _is_trend(search: Search, box: Box, name: str) -> bool:
    """Whether a straight line in the feature explains about all that its bins do. A count has only jumps."""
    column = search.columns[name]
    others = {other: region for other, region in box.items() if other != name}
    rows = holds(others, search.values, len(search.target)) & np.isfinite(column.values)
    weights, values = search.weights[rows], column.values[rows]
    target = search.target[rows] - np.average(search.target[rows], axis=0, weights=weights)
    values = values - np.average(values, weights=weights)
    by_line = (((weights * values) @ target) ** 2).sum() / (weights @ values**2 + 1e-300)
    by_bins = _squares(group_means(target, column.codes[rows], weights)[column.codes[rows]], weights)
    return bool(by_line > STRAIGHT * by_bins)


def _cosine(first: Floats, second: Floats) -> float:
    return float(first @ second / (np.linalg.norm(first) * np.linalg.norm(second) + 1e-300))


def _squares(curves: Floats, weights: Floats) -> float:
    return float(weights @ (curves**2).sum(axis=1)) + 1e-300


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
            slack = min(CUT_COSTS_EXPLAINED * gains[best], CUT_COSTS_LEFT * (total - gains[best]))
            fine = (gains >= gains[best] - slack) & (np.abs(passed - passed[best]) <= CUT_MOVES * len(target))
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
