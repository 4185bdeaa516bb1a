"""What changed between two stored reports."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from pdreport.arrays import Floats, centred, size
from pdreport.errors import InputError
from pdreport.report.schema import NUMBER_LINE, Effect, Feature, Metric, Report, urgency

Found: TypeAlias = tuple[Feature, Effect]

_DRAWN = 60
_NOTABLE = 0.1
_RESIZED, _REGROUPED = 0.3, 0.1
"""A finding has changed if a group's curve moves by this share of the effect, or its share of rows by this much."""


@dataclass(frozen=True)
class Change:
    status: Literal["new", "changed", "gone", "same"]
    old: Found | None
    new: Found | None
    reversed: bool = False

    @property
    def latest(self) -> Found:
        """The finding as it last stood."""
        found = self.old if self.status == "gone" else self.new
        assert found is not None
        return found


@dataclass(frozen=True)
class Shift:
    old: Found
    new: Found
    size: float | None
    """How far PD's shape and the rows' disagreement moved, in the output's units. None if the grids do not meet."""


@dataclass(frozen=True, repr=False)
class Comparison:
    """What changed between two reports."""

    old: Report
    new: Report
    changes: list[Change]
    shifts: list[Shift]
    """The largest first."""

    @property
    def drawn(self) -> list[Shift]:
        return self.shifts[:_DRAWN]

    @property
    def added(self) -> list[str]:
        return [name for name in self.new.by_name if name not in self.old.by_name]

    @property
    def removed(self) -> list[str]:
        return [name for name in self.old.by_name if name not in self.new.by_name]

    @property
    def same_data(self) -> bool:
        old, new = self.old.data, self.new.data
        return old.fingerprint == new.fingerprint or (old.sha256 is not None and old.sha256 == new.sha256)

    @property
    def new_hidden(self) -> list[Found]:
        """Hidden effects that are new or newly explained, and not signed off; and any that has been reversed."""
        known = {change.old[1].id for change in self.changes if change.old}
        turned = [change.latest for change in self.changes if change.reversed and change.latest[1].verdict == "hidden"]
        return [*(found for found in self.new.unreviewed if found[1].id not in known), *turned]

    @property
    def moved(self) -> list[Shift]:
        """The shifts that are large enough to mention."""
        return [s for s in self.shifts if s.size and s.size > _NOTABLE * self.new.output(s.new[1].output).sd]

    @property
    def metrics(self) -> list[tuple[Metric | None, Metric | None]]:
        old, new = (
            {(m.key, m.output): m for m in r.evaluation.metrics} if r.evaluation else {} for r in (self.old, self.new)
        )
        return [(old.get(key), new.get(key)) for key in {**new, **old}]

    def __repr__(self) -> str:
        lines = [f"{change.status}: {change.latest[1].sentence}" for change in self.changes]
        return "\n".join(lines) or "Neither report has a finding."

    def with_status(self, status: str) -> list[Change]:
        return [change for change in self.changes if change.status == status]


def compare_reports(old: Report, new: Report) -> Comparison:
    lone = _same_lone_output(old, new)
    before, after = ({(f.name, None if lone else e.output): (f, e) for f, e in r.effects()} for r in (old, new))
    if not before.keys() & after.keys():
        names = [", ".join(output.name for output in report.outputs[:5]) for report in (old, new)]
        raise InputError(
            f"The reports have no feature in common for the same output (the old one predicts {names[0]}, the new "
            f"one {names[1]}). Compare two reports of the same task, with the same class labels and --class."
        )
    changes = [change for key in {**after, **before} if (change := _change(new, before.get(key), after.get(key)))]
    shifts = [_shift(old, new, before[key], after[key]) for key in after if key in before]
    shifts.sort(key=lambda shift: -np.inf if shift.size is None else -shift.size / _unit(new, shift.new[1]))
    return Comparison(old, new, sorted(changes, key=lambda change: urgency(change.latest[1])), shifts)


def _same_lone_output(old: Report, new: Report) -> bool:
    """A lone output may be named otherwise in each: "Yes" and "1", or with and without `--target`."""
    kinds = {(len(report.outputs), report.model.task) for report in (old, new)}
    picked = any(report.options.get("classes") for report in (old, new))
    return len(kinds) == 1 and len(old.outputs) == 1 and not picked


def _change(new: Report, before: Found | None, after: Found | None) -> Change | None:
    if not (before and before[1].is_finding):
        return Change("new", before, after) if after and after[1].is_finding else None
    if not (after and after[1].is_finding):
        return Change("gone", before, after)
    if after[1].verdict == "hidden" != before[1].verdict:
        return Change("new", before, after)
    if before[1].id == after[1].id and _is_reversed(before, after):
        return Change("changed", before, after, reversed=True)
    was, now = before[1].subgroups, after[1].subgroups
    if before[1].id != after[1].id or len(was) != len(now):
        return Change("changed", before, after)
    enough = _RESIZED * after[1].movement * new.output(after[1].output).sd
    for first, second in zip(was, now, strict=True):
        gap = _gap(before[0], first.curve, after[0], second.curve)
        if gap is None or gap > enough or abs(first.share - second.share) > _REGROUPED:
            return Change("changed", before, after)
    return Change("same", before, after)


def _is_reversed(before: Found, after: Found) -> bool:
    """Whether the first and the last group have clearly swapped their ways."""
    was, now = (np.subtract(e.subgroups[-1].curve, e.subgroups[0].curve) for _, e in (before, after))
    kept, swapped = (_gap(before[0], (sign * was).tolist(), after[0], now.tolist()) for sign in (1, -1))
    groups_match = len(before[1].subgroups) == len(after[1].subgroups) <= 4
    return groups_match and kept is not None and swapped is not None and swapped < 0.9 * kept


def _shift(old: Report, new: Report, before: Found, after: Found) -> Shift:
    gap = _gap(before[0], before[1].pd, after[0], after[1].pd)
    spreads = [
        effect.disagreement * report.output(effect.output).sd for report, (_, effect) in ((old, before), (new, after))
    ]
    return Shift(
        before, after, None if gap is None else _beyond_rounding(new, after[1], np.hypot(gap, spreads[1] - spreads[0]))
    )


def _beyond_rounding(report: Report, effect: Effect, distance: float) -> float:
    return float(distance) if distance > 1e-9 * report.output(effect.output).sd else 0.0


def _unit(report: Report, effect: Effect) -> float:
    """Probabilities compare as they are. Other outputs may each have their own units."""
    return 1.0 if report.model.gives_probability else report.output(effect.output).sd


def _gap(old: Feature, old_curve: list[float], new: Feature, new_curve: list[float]) -> float | None:
    """The size of the difference in shape, over the part of the new grid that the old one covers."""
    known = dict(zip(old.grid, old_curve, strict=True))
    there = np.array([known.get(value, np.nan) for value in new.grid])
    if old.kind in NUMBER_LINE and new.kind in NUMBER_LINE and (old.kind == "date") == (new.kind == "date"):
        was, now = _line(old), _line(new)
        there[: len(now)] = np.interp(now, was, old_curve[: len(was)], left=np.nan, right=np.nan)
    shared = np.isfinite(there)
    if shared.sum() < 2:
        return None
    mass = np.array(new.mass)[shared] + 1e-9
    return size(centred((np.array(new_curve) - there)[shared], mass / mass.sum()), mass / mass.sum())


def _line(feature: Feature) -> Floats:
    return np.array([place for place in feature.places() if place is not None])
