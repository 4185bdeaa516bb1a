"""The results of an analysis, and their form as `report.json`. All of it is fit to publish.

Curves and changes are in the output's own units, probabilities from 0 to 1. A "size" is a root mean square
in standard deviations of the prediction. A share runs from 0 to 1 and is weighted if the rows are.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, fields, is_dataclass
from datetime import datetime, timedelta
from functools import cached_property
from html import escape
from typing import Annotated, Any, Literal, TypeAlias

from pydantic import ConfigDict, Field, with_config

FORMAT_VERSION = 1
POOLED = "(other levels)"
EPOCH = datetime(1970, 1, 1)

Value: TypeAlias = str | Annotated[int, Field(gt=-(2**64), lt=2**64)] | float | bool | None
"""One value of a feature. None is "missing", and a date is ISO text."""
Kind: TypeAlias = Literal["numeric", "integer", "date", "boolean", "categorical", "ordered"]
ModelTask: TypeAlias = Literal["regression", "binary", "multiclass", "multilabel", "score"]
Verdict: TypeAlias = Literal["hidden", "heterogeneous", "uniform", "erratic", "inactive"]
Outcomes: TypeAlias = Literal["confirm", "contradict", "unclear"]
Place: TypeAlias = Literal["high", "low", "middle", "ends", "missing"] | list[Value]
"""A part of a feature's range, or some of its levels."""
Difference: TypeAlias = Literal["reversed", "larger", "smaller", "other rows", "other shape"]
Rule: TypeAlias = Literal["never-falls", "never-rises", "no-effect"]
GroupRule: TypeAlias = Literal["ratio-at-least", "gap-at-most"]
Measure: TypeAlias = Literal["mean_prediction", "selection_rate", "true_positive_rate", "false_positive_rate"]

MetricKey: TypeAlias = Literal[
    "r2",
    "rmse",
    "mae",
    "mean_error",
    "roc_auc",
    "log_loss",
    "brier_score",
    "accuracy",
    "precision",
    "recall",
    "pinball_loss",
    "coverage",
    "concordance",
    "ndcg",
    "selection_rate",
    "false_positive_rate",
    "deviance",
    "deviance_explained",
]

# The limits of these are checked when a stored report is read. They leave room for rounding.
Number: TypeAlias = Annotated[float, Field(ge=-1e150, le=1e150)]
Size: TypeAlias = Annotated[float, Field(ge=0, le=1e150)]
Share: TypeAlias = Annotated[float, Field(ge=-1e-6, le=1 + 1e-6)]
Count: TypeAlias = Annotated[int, Field(ge=0, lt=2**63)]

CHANCES: tuple[ModelTask, ...] = ("binary", "multiclass", "multilabel")
"""The tasks whose outputs are probabilities."""
NUMBER_LINE: tuple[Kind, ...] = ("numeric", "integer", "date")
"""The kinds whose values have distances between them. The others are sets of levels."""


@dataclass(frozen=True)
class Estimate:
    """A figure with its 95% interval."""

    value: Number
    low: Number
    high: Number


@dataclass(frozen=True)
class Condition:
    feature: str
    op: Literal["<=", ">", "in", "not in"]
    value: Value | list[Value]
    missing: bool
    """Whether blanks match."""
    edge: Value = None
    """For a cut, a rounder number that parts the same rows: those up to `value` are those under it."""


@dataclass(frozen=True)
class Trait:
    """How some rows differ from the rest on one feature."""

    feature: str
    statistic: Literal["median", "share"]
    level: Value
    """For a share, what it is the share of."""
    inside: Value
    outside: Value


@dataclass(frozen=True)
class Metric:
    key: MetricKey
    name: str
    estimate: Estimate
    output: str | None = None
    """Set only where a model has several targets."""
    sure: bool = True
    """False where the rows are too few for the interval to hold. Pages then leave it out."""


@dataclass(frozen=True)
class Band:
    """Some labelled rows: what happened in them, and what the model predicts. With an exposure, both are rates."""

    conditions: list[Condition]
    rows: Count
    observed: Estimate
    predicted: Number
    off: bool
    """The two differ by more than chance, allowing for how many bands were tried."""
    output: str
    at: Number | None = None
    """On a number line, the rows' mean place within the grid, dates in days."""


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


@dataclass(frozen=True)
class Fits:
    """An effect in the other fits of the model."""

    holds: Count
    """In how many it keeps its direction and at least half of its size."""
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


@dataclass(frozen=True)
class Influence:
    """One feature that sets how rows react to another."""

    feature: str
    share: Share
    """Of the disagreement, beyond what the features before it account for."""
    higher: Place | None
    """Where the change over the contrast is higher. None if it has no one direction."""
    lower: Place | None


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

    @property
    def others_lack_it(self) -> bool:
        return self.fits is not None and 2 * self.fits.holds < self.fits.of

    @property
    def is_accident(self) -> bool:
        """Not if held-out outcomes bear it out: then the other fits failed to learn it, as on fewer rows they may."""
        return self.others_lack_it and not (self.outcomes == "confirm" and self.verdict not in ("uniform", "inactive"))

    @property
    def is_finding(self) -> bool:
        return self.verdict in ("hidden", "heterogeneous") or self.only_extrapolated

    @property
    def has_groups(self) -> bool:
        return len(self.subgroups) > 1

    @property
    def disagrees(self) -> bool:
        """Whether rows differ enough for the report to say who, and whether that is real."""
        return self.is_finding or self.verdict == "erratic" or bool(self.drivers)


@dataclass(frozen=True)
class Dependence:
    feature: str
    strength: Share
    """From 0 to 1, like a correlation."""


@dataclass(frozen=True)
class Feature:
    name: str
    page: Annotated[str, Field(pattern=r"^features/[0-9]{3,9}(-[a-z0-9-]{1,40})?\.html$")]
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

    @property
    def lead(self) -> Effect:
        """The effect that stands for the feature: a finding in any output comes first."""
        return min(self.effects, key=urgency)

    def places(self, grid: list[Value] | None = None) -> list[float | None]:
        """Where grid values lie on a number line, dates in days. Levels lie at 0, 1, 2 and so on."""
        grid = self.grid if grid is None else grid
        if self.kind not in NUMBER_LINE:
            return [*range(len(grid))]
        return [(datetime.fromisoformat(at) - EPOCH) / timedelta(days=1) if isinstance(at, str) else at for at in grid]


@dataclass(frozen=True)
class Sides:
    """A feature's mean change over its contrast, on the two sides of a theme's split."""

    feature: str
    inside: Number
    outside: Number


@dataclass(frozen=True)
class Theme:
    """Findings that share a split. Hidden ones go opposite ways across it, and others are larger inside."""

    output: str
    hidden: bool
    conditions: Annotated[list[Condition], Field(min_length=1)]
    share: Share
    members: Annotated[list[Sides], Field(min_length=2)]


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
    """All labelled rows, for each output. It is `off` only by an amount that matters."""
    weak_spots: list[Band] = field(default_factory=list)
    """The worst first."""
    outliers: list[Outliers] = field(default_factory=list)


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


@dataclass(frozen=True)
class Breakers:
    """A part of the table in which an expectation often breaks."""

    conditions: list[Condition]
    share: Share
    broken: Share


@dataclass(frozen=True)
class Check:
    """An expectation, tried on the ICE curve of every analysed row, or on the groups of a column."""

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
    """Over those, the mean curve of the rows that break the rule, or of all rows if those are too few to publish."""
    stretch: list[Value] = field(default_factory=list)
    """The two values between which it typically breaks. None stands for a blank, or a level too rare to name."""

    @property
    def holds(self) -> bool:
        rule, bound = self.expectation.rule, self.expectation.bound
        if self.expectation.measure is None:
            return self.share <= self.expectation.allow
        return self.value is not None and (self.value >= bound if rule == "ratio-at-least" else self.value <= bound)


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


@dataclass(frozen=True)
class Output:
    name: str
    mean: Number
    sd: Annotated[float, Field(ge=1e-150, le=1e150)]


@dataclass(frozen=True)
class Model:
    name: str
    wrappers: list[str]
    library: str | None
    parameters: dict[str, str]
    task: ModelTask
    link: str
    method: str
    file: str | None
    sha256: str | None
    chain: list[str] = field(default_factory=list)
    """All that lies between the table and the prediction, in order. Empty if that is the model alone."""
    quantiles: list[Share] = field(default_factory=list)
    """The quantile of the target that each output is, where it is not the mean."""
    power: Number | None = None
    """The Tweedie power of its loss: 1 for counts, and 2 for Gamma."""
    decides: Literal["usual", "own", "given"] = "usual"
    """How a classifier selects rows: by the likeliest class, by a rule of its own, or by `--threshold`."""
    threshold: Number | None = None
    """For the last two, the prediction from which a row is selected, if there is one."""

    @property
    def gives_probability(self) -> bool:
        return self.task in CHANCES


@dataclass(frozen=True)
class Data:
    file: str | None
    sha256: str | None
    fingerprint: str
    """A hash of the model's input columns: equal for equal tables, however they were saved."""
    rows: Count
    target: str | None
    weights: str | None
    ignored: list[str]
    notes: list[str]
    cautions: list[str] = field(default_factory=list)
    """The notes that nobody should miss."""
    mismatch: str | None = None
    """How the table differs from the one that trained the model, where the user allowed that."""
    exposure: str | None = None
    """The column per unit of which the model predicts."""


@dataclass(frozen=True)
class OtherFits:
    given: Count
    """How many came from files."""
    refits: Count
    refit_rows: Count
    """How many of the labelled rows each refit was trained on."""


@dataclass(frozen=True)
class Label:
    """How a feature, or the target, is shown."""

    name: str | None = None
    unit: str | None = None
    description: str | None = None
    levels: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Reaction:
    conditions: list[Condition]
    share: Share
    change: Number


@dataclass(frozen=True)
class Claim:
    """What a finding says, in a form that can be held against a later report."""

    feature: str
    output: str
    ends: Annotated[list[Value], Field(min_length=2, max_length=2)]
    groups: Annotated[list[Reaction], Field(min_length=1)]
    """Each with its change between the ends."""
    by_rule: bool
    """The groups tell most of it. Otherwise the drivers do."""
    influences: list[Influence]
    rise: Share
    size: Size
    """That of the rows' curves, in the output's units."""


@dataclass(frozen=True)
class SignOff:
    note: str
    by: str = ""
    date: str = ""
    approved: list[str] = field(default_factory=list)
    """The finding's sentence and its groups, as they were read."""
    claim: Claim | None = None
    """None for a bare note, which does not say what it approves."""
    lapsed: Difference | Literal["bare"] | None = None
    """Why it does not cover the finding that it stands beside."""


@dataclass(frozen=True)
class Texts:
    """What people wrote in the config file."""

    title: str | None = None
    card: dict[str, str] = field(default_factory=dict)
    labels: dict[str, Label] = field(default_factory=dict)
    reviewed: dict[str, str] = field(default_factory=dict)
    """In a report, the notes of the findings that are signed off, by id. In a config, its bare notes."""
    sign_offs: dict[str, SignOff] = field(default_factory=dict)
    """By finding id, whether or not they still hold."""


@with_config(ConfigDict(allow_inf_nan=False))
@dataclass(frozen=True, repr=False)
class Report:
    """All that an analysis found. `to_dict` gives it as `report.json` holds it."""

    model: Model
    data: Data
    outputs: Annotated[list[Output], Field(min_length=1)]
    features: Annotated[list[Feature], Field(min_length=1)]
    skipped: list[Skipped]
    pairs: list[Pair]
    checks: list[Check]
    evaluation: Evaluation | None
    engine: str
    options: dict[str, Any]
    versions: dict[str, str]
    texts: Texts
    rows: list[Count]
    """0-based positions of the data rows analysed."""
    themes: list[Theme] = field(default_factory=list)
    additivity: list[Additivity] = field(default_factory=list)
    """Empty unless every feature has curves for all analysed rows."""
    other_fits: OtherFits | None = None
    gaps: list[Gap] = field(default_factory=list)
    extra_rows: list[Count] = field(default_factory=list)
    """Further rows of small `--group-by` groups. They count only in those groups' own curves."""

    @cached_property
    def by_name(self) -> dict[str, Feature]:
        return {feature.name: feature for feature in self.features}

    @property
    def ranked(self) -> list[Feature]:
        """Features by how far they move rows, in the output that they move most."""
        return sorted(self.features, key=lambda feature: -round(max(e.movement for e in feature.effects), 9))

    @property
    def findings(self) -> list[tuple[Feature, Effect]]:
        """Every effect that has an id, the most urgent first."""
        return sorted((pair for pair in self.effects() if pair[1].is_finding), key=lambda p: urgency(p[1]))

    @property
    def unreviewed(self) -> list[tuple[Feature, Effect]]:
        """The hidden effects that no sign-off covers."""
        return [(f, e) for f, e in self.findings if e.verdict == "hidden" and e.id not in self.texts.reviewed]

    @property
    def unexamined(self) -> list[str]:
        """The inputs that can move predictions and have no curves. No gate on hidden effects passes with any."""
        return [skip.name for skip in self.skipped if skip.may_matter]

    @property
    def live(self) -> Any:
        """What `plot` can still ask of the model, if this is the very report that an analysis returned."""
        return vars(self).get("_live")

    def keep_live(self, live: Any) -> None:
        vars(self)["_live"] = live

    def __getstate__(self) -> dict[str, Any]:
        """A copy, or a pickle, holds neither the model nor the table."""
        return {one.name: getattr(self, one.name) for one in fields(self)}

    def effects(self) -> Iterator[tuple[Feature, Effect]]:
        return ((feature, effect) for feature in self.features for effect in feature.effects)

    def effect(self, feature: str, output: str) -> Effect:
        return next(effect for effect in self.by_name[feature].effects if effect.output == output)

    def output(self, name: str) -> Output:
        return next(output for output in self.outputs if output.name == name)

    def to_dict(self) -> dict[str, Any]:
        """The content of `report.json`."""
        return {"format_version": FORMAT_VERSION, **_plain(self)}

    def __repr__(self) -> str:
        return "\n".join([self._headline(), *(f"- {effect.sentence}" for _, effect in self.findings)])

    def _repr_html_(self) -> str:
        items = "".join(f"<li><b>{e.verdict}</b>: {escape(e.sentence)}</li>" for _, e in self.findings)
        # The classes stop notebooks from reading a pair of dollar signs as mathematics.
        body = f"<p><b>{escape(self._headline())}</b></p><ul>{items}</ul>"
        return f'<div class="tex2jax_ignore mathjax_ignore">{body}</div>'

    def _headline(self) -> str:
        hidden = sum(feature.lead.verdict == "hidden" for feature in self.features)
        return f"{self.model.name} on {len(self.rows):,} rows: {hidden} of {len(self.features)} features hidden"


def urgency(effect: Effect) -> tuple[int, float]:
    """A sort key: hidden effects, then other findings, then the rest, each by how far it moves rows."""
    rank = {"hidden": 0, "heterogeneous": 1}.get(effect.verdict, 2 if effect.is_finding else 3)
    return rank, -effect.movement


def _plain(item: Any) -> Any:
    if isinstance(item, list):
        return [part if isinstance(part, float) else _plain(part) for part in item]
    if isinstance(item, dict):
        return {key: _plain(part) for key, part in item.items()}
    if is_dataclass(item):
        return {f.name: _plain(getattr(item, f.name)) for f in fields(item)}
    return item
