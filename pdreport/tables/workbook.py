"""Excel workbooks. A sheet is turned into CSV text, so that headers and cells are read in one way."""

import csv
import io
import re
import zipfile
from collections.abc import Collection, Mapping
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import IO, Any

import pandas as pd

from pdreport.errors import InputError, did_you_mean, quoted
from pdreport.options import Options
from pdreport.tables.delimited import open_delimited
from pdreport.tables.header import read_top
from pdreport.tables.table import SAMPLE_ROWS, Loading, Table, check_table_size

_FORMULA = re.compile(rb"<(\w+:)?f[ >/]")
_STRICT = b"http://purl.oclc.org/ooxml/"
_PENDING = "#UNCALCULATED"


def open_workbook(path: Path, wanted: Collection[str], options: Options) -> Table:
    import openpyxl

    with zipfile.ZipFile(path) as archive:
        check_table_size(sum(member.file_size for member in archive.infolist()))
        pages = (archive.read(name) for name in archive.namelist() if name.startswith("xl/worksheets/"))
        has_formulas = any(_FORMULA.search(page) for page in pages)
        # A program that writes 0 for each result asks for all to be worked out on opening.
        book_xml = archive.read("xl/workbook.xml")
        postponed = b'fullCalcOnLoad="1"' in book_xml
        source = _transitional(archive) if _STRICT in book_xml else path.open("rb")
    with source as stream:
        book = openpyxl.load_workbook(stream, read_only=True, data_only=True)
        sheets = {sheet.title: sheet for sheet in book.worksheets}
        title = options.sheet or _sheet_with_table(sheets, wanted)
        if title not in sheets:
            hint = did_you_mean(title, sheets)
            raise InputError(f"--sheet names {title!r}, but the workbook has {quoted(sheets)}.{hint}")
        pending = (
            _uncalculated(sheets[title], openpyxl.load_workbook(stream, read_only=True)[title], postponed)
            if has_formulas
            else set()
        )
        content = _as_csv(sheets[title], None, options.decimal, pending).encode()
    table = open_delimited(lambda: io.BytesIO(content), wanted, options.model_copy(update={"encoding": "utf-8"}), [","])

    def load(forms: Mapping[str, Loading]) -> tuple[dict[str, pd.Series], list[str]]:
        loaded, notes = table.load(forms)
        if names := [name for name, cells in loaded.items() if cells.isin([_PENDING]).any()]:
            raise InputError(
                f"The workbook has formulas in {quoted(names)} that were never calculated, so it lacks their values. "
                "Open it in Excel or LibreOffice, recalculate and save it."
            )
        return loaded, notes

    return replace(table, load=load) if pending else table


def _transitional(archive: zipfile.ZipFile) -> IO[bytes]:
    """Strict Open XML under the older names of its vocabularies, which are the only ones that openpyxl knows."""
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as copy:
        for name in archive.namelist():
            copy.writestr(
                name, re.sub(_STRICT + rb"(\w+)/", rb"http://schemas.openxmlformats.org/\1/2006/", archive.read(name))
            )
    return stream


def _uncalculated(values: Any, formulas: Any, postponed: bool) -> set[tuple[int, int]]:
    """The formulas that a program wrote with no result, or with 0 for every result, as (row, column) from 0."""
    values.reset_dimensions()
    formulas.reset_dimensions()
    results = {
        (row, column): shown
        for row, lines in enumerate(zip(values.iter_rows(), formulas.iter_rows(), strict=True))
        for column, (shown, written) in enumerate(zip(*lines, strict=True))
        if written.data_type == "f"
    }
    zeros = postponed and all(cell.value == 0 for cell in results.values())
    return {place for place, cell in results.items() if zeros or (cell.value is None and cell.data_type == "n")}


def _sheet_with_table(sheets: dict[str, Any], wanted: Collection[str]) -> str:
    scores = {}
    for title, sheet in sheets.items():
        if head := _as_csv(sheet, SAMPLE_ROWS, None).strip(', \r\n"'):
            top = read_top(head, wanted, [","])
            scores[title] = (top.known, top.width > 1)
    best = [title for title, score in scores.items() if score == max(scores.values())]
    if len(best) > 1:
        raise InputError(f"The workbook has a table on each of {quoted(best)}. Choose one with --sheet.")
    return best[0] if best else next(iter(sheets))


def _as_csv(sheet: Any, limit: int | None, mark: str | None, pending: Collection[tuple[int, int]] = ()) -> str:
    # The size that a file declares can be wrong, and would then cut rows off.
    sheet.reset_dimensions()
    rows = [[_written(cell, mark) for cell in row] for row in sheet.iter_rows(max_row=limit, values_only=True)]
    for row, column in pending:
        rows[row][column] = _PENDING
    width = max(map(len, rows), default=0)
    margin = min((next(at for at, cell in enumerate(row) if cell) for row in rows if any(row)), default=0)
    text = io.StringIO()
    csv.writer(text).writerows((row + [""] * (width - len(row)))[margin:] for row in rows)
    return text.getvalue()


def _written(cell: Any, mark: str | None) -> str:
    if isinstance(cell, float):
        # A fourth decimal keeps 1.234 from being taken for thousands.
        return re.sub(r"(\.\d{3})$", r"\g<1>0", repr(cell)).replace(".", mark or ".")
    if isinstance(cell, datetime):
        return str(cell).removesuffix(" 00:00:00")
    return "" if cell is None else str(cell)
