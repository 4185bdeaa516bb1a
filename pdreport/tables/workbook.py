"""Excel workbooks. A sheet is turned into CSV text, so that headers and cells are read in one way."""

import csv
import io
import re
import zipfile
from collections.abc import Collection
from datetime import datetime
from pathlib import Path
from typing import Any

from pdreport.errors import InputError, did_you_mean, quoted
from pdreport.options import Options
from pdreport.tables.delimited import open_delimited
from pdreport.tables.header import read_top
from pdreport.tables.table import SAMPLE_ROWS, Table, check_table_size


def open_workbook(path: Path, wanted: Collection[str], options: Options) -> Table:
    import openpyxl

    with zipfile.ZipFile(path) as archive:
        check_table_size(sum(member.file_size for member in archive.infolist()))
    with path.open("rb") as stream:
        book = openpyxl.load_workbook(stream, read_only=True, data_only=True)
        sheets = {sheet.title: sheet for sheet in book.worksheets}
        title = options.sheet or _sheet_with_table(sheets, wanted)
        if title not in sheets:
            hint = did_you_mean(title, sheets)
            raise InputError(f"--sheet names {title!r}, but the workbook has {quoted(sheets)}.{hint}")
        content = _as_csv(sheets[title], None, options.decimal).encode()
    return open_delimited(lambda: io.BytesIO(content), wanted, options.model_copy(update={"encoding": "utf-8"}), [","])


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


def _as_csv(sheet: Any, limit: int | None, mark: str | None) -> str:
    # The size that a file declares can be wrong, and would then cut rows off.
    sheet.reset_dimensions()
    rows = [[_written(cell, mark) for cell in row] for row in sheet.iter_rows(max_row=limit, values_only=True)]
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
