"""The arguments of the compiled walks. Arrays are contiguous, as a walk sees only their addresses."""

from typing import NamedTuple

from pdreport.models.nodes import Float64s, Int32s, Int64s

MASK_BITS = 64
"""The most points of one sweep that one walk can follow."""


ROW_BITS = 16
"""A detour is one integer: its sweep, then this many bits for its row."""


STACK_FIELDS = 6


LEFT, RIGHT = 1, 1 << 32
"""The lengths of a node's two lists share one integer, so that one addition lengthens either or both."""


class Walk(NamedTuple):
    """Some trees, some rows, and sweeps that share no column."""

    trees: int
    roots: Int32s
    width: int
    scale: Float64s
    """(1,): a power of two. Leaves are multiplied by it and summed as integers."""
    baseline: Float64s
    """What is added to each sum of one point."""
    rows: int
    table: Float64s
    """(lines, rows + MASK_BITS): a column's value in each row, then at each point of its sweep."""
    low_blanks: int
    """The first line of a copy of the columns with minus infinity for NaN, or 0 if they hold no NaN."""
    spare: int
    """A line that the kernel may overwrite."""
    owner: Int32s
    """(columns,): the sweep that changes each column, or `sweeps` if none does."""
    sweeps: int
    first_point: Int32s
    """(sweeps + 1,): where each sweep's points begin among all points."""
    steps: Int64s
    """How each sum changes from one point to the next, and in the end the sums themselves, as float64.

    Each point has a sum for each row and output, in the order that the walk states. There is one spare point.
    """


class Scratch(NamedTuple):
    """Memory for one walk."""

    own: Int64s
    """(rows, width): the leaf that each unchanged row reaches in the current tree."""
    order: Int32s
    """(2, rows): the rows, arranged so that those at any node are adjacent; and spare room."""
    went_left: Int32s
    """(nodes of the largest tree,): how many unchanged rows went left."""
    reach: Int64s
    """(sweeps + 1,): the points of each sweep that can reach the current node, as bits."""
    runs: Int64s
    """(sweeps + 1, 3): where the first run of those bits begins and ends in `steps`, and the other bits."""
    moves: Int64s
    """(sweeps + 1, 2): LEFT, RIGHT or both, for a detour whose row goes right or left. At first, its way."""
    capacity: int
    stack: Int64s
    """(capacity, STACK_FIELDS)"""
    detours: Int32s
    """(capacity, rows + 1): the detours at each node on the stack."""


class SymmetricScratch(NamedTuple):
    """Memory for one walk of symmetric trees, zero at first."""

    own: Int64s
    """(width, rows): the sum for each unchanged row."""
    totals: Int64s
    """(width, rows): the running sums of one sweep."""
    leaf: Int64s
    """(rows + MASK_BITS,): the outcomes of the current tree's tests as bits, for each place in a line of the table."""
    values: Int64s
    """(2, leaves of the largest tree): the current tree's leaves in fixed point, then the change from each."""
    bits: Int64s
    """(sweeps + 1,): which of the current tree's tests each sweep changes."""
