"""Which features set a row's reaction, where no short rule need say so: a sum of one term for each."""

from dataclasses import dataclass, replace
from functools import reduce
from itertools import combinations

import numpy as np

from pdreport.arrays import Floats, Ints, mean_row
from pdreport.findings.columns import Column
from pdreport.findings.subgroups import Search
from pdreport.findings.thresholds import CORNER_SPLITTERS, CURVE_BINS, FEW, MOST, PRICE, SLIGHT, TRACE
from pdreport.report.effects import Influence
from pdreport.report.values import Place

_MOST_ROWS = 3000
"""Of each half. More would add memory, and no driver."""
_RIDGE = 1e-5


@dataclass(frozen=True)
class Blend:
    shares: dict[str, float]
    """Of the target's variance, what each driver adds to those chosen before it. The largest first."""
    member: Ints
    """(rows,): bands of the reaction that the drivers predict, as fitted on the half that grows rules."""
    explained: float = 0
    """The share of the variance that the sum itself explains, on rows that it was not fitted to."""


def fit_blend(search: Search) -> Blend:
    """Add the feature that explains most, again and again, while that is beyond chance and worth reading."""
    terms = [(column,) for column in search.splitters if column.terms.size]
    leading = [column for (column,) in terms[:CORNER_SPLITTERS]]
    # Products find features that matter only together.
    candidates: list[tuple[Column, ...]] = [*terms, *combinations(leading, 2), *combinations(leading, 3)]
    nothing = Blend({}, np.zeros(len(search.target), dtype=int))
    if not candidates:
        return nothing
    grown, tried = (half[:_MOST_ROWS] for half in search.halves)
    rows = np.concatenate([grown, tried])
    design, starts = _design(candidates, rows)
    root = np.sqrt(search.weights[rows])[:, None]
    design -= mean_row(design, search.weights[rows])
    both = np.hstack([design, search.target[rows]]) * root
    first = both[: len(grown)].T @ both[: len(grown)]
    gram = first + both[len(grown) :].T @ both[len(grown) :]
    effective = search.weights[rows].sum() ** 2 / (search.weights[rows] ** 2).sum()
    gains = _forward(gram, starts, effective)
    if not gains:
        return nothing
    shares: dict[str, float] = {}
    for index, gain in gains.items():
        for column in candidates[index]:
            shares[column.name] = shares.get(column.name, 0) + gain / len(candidates[index])
    used = np.concatenate([np.arange(starts[index], starts[index + 1]) for index in gains])
    normals = [half[np.ix_(used, used)] for half in (first, gram - first)]
    rights = [half[used, starts[-1] :] for half in (first, gram - first)]
    ridge = _RIDGE * len(grown) * np.eye(len(used))
    slopes, others = (np.linalg.solve(normal + ridge, right) for normal, right in zip(normals, rights, strict=True))
    # Each half's fit is tried on the other half.
    crossed = sum((fit * (2 * rights[at] - normals[at] @ fit)).sum() for at, fit in enumerate([others, slopes]))
    main_way = np.linalg.eigh(slopes.T @ normals[0] @ slopes)[1][:, -1]
    score = _design([candidates[index] for index in gains], slice(None))[0] @ (slopes @ main_way)
    cuts = np.unique(np.quantile(score, np.arange(1, CURVE_BINS) / CURVE_BINS))
    member = np.unique(np.searchsorted(cuts, score), return_inverse=True)[1]
    return Blend(
        dict(sorted(shares.items(), key=lambda item: -item[1])),
        member,
        crossed / np.trace(gram[starts[-1] :, starts[-1] :]),
    )


def _design(candidates: list[tuple[Column, ...]], rows: Ints | slice) -> tuple[Floats, Ints]:
    """(rows, terms), and where each candidate's terms start, with their end last."""
    columns = {column.name: column for candidate in candidates for column in candidate}
    terms = {name: column.terms.T.take(column.codes[rows], axis=1) for name, column in columns.items()}
    blocks = [
        terms[one[0].name] if len(one) == 1 else reduce(np.multiply, (terms[column.name][:1] for column in one))
        for one in candidates
    ]
    return np.vstack(blocks).T, np.cumsum([0, *map(len, blocks)])


def _forward(gram: Floats, starts: Ints, rows: float) -> dict[int, float]:
    """The chosen candidates, each with its share of the variance. `gram` is of the terms and then the target."""
    width, sizes = starts[-1], np.diff(starts)
    gram = gram.copy()
    gram[np.arange(width), np.arange(width)] += _RIDGE * rows
    total = np.trace(gram[width:, width:]) + 1e-300
    # Each candidate's terms, padded to one length so that all are solved at once.
    real = np.arange(sizes.max()) < sizes[:, None]
    places = np.where(real, starts[:-1, None] + np.arange(sizes.max()), 0)
    wide, single = np.flatnonzero(sizes > 1), starts[:-1][sizes == 1]
    real, places = real[wide], places[wide]
    gains: dict[int, float] = {}
    while len(gains) < len(sizes):
        cross, found = gram[:width, width:], np.zeros(len(sizes))
        found[sizes == 1] = (cross[single] ** 2).sum(axis=1) / (gram[single, single] + 1e-12)
        normal = gram[places[:, :, None], places[:, None, :]] * (real[:, :, None] & real[:, None, :])
        right = cross[places] * real[:, :, None]
        found[wide] = (right * np.linalg.solve(normal + 1e-9 * np.eye(real.shape[1]), right)).sum(axis=(1, 2))
        by_chance = np.trace(gram[width:, width:]) / max(rows - sizes[list(gains)].sum(), 1)
        gain = np.where(found > by_chance * (sizes + 3 * np.sqrt(2 * sizes) + 4), found - by_chance * sizes, 0) / total
        best = int(gain.round(7).argmax())
        if gain[best] <= (max(PRICE / 2, SLIGHT * max(gains.values())) if gains else 0):
            break
        gains[best] = float(gain[best])
        block = slice(starts[best], starts[best + 1])
        gram -= gram[:, block] @ np.linalg.solve(gram[block, block], gram[block])
    return gains


def influence(column: Column, share: float, changes: Floats) -> Influence:
    """A driver, with where the rows' (rows,) changes are higher and lower."""
    found = _placed(column, share, changes)
    return replace(found, lean=round(lean_of(found, column, changes), 3))


def lean_of(driver: Influence, column: Column, changes: Floats) -> float:
    """As `Influence.lean`, for these rows' changes."""

    def there(place: Place | None) -> Floats:
        if isinstance(place, list):
            at = [position for position, level in enumerate(column.axis.grid) if level in place]
            return np.isin(column.nearest(column.values), at) * 1.0
        scores = {"high": column.ranks, "ends": np.abs(column.ranks), "missing": np.isnan(column.values) * 1.0}
        return scores.get(place or "", np.zeros(len(changes)))

    spread = np.cov(there(driver.higher) - there(driver.lower), changes, aweights=column.weights, ddof=0)
    return float(spread[0, 1] / np.sqrt(spread[0, 0] * spread[1, 1] + 1e-300))


def _placed(column: Column, share: float, changes: Floats) -> Influence:
    weights = column.weights / column.weights.sum()
    changes = changes - weights @ changes
    mass, sums = (np.bincount(column.codes, part, column.blank_bin + 1) for part in (weights, weights * changes))
    means = sums / (mass + 1e-300)
    by_chance = np.count_nonzero(mass) * (weights**2 @ changes**2)
    explained = sums @ means - by_chance
    if explained < max(TRACE * share * (weights @ changes**2), by_chance):
        return Influence(column.name, share, None, None)
    if not column.axis.on_line or len(column.axis.grid) == 2:
        above, below = _by_level(column, weights, changes)
        return Influence(column.name, share, above, below)
    blank = np.isnan(column.values)
    ways: list[tuple[Floats, Place | None, Place | None]] = [
        (column.ranks, "high", "low"),
        (np.where(blank, 0.25, np.abs(column.ranks)), "ends", "middle"),
        (blank * 1.0, "missing", None),
    ]
    # A step at one end is no straight line, but has one direction all the same.
    running = np.cumsum(sums[:-1] - mass[:-1] * sums[:-1].sum() / (mass[:-1].sum() + 1e-300))
    if abs(running.sum()) > MOST * np.abs(running).sum() and sums[-1] * means[-1] < explained / 2:
        ways = ways[:1]
    for score, higher, lower in ways:
        score = score - weights @ score
        slope = weights @ (score * changes) / np.sqrt(weights @ score**2 + 1e-300)
        if len(ways) == 1 or slope**2 > MOST**2 * explained:
            return Influence(column.name, share, *((higher, lower) if slope > 0 else (lower, higher)))
    return Influence(column.name, share, None, None)


def _by_level(column: Column, weights: Floats, changes: Floats) -> list[Place | None]:
    """The levels that lie at least half as far above the mean as the highest does, and likewise below."""
    nearest = column.nearest(column.values) + 1
    mass, sums = (np.bincount(nearest, part, len(column.axis.grid) + 1)[1:] for part in (weights, weights * changes))
    # A rare level counts for less, since its mean is less sure.
    lean = sums / (mass + 1e-300) * np.minimum(1, mass / FEW) ** 0.5
    sides = [np.flatnonzero((way > 0) & (way >= way.max() / 2)) for way in (lean, -lean)]
    return [[column.axis.grid[at] for at in side] or None for side in sides]
