"""The walk for symmetric trees and for those of up to 64 leaves. It compiles in half the time of `kernel`.

Each test strikes bits out of a mask, and what all tests leave names the leaf. A point replaces what its sweep's
tests keep, alike in every row, so a tree adds to a sweep only at the few points where that changes. Sums are in
fixed point, as in `kernel`.

Importing this module imports Numba. Nothing here may allocate or raise.
"""

from typing import Any

from numba import int64

from pdreport.curves.trees.arguments import MASK_BITS
from pdreport.curves.trees.compiling import trailing_zeros
from pdreport.curves.trees.shared import add_up, node_test


def walk_masks(nodes_at: Any, walk_at: Any, scratch_at: Any) -> int:
    """Fill `steps`, as (points + 1, width, rows). It is one function, since Numba compiles each helper twice."""
    nodes, walk, scratch = nodes_at[0], walk_at[0], scratch_at[0]
    rows, width, table, steps, symmetric = walk.rows, walk.width, walk.table, walk.steps, scratch.symmetric
    by_sweep, values, lines, length = scratch.by_sweep, scratch.values, scratch.lines, walk.rows + MASK_BITS
    # The lines hold the bits that all sweeps keep, that all but one keep, and that all but the current one keep.
    # Then come the row's own leaf, and in turns its leaves at the last two points.
    nearly, others, own = rows, 2 * rows, 3 * rows
    for at in range(walk.first_point[walk.sweeps] * width * rows):
        steps[at] = 0
    for slot in range(walk.trees):
        tree = walk.chosen[slot]
        root, end = int64(walk.roots[tree]), int64(walk.roots[tree + 1])
        for node in range(root, end):
            if nodes.left[node] >= 0:
                line, threshold = node_test(nodes, walk, node, scratch.order, int64(0), rows)
                sweep, left, right = walk.owner[nodes.column[node]], scratch.kept[2 * node], scratch.kept[2 * node + 1]
                scratch.tested[sweep] = 1
                for at in range(length):
                    by_sweep[sweep * length + at] &= left if table[line + at] <= threshold else right
        whole = scratch.whole[tree]
        for at in range(2 * rows):
            lines[at] = whole
        for sweep in range(walk.sweeps + 1):
            for row in range(rows * scratch.tested[sweep]):
                kept = by_sweep[sweep * length + row]
                lines[nearly + row] &= lines[row] | kept
                lines[row] &= kept
        for output in range(width):
            leaves = 0
            for node in range(root, end):
                values[leaves] = int64(nodes.value[node * width + output] * walk.scale[0])
                leaves += symmetric | int64(nodes.left[node] < 0)
            for row in range(rows):
                lines[own + row] = value = values[lines[row] if symmetric else trailing_zeros(lines[row])]
                scratch.own[output * rows + row] += value
            for sweep in range(walk.sweeps):
                first, before, old, new = walk.first_point[sweep], int64(0), own, own + rows
                for row in range(rows * scratch.tested[sweep]):
                    lines[others + row] = lines[nearly + row] & (lines[row] | ~by_sweep[sweep * length + row])
                for point in range((walk.first_point[sweep + 1] - first) * scratch.tested[sweep]):
                    now, line = by_sweep[sweep * length + rows + point], ((first + point) * width + output) * rows
                    if now != before or point == 0:
                        # Apart, the second of these loops can use vector instructions.
                        for row in range(rows):
                            mask = lines[others + row] & now
                            lines[new + row] = values[mask if symmetric else trailing_zeros(mask)]
                        for row in range(rows):
                            steps[line + row] += lines[new + row] - lines[old + row]
                        before, old, new = now, new, 2 * own + 3 * rows - new
        for sweep in range(walk.sweeps + 1):
            for at in range(length * scratch.tested[sweep]):
                by_sweep[sweep * length + at] = -1
            scratch.tested[sweep] = 0
    for sweep in range(walk.sweeps):
        for cell in range(width * rows):
            lines[cell] = scratch.own[cell]
        add_up(walk, lines, walk.first_point[sweep], walk.first_point[sweep + 1])
    return 1
