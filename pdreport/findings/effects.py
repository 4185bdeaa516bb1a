"""A judged feature and output, summed up as the report stores it."""

import hashlib
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from math import floor, log10

import numpy as np

from pdreport.arrays import Bools, Floats, Ints
from pdreport.engine.ale import accumulated_local_effects
from pdreport.findings.boxes import Box, conditions, membership
from pdreport.findings.columns import Column
from pdreport.findings.contrasts import choose_contrast
from pdreport.findings.statistics import centred, estimate, group_means, group_shares, margin, quantiles, size
from pdreport.findings.traits import Profiler
from pdreport.findings.verdicts import Judgement, Spread
from pdreport.report import Effect, Feature, Output, Sample, Subgroup

DRAWN_CURVES = 50
_LEAST_PER_GROUP = 8
_ALE_GAP, _ALE_SHARE = 0.05, 0.3
"""ALE disagrees with PD when their gap is over this size and over this share of the larger of them."""


@dataclass(frozen=True)
class Swept:
    """One feature's ICE curves for one output, (rows, points), in the output's units."""

    column: Column
    output: Output
    ice: Floats
    far: Bools


def describe(
    swept: Swept, spread: Spread, judgement: Judgement, columns: Mapping[str, Column], profiler: Profiler
) -> Effect:
    column, ice, weights = swept.column, swept.ice, swept.column.weights
    member = membership(judgement.boxes, {name: other.values for name, other in columns.items()}, len(ice))
    pd = weights @ ice / weights.sum()
    means = group_means(ice, member, weights)
    shares = group_shares(member, weights)
    if len(means) > 1:
        start, end = choose_contrast(column, means - pd, shares)
    elif judgement.verdict == "erratic":
        start, end = choose_contrast(column, ice, weights)
    else:
        start, end = choose_contrast(column, pd[None], shares)
    changes = ice[:, end] - ice[:, start]

    def subgroup(index: int, box: Box) -> Subgroup:
        inside = member == index
        return Subgroup(
            conditions=conditions(box, columns),
            rows=int(inside.sum()),
            share=float(shares[index]),
            curve=means[index].tolist(),
            change=estimate(changes[inside], weights[inside]),
            traits=profiler.traits(inside, {column.name, *box}),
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
        subgroups=[subgroup(index, box) for index, box in enumerate(judgement.boxes)],
        explained=judgement.explained,
        drivers=judgement.drivers,
        fans_out=judgement.verdict == "uniform"
        and spread.disagreement > max(1.5 * spread.unexplained, 0.05 * spread.average),
        only_extrapolated=judgement.only_extrapolated,
        sample=_sample(swept, member, shares),
    )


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
    enough = max(_ALE_GAP * swept.output.sd, _ALE_SHARE * max(size(ale, mass), size(shape, mass)))
    curve = [*(ale + pd @ mass).tolist(), *[None] * column.has_blanks]
    return replace(effect, ale=curve, ale_disagrees=size(ale - shape, mass) > enough)


def with_ids(feature: Feature, several_outputs: bool) -> Feature:
    """Name each finding so that the name survives retraining: it holds no threshold or size.

    It changes when the verdict or the explanation does, because that is a new thing to review.
    """

    def named(effect: Effect) -> Effect:
        verdict = "extrapolation" if effect.only_extrapolated else effect.verdict
        about = json.dumps([feature.name, effect.output if several_outputs else None, effect.drivers])
        parts = [verdict, slug(feature.name), hashlib.sha256(about.encode()).hexdigest()[:6]]
        return replace(effect, id="-".join(filter(None, parts)))

    return replace(feature, effects=[named(effect) if effect.is_finding else effect for effect in feature.effects])


def slug(name: str) -> str:
    """The ASCII letters and digits of a name, which may be none."""
    return re.sub(r"[^a-z0-9]+", "-", name.lower())[:40].strip("-")


def _sample(swept: Swept, member: Ints, shares: Floats) -> Sample:
    """Curves from every group, drawn by weight and then sorted, so that their order says nothing of the rows."""
    chance = np.random.default_rng(0).exponential(size=len(member)) / swept.column.weights
    order = np.argsort(chance)
    counts = np.maximum(np.round(shares * DRAWN_CURVES).astype(int), _LEAST_PER_GROUP)
    rows = np.concatenate([order[member[order] == group][:count] for group, count in enumerate(counts)])
    rows = rows[np.argsort(swept.ice[rows, 0], kind="stable")]
    digits = 3 - floor(log10(swept.output.sd))
    far = ["".join(row) for row in np.where(swept.far[rows], "1", "0").tolist()]
    return Sample(swept.ice[rows].round(digits).tolist(), member[rows].tolist(), far)
