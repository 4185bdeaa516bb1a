"""The exact walk: every point of every sweep for a block of rows, visiting each node of a tree once.

A row's answer changes only if a point sends it the other way at a node on its own path. From there it is a
*detour*: it follows the points at nodes of the same sweep, and the row at all others. The points that can
reach a node depend on the node alone, so they are one bit mask for all rows. At a leaf, a detour adds its
difference from the row's own leaf at the two ends of each run of bits, and one running sum ends the walk.

Rows move down in lists, with no branch that depends on their values. Sums are in fixed point, so they do not
depend on the order of addition, and points that reach the same leaves get exactly the same number.

Importing this module imports Numba. Nothing here may allocate or raise.
"""

from typing import Any

from numba import int64

from pdreport.curves.trees.arguments import LEFT, MASK_BITS, RIGHT, ROW_BITS, STACK_FIELDS, Scratch, Walk
from pdreport.curves.trees.compiling import inlined, trailing_zeros
from pdreport.curves.trees.sums import add_up
from pdreport.models.nodes import Nodes

_ROW = (1 << ROW_BITS) - 1
_RESTORE = -1
"""In place of a node on the stack: only put a sweep's mask back."""


@inlined
def _test(nodes: Nodes, walk: Walk, node: int, listed: Any, start: int, stop: int) -> Any:
    """A node's test as `table[line + row] <= threshold`, for the listed rows and for all points."""
    length, table, chosen = walk.rows + MASK_BITS, walk.table, nodes.category_set[node]
    if chosen < 0:
        return (nodes.column[node] + nodes.missing_left[node] * walk.low_blanks) * length, nodes.threshold[node]
    first = nodes.set_starts[chosen]
    codes = 32 * (nodes.set_starts[chosen + 1] - first)
    for at in range(start, stop + MASK_BITS):
        row = listed[at] & _ROW if at < stop else walk.rows + at - stop
        value = table[nodes.column[node] * length + row]
        left = int64(value != value) & nodes.missing_left[node]
        if value > -1 and value < codes:
            left = (int64(nodes.set_words[first + (int64(value) >> 5)]) >> (int64(value) & 31)) & 1
        table[walk.spare * length + row] = 1 - left
    return walk.spare * length, 0.0


@inlined
def _push(stack: Any, top: int, item: Any) -> None:
    for field in range(STACK_FIELDS):
        stack[top * STACK_FIELDS + field] = item[field]


@inlined
def _pop(stack: Any, top: int) -> Any:
    at = top * STACK_FIELDS
    return stack[at], stack[at + 1], stack[at + 2], stack[at + 3], stack[at + 4], stack[at + 5]


@inlined
def _follow_rows(nodes: Nodes, walk: Walk, scratch: Scratch, root: int, scale: float) -> bool:
    """Send the unchanged rows down one tree, filling `own`, `order` and `went_left`."""
    order, rows, width = scratch.order, walk.rows, walk.width
    for row in range(rows):
        order[row] = row
    top = int64(0)
    _push(scratch.stack, top, (root, top, rows, top, top, top))
    while top >= 0:
        node, start, stop, _, _, _ = _pop(scratch.stack, top)
        top -= 1
        if nodes.left[node] < 0:
            for output in range(width):
                value = int64(nodes.value[node * width + output] * scale)
                for at in range(start, stop):
                    scratch.own[order[at] * width + output] = value
                    walk.steps[order[at] * width + output] += value
            continue
        line, threshold = _test(nodes, walk, node, order, start, stop)
        middle, spare = start, rows
        for at in range(start, stop):
            row = order[at]
            left = int64(walk.table[line + row] <= threshold)
            order[middle] = order[spare] = row
            middle += left
            spare += 1 - left
        for at in range(middle, stop):
            order[at] = order[rows + at - middle]
        scratch.went_left[node - root] = middle - start
        if top + 3 > scratch.capacity:
            return False
        _push(scratch.stack, top + 1, (root + nodes.right[node], middle, stop, top, top, top))
        top += int64(stop > middle)
        _push(scratch.stack, top + 1, (root + nodes.left[node], start, middle, top, top, top))
        top += int64(middle > start)
    return True


@inlined
def _first_run(walk: Walk, sweep: int, points: int) -> Any:
    """Where the lowest run of bits begins and ends in `steps`, and the bits above it."""
    first, length = walk.first_point[sweep], walk.rows * walk.width
    carried = points + (points & -points)  # The carry clears that run and sets the bit after it.
    return (
        (first + trailing_zeros(points)) * length,
        (first + trailing_zeros(carried)) * length,
        carried & points,
    )


@inlined
def _land(nodes: Nodes, walk: Walk, scratch: Scratch, leaf: int, top: int, count: int, scale: float) -> None:
    """Add a leaf to the points of each detour that reaches it."""
    width, steps, runs, start = walk.width, walk.steps, scratch.runs, top * (walk.rows + 1)
    if width == 1:
        value, others = int64(nodes.value[leaf] * scale), int64(0)
        for at in range(start, start + count):
            row, run = scratch.detours[at] & _ROW, 3 * (scratch.detours[at] >> ROW_BITS)
            change, begin, end = value - scratch.own[row], runs[run], runs[run + 1]
            others |= runs[run + 2]
            steps[begin + row] += change
            steps[end + row] -= change
        if not others:
            return
    for at in range(start, start + count):
        cell, sweep = (scratch.detours[at] & _ROW) * width, scratch.detours[at] >> ROW_BITS
        points = runs[3 * sweep + 2] if width == 1 else scratch.reach[sweep]
        while points:
            begin, end, points = _first_run(walk, sweep, points)
            for output in range(width):
                change = int64(nodes.value[leaf * width + output] * scale) - scratch.own[cell + output]
                steps[begin + cell + output] += change
                steps[end + cell + output] -= change


@inlined
def _branch(nodes: Nodes, walk: Walk, scratch: Scratch, root: int, top: int) -> None:
    """Replace the node on top of the stack with a mask to restore, its right child and its left child."""
    node, start, stop, count, _, _ = _pop(scratch.stack, top)
    sweep, detours, room = int64(walk.owner[nodes.column[node]]), scratch.detours, walk.rows + 1
    line, threshold = _test(nodes, walk, node, detours, top * room, top * room + count)
    points = pending = scratch.reach[sweep]
    left_points = int64(0)
    while pending:
        point = trailing_zeros(pending)
        left_points |= int64(walk.table[line + walk.rows + point] <= threshold) << point
        pending &= pending - 1
    right_points = points ^ left_points
    any_left, any_right = int64(left_points != 0), int64(right_points != 0)

    moves, ends = scratch.moves, (top + 2) * room * LEFT + (top + 1) * room * RIGHT
    moves[2 * sweep] = moves[2 * sweep + 1] = any_left * LEFT + any_right * RIGHT
    for at in range(top * room, top * room + count):
        detour = detours[at]
        left = int64(walk.table[line + (detour & _ROW)] <= threshold)
        detours[ends & (RIGHT - 1)] = detours[ends >> 32] = detour
        ends += moves[2 * (detour >> ROW_BITS) + left]
    moves[2 * sweep], moves[2 * sweep + 1] = RIGHT, LEFT
    lefts, rights = ends & (RIGHT - 1), ends >> 32

    middle = start + (scratch.went_left[node - root] if stop > start else 0)
    for at in range((stop - middle) * any_left):
        detours[lefts + at] = scratch.order[middle + at] | sweep << ROW_BITS
    for at in range((middle - start) * any_right):
        detours[rights + at] = scratch.order[start + at] | sweep << ROW_BITS
    lefts += (stop - middle) * any_left - (top + 2) * room
    rights += (middle - start) * any_right - (top + 1) * room
    _push(scratch.stack, top, (int64(_RESTORE), start, stop, count, sweep, points))
    _push(scratch.stack, top + 1, (root + nodes.right[node], middle, stop, rights, sweep, right_points))
    _push(scratch.stack, top + 2, (root + nodes.left[node], start, middle, lefts, sweep, left_points))


@inlined
def _follow_points(nodes: Nodes, walk: Walk, scratch: Scratch, root: int, scale: float) -> bool:
    """Send all detours down one tree."""
    top, runs = int64(0), scratch.runs
    _push(scratch.stack, top, (root, top, walk.rows, top, walk.sweeps, top))
    while top >= 0:
        node, start, stop, count, sweep, points = _pop(scratch.stack, top)
        scratch.reach[sweep] = points
        runs[3 * sweep], runs[3 * sweep + 1], runs[3 * sweep + 2] = _first_run(walk, sweep, points)
        if node == _RESTORE or count + stop - start == 0:
            top -= 1
        elif nodes.left[node] < 0:
            _land(nodes, walk, scratch, node, top, count, scale)
            top -= 1
        elif top + 3 > scratch.capacity:
            return False
        else:
            _branch(nodes, walk, scratch, root, top)
            top += 2
    return True


def walk_trees(nodes_at: Any, walk_at: Any, scratch_at: Any) -> int:
    """Fill `steps`, as (points + 1, rows, width). Returns 0 if the stack is too small for some tree."""
    nodes, walk, scratch = nodes_at[0], walk_at[0], scratch_at[0]
    scale, cells, points = walk.scale[0], walk.rows * walk.width, walk.first_point[walk.sweeps]
    for at in range((points + 1) * cells):
        walk.steps[at] = 0
    for tree in range(walk.trees):
        root = int64(walk.roots[tree])
        if not (_follow_rows(nodes, walk, scratch, root, scale) and _follow_points(nodes, walk, scratch, root, scale)):
            return 0
    for cell in range(cells):
        scratch.own[cell] = 0
    # A run that ends with its sweep is taken off at the next sweep's first point, so one sum serves all.
    add_up(walk, scratch.own, int64(0), points)
    return 1
