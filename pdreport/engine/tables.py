"""Rows and grid points in whichever form a model takes them: a frame, an array or a sparse matrix."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from pdreport.arrays import Floats, Ints
from pdreport.engine.sweep import Sweep
from pdreport.inputs.frames import all_alike, array_of, frame_from

Table: TypeAlias = Any
"""A DataFrame, a 2-D array or a CSR matrix."""

Change: TypeAlias = tuple[int, slice, Any]
"""A column's position, some of its rows, and their new values as a 1-D array."""


@dataclass(frozen=True)
class Patch:
    """One sweep, as positions in a grid table."""

    columns: Ints
    start: int
    stop: int

    def __len__(self) -> int:
        return self.stop - self.start

    def values(self, grid: Table) -> Table:
        """(points, changed columns), from an array or a sparse matrix."""
        return grid[self.start : self.stop, self.columns]


@dataclass(frozen=True)
class Work:
    """Rows, and the patches to apply to them. The two tables have the same columns."""

    rows: Table
    grid: Table
    patches: tuple[Patch, ...]

    @classmethod
    def split(cls, table: Table, rows: int, patches: Iterable[Patch]) -> "Work":
        """From one table in which the grid lies below the rows."""
        if is_sparse(table):
            table = table.tocsr()
        return cls(take(table, slice(rows)), take(table, slice(rows, None)), tuple(patches))

    def part(self, rows: Ints | slice, sweeps: Iterable[int]) -> "Work":
        return Work(take(self.rows, rows), self.grid, tuple(self.patches[sweep] for sweep in sweeps))


def lay_out(X: pd.DataFrame, sweeps: Sequence[Sweep]) -> tuple[pd.DataFrame, list[Patch]]:
    """X with a grid below it. Sweeps that share no column share lines of the grid."""
    positions = {name: position for position, name in enumerate(X.columns.tolist())}
    dtypes = X.dtypes.tolist()
    filled = [0] * len(dtypes)
    patches, changes = [], []
    for sweep in sweeps:
        columns = [positions[name] for name in sweep.arrays]
        start = max(filled[column] for column in columns)
        stop = start + sweep.points
        for column, values in zip(columns, sweep.arrays.values(), strict=True):
            filled[column] = stop
            changes.append((column, slice(len(X) + start, len(X) + stop), _as(values, dtypes[column])))
        patches.append(Patch(np.array(columns), start, stop))
    rows = np.concatenate([np.arange(len(X)), np.zeros(max(filled), dtype=int)])
    return _overwrite(X, rows, changes), patches


def _as(values: Any, dtype: Any) -> Any:
    if values.dtype == dtype:
        return values
    cast = pd.Series(values).astype(dtype)
    if not cast.astype(values.dtype).equals(pd.Series(values, dtype=values.dtype)):
        raise ValueError(f"A sweep holds {values.dtype} values that its {dtype} column cannot hold.")
    return cast.array


def stack(work: Work, rows: Sequence[Ints], points: Sequence[Ints]) -> Table:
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


def _stack_sparse(work: Work, rows: Sequence[Ints], points: Sequence[Ints]) -> Table:
    from scipy import sparse

    blocks = []
    for patch, row, point in zip(work.patches, rows, points, strict=True):
        changed = np.zeros(work.rows.shape[1], dtype=bool)
        changed[patch.columns] = True
        blocks.append(_only(work.rows, ~changed)[row] + _only(work.grid, changed)[patch.start + point])
    return blocks[0] if len(blocks) == 1 else sparse.vstack(blocks, format="csr")


def _only(matrix: Table, columns: Any) -> Table:
    kept = matrix.copy()
    kept.data[~columns[kept.indices]] = 0
    kept.eliminate_zeros()
    return kept


def _overwrite(table: Table, rows: Ints, changes: Iterable[Change]) -> Table:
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


def is_one_matrix(frame: pd.DataFrame) -> bool:
    """Whether all columns have the same plain numeric dtype, so that `to_numpy` loses nothing."""
    return all_alike(frame.dtypes.tolist())


def columns_of(table: Table) -> Any:
    """A dense table as a sequence of 1-D arrays that keep their dtypes."""
    if isinstance(table, np.ndarray):
        return table.T
    if is_one_matrix(table):
        return table.to_numpy().T
    return [array_of(column) for _, column in table.items()]


def take(table: Table, rows: Ints | slice) -> Table:
    return table.iloc[rows] if isinstance(table, pd.DataFrame) else table[rows]


def is_sparse(table: Table) -> bool:
    return type(table).__module__.startswith("scipy.sparse")


def numbers(table: Table, dtype: Any = np.float64) -> Table:
    """An array, or a sparse matrix if the table is one, with NaN for blanks."""
    if is_sparse(table):
        return table.astype(dtype)
    if isinstance(table, pd.DataFrame) and not is_one_matrix(table):
        return table.to_numpy(dtype=dtype, na_value=np.nan)
    return np.asarray(table.to_numpy() if isinstance(table, pd.DataFrame) else table, dtype=dtype)


def dense(matrix: Table, absent: float = 0.0) -> Floats:
    """float64 (rows, columns). `absent` stands for the entries that a sparse matrix leaves out."""
    if not is_sparse(matrix):
        return np.asarray(matrix, dtype=np.float64)
    entries = matrix.tocoo()
    entries.sum_duplicates()
    full = np.full(matrix.shape, absent)
    full[entries.row, entries.col] = entries.data
    return full
