"""Laying out the arguments of a compiled walk, and running it. Importing this module imports Numba."""

from collections.abc import Sequence

import numpy as np

from pdreport.arrays import Floats
from pdreport.curves.patches import Patch
from pdreport.curves.trees.arguments import LEFT, MASK_BITS, RIGHT, STACK_FIELDS, Scratch, SymmetricScratch, Walk
from pdreport.curves.trees.compiling import run_walk
from pdreport.curves.trees.kernel import walk_trees
from pdreport.curves.trees.symmetric import walk_symmetric
from pdreport.models.libraries.forms import Forest, starts


def walk_compiled(forest: Forest, scale: float, rows: Floats, grid: Floats, pieces: Sequence[Patch]) -> Floats:
    """(runs of outputs, points, rows, width), for sweeps that share no column and each fit a mask."""
    (count, columns), width = rows.shape, forest.nodes.value.shape[1]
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
    baselines = np.asarray(forest.baseline, dtype=np.float64).reshape(-1, width)
    steps = np.empty((len(baselines), first_point[-1] + 1, count * width), dtype=np.int64)
    every_root = starts(forest.sizes).astype(np.int32)
    for run, baseline in enumerate(baselines):
        roots = every_root[forest.first_output == run * width]
        walk = Walk(
            trees=len(roots),
            roots=roots,
            width=width,
            scale=np.array([scale]),
            baseline=(np.repeat if forest.symmetric else np.tile)(baseline, count),
            rows=count,
            table=table,
            low_blanks=low_blanks,
            spare=columns,
            owner=owner,
            sweeps=len(pieces),
            first_point=first_point,
            steps=steps[run],
        )
        (_run_symmetric if forest.symmetric else _run_kernel)(forest, walk)
    raw = steps.view(np.float64)[:, :-1]
    if forest.symmetric:
        return raw.reshape(len(raw), -1, width, count).transpose(0, 1, 3, 2)
    return raw.reshape(len(raw), -1, count, width)


def _run_symmetric(forest: Forest, walk: Walk) -> None:
    scratch = SymmetricScratch(
        own=np.zeros((walk.width, walk.rows), dtype=np.int64),
        totals=np.zeros((walk.width, walk.rows), dtype=np.int64),
        leaf=np.zeros(walk.rows + MASK_BITS, dtype=np.int64),
        values=np.zeros((2, forest.sizes.max()), dtype=np.int64),
        bits=np.zeros(walk.sweeps + 1, dtype=np.int64),
    )
    run_walk(walk_symmetric, forest.nodes, walk, scratch)


def _run_kernel(forest: Forest, walk: Walk, capacity: int = 64) -> None:
    masks = [(1 << count) - 1 for count in np.diff(walk.first_point).tolist()]
    scratch = Scratch(
        own=np.empty((walk.rows, walk.width), dtype=np.int64),
        order=np.empty((2, walk.rows), dtype=np.int32),
        went_left=np.empty(forest.sizes.max(), dtype=np.int32),
        reach=np.array([*masks, 0], dtype=np.uint64).view(np.int64),
        runs=np.empty((walk.sweeps + 1, 3), dtype=np.int64),
        moves=np.array([RIGHT, LEFT] * (walk.sweeps + 1), dtype=np.int64),
        capacity=capacity,
        stack=np.empty((capacity, STACK_FIELDS), dtype=np.int64),
        detours=np.empty((capacity, walk.rows + 1), dtype=np.int32),
    )
    if not run_walk(walk_trees, forest.nodes, walk, scratch):
        _run_kernel(forest, walk, 4 * capacity)
