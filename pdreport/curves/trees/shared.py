"""What both walks do alike. Importing this module imports Numba."""

from typing import Any

import numpy as np
from numba import int64

from pdreport.curves.trees.arguments import MASK_BITS, ROW_MASK, Walk
from pdreport.curves.trees.compiling import inlined
from pdreport.models.nodes import Nodes


@inlined
def node_test(nodes: Nodes, walk: Walk, node: int, listed: Any, start: int, stop: int) -> Any:
    """A node's test as `table[line + row] <= threshold`, for the listed rows and for all points."""
    length, table, chosen = walk.rows + MASK_BITS, walk.table, nodes.category_set[node]
    if chosen < 0:
        return (nodes.column[node] + nodes.missing_left[node] * walk.low_blanks) * length, nodes.threshold[node]
    first = nodes.set_starts[chosen]
    codes = 32 * (nodes.set_starts[chosen + 1] - first)
    for at in range(start, stop + MASK_BITS):
        row = listed[at] & ROW_MASK if at < stop else walk.rows + at - stop
        value = table[nodes.column[node] * length + row]
        left = int64(value != value) & nodes.missing_left[node]
        if value > -1 and value < codes:
            left = (int64(nodes.set_words[first + (int64(value) >> 5)]) >> (int64(value) & 31)) & 1
        table[walk.spare * length + row] = 1 - left
    return walk.spare * length, 0.0


@inlined
def add_up(walk: Walk, totals: Any, start: int, stop: int) -> None:
    """Add each point's steps to the running `totals`, and put the bits of the float64 result in their place."""
    cells, unit = walk.rows * walk.width, 1.0 / walk.scale[0]
    for point in range(start, stop):
        for cell in range(cells):
            total = totals[cell] + walk.steps[point * cells + cell]
            totals[cell] = total
            walk.steps[point * cells + cell] = np.float64(total * unit + walk.baseline[cell]).view(np.int64)
