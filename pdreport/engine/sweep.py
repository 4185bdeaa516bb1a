"""What the engine is asked for, and how it says that it could not deliver."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from pdreport.inputs.frames import array_of, frame_from


@dataclass(frozen=True)
class Sweep:
    """Set some columns of every row to each line of `values` in turn, and predict.

    A plain feature has one column, a one-hot group several, and a pair the columns of both its features.
    """

    given: pd.DataFrame | dict[str, Any]
    """(points, changed columns), with the names and dtypes of those columns in X. A blank is "missing"."""

    @cached_property
    def values(self) -> pd.DataFrame:
        given = self.given
        return frame_from(list(given.values()), list(given)) if isinstance(given, dict) else given

    @cached_property
    def arrays(self) -> dict[str, Any]:
        """The same by column."""
        given = self.given
        return given if isinstance(given, dict) else {name: array_of(column) for name, column in given.items()}

    @property
    def points(self) -> int:
        return len(next(iter(self.arrays.values())))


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
