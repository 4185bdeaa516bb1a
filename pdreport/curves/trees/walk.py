"""Curves from a forest, by running the kernel over blocks of rows."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from pdreport.arrays import Floats, Ints
from pdreport.curves.patches import UNCHANGED, Patch, Work
from pdreport.curves.scorer import Scorer
from pdreport.curves.trees.arguments import LEFT, MASK_BITS, RIGHT, STACK_FIELDS, MaskScratch, Scratch, Walk
from pdreport.models.chain.trace import Strands, mixed
from pdreport.models.libraries.base import require
from pdreport.models.libraries.forms import Forest, starts
from pdreport.models.nodes import Nodes
from pdreport.tables.frames import Matrix, dense

MOST_LEAVES = 64
"""Of a tree that is walked by masks."""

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
    sizes: Ints
    trees: Mapping[int, Ints]
    """Those that add to each run of outputs, by its first."""
    baseline: Floats
    scale: float = 1.0
    """A power of two. Leaves are multiplied by it and summed as integers."""
    masks: tuple[Ints, Ints] | None = None
    """`whole` and `kept`, as `MaskScratch` has them."""


class TreeWalk(Scorer):
    name = "exact tree walk"

    def __init__(self, forest: Forest) -> None:
        self._forest = forest
        self.tolerance = forest.tolerance
        self._roots = roots = starts(forest.sizes)
        values = forest.nodes.value
        bound = np.maximum.reduceat(np.abs(values).ravel(), roots * values.shape[1]).sum()
        require(np.isfinite(bound), "a leaf is not finite")
        by_output = {at: np.flatnonzero(forest.first_output == at) for at in np.unique(forest.first_output).tolist()}
        # No sum of leaves can then overflow 63 bits.
        scale = 2.0 ** min(61 - math.frexp(bound)[1], 1000)
        baseline, masks = np.asarray(forest.baseline, dtype=np.float64), _masks(forest)
        self._sums = _Sums(forest.nodes, forest.sizes, by_output, baseline, scale, masks)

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
        roots, tree = starts(sizes), np.arange(len(trees)).repeat(sizes)
        numbers = np.arange(len(tree))
        # Each of these trees has an output of its own.
        value = np.zeros((len(tree), len(trees)))
        value[numbers, tree] = numbers
        taken, masks = numbers + (self._roots[trees] - roots)[tree], self._sums.masks
        nodes, masks = forest.nodes.take(taken)._replace(value=value), masks and (masks[0][trees], masks[1][taken])
        sums = _Sums(nodes, sizes, {0: np.arange(len(trees))}, np.zeros(len(trees)), masks=masks)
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
        from pdreport.curves.trees.masks import walk_masks

        function = walk_masks if sums.masks else walk_trees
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
        roots = np.append(0, sums.sizes).cumsum(dtype=np.int32)
        baselines = sums.baseline.reshape(-1, width)
        steps = np.empty((len(baselines), first_point[-1] + 1, count * width), dtype=np.int64)
        for run, baseline in enumerate(baselines):
            walk = Walk(
                trees=len(sums.trees[run * width]),
                chosen=sums.trees[run * width].astype(np.int32),
                roots=roots,
                width=width,
                scale=np.array([sums.scale]),
                baseline=(np.repeat if sums.masks else np.tile)(baseline, count),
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
            while not run_walk(function, sums.nodes, walk, self._scratch(sums, walk, capacity)):
                capacity *= 4
        raw = steps.view(np.float64)[:, :-1]
        if sums.masks:
            raw = raw.reshape(len(raw), -1, width, count).transpose(0, 2, 1, 3)
        else:
            raw = raw.reshape(len(raw), -1, count, width).transpose(0, 3, 1, 2)
        return raw.reshape(len(sums.baseline), -1, count)

    def _scratch(self, sums: _Sums, walk: Walk, capacity: int) -> Scratch | MaskScratch:
        if sums.masks:
            return MaskScratch(
                int(self._forest.symmetric),
                *sums.masks,
                order=np.arange(walk.rows, dtype=np.int32),
                by_sweep=np.full((walk.sweeps + 1, walk.rows + MASK_BITS), -1, dtype=np.int64),
                tested=np.zeros(walk.sweeps + 1, dtype=np.int64),
                values=np.zeros(sums.sizes.max() + 1, dtype=np.int64),
                lines=np.empty((max(6, walk.width), walk.rows), dtype=np.int64),
                own=np.zeros((walk.width, walk.rows), dtype=np.int64),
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


def _masks(forest: Forest) -> tuple[Ints, Ints] | None:
    """None if a tree has more leaves than a mask has bits."""
    if not forest.symmetric and forest.sizes.max() >= 2 * MOST_LEAVES:
        return None
    nodes, roots = forest.nodes, starts(forest.sizes)
    splits, kept = np.flatnonzero(nodes.left >= 0), np.full((len(nodes.left), 2), -1, dtype=np.int64)
    own_root = roots[roots.searchsorted(splits, "right") - 1]
    if forest.symmetric:
        kept[splits, 0] = ~(1 << splits - own_root)
        return forest.sizes.astype(np.int64) - 1, kept
    leaf = (nodes.left < 0).astype(np.int64)
    rank = starts(leaf)
    rank -= rank[roots].repeat(forest.sizes)
    if rank.max() >= MOST_LEAVES:
        return None
    below, left, right = leaf << rank, own_root + nodes.left[splits], own_root + nodes.right[splits]
    while ((merged := below[left] | below[right]) != below[splits]).any():
        below[splits] = merged
    kept[splits] = ~np.column_stack([below[right], below[left]])
    return below[roots], kept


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
