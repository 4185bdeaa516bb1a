"""What people wrote in the config: names, the card, and sign-offs."""

from dataclasses import dataclass, field
from typing import Annotated, Literal

from pydantic import Field

from pdreport.report.effects import Influence
from pdreport.report.values import Condition, Difference, Number, Share, Size, Value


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
    curve: list[Number]
    """On the claim's grid."""


@dataclass(frozen=True)
class Claim:
    """What a finding says, in a form that can be held against a later report."""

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
