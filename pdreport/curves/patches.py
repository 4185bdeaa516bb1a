"""Rows and grid points in whichever form a model takes them: a frame, an array or a sparse matrix."""

import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from pdreport.arrays import Floats, Ints
from pdreport.features.grids import Sweep
from pdreport.models.chain.trace import Strands
from pdreport.tables.frames import Matrix, columns_of, frame_from, is_one_matrix, is_sparse, take

Edit: TypeAlias = tuple[int, slice, Any]
"""A column's position, some of its rows, and their new values as a 1-D array."""


@dataclass(frozen=True)
class Patch:
    """One sweep, as positions in a grid table."""

    columns: Ints
    start: int
    stop: int
    most_checked: int = sys.maxsize

    def __len__(self) -> int:
        return self.stop - self.start

    def values(self, grid: Matrix) -> Matrix:
        """(points, changed columns), from an array or a sparse matrix."""
        return grid[self.start : self.stop, self.columns]


UNCHANGED = Patch(np.zeros(0, dtype=int), 0, 1)
"""A sweep of one point that leaves every row as it is."""


@dataclass(frozen=True)
class Work:
    """Rows, and the patches to apply to them. The two tables have the same columns."""

    rows: Matrix
    grid: Matrix
    patches: tuple[Patch, ...]
    compiled: bool = False
    """It is part of a job that repays compiling. That changes no result."""

    @classmethod
    def split(cls, table: Matrix, rows: int, patches: Iterable[Patch]) -> "Work":
        """From one table in which the grid lies below the rows."""
        if is_sparse(table):
            table = table.tocsr()
        return cls(take(table, slice(rows)), take(table, slice(rows, None)), tuple(patches))

    def part(self, rows: Ints | slice, sweeps: Iterable[int]) -> "Work":
        return Work(take(self.rows, rows), self.grid, tuple(self.patches[sweep] for sweep in sweeps), self.compiled)


def lay_out(X: pd.DataFrame, sweeps: Sequence[Sweep]) -> tuple[pd.DataFrame, list[Patch]]:
    """X with a grid below it. Sweeps that share no column share lines of the grid."""
    positions = {name: position for position, name in enumerate(X.columns.tolist())}
    dtypes = X.dtypes.tolist()
    filled = [0] * len(dtypes)
    patches, changes = [], []
    for sweep in sweeps:
        columns = [positions[name] for name in sweep.arrays]
        start = max((filled[column] for column in columns), default=0)
        stop = start + sweep.points
        for column, values in zip(columns, sweep.arrays.values(), strict=True):
            filled[column] = stop
            changes.append((column, slice(len(X) + start, len(X) + stop), _as(values, dtypes[column])))
        patches.append(Patch(np.array(columns, dtype=int), start, stop, sweep.most_checked))
    rows = np.concatenate([np.arange(len(X)), np.zeros(max(1, *filled), dtype=int)])
    return _overwrite(X, rows, changes), patches


def _as(values: Any, dtype: Any) -> Any:
    if values.dtype == dtype:
        return values
    cast = pd.Series(values).astype(dtype)
    if not cast.astype(values.dtype).equals(pd.Series(values, dtype=values.dtype)):
        raise ValueError(f"A sweep holds {values.dtype} values that its {dtype} column cannot hold.")
    return cast.array


def stack(work: Work, rows: Sequence[Ints], points: Sequence[Ints]) -> Matrix:
    """A new table that holds, patch after patch, each of that patch's rows at the matching point."""
    if is_sparse(work.rows):
        return _stack_sparse(work, rows, points)
    grid = columns_of(work.grid)
    changes, start = [], 0
    for patch, point in zip(work.patches, points, strict=True):
        span = slice(start, start + len(point))
        changes += [(column, span, grid[column].take(patch.start + point)) for column in patch.columns]
        start = span.stop
    return _overwrite(work.rows, np.concatenate(rows), changes)


def _stack_sparse(work: Work, rows: Sequence[Ints], points: Sequence[Ints]) -> Matrix:
    from scipy import sparse

    blocks = []
    for patch, row, point in zip(work.patches, rows, points, strict=True):
        changed = np.zeros(work.rows.shape[1], dtype=bool)
        changed[patch.columns] = True
        blocks.append(_only(work.rows, ~changed)[row] + _only(work.grid, changed)[patch.start + point])
    return blocks[0] if len(blocks) == 1 else sparse.vstack(blocks, format="csr")


def _only(matrix: Matrix, columns: Any) -> Matrix:
    kept = matrix.copy()
    kept.data[~columns[kept.indices]] = 0
    kept.eliminate_zeros()
    return kept


def _overwrite(table: Matrix, rows: Ints, changes: Iterable[Edit]) -> Matrix:
    if isinstance(table, np.ndarray):
        matrix = table.take(rows, axis=0)
        for column, span, values in changes:
            matrix[span, column] = values
        return matrix
    if is_one_matrix(table):
        return pd.DataFrame(_overwrite(table.to_numpy(), rows, changes), columns=table.columns, copy=False)
    columns = [values.take(rows) for values in columns_of(table)]
    for column, span, values in changes:
        columns[column][span] = values
    return frame_from(columns, table.columns)


def move_patches(patches: Sequence[Patch], strands: Strands) -> dict[int, Patch]:
    """By position, each patch in a step's output columns, unless one of those also depends on a column outside it."""
    reached = defaultdict(list)
    for column, strand in enumerate(strands):
        for source in strand.inputs:
            reached[source].append(column)
    moved = {}
    for at, patch in enumerate(patches):
        swept = set(patch.columns.tolist())
        columns = sorted({column for source in swept for column in reached[source]})
        if all(strands[column].inputs <= swept for column in columns):
            moved[at] = Patch(np.array(columns, dtype=int), patch.start, patch.stop)
    return moved


def without_each(term: Callable[[Ints], Floats], patches: Sequence[Patch], width: int) -> Iterator[Floats]:
    """For each patch, the sum over all other columns. `term` sums over the columns that it is given.

    Taking a patch's own term off the whole would be quicker, but one huge cell would leave only rounding error.
    """
    swept = np.zeros(width, dtype=bool)
    for patch in patches:
        swept[patch.columns] = True
    shared = None if swept.all() else term(np.flatnonzero(~swept))
    for patch in patches:
        others = swept.copy()
        others[patch.columns] = False
        total = term(np.flatnonzero(others))
        if shared is not None:
            total += shared
        yield total
