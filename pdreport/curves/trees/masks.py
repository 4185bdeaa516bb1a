"""The walk in NumPy. It takes a few times as long as the compiled ones, and spares a small job their start.

Each test strikes the leaves of its other side out of a mask, and what all tests leave is the row's leaf. A point
replaces what its sweep's tests keep, alike in every row, so a tree is looked up only at the few points where that
changes. A tree of more leaves than a mask has bits is cut into *blocks*, of which all but one leave a row nothing.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pdreport.arrays import Floats, Ints
from pdreport.curves.patches import Patch
from pdreport.curves.trees.arguments import MASK_BITS
from pdreport.models.libraries.forms import Forest, starts

_BELOW = np.array([(1 << bits) - 1 for bits in range(MASK_BITS + 1)], dtype=np.uint64)
_DE_BRUIJN, _SLOT_BITS = np.uint64(0x022FDD63CC95386D), 7
"""Times any one bit, or times 0, it has other top bits. They number a leaf's slot among its block's values."""
_CELLS = 2_000_000
"""About the most in one array of masks."""


@dataclass(frozen=True)
class _Blocks:
    tree: Ints
    """(blocks,): the one that each is cut from."""
    whole: Any
    """(blocks,): the mask before any test."""
    first: Ints
    """(blocks + 1,): where each one's slots begin."""
    leaves: Ints
    slots: Ints
    """Of those leaves."""
    node: Ints
    block: Ints
    """(tests,): a node is a test in each block that has leaves below it."""
    kept: Any
    """(2, tests): what it keeps, going left and going right."""


@dataclass(frozen=True)
class _Tests:
    """Those of one column, in the order of their blocks."""

    nodes: Ints
    kept: Any
    blocks: Ints
    first: Ints
    """Where each of those blocks' tests begin."""


@dataclass(frozen=True)
class _Sweep:
    """The places where a sweep changes what a block keeps."""

    columns: list[int]
    blocks: Ints
    """Those that it has a test in."""
    block: Ints
    """(changes,): as a position in `blocks`."""
    kept: Any
    """(changes, 1)"""
    spans: Any
    """Sparse (runs of outputs × (points + 1), changes): 1 at the point where each begins, -1 where it ends."""


class Masks:
    """A forest as blocks of leaves. Its sums are in fixed point, and equal the compiled walks' to the last bit."""

    def __init__(self, forest: Forest, scale: float) -> None:
        self._forest, self._scale = forest, scale
        cut = _numbered_leaves(forest) if forest.symmetric else _leaves_as_bits(forest)
        bits, width = np.min_scalar_type(cut.whole.max()), forest.nodes.value.shape[1]
        self._whole, self._first, self._tests = cut.whole.astype(bits), cut.first, {}
        columns = forest.nodes.column[cut.node]
        order = np.lexsort((cut.block, columns))
        tested, first = np.unique(columns[order], return_index=True)
        for column, own in zip(tested.tolist(), np.split(order, first[1:]), strict=False):
            blocks = np.unique(cut.block[own], return_index=True)
            self._tests[column] = _Tests(cut.node[own], cut.kept[:, own].astype(bits), *blocks)
        self._run, self._runs = forest.first_output[cut.tree] // width, len(forest.baseline) // width
        self._values = np.zeros((cut.first[-1], width), dtype=np.int64)
        self._values[cut.slots] = forest.nodes.value[cut.leaves] * scale

    def walk(self, rows: Floats, grid: Floats, pieces: Sequence[Patch]) -> Floats:
        """(runs of outputs, points, rows, width), for sweeps that share no column."""
        sweeps = [self._sweep(piece.columns, grid[piece.start : piece.stop]) for piece in pieces]
        others = [*self._tests.keys() - {column for one in sweeps for column in one.columns}]
        width = self._values.shape[1]
        lines = len(self._whole) + sum(len(one.blocks) for one in sweeps) + max(len(one.block) for one in sweeps)
        parts = np.array_split(rows, min(len(rows) * lines * width // _CELLS + 1, len(rows)))
        raw = np.concatenate([self._sums(part, sweeps, others) for part in parts], axis=2) * (1 / self._scale)
        raw += np.reshape(self._forest.baseline, (-1, 1, 1, width))
        return raw

    def _sweep(self, swept: Ints, points: Floats) -> _Sweep:
        from scipy.sparse import csc_array

        columns = [column for column in swept.tolist() if column in self._tests]
        blocks = np.unique(np.concatenate([np.arange(0), *(self._tests[column].blocks for column in columns)]))
        kept = self._keep(columns, blocks, points)
        changed = np.ones(kept.shape, dtype=bool)
        changed[:, 1:] = kept[:, 1:] != kept[:, :-1]
        block, begin = changed.nonzero()
        end = (np.roll(begin, -1) - 1) % len(points) + 1
        places = np.column_stack([begin, end]) + (self._run[blocks[block]] * (len(points) + 1))[:, None]
        entries = np.tile(np.array([1, -1]), len(block)), places.ravel(), 2 * np.arange(len(block) + 1)
        spans = csc_array(entries, shape=(self._runs * (len(points) + 1), len(block)))
        return _Sweep(columns, blocks, block, kept[changed][:, None], spans)

    def _sums(self, rows: Floats, sweeps: Sequence[_Sweep], others: list[int]) -> Ints:
        # What all sweeps keep of each block, and what all but one do.
        kept = self._keep(others, every := np.arange(len(self._whole)), rows)
        nearly, each = kept.copy(), [self._keep(one.columns, one.blocks, rows) for one in sweeps]
        for one, mask in zip(sweeps, each, strict=True):
            nearly[one.blocks] &= kept[one.blocks] | mask
            kept[one.blocks] &= mask
        own = self._leaves(kept, every)
        totals = np.stack([own[self._run == run].sum(axis=0) for run in range(self._runs)])
        sums = []
        for one, mask in zip(sweeps, each, strict=True):
            reached = (nearly[one.blocks] & (kept[one.blocks] | ~mask))[one.block] & one.kept
            changes = self._leaves(reached, blocks := one.blocks[one.block])
            changes -= own[blocks]
            steps = (one.spans @ changes).reshape(self._runs, -1, own.shape[1])[:, :-1]
            steps[:, 0] += totals
            sums.append(steps.cumsum(axis=1))
        return np.concatenate(sums, axis=1).reshape(self._runs, -1, len(rows), self._values.shape[1])

    def _keep(self, columns: list[int], blocks: Ints, table: Floats) -> Any:
        """What the tests of these columns keep, as (blocks, lines of the table)."""
        kept = self._whole[blocks, None].repeat(len(table), axis=1)
        for column in columns:
            tests = self._tests[column]
            left, kind = self._forest.nodes.sides(tests.nodes, table[:, column])
            by_kind = np.bitwise_and.reduceat(np.where(left, *tests.kept), tests.first, axis=1)
            kept[blocks.searchsorted(tests.blocks)] &= by_kind[kind].T
        return kept

    def _leaves(self, masks: Any, blocks: Ints) -> Ints:
        """(blocks, rows × width)"""
        slots = masks.astype(np.intp) if self._forest.symmetric else _slots(masks)
        slots += self._first[blocks, None]
        return self._values.take(slots, axis=0).reshape(len(blocks), masks.shape[1] * self._values.shape[1])


def _slots(masks: Any) -> Ints:
    slots = np.multiply(masks, _DE_BRUIJN, dtype=np.uint64)
    slots >>= np.uint64(MASK_BITS - _SLOT_BITS)
    found: Ints = slots.view(np.int64)
    return found


def _numbered_leaves(forest: Forest) -> _Blocks:
    """A symmetric tree is one block, and what is left of its mask is the leaf's number."""
    first, every = np.append(0, forest.sizes).cumsum(), np.arange(len(forest.nodes.left))
    node = np.flatnonzero(forest.nodes.left >= 0)
    block = first.searchsorted(node, "right") - 1
    kept = np.stack([~(1 << node - first[block]), np.full(len(node), -1)])
    return _Blocks(np.arange(len(forest.sizes)), forest.sizes - 1, first, every, every, node, block, kept)


def _leaves_as_bits(forest: Forest) -> _Blocks:
    """Leaves are numbered from left to right, so those below a node are a range, and each tree starts a block."""
    nodes, roots = forest.nodes, starts(forest.sizes)
    left, right = (child + roots.repeat(forest.sizes) for child in (nodes.left, nodes.right))
    levels, level = [], roots
    while len(level):
        levels.append(splits := level[nodes.left[level] >= 0])
        level = np.concatenate([left[splits], right[splits]])
    count, low = np.ones(len(left), dtype=int), np.full(len(left), -1)
    for splits in reversed(levels):
        count[splits] = count[left[splits]] + count[right[splits]]
    tree = np.arange(len(roots)).repeat((count[roots] - 1) // MASK_BITS + 1)
    low[roots] = MASK_BITS * tree.searchsorted(np.arange(len(roots)))
    for splits in levels:
        low[left[splits]], low[right[splits]] = low[splits], low[splits] + count[left[splits]]

    def below(node: Ints, block: Ints) -> Any:
        start = low[node] - MASK_BITS * block
        return _BELOW[(start + count[node]).clip(0, MASK_BITS)] - _BELOW[start.clip(0, MASK_BITS)]

    splits = np.concatenate(levels)
    spans = (low + count - 1)[splits] // MASK_BITS - low[splits] // MASK_BITS + 1
    block = (low[splits] // MASK_BITS - starts(spans)).repeat(spans) + np.arange(spans.sum())
    node = splits.repeat(spans)
    first, leaves = np.arange(len(tree) + 1) << _SLOT_BITS, np.flatnonzero((nodes.left < 0) & (low >= 0))
    slots = first[home := low[leaves] // MASK_BITS] + _slots(below(leaves, home))
    kept = ~np.stack([below(right[node], block), below(left[node], block)])
    return _Blocks(tree, below(roots[tree], np.arange(len(tree))), first, leaves, slots, node, block, kept)
