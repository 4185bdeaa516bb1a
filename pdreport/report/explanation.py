"""Why one row gets its prediction. It holds that row's values, so it is never part of a report."""

from dataclasses import dataclass

from pdreport.report.schema import Report
from pdreport.report.values import Value


@dataclass(frozen=True)
class WhatIf:
    """A feature's curves, with its family following, on its grid. That holds the row's own value too."""

    feature: str
    own: list[float]
    average: list[float]
    at: int
    unlike: int | None
    """Where the row's change is furthest from the average one, if the two plainly differ."""


@dataclass(frozen=True)
class Crossing:
    """The smallest change of one family that gives another decision."""

    feature: str
    value: Value
    prediction: float


@dataclass(frozen=True, repr=False)
class Explanation:
    """Why one row gets its prediction, and what would change it."""

    prediction: float
    baseline: float
    """The mean prediction for the table."""
    contributions: dict[str, float]
    """By family, the largest first. They add up to the prediction less the baseline."""
    output: str
    usual: tuple[float, float]
    """Nine of the table's rows in ten have a prediction between these."""
    row: int | None
    """Its position in the table. None for a case."""
    values: dict[str, Value]
    """By feature, but for those that are withheld."""
    what_ifs: list[WhatIf]
    selected: bool | None
    """Whether the model decides for the output. None if it decides nothing."""
    crossing: Crossing | None
    unusual: list[str]
    """The features in which it is unlike the table's other rows."""
    about: Report
    """The model, the table, and the features and families without any effects."""

    def __repr__(self) -> str:
        parts = (f"{part:+.4g} {name}" for name, part in self.contributions.items())
        return "\n".join([f"{self.prediction:.4g} against a mean of {self.baseline:.4g}", *parts])
