"""Reading a column as numbers, or as whatever it seems to hold."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from pdreport.arrays import Bools, Ints
from pdreport.errors import InputError
from pdreport.tables import cells as read
from pdreport.tables.amounts import Rival, read_amounts
from pdreport.tables.table import Writing


@dataclass(frozen=True, eq=False)
class Reading:
    values: pd.Series
    categorical: bool = False
    blank: Any = np.nan
    """How the model spells a missing value."""
    unseen: Bools | None = None
    """The rows whose level the model never saw."""
    notes: tuple[str, ...] = ()
    inferred: bool = False
    """The model does not say what the column holds."""
    other: "Reading | None" = None
    """A second reading, where the model does not say what it takes. A trial prediction decides."""
    prevails: bool = False
    """As a second reading: it is the likelier one if the model responds to both."""
    richer: bool = False
    """As a second reading: it is the better one if the model answers both alike, as dates are better than text."""
    doubt: str = ""
    """Why there is no second reading, to tell the user if this one fails."""
    rival: Rival | None = None
    parsed: bool = False
    """Whole numbers from a text file, of which the model says nothing. They may be codes."""

    def take(self, rows: Ints) -> "Reading":
        return replace(
            self,
            values=self.values.take(rows).reset_index(drop=True),
            unseen=None if self.unseen is None else self.unseen[rows],
            other=self.other and self.other.take(rows),
            rival=self.rival and replace(self.rival, values=self.rival.values.take(rows).reset_index(drop=True)),
        )

    def as_text(self) -> "Reading":
        """Parsed numbers as the digits that were written."""
        texts = self.values.map({value: f"{value:.0f}" for value in self.values.dropna().unique()})
        return Reading(texts, categorical=True, inferred=True)


def without(values: pd.Series, marker: float) -> pd.Series:
    """With blanks for the marker. A column of only 0 and 1 keeps its two values."""
    if values.dtype.kind not in "iuf" or not (marked := values == marker).any() or values.isin([0, 1]).all():
        return values
    return values.mask(marked)


def number_reading(cells: pd.Series, writing: Writing) -> Reading:
    """Numbers or booleans. Dates are left for the model to take or refuse."""
    cells = plain_dtype(cells)
    if isinstance(cells.dtype, pd.CategoricalDtype):
        cells = cells.astype(object).infer_objects()
    if cells.dtype.kind != "O":
        return Reading(cells)
    booleans = read.to_booleans(cells)
    if booleans is not None:
        return Reading(booleans if booleans.dtype.kind == "b" else booleans.astype(float))
    values, rival = read_amounts(cells, writing)
    return Reading(values, rival=rival)


def read_numbers(cells: pd.Series, writing: Writing) -> pd.Series:
    """The same, where nothing could settle a second meaning."""
    column = number_reading(cells, writing)
    if column.rival and not column.rival.formatted:
        raise column.rival.asked()
    return (column.rival or column).values


def infer(cells: pd.Series, writing: Writing) -> Reading:
    """A column of which the model says nothing: as pandas would read it, and what else it could be."""
    cells = plain_dtype(cells)
    if not read.is_text(cells):
        return Reading(cells, categorical=cells.dtype.kind == "O")
    as_typed = cells if writing.typed else cells.mask(cells == "")
    text = Reading(as_typed, categorical=True)
    if not writing.typed:
        if as_typed.isin(read.BLANKS).any():
            text = Reading(as_typed.mask(as_typed.isin(read.BLANKS)), categorical=True, other=text)
        if text.values.isna().all():
            return Reading(pd.Series(np.nan, index=cells.index, name=cells.name), other=text.other)
        if (booleans := read.to_booleans(cells)) is not None:
            return Reading(booleans, categorical=booleans.dtype.kind == "O", other=text)
        if read.holds_numbers(cells):
            # pandas leaves numbers as text for a "?" among them, so a model that takes that text cleans it.
            marked = text.values.dropna().str.strip().isin(read.NUMBER_BLANKS).any()
            other = replace(text, other=None, prevails=bool(marked))
            return replace(number_reading(cells, writing), other=other)
    try:
        if read.holds_numbers(cells, formatted=True) and not read.holds_numbers(cells):
            return replace(text, other=replace(number_reading(cells, writing), richer=True))
        dates = read.to_dates(cells, writing.date_order)
    except InputError as error:
        return replace(text, doubt=str(error))
    return text if dates is None else replace(text, other=Reading(dates, prevails=True, richer=True))


def plain_dtype(cells: pd.Series) -> pd.Series:
    """pandas' nullable numbers and booleans as the NumPy dtypes that the same column has from a file."""
    if isinstance(cells.dtype, np.dtype) or cells.dtype.kind not in "biuf":
        return cells
    if not cells.hasnans:
        return pd.Series(cells.to_numpy(cells.dtype.type), name=cells.name)
    values = cells.to_numpy(object if cells.dtype.kind == "b" else float, na_value=np.nan)
    return pd.Series(values, name=cells.name)
