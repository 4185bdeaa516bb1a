"""CSV and its relatives. Plain numbers go through pandas' own parser; only the other columns become text."""

import csv
import io
import logging
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import IO, Any

import numpy as np
import pandas as pd

from pdreport.errors import InputError, cause, counted
from pdreport.options import Options
from pdreport.tables.cells import BLANKS, DASHES, NUMBER_BLANKS, is_blank
from pdreport.tables.header import SEPARATORS, Top, decimal_marks, read_top, records
from pdreport.tables.rows import data_rows, whole_again
from pdreport.tables.table import MAX_TABLE_BYTES, Loading, Table, check_table_size, numbered_names, unique_names

_log = logging.getLogger(__name__)

Opener = Callable[[], IO[bytes]]
Parsed = dict[int, frozenset[str]]
"""The columns that pandas parses as numbers, each with the texts that mean a blank in it."""

_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "cp1252", "cp949", "cp932")
_NOT_TEXT = (
    "The data file does not read as text. Expected CSV, TSV, Parquet or Excel (.xlsx). "
    "If it is text, name its encoding, as in --encoding utf-16-le."
)
_BLOCK_BYTES = 2**20
_HEAD_CHARACTERS = 2**21
_CHUNK_CELLS = 2_000_000
_PARSED_BLANKS: dict[Loading, frozenset[str]] = {"any": BLANKS, "number": NUMBER_BLANKS - DASHES | {" "}}


# Before pandas 3.1 the default parser can be off in the last digit, which is enough to cross a tree's split.
_EXACT = {"float_precision": "round_trip"} if tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1) else {}


def open_delimited(
    opener: Opener, wanted: Collection[str], options: Options, separators: Collection[str] = SEPARATORS
) -> Table:
    check_table_size(sum(map(len, _blocks(opener))))
    encoding = options.encoding or _encoding(opener)
    with _Text(opener, encoding) as text:
        head = text.read(_HEAD_CHARACTERS) + text.readline(_HEAD_CHARACTERS)
    if "\0" in head:
        raise InputError(_NOT_TEXT)
    top = read_top(head, wanted, separators)
    # Stray spaces are dropped from a name unless the model, or the code before it, may expect them.
    kept = {name.replace(" ", "_") for name in wanted}
    header = [cell if options.prepare or cell.replace(" ", "_") in kept else cell.strip() for cell in top.header or ()]
    names, repeated = unique_names(header or numbered_names(top.width))
    rows = [(row + [""] * len(names))[: len(names)] for row in top.rows]
    sample = pd.DataFrame(rows, columns=names, dtype=object)
    marks = options.decimal or decimal_marks(top)
    stated = options.encoding or encoding.lower().startswith(("utf", "ascii"))
    note = f"The table was read as {encoding}. If any text looks garbled, name its --encoding."
    reader = _Reader(opener, encoding, top, sample, marks, [] if stated else [note])
    return Table(sample, reader.load, repeated, False, marks, has_header=bool(header))


def _blocks(opener: Opener) -> Iterator[bytes]:
    """Up to just past the limit, since a packed file may unpack to any size."""
    with opener() as stream:
        yield from islice(iter(partial(stream.read, _BLOCK_BYTES), b""), MAX_TABLE_BYTES // _BLOCK_BYTES + 1)


def _encoding(opener: Opener) -> str:
    import chardet

    with opener() as stream:
        content = stream.read()
    encoding = chardet.detect(content, include_encodings=_ENCODINGS, max_bytes=len(content) + 1)["encoding"]
    if encoding is None:
        raise InputError(_NOT_TEXT)
    return encoding


class _Text:
    """The file as text, with a clear error if it is not in the encoding."""

    def __init__(self, opener: Opener, encoding: str) -> None:
        self._encoding = encoding
        stream = opener()
        try:
            self._text = io.TextIOWrapper(stream, encoding=encoding, newline=None)
        except LookupError as error:
            stream.close()
            raise InputError(f"--encoding {encoding} is unknown. Try utf-8, cp1252, cp949 or cp1251.") from error

    def __enter__(self) -> io.TextIOWrapper:
        return self._text

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        self._text.close()
        if isinstance(error, UnicodeError):
            raise InputError(
                f"The data file is not {self._encoding} text ({cause(error)}). Name its encoding with "
                "--encoding, or save it as UTF-8."
            ) from error


@dataclass(frozen=True, eq=False)
class _Reader:
    opener: Opener
    encoding: str
    top: Top
    sample: pd.DataFrame
    marks: str
    notes: list[str]

    def load(self, forms: Mapping[str, Loading]) -> tuple[dict[str, pd.Series], list[str]]:
        names = list(self.sample.columns)
        keep = {position for position, name in enumerate(names) if name in forms}
        parsed = self._plain_numbers([forms.get(name, "number") for name in names])
        columns, filled = self._read(keep | {0}, parsed)
        # A column may turn to text further down, or have a point that only the whole column can explain.
        trusted = "iu" if len(self.marks) == 2 else "iuf"
        if again := {at for at, cells in columns.items() if at in parsed and cells.dtype.kind not in trusted}:
            columns |= self._read(again, {at: parsed[at] for at in parsed.keys() - again})[0]
        rows, notes = data_rows(filled, columns[0], [columns[at] for at in keep], self.marks)
        loaded = {names[at]: columns.pop(at) for at in sorted(keep)}
        for name, cells in loaded.items():
            cells.name = name
        if not rows.all():
            for name in loaded:
                loaded[name] = whole_again(loaded[name], rows)
        return loaded, [*self.notes, *notes]

    def _plain_numbers(self, forms: list[Loading]) -> Parsed:
        mark = "," if self.marks == "," else "."
        plain = re.compile(rf"\s*[+-]?(?!0\d)(\d+[{mark}]?\d*|[{mark}]\d+)([eE][+-]?\d+)?\s*")
        return {
            position: _PARSED_BLANKS[form]
            for position, (form, cells) in enumerate(zip(forms, self.sample.to_numpy().T, strict=True))
            if form != "text" and all(map(plain.fullmatch, set(cells) - _PARSED_BLANKS[form]))
        }

    def _read(self, keep: set[int], parsed: Parsed) -> tuple[dict[int, pd.Series], np.ndarray]:
        """The kept columns, and whether each row has anything in any column."""
        width = self.top.width
        pieces: dict[int, list[pd.Series]] = {position: [] for position in keep}
        filled = []
        suspect = False
        for chunk in self._chunks(parsed):
            blank = chunk.isna().to_numpy(copy=True)
            for position in set(chunk.columns) - parsed.keys():
                blank[:, position] = is_blank(chunk[position]) | (chunk[position].isin(DASHES) & (position < width))
            filled.append(~blank.all(axis=1))
            if not blank[:, width:].all():
                self._check_widths()
            suspect |= bool((blank[:, width - 1] & filled[-1]).any())
            for position, cells in chunk.items():
                if position in keep:
                    pieces[position].append(cells)
        rows = np.concatenate(filled)
        if suspect and width > 1 and not self._separators_add_up(len(rows)):
            self._check_widths()
        return {position: _joined(pieces.pop(position)) for position in keep}, rows

    def _chunks(self, parsed: Parsed) -> Iterator[pd.DataFrame]:
        # A spare column takes trailing separators, and shows a row that has too many values.
        width = max(self.top.width, *map(len, self.top.rows), 0) + 1
        settings: dict[str, Any] = {
            "sep": self.top.separator,
            "skipinitialspace": self.top.padded,
            "decimal": "," if self.marks == "," else ".",
            "names": range(width),
            "dtype": {position: str for position in range(width) if position not in parsed},
            "na_values": {position: sorted(blanks) for position, blanks in parsed.items()},
            "chunksize": max(1000, _CHUNK_CELLS // width),
        }
        with _Text(self.opener, self.encoding) as text:
            for _ in range(self.top.skip):
                text.readline()
            try:
                yield from pd.read_csv(
                    text,
                    header=None,
                    index_col=False,
                    keep_default_na=False,
                    low_memory=False,
                    **settings,
                    **_EXACT,
                )
            except pd.errors.ParserError as error:
                self._check_widths()
                raise InputError(
                    f"The table cannot be read ({cause(error)}). Check for a quote that is never closed, "
                    "as in a file that was cut short."
                ) from error

    def _separators_add_up(self, rows: int) -> bool:
        """A quick proof that no row is short, for a file without quotes."""
        separators = 0
        for block in _blocks(self.opener):
            if b'"' in block:
                return False
            separators += block.count(self.top.separator.encode())
        return self.top.skip == 1 and separators == (rows + 1) * (self.top.width - 1)

    def _check_widths(self) -> None:
        """pandas fills a short row with blanks, which would hide a missing cell or a file cut short."""
        width = self.top.width
        with _Text(self.opener, self.encoding) as text:
            rows = records(islice(text, self.top.skip, None), self.top.separator, self.top.padded)
            try:
                odd = next(((n, row) for n, row in rows if len(row) < width or "".join(row[width:]).strip()), None)
            except csv.Error as error:
                _log.debug("The widths of the rows cannot be checked: %s", error)
                return
        if odd:
            line, row = odd
            fix = (
                "Put quotes around a value that holds the separator."
                if len(row) > width
                else ("Complete or remove that line. If it is the last, the file may have been cut short.")
            )
            raise InputError(
                f"Line {line + self.top.skip} of the table has {counted(len(row), 'value')}, "
                f"but the table has {counted(width, 'column')}. {fix}"
            )


def _joined(pieces: list[pd.Series]) -> pd.Series:
    return pieces[0] if len(pieces) == 1 else pd.concat(pieces, ignore_index=True)
