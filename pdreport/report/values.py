"""What all results are made of: checked numbers, estimates, and conditions on rows."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Literal, TypeAlias

from pydantic import BeforeValidator, Field

POOLED = "(other levels)"
EPOCH = datetime(1970, 1, 1)

Value: TypeAlias = str | Annotated[int, Field(gt=-(2**64), lt=2**64)] | float | bool | None
"""One value of a feature. None is "missing", and a date is ISO text."""
Kind: TypeAlias = Literal["numeric", "integer", "date", "boolean", "categorical", "ordered"]
ModelTask: TypeAlias = Literal["regression", "binary", "multiclass", "multilabel", "score"]
Verdict: TypeAlias = Annotated[
    Literal["hidden", "heterogeneous", "uniform", "inactive"],
    BeforeValidator(lambda verdict: "heterogeneous" if verdict == "erratic" else verdict),
]
"""Format 1 had a fifth, which is read as the second."""
Outcomes: TypeAlias = Literal["confirm", "contradict", "unclear"]
Place: TypeAlias = Literal["high", "low", "middle", "ends", "missing"] | list[Value]
"""A part of a feature's range, or some of its levels."""
Difference: TypeAlias = Literal["reversed", "larger", "smaller", "other rows", "other shape"]
Lapse: TypeAlias = Difference | Literal["driver", "gone", "untested", "bare"]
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
    """Its interval is wider than 95%, to allow for how many bands were tried."""
    predicted: Number
    off: bool
    """That interval leaves out the prediction."""
    output: str
    at: Number | None = None
    """On a number line, the rows' mean place within the grid, dates in days."""

    @property
    def error(self) -> Estimate:
        """What was observed less what was predicted."""
        return Estimate(*(end - self.predicted for end in (self.observed.value, self.observed.low, self.observed.high)))

    @property
    def too(self) -> Literal["high", "low"]:
        return "high" if self.predicted > self.observed.value else "low"
