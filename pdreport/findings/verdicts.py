"""One of five verdicts for one feature and output. Sizes are in standard deviations of the prediction."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from pdreport.arrays import Bools, Floats, Ints, mean_row, quantiles, size
from pdreport.findings.accounts import Account, Who
from pdreport.findings.columns import Column
from pdreport.findings.contrasts import choose_contrast
from pdreport.findings.outcomes import beyond_terms
from pdreport.findings.spread import Spread
from pdreport.findings.statistics import group_means, group_shares
from pdreport.findings.thresholds import (
    AT_REAL_ROWS,
    CANCELLED,
    CLEAN,
    DIFFUSE,
    DISTINCT,
    DWARFS,
    EXPLAINED,
    FAINT,
    FAN_SHARE,
    IN_GROUP,
    MATERIAL,
    MOST_SCREENED,
    OF_STRONGEST,
    PARTLY_LINKED,
    PARTNER,
    PATTERN,
    PLAIN,
    PLAIN_RATIO,
    ROUNDING,
    SHARED,
    STANDS_OUT,
    WHOLLY,
)
from pdreport.report.values import Verdict


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict
    who: Who = field(default_factory=lambda: Who([{}], {}, [], diffuse=False))
    """Its shares are of the whole disagreement."""
    fans_out: bool = False
    only_extrapolated: bool = False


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
    others: list[tuple[Column, Spread]]
    dependent: list[str]
    small: float
    """The move under which a row is hardly moved."""
    same_odds: Callable[[], bool]
    """Whether nearly all rows are moved alike on the link's own scale."""

    @cached_property
    def average(self) -> Floats:
        return mean_row(self.curves, self.column.weights)

    @cached_property
    def coarse(self) -> Floats:
        return self.curves @ self.column.coarsen

    @cached_property
    def beyond_link(self) -> Account:
        return Account(self.column, self.residual, self._splitters(lambda spread: spread.unexplained))

    @cached_property
    def as_shown(self) -> Account:
        return Account(self.column, self.curves - self.average, self._splitters(lambda spread: spread.disagreement))

    def most_move(self, curves: Floats) -> float:
        """From lowest to highest, what 19 of these rows in 20 do not exceed."""
        return float(quantiles(np.ptp(curves, axis=1), self.column.weights, [0.95])[0])

    def _splitters(self, measure: Callable[[Spread], float]) -> list[Column]:
        """An interaction works both ways, so only a feature whose own curves are spread can explain another's.

        That keeps out bystanders, which merely go with the real cause.
        """
        enough = max(PARTNER * measure(self.spread), ROUNDING)
        offered = [(-round(measure(spread), 6), other.name, other) for other, spread in self.others]
        return [other for size, _, other in sorted(offered) if -size >= enough][:MOST_SCREENED]


def judge(case: Case) -> Judgement:
    """Whether rows differ is a matter of size. Who they are is then said as well as it can be."""
    spread = case.spread
    strongest = max((other.movement for _, other in case.others), default=0)
    # Among hundreds of equal features each is small, yet none is idle.
    minor = spread.movement <= max(OF_STRONGEST * strongest, ROUNDING) and case.most_move(case.curves) < case.small
    agree = spread.disagreement <= SHARED * spread.average
    # A rare value adds little to a size, though rows may differ widely there.
    visible = spread.disagreement >= FAINT or case.most_move(case.curves - case.average) >= case.small
    account = case.beyond_link
    if visible and _hides(case, account):
        return _finding(case, account, "hidden")
    # Beside a strong link, only a clean interaction is told for itself. Otherwise the reader's scale decides.
    if spread.start_share >= PARTLY_LINKED and not (
        account.smooth >= MATERIAL and account.explained >= EXPLAINED and _is_plain(account, _excess(case, account))
    ):
        account = case.as_shown
        linked = spread.start_share >= CLEAN and spread.disagreement > FAN_SHARE * spread.average
        if linked and not minor and case.same_odds():
            shares = _of_whole(case, account, account.blend.shares) if visible else {}
            return Judgement("uniform", Who([{}], shares, [], diffuse=False), fans_out=True)
    verdict: Verdict = "inactive" if minor else "uniform"
    excess = _excess(case, account) if visible else 0
    if _is_plain(account, excess) or not (agree or minor):
        clear = account.explained >= PATTERN and (agree or excess * account.explained >= STANDS_OUT)
        verdict = "heterogeneous" if clear else "erratic"
    if verdict in ("inactive", "uniform") and spread.disagreement < MATERIAL:
        return Judgement(verdict)
    return _finding(case, account, verdict)


def _hides(case: Case, account: Account) -> bool:
    """Whether rows' moves cancel out in PD, or those of a small group are lost in it."""
    if account.smooth < FAINT or case.spread.average > account.smooth:
        return False
    column = case.column
    if account.rule_holds:
        strength = account.smooth * np.sqrt(account.rule_explains)
        least = FAINT if account.rule_explains > CLEAN else MATERIAL
        if strength >= least and _cancelled(case.coarse, account.by_rule, column) > CANCELLED:
            return True
        own, beyond = (
            np.linalg.norm(group_means(curves, account.by_rule, column.weights), axis=1)
            for curves in (case.coarse, account.search.target)
        )
        lost = np.minimum(own, beyond).max() >= max(IN_GROUP, DWARFS * case.spread.average)
        if lost and case.spread.start_share < PARTLY_LINKED:
            return True
    if account.explained < PATTERN or account.smooth * account.explained < DIFFUSE:
        return False
    # A smooth model's noise has a pattern too, but neither a clean one nor one that cancels so well.
    by_chance = 1 / np.sqrt(len(column.values) * account.explained)
    return bool(
        _cancelled(case.coarse, account.bands, column)
        > (CANCELLED if account.explained > CLEAN else WHOLLY - by_chance)
    )


def _is_plain(account: Account, excess: float) -> bool:
    """Of the part that can be explained, or of the whole if a rule parts the rows.

    Finding either is slow, and cannot help if the whole is too small.
    """
    return excess >= 1 and bool(excess * np.sqrt(account.explained) >= 1 or account.rule_explains >= EXPLAINED)


def _excess(case: Case, account: Account) -> float:
    """How many times as large the differences are as those that would be plain beside the average."""
    column, weights = case.column, case.column.weights
    start, end = choose_contrast(column, account.departures, weights)
    scatter = float(
        np.sqrt(np.average((account.departures[:, end] - account.departures[:, start]) ** 2, weights=weights))
    )
    by_size = account.smooth / max(MATERIAL, DISTINCT * case.spread.average)
    by_change = scatter / max(PLAIN * case.small, PLAIN_RATIO * abs(case.average[end] - case.average[start]))
    return float(max(by_size, by_change))


def _finding(case: Case, account: Account, verdict: Verdict) -> Judgement:
    # A difference in size alone is not worth a group if the link may cause it, or the feature's own relatives.
    bent = verdict == "hidden" and case.spread.linked
    who = account.who(case.coarse, list(account.search.columns) if bent else case.dependent)
    who = replace(who, shares=_of_whole(case, account, who.shares))
    if verdict in ("hidden", "heterogeneous") and _only_far_from_data(
        case, account, account.bands if who.diffuse else account.by_rule
    ):
        return Judgement("uniform", who, only_extrapolated=True)
    return Judgement(verdict, who)


def _of_whole(case: Case, account: Account, shares: dict[str, float]) -> dict[str, float]:
    part = min(account.smooth / max(case.spread.disagreement, 1e-300), 1) ** 2
    return {name: share * part for name, share in shares.items()}


def _cancelled(curves: Floats, member: Ints, column: Column) -> float:
    """1 - mean|PD| / mean|group curve|."""
    # The coarse curves carry the root of each bin's mass, so one more root weights them by the mass.
    roots = column.coarsen.sum(axis=0)
    share = group_shares(member, column.weights)
    means = group_means(curves, member, column.weights)
    return float(1 - np.abs(share @ means) @ roots / (share @ np.abs(means) @ roots))


def _only_far_from_data(case: Case, account: Account, member: Ints) -> bool:
    """Whether, at real rows' own values, the groups' differences are no more than a sum of separate effects."""
    if not case.far.any():
        return False
    column, weights = case.column, case.column.weights
    means, nearest = group_means(account.departures, member, weights), column.nearest(column.values)
    # A row at the edge of a hole may have its nearest point inside it.
    real = (nearest >= 0) & ~case.far[np.arange(len(nearest)), nearest]
    terms = [np.eye(means.shape[1])[nearest[real]], np.eye(len(means))[member[real]]]
    left = beyond_terms(means[member, nearest][real], terms, weights[real])
    there, whole = (
        np.sqrt(weights[real] @ left**2 / weights.sum()),
        size(means, column.mass, group_shares(member, weights)),
    )
    return bool(there < min(MATERIAL, AT_REAL_ROWS * whole))
