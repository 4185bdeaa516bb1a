"""Curves from a forest, by walking it for blocks of rows."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from pdreport.arrays import Floats, Ints
from pdreport.curves.patches import UNCHANGED, Patch, Work
from pdreport.curves.scorer import Scorer
from pdreport.curves.trees.arguments import MASK_BITS
from pdreport.curves.trees.masks import Masks
from pdreport.models.chain.trace import Strands, mixed
from pdreport.models.libraries.base import require
from pdreport.models.libraries.forms import Forest, starts
from pdreport.tables.frames import Matrix, dense

_CALL_SECONDS = 1e-7
"""What a prediction costs besides its trees."""

_LOOKUP_SECONDS, _LONGEST_PIECE = 4e-9, 1024
"""For the walk by masks."""

_SEARCHED_ROWS, _SEARCHED_TREES, _RARE_LEAVES = 2000, 8, 4
"""Where rare leaves are sought for the check, and how many of each tree."""

_CACHED_SUMS = 500_000

_WALKS_PER_CALL = 1_000_000
"""Rows times trees. The kernel cannot be interrupted, and this keeps a call to a second or two."""


@dataclass
class _Pass:
    """Pieces of sweeps that can share a walk, since they share no column."""

    pieces: list[Patch] = field(default_factory=list)
    places: list[int] = field(default_factory=list)
    """For each of its points, the position among the points of all sweeps."""


class TreeWalk(Scorer):
    name = "exact tree walk"

    def __init__(self, forest: Forest) -> None:
        self._forest = forest
        self.tolerance = forest.tolerance
        self._roots = starts(forest.sizes)
        values = forest.nodes.value
        bound = np.maximum.reduceat(np.abs(values).ravel(), self._roots * values.shape[1]).sum()
        require(np.isfinite(bound), "a leaf is not finite")
        # Leaves are multiplied by this and summed as integers, which then cannot overflow 63 bits.
        self._scale = 2.0 ** min(61 - math.frexp(bound)[1], 1000)

    @cached_property
    def _masks(self) -> Masks:
        return Masks(self._forest, self._scale)

    @property
    def predict_seconds(self) -> float:
        return _CALL_SECONDS + self._forest.step_seconds * float(np.log2(self._forest.sizes).sum())

    def uncompiled_seconds(self, rows: int, width: int, patches: Sequence[Patch]) -> float:
        """In each row, a block of leaves is looked up about twice for each test, and at most once for each point.

        Before that, each test is tried on every point that the others can tell apart.
        """
        nodes, sizes = self._forest.nodes, self._forest.sizes
        tests = np.bincount(nodes.column[nodes.left >= 0], minlength=width)
        blocks = len(sizes) if self._forest.symmetric else (sizes // (2 * MASK_BITS) + 1).sum()
        points, columns, own = np.array([(len(p), len(p.columns), tests[p.columns].sum()) for p in patches]).T
        passes = len(_plan(patches, _LONGEST_PIECE))
        in_a_row = np.minimum(points * blocks, 2 * columns * own).sum() + passes * tests.sum() / 2
        lookups = in_a_row * rows * nodes.value.shape[1] + np.minimum(points, own) @ own
        return float(_LOOKUP_SECONDS * lookups)

    def prepare(self, table: Matrix) -> Matrix:
        matrix = self._forest.encode(table)
        # The kernel does not check its indexes.
        require(self._forest.nodes.column.max() < matrix.shape[1], "its trees test a column that the table lacks")
        return matrix

    def prepared(self, strands: Strands) -> Strands:
        return strands + [mixed(strands[column] for column in columns) for columns in self._forest.derived]

    def task_size(self, points: int) -> tuple[int, int]:
        # Few rows keep the sums in the cache, but a large tree needs many to keep its lists long.
        sizes = self._forest.sizes
        wanted = max(2 * sizes.mean(), _CACHED_SUMS / (points * len(self._forest.baseline)))
        return int(np.clip(min(wanted, _WALKS_PER_CALL / len(sizes)), 500, 4000)), 2**14

    def rare_rows(self, work: Work) -> Ints:
        """Rows in the emptiest leaves of some trees, found by a walk in which each leaf is worth its own number."""
        forest, rows = self._forest, dense(work.rows[:_SEARCHED_ROWS], self._forest.absent)
        trees = np.unique(np.linspace(0, len(self._roots) - 1, _SEARCHED_TREES).astype(int))
        sizes = forest.sizes[trees]
        tree = np.arange(len(trees)).repeat(sizes)
        numbers = np.arange(len(tree))
        # Each of these trees has an output of its own.
        value = np.zeros((len(tree), len(trees)))
        value[numbers, tree] = numbers
        nodes = forest.nodes.take(numbers + (self._roots[trees] - starts(sizes))[tree])._replace(value=value)
        few = Forest(nodes, sizes, np.zeros_like(sizes), np.zeros(len(trees)), symmetric=forest.symmetric)
        leaves = TreeWalk(few)(Work(rows, rows, (UNCHANGED,), work.compiled)).astype(np.intp).ravel()
        first = np.full(len(tree), len(rows))
        np.minimum.at(first, leaves, np.tile(np.arange(len(rows)), len(trees)))
        crowds = np.bincount(leaves)
        reached = crowds.nonzero()[0]
        reached = reached[np.lexsort((crowds[reached], tree[reached]))]
        rank = np.arange(len(reached)) - tree[reached].searchsorted(tree[reached])
        return np.unique(first[reached[rank < _RARE_LEAVES]])

    def __call__(self, work: Work) -> Floats:
        forest = self._forest
        rows, grid = dense(work.rows, forest.absent), dense(work.grid, forest.absent)
        passes = _plan(work.patches, MASK_BITS if work.compiled else _LONGEST_PIECE)
        if len(passes) == 1:
            raw = self._walk(rows, grid, passes[0].pieces, work.compiled)
        else:
            raw = np.empty((len(forest.baseline), sum(map(len, work.patches)), len(rows)))
            for one in passes:
                raw[:, one.places] = self._walk(rows, grid, one.pieces, work.compiled)
        return forest.finish(raw)

    def _walk(self, rows: Floats, grid: Floats, pieces: list[Patch], compiled: bool) -> Floats:
        """The baseline plus the sums of leaves, (outputs, points, rows)."""
        if compiled:
            # Numba is slow to import, so only a job that repays it does.
            from pdreport.curves.trees.running import walk_compiled

            raw = walk_compiled(self._forest, self._scale, rows, grid, pieces)
        else:
            raw = self._masks.walk(rows, grid, pieces)
        return raw.transpose(0, 3, 1, 2).reshape(len(self._forest.baseline), -1, len(rows))


def _plan(patches: Sequence[Patch], longest: int) -> list[_Pass]:
    """Cut the sweeps into pieces of at most so many points, and put each in the pass after its columns' last."""
    passes: defaultdict[int, _Pass] = defaultdict(_Pass)
    free: dict[int, int] = {}
    place = 0
    for patch in patches:
        columns = patch.columns.tolist()
        first = max((free.get(column, 0) for column in columns), default=0)
        for at, start in enumerate(range(patch.start, patch.stop, longest), first):
            passes[at].pieces.append(piece := Patch(patch.columns, start, min(start + longest, patch.stop)))
            free |= dict.fromkeys(columns, at + 1)
            passes[at].places += range(place, place + len(piece))
            place += len(piece)
    return [*passes.values()]
