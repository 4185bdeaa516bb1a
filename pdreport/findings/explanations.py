"""Who reacts how: the best short rule for a disagreement, the features that drive it, and what each explains."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pdreport.arrays import Floats, Ints, size
from pdreport.findings.boxes import Box
from pdreport.findings.columns import Column
from pdreport.findings.drivers import Blend, fit_blend
from pdreport.findings.splits import explained_alone
from pdreport.findings.subgroups import Search, grow, rule_shares, shorten
from pdreport.findings.thresholds import (
    CORNER_SPLITTERS,
    FEW,
    HALF,
    MINOR,
    MOST,
    MOST_GROUPS,
    MOST_SPLITTERS,
    PRICE,
    SHORT_RULE,
    SLIGHT,
    TRACE,
)


@dataclass(frozen=True)
class Who:
    boxes: list[Box]
    shares: dict[str, float]
    """Each driver's share of the search's target, the largest first."""
    main: list[str]
    """The sorted features without which the finding would be another one."""
    diffuse: bool


@dataclass(frozen=True)
class Account:
    """Two attempts to explain the same departures from PD. Both are judged on rows that did not shape them."""

    column: Column
    departures: Floats
    """(rows, points)."""
    offered: list[Column]
    """The features that interact enough to be the cause, those that interact most first."""

    @cached_property
    def search(self) -> Search:
        return Search(self._target, self.column.weights, self.splitters)

    @cached_property
    def splitters(self) -> list[Column]:
        """Where there are too many, the first, which may matter only together, and those that explain most alone."""
        if len(self.offered) <= MOST_SPLITTERS:
            return self.offered
        weights, rest = self.column.weights, self.offered[CORNER_SPLITTERS:]
        reaction = self._target @ np.linalg.eigh(self._target.T @ self._target)[1][:, -1:]
        alone = np.array([explained_alone(other, reaction, weights) for other in rest]) / (
            weights @ reaction[:, 0] ** 2 + 1e-300
        )
        best = np.argsort(-alone.round(6), kind="stable")[: MOST_SPLITTERS - CORNER_SPLITTERS]
        return [*self.offered[:CORNER_SPLITTERS], *(rest[at] for at in np.sort(best))]

    @cached_property
    def _target(self) -> Floats:
        return self.departures @ self.column.coarsen

    @cached_property
    def smooth(self) -> float:
        """The size of the departures, without a tree's jaggedness."""
        return size(self._target, np.ones(self._target.shape[1]), self.column.weights)

    @cached_property
    def rule(self) -> list[Box]:
        """As grown, or else the best single cut, however little it explains."""
        boxes = grow(self.search, MOST_GROUPS, PRICE) if self.splitters else [{}]
        return self.search.tuned(grow(self.search, 2, TRACE) if self.splitters and not boxes[0] else boxes)

    @cached_property
    def by_rule(self) -> Ints:
        return self.search.members(self.rule)

    @cached_property
    def blend(self) -> Blend:
        return fit_blend(self.search)

    @cached_property
    def rule_explains(self) -> float:
        return max(self.search.explained_elsewhere(self.by_rule), 0)

    @cached_property
    def blend_explains(self) -> float:
        return max(self.search.explained_elsewhere(self.blend.member), 0)

    @property
    def explained(self) -> float:
        return max(self.rule_explains, self.blend_explains, self.blend.explained)

    @property
    def rule_holds(self) -> bool:
        """Enough groups explain anything, so a long rule must explain more."""
        return self.rule_explains >= HALF + FEW * min(len(self.rule) - 2, SHORT_RULE)

    @property
    def bands(self) -> Ints:
        """(rows,): the groups of whichever attempt explains more."""
        return self.by_rule if self.rule_explains >= self.blend_explains else self.blend.member

    def who(self, curves: Floats, by_direction: list[str]) -> Who:
        """`curves` and `by_direction` are as `shorten` takes them."""
        search, blended = self.search, self.blend.shares
        if self.rule_explains < TRACE:
            return Who([{}], blended, _main(blended), diffuse=bool(blended))
        close = self.rule_explains >= MOST * self.blend_explains
        whole = self.rule_explains >= HALF and (close or len(blended) == 1)
        boxes = shorten(search, self.rule, curves, by_direction, MOST_GROUPS if whole else SHORT_RULE)
        lost = rule_shares(search, boxes)
        main = [name for name, share in lost.items() if share > MINOR] or list(lost)
        # A staircase of groups along a slope in two features is harder to read than the slope.
        staircase = len(boxes) > SHORT_RULE and len(lost) > 1 and self.blend_explains > self.rule_explains
        if staircase or not (close or set(_main(blended)) <= set(lost)):
            return Who(boxes, blended, _main(blended), diffuse=True)
        explained = search.explained(search.members(boxes))
        if set(main) <= set(blended) and sum(blended.values()) >= MOST * explained:
            return Who(boxes, blended, main, diffuse=False)
        kept = {name: share + 1e-9 for name, share in lost.items() if share >= SLIGHT * max(lost.values())}
        shares = {name: explained * kept[name] / sum(kept.values()) for name in sorted(kept, key=lambda n: -kept[n])}
        return Who(boxes, shares, main, diffuse=False)


def _main(shares: dict[str, float]) -> list[str]:
    return sorted(name for name, share in shares.items() if share > MINOR * max(shares.values()))
