"""Turns the category columns of a frame into the codes that a boosting library compares."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from pdreport.engine.tables import Table, columns_of, is_one_matrix, numbers


def with_codes(table: Table, levels: Callable[[int, int, pd.Index], Any], dtype: Any) -> Table:
    """The table as numbers, with each level's position among the training levels, or NaN.

    `levels` gives those from a column's position, its rank among category columns, and its own levels.
    """
    if not isinstance(table, pd.DataFrame) or is_one_matrix(table):
        return numbers(table, dtype)
    matrix = np.empty(table.shape, dtype=dtype, order="F")
    rank = 0
    for position, column in enumerate(columns_of(table)):
        if isinstance(column, pd.Categorical):
            trained = pd.Index(levels(position, rank, column.categories))
            codes = np.append(trained.get_indexer(column.categories), -1)[column.codes]
            matrix[:, position] = np.where(codes < 0, np.nan, codes)
            rank += 1
        elif isinstance(column, np.ndarray):
            matrix[:, position] = column
        else:
            matrix[:, position] = column.to_numpy(dtype=dtype, na_value=np.nan)
    return matrix
