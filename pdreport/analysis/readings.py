"""What can be said of each effect and of each gap between groups, from the numbers in a report."""

from dataclasses import replace
from typing import Literal, get_args

import numpy as np

from pdreport.arrays import centred, quantiles, size
from pdreport.findings.shapes import shape_of
from pdreport.findings.statistics import result_of, widest_gap
from pdreport.findings.thresholds import (
    FAINT,
    FEW,
    HALF,
    LEAST_ROWS,
    MINOR,
    MOST_GROUPS,
    MOST_NAMED,
    ROUNDING,
    SHORT_RULE,
    SLIGHT,
    SMALL_POINTS,
    TRACE,
    small_move,
    worth_telling,
)
from pdreport.report.conclusions import SAID_FEATURES, EffectReading, GapReading, Joint, Result, Shape
from pdreport.report.effects import Effect, Feature
from pdreport.report.measures import Gap
from pdreport.report.schema import Report
from pdreport.report.values import NUMBER_LINE, Band, Measure


def read_feature(report: Report, feature: Feature) -> Feature:
    effects = [replace(effect, reading=_reading(report, feature, effect)) for effect in feature.effects]
    rare_blanks = feature.grid[-1] is None and feature.mass[-1] < TRACE
    guessed = feature.extrapolated >= SLIGHT and effects[0].together is None
    return replace(feature, effects=effects, guessed=guessed, rare_blanks=rare_blanks)


def worth_in(report: Report, output: str) -> float:
    return worth_telling(report.output(output).sd, report.model.gives_probability)


def error_in(report: Report, band: Band) -> Result:
    """Whether its predictions are off. In format 1 an interval is narrower than the test, so both must say so."""
    result = result_of(band.error, worth_in(report, band.output))
    return "unsettled" if result == "shown" and not band.off else result


def _reading(report: Report, feature: Feature, effect: Effect) -> EffectReading:
    sd, bands = report.output(effect.output).sd, effect.observed
    errors = [error_in(report, band) for band in bands]
    off = [at for at, result in enumerate(errors) if result == "shown"]
    low, high = effect.change_range
    both = effect.verdict == "hidden" or min(-low, high) > MINOR * max(-low, high)
    reading = EffectReading(
        shape=_shape(feature, effect, small_move(sd, report.model.gives_probability)),
        idle=effect.moves.largest <= ROUNDING * sd,
        way="both" if both and low < 0 < high else "falls" if effect.change.value < 0 else "rises",
        linked=effect.start_share >= MINOR,
        errors="shown" if off else "small" if {*errors} == {"small"} else "unsettled",
        off=sorted(off, key=lambda at: -bands[at].rows * bands[at].error.value ** 2),
        fits=_in_other_fits(report, effect),
        segments={
            column: _between(report, effect, column) for column in dict.fromkeys(one.column for one in effect.segments)
        },
        joint=_joint(report, feature, effect),
    )
    if not effect.is_finding:
        return reading
    levels = effect.together and (feature.kind not in NUMBER_LINE or len(feature.line) < 3)
    return _with_who(reading, effect, [at for at, one in enumerate(effect.subgroups) if levels and 0 in one.near])


def _joint(report: Report, feature: Feature, effect: Effect) -> Joint | None:
    if effect.together is None:
        return None
    sd, kept = report.output(effect.output).sd, effect.kept_together
    small, mass = small_move(sd, report.model.gives_probability), np.array(feature.mass) + 1e-9
    mass[feature.tied if len(mass) - len(feature.tied) > 1 else []] = 0
    mass /= mass.sum()
    alone, joint = (centred(np.array(curve), mass) for curve in (effect.pd, effect.together))
    shape = _shape(feature, replace(effect, pd=effect.together, verdict="uniform"), small)
    finding: Result = "unsettled"
    if kept and kept.low > 0 and kept.value >= HALF:
        finding = "shown"
    elif kept and kept.high < HALF:
        finding = "small"
    differs = size(joint - alone, mass) > max(FAINT * sd, MINOR * max(size(alone, mass), size(joint, mass)))
    # What the feature does alone is no measure of it, unless the two curves agree.
    least = small if differs or effect.verdict == "inactive" else HALF * small
    return Joint(
        shape, size(joint, mass) / sd, bool(np.ptp(quantiles(joint, mass, [FEW, 1 - FEW])) < least), differs, finding
    )


def _shape(feature: Feature, effect: Effect, small: float) -> Shape:
    pd, mass, span = np.array(effect.pd), np.array(feature.mass), max(effect.pd) - min(effect.pd)
    if feature.kind in NUMBER_LINE and len(on := feature.line) > 2:
        shape = shape_of(np.array(feature.places())[on].astype(float), pd[on], mass[on] / (mass[on].sum() + 1e-300))
        spikes, dips, jumps = ([on[at] for at in places] for places in (shape.spikes, shape.dips, shape.jumps))
        legs = [replace(leg, end=on[leg.end]) for leg in shape.legs]
        shape = Shape(on[shape.low], on[shape.high], legs, spikes, dips, jumps)
    else:
        common, free = np.flatnonzero(mass >= 2 * TRACE), np.setdiff1d(np.arange(len(pd)), feature.tied)
        among = next(own for own in (np.intersect1d(common, free), free, common, np.arange(len(pd))) if len(own) > 1)
        shape = Shape(int(among[pd[among].argmin()]), int(among[pd[among].argmax()]))
    hidden = effect.moves.typical if effect.diffuse else max(np.ptp(group.curve) for group in effect.subgroups)
    # The whole curve counts, since PD may turn between the two values that are compared.
    if effect.verdict != "hidden" or span >= min(MINOR * hidden, small / MINOR):
        return shape
    return replace(shape, size="nothing" if span < min(SLIGHT * hidden, small) else "little")


def _with_who(reading: EffectReading, effect: Effect, absent: list[int]) -> EffectReading:
    groups, influences = effect.subgroups, effect.influences
    drivers = [one.feature for one in influences if one.share >= 2 * SLIGHT * influences[0].share]
    if effect.diffuse or not effect.has_groups or (effect.verdict != "hidden" and effect.explained < MINOR):
        return replace(reading, depends_on=drivers if sum(one.share for one in influences) >= SLIGHT else [])

    present = [at for at in range(len(groups)) if at not in absent] or [*range(len(groups))]
    order = sorted(present, key=lambda at: groups[at].change.value)
    *others, first = sorted(order, key=lambda at: abs(groups[at].change.value))
    still = all(abs(groups[at].change.value) < 2 * SLIGHT * abs(groups[first].change.value) for at in others)
    lone = effect.verdict == "hidden" and still and groups[first].share < 2 * SLIGHT
    if lone:
        named = [first]
    elif len(groups) == len(order) == 2:
        # A clearly smaller group is the one that is named.
        named = [int(groups[0].share > HALF + FEW)]
    else:
        named = sorted(order if len(order) <= MOST_NAMED else (order[0], order[-1]))
    features = [[*dict.fromkeys(one.feature for one in group.conditions)] for group in groups]
    named = [at for at in named if len(groups[at].conditions) <= SAID_FEATURES and at not in absent]
    drawn = [
        *named,
        order[0],
        order[-1],
        *sorted(order, key=lambda at: -groups[at].share * (groups[at].change.value - effect.change.value) ** 2),
    ]
    ends: tuple[Literal[0, 1], ...] = 0, 1
    return replace(
        reading,
        by_groups=True,
        named=named,
        drawn=sorted([*dict.fromkeys(drawn)][:SHORT_RULE]),
        absent=absent,
        lone=lone,
        depends_on=[*dict.fromkeys(name for at in named for name in features[at])] or drivers,
        thin=[(at, end) for at, one in enumerate(groups) for end in ends if one.near and one.near[end] <= LEAST_ROWS],
    )


def _in_other_fits(report: Report, effect: Effect) -> Result:
    """Refits see fewer rows than the model did, and so may other fits that miss what outcomes bear out."""
    if not (effect.fits and report.other_fits):
        return "unsettled"
    if effect.fits.holds > HALF * effect.fits.of:
        return "shown"
    weaker = report.other_fits.refits or (effect.is_finding and effect.outcomes == "confirm")
    return "unsettled" if weaker or effect.fits.holds == HALF * effect.fits.of else "small"


def _between(report: Report, effect: Effect, column: str) -> Result:
    """The values compared are those at which the groups differ most, so each point of the grid is a try."""
    judged = [one for one in effect.segments if one.column == column and not one.few]
    if len(judged) < 2:
        return "unsettled"
    gap = widest_gap([one.change for one in judged], len(report.features) * len(report.outputs) * len(effect.pd))
    least = min(float(np.ptp(one.curve)) for one in judged)
    return result_of(gap, max(worth_in(report, effect.output), 2 * SLIGHT * least))


def read_gap(report: Report, gap: Gap) -> Gap:
    judged, differences = [one for one in gap.levels if one.judged], {}
    for measure in get_args(Measure):
        if len(figures := [figure for one in judged if (figure := getattr(one, measure))]) > 1:
            worth = worth_in(report, gap.output) if measure == "mean_prediction" else HALF * SMALL_POINTS
            differences[measure] = result_of(widest_gap(figures), worth)
    off = [(one.level, one.outcome.too) for one in judged if one.outcome and error_in(report, one.outcome) == "shown"]
    too_high, too_low = ([level for level, too in off if too == way] for way in ("high", "low"))
    reading = GapReading(differences, too_high, too_low)
    if gap.difference and differences.get("mean_prediction") == "shown":
        listed = [one for one in gap.carriers[:MOST_GROUPS] if abs(one.share) >= 2 * TRACE]
        reading = replace(
            reading,
            listed=len(listed),
            main=[one.feature for one in listed if one.share >= SLIGHT][:MOST_NAMED],
            indirect=bool(gap.direct and gap.direct.change.value < HALF * gap.difference.value),
        )
    return replace(gap, reading=reading)
