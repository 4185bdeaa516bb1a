"""Finding the separator, the header and the decimal mark in the first lines of a text table."""

import csv
import io
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import islice, pairwise

from pdreport.errors import InputError
from pdreport.shared_state import shared
from pdreport.tables.cells import NUMBER_BLANKS, bare, fitting_marks, tidy
from pdreport.tables.spelling import letters_of
from pdreport.tables.table import SAMPLE_ROWS

SEPARATORS = (",", ";", "\t", "|", " ")
_HEADER_WITHIN = 50

Row = list[str]


@dataclass(frozen=True)
class Top:
    """What the first lines of a text table show."""

    separator: str
    padded: bool
    """A space follows each separator."""
    skip: int
    """The number of lines before the first data row."""
    header: Row | None
    rows: list[Row]
    """The first data rows."""
    known: int
    """How many of the wanted names the header has."""

    @property
    def width(self) -> int:
        return len(self.rows[0] if self.header is None else self.header)


def records(lines: Iterator[str], separator: str, padded: bool) -> Iterator[tuple[int, Row]]:
    """Each row that is not wholly empty, with the number of its last line."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=padded)
    with _cells_of_any_length():
        yield from ((reader.line_num, row) for row in reader if any(map(str.strip, row)))


@shared
def _cells_of_any_length() -> Iterator[None]:
    usual = csv.field_size_limit(2**31 - 1)
    try:
        yield
    finally:
        csv.field_size_limit(usual)


def read_top(head: str, wanted: Collection[str], separators: Collection[str] = SEPARATORS) -> Top:
    """The header is the line where the wanted names are, or else the first that is as wide as the rest."""
    keys = set(map(letters_of, wanted)) - {""}
    candidates = []
    for separator in separators:
        try:
            rows = _first_rows(head, separator, padded=False)
        except csv.Error:
            continue
        if rows:
            candidates.append((*_header_row(rows, keys), separator, rows))
    if not candidates:
        raise InputError("The table has no lines of values. Expected a header, then one row on each line.")
    _, at, separator, rows = max(candidates, key=lambda candidate: candidate[0])
    later = rows[at][1][1:]
    padded = all(cell[:1] in " " for cell in later) and any(later) and not any(name[:1] == " " for name in wanted)
    if padded:
        rows = _first_rows(head, separator, padded)
    line, header = rows[at]
    body = [row for _, row in rows[at + 1 :]]
    known = len(keys & set(map(letters_of, header)))
    if not known and _is_data(header, body):
        return Top(separator, padded, line - 1, None, [header, *body], 0)
    return Top(separator, padded, line, _whole_header(header, body), body, known)


def _first_rows(head: str, separator: str, padded: bool) -> list[tuple[int, Row]]:
    return list(islice(records(io.StringIO(head, newline=""), separator, padded), _HEADER_WITHIN + SAMPLE_ROWS))


def _header_row(rows: list[tuple[int, Row]], keys: set[str]) -> tuple[tuple[int, bool, int], int]:
    """A score for this separator, and the header's position among its rows."""
    top = [row for _, row in rows[:_HEADER_WITHIN]]
    # Under the wrong separator a whole line is one cell, which is slow to tidy and far too long for a name.
    longest = 1000 + 2 * max(map(len, keys), default=0)
    known = []
    for row in top:
        known.append(len(keys & {letters_of(cell.strip(' "')) for cell in row if len(cell) < longest}) if keys else 0)
        if known[-1] > max(1, len(keys) / 2):
            break
    width, regular = Counter(len(row) for _, row in rows).most_common(1)[0]
    # A title fills fewer cells than a header does. An index column needs no name.
    filled = [sum(map(bool, map(str.strip, row[1:]))) + (len(row) == width - 1 > 1) for row in top]
    at = known.index(max(known)) if max(known) else filled.index(max(filled))
    # With decimal commas, a comma can split the rows evenly too, but it does not split the header.
    splits_header = width > 1 and abs(len(top[at]) - width) <= 1 and len(top[at]) > 1
    return (max(known), splits_header, regular - at), at


def _is_number(cell: str) -> bool:
    return tidy(cell) not in NUMBER_BLANKS and bool(fitting_marks([tidy(cell)]))


def _is_data(first: Row, body: list[Row]) -> bool:
    """Whether the first row has numbers wherever the others do, and not just 0, 1, 2 or a run of years."""
    above_numbers = [
        cell
        for cell, *below in zip(first, *body[:20], strict=False)
        if cell.strip() and any(map(_is_number, below)) and fitting_marks(map(tidy, below))
    ]
    if not above_numbers or not all(map(_is_number, above_numbers)):
        return False
    if not all(cell.strip().isdecimal() for cell in above_numbers):
        return True
    labels = list(map(int, above_numbers))
    counts_up = all(after == before + 1 for before, after in pairwise(labels))
    return not (counts_up and (labels[0] == 0 or 1900 <= labels[0] <= 2100))


def _whole_header(header: Row, body: list[Row]) -> Row:
    """Without the empty names that trailing separators leave, and with one for row names as R writes them."""
    while not header[-1].strip() and not any(row[len(header) - 1 : len(header)] not in ([], [""]) for row in body):
        header = header[:-1]
    one_longer = all(len(row) == len(header) + 1 for row in body) and any(row[-1].strip() for row in body)
    return ["", *header] if one_longer and len({row[0] for row in body}) == len(body) else header


def decimal_marks(top: Top) -> str:
    """The file's decimal mark, as `cells.to_numbers` takes it. A column shows it if only one mark fits."""
    columns = zip(*(row for row in top.rows if len(row) >= top.width), strict=False)
    fitting = (fitting_marks(bare(tidy(cell)) for cell in set(column)) for column in columns)
    shown = {marks[0] for marks in fitting if len(marks) == 1}
    if top.separator == ",":
        # A quoted "1,2" may as well be a list, so it only casts doubt on the point.
        return "." if shown == {"."} else ".," if shown == {","} else ""
    return shown.pop() if len(shown) == 1 else ".,"
