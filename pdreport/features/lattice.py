"""Round numbers and dates to take the place of long and exact ones, so that a published value is no one's own."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from pdreport.arrays import Bools, Floats, Ints
from pdreport.options import MIN_LEVEL_ROWS

_SHORT = 4
"""The significant digits of a number that many could have, such as a year or a price."""
_COMMON = 0.05
"""A fraction that this share of the rows hold is a setting, such as a scaled flag, and no one's own."""
_STEPS = 30
"""At least so many lie within the middle half of a column's values."""
_LEAST_POWER = -290


@dataclass(frozen=True)
class Lattice:
    """Its places follow from their own rule, and not from any row."""

    unit: Literal["Y", "M", "W", "whole", "fraction"]
    widest: float = 0
    """For numbers, the longest step."""
    kept: tuple[float, ...] = ()
    """Common values, which stay as they are."""

    def up(self, numbers: Floats) -> Floats:
        """Each at the next place, so that a rule that cuts at one holds for the real values too."""
        found, finite = numbers.astype(float), np.isfinite(numbers)
        found[finite] = (self._numbers if self.widest else self._dates)(found[finite])
        for value in self.kept:
            found[(numbers <= value) & (value < found)] = value
        return found

    def down(self, cut: float) -> float:
        """The last place up to a cut. It parts the real values as that cut parts the rounded ones."""
        if self.widest:
            place = 0.0 - self._numbers(np.array([-cut]))[0]
        else:
            start = np.datetime64(round(cut * 86_400), "s").astype(f"datetime64[{self.unit}]")
            place = start.astype("datetime64[D]").astype(float)
        return max([float(place), *(value for value in self.kept if value <= cut)])

    def _numbers(self, numbers: Floats) -> Floats:
        powers = np.arange(_LEAST_POWER, 309)
        step = np.minimum(10.0 ** (powers - 2), self.widest)
        step = step.clip(np.where(powers < _SHORT, 1, 10)) if self.unit == "whole" else step
        own = np.floor(np.log10(np.abs(numbers).clip(10.0**_LEAST_POWER))).astype(int) - _LEAST_POWER
        # Dividing by a whole power of ten gives the float that a person would type.
        up, down = step.clip(1)[own], np.rint(1 / step).clip(1)[own]
        found: Floats = np.ceil(numbers * down / up - 1e-9) * up / down + 0.0
        return found

    def _dates(self, days: Floats) -> Floats:
        start = (np.rint(days * 86_400) - 1).astype("datetime64[s]").astype(f"datetime64[{self.unit}]") + 1
        found: Floats = start.astype("datetime64[D]").astype(float)
        return found


def lattice_for(distinct: Floats, counts: Ints, *, dates: bool) -> Lattice | None:
    """For a column's sorted values, dates in days. None if it has none that could be someone's own."""
    if len(distinct) < 2:
        return None
    if dates:
        return _for_dates(np.unique(np.floor(distinct)).astype(np.int64))
    whole, common = not (distinct % 1).any(), counts >= _COMMON * counts.sum()
    # Any other fraction is rounded on its way to a grid or a cut.
    long = are_long(distinct) if whole else are_long(distinct[(counts >= MIN_LEVEL_ROWS) & ~common])
    if not long.any():
        return None
    widest = 10.0 ** np.floor(np.log10(np.ptp(np.quantile(distinct, [0.25, 0.75])) / _STEPS))
    kept = distinct[common & ~long] if whole else distinct[common]
    return Lattice("whole" if whole else "fraction", float(widest), tuple(kept.tolist()))


def are_long(numbers: Floats) -> Bools:
    """Those with more digits than a year has. One off a round number, as 99999 is, counts as round."""
    size = np.abs(numbers).clip(1e-290)
    step = 10.0 ** (np.floor(np.log10(size)) + 1 - _SHORT)
    off = np.abs(size - np.rint(size / step) * step)
    long: Bools = (off > 1e-6 * step) & ~((off == 1) & (np.abs(size - np.rint(size / 1000) * 1000) == 1))
    return long


def _for_dates(days: Ints) -> Lattice | None:
    """A calendar with most of its days, weeks or months says nothing by naming one."""
    span = int(days[-1] - days[0])
    if len(days) > span / max(np.gcd.reduce(np.diff(days)), 1) / 2 or not are_exact(days.astype("datetime64[D]")):
        return None
    return Lattice("Y" if span > 24 * 365 else "M" if span > 365 else "W")


def are_exact(dates: Any) -> bool:
    """Whether any is neither the first nor the last day of a month."""
    days = pd.DatetimeIndex(dates).dropna()
    return not (days.is_month_start | days.is_month_end).all()
