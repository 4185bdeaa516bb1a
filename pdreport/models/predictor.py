"""The one checked way in which the rest of pdreport calls a model."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from pdreport.arrays import Floats
from pdreport.links import Link, Transform, chain
from pdreport.models.libraries import Forms
from pdreport.report.values import ModelTask
from pdreport.tables.frames import Matrix, bare_array


@dataclass(frozen=True)
class Predictor:
    """A model as a function from rows to (rows, outputs). It can be pickled whenever its model can."""

    model: Any
    method: str
    """The method that is called: "predict", "predict_proba", "decision_function", "__call__" and so on."""
    task: ModelTask
    """The outputs of "binary" (one), "multiclass" and "multilabel" are probabilities."""
    link: Link
    """The scale on which such a model adds effects up."""
    outputs: tuple[str, ...]
    """str(class label), or the target's name."""
    keep: tuple[int, ...]
    """For each output, its column in the method's result."""
    names: tuple[Any, ...] | None
    """The model's own labels for the columns of X, or None if it takes a bare array."""
    blanks: tuple[tuple[int, Any], ...] = ()
    """(column of X, value), where the model spells a missing value as something other than NaN."""
    constants: tuple[tuple[int, Any, float], ...] = ()
    """(position, label, value) of inputs that are not in X: an intercept, or a column that is never read."""
    labels: tuple[Any, ...] | None = None
    """If the method returns class labels: all of them. Each becomes a column of 0 and 1."""
    opposite: bool = False
    """The method gives one column, for the other of two classes."""
    steps: tuple[Any, ...] = ()
    """What runs before the model, though it is no part of it."""
    undo: Transform | None = None
    """From the method's numbers to the target's units."""
    scale: Link | None = None
    """The scale of the target that the model was trained on, if that is not the target's own."""
    label: int | None = None
    """If the one output is one of two classes, its position among them."""
    front: Callable[[pd.DataFrame], pd.DataFrame] | None = None
    """From the columns of X to the model's, if X has more."""
    forms: Forms = field(default_factory=Forms, compare=False, repr=False)

    def to_model(self, frame: pd.DataFrame) -> Any:
        """Rows with the columns and dtypes of `Problem.X`, as the first step takes them. They share no memory."""
        rows = self.front(frame) if self.front else frame.copy()
        if self.names is None:
            rows.columns = pd.RangeIndex(rows.shape[1])
        elif list(self.names) != rows.columns.tolist():
            rows.columns = list(self.names)
        for position, blank in self.blanks:
            column = rows.iloc[:, position]
            if column.hasnans and isinstance(blank, float) and column.dtype.kind == "f":
                rows.isetitem(position, column.fillna(blank))
            elif column.hasnans:
                cells = np.where(column.isna(), np.array(blank, dtype=object), column.astype(object))
                rows.isetitem(position, pd.Series(cells, index=rows.index, dtype=object))
        for position, label, value in self.constants:
            rows.insert(position, label, value, allow_duplicates=True)
        return bare_array(rows) if self.names is None else rows

    def call(self, frame: pd.DataFrame) -> Any:
        """The method's own result, leaving `frame` unchanged."""
        return getattr(self.model, self.method)(through(self.steps, self.to_model(frame)))

    def columns(self, result: Any) -> Floats:
        """All of the method's result as float64 (rows, columns)."""
        if self.labels is not None:
            given = np.asarray(result).reshape(len(result))
            return np.column_stack([given == label for label in self.labels]).astype(np.float64)
        if self.method == "predict_proba" and is_per_target(result):
            result = np.hstack(result)
        values = np.asarray(result, dtype=np.float64)
        return values.reshape(len(values), -1)

    def select(self, result: Any) -> Floats:
        """The method's result as float64 (rows, outputs)."""
        values = self.columns(result)[:, list(self.keep)]
        if self.opposite:
            return -values if self.task == "score" else 1 - values
        return self.undo(values) if self.undo else values

    def undoing(self, scale: Link) -> "Predictor":
        """For a model whose method gives the target on that scale."""
        undo = chain(self.undo, scale.to_prediction) if self.undo else scale.to_prediction
        return replace(
            self, undo=undo, link=self.link.then(scale), scale=self.scale.then(scale) if self.scale else scale
        )

    def __call__(self, frame: pd.DataFrame) -> Floats:
        """Predict, leaving `frame` unchanged. The model's exceptions, NaNs and infinities pass through."""
        return self.select(self.call(frame))


def through(steps: Iterable[Any], table: Matrix) -> Matrix:
    for step in steps:
        table = step.transform(table)
    return table


def is_per_target(result: Any) -> bool:
    """Whether a result is a list with one (rows, classes) array for each target."""
    return isinstance(result, list) and bool(result) and np.ndim(result[0]) == 2


@dataclass(frozen=True)
class Failure:
    """The model raised, or answered NaN or infinity, somewhere in one sweep."""

    reason: str
    """Fit to publish: it names the exception's class but not its text, which may quote data or paths."""
    detail: str
    """For the terminal only."""

    def warning(self, skipped: str) -> str:
        """What to tell the user about the feature or pair that this failure leaves out."""
        return f"Skipped {skipped}. {self.reason} {self.detail}".strip()


def attempt(compute: Callable[[Any], Floats], argument: Any) -> Floats | Failure:
    try:
        with np.errstate(all="ignore"):
            values = compute(argument)
    except Exception as error:
        name = type(error).__name__
        return Failure(f"The model raised {name} for some of the values tried.", f"{name}: {error}")
    if np.isfinite(values).all():
        return values
    found = "NaN" if np.isnan(values).any() else "infinity"
    return Failure("The model answered NaN or infinity for some of the values tried.", f"It answered {found}.")
