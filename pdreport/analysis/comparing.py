"""What changed in the model between two stored reports. It needs no model and no rows."""

from dataclasses import replace
from typing import Literal

import numpy as np

from pdreport.analysis.contest import contest_between
from pdreport.analysis.drift import find_drift
from pdreport.arrays import Floats, centred, size
from pdreport.errors import InputError
from pdreport.findings.thresholds import ROUNDING, TRACE
from pdreport.report.comparison import Change, Comparison, Shift
from pdreport.report.effects import Effect, Found, urgency
from pdreport.report.mirror import is_other_class, mirrored
from pdreport.report.redaction import as_private_as
from pdreport.report.review import claim_of
from pdreport.report.same_finding import RESIZED, departure, height, heights, overlap
from pdreport.report.schema import Report
from pdreport.report.values import NUMBER_LINE, Difference

_NOTABLE = 0.1
"""A smaller size of difference, in standard deviations of the prediction, is what another seed may give."""
_MATERIAL = 0.15
"""From here a difference leads the comparison. Among many features, another seed seldom gives one."""
_SOME_ROWS = 0.01
"""The share of the rows whose move is worth quoting."""


def compare_reports(old: Report, new: Report, names: tuple[str, str] = ("Old", "New")) -> Comparison:
    old, new = as_private_as(old, new), as_private_as(new, old)
    lone = len(old.outputs) == len(new.outputs) == 1 and old.model.task == new.model.task != "multiclass"
    old_class = old.outputs[0].name if lone and is_other_class(old, new) else None
    old = old if old_class is None else mirrored(old, new.outputs[0].name)
    before, after = ({(f.name, None if lone else e.output): (f, e) for f, e in r.effects()} for r in (old, new))
    if not before.keys() & after.keys():
        outputs = [", ".join(output.name for output in report.outputs[:5]) for report in (old, new)]
        raise InputError(
            f"The reports have no feature in common for the same output (the old one predicts {outputs[0]}, the new "
            f"one {outputs[1]}). Compare two reports of the same task, with the same class labels and --class."
        )
    removed, apart = _only_in(old, new), _not_comparable(old, new)
    both = [_compared(old, new, before[key], after[key]) for key in after if key in before and key[0] not in apart]
    both = [(change := _as_signed(old, new, found, shift), _weighed(old, new, change, shift)) for found, shift in both]
    # What could not be compared is no news, but no gate may pass a hidden effect that it has not seen before.
    fresh = [
        (feature, effect)
        for key, (feature, effect) in after.items()
        if (effect.verdict == "hidden" if feature.name in apart else effect.is_finding and key not in before)
    ]
    changes = [
        *(change for change, _ in both if change),
        *(Change("new", None, found) for found in fresh),
        *(Change("gone", found, None) for found in before.values() if found[0].name in removed and found[1].is_finding),
    ]
    shifts = sorted(
        (shift for _, shift in both), key=lambda s: -np.inf if s.shape is None else -s.shape / _unit(new, s.new[1])
    )
    outputs_of = {one.new[1].output: (old.output(one.old[1].output), new.output(one.new[1].output)) for one in shifts}
    same_data = _same_data(old, new)
    return Comparison(
        old,
        new,
        sorted(changes, key=lambda change: urgency(change.latest[1])),
        shifts,
        names,
        old_class,
        contest=contest_between(old, new),
        drift=[] if same_data else find_drift(old, new),
        same_data=same_data,
        added=_only_in(new, old),
        removed=removed,
        not_compared=apart,
        levels=[(a, b) for a, b in outputs_of.values() if abs(b.mean - a.mean) > _MATERIAL * max(a.sd, b.sd)],
    )


def _same_data(first: Report, second: Report) -> bool:
    old, new = first.data, second.data
    shared = [old.digests[name] == digest for name, digest in new.digests.items() if name in old.digests]
    return (
        old.fingerprint == new.fingerprint
        or bool(old.sha256 and old.sha256 == new.sha256)
        or bool(shared and all(shared))
    )


def _only_in(report: Report, other: Report) -> list[str]:
    return [name for name in report.by_name if name not in other.by_name and name not in other.unexamined]


def _not_comparable(old: Report, new: Report) -> list[str]:
    alone = {*_only_in(old, new), *_only_in(new, old)}
    shown = [{feature.name: bool(feature.withheld) for feature in report.features} for report in (old, new)]
    return [name for name in shown[0] | shown[1] if name not in alone and shown[0].get(name) != shown[1].get(name)]


def _compared(old: Report, new: Report, before: Found, after: Found) -> tuple[Change | None, Shift]:
    """Verdicts and rules have thresholds, which another seed can cross. So the curves decide what has changed."""
    was, now, sd = before[1], after[1], new.output(after[1].output).sd
    curves, mass, _ = _on_new_grid(before, after)
    if mass is None:
        return Change("changed", before, after, "other shape"), Shift(before, after, 0, None)
    first, second = curves[0][0], curves[1][0]
    apart, shape = size(centred(second - first, mass), mass), float(np.ptp(second - first))
    spreads = was.disagreement * old.output(was.output).sd, now.disagreement * sd
    regrouped = max(spreads) > RESIZED * min(spreads) and abs(spreads[1] - spreads[0]) > _NOTABLE * sd / 2
    claims = claim_of(old, *before), claim_of(new, *after)
    how = (
        departure(claims[0], was.explained, new, *after)
        if was.disagrees and now.disagrees and (was.is_finding or now.is_finding)
        else None
    )
    clear = [one.by_rule or effect.verdict == "hidden" for one, effect in zip(claims, (was, now), strict=True)]
    if how in ("other rows", "other shape") and not any(clear) and min(was.explained, now.explained) < 1 / 2:
        # Weak patterns in faint differences come and go with the seed.
        how = None
    if all(one.by_rule for one in claims):
        cells = overlap(new, claims[0].groups, claims[1].groups)
        # Where the finding is the same, the few rows that a cut has passed do not speak for a group.
        paired = cells > (_SOME_ROWS if how else cells.sum(axis=0) / 2)
        shape = max(shape, float(np.ptp(curves[1][1:] - curves[0][1:, None], axis=2)[paired].max(initial=0)))
    elif regrouped:
        shape = max(
            shape,
            abs(now.moves.typical - was.moves.typical),
            *np.ptp(curves[1][1:] - first, axis=1) * (not was.has_groups),
        )
    how = how or (_of_average(centred(first, mass), centred(second, mass), mass) if apart > _NOTABLE * sd else None)
    level = float((second - first) @ mass)
    level, shape = (each if abs(each) > 1e-9 * sd else 0.0 for each in (level, shape))
    shift = Shift(before, after, level, shape)
    if was.is_finding != now.is_finding and (how or regrouped):
        return Change("new" if now.is_finding else "gone", before, after, how), shift
    if how or (regrouped and now.is_finding):
        status: Literal["new", "changed"] = "new" if now.verdict == "hidden" != was.verdict else "changed"
        return Change(status, before, after, how or ("larger" if spreads[1] > spreads[0] else "smaller")), shift
    return (Change("same", before, after) if was.is_finding or now.is_finding else None), shift


def _as_signed(old: Report, new: Report, change: Change | None, shift: Shift) -> Change | None:
    """A sign-off of the old finding was tested on the new model's own rows, which is surer than two reports are."""
    earlier = {claim_of(old, *shift.old).digest, *(one.digest for one in old.sign_offs(*shift.old) if not one.lapsed)}
    for one in new.sign_offs(*shift.new):
        if one.digest and one.digest in earlier and one.lapsed not in ("untested", "bare"):
            status = "same" if not one.lapsed else change.status if change and change.status != "same" else "changed"
            return Change(status, shift.old, shift.new, one.lapsed)
    return change


def _weighed(old: Report, new: Report, change: Change | None, shift: Shift) -> Shift:
    """With the two curves that show it best, which for a family are those that can happen."""
    (then, was), (feature, now) = shift.old, shift.new
    joint = was.together is not None and now.together is not None
    averages = was.jointly if joint else was, now.jointly if joint else now
    (first, second), mass, shared = _on_new_grid((then, averages[0]), (feature, averages[1]))
    if mass is None:
        return shift
    sd, curves, group = max(old.output(was.output).sd, new.output(now.output).sd), np.array([first[0], second[0]]), None
    weight = size(centred(curves[1] - curves[0], mass), mass) / sd
    weight = weight if weight > _MATERIAL else 0
    # With a family, the members' own curves depend on which of them the fit happened to lean on.
    hidden, signed = "hidden" in (was.verdict, now.verdict), bool(change and change.how and new.sign_offs(feature, now))
    if change and change.status != "same" and (hidden or signed or not joint):
        groups = claim_of(old, *shift.old).groups, claim_of(new, *shift.new).groups
        cells, gaps = overlap(new, *groups), centred(second[1:] - first[1:, None], mass) ** 2 @ mass
        apart = float(np.sqrt((cells * gaps).sum())) / sd
        growth = now.disagreement * new.output(now.output).sd - was.disagreement * old.output(was.output).sd
        resized = abs(growth) / sd
        # Two rules may cut one effect differently, so groups count only where they have turned or changed size.
        sure = signed or change.how == "reversed" or (hidden and apart > _MATERIAL) or resized > _MATERIAL
        if sure and (signed or max(apart, resized) > max(RESIZED * weight, _NOTABLE)):
            one, other = np.unravel_index((cells * gaps).argmax(), gaps.shape)
            weight, group = max(apart, resized, ROUNDING), groups[1][other].conditions or groups[0][one].conditions
            if group:
                curves = np.array([first[1 + one], second[1 + other]])
                curves -= curves[:, :1]
            elif resized > apart:
                shift = replace(shift, rows_differ="more" if growth > 0 else "less")
    whole = np.full((2, len(feature.grid)), np.nan)
    whole[:, shared] = curves
    gap = np.where((mass >= TRACE) | (np.count_nonzero(mass >= TRACE) < 2), curves[1] - curves[0], np.nan)
    ends = sorted(shared[int(pick(gap))] for pick in (np.nanargmin, np.nanargmax))
    return replace(shift, weight=weight, curves=whole.tolist(), ends=ends, group=group or None)


def _of_average(first: Floats, second: Floats, mass: Floats) -> Difference | None:
    """For two centred curves."""
    sizes = size(first, mass), size(second, mass)
    alike = (first * second) @ mass / (sizes[0] * sizes[1] + 1e-300)
    if alike < -1 / 2:
        return "reversed"
    if max(sizes) > RESIZED * min(sizes):
        return "larger" if sizes[1] > sizes[0] else "smaller"
    return "other shape" if alike < 1 / RESIZED else None


def _on_new_grid(before: Found, after: Found) -> tuple[list[Floats], Floats | None, list[int]]:
    """For each report, PD and then its groups' curves, on the part of the new grid that the old one covers."""
    (old, was), (new, now) = before, after
    shared = [at for at, value in enumerate(new.grid) if np.isfinite(height(old, was.pd, value))]
    if old.kind in NUMBER_LINE and new.kind in NUMBER_LINE:
        line, places = [place for place in old.places() if place is not None], new.places()
        shared = [at for at in shared if (place := places[at]) is None or line[0] <= place <= line[-1]]
    if len(shared) < 2:
        return [np.zeros(0)] * 2, None, shared
    first = heights(old, [was.pd, *(g.curve for g in was.subgroups)], [new.grid[at] for at in shared])
    second, mass = np.array([now.pd, *(g.curve for g in now.subgroups)])[:, shared], np.array(new.mass)[shared] + 1e-9
    return [first, second], mass / mass.sum(), shared


def _unit(report: Report, effect: Effect) -> float:
    """Probabilities compare as they are. Other outputs may each have their own units."""
    return 1.0 if report.model.gives_probability else report.output(effect.output).sd
