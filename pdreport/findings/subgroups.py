"""The shortest rule that parts the rows into groups whose curves are alike."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from pdreport.arrays import Floats, Ints
from pdreport.findings.boxes import Box, Span, holds, in_order, join, membership
from pdreport.findings.columns import Column
from pdreport.findings.splits import Node, Split, best_split
from pdreport.findings.statistics import group_means
from pdreport.findings.thresholds import tune_cuts

MOST_GROUPS = 8
PRICE = 0.04
"""The share of the starting variance that each further group must explain."""
LEAST_ROWS, LEAST_SHARE = 5, 0.01
"""The smallest group, within the half of the rows on which rules are grown."""

_SHARP = 0.7
_STRAIGHT = 0.93
_DISPENSABLE = 0.3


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
                alike = _cosine(directions[first], directions[second]) > -0.3
                spare = alike and loss < _DISPENSABLE * explained
                if loss < PRICE or (
                    spare
                    and (joined[1] in by_direction or not _is_step(search, boxes, member, first, second, joined[1]))
                ):
                    merges.append((loss, first, second, joined[0]))
        if not merges or len(boxes) == 2:
            return in_order(search.tuned(boxes, rounded=True))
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

    return [name for name in names if without(name) < whole * 2 / 3] or names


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
    return bool((near[0] - near[1]) @ gap > _SHARP * (gap @ gap))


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
    return bool(by_line > _STRAIGHT * by_bins)


def _cosine(first: Floats, second: Floats) -> float:
    return float(first @ second / (np.linalg.norm(first) * np.linalg.norm(second) + 1e-300))


def _squares(curves: Floats, weights: Floats) -> float:
    return float(weights @ (curves**2).sum(axis=1)) + 1e-300
