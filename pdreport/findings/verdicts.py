"""One of four verdicts for one feature and output. Sizes are in standard deviations of the prediction."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import inf

import numpy as np

from pdreport.arrays import Bools, Floats, Ints, mean_row, size
from pdreport.findings.columns import Column
from pdreport.findings.explanations import Account, Who
from pdreport.findings.extent import Extent, cancelled_share
from pdreport.findings.outcomes import beyond_terms
from pdreport.findings.spread import Spread
from pdreport.findings.statistics import group_means, group_shares
from pdreport.findings.thresholds import (
    CANCELLED,
    DWARFS,
    FAINT,
    FEW,
    HALF,
    MATERIAL,
    MINOR,
    MOST,
    MOST_SCREENED,
    PLAIN,
    ROUNDING,
    SLIGHT,
)
from pdreport.report.values import Verdict

_HIDDEN: tuple[Verdict, bool] = "hidden", False


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict
    who: Who = field(default_factory=lambda: Who([{}], {}, [], diffuse=False))
    """Its shares are of the whole disagreement."""
    fans_out: bool = False
    only_extrapolated: bool = False
    near_line: bool = False
    """Other rows could give another verdict."""


@dataclass(frozen=True)
class Case:
    """One feature's curves for one output, in standard deviations of the prediction."""

    column: Column
    curves: Floats
    """(rows, points), each centred."""
    residual: Floats
    """(rows, points): the curves less what they would be if the feature interacted with nothing."""
    far: Bools
    spread: Spread
    extent: Extent
    others: list[tuple[Column, Spread]]
    dependent: list[str]
    same_odds: Callable[[], bool]
    """Whether nearly all rows are moved alike on the link's own scale."""

    @cached_property
    def average(self) -> Floats:
        return mean_row(self.curves, self.column.weights)

    @cached_property
    def strongest(self) -> float:
        """The largest movement of another feature."""
        return max((other.movement for _, other in self.others), default=0)

    @cached_property
    def coarse(self) -> Floats:
        return self.curves @ self.column.coarsen

    @cached_property
    def beyond_link(self) -> Account:
        return Account(self.column, self.residual, self._splitters(lambda spread: spread.unexplained))

    @cached_property
    def as_shown(self) -> Account:
        return Account(self.column, self.curves - self.average, self._splitters(lambda spread: spread.disagreement))

    def _splitters(self, measure: Callable[[Spread], float]) -> list[Column]:
        """An interaction works both ways, so only a feature whose own curves are spread can explain another's.

        That keeps out bystanders, which merely go with the real cause.
        """
        enough = max(measure(self.spread) / DWARFS, ROUNDING)
        offered = [(-round(measure(one), 6), other.name, other) for other, one in self.others if measure(one) >= enough]
        return [other for _, _, other in sorted(offered)[:MOST_SCREENED]]


def judge(case: Case, more: Case | None = None) -> Judgement:
    """Whether rows differ is a matter of size. Who they are is then said as well as it can be.

    `more` is the same case on more rows. It settles all but whether the effect is hidden, which needs the groups.
    """
    surer, hidden = more or case, _hides(case, case.beyond_link)
    verdict, fans_out = _HIDDEN if hidden else _verdict(surer, surer.extent)
    near_line = not hidden and any(_verdict(case, nearby)[0] != verdict for nearby in case.extent.nearby())
    if fans_out:
        account = _telling(case)
        shares = _of_whole(case, account, account.blend.shares) if case.spread.disagreement >= FAINT else {}
        return Judgement(verdict, Who([{}], shares, [], diffuse=False), fans_out=True, near_line=near_line)
    if verdict in ("inactive", "uniform") and case.spread.disagreement < MATERIAL:
        return Judgement(verdict, near_line=near_line)
    who = _who(case, hidden)
    real = _among_real_rows(surer, hidden, who.diffuse) if verdict in ("hidden", "heterogeneous") else inf
    if real < 1:
        return Judgement("uniform", who, only_extrapolated=True, near_line=True)
    return Judgement(verdict, who, near_line=near_line or real < 1 / HALF)


def _verdict(case: Case, extent: Extent) -> tuple[Verdict, bool]:
    """For an effect that is not hidden, and whether the curves differ only as the link makes them."""
    spread = extent.spread
    # Among hundreds of equal features each is small, yet none is idle.
    small = extent.move < 1 and spread.movement <= max(MINOR * case.strongest, ROUNDING)
    linked = spread.start_share >= MOST and spread.disagreement > FEW * spread.average and spread.unexplained < PLAIN
    if linked and not small and case.same_odds():
        return "uniform", True
    large = spread.disagreement >= max(PLAIN, MINOR * spread.average)
    opposed = extent.cancelled > CANCELLED and not small
    # A smaller difference, such as 15 points against 25, counts if a rule draws it. The smaller, the more cleanly.
    cleanly = max((HALF + SLIGHT) / max(extent.scatter, ROUNDING), HALF)
    if large or opposed or (extent.scatter >= MOST and _drawn_by_rule(case) >= cleanly):
        return "heterogeneous", False
    return "inactive" if small else "uniform", False


def _drawn_by_rule(case: Case) -> float:
    return max(_telling(case).rule_explains, case.as_shown.rule_explains if case.spread.linked else 0)


def _telling(case: Case) -> Account:
    """Beside a strong link, only a clean interaction is told for itself. Otherwise the reader's scale decides."""
    account = case.beyond_link
    for_itself = case.spread.start_share < MINOR or (account.smooth >= MATERIAL and account.explained >= HALF)
    return account if for_itself else case.as_shown


def _hides(case: Case, account: Account) -> bool:
    """Whether rows' moves cancel out in PD, or those of a small group are lost in it."""
    if account.smooth < FAINT or case.spread.average > account.smooth:
        return False
    if account.rule_holds:
        strength = account.smooth * np.sqrt(account.rule_explains)
        least = FAINT if account.rule_explains > MOST else MATERIAL
        if strength >= least and _cancelled(case, account.by_rule) > CANCELLED:
            return True
        own, beyond = (
            np.linalg.norm(group_means(curves, account.by_rule, case.column.weights), axis=1)
            for curves in (case.coarse, account.search.target)
        )
        lost = np.minimum(own, beyond).max() >= max(HALF, DWARFS * case.spread.average)
        if lost and case.spread.start_share < MINOR:
            return True
    if account.explained < MINOR or account.smooth * account.explained < PLAIN:
        return False
    # A smooth model's noise has a pattern too, but neither a clean one nor one that cancels so well.
    by_chance = 1 / np.sqrt(len(case.column.values) * account.explained)
    return bool(_cancelled(case, account.bands) > (CANCELLED if account.explained > MOST else 1 - SLIGHT - by_chance))


def _who(case: Case, hidden: bool) -> Who:
    account = case.beyond_link if hidden else _telling(case)
    # A difference in size alone is not worth a group if the link may cause it, or the feature's own relatives.
    who = account.who(case.coarse, list(account.search.columns) if hidden and case.spread.linked else case.dependent)
    return replace(who, shares=_of_whole(case, account, who.shares))


def _of_whole(case: Case, account: Account, shares: dict[str, float]) -> dict[str, float]:
    part = min(account.smooth / max(case.spread.disagreement, 1e-300), 1) ** 2
    return {name: share * part for name, share in shares.items()}


def _cancelled(case: Case, member: Ints) -> float:
    weights = case.column.weights
    return cancelled_share(group_means(case.coarse, member, weights), group_shares(member, weights), case.column)


def _among_real_rows(case: Case, hidden: bool, diffuse: bool) -> float:
    """How far groups differ at real rows' own values, beyond a sum of separate effects. Under 1 it does not count."""
    account = case.beyond_link if hidden else _telling(case)
    if not case.far.any() or account.explained < MINOR:
        return inf
    column, weights, member = case.column, case.column.weights, account.bands if diffuse else account.by_rule
    means, nearest = group_means(account.departures, member, weights), column.nearest(column.values)
    # A row at the edge of a hole may have its nearest point inside it.
    real = (nearest >= 0) & ~case.far[np.arange(len(nearest)), nearest]
    terms = [np.eye(means.shape[1])[nearest[real]], np.eye(len(means))[member[real]]]
    left = beyond_terms(means[member, nearest][real], terms, weights[real])
    there, whole = (
        np.sqrt(weights[real] @ left**2 / weights.sum()),
        size(means, column.mass, group_shares(member, weights)),
    )
    return float(there / min(MATERIAL, MINOR * whole)) if whole else inf
