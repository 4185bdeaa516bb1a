"""Curves from a forest, by running the kernel over blocks of rows."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from pdreport.arrays import Floats, Ints
from pdreport.curves.patches import UNCHANGED, Patch, Work
from pdreport.curves.scorer import Scorer
from pdreport.curves.trees.arguments import LEFT, MASK_BITS, RIGHT, STACK_FIELDS, Scratch, SymmetricScratch, Walk
from pdreport.models.chain.trace import Strands, mixed
from pdreport.models.libraries.base import require
from pdreport.models.libraries.forms import Forest, starts
from pdreport.models.nodes import Nodes
from pdreport.tables.frames import Matrix, dense

_CALL_SECONDS = 1e-7
"""What a prediction costs besides its trees."""

_SEARCHED_ROWS, _SEARCHED_TREES, _RARE_LEAVES = 2000, 8, 4
"""Where rare leaves are sought for the check, and how many of each tree."""

_CACHED_SUMS = 500_000

_WALKS_PER_CALL = 1_000_000
"""Rows times trees. The kernel cannot be interrupted, and this keeps a call to a second or two."""


@dataclass
class _Pass:
    """Pieces of sweeps that can share a walk, since they share no column."""

    pieces: list[Patch] = field(default_factory=list)
    columns: set[int] = field(default_factory=set)
    places: list[int] = field(default_factory=list)
    """For each of its points, the position among the points of all sweeps."""


@dataclass(frozen=True)
class _Sums:
    """What a walk adds up."""

    nodes: Nodes
    roots: Mapping[int, Ints]
    """The trees that add to each run of outputs, by its first."""
    baseline: Floats
    scale: float = 1.0
    """A power of two. Leaves are multiplied by it and summed as integers."""


class TreeWalk(Scorer):
    name = "exact tree walk"

    def __init__(self, forest: Forest) -> None:
        self._forest = forest
        self.tolerance = forest.tolerance
        self._roots = roots = starts(forest.sizes).astype(np.int32)
        values = forest.nodes.value
        bound = np.maximum.reduceat(np.abs(values).ravel(), roots.astype(int) * values.shape[1]).sum()
        require(np.isfinite(bound), "a leaf is not finite")
        by_output = {int(output): roots[forest.first_output == output] for output in np.unique(forest.first_output)}
        # No sum of leaves can then overflow 63 bits.
        scale = 2.0 ** min(61 - math.frexp(bound)[1], 1000)
        self._sums = _Sums(forest.nodes, by_output, np.asarray(forest.baseline, dtype=np.float64), scale)

    @property
    def predict_seconds(self) -> float:
        return _CALL_SECONDS + self._forest.step_seconds * float(np.log2(self._forest.sizes).sum())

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
        roots, tree = starts(sizes).astype(np.int32), np.arange(len(trees)).repeat(sizes)
        numbers = np.arange(len(tree))
        # Each of these trees has an output of its own.
        value = np.zeros((len(tree), len(trees)))
        value[numbers, tree] = numbers
        nodes = forest.nodes.take(numbers + (self._roots[trees] - roots)[tree])._replace(value=value)
        sums = _Sums(nodes, {0: roots}, np.zeros(len(trees)))
        leaves = self._walk(sums, rows, rows, [UNCHANGED]).astype(np.intp).ravel()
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
        passes = _plan(work.patches)
        if len(passes) == 1:
            raw = self._walk(self._sums, rows, grid, passes[0].pieces)
        else:
            raw = np.empty((len(forest.baseline), sum(map(len, work.patches)), len(rows)))
            for one in passes:
                raw[:, one.places] = self._walk(self._sums, rows, grid, one.pieces)
        return forest.finish(raw)

    def _walk(self, sums: _Sums, rows: Floats, grid: Floats, pieces: list[Patch]) -> Floats:
        """The baseline plus the sums of leaves, (outputs, points, rows)."""
        # Numba is slow to import, so only a job that walks does.
        from pdreport.curves.trees.compiling import run_walk
        from pdreport.curves.trees.kernel import walk_trees
        from pdreport.curves.trees.symmetric import walk_symmetric

        function = walk_symmetric if self._forest.symmetric else walk_trees
        (count, columns), width = rows.shape, sums.nodes.value.shape[1]
        owner = np.full(columns, len(pieces), dtype=np.int32)
        table = np.zeros((columns + 1, count + MASK_BITS))
        table[:-1, :count] = rows.T
        for sweep, piece in enumerate(pieces):
            owner[piece.columns] = sweep
            table[piece.columns, count : count + len(piece)] = piece.values(grid).T
        blanks = np.isnan(table)
        if low_blanks := len(table) * int(blanks.any()):
            table = np.concatenate([table, np.where(blanks, -np.inf, table)])
        first_point = np.cumsum([0, *map(len, pieces)], dtype=np.int32)
        baselines = sums.baseline.reshape(-1, width)
        steps = np.empty((len(baselines), first_point[-1] + 1, count * width), dtype=np.int64)
        for run, baseline in enumerate(baselines):
            walk = Walk(
                trees=len(sums.roots[run * width]),
                roots=sums.roots[run * width],
                width=width,
                scale=np.array([sums.scale]),
                baseline=(np.repeat if self._forest.symmetric else np.tile)(baseline, count),
                rows=count,
                table=table,
                low_blanks=low_blanks,
                spare=columns,
                owner=owner,
                sweeps=len(pieces),
                first_point=first_point,
                steps=steps[run],
            )
            capacity = 64
            while not run_walk(function, sums.nodes, walk, self._scratch(walk, capacity)):
                capacity *= 4
        raw = steps.view(np.float64)[:, :-1]
        if self._forest.symmetric:
            raw = raw.reshape(len(raw), -1, width, count).transpose(0, 2, 1, 3)
        else:
            raw = raw.reshape(len(raw), -1, count, width).transpose(0, 3, 1, 2)
        return raw.reshape(len(sums.baseline), -1, count)

    def _scratch(self, walk: Walk, capacity: int) -> Scratch | SymmetricScratch:
        if self._forest.symmetric:
            return SymmetricScratch(
                own=np.zeros((walk.width, walk.rows), dtype=np.int64),
                totals=np.zeros((walk.width, walk.rows), dtype=np.int64),
                leaf=np.zeros(walk.rows + MASK_BITS, dtype=np.int64),
                values=np.zeros((2, self._forest.sizes.max()), dtype=np.int64),
                bits=np.zeros(walk.sweeps + 1, dtype=np.int64),
            )
        points: Ints = np.diff(walk.first_point)
        masks = [(1 << count) - 1 for count in points.tolist()]
        return Scratch(
            own=np.empty((walk.rows, walk.width), dtype=np.int64),
            order=np.empty((2, walk.rows), dtype=np.int32),
            went_left=np.empty(self._forest.sizes.max(), dtype=np.int32),
            reach=np.array([*masks, 0], dtype=np.uint64).view(np.int64),
            runs=np.empty((walk.sweeps + 1, 3), dtype=np.int64),
            moves=np.array([RIGHT, LEFT] * (walk.sweeps + 1), dtype=np.int64),
            capacity=capacity,
            stack=np.empty((capacity, STACK_FIELDS), dtype=np.int64),
            detours=np.empty((capacity, walk.rows + 1), dtype=np.int32),
        )


def _plan(patches: Sequence[Patch]) -> list[_Pass]:
    """Cut the sweeps into pieces that fit a mask, and put each in the first pass that has room."""
    passes: list[_Pass] = []
    place = 0
    for patch in patches:
        columns = set(patch.columns.tolist())
        for start in range(patch.start, patch.stop, MASK_BITS):
            piece = Patch(patch.columns, start, min(start + MASK_BITS, patch.stop))
            chosen = next((one for one in passes if one.columns.isdisjoint(columns)), None)
            if chosen is None:
                passes.append(chosen := _Pass())
            chosen.pieces.append(piece)
            chosen.columns |= columns
            chosen.places += range(place, place + len(piece))
            place += len(piece)
    return passes
