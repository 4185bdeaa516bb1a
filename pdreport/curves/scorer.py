"""The contract between the engine and each shortcut."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from pdreport.arrays import Floats, Ints
from pdreport.curves.patches import Patch, Work
from pdreport.models.chain.trace import Strands
from pdreport.models.libraries.forms import DOUBLE_PRECISION
from pdreport.tables.frames import Matrix, numbers


class Scorer(ABC):
    """Computes one estimator's curves from a table in its own columns. It may be sent to another machine."""

    name: str
    tolerance: float = DOUBLE_PRECISION

    @property
    def predict_seconds(self) -> float:
        """What one prediction by the model itself costs, where the shortcut is slow to start and must repay that."""
        return math.inf

    def uncompiled_seconds(self, rows: int, width: int, patches: Sequence[Patch]) -> float:
        """What the work costs without compiling, where that would make it quicker."""
        return 0

    def prepare(self, table: Matrix) -> Matrix:
        """The table in the form that `__call__` takes. Runs once, on all rows and the grid together."""
        return numbers(table)

    def prepared(self, strands: Strands) -> Strands:
        """The columns that `prepare` returns, from those that it is given."""
        return strands

    def task_size(self, points: int) -> tuple[int, int]:
        """The most rows and sweeps for one call, given the points of all sweeps."""
        return 256, 16

    def rare_rows(self, work: Work) -> Ints:
        """Rows that reach parts of the model which few others do, for the check."""
        return np.zeros(0, dtype=int)

    @abstractmethod
    def __call__(self, work: Work) -> Floats:
        """(outputs, points of all patches, rows)."""
