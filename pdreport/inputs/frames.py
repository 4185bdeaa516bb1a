"""Between frames and bare arrays, which are many times quicker to work on one column at a time."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd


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
