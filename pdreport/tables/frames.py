"""Between frames, sparse matrices and bare arrays, which are many times quicker to work on one column at a time."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from pdreport.arrays import Floats, Ints

Matrix: TypeAlias = Any
"""A DataFrame, a 2-D array or a CSR matrix."""


def is_plain(dtype: Any) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind in "biuf"


def all_alike(dtypes: Sequence[Any]) -> bool:
    """Whether columns of these dtypes fit one numeric matrix and lose nothing."""
    return len(set(dtypes)) == 1 and is_plain(dtypes[0])


def array_of(column: pd.Series) -> Any:
    """The values in their own dtype: a NumPy array or one of pandas' own."""
    return column.values if isinstance(column.dtype, np.dtype) else column.array


def frame_from(arrays: Sequence[Any], names: Any) -> pd.DataFrame:
    """The columns with their dtypes, indexed from 0. It may share their memory."""
    if all_alike([values.dtype for values in arrays]):
        return pd.DataFrame(np.array(arrays).T, columns=names, copy=False)
    # pandas would infer another dtype for a bare array of objects.
    typed = (pd.Series(values, dtype=object) if values.dtype == object else values for values in arrays)
    frame = pd.DataFrame(dict(enumerate(typed)), copy=False)
    frame.columns = names
    return frame


def is_one_matrix(frame: pd.DataFrame) -> bool:
    """Whether all columns have the same plain numeric dtype, so that `to_numpy` loses nothing."""
    return all_alike(frame.dtypes.tolist())


def columns_of(table: Matrix) -> Any:
    """A dense table as a sequence of 1-D arrays that keep their dtypes."""
    if isinstance(table, np.ndarray):
        return table.T
    if is_one_matrix(table):
        return table.to_numpy().T
    return [array_of(column) for _, column in table.items()]


def take(table: Matrix, rows: Ints | slice) -> Matrix:
    return table.iloc[rows] if isinstance(table, pd.DataFrame) else table[rows]


def is_sparse(table: Matrix) -> bool:
    return type(table).__module__.startswith("scipy.sparse")


def numbers(table: Matrix, dtype: Any = np.float64) -> Matrix:
    """An array, or a sparse matrix if the table is one, with NaN for blanks."""
    if is_sparse(table):
        return table.astype(dtype)
    if isinstance(table, pd.DataFrame) and not is_one_matrix(table):
        return table.to_numpy(dtype=dtype, na_value=np.nan)
    return np.asarray(table.to_numpy() if isinstance(table, pd.DataFrame) else table, dtype=dtype)


def dense(matrix: Matrix, absent: float = 0.0) -> Floats:
    """float64 (rows, columns). `absent` stands for the entries that a sparse matrix leaves out."""
    if not is_sparse(matrix):
        return np.asarray(matrix, dtype=np.float64)
    entries = matrix.tocoo()
    entries.sum_duplicates()
    full = np.full(matrix.shape, absent)
    full[entries.row, entries.col] = entries.data
    return full


def distinct_codes(values: object) -> Ints:
    """Numbers from 0 that are equal only where no model could tell the values apart."""
    if isinstance(values, np.ndarray) and values.dtype.kind == "f":
        values = values.astype(np.float64).view(np.int64)  # 0.0 equals -0.0.
    elif isinstance(values, np.ndarray) and values.dtype == object:
        # 1 equals True, pandas counts None and NaN as one, and a list has no hash.
        values = np.array([value if type(value) is str else id(value) for value in values], dtype=object)
    codes: Ints = pd.factorize(values, use_na_sentinel=False)[0]
    return codes


def bare_array(frame: pd.DataFrame) -> Any:
    """For a model that takes no frame. It may share the frame's memory."""
    kinds = {dtype.kind for dtype in frame.dtypes}
    # Booleans beside numbers would otherwise give an array of objects.
    array = frame.to_numpy(np.float64 if len(kinds) > 1 and kinds <= set("biuf") else None)
    # Some models work in place, and pandas may hand out a read-only view.
    return array if array.flags.writeable else array.copy()


def with_shuffled(frame: pd.DataFrame, name: str, seed: int = 0) -> pd.DataFrame:
    return frame.assign(**{name: frame[name].sample(frac=1, random_state=seed).set_axis(frame.index)})
