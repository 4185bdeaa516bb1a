"""Which lines of a text table are data, and not spacing or a total."""

import logging
import re

import numpy as np
import pandas as pd

from pdreport.arrays import Bools
from pdreport.errors import InputError, counted
from pdreport.tables.cells import bare, fitting_marks, is_blank, tidy, to_numbers

_log = logging.getLogger(__name__)

_GLANCE_ROWS = 1000
LEFT_OUT = "is a total, and was left out."

_TOTAL = re.compile(r"\s*((grand )?totals?|sum|summe|gesamt|합계|총계|合計):?\s*", re.IGNORECASE)


def data_rows(filled: Bools, first: pd.Series, columns: list[pd.Series], marks: str) -> tuple[Bools, list[str]]:
    """The rows to keep, and notes on the others. `first` is the table's first column."""
    rows = filled.copy()
    notes: list[str] = []
    if not filled.any():
        return rows, notes
    top, last = np.flatnonzero(filled)[[0, -1]]
    # An empty row is data if each column is also blank in rows that are not empty.
    if not filled.all() and (len(columns) == 1 or all(is_blank(cells)[filled].any() for cells in columns)):
        rows[:last] = True
    if skipped := int(np.count_nonzero(~rows[:last])):
        notes.append(f"{counted(skipped, 'empty row')} in the table {'is' if skipped == 1 else 'are'} not counted.")
    for end, row in (("last", last), ("first", top)):
        labelled = _TOTAL.fullmatch(str(first[row])) and (first == first[row]).sum() == 1
        if labelled or _adds_up(row, columns, marks):
            rows[row] = False
            return rows, [*notes, f"The table's {end} row {LEFT_OUT}"]
    return rows, notes


def _adds_up(row: int, columns: list[pd.Series], marks: str) -> bool:
    """Whether a row holds the sums of the others: in two columns, or in half of those that it fills."""
    given = [cells for cells in columns if not pd.isna(cell := cells.iat[row]) and cell != ""]
    sums = sum(_is_sum(row, cells, marks) for cells in given)
    return bool(sums) and (sums >= 2 or sums >= len(given) / 2)


def _is_sum(row: int, cells: pd.Series, marks: str) -> bool:
    if cells.dtype.kind == "O":
        if not fitting_marks([bare(tidy(cells.iat[row]))]):
            return False
        try:
            cells = to_numbers(cells, marks)
        except InputError as error:
            _log.debug("A column is not added up. %s", error)
            return False
    values = cells.to_numpy(dtype=float)
    total = values[row]
    if (np.abs(values[:_GLANCE_ROWS]) > abs(total)).any():
        return False
    rest = np.delete(values, row)
    rest = rest[np.isfinite(rest) & (rest != 0)]
    # Each cell may have been rounded for display. In a few rows, a value can be such a sum by chance.
    return bool(len(rest) >= 8 and abs(total) > np.abs(rest).max() and abs(rest.sum() - total) <= 2e-3 * abs(total))


def whole_again(cells: pd.Series, rows: np.ndarray) -> pd.Series:
    """The rows that are data. Whole numbers that only an empty row made floats are integers again."""
    kept = cells[rows].reset_index(drop=True)
    emptied = cells.dtype.kind == "f" and cells[~rows].hasnans
    return kept.astype(np.int64) if emptied and ((kept % 1 == 0) & (kept.abs() < 2**53)).all() else kept
