"""The shortest rule that parts the rows into groups whose curves are alike."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from math import inf

import numpy as np
import pandas as pd

from pdreport.arrays import Floats, Ints, digits, mean_row, sum_of_squares
from pdreport.findings.boxes import Box, Region, Span, edge_of, holds, join, membership, sorted_boxes
from pdreport.findings.columns import Column
from pdreport.findings.cuts import cuts_of, tune_cuts
from pdreport.findings.splits import Node, Split, best_split
from pdreport.findings.statistics import between_groups, group_means, group_shares
from pdreport.findings.thresholds import (
    FEW,
    LEAST_ROWS,
    MINOR,
    MOST_GROUPS,
    PRICE,
    SLIGHT,
    STRAIGHT,
    STRONG,
    VALUE_BINS,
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
    def total(self) -> float:
        return sum_of_squares(self.target, self.weights)

    @property
    def halves(self) -> tuple[Ints, Ints]:
        """The rows that grow a rule and those that try it. Rows come shuffled, so every other one is a fair half."""
        rows = np.arange(len(self.target))
        return rows[::2], rows[1::2]

    def members(self, boxes: list[Box]) -> Ints:
        return membership(boxes, self.values, len(self.target))

    def tuned(self, boxes: list[Box], *, rounded: bool = False) -> list[Box]:
        return tune_cuts(boxes, self.values, self.target, self.weights, rounded=rounded)

    def explained(self, member: Ints) -> float:
        """The share of the variance that these groups' means explain."""
        return between_groups(self.target, member, self.weights) / self.total

    def explained_elsewhere(self, member: Ints) -> float:
        """The same, with means from one half of the rows judged on the other."""
        grown, tried = self.halves
        means = group_means(self.target[grown], member[grown], self.weights[grown], int(member.max()) + 1)
        target, weights = self.target[tried], self.weights[tried]
        return 1 - sum_of_squares(target - means[member[tried]], weights) / sum_of_squares(target, weights)


def grow(search: Search, most: int = MOST_GROUPS, worth: float = PRICE) -> list[Box]:
    """Split the most promising group again and again, on half of the rows, while that explains a share `worth`."""
    half = search.halves[0]
    price = worth * sum_of_squares(search.target[half], search.weights[half])

    def leaf(box: Box, room: int) -> tuple[Node, Split | None]:
        rows = half[holds(box, search.values, len(search.target))[half]]
        node = Node(box, rows, search.target[rows], search.weights[rows], price)
        return node, best_split(node, search.splitters, room)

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


def shorten(
    search: Search, boxes: list[Box], curves: Floats, by_direction: Collection[str], most: int = MOST_GROUPS
) -> list[Box]:
    """Merge neighbouring groups that a reader need not tell apart, and any over `most`, then round the cuts.

    `curves` are the rows' own, (rows, bins), and say which way each group moves. Across a cut in a feature
    of `by_direction`, groups that move the same way merge even if the step is sharp.
    """
    while True:
        member = search.members(boxes)
        explained = search.explained(member)
        directions = group_means(curves, member, search.weights)
        shares, merges = group_shares(member, search.weights), []
        for first, second in combinations(range(len(boxes)), 2):
            if not (joined := join(boxes[first], boxes[second], search.columns)):
                continue
            (box, name), moves = joined, directions[[first, second]]
            loss = explained - search.explained(np.where(member == second, first, member))
            minor = loss < MINOR * explained
            tiny = min(shares[first], shares[second]) < FEW / 2
            if loss < PRICE or len(boxes) > most or (minor and tiny):
                merges.append((loss, first, second, box))
            elif minor and _cosine(*moves) > -MINOR:
                switch = _is_switch(boxes, name, moves)
                if name in by_direction or not (switch or _is_step(search, boxes, member, first, second, name)):
                    merges.append((loss, first, second, box))
        if not merges or len(boxes) <= 2:
            return sorted_boxes(_plainest(search, search.tuned(boxes, rounded=True)))
        _, first, second, box = min(merges, key=lambda merge: merge[0])
        boxes = [box if index == first else old for index, old in enumerate(boxes) if index != second]
        boxes = boxes if len(boxes) > most else search.tuned(boxes)


def rule_shares(search: Search, boxes: list[Box]) -> dict[str, float]:
    """The share of what the rule explains that it would lose without each of its features."""
    whole = search.explained(search.members(boxes))

    def without(name: str) -> float:
        tests = [region.holds(search.values[other]) for box in boxes for other, region in box.items() if other != name]
        if not tests:
            return 0.0
        cells = np.zeros(len(search.target), dtype=np.intp)
        for test in tests:
            cells = pd.factorize(2 * cells + test)[0]
        return search.explained(cells)

    return {name: max(1 - without(name) / whole, 0) for name in sorted({name for box in boxes for name in box})}


def _plainest(search: Search, boxes: list[Box]) -> list[Box]:
    """Of features that pick the same rows, the one that a person would say: that with the roundest cuts."""

    def length(rule: list[Box]) -> int:
        return sum(digits(edge_of(search.columns[name], cut) or cut) for name, cut in cuts_of(rule))

    for name in dict(cuts_of(boxes)):
        own = search.columns[name]
        for other in search.splitters:
            alike = other.axis.on_line and _cosine(own.ranks, other.ranks) > STRONG
            if not alike or any(other.name in box for box in boxes) or not any(name in box for box in boxes):
                continue
            moved = search.tuned(_said_by(boxes, own, other), rounded=True)
            member = search.members(moved)
            if length(moved) < length(boxes) and np.bincount(member, minlength=len(moved)).min() >= LEAST_ROWS:
                boxes = (
                    moved
                    if search.explained(member) > (1 - SLIGHT) * search.explained(search.members(boxes))
                    else boxes
                )
    return boxes


def _said_by(boxes: list[Box], old: Column, new: Column) -> list[Box]:
    """The rule with each cut in one feature moved to the same rank in another."""
    known = old.values[np.isfinite(old.values)]

    def moved(cut: float) -> float:
        return cut if abs(cut) == inf else float(np.nanquantile(new.values, np.mean(known <= cut), method="lower"))

    def entry(name: str, region: Region) -> tuple[str, Region]:
        if name == old.name and isinstance(region, Span):
            return new.name, Span(moved(region.low), moved(region.high), region.blank)
        return name, region

    return [dict(entry(*each) for each in box.items()) for box in boxes]


def _is_switch(boxes: list[Box], name: str, moves: Floats) -> bool:
    """Whether one of two groups is still, and no other cut would tell the reader that this feature decides that."""
    sizes = np.linalg.norm(moves, axis=1)
    return bool(sum(name in box for box in boxes) == 2 and sizes.min() < MINOR * sizes.max())


def _is_step(search: Search, boxes: list[Box], member: Ints, first: int, second: int, name: str) -> bool:
    """Whether the curves jump at the cut between two groups, and do not merely drift across it."""
    one, two = boxes[first][name], boxes[second][name]
    if not isinstance(one, Span) or not isinstance(two, Span) or one.only_blank or two.only_blank:
        return True
    # A feature with few values has only jumps, even along a straight line.
    if 1 < len(search.columns[name].cuts) < VALUE_BINS / 2 and _is_trend(search, boxes[first], name):
        return False
    cut = one.high if one.high == two.low else one.low
    distance = np.abs(search.values[name] - cut)
    near, whole = [], []
    for group in (first, second):
        rows = np.flatnonzero((member == group) & np.isfinite(distance))
        if not len(rows):
            return True
        closest = rows[distance[rows] <= np.quantile(distance[rows], 0.25)]
        near.append(mean_row(search.target[closest], search.weights[closest]))
        whole.append(mean_row(search.target[rows], search.weights[rows]))
    gap = whole[0] - whole[1]
    return bool((near[0] - near[1]) @ gap > STRONG * (gap @ gap))


def _is_trend(search: Search, box: Box, name: str) -> bool:
    """Whether a straight line in the feature explains about all that its bins do."""
    column = search.columns[name]
    others = {other: region for other, region in box.items() if other != name}
    rows = holds(others, search.values, len(search.target)) & np.isfinite(column.values)
    weights, values = search.weights[rows], column.values[rows]
    target = search.target[rows] - mean_row(search.target[rows], weights)
    values = values - np.average(values, weights=weights)
    by_line = (((weights * values) @ target) ** 2).sum() / (weights @ values**2 + 1e-300)
    return bool(by_line > STRAIGHT * between_groups(target, column.codes[rows], weights))


def _cosine(first: Floats, second: Floats) -> float:
    return float(first @ second / (np.linalg.norm(first) * np.linalg.norm(second) + 1e-300))
