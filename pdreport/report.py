"""The results of an analysis, and their form as `report.json`. All of it is fit to publish.

Curves and changes are in the output's own units, probabilities from 0 to 1. A "size" is a root mean square
in standard deviations of the prediction. A share runs from 0 to 1 and is weighted if the rows are.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, fields, is_dataclass
from datetime import datetime, timedelta
from functools import cache, cached_property
from html import escape
from types import NoneType, UnionType
from typing import Any, Literal, TypeAlias, Union, get_args, get_origin, get_type_hints

FORMAT_VERSION = 1
EPOCH = datetime(1970, 1, 1)

Value: TypeAlias = str | int | float | bool | None
"""One value of a feature. None is "missing", and a date is ISO text."""
Kind: TypeAlias = Literal["numeric", "integer", "date", "boolean", "categorical", "ordered"]
Verdict: TypeAlias = Literal["hidden", "heterogeneous", "uniform", "erratic", "inactive"]
Rule: TypeAlias = Literal["never-falls", "never-rises", "no-effect"]

NUMBER_LINE: tuple[Kind, ...] = ("numeric", "integer", "date")
"""The kinds whose values have distances between them. The others are sets of levels."""


@dataclass(frozen=True)
class Estimate:
    """A figure with its 95% interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Condition:
    feature: str
    op: Literal["<=", ">", "in", "not in"]
    value: Value | list[Value]
    missing: bool
    """Whether blanks match."""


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
    key: str
    name: str
    estimate: Estimate
    output: str | None = None
    """Set only where a model has several targets."""


@dataclass(frozen=True)
class Subgroup:
    conditions: list[Condition]
    rows: int
    share: float
    curve: list[float]
    """The mean of its rows' ICE curves."""
    change: Estimate
    """Its rows' mean change over the effect's contrast."""
    traits: list[Trait]
    metrics: list[Metric] = field(default_factory=list)


@dataclass(frozen=True)
class Sample:
    """The ICE curves that are drawn: rounded, in no row order, with no other fact about their rows."""

    ice: list[list[float]]
    subgroup: list[int]
    far: list[str]
    """For each curve, a 1 at each grid point that is far from any real row, else a 0."""


@dataclass(frozen=True)
class Effect:
    """What one feature does to one output."""

    output: str
    verdict: Verdict
    pd: list[float]
    pd_margin: list[float]
    """Half the width of the 95% band for the shape of PD."""
    average: float
    """The size of PD about its mean."""
    disagreement: float
    """The size of the rows' departures from PD."""
    movement: float
    """The size of the rows' curves about their own means. Features rank by it."""
    contrast: list[int]
    """The two grid positions, from and to, that the sentence compares."""
    change: Estimate
    change_range: list[float]
    """The 5th and 95th percentiles of the rows' changes over the contrast."""
    subgroups: list[Subgroup]
    """Disjoint and covering all rows: one group with no conditions where none differ."""
    explained: float
    """The share of the disagreement that the subgroups explain."""
    drivers: list[str]
    """The features on which the subgroups mainly rest."""
    fans_out: bool
    """The curves differ only as the model's link makes them."""
    only_extrapolated: bool
    """The subgroups disagree only far from real rows, so the verdict leaves that out."""
    sample: Sample
    stands_in_for: str | None = None
    """A feature that goes closely with this one and has the same groups, larger. The finding is then that one's."""
    ale: list[float | None] | None = None
    ale_disagrees: bool = False
    evidence: Estimate | None = None
    """The relative rise in squared error on labelled rows when the group-specific part is taken out."""
    id: str | None = None
    """The finding's name for sign-off, where there are subgroups."""
    sentence: str = ""

    @property
    def is_finding(self) -> bool:
        return len(self.subgroups) > 1


@dataclass(frozen=True)
class Dependence:
    feature: str
    strength: float
    """From 0 to 1, like a correlation."""


@dataclass(frozen=True)
class Feature:
    name: str
    page: str
    kind: Kind
    one_hot: bool
    """It stands for several 0/1 columns, which `skipped` lists, and its grid holds their levels."""
    grid: list[Value]
    mass: list[float]
    """The share of rows nearest each grid point."""
    rare_levels: int
    """How many levels are left out because they have too few rows to be named."""
    more_levels: int
    """How many others are left out because the grid is full."""
    extrapolated: float
    """The share of all curves that is far from any real row."""
    dependent: list[Dependence]
    effects: list[Effect]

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
class Skipped:
    name: str
    reason: str


@dataclass(frozen=True)
class Pair:
    """Two-way PD, for the reported output in which the two features interact most."""

    features: list[str]
    output: str
    grids: list[list[Value]]
    pd: list[list[float]]
    """By first feature, then second."""
    empty: list[list[bool]]
    h: float
    """Friedman's H, unnormalised: in the output's units."""
    rows: int
    requested: bool


@dataclass(frozen=True)
class Slice:
    """The rows with one level of a `--group-by` column."""

    column: str
    level: str
    rows: int
    metrics: list[Metric]


@dataclass(frozen=True)
class Calibration:
    """Labelled rows in bins of about equal size, by predicted value."""

    output: str
    predicted: list[float]
    observed: list[Estimate]


@dataclass(frozen=True)
class Evaluation:
    rows: int
    held_out: bool
    """The user has declared that the model was not trained on these rows."""
    worse_than_constant: bool
    metrics: list[Metric]
    calibration: list[Calibration]
    slices: list[Slice]


@dataclass(frozen=True)
class Expectation:
    feature: str
    rule: Rule
    output: str | None = None
    tolerance: float = 0.0
    """A move up to this large, in the output's units, does not break the rule."""
    allow: float = 0.0
    """The share of rows that may break it."""


@dataclass(frozen=True)
class Breakers:
    """A part of the table in which an expectation often breaks."""

    conditions: list[Condition]
    share: float
    broken: float


@dataclass(frozen=True)
class Check:
    """An expectation, tried on the ICE curve of every analysed row."""

    expectation: Expectation
    output: str
    rows: int
    share: float
    worst: float
    where: list[Breakers]
    traits: list[Trait]

    @property
    def holds(self) -> bool:
        return self.share <= self.expectation.allow


@dataclass(frozen=True)
class Output:
    name: str
    mean: float
    sd: float


@dataclass(frozen=True)
class Model:
    name: str
    wrappers: list[str]
    library: str | None
    parameters: dict[str, str]
    task: str
    link: str
    method: str
    file: str | None
    sha256: str | None

    @property
    def gives_probability(self) -> bool:
        return self.task in ("binary", "multiclass", "multilabel")


@dataclass(frozen=True)
class Data:
    file: str | None
    sha256: str | None
    fingerprint: str
    """A hash of the model's input columns: equal for equal tables, however they were saved."""
    rows: int
    target: str | None
    weights: str | None
    ignored: list[str]
    notes: list[str]


@dataclass(frozen=True)
class Label:
    """How a feature, or the target, is shown."""

    name: str | None = None
    unit: str | None = None
    description: str | None = None
    levels: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Texts:
    """What people wrote in the config file."""

    title: str | None = None
    card: dict[str, str] = field(default_factory=dict)
    labels: dict[str, Label] = field(default_factory=dict)
    reviewed: dict[str, str] = field(default_factory=dict)
    """Sign-off notes, by finding id."""


@dataclass(frozen=True, repr=False)
class Report:
    model: Model
    data: Data
    outputs: list[Output]
    features: list[Feature]
    skipped: list[Skipped]
    pairs: list[Pair]
    checks: list[Check]
    evaluation: Evaluation | None
    engine: str
    options: dict[str, Any]
    versions: dict[str, str]
    texts: Texts
    rows: list[int]
    """0-based positions of the data rows analysed."""

    @cached_property
    def by_name(self) -> dict[str, Feature]:
        return {feature.name: feature for feature in self.features}

    @property
    def ranked(self) -> list[Feature]:
        """Features by how far they move rows, in the output that they move most."""
        return sorted(self.features, key=lambda feature: -max(e.movement for e in feature.effects))

    @property
    def findings(self) -> list[tuple[Feature, Effect]]:
        """Every effect with subgroups, the most urgent first."""
        return sorted((pair for pair in self.effects() if pair[1].is_finding), key=lambda p: urgency(p[1]))

    @property
    def unreviewed(self) -> list[tuple[Feature, Effect]]:
        """The hidden effects that have no sign-off note."""
        return [(f, e) for f, e in self.findings if e.verdict == "hidden" and e.id not in self.texts.reviewed]

    def effects(self) -> Iterator[tuple[Feature, Effect]]:
        return ((feature, effect) for feature in self.features for effect in feature.effects)

    def output(self, name: str) -> Output:
        return next(output for output in self.outputs if output.name == name)

    def to_dict(self) -> dict[str, Any]:
        """The content of `report.json`."""
        return {"format_version": FORMAT_VERSION, **_plain(self)}

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "Report":
        """The inverse of `to_dict`."""
        report: Report = _typed(cls, stored)
        return report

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


_hints = cache(get_type_hints)


def _typed(hint: Any, stored: Any) -> Any:
    origin, args = get_origin(hint), get_args(hint)
    if isinstance(hint, type) and is_dataclass(hint):
        hints = _hints(hint)
        return hint(**{name: _typed(hints[name], part) for name, part in stored.items() if name in hints})
    if origin is list:
        return list(stored) if args[0] is float else [_typed(args[0], part) for part in stored]
    if origin is dict:
        return {key: _typed(args[1], part) for key, part in stored.items()}
    if origin in (UnionType, Union) and len(args) == 2 and args[1] is NoneType and stored is not None:
        return _typed(args[0], stored)
    return stored
