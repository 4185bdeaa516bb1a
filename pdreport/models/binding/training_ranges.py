"""Whether one column is like the one that a step was fitted on.

A slice of real rows may lie at one end of what the step saw, or beyond a tree's few splits. But it keeps the size of
its numbers, and how they are rounded. Scaling changes both.
"""

from typing import Literal, TypeAlias

import numpy as np

from pdreport.arrays import Floats, magnitude
from pdreport.models.libraries.forms import Seen

Likeness: TypeAlias = Literal["alike", "odd", "foreign"]
"""An odd column may be a slice's. A foreign one cannot."""

_FAR = 10.0
"""How many times too large or too small a column's numbers are when its unit is another."""
SCALED_SIZE = 6.0
"""Scaled columns have few values larger than this."""
_MOST_DECIMALS = 5
_SINGLE = 3e-7
"""What single precision may add to a number, as a share of it."""


def likeness(values: Floats, seen: Seen) -> Likeness | None:
    """None if nothing can be told."""
    values, marks = values[np.isfinite(values)], seen.marks
    if len(values) < 5 or seen.kind == "typical":
        return None
    # The marks of a column of 0 and 1 lie between the two.
    middle = np.median(marks)
    if np.isin(values, (0, 1)).all() and -1.01 <= middle <= 1.01:
        return None
    low, high, width = values.min(), values.max(), marks[-1] - marks[0]
    whole, reached = seen.kind != "splits", _reached(values, marks)
    room = width / 4 if whole or not reached else max(width, high - low) / 4
    outside = np.mean((values >= marks[0] - room) & (values <= marks[-1] + room)) < 0.3 and (whole or reached < 0.75)
    size, usual = magnitude(values), magnitude(marks)
    if _was_scaled(values, seen, outside) or _is_scaled(values, seen):
        return "foreign"
    several = whole or len(np.unique(marks)) >= 3
    if outside and several and (size > max(_FAR * usual, SCALED_SIZE) or usual > max(_FAR * size, SCALED_SIZE)):
        return "foreign"
    if len(set(marks)) >= (2 if whole else 10) and 0 < _FAR * high < (
        marks[1] / 5 if seen.kind == "moments" else marks[0]
    ):
        return "foreign"
    shrunk = usual > _FAR * size and 0 < _FAR * (high - low) < width and reached <= 0.2
    # A tree's splits say little of how far a column reaches, so only another size counts.
    if shrunk or (outside and (whole or not 1 / 3 < size / usual < 3) and max(size, usual) > SCALED_SIZE):
        return "odd"
    return "alike" if low < high else None


def _reached(values: Floats, marks: Floats) -> float:
    """The share of the marks that lie among the values."""
    return float(np.mean((marks >= values.min()) & (marks <= values.max())))


def _rescaled(values: Floats) -> list[Floats]:
    return [(values - values.mean()) / values.std(), (values - values.min()) / np.ptp(values)] if np.ptp(values) else []


def _was_scaled(values: Floats, seen: Seen, outside: bool) -> bool:
    """Whether the step saw this column after a scaler, and now gets it raw."""
    marks = seen.marks
    if not any(_reached(scaled, marks) >= 0.75 for scaled in _rescaled(values)) or _reached(values, marks) > 0.6:
        return False
    if outside and np.median(np.abs(values)) > SCALED_SIZE:
        return True
    # Random splits and oversampled rows are off the steps too, but on the same side of 0 and of about the same size.
    if not (marks[0] < 0 <= values.min() or (marks[-1] <= 1 and np.median(values) > 2.5)):
        return False
    step = rounding_of(values)
    return seen.kind != "moments" and step is not None and len(set(marks)) >= 3 and _share_on(marks, step / 2) < 0.2


def _is_scaled(values: Floats, seen: Seen) -> bool:
    """Whether the step saw this column raw, and now gets it after a scaler."""
    if rounding_of(values) is not None or np.abs(values).mean() > 2 or len(np.unique(values)) < 3:
        return False
    marks = seen.marks
    standard = abs(values.mean()) < 0.4 and 0.6 < values.std() < 1.5
    unit = -0.2 < values.min() < 0.1 and 0.8 < values.max() < 1.3
    if not (standard or unit) or magnitude(marks) < SCALED_SIZE:
        return False
    return _reached(values, marks) < 0.3 and (seen.kind != "splits" or len(set(marks)) >= 3)


def rounding_of(values: Floats) -> float | None:
    """The step, such as 1 or 0.01, of which nine distinct values in ten are multiples."""
    distinct = np.unique(values)
    steps = 10.0 ** -np.arange(_MOST_DECIMALS + 1)
    return next((step for step in steps if _share_on(distinct, step) >= 0.9), None)


def _share_on(values: Floats, step: float) -> float:
    """The share of the values that are multiples of the step. NaN if single precision could not tell."""
    slack = _SINGLE * np.abs(values) + 1e-12
    clear = slack < step / 20
    gaps = np.abs(values - np.rint(values / step) * step)
    return float(np.mean(gaps[clear] <= slack[clear])) if clear.mean() > 0.5 else np.nan
