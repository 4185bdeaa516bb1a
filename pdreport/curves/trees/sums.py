"""The last step of both compiled walks. Importing this module imports Numba."""

from typing import Any

import numpy as np

from pdreport.curves.trees.arguments import Walk
from pdreport.curves.trees.compiling import inlined


@inlined
def add_up(walk: Walk, totals: Any, start: int, stop: int) -> None:
    """Add each point's steps to the running `totals`, and put the bits of the float64 result in their place."""
    cells, unit = walk.rows * walk.width, 1.0 / walk.scale[0]
    for point in range(start, stop):
        for cell in range(cells):
            total = totals[cell] + walk.steps[point * cells + cell]
            totals[cell] = total
            walk.steps[point * cells + cell] = np.float64(total * unit + walk.baseline[cell]).view(np.int64)
