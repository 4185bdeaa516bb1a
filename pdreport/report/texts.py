"""What people wrote in the config: names, the card, and sign-offs."""

import hashlib
import json
from dataclasses import dataclass, field
from typing import Annotated

from pydantic import Field

from pdreport.report.conclusions import Mention
from pdreport.report.effects import Influence
from pdreport.report.values import Condition, Lapse, Number, Share, Size, Value


@dataclass(frozen=True)
class Label:
    """How a feature, or the target, is shown."""

    name: str | None = None
    unit: str | None = None
    description: str | None = None
    levels: dict[str, str] = field(default_factory=dict)
    known: bool = False
    """At the time of prediction."""


@dataclass(frozen=True)
class Reaction:
    conditions: list[Condition]
    share: Share
    change: Number
    curve: list[Number]
    """On the claim's grid."""


@dataclass(frozen=True)
class Claim:
    """What a finding says, in a form that can be measured on a later model. It is kept in the config alone."""

    feature: str
    output: str
    grid: list[Value]
    mass: list[Share]
    ends: Annotated[list[Value], Field(min_length=2, max_length=2)]
    groups: Annotated[list[Reaction], Field(min_length=1)]
    """Each with its change between the ends."""
    by_rule: bool
    """The groups tell most of it. Otherwise the drivers do."""
    influences: list[Influence]
    rise: Share
    size: Size
    """That of the rows' curves, in the output's units."""
    withheld: list[str] | None = None
    """The columns that it gives as numbered levels or percentiles. None in the first records, which do not say."""

    @property
    def columns(self) -> list[str]:
        named = (condition.feature for group in self.groups for condition in group.conditions)
        return [*dict.fromkeys([self.feature, *named, *(one.feature for one in self.influences)])]

    @property
    def digest(self) -> str:
        said = [self.feature, self.output, self.grid, self.size, [group.change for group in self.groups]]
        return hashlib.sha256(json.dumps(said).encode()).hexdigest()[:12]

    def __post_init__(self) -> None:
        if any(len(each) != len(self.grid) for each in (self.mass, *(group.curve for group in self.groups))):
            raise ValueError("its curves do not fit its grid")


@dataclass(frozen=True)
class SignOff:
    note: str
    by: str = ""
    date: str = ""
    approved: list[str] = field(default_factory=list)
    """The finding's sentence and its groups, as they were read."""
    claim: Claim | None = None
    """Set in a config, but for a bare note. New reports leave it out, since it may name values that they withhold."""
    lapsed: Lapse | None = None
    """Why it does not cover this model."""
    about: Mention | None = None
    """The effect that it stands beside, if the report has that."""
    digest: str = ""
    """Of its claim."""


@dataclass(frozen=True)
class Approval:
    """Of a model as a whole. Its note holds any conditions."""

    by: str
    date: str
    note: str
    model: str
    """The mark of the one model that it is for."""


@dataclass(frozen=True)
class Texts:
    """What people wrote in the config file."""

    title: str | None = None
    card: dict[str, str] = field(default_factory=dict)
    labels: dict[str, Label] = field(default_factory=dict)
    reviewed: dict[str, str] = field(default_factory=dict)
    """In a report, the notes of the findings that are signed off, by id. In a config, its bare notes."""
    sign_offs: dict[str, SignOff] = field(default_factory=dict)
    """By their names in the config, whether or not they still hold."""
    source: str | None = None
    """A hash that stands for the config file that all of these came from, if they came from one."""
    approvals: list[Approval] = field(default_factory=list)
