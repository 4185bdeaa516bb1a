"""Finds rows that are the same apart from the swept columns, and so have the same curve."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from pdreport.arrays import Ints
from pdreport.engine.tables import columns_of


class Repeats:
    def __init__(self, X: pd.DataFrame, read: Sequence[int]) -> None:
        """`read` holds the positions of the columns that the model can see."""
        columns = columns_of(X)
        self._codes = {column: _codes(columns[column]) for column in read}
        self._unique = {column for column, codes in self._codes.items() if codes.max() == len(X) - 1}
        self._rows = len(X)

    def distinct(self, swept: Iterable[int]) -> tuple[Ints, Ints] | None:
        """The first row of each kind, and each row's kind. None if all rows differ."""
        others = self._codes.keys() - set(swept)
        if others & self._unique:
            return None
        kinds: Ints = np.zeros(self._rows, dtype=np.int64)
        for column in sorted(others):
            kinds = pd.factorize(kinds * self._rows + self._codes[column])[0]
            if kinds.max() == self._rows - 1:
                return None
        return np.unique(kinds, return_index=True)[1], kinds


def _codes(values: object) -> Ints:
    """Numbers from 0 that are equal only where no model could tell the values apart."""
    if isinstance(values, np.ndarray) and values.dtype.kind == "f":
        values = values.astype(np.float64).view(np.int64)  # 0.0 equals -0.0.
    elif isinstance(values, np.ndarray) and values.dtype == object:
        # 1 equals True, pandas counts None and NaN as one, and a list has no hash.
        keys = (f"={value}" if type(value) is str else f"{id(value)}" for value in values)
        values = np.array(list(keys), dtype=object)
    codes: Ints = pd.factorize(values, use_na_sentinel=False)[0]
    return codes
