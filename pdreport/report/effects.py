"""What each feature does, alone and with others."""

from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from typing import Annotated, TypeAlias

from pydantic import Field

from pdreport.report.conclusions import EffectReading
from pdreport.report.values import (
    EPOCH,
    NUMBER_LINE,
    Band,
    Condition,
    Count,
    Estimate,
    Kind,
    Metric,
    Number,
    Outcomes,
    Place,
    Share,
    Size,
    Trait,
    Value,
    Verdict,
)

SMALL_PAGE = "features/small.html"
"""The page that small features share."""
_STEM = "[0-9]{3,9}(-[a-z0-9-]{1,40})?"


@dataclass(frozen=True)
class Segment:
    """An effect for the analysed rows with one level of a `--group-by` column."""

    column: str
    level: str
    rows: Count
    curve: list[Number]
    """The mean of their ICE curves."""
    contrast: Annotated[list[Count], Field(min_length=2, max_length=2)]
    """The grid positions between which the column's levels differ most."""
    change: Estimate
    ice: list[list[Number]]
    """The curves that are drawn, as in `Sample`."""
    few: bool = False
    """The rows are too few to judge, so they take no part in comparisons."""


@dataclass(frozen=True)
class Fits:
    """An effect in the other fits of the model."""

    holds: Count
    """In how many its verdict and sentence are still true, with at least half of the size."""
    of: Count
    average_holds: Count
    """The same for the shape of PD alone."""
    changes: Annotated[list[Number], Field(min_length=1)]
    """Each fit's mean change over the contrast."""
    curves: Annotated[list[list[Number]], Field(min_length=1)]
    """Each fit's PD, moved up or down to the level of the model's own."""
    margin: list[Size] | None = None
    """For refits, half the width of the 95% band about the mean of those curves."""


@dataclass(frozen=True)
class Subgroup:
    conditions: list[Condition]
    rows: Count
    share: Share
    curve: list[Number]
    """The mean of its rows' ICE curves."""
    change: Estimate
    """Its rows' mean change over the effect's contrast."""
    traits: list[Trait]
    metrics: list[Metric] = field(default_factory=list)
    near: list[Count] = field(default_factory=list)
    """How many of its analysed rows have a value of their own near each end of the contrast."""
    observed: Estimate | None = None
    """For a finding, the mean outcome of its labelled rows near the second end, less that of those near the first."""
    predicted: Number | None = None
    """The same for those rows' predictions."""


@dataclass(frozen=True)
class Influence:
    """One feature that sets how rows react to another."""

    feature: str
    share: Share
    """Of the disagreement, beyond what the features before it account for."""
    higher: Place | None
    """Where the change over the contrast is higher. None if it has no one direction."""
    lower: Place | None
    lean: Number = 0
    """The correlation of rows' changes with lying at the first place and not at the second."""


@dataclass(frozen=True)
class Moves:
    """What single rows do. A row's move is its highest prediction on the grid less its lowest."""

    typical: Size = 0
    """The median move."""
    most: Size = 0
    """The move that 19 rows in 20 do not exceed."""
    largest: Size = 0
    rise: Share = 0
    """The share of rows that rise over the contrast."""
    rise_by: Size = 0
    """Their median rise."""
    fall: Share = 0
    fall_by: Size = 0


@dataclass(frozen=True)
class Sample:
    """The ICE curves that are drawn, rounded and in no row order."""

    ice: Annotated[list[list[Number]], Field(min_length=1)]
    subgroup: list[Count]
    far: list[Annotated[str, Field(pattern="^[01]+$")]]
    """For each curve, a 1 at each grid point that is far from any real row, else a 0."""
    rows_each: Count = 1
    """Each is the mean of so many rows with like curves, since one row's curves would give its values away."""


@dataclass(frozen=True)
class Effect:
    """What one feature does to one output."""

    output: str
    verdict: Verdict
    pd: list[Number]
    pd_margin: list[Size]
    """Half the width of the 95% band for the shape of PD."""
    average: Size
    """The size of PD about its mean."""
    disagreement: Size
    """The size of the rows' departures from PD."""
    movement: Size
    """The size of the rows' curves about their own means. Features rank by it."""
    contrast: Annotated[list[Count], Field(min_length=2, max_length=2)]
    """The two grid positions, from and to, that the sentence compares."""
    change: Estimate
    change_range: Annotated[list[Number], Field(min_length=2, max_length=2)]
    """The 5th and 95th percentiles of the rows' changes over the contrast."""
    subgroups: Annotated[list[Subgroup], Field(min_length=1, max_length=8)]
    """The best short rule. Disjoint and covering all rows: one group with no conditions where none differ."""
    explained: Number
    """The share of the disagreement that the subgroups explain, on the scale shown."""
    drivers: list[str]
    """The features that set a row's reaction, strongest first."""
    fans_out: bool
    """The curves differ only as the model's link makes them."""
    only_extrapolated: bool
    """The subgroups disagree only far from real rows, so the verdict leaves that out."""
    sample: Sample
    stands_in_for: str | None = None
    """A feature that goes closely with this one and has the same groups, larger. The finding is then that one's."""
    ale: list[Number | None] | None = None
    ale_disagrees: bool = False
    evidence: Estimate | None = None
    """The relative rise in squared error on labelled rows when the disagreement is taken out."""
    id: Annotated[str, Field(pattern=r"^[a-z0-9-]+$")] | None = None
    """The finding's name for sign-off."""
    sentence: str = ""
    moves: Moves = Moves()
    influences: list[Influence] = field(default_factory=list)
    """The drivers, with their shares and directions."""
    start_share: Share = 0
    """The share of the disagreement that follows from the level at which each row starts."""
    diffuse: bool = False
    """The drivers together tell who reacts how, and no short rule does."""
    outcomes: Outcomes | None = None
    """What held-out labels say of the disagreement. None without them, or where rows agree."""
    observed: list[Band] = field(default_factory=list)
    """All labelled rows, by their own value of the feature."""
    fits: Fits | None = None
    segments: list[Segment] = field(default_factory=list)
    reading: EffectReading = field(default_factory=EffectReading)
    together: list[Number] | None = None
    """The mean prediction at each grid value, with the feature's family following. None for a feature alone."""
    kept_together: Estimate | None = None
    """For a finding, the share of the differences between rows that stays when the family follows."""

    @property
    def jointly(self) -> "Effect":
        """With `together` in the place of PD, if it has that."""
        if self.together is None or (joint := self.reading.joint) is None:
            return self
        return replace(self, pd=self.together, average=joint.average, reading=replace(self.reading, shape=joint.shape))

    @property
    def small(self) -> bool:
        """It hardly moves rows in any way that can happen."""
        if joint := self.reading.joint:
            return joint.small and self.verdict != "hidden" and not (self.is_finding and joint.finding == "shown")
        return self.verdict == "inactive"

    @property
    def is_finding(self) -> bool:
        return self.verdict in ("hidden", "heterogeneous") or self.only_extrapolated

    @property
    def observed_groups(self) -> list[Subgroup]:
        """Those that are drawn and have real outcomes, if there are two to compare."""
        groups = [self.subgroups[at] for at in self.reading.drawn if self.subgroups[at].observed]
        return groups if groups[1:] else []

    @property
    def has_groups(self) -> bool:
        return len(self.subgroups) > 1

    @property
    def disagrees(self) -> bool:
        """Whether rows differ enough for the report to say who, and whether that is real."""
        return self.is_finding or bool(self.drivers)


@dataclass(frozen=True)
class Dependence:
    feature: str
    strength: Share
    """From 0 to 1, like a correlation."""


@dataclass(frozen=True)
class Feature:
    name: str
    page: Annotated[str, Field(pattern=rf"^features/(small|{_STEM})\.html$")]
    kind: Kind
    one_hot: bool
    """It stands for several 0/1 columns, which `skipped` lists, and its grid holds their levels."""
    grid: Annotated[list[Value], Field(min_length=2)]
    mass: list[Share]
    """The share of rows nearest each grid point."""
    rare_levels: Count
    """How many levels are left out because they have too few rows to be named."""
    more_levels: Count
    """How many others are left out because the grid is full."""
    extrapolated: Share
    """The share of all curves that is far from any real row."""
    dependent: list[Dependence]
    effects: list[Effect]
    withheld: str | None = None
    """Why its values are not published. The grid and conditions then hold numbered levels, or percentiles."""
    guessed: bool = False
    """Enough of its curves is far from real rows to say so."""
    rare_blanks: bool = False
    """So few rows are blank that rules in words do not say which side they are on."""
    apart: list[Number] = field(default_factory=list)
    """The grid's numbers that are drawn and told apart from the others."""
    codes: list[Number] = field(default_factory=list)
    """Those of them that are no quantity."""
    tied: list[Count] = field(default_factory=list)
    """The grid positions that only repeat a relative's level, and so are not compared with."""
    anchor: Annotated[str, Field(pattern=f"^({_STEM})?$")] = ""
    """On a page that it shares, what its own page would be called."""

    @property
    def stem(self) -> str:
        """Its column's position and name, as they stand in the names of files."""
        return self.anchor or self.page.removeprefix("features/").removesuffix(".html")

    @property
    def small(self) -> bool:
        return all(effect.verdict == "inactive" and effect.small for effect in self.effects)

    @property
    def lead(self) -> Effect:
        """The effect that stands for the feature: a finding in any output comes first."""
        return min(self.effects, key=urgency)

    @property
    def line(self) -> list[int]:
        """The positions on the grid of the values that are neither blank nor apart."""
        return [at for at, value in enumerate(self.grid) if value is not None and value not in self.apart]

    def places(self, grid: list[Value] | None = None) -> list[float | None]:
        """Where grid values lie on a number line, dates in days. Levels lie at 0, 1, 2 and so on."""
        grid = self.grid if grid is None else grid
        if self.kind not in NUMBER_LINE:
            return [*range(len(grid))]
        return [(datetime.fromisoformat(at) - EPOCH) / timedelta(days=1) if isinstance(at, str) else at for at in grid]


Found: TypeAlias = tuple[Feature, Effect]


@dataclass(frozen=True)
class Family:
    """Features that move together in real rows. Most often it is one alone."""

    name: str
    """That in the config, or else that of its first member in the table."""
    features: Annotated[list[str], Field(min_length=1)]
    """The first stands for all."""
    accuracy_share: Share | None = None
    """Its part of the loss that shuffling each family adds. None without labels."""
    asked: bool = False
    """So much rests on it that someone should say whether it is known at the time of prediction."""
    suffices: bool = False
    """It also predicts almost perfectly by itself."""

    @property
    def title(self) -> str:
        return self.features[0] if self.name in self.features else self.name


@dataclass(frozen=True)
class Additivity:
    """How far the sum of the average curves stands for the whole model, in one output."""

    output: str
    share: Share
    """Of the variance of the predictions."""
    on_link: bool
    """The curves were added on the scale of the model's link, and not on that shown."""
    evidence: Estimate | None = None
    """The relative rise in squared error on labelled rows when that sum takes the model's place."""
    outcomes: Outcomes | None = None


@dataclass(frozen=True)
class Skipped:
    name: str
    reason: str
    may_matter: bool = False
    """It can move predictions, so the report does not show all that the model does."""


@dataclass(frozen=True)
class Pair:
    """Two-way PD, for the reported output in which the two features interact most."""

    features: Annotated[list[str], Field(min_length=2, max_length=2)]
    output: str
    grids: Annotated[list[list[Value]], Field(min_length=2, max_length=2)]
    pd: list[list[Number]]
    """By first feature, then second."""
    empty: list[list[bool]]
    h: Size
    """Friedman's H, unnormalised: in the output's units."""
    rows: Count
    requested: bool
    interacts: bool = False
    """Enough to show in its figure."""
    corners: list[Count] = field(default_factory=list)
    """Two positions on each grid that show it best, among the cells that rows have."""


def urgency(effect: Effect) -> tuple[int, float]:
    """A sort key: hidden effects, then other findings, then the rest, each by how far it moves rows."""
    rank = {"hidden": 0, "heterogeneous": 1}.get(effect.verdict, 2 if effect.is_finding else 3)
    return rank, -effect.movement
