"""A judged feature and output, summed up as the report stores it."""

import hashlib
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from math import floor, log10

import numpy as np

from pdreport.arrays import Bools, Floats, Ints, centred, size
from pdreport.findings.boxes import Box, conditions, membership
from pdreport.findings.columns import Column
from pdreport.findings.spread import Spread
from pdreport.findings.statistics import estimate, group_means, group_shares, margin, quantiles
from pdreport.findings.thresholds import (
    ALE_GAP,
    ALE_SHARE,
    COMMON_LEVEL,
    CONTRAST_TAIL,
    DRAWN_CURVES,
    DRAWN_PER_GROUP,
    ENDS_SUFFICE,
    FAN_RATIO,
    FAN_SHARE,
    JAGGED_POINTS,
    TIE,
)
from pdreport.findings.traits import Profiler
from pdreport.findings.verdicts import Judgement
from pdreport.report.schema import Effect, Feature, Output, Sample, Subgroup


@dataclass(frozen=True)
class Swept:
    """One feature's ICE curves for one output, (rows, points), in the output's units."""

    column: Column
    output: Output
    ice: Floats
    far: Bools


def summarise(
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
        and spread.disagreement > max(FAN_RATIO * spread.unexplained, FAN_SHARE * spread.average),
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
    enough = max(ALE_GAP * swept.output.sd, ALE_SHARE * max(size(ale, mass), size(shape, mass)))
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
    counts = np.maximum(np.round(shares * DRAWN_CURVES).astype(int), DRAWN_PER_GROUP)
    rows = np.concatenate([order[member[order] == group][:count] for group, count in enumerate(counts)])
    rows = rows[np.argsort(swept.ice[rows, 0], kind="stable")]
    digits = 3 - floor(log10(swept.output.sd))
    far = ["".join(row) for row in np.where(swept.far[rows], "1", "0").tolist()]
    return Sample(swept.ice[rows].round(digits).tolist(), member[rows].tolist(), far)


def choose_contrast(column: Column, curves: Floats, shares: Floats) -> tuple[int, int]:
    """The positions, from and to, between which (k, points) curves with these shares change most."""
    line = _well_filled(column)
    places = np.append(line, column.present) if column.has_blanks else line
    change = _changes(curves[:, places], shares)
    if column.axis.on_line and len(line) > JAGGED_POINTS:
        # A spike in a tree's curve is one point wide, and is not typical of the values around it.
        steady = curves.copy()
        before, middle, after = (curves[:, shift : column.present - 2 + shift] for shift in range(3))
        steady[:, 1 : column.present - 1] = middle.clip(np.minimum(before, after), np.maximum(before, after))
        change = np.minimum(change, _changes(steady[:, places], shares))
    # A rare level, or a blank, is chosen only if it shows much more.
    common = np.minimum(1, column.share[places] / COMMON_LEVEL) ** 0.5
    if column.axis.on_line:
        common[: len(line)] = 1
        common[len(line) :] *= 0.5
    score = np.triu((change + 1e-300) * np.outer(common + 1e-3, common + 1e-3), 1)
    if column.axis.on_line and len(line) > 1 and score[0, len(line) - 1] >= ENDS_SUFFICE * score.max():
        return int(line[0]), int(line[-1])
    start, end = (int(places[at]) for at in np.unravel_index(np.argmax(score >= (1 - TIE) * score.max()), score.shape))
    unordered = column.axis.kind == "categorical" and end < column.present
    return (end, start) if unordered and column.share[end] > column.share[start] else (start, end)


def _changes(curves: Floats, shares: Floats) -> Floats:
    """(points, points): the root mean square over curves of the change between each two points."""
    centre = curves - curves.mean(axis=1, keepdims=True)
    gram = (centre.T * shares) @ centre
    changes: Floats = np.sqrt((np.diag(gram)[:, None] + np.diag(gram) - 2 * gram).clip(0))
    return changes


def _well_filled(column: Column) -> Ints:
    line = np.arange(column.present)
    if not column.axis.on_line:
        return line
    share = column.share[: column.present]
    reached = np.cumsum(share) / max(share.sum(), 1e-300)
    central = line[(reached > CONTRAST_TAIL) & (np.append(0, reached[:-1]) < 1 - CONTRAST_TAIL)]
    return central if len(central) > 1 else line


def accumulated_local_effects(ice: Floats, points: Floats, values: Floats, weights: Floats) -> Floats:
    """(points,), starting at 0: each step is the mean step of only those rows whose own value lies on it.

    `ice` is (rows, points), `points` rises, and `values` and `weights` are (rows,).
    """
    local = ((values[:, None] >= points[:-1]) & (values[:, None] <= points[1:])) * weights[:, None]
    # A sample can leave a step with no row of its own. PD's step stands in there.
    local[:, local.sum(axis=0) == 0] = weights[:, None]
    steps = (np.diff(ice, axis=1) * local).sum(axis=0) / local.sum(axis=0)
    return np.concatenate([[0.0], np.cumsum(steps)])
