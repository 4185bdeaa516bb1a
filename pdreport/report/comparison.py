"""What changed between two stored reports."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from pdreport.report.effects import Found
from pdreport.report.measures import Check, Gap
from pdreport.report.schema import Output, Report
from pdreport.report.values import Condition, Lapse, Metric

_MOST_LINES = 5


@dataclass(frozen=True)
class Change:
    status: Literal["new", "changed", "gone", "same"]
    old: Found | None
    new: Found | None
    how: Lapse | None = None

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
    weight: float = 0
    """The size by which it leads the comparison, or 0 if it does not."""
    curves: Sequence[Sequence[float]] = ()
    """The old and the new on the new grid, with NaN where the old has none."""
    ends: Sequence[int] = ()
    """The two positions on that grid between which they differ most."""
    group: list[Condition] | None = None
    """The rows that the curves are of, if not all. Each then starts from 0."""
    rows_differ: Literal["more", "less"] | None = None
    """Set if the change is in how much rows differ, and no group shows it."""

    @property
    def size(self) -> float | None:
        return None if self.shape is None else max(self.shape, abs(self.level))


@dataclass(frozen=True)
class Contest:
    """Which model is more accurate."""

    result: Literal["old", "new", "unsettled", "no labels", "other task", "trained on"]
    """With the last three, nothing could be tested."""
    metrics: tuple[Metric, Metric] | None = None
    paired: bool = False
    """Both reports hold the same labelled rows. Otherwise their intervals were compared."""


@dataclass(frozen=True)
class Drift:
    """An input that is spread differently in the two tables."""

    feature: str
    size: float
    """About the share of the rows that would have to move."""
    bins: list[list[Condition]]
    shares: list[list[float]]
    """Of the old rows and of the new, in each bin."""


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
    contest: Contest = Contest("no labels")
    drift: list[Drift] = field(default_factory=list)
    """The largest first."""
    same_data: bool = False
    """The inputs that both models take hold the same values."""
    added: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    not_compared: list[str] = field(default_factory=list)
    """Inputs of both models whose curves, or whose values, only one report shows."""
    levels: list[tuple[Output, Output]] = field(default_factory=list)
    """The outputs whose mean prediction moved enough to mention."""

    @property
    def better(self) -> str | None:
        """The more accurate model, "old" or "new". None where the rows cannot tell."""
        return self.contest.result if self.contest.result in ("old", "new") else None

    @property
    def same_model(self) -> bool:
        old, new = self.old.model, self.new.model
        return old.mark is not None and (old.mark, old.chain) == (new.mark, new.chain)

    @property
    def material(self) -> list[Shift]:
        """The changes in behaviour that lead, one for each family, the largest first."""
        ranked = sorted((shift for shift in self.shifts if shift.weight), key=lambda shift: shift.weight)
        lines = {self.new.family_of[shift.new[0].name].name: shift for shift in ranked}
        return sorted(lines.values(), key=lambda shift: -shift.weight)

    @property
    def drawn(self) -> list[Shift]:
        return self.material[:_MOST_LINES]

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
