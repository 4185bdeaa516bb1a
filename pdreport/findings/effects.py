"""A judged feature and output, summed up as the report stores it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from pdreport.arrays import Bools, Floats, Ints, centred, mean_row, quantiles, size
from pdreport.findings.boxes import Box, conditions
from pdreport.findings.columns import Column
from pdreport.findings.contrasts import choose_contrast, near_ends
from pdreport.findings.drawn import alike_rows, as_stored
from pdreport.findings.drivers import influence
from pdreport.findings.profiles import Profiler
from pdreport.findings.shapes import turns_of
from pdreport.findings.spread import Spread
from pdreport.findings.statistics import estimate, group_means, group_shares, margin
from pdreport.findings.thresholds import DRAWN_CURVES, FAINT, MINOR, MOST_GROUPS, ROUNDING
from pdreport.findings.verdicts import Judgement
from pdreport.report.effects import Effect, Sample, Subgroup
from pdreport.report.moves import measure_moves
from pdreport.report.schema import Output


@dataclass(frozen=True)
class Swept:
    """One feature's ICE curves for one output, (rows, points), in the output's units."""

    column: Column
    output: Output
    ice: Floats
    far: Bools
    tied: list[int]


def summarise(
    swept: Swept, spread: Spread, judgement: Judgement, member: Ints, columns: Mapping[str, Column], profiler: Profiler
) -> Effect:
    """`member` has each row's group among the judgement's."""
    column, ice, weights, who = swept.column, swept.ice, swept.column.weights, judgement.who
    pd = mean_row(ice, weights)
    means = group_means(ice, member, weights)
    shares = group_shares(member, weights)
    if judgement.verdict in ("uniform", "inactive") and not judgement.only_extrapolated:
        start, end = choose_contrast(column, pd[None], np.ones(1), None, _trend(column, pd), swept.tied)
    else:
        # A hidden effect has no course of its own for the comparison to follow.
        trend = None if judgement.verdict == "hidden" else _trend(column, pd)
        by_rule = len(means) > 1 and not who.diffuse
        curves, sizes = (means - pd, shares) if by_rule else (ice, weights)
        start, end = choose_contrast(column, curves, sizes, member if by_rule else None, trend, swept.tied)
    changes = ice[:, end] - ice[:, start]
    near = near_ends(column, member, (start, end))
    between = size(centred(means - pd, column.mass), column.mass, shares) / swept.output.sd

    def subgroup(index: int, box: Box) -> Subgroup:
        inside = member == index
        return Subgroup(
            conditions=conditions(box, columns),
            rows=int(inside.sum()),
            share=float(shares[index]),
            curve=means[index].tolist(),
            change=estimate(changes[inside], weights[inside]),
            traits=profiler.traits(inside, {column.name, *box}),
            near=near[index].tolist(),
        )

    return Effect(
        output=swept.output.name,
        verdict=judgement.verdict,
        pd=pd.tolist(),
        pd_margin=margin(centred(ice, column.mass), weights).tolist(),
        average=spread.average,
        disagreement=spread.disagreement,
        movement=spread.movement,
        contrast=[start, end],
        change=estimate(changes, weights),
        change_range=quantiles(changes, weights, [0.05, 0.95]).tolist(),
        subgroups=[subgroup(index, box) for index, box in enumerate(who.boxes)],
        explained=round(min(between / spread.disagreement, 1.0) ** 2, 12) if len(means) > 1 else 0.0,
        drivers=list(who.shares),
        fans_out=judgement.fans_out,
        only_extrapolated=judgement.only_extrapolated,
        sample=_sample(swept, member, shares),
        moves=measure_moves(ice, weights, [start, end], ROUNDING * swept.output.sd),
        influences=[influence(columns[name], share, changes) for name, share in who.shares.items()],
        start_share=spread.start_share,
        diffuse=who.diffuse,
    )


def _trend(column: Column, pd: Floats) -> Floats | None:
    """PD, turned so that it rises, if it runs one way along a number line."""
    legs = turns_of(pd[: column.present]) if column.axis.on_line and not column.axis.apart else []
    return pd * (1 if legs[0].way == "rises" else -1) if len(legs) == 1 else None


def with_ale(effect: Effect, swept: Swept) -> Effect:
    """Add ALE. It needs an order, and over only two points it is PD itself."""
    column = swept.column
    line, mass = slice(column.present), column.mass[: column.present]
    if column.present < 3 or not mass.any() or column.axis.kind == "categorical":
        return effect
    mass = mass / mass.sum()
    pd = np.array(effect.pd[line])
    ale = accumulated_local_effects(swept.ice[:, line], column.axis.points[line], column.values, column.weights)
    ale, shape = centred(ale, mass), centred(pd, mass)
    enough = max(FAINT * swept.output.sd, MINOR * max(size(ale, mass), size(shape, mass)))
    curve = [*(ale + pd @ mass).tolist(), *[None] * column.has_blanks]
    return replace(effect, ale=curve, ale_disagrees=size(ale - shape, mass) > enough)


def _sample(swept: Swept, member: Ints, shares: Floats) -> Sample:
    """Curves from every group, sorted, so that their order says nothing of the rows."""
    counts = np.maximum(np.round(shares * DRAWN_CURVES).astype(int), DRAWN_CURVES // MOST_GROUPS)
    name = f"{swept.column.name} {swept.output.name}"
    rows = np.vstack(
        [
            alike_rows(swept.ice, swept.column.weights, np.flatnonzero(member == group), count, name)
            for group, count in enumerate(counts)
        ]
    )
    rows = rows[np.argsort(swept.ice[rows, 0].mean(axis=1), kind="stable")]
    far = ["".join(row) for row in np.where(swept.far[rows].mean(axis=1) > 0.5, "1", "0").tolist()]
    return Sample(
        as_stored(swept.ice[rows].mean(axis=1), swept.output.sd), member[rows[:, 0]].tolist(), far, rows.shape[1]
    )


def accumulated_local_effects(ice: Floats, points: Floats, values: Floats, weights: Floats) -> Floats:
    """(points,), starting at 0: each step is the mean step of only those rows whose own value lies on it.

    `ice` is (rows, points), `points` rises, and `values` and `weights` are (rows,).
    """
    local = ((values[:, None] >= points[:-1]) & (values[:, None] <= points[1:])) * weights[:, None]
    # A sample can leave a step with no row of its own. PD's step stands in there.
    local[:, local.sum(axis=0) == 0] = weights[:, None]
    steps = (np.diff(ice, axis=1) * local).sum(axis=0) / local.sum(axis=0)
    return np.concatenate([[0.0], np.cumsum(steps)])
