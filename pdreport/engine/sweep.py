"""What the engine is asked for, and how it says that it could not deliver."""

from dataclasses import dataclass

import pandas as pd


@dataclass(frozen=True)
class Sweep:
    """Set some columns of every row to each line of `values` in turn, and predict.

    A plain feature has one column, a one-hot group several, and a pair the columns of both its features.
    """

    values: pd.DataFrame
    """(points, changed columns), with the names and dtypes of those columns in X. A blank is "missing"."""


@dataclass(frozen=True)
class Failure:
    """The model raised, or answered NaN or infinity, somewhere in one sweep."""

    reason: str
    """Fit to publish: it names the exception's class but not its text, which may quote data or paths."""
    detail: str
    """For the terminal only."""
