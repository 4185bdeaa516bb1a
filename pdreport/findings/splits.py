"""The best way to part one group of rows, so that the curves within each part are alike."""

from dataclasses import dataclass
from math import inf

import numpy as np

from pdreport.arrays import Bools, Floats, Ints, mean_row, sum_of_squares
from pdreport.findings.boxes import Box, Levels, Region, Span, everything
from pdreport.findings.columns import Column
from pdreport.findings.statistics import summands_of
from pdreport.findings.thresholds import CORNER_SPLITTERS, FEW, LEAST_ROWS


@dataclass(frozen=True)
class Split:
    boxes: list[Box]
    gain: float
    """The weighted sum of squares that it removes."""


@dataclass(frozen=True)
class Node:
    """One group, and what its splits must satisfy."""

    box: Box
    rows: Ints
    target: Floats
    """(its rows, bins)."""
    weights: Floats
    price: float
    """The gain that each further group must bring."""

    def worth(self, split: Split | None) -> float:
        return split.gain - self.price * (len(split.boxes) - 1) if split else -inf


def best_split(node: Node, splitters: list[Column], most: int) -> Split | None:
    """Up to `most` bands or level sets of one feature, or four corners of two where no one feature helps."""
    target = node.target - mean_row(node.target, node.weights)
    left, best = sum_of_squares(target, node.weights), None
    if most < 2 or len(node.rows) < 2 * LEAST_ROWS or left <= node.price:
        return None
    if found := _best_bands(node, target, splitters, most):
        column, parts, gain = found
        best = Split([{**node.box, column.name: region} for region in _regions(node, column, parts)], gain)
    if most >= 4 and len(node.box) < 2 and left > 3 * node.price and node.worth(best) < left / 2:
        best = max(best, _best_corners(node, target, splitters[:CORNER_SPLITTERS]), key=node.worth)
    return best if node.worth(best) > 0 else None


def _bin_totals(column: Column, rows: Ints, summands: Floats) -> Floats:
    """(bins, k): the sums of (k, rows) summands within each bin of a feature."""
    codes = column.codes[rows]
    return np.array([np.bincount(codes, part, column.blank_bin + 1) for part in summands], dtype=float).T


def explained_alone(column: Column, target: Floats, weights: Floats) -> float:
    """The weighted sum of squares of a centred (rows, k) target that a feature's bins explain, beyond chance."""
    mass = np.bincount(column.codes, weights)
    explained = sum(np.bincount(column.codes, weights * part) ** 2 @ (1 / (mass + 1e-300)) for part in target.T)
    left, bins = sum_of_squares(target, weights) - explained, int(np.count_nonzero(mass))
    return float(max(explained - left * bins / max(len(target) - bins, 1), 0))


def _best_bands(
    node: Node, target: Floats, splitters: list[Column], most: int
) -> tuple[Column, list[Ints], float] | None:
    """Dynamic programming over each feature's bins, for all features at once. A part is a list of bins."""
    summands = summands_of(target, node.weights)
    lines = []
    for column in splitters:
        totals = _bin_totals(column, node.rows, summands)
        lines += [(column, order, totals[order]) for order in _orders(column, totals)]
    if not lines:
        return None
    width = max(len(order) for _, order, _ in lines)
    running = np.zeros((len(lines), width + 1, len(summands)))
    for index, (_, order, totals) in enumerate(lines):
        running[index, 1 : len(order) + 1] = totals
    running = running.cumsum(axis=1)
    counts, mass = (running[:, :, None, k] - running[:, None, :, k] for k in (0, 1))
    gram = running[:, :, 2:] @ running[:, :, 2:].transpose(0, 2, 1)
    own = np.einsum("lii->li", gram)
    # band[line, j, i] is what bins i to j - 1 explain as one group.
    band = (own[:, :, None] + own[:, None, :] - 2 * gram) / np.maximum(mass, 1e-300 + 1e-12 * mass.max())
    band[counts < LEAST_ROWS] = -inf
    reach, starts, scores = band[:, :, 0], [], []
    for groups in range(2, most + 1):
        options = reach[:, None, :] + band
        starts.append(options.argmax(axis=2))
        reach = options.reshape(-1, width + 1)[np.arange(reach.size), starts[-1].ravel()].reshape(reach.shape)
        scores.append(reach[:, -1] - node.price * (groups - 1))
    # Rounding lets the order of the splitters, not the last digit, settle a tie.
    ranked = np.round(np.array(scores) / node.price, 7)
    if not np.isfinite(ranked.max()):
        return None
    extra, line = np.unravel_index(ranked.argmax(), ranked.shape)
    edges = [width]
    for start in starts[extra::-1]:
        edges.insert(0, int(start[line, edges[0]]))
    column, order, _ = lines[line]
    return column, np.split(order, edges[:-1]), float(scores[extra][line] + node.price * (extra + 1))


def _orders(column: Column, totals: Floats) -> list[Ints]:
    """Orders of the occupied bins in which a group is a run."""
    used = np.flatnonzero(totals[:, 1] > 0)
    if len(used) < 2:
        return []
    if column.axis.on_line:
        return [used, np.roll(used, 1)] if used[-1] == column.blank_bin else [used]
    # Levels have no order of their own, so they are lined up along the way in which their curves differ most.
    mass = totals[used, 1:2]
    means = totals[used, 2:] / mass
    direction = np.linalg.eigh((means * mass).T @ means)[1][:, -1]
    return [used[np.argsort(means @ direction, kind="stable")]]


def _regions(node: Node, column: Column, parts: list[Ints]) -> list[Region]:
    """Share all of the node's range among the parts. What no row here holds goes to the largest."""
    whole = node.box.get(column.name, everything(column))
    counts = np.bincount(column.codes[node.rows])
    largest = int(np.argmax([counts[part].sum() for part in parts]))
    with_blank = next((index for index, part in enumerate(parts) if column.blank_bin in part), largest)
    blanks = [whole.blank and index == with_blank for index in range(len(parts))]
    parts = [part[part != column.blank_bin] for part in parts]
    if isinstance(whole, Levels):
        sets = [frozenset(map(float, part - 1)) for part in parts]
        sets[largest] |= whole.codes.difference(*sets)
        return [Levels(levels, blank) for levels, blank in zip(sets, blanks, strict=True)]
    last = max(index for index, part in enumerate(parts) if len(part))
    regions: list[Region] = []
    low = whole.low
    for index, part in enumerate(parts):
        if len(part):
            high = whole.high if index == last else float(column.cuts[part[-1]])
            regions.append(Span(low, high, blanks[index]))
            low = high
        else:
            regions.append(Span(inf, -inf, True))
    return regions


def _best_corners(node: Node, target: Floats, splitters: list[Column]) -> Split | None:
    """Two features that matter only together, as in a three-way interaction."""
    halves = [(column, side) for column in splitters for side in _rough_halves(column, node.rows)]
    if len(splitters) < 2 or not halves:
        return None
    sides = np.array([side for _, side in halves], dtype=np.float32)
    sides -= (sides @ node.weights / node.weights.sum())[:, None]
    weights = (node.weights / node.weights.mean()).astype(np.float32)
    unit = (target / np.abs(target).max()).astype(np.float32)
    joint = sum(((sides * (weights * part)) @ sides.T) ** 2 for part in unit.T)
    joint /= (sides**2 * weights) @ (sides**2).T + 1e-9
    names = np.array([column.name for column, _ in halves])
    joint[names[:, None] == names] = -1
    if joint.max() * np.abs(target).max() ** 2 * node.weights.mean() <= node.price:
        return None
    first, second = np.unravel_index(joint.argmax(), joint.shape)
    # With one feature's side known, the other's best cut is an ordinary split of the sign-flipped curves.
    side, cuts = halves[second][1], {}
    for column in (halves[first][0], halves[second][0], halves[first][0]):
        flipped = target * (side - side.mean())[:, None]
        found = _best_bands(node, flipped - mean_row(flipped, node.weights), [column], 2)
        if found is None:
            return None
        regions = _regions(node, column, found[1])
        cuts[column.name] = [(region, region.holds(column.values[node.rows])) for region in regions]
        side = cuts[column.name][0][1]
    (name, ones), (other, twos) = cuts.items()
    corners = [({**node.box, name: a, other: b}, in_a & in_b) for a, in_a in ones for b, in_b in twos]
    if min(inside.sum() for _, inside in corners) < LEAST_ROWS:
        return None
    members = np.array([inside for _, inside in corners]) * node.weights
    return Split(
        [box for box, _ in corners],
        float((((members @ target) ** 2).sum(axis=1) / members.sum(axis=1)).sum()),
    )


def _rough_halves(column: Column, rows: Ints) -> list[Bools]:
    codes = column.codes[rows]
    if column.axis.on_line:
        cuts = dict.fromkeys(np.bincount(codes).cumsum().searchsorted(np.arange(1, 6) * len(codes) // 6, "right"))
        sides = [*(codes <= cut for cut in cuts), codes == column.blank_bin]
    else:
        sides = [codes == level for level in np.argsort(-np.bincount(codes), kind="stable")[:6]]
    return [side for side in sides if FEW < np.count_nonzero(side) / len(side) < 1 - FEW]
