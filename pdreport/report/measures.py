"""The model against outcomes, against expectations, and between groups."""

from dataclasses import dataclass, field
from typing import Literal

from pdreport.report.conclusions import GapReading
from pdreport.report.values import (
    POOLED,
    Band,
    Condition,
    Count,
    Estimate,
    GroupRule,
    Measure,
    Metric,
    Number,
    Rule,
    Share,
    Size,
    Trait,
    Value,
)


@dataclass(frozen=True)
class Slice:
    """The rows with one level of a `--group-by` column."""

    column: str
    level: str
    rows: Count
    metrics: list[Metric]


@dataclass(frozen=True)
class Calibration:
    """Labelled rows in bins of about equal size, by predicted value."""

    output: str
    predicted: list[Number]
    observed: list[Estimate]
    slope: Estimate | None = None
    """For chances, that of real log-odds on predicted ones. Under 1, the model is too sure."""


@dataclass(frozen=True)
class Gains:
    """Calling rows from the likeliest down, in about twenty steps from none to all."""

    output: str
    called: list[Share]
    caught: list[Share]
    """Of the rows in which it happened."""
    mistaken: list[Share]
    """Of the others."""
    top_tenth: Share
    """What calling that many would catch."""


@dataclass(frozen=True)
class Folds:
    """The labelled rows in parts, so that two models can be compared on the same rows."""

    mark: str
    """A hash that is equal for the same labels in the same parts."""
    losses: list[Number]
    weights: list[Size]
    """Sums for each part."""


@dataclass(frozen=True)
class Outliers:
    """The few rows that make most of the squared error."""

    output: str
    rows: Count
    share: Share


@dataclass(frozen=True)
class Evaluation:
    rows: Count
    held_out: bool
    """The user has declared that the model was not trained on these rows."""
    worse_than_constant: bool
    metrics: list[Metric]
    calibration: list[Calibration]
    slices: list[Slice]
    overall: list[Band] = field(default_factory=list)
    """All labelled rows, for each output."""
    weak_spots: list[Band] = field(default_factory=list)
    """The worst first."""
    outliers: list[Outliers] = field(default_factory=list)
    log_loss_excess: Estimate | None = None
    """The log loss, less that of giving every row the same chances."""
    gains: list[Gains] = field(default_factory=list)
    folds: list[Folds] = field(default_factory=list)
    classes: list[str] = field(default_factory=list)
    confusion: list[list[Count]] = field(default_factory=list)
    """For each of those classes as the real one, the rows that are predicted as each."""


@dataclass(frozen=True)
class Expectation:
    feature: str
    """For a rule on groups, the `--group-by` column."""
    rule: Rule | GroupRule
    output: str | None = None
    tolerance: float = 0.0
    """A move up to this large, in the output's units, does not break the rule."""
    allow: Share = 0.0
    """The share of rows that may break it."""
    measure: Measure | None = None
    """What a rule on groups compares."""
    bound: Number = 0.0

    def admits(self, figure: float) -> bool:
        """A ratio or a gap between groups."""
        return figure >= self.bound if self.rule == "ratio-at-least" else figure <= self.bound


@dataclass(frozen=True)
class Breakers:
    """A part of the table in which an expectation often breaks."""

    conditions: list[Condition]
    share: Share
    broken: Share


@dataclass(frozen=True)
class Check:
    """An expectation, tried on the ICE curve of every row, or on the groups of a column."""

    expectation: Expectation
    output: str
    rows: Count
    share: Share
    worst: Size
    where: list[Breakers]
    traits: list[Trait]
    value: Number | None = None
    """For a rule on groups, the ratio or the gap. None if fewer than two groups are large enough to judge."""
    between: list[str] = field(default_factory=list)
    """The lowest and the highest group."""
    tried: list[Value] = field(default_factory=list)
    """On a number line, the values that were tried, rounded. They span all real ones."""
    curve: list[Number] = field(default_factory=list)
    """Over those, the mean curve of the rows that break the rule in the stretch."""
    of_breakers: bool = False
    """If not, those rows are too few to publish, and the curve is that of all rows."""
    stretch: list[Value] = field(default_factory=list)
    """The two values between which it breaks most. None stands for a blank, or a level too rare to name."""
    unchecked: str | None = None
    """What could not be seen, and what would let it be checked."""

    @property
    def result(self) -> Literal["holds", "broken", "unchecked"]:
        """What breaks in the part that was seen is broken. The rest holds only if all of it was seen."""
        expectation = self.expectation
        if self.share > expectation.allow or (self.value is not None and not expectation.admits(self.value)):
            return "broken"
        return "unchecked" if self.unchecked or (expectation.measure and self.value is None) else "holds"

    @property
    def holds(self) -> bool:
        return self.result == "holds"


@dataclass(frozen=True)
class Level:
    """All rows of the table with one level of a `--group-by` column. What the model or table lacks is None."""

    level: str
    parts: list[str]
    """The level of each column, where two are crossed."""
    rows: Count
    share: Share
    few: bool
    """The rows are too few to judge, so they take no part in comparisons."""
    mean_prediction: Estimate
    selection_rate: Estimate | None = None
    ratio: Estimate | None = None
    """Of its selection rate to the highest."""
    outcome: Band | None = None
    true_positive_rate: Estimate | None = None
    false_positive_rate: Estimate | None = None

    @property
    def judged(self) -> bool:
        return not self.few and self.level != POOLED


@dataclass(frozen=True)
class Carrier:
    feature: str
    amount: Number
    """How much of the gap comes from the two groups having different values of it."""
    share: Number
    trait: Trait | None = None
    """How the high group differs from the low one on it."""


@dataclass(frozen=True)
class Proxy:
    feature: str
    auc: Share
    """How well it alone tells the groups apart on held-out rows."""


@dataclass(frozen=True)
class Direct:
    """What changing only the column does, from the low group's value to the high group's."""

    change: Estimate
    flips: Share | None
    """The share of rows whose decision changes."""


@dataclass(frozen=True)
class Gap:
    """How one output differs between the groups of a `--group-by` column."""

    column: str
    columns: list[str]
    output: str
    levels: list[Level]
    pooled: Count
    """How many levels are too rare or too many to name."""
    left_out: Count
    """The rows that are in no group shown: those without weight, and a pool that is itself too small."""
    between: list[str]
    """The groups with the lowest and the highest mean prediction. Empty if fewer than two can be judged."""
    difference: Estimate | None
    """Its interval allows for their being picked from all the groups."""
    carriers: list[Carrier]
    """The largest first. With the remainder, their shares add up to 1."""
    remainder: Number
    recovery: Share | None
    """The ROC AUC with which all other inputs tell the groups apart on held-out rows. None if no better than chance."""
    proxies: list[Proxy]
    direct: Direct | None
    """None unless the column is an input."""
    reading: GapReading = field(default_factory=GapReading)
    over_time: bool = False
    """Its levels are periods, in order."""
