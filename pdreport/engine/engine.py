"""Curves for sweeps, by the quickest method that gives the model's own numbers."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import Self

import numpy as np
import pandas as pd

from pdreport.arrays import Floats
from pdreport.engine.sweep import Failure, Sweep
from pdreport.inputs.predictor import Predictor


class Engine:
    """Predicts for the rows of X with the columns of each sweep changed."""

    def __init__(
        self, predictor: Predictor, X: pd.DataFrame, *, cores: int, scheduler: str | None = None
    ) -> None:
        self._predictor = predictor
        self._X = X

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        return None

    @property
    def name(self) -> str:
        """What computed the curves so far."""
        return "stacked prediction"

    def curves(
        self, sweeps: Sequence[Sweep], advance: Callable[[float], None] = lambda _: None
    ) -> Iterator[Floats | Failure]:
        """For each sweep in turn, (outputs, rows, points)."""
        for sweep in sweeps:
            yield self._stacked(sweep)
            advance(1.0)

    def means(self, sweeps: Sequence[Sweep], weights: Floats | None = None) -> Iterator[Floats | Failure]:
        """For each sweep in turn, the weighted mean over rows: (outputs, points)."""
        for curves in self.curves(sweeps):
            yield curves if isinstance(curves, Failure) else np.average(curves, axis=1, weights=weights)

    def _stacked(self, sweep: Sweep) -> Floats | Failure:
        rows, points = len(self._X), len(sweep.values)
        parts = []
        for start in range(0, rows * points, 50_000):
            row, point = np.divmod(np.arange(start, min(start + 50_000, rows * points)), points)
            frame = self._X.take(row).reset_index(drop=True)
            for column in sweep.values:
                frame[column] = sweep.values[column].take(point).reset_index(drop=True)
            try:
                with warnings.catch_warnings(action="ignore"):
                    parts.append(self._predictor(frame))
            except Exception as error:
                return Failure(f"The model raised {type(error).__name__}.", str(error))
        curves = np.concatenate(parts).reshape(rows, points, -1).transpose(2, 0, 1)
        if not np.isfinite(curves).all():
            return Failure("The model answered NaN or infinity.", "")
        return curves
