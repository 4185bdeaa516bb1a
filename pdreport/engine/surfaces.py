"""What two-way PD is asked for, and what it gives."""

from dataclasses import dataclass

import pandas as pd

from pdreport.arrays import Floats, Ints
from pdreport.engine.grids import Axis


@dataclass(frozen=True)
class Side:
    """One feature of a pair, and the positions on its grid that the pair uses."""

    axis: Axis
    points: Ints

    def values(self, order: Ints) -> pd.DataFrame:
        return self.axis.sweep.values.iloc[self.points[order]].reset_index(drop=True)


@dataclass(frozen=True)
class Surface:
    """Means over the same rows: `joint` is (outputs, first, second), and each margin is (outputs, points)."""

    joint: Floats
    first: Floats
    second: Floats
