"""The one checked way in which the rest of pdreport calls a model."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from pdreport.arrays import Floats

Task = Literal["regression", "binary", "multiclass", "multilabel", "score"]
Link = Literal["identity", "logit", "softmax", "log"]


@dataclass(frozen=True)
class Predictor:
    """A model as a function from rows to (rows, outputs). It can be pickled whenever its model can."""

    model: Any
    method: str
    """The method that is called: "predict", "predict_proba", "decision_function", "__call__" and so on."""
    task: Task
    """The outputs of "binary" (one), "multiclass" and "multilabel" are probabilities."""
    link: Link
    """The scale on which such a model adds effects up. "softmax" means that the outputs sum to 1."""
    outputs: tuple[str, ...]
    """str(class label), or the target's name."""
    keep: tuple[int, ...]
    """For each output, its column in the method's result."""
    names: tuple[Any, ...] | None
    """The model's own labels for the columns of X, or None if it takes a bare array."""

    def to_model(self, frame: pd.DataFrame) -> Any:
        """Rows with the columns and dtypes of `Problem.X`, as the method's argument."""
        return frame.to_numpy() if self.names is None else frame.set_axis(list(self.names), axis=1)

    def select(self, result: Any) -> Floats:
        """The method's result as float64 (rows, outputs)."""
        values = np.asarray(result, dtype=np.float64)
        return values.reshape(len(values), -1)[:, list(self.keep)]

    def __call__(self, frame: pd.DataFrame) -> Floats:
        """Predict, leaving `frame` unchanged. The model's exceptions, NaNs and infinities pass through."""
        return self.select(getattr(self.model, self.method)(self.to_model(frame.copy())))
