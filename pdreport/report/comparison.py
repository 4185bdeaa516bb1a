"""What changed in the model between two stored reports."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from pdreport.arrays import Floats, centred, size
from pdreport.errors import InputError
from pdreport.report.effects import Effect, Found, urgency
from pdreport.report.measures import Check, Gap
from pdreport.report.mirror import is_other_class, mirrored
from pdreport.report.redaction import as_private_as
from pdreport.report.review import claim_of
from pdreport.report.same_finding import RESIZED, departure, height, heights, overlap
from pdreport.report.schema import Output, Report
from pdreport.report.values import NUMBER_LINE, Difference, Metric

_DRAWN = 60
_NOTABLE = 0.1
"""A smaller size of difference, in standard deviations of the prediction, is what another seed may give."""
_SOME_ROWS = 0.01
"""The share of the rows whose move is worth quoting."""


@dataclass(frozen=True)
class Change:
    status: Literal["new", "changed", "gone", "same"]
    old: Found | None
    new: Found | None
    how: Difference | None = None

    @property
    def latest(self) -> Found:
        """The effect as it last stood."""
        found = self.old if self.status == "gone" else self.new
        assert found is not None
        return found


@dataclass(frozen=True)
class Shift:
    """How far one feature's curves moved, in the output's units."""

    old: Found
    new: Found
    level: float
    """The rise of PD as a whole."""
    shape: float | None
    """The most by which the change between two values differs, for PD or a group. None if the grids do not meet."""
    notable: bool
    lifted: bool = False
    """Its level moved enough to mention."""

    @property
    def size(self) -> float | None:
        return None if self.shape is None else max(self.shape, abs(self.level))


@dataclass(frozen=True, repr=False)
class Comparison:
    """What changed between two reports."""

    old: Report
    """If it was of the other of two classes, its numbers are turned round to be of the new one's."""
    new: Report
    changes: list[Change]
    """For each finding of either report, and each other effect that has changed."""
    shifts: list[Shift]
    """The largest first."""
    names: tuple[str, str] = ("Old", "New")
    old_class: str | None = None
    """Set if the old report was turned round."""

    @property
    def drawn(self) -> list[Shift]:
        return self.shifts[:_DRAWN]

    @property
    def added(self) -> list[str]:
        return _only_in(self.new, self.old)

    @property
    def removed(self) -> list[str]:
        return _only_in(self.old, self.new)

    @property
    def not_compared(self) -> list[str]:
        """Inputs of both models whose curves, or whose values, only one report shows."""
        return _not_comparable(self.old, self.new)

    @property
    def same_data(self) -> bool:
        old, new = self.old.data, self.new.data
        return old.fingerprint == new.fingerprint or (old.sha256 is not None and old.sha256 == new.sha256)

    @property
    def new_hidden(self) -> list[Found]:
        """Hidden effects that are new or changed, and that no sign-off covers. A bare note covers no change."""
        return [
            change.latest
            for change in self.changes
            if change.status in ("new", "changed")
            and change.latest[1].verdict == "hidden"
            and not any(
                one.lapsed is None and (one.by or change.status == "new") for one in self.new.sign_offs(*change.latest)
            )
        ]

    @property
    def moved(self) -> list[Shift]:
        """The shifts in shape that are large enough to mention."""
        return [shift for shift in self.shifts if shift.notable]

    @property
    def levels(self) -> list[tuple[Output, Output]]:
        """The outputs whose mean prediction moved enough to mention."""
        pairs = {
            shift.new[1].output: (self.old.output(shift.old[1].output), self.new.output(shift.new[1].output))
            for shift in self.shifts
        }
        return [(old, new) for old, new in pairs.values() if abs(new.mean - old.mean) > _NOTABLE * max(old.sd, new.sd)]

    @property
    def metrics(self) -> list[tuple[Metric | None, Metric | None]]:
        old, new = (
            {(m.key, m.output): m for m in r.evaluation.metrics} if r.evaluation else {} for r in (self.old, self.new)
        )
        return [(old.get(key), new.get(key)) for key in {**new, **old}]

    @property
    def checks(self) -> list[tuple[Check | None, Check | None]]:
        """Each expectation of either report, as it fared in both."""
        old, new = (
            {replace(check.expectation, output=check.output, allow=0): check for check in report.checks}
            for report in (self.old, self.new)
        )
        return [(old.get(key), new.get(key)) for key in new | old]

    @property
    def gaps(self) -> list[tuple[Gap, Gap]]:
        lone = len(self.old.outputs) == len(self.new.outputs) == 1
        return [
            (a, b)
            for b in self.new.gaps
            for a in self.old.gaps
            if a.column == b.column and (lone or a.output == b.output)
        ]

    def __repr__(self) -> str:
        lines = [f"{change.status}: {change.latest[1].sentence}" for change in self.changes]
        return "\n".join(lines) or "Neither report has a finding."

    def with_status(self, status: str) -> list[Change]:
        return [change for change in self.changes if change.status == status]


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
    return Comparison(old, new, sorted(changes, key=lambda change: urgency(change.latest[1])), shifts, names, old_class)


def _only_in(report: Report, other: Report) -> list[str]:
    return [name for name in report.by_name if name not in other.by_name and name not in other.unexamined]


def _not_comparable(old: Report, new: Report) -> list[str]:
    alone = {*_only_in(old, new), *_only_in(new, old)}
    shown = [{feature.name: bool(feature.withheld) for feature in report.features} for report in (old, new)]
    return [name for name in shown[0] | shown[1] if name not in alone and shown[0].get(name) != shown[1].get(name)]


def _compared(old: Report, new: Report, before: Found, after: Found) -> tuple[Change | None, Shift]:
    """Verdicts and rules have thresholds, which another seed can cross. So the curves decide what has changed."""
    was, now, sd = before[1], after[1], new.output(after[1].output).sd
    curves, mass = _on_new_grid(before, after)
    if mass is None:
        return Change("changed", before, after, "other shape"), Shift(before, after, 0, None, False)
    first, second = curves[0][0], curves[1][0]
    apart, shape = size(centred(second - first, mass), mass), float(np.ptp(second - first))
    spreads = was.disagreement * old.output(was.output).sd, now.disagreement * sd
    regrouped = max(spreads) > RESIZED * min(spreads) and abs(spreads[1] - spreads[0]) > _NOTABLE * sd / 2
    claims = claim_of(old, *before), claim_of(new, *after)
    how = (
        departure(claims[0], new, *after)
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
    shift = Shift(
        before, after, level, shape, bool(how or regrouped or apart > _NOTABLE * sd), abs(level) > _NOTABLE * sd
    )
    if was.is_finding != now.is_finding and (how or regrouped):
        return Change("new" if now.is_finding else "gone", before, after, how), shift
    if how or (regrouped and now.is_finding):
        status: Literal["new", "changed"] = "new" if now.verdict == "hidden" != was.verdict else "changed"
        return Change(status, before, after, how or ("larger" if spreads[1] > spreads[0] else "smaller")), shift
    return (Change("same", before, after) if was.is_finding or now.is_finding else None), shift


def _of_average(first: Floats, second: Floats, mass: Floats) -> Difference | None:
    """For two centred curves."""
    sizes = size(first, mass), size(second, mass)
    alike = (first * second) @ mass / (sizes[0] * sizes[1] + 1e-300)
    if alike < -1 / 2:
        return "reversed"
    if max(sizes) > RESIZED * min(sizes):
        return "larger" if sizes[1] > sizes[0] else "smaller"
    return "other shape" if alike < 1 / RESIZED else None


def _on_new_grid(before: Found, after: Found) -> tuple[list[Floats], Floats | None]:
    """For each report, PD and then its groups' curves, on the part of the new grid that the old one covers."""
    (old, was), (new, now) = before, after
    shared = [at for at, value in enumerate(new.grid) if np.isfinite(height(old, was.pd, value))]
    if old.kind in NUMBER_LINE and new.kind in NUMBER_LINE:
        line, places = [place for place in old.places() if place is not None], new.places()
        shared = [at for at in shared if (place := places[at]) is None or line[0] <= place <= line[-1]]
    if len(shared) < 2:
        return [], None
    first = heights(old, [was.pd, *(g.curve for g in was.subgroups)], [new.grid[at] for at in shared])
    second, mass = np.array([now.pd, *(g.curve for g in now.subgroups)])[:, shared], np.array(new.mass)[shared] + 1e-9
    return [first, second], mass / mass.sum()


def _unit(report: Report, effect: Effect) -> float:
    """Probabilities compare as they are. Other outputs may each have their own units."""
    return 1.0 if report.model.gives_probability else report.output(effect.output).sd
