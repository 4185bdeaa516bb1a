"""From a report's numbers to its conclusions, once. Nothing here sees the model or the table."""

from collections.abc import Callable
from dataclasses import replace
from itertools import groupby

import numpy as np

from pdreport.analysis.alarms import with_alarms
from pdreport.analysis.readings import read_feature, read_gap
from pdreport.findings.thresholds import ENOUGH_ROWS, FAINT, FEW, MINOR, MOST_NAMED, MOST_TOLD, ROUNDING, TRACE
from pdreport.report.conclusions import Mention, Overview
from pdreport.report.effects import Effect, Feature, Found, Pair
from pdreport.report.schema import Report
from pdreport.report.values import Outcomes

_MOST_DIFFERENCES, _MOST_CORNERS = 2, 5_000_000


def conclude(report: Report, find_pairs: Callable[[list[tuple[str, str]]], list[Pair]]) -> Report:
    """`find_pairs` gives the report's pairs. It is told those that the overview would rest on."""
    features = [read_feature(report, feature) for feature in report.features]
    report = replace(report, features=features, gaps=[read_gap(report, gap) for gap in report.gaps])
    hidden = [(feature, effect) for feature, effect in report.hidden if effect is feature.lead][:MOST_TOLD]
    differences = _differences(report, hidden)
    pairs = [
        replace(pair, interacts=pair.h >= FAINT * report.output(pair.output).sd, corners=_corners(report, pair))
        for pair in find_pairs([pair for lead in hidden + differences for pair in _rests_on(*lead)])
    ]
    drawn = [{*pair.features} for pair in pairs if pair.interacts]
    additive = all(whole.share > 1 - TRACE / 2 for whole in report.additivity)
    overview = Overview(
        main=_mentions(_main(report)),
        differences=_mentions([lead for lead in differences if all({*pair} in drawn for pair in _rests_on(*lead))]),
        gaps=_widest_gaps(report),
        few_rows=len(report.rows) < 2 * ENOUGH_ROWS,
        additive=additive,
        combinations=None if additive else _combinations(report),
    )
    return with_alarms(replace(report, pairs=pairs, overview=overview))


def _corners(report: Report, pair: Pair) -> list[int]:
    """Where the step in the first feature differs most between two values of the second, among common values."""
    pd, sizes = np.where(pair.empty, np.nan, pair.pd), []
    for name, grid in zip(pair.features, pair.grids, strict=True):
        feature = report.by_name[name]
        mass = np.array([feature.mass[feature.grid.index(value)] if value in feature.grid else 0 for value in grid])
        sizes.append(np.triu(np.outer(*[np.minimum(mass / mass.max(initial=TRACE) / MINOR, 1)] * 2), 1))
    steps = pd - pd[:, None]
    if steps.size * pd.shape[1] > _MOST_CORNERS:
        return []
    gaps = np.nan_to_num(np.abs(steps[..., None] - steps[..., None, :]) * np.multiply.outer(*sizes))
    return (
        [*map(int, np.unravel_index(np.argmax(gaps >= (1 - ROUNDING) * gaps.max()), gaps.shape))] if gaps.any() else []
    )


def _mentions(effects: list[Found]) -> list[Mention]:
    return [Mention(feature.name, effect.output) for feature, effect in effects]


def _rests_on(feature: Feature, effect: Effect) -> list[tuple[str, str]]:
    return [(feature.name, other) for other in effect.reading.depends_on[:MOST_NAMED]]


def _main(report: Report) -> list[Found]:
    """The families' leads that move the average most. A hidden one is told for itself."""

    def size(effect: Effect) -> float:
        return round(effect.jointly.average * report.scale(effect), 9)

    features = (report.by_name[family.features[0]] for family in report.families)
    leads = ((feature, max(feature.effects, key=size)) for feature in features)
    ranked = [(feature, effect) for feature, effect in leads if effect.verdict != "hidden" and not effect.small]
    ranked.sort(key=lambda pair: -size(pair[1]))
    return [pair for pair in ranked[:MOST_NAMED] if size(pair[1]) >= (MINOR - FEW) * size(ranked[0][1])]


def _differences(report: Report, hidden: list[Found]) -> list[Found]:
    """Those of which most can be told, near real rows. An interaction works both ways, and is told only once."""

    def told(feature: Feature, effect: Effect) -> float:
        share = effect.explained if effect.reading.by_groups else sum(one.share for one in effect.influences)
        return share * (1 - feature.extrapolated)

    noisy = _combinations(report) == "contradict"
    sound = [
        (feature, effect)
        for feature, effect in report.findings
        if feature.lead.verdict == effect.verdict == "heterogeneous"
        and told(feature, effect) >= MINOR
        and (effect.outcomes == "confirm" if noisy else effect.outcomes != "contradict")
        and not (effect.stands_in_for or effect.reading.thin)
        and (effect.reading.joint is None or effect.reading.joint.finding == "shown")
    ]
    chosen: list[Found] = []
    for feature, effect in sorted(sound, key=lambda pair: -round(pair[1].disagreement * told(*pair), 9)):
        known = [{*pair} for lead in hidden + chosen for pair in _rests_on(*lead)]
        new = any({*pair} not in known for pair in _rests_on(feature, effect)[:1])
        if new and len(chosen) < _MOST_DIFFERENCES and all(feature is not other for other, _ in chosen):
            chosen.append((feature, effect))
    return chosen


def _widest_gaps(report: Report) -> list[int]:
    def width(at: int) -> float:
        gap = report.gaps[at]
        return round(gap.difference.value / report.output(gap.output).sd, 9) if gap.difference else 0

    return [max(own, key=width) for _, own in groupby(range(len(report.gaps)), lambda at: report.gaps[at].column)]


def _combinations(report: Report) -> Outcomes | None:
    """Whether the model is more accurate than its average curves alone.

    Outputs that disagree settle nothing, and nor does one that the others outweigh.
    """
    outcomes = {whole.outcomes for whole in report.additivity if whole.outcomes}
    helps = sum(whole.evidence.value for whole in report.additivity if whole.evidence) > 0
    lean: Outcomes = "confirm" if helps else "contradict"
    return lean if outcomes - {"unclear"} == {lean} else "unclear" if outcomes else None
