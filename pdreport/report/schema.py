"""The results of an analysis, and their form as `report.json`. All of it is fit to publish.

Curves and changes are in the output's own units, probabilities from 0 to 1. A "size" is a root mean square
in standard deviations of the prediction. A share runs from 0 to 1 and is weighted if the rows are.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, fields, is_dataclass
from functools import cache, cached_property
from html import escape
from typing import Annotated, Any, Literal, get_type_hints

from pydantic import ConfigDict, Field, with_config

from pdreport.report.conclusions import Alarm, Mention, Overview
from pdreport.report.effects import Additivity, Effect, Family, Feature, Pair, Skipped, urgency
from pdreport.report.measures import Check, Evaluation, Gap
from pdreport.report.texts import Approval, SignOff, Texts
from pdreport.report.values import CHANCES, Count, ModelTask, Number, Share

FORMAT_VERSION = 2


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
    def mark(self) -> str | None:
        """What tells its file, and the part of it that was meant, from any other."""
        return self.sha256 and self.sha256 + "".join((self.file or "").partition(":")[1:])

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
    classes_withheld: bool = False
    """The outputs are numbered, and not named."""
    digests: dict[str, str] = field(default_factory=dict)
    """A hash of each published feature's values, whatever their order."""


@dataclass(frozen=True)
class OtherFits:
    given: Count
    """How many came from files."""
    refits: Count
    refit_rows: Count
    """How many of the labelled rows each refit was trained on."""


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
    themes: list[Any] = field(default_factory=list)
    """Only a report of format 1 has any. They are kept as they were stored, and not shown."""
    additivity: list[Additivity] = field(default_factory=list)
    """Empty unless every feature has curves for all analysed rows."""
    other_fits: OtherFits | None = None
    gaps: list[Gap] = field(default_factory=list)
    extra_rows: list[Count] = field(default_factory=list)
    """Further rows of small `--group-by` groups. They count only in those groups' own curves."""
    alarms: list[Alarm] = field(default_factory=list)
    """All that the overview warns of, the gravest first."""
    overview: Overview = field(default_factory=Overview)
    other_outputs: Count = 0
    """How many classes or outputs `--class` leaves out. No gate on hidden effects passes with any."""

    families: list[Family] = field(default_factory=list)
    """Strongest first. Every feature is in one."""

    @cached_property
    def family_of(self) -> dict[str, Family]:
        return {name: family for family in self.families for name in family.features}

    @property
    def question(self) -> Family | None:
        """The family of which nobody has said yet whether it is known at the time of prediction."""
        known = {name for name, label in self.texts.labels.items() if label.known}
        return next((one for one in self.families if one.asked and known.isdisjoint([one.name, one.features[0]])), None)

    @cached_property
    def by_name(self) -> dict[str, Feature]:
        return {feature.name: feature for feature in self.features}

    @property
    def ranked(self) -> list[Feature]:
        """Features by how far they move rows, in the output that they move most."""
        return sorted(self.features, key=lambda one: -round(max(e.movement * self.scale(e) for e in one.effects), 9))

    def scale(self, effect: Effect) -> float:
        """What makes its sizes comparable with other outputs'. Classes are read in points, however rare one is."""
        return self.output(effect.output).sd if self.model.task == "multiclass" else 1.0

    @property
    def findings(self) -> list[tuple[Feature, Effect]]:
        """Every effect that has an id, the most urgent first."""
        return sorted((pair for pair in self.effects() if pair[1].id), key=lambda p: urgency(p[1]))

    @property
    def hidden(self) -> list[tuple[Feature, Effect]]:
        return [pair for pair in self.findings if pair[1].verdict == "hidden"]

    @property
    def unreviewed(self) -> list[tuple[Feature, Effect]]:
        """The hidden effects that no sign-off covers."""
        return [pair for pair in self.hidden if pair[1].id not in self.texts.reviewed]

    def sign_offs(self, feature: Feature, effect: Effect) -> list[SignOff]:
        """Those that cover an effect or, if none does, those that have lapsed."""
        given = [one for one in self.texts.sign_offs.values() if one.about == Mention(feature.name, effect.output)]
        return [one for one in given if one.lapsed is None] or given

    @property
    def approvals(self) -> list[Approval]:
        """Those of this very model."""
        return [one for one in self.texts.approvals if one.model == self.model.mark]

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

    def mentioned(self, mentions: list[Mention]) -> list[tuple[Feature, Effect]]:
        return [(self.by_name[one.feature], self.effect(one.feature, one.output)) for one in mentions]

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


def _plain(item: Any, real: bool = False) -> Any:
    """A `real` number is written as one, also where the arithmetic happened to give a whole number."""
    if isinstance(item, list | tuple):
        return [*item] if {*map(type, item)} <= {float, str} else [_plain(part, real) for part in item]
    if isinstance(item, dict):
        return {key: _plain(part) for key, part in item.items()}
    if is_dataclass(item):
        return {name: _plain(getattr(item, name), real) for name, real in _reals(item.__class__).items()}
    return item + 0.0 if real and item is not None else item


@cache
def _reals(kind: type) -> dict[str, bool]:
    """Whether each field holds real numbers."""
    reals = float, float | None, list[float], list[float] | None, list[list[float]]
    return {name: hint in reals for name, hint in get_type_hints(kind).items()}
