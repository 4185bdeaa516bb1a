"""What the analysis concluded from its numbers. Pages word and draw these, and decide nothing themselves."""

from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from pdreport.report.values import Count, Outcomes, Size

SAID_FEATURES = 2
"""The conditions that a sentence can hold. Longer rules stay in tables."""

Result: TypeAlias = Literal["shown", "small", "unsettled"]
"""Of any test: it is there, or any of it is too small to be worth telling, or the rows cannot tell."""
AlarmKind: TypeAlias = Literal[
    "mismatch",
    "worse-than-constant",
    "caution",
    "unexamined",
    "expectation",
    "unchecked",
    "leak",
    "noise",
    "too-sure",
    "log-loss",
    "level",
    "weak-spot",
]


@dataclass(frozen=True)
class Alarm:
    """Something that the overview warns of."""

    kind: AlarmKind
    features: list[str] = field(default_factory=list)
    output: str | None = None
    at: Count = 0
    """The position of its caution, check, weak spot or bin of calibration."""


@dataclass(frozen=True)
class Leg:
    """A stretch of a curve, up to a position on the grid."""

    way: Literal["rises", "falls", "level"]
    end: Count


@dataclass(frozen=True)
class Shape:
    """What PD looks like. Every number is a position on the grid."""

    low: Count = 0
    high: Count = 0
    """Its lowest and highest points, among values that many rows have."""
    legs: list[Leg] = field(default_factory=list)
    """Its course along a number line. Empty for levels, and where it has too many turns to tell."""
    spikes: list[Count] = field(default_factory=list)
    dips: list[Count] = field(default_factory=list)
    """Single points that stand far off that course."""
    jumps: list[Count] = field(default_factory=list)
    """Where a sudden step starts."""
    size: Literal["nothing", "little", "plain"] = "plain"
    """Beside what it hides, if it hides anything."""


@dataclass(frozen=True)
class Joint:
    """What is said of a feature's curve with its family following."""

    shape: Shape
    average: Size
    small: bool
    differs: bool
    """From the curve of the feature alone."""
    finding: Result
    """Whether the differences between rows are there too."""


@dataclass(frozen=True)
class EffectReading:
    """What is said of an effect, beyond its verdict. Groups and bands are given by their positions."""

    shape: Shape = field(default_factory=Shape)
    idle: bool = False
    """It moves no row at all."""
    way: Literal["rises", "falls", "both"] = "both"
    """How rows go over the contrast."""
    by_groups: bool = False
    """Its groups say who reacts how. Otherwise its drivers do, if it has any."""
    named: list[Count] = field(default_factory=list)
    """The groups that its sentence names."""
    drawn: list[Count] = field(default_factory=list)
    """Those that its figure has."""
    absent: list[Count] = field(default_factory=list)
    """The groups that it passes over, since their rows cannot have a level that it compares."""
    lone: bool = False
    """The one that is named is small, and the others hardly move."""
    depends_on: list[str] = field(default_factory=list)
    """The features by which its sentence tells rows apart."""
    thin: list[tuple[Count, Literal[0, 1]]] = field(default_factory=list)
    """Each group with only a handful of real rows near an end of the contrast, and which end."""
    linked: bool = False
    """Much of the disagreement follows from where rows start."""
    errors: Result = "unsettled"
    """Whether predictions are off anywhere along the feature."""
    off: list[Count] = field(default_factory=list)
    """The bands in which they are, the worst first."""
    fits: Result = "unsettled"
    """Whether other fits have it too."""
    segments: dict[str, Result] = field(default_factory=dict)
    """Whether it differs between the groups of each `--group-by` column."""
    joint: Joint | None = None


@dataclass(frozen=True)
class GapReading:
    """What is said of the groups of a `--group-by` column."""

    differences: dict[str, Result] = field(default_factory=dict)
    """By measure, where two groups or more can be compared."""
    too_high: list[str] = field(default_factory=list)
    too_low: list[str] = field(default_factory=list)
    """The groups whose predictions are."""
    listed: Count = 0
    """How many of the carriers are worth a line."""
    main: list[str] = field(default_factory=list)
    """Those that carry most."""
    indirect: bool = False
    """The column is an input, but most of the gap comes through others."""


@dataclass(frozen=True)
class Mention:
    feature: str
    output: str


@dataclass(frozen=True)
class Overview:
    """What a report opens with, after its alarms and hidden effects."""

    main: list[Mention] = field(default_factory=list)
    """The families that move the average most, each by its first member."""
    differences: list[Mention] = field(default_factory=list)
    """The clearest effects that differ by group."""
    gaps: list[Count] = field(default_factory=list)
    """For each `--group-by` column, the position of its gap in the output where groups differ most."""
    few_rows: bool = False
    """They are too few to rule a hidden effect out."""
    additive: bool = False
    """The average curves reproduce the model."""
    combinations: Outcomes | None = None
    """What held-out outcomes say of the rest. None without them."""
