"""The one row that is to be explained: by its number, by its values, or as a case that joins the table."""

from collections.abc import Mapping
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from pdreport.errors import InputError, counted, did_you_mean, quoted
from pdreport.options import Options
from pdreport.tables.cells import BLANKS, is_text, to_dates
from pdreport.tables.opening import open_table
from pdreport.tables.parsed_column import plain_dtype, read_numbers
from pdreport.tables.spelling import match_levels, match_names
from pdreport.tables.table import Loading, Table, Writing


class ChosenRow:
    """It follows the table as that is loaded, so that it counts the same rows as the model gets."""

    def __init__(self, row: Any, where: Any, case: Any, options: Options) -> None:
        if sum(way is not None for way in (row, where, case)) != 1:
            raise InputError("Name the row to explain in exactly one way: --row N, --where COL=VALUE or --case FILE.")
        self._row, self._options, self._where, self.case = row, options, _conditions(where), case
        self._loaded: dict[str, pd.Series] = {}
        self.lacking: list[str] = []
        """The table's columns that the case does not have."""
        self.new: dict[str, Any] = {}
        """The case's values that no row of the table has."""

    def joined(self, table: Table) -> Table:
        names = dict(zip(match_names([*self._where], table.names), self._where, strict=True))
        if None in names:
            hint = did_you_mean(names[None], table.names)
            raise InputError(f"--where names {names[None]!r}, which the table does not have.{hint}")
        self._where = {str(column): self._where[name] for column, name in names.items()}
        own, writing = ({}, None) if self.case is None else self._read_case(table)

        def load(forms: Mapping[str, Loading]) -> tuple[dict[str, pd.Series], list[str]]:
            loaded, notes = table.load({**dict.fromkeys(self._where, "text"), **forms})
            for name, cells in loaded.items() if writing else ():
                # Whether the model needs a column that the case lacks is known only later.
                last = self._like(plain_dtype(cells), own[name], writing) if writing and name in own else cells[:1]
                loaded[name] = _appended(plain_dtype(cells), last)
            self._loaded = loaded
            return loaded, notes

        return replace(table, load=load)

    def position(self) -> int:
        """In the table as it was last loaded."""
        rows = len(next(iter(self._loaded.values())))
        if self.case is not None:
            return rows - 1
        if self._row is not None:
            if isinstance(self._row, bool) or not isinstance(self._row, Integral) or not 0 <= int(self._row) < rows:
                raise InputError(
                    f"--row is {self._row}, and the table has {rows:,} rows. Give one from 0 to {rows - 1}."
                )
            return int(self._row)
        found = np.flatnonzero(np.all([_holds(self._loaded[name], one) for name, one in self._where.items()], axis=0))
        if len(found) != 1:
            advice = f"Add another --where, or give --row {found[0]} for the first" if len(found) else "Check the value"
            raise InputError(
                f"--where matches {counted(len(found), 'row')} in {quoted(self._where)}; expected one. {advice}."
            )
        return int(found[0])

    def _read_case(self, table: Table) -> tuple[dict[str, pd.Series], Writing]:
        given = pd.DataFrame([dict(self.case)]) if isinstance(self.case, Mapping | pd.Series) else self.case
        case = open_table(given, table.names, self._options.model_copy(update={"sheet": None}), lambda _: False)
        cells = case.load(dict.fromkeys(case.names, "text"))[0] if len(case.sample) else {}
        if (rows := len(next(iter(cells.values()), ()))) != 1:
            raise InputError(f"The case has {counted(rows, 'row')}; expected a header and one row. Keep only that one.")
        found = dict(zip(table.names, match_names(table.names, case.names), strict=True))
        self.lacking = [name for name, own in found.items() if own is None]
        # One row seldom shows its decimal mark.
        writing = replace(case.writing(self._options), marks=case.marks if len(case.marks) == 1 else table.marks)
        return {name: cells[own].rename(name) for name, own in found.items() if own is not None}, writing

    def _like(self, cells: pd.Series, own: pd.Series, writing: Writing) -> pd.Series:
        """The case's cell, as the table's column holds such a value."""
        if own.hasnans or own[0] == "" or (own[0] in BLANKS and not cells.isin([own[0]]).any()):
            return pd.Series([np.nan])
        if cells.dtype.kind == "M":
            dates = to_dates(own.astype(str), writing.date_order)
            if dates is None:
                raise InputError(f"The case has {own[0]!r} for {own.name!r}; expected a date, such as 2024-01-31.")
            return dates if dates.dt.tz or not cells.dt.tz else dates.dt.tz_localize(cells.dt.tz)
        own = read_numbers(own, writing) if cells.dtype.kind in "biuf" else own
        levels = cells.dropna().unique()
        (at,) = match_levels(own, levels) if cells.dtype.kind == "O" else [*np.flatnonzero(levels == own[0]), -1][:1]
        if at >= 0:
            return pd.Series(levels[[at]])
        if str(own[0]) not in self._options.missing:
            self.new[str(own.name)] = own[0]
        return own.astype(str) if is_text(cells) else own


def _conditions(where: Any) -> dict[str, Any]:
    if where is None or isinstance(where, Mapping):
        return {str(name): value for name, value in (where or {}).items()}
    parts = [str(text).partition("=") for text in ([where] if isinstance(where, str) else where)]
    if not all(name and sign for name, sign, _ in parts):
        raise InputError(f"--where is {where!r}; expected COL=VALUE, such as customer=C1234.")
    return {name: value for name, _, value in parts}


def _holds(cells: pd.Series, value: Any) -> pd.Series:
    levels = cells.dropna().unique()
    (at,) = match_levels([value], levels)
    return cells.isin(levels[[at]] if at >= 0 else [])


def _appended(cells: pd.Series, last: pd.Series) -> pd.Series:
    """In the column's own type, where that can hold the value."""
    if isinstance(cells.dtype, pd.CategoricalDtype):
        cells = cells.cat.add_categories([one for one in last.dropna() if one not in cells.cat.categories])
    fits = cells.dtype.kind not in "biu" or (
        last.dtype.kind in "biuf" and last.fillna(0.5).astype(cells.dtype).eq(last)[0]
    )
    last = last if fits else last.astype(float)
    return pd.concat([cells, last.astype(cells.dtype) if fits else last], ignore_index=True).rename(cells.name)
