"""The inputs that are spread differently in two reports' tables, from their grids and the shares at each point."""

from typing import Literal

import numpy as np

from pdreport.findings.thresholds import HALF, MOST_GROUPS
from pdreport.report.comparison import Drift
from pdreport.report.effects import Feature
from pdreport.report.schema import Report
from pdreport.report.values import NUMBER_LINE, Condition

_BY_CHANCE = 2.3
"""In standard errors of Kuiper's distance. Two samples of one table exceed it about once in a thousand times."""
_SIDES: tuple[Literal[">", "<="], ...] = ">", "<="
_LEAST, _BINS = 0.07, 6


def find_drift(old: Report, new: Report) -> list[Drift]:
    """The largest first. Withheld values are ranks, which say nothing of it."""
    weighted = 2 if old.data.weights or new.data.weights else 1
    error = (weighted / len(old.rows) + weighted / len(new.rows)) ** 0.5
    found = []
    for now in new.features:
        was = old.by_name.get(now.name)
        if was and not (was.withheld or now.withheld) and (was.kind == "date") == (now.kind == "date"):
            lines = all(one.kind in NUMBER_LINE and one.grid[0] is not None for one in (was, now))
            drift, chance = _along_line(was, now) if lines else _among_levels(was, now)
            found += [drift] if drift.size > max(_LEAST, chance * error) else []
    return sorted(found, key=lambda drift: -drift.size)


def _among_levels(old: Feature, new: Feature) -> tuple[Drift, float]:
    """And what chance alone could give, in standard errors."""
    levels = [*dict.fromkeys([*new.grid, *old.grid])]
    shares = np.array([[dict(zip(one.grid, one.mass, strict=True)).get(at, 0) for at in levels] for one in (old, new)])
    gaps = np.abs(shares[1] - shares[0])
    shown = np.sort(np.argsort(-gaps, kind="stable")[:MOST_GROUPS])
    bins = [[Condition(new.name, "in", [] if levels[at] is None else [levels[at]], levels[at] is None)] for at in shown]
    usual = np.sqrt(shares.mean(axis=0) * (1 - shares.mean(axis=0))).sum() / np.sqrt(2 * np.pi)
    return Drift(new.name, gaps.sum() / 2, bins, shares[:, shown].tolist()), usual + HALF * _BY_CHANCE + HALF / 2


def _along_line(old: Feature, new: Feature) -> tuple[Drift, float]:
    """A share is known only halfway between two points of a grid, so the distance is the least that it can be."""
    places = [np.array([at for at in one.places() if at is not None], dtype=float) for one in (old, new)]
    below = [np.cumsum([0, *one.mass[: len(own)]]) for one, own in zip((old, new), places, strict=True)]
    edges = [np.r_[-np.inf, (own[1:] + own[:-1]) / 2, np.inf] for own in places]
    ahead = [(below[a] - below[b][np.searchsorted(edges[b], edges[a])]).max() for a, b in ((0, 1), (1, 0))]
    values = dict(
        zip(np.concatenate(places).tolist(), filter(lambda at: at is not None, old.grid + new.grid), strict=True)
    )
    x = np.array(sorted(values))
    reached = np.array([sums[np.searchsorted(own, x, "right")] for sums, own in zip(below, places, strict=True)])
    middle = reached.mean(axis=0)
    cuts = np.unique(np.searchsorted(middle, middle[-1] * np.arange(1, _BINS) / _BINS).clip(max=len(x) - 2))
    shares = np.diff(np.c_[[0, 0], reached[:, cuts], reached[:, -1]])
    above, upto = ([Condition(new.name, op, values[x[at]], False) for at in cuts] for op in _SIDES)
    bins = [above[at - 1 : at] + upto[at : at + 1] for at in range(len(cuts) + 1)]
    if None in old.grid + new.grid:
        bins, shares = [*bins, [Condition(new.name, "in", [], True)]], np.c_[shares, (1 - reached[:, -1]).clip(0)]
    return Drift(new.name, float(sum(ahead)), bins, shares.tolist()), _BY_CHANCE
