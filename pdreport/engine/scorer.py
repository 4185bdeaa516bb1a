"""The contract between the engine and each way of computing one estimator's curves."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from pdreport.arrays import Floats
from pdreport.engine.lineage import Sources
from pdreport.engine.tables import Table, Work, numbers, stack

DOUBLE_PRECISION = 1e-9
SINGLE_PRECISION = 2e-5
"""How far rounding alone may take a shortcut from a model, as a share of its largest prediction."""


class Scorer(ABC):
    """Computes curves from a table in the estimator's own columns. It may be sent to another machine.

    A shortcut gives a binary classifier's probabilities as one output, that of the second class.
    """

    name: str
    tolerance: float = DOUBLE_PRECISION
    uses_libraries = True
    """Whether it runs BLAS, OpenMP or joblib code, whose own threads must then be limited."""

    def pays_off(self, predictions: int) -> bool:
        """Whether a job of this size repays the cost of starting."""
        return True

    def prepare(self, table: Table) -> Table:
        """The table in the form that `__call__` takes. Runs once, on all rows and the grid together."""
        return numbers(table)

    def lineage(self, sources: Sources) -> Sources:
        """The sources of the columns that `prepare` returns."""
        return sources

    def task_size(self, points: int) -> tuple[int, int] | None:
        """The most rows and sweeps for one call, given the points of all sweeps.

        None means one sweep, and rows by measurement.
        """
        return 256, 16

    @abstractmethod
    def __call__(self, work: Work) -> Floats:
        """(outputs, points of all patches, rows)."""


Reader: TypeAlias = Callable[[Any, str], Scorer | None]
"""From a fitted estimator and the name of its method to a shortcut, or None if there is none."""


@dataclass(frozen=True)
class Stacked(Scorer):
    """Calls a model on every row at every point."""

    predict: Callable[[Table], Floats]
    """From a table to (rows, outputs)."""
    name: str = "stacked prediction"

    def prepare(self, table: Table) -> Table:
        return table

    def task_size(self, points: int) -> None:
        return None

    def __call__(self, work: Work) -> Floats:
        count = work.rows.shape[0]
        (patch,) = work.patches
        # A row's points are neighbours, which suits caches and branch prediction.
        rows, points = np.arange(count).repeat(len(patch)), np.tile(np.arange(len(patch)), count)
        return self.predict(stack(work, [rows], [points])).reshape(count, len(patch), -1).T
