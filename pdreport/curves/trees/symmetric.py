"""The exact walk for symmetric trees, in which all nodes of a level share one test.

Each test gives one bit of a leaf's number. A point replaces the bits of its sweep's tests, alike in every row, so
a tree adds to a sweep only at the few points where those bits change. Sums are in fixed point, as in `kernel`.

Importing this module imports Numba. Nothing here may allocate or raise.
"""

from typing import Any

from numba import int64

from pdreport.curves.trees.arguments import MASK_BITS, SymmetricScratch, Walk
from pdreport.curves.trees.compiling import inlined
from pdreport.curves.trees.sums import add_up


@inlined
def _step(walk: Walk, scratch: SymmetricScratch, leaves: int, line: int, old: Any, new: Any) -> None:
    """Add each row's change of leaf to a line of `steps`. `old` and `new` are the bits kept and the bits set."""
    leaf, values, steps, rows = scratch.leaf, scratch.values, walk.steps, walk.rows
    if leaves > rows:
        for row in range(rows):
            steps[line + row] += values[leaf[row] & new[0] | new[1]] - values[leaf[row] & old[0] | old[1]]
        return
    for at in range(leaves):
        values[leaves + at] = values[at & new[0] | new[1]] - values[at & old[0] | old[1]]
    for row in range(rows):
        steps[line + row] += values[leaves + leaf[row]]


def walk_symmetric(nodes_at: Any, walk_at: Any, scratch_at: Any) -> int:
    """Fill `steps`, as (points + 1, width, rows)."""
    nodes, walk, scratch = nodes_at[0], walk_at[0], scratch_at[0]
    rows, width, points, table = walk.rows, walk.width, walk.first_point[walk.sweeps], walk.table
    leaf, values, scale = scratch.leaf, scratch.values, walk.scale[0]
    for at in range(points * width * rows):
        walk.steps[at] = 0
    for tree in range(walk.trees):
        root, depth = int64(walk.roots[tree]), int64(0)
        for at in range(rows + MASK_BITS):
            leaf[at] = 0
        while nodes.left[root + depth] >= 0:
            column, threshold = nodes.column[root + depth], nodes.threshold[root + depth]
            line = (column + nodes.missing_left[root + depth] * walk.low_blanks) * (rows + MASK_BITS)
            for at in range(rows + MASK_BITS):
                leaf[at] |= int64(not table[line + at] <= threshold) << depth
            scratch.bits[walk.owner[column]] |= 1 << depth
            depth += 1
        for output in range(width):
            for at in range(1 << depth):
                values[at] = int64(nodes.value[(root + at) * width + output] * scale)
            for row in range(rows):
                scratch.own[output * rows + row] += values[leaf[row]]
            for level in range(depth):
                sweep = walk.owner[nodes.column[root + level]]
                bits = scratch.bits[sweep]
                if sweep == walk.sweeps or bits & -bits != 1 << level:
                    continue  # Each sweep is done once, at its first test.
                # The first point steps from the row's own leaf.
                first, kept, before = walk.first_point[sweep], int64(-1), int64(0)
                for point in range(walk.first_point[sweep + 1] - first):
                    now, line = leaf[rows + point] & bits, ((first + point) * width + output) * rows
                    if now != before or point == 0:
                        _step(walk, scratch, 1 << depth, line, (kept, before), (~bits, now))
                        kept, before = ~bits, now
        for level in range(depth):
            scratch.bits[walk.owner[nodes.column[root + level]]] = 0
    for sweep in range(walk.sweeps):
        for cell in range(width * rows):
            scratch.totals[cell] = scratch.own[cell]
        add_up(walk, scratch.totals, walk.first_point[sweep], walk.first_point[sweep + 1])
    return 1
