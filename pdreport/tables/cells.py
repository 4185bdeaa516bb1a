"""Reading a column of text as numbers, booleans or dates."""

import re
import unicodedata
from collections.abc import Callable, Iterable

import numpy as np
import pandas as pd

from pdreport.errors import InputError, counted, quoted
from pdreport.options import MIN_LEVEL_ROWS

BLANKS = frozenset(
    ["", "NA", "N/A", "n/a", "NaN", "nan", "-NaN", "-nan", "NULL", "null", "None", "<NA>", "#N/A", "#NA"]
)
"""What pandas reads as missing, and so what a model trained from a CSV file saw as missing."""

DASHES = frozenset(["-", "–", "—"])
"""Among numbers, a missing value or an accountant's zero."""

NUMBER_BLANKS = BLANKS | DASHES | {"?", "--", ".", "na", "Na", "NAN", "none", "Null", "NaT", "\\N"}
"""What else stands for a missing value among numbers or dates."""

TRUTHS = {
    **dict.fromkeys(
        ["true", "wahr", "vrai", "verdadero", "vero", "verdadeiro", "waar", "sant", "prawda", "истина"], True
    ),
    **dict.fromkeys(["false", "falsch", "faux", "falso", "onwaar", "falskt", "fałsz", "ложь"], False),
}
"""As spreadsheets write them in each language."""

UNIT = re.compile(r"(?:R|US|C|A)?\$|[€£¥₩₹₽₺₪฿원円元%]|(?<![A-Za-z])(?:USD|EUR|GBP|CHF|JPY|KRW|kr\.?|zł)(?![A-Za-z])")

_SHEET_ERROR = re.compile(r"#[A-Z/0]+[!?]")
_OTHER_MARK = {".": ",", ",": "."}
_NUMBER = {
    mark: re.compile(
        rf"[+-]?(?:(?:\d+[{mark}]?\d*|[{mark}]\d+)(?:e[+-]?\d+)?|inf(?:inity)?"
        rf"|[1-9]\d{{0,2}}(?:[{other} '’]\d{{3}})+(?:[{mark}]\d*)?)",
        re.IGNORECASE | re.ASCII,
    )
    for mark, other in _OTHER_MARK.items()
}

_DAY_AND_MONTH = re.compile(r"(\d{1,2})[./-](\d{1,2})[./-](?:\d{4}|\d{2})(?:[ T].*)?")
_CLEAR_DATE = re.compile(
    r"(?:\d{4}[./-]\d{1,2}[./-]\d{1,2}|\d{1,2}[ -][A-Za-z]{3,9}[ -]\d{4}|[A-Za-z]{3,9} \d{1,2}, \d{4})"
    r"(?:[ T]\d.*)?"
)
_OFFSET = re.compile(r":\d\d(?:\.\d+)? ?(Z|[+-]\d\d:?\d\d)$")

# Most columns are ruled out by their first rows, which spares a pass in Python over every distinct text.
_GLANCE_ROWS = 100
_FEW_NUMBERS, _MANY_WORDS = 10, 50


def is_text(cells: pd.Series) -> bool:
    return cells.dtype.kind == "O" and pd.api.types.infer_dtype(cells) in ("string", "empty")


def is_blank(cells: pd.Series) -> pd.Series:
    return cells.isna() | cells.isin([""]) if cells.dtype.kind == "O" else cells.isna()


def tidy(text: object) -> str:
    """Without stray spaces, and with full-width and typographic characters as their plain forms."""
    plain = str(text)
    return (plain if plain.isascii() else unicodedata.normalize("NFKC", plain).replace("−", "-")).strip()


def bare(text: str) -> str:
    """An amount such as "$2,066.98", "(1,804)" or "34 %" as a plain number. Any other text stays as it is."""
    if text[:1].isdigit() and text[-1].isdigit():
        return text
    number = UNIT.sub("", text, count=1).strip()
    if number in DASHES:
        return number
    number = re.sub(r"^\(\s*(.+?)\s*\)$|^-\s+(.+)", r"-\1\2", number)
    return number if number != text and any(pattern.fullmatch(number) for pattern in _NUMBER.values()) else text


def _distinct(cells: pd.Series, clean: Callable[[str], str] = str) -> tuple[np.ndarray, list[str]]:
    """Each row's position in a list of tidied texts. The last text is empty, for rows that are missing."""
    codes, distinct = pd.factorize(cells)
    cleaned = map(clean, map(tidy, distinct))
    texts = ["" if text in NUMBER_BLANKS or _SHEET_ERROR.fullmatch(text) else text for text in cleaned]
    return codes, [*texts, ""]


def _texts_if(
    cells: pd.Series, fits: Callable[[str], object], clean: Callable[[str], str] = str
) -> tuple[np.ndarray, list[str]] | None:
    """As `_distinct`, if the column is not empty and every text in it fits."""
    for part in (cells.head(_GLANCE_ROWS), cells):
        codes, texts = _distinct(part, clean)
        if not all(fits(text) for text in texts if text):
            return None
    return (codes, texts) if any(texts) else None


def fitting_marks(texts: Iterable[str]) -> list[str]:
    """The decimal marks under which all of the texts are numbers or blank."""
    present = [text for text in texts if text not in NUMBER_BLANKS]
    return [mark for mark, pattern in _NUMBER.items() if all(map(pattern.fullmatch, present))]


def holds_numbers(cells: pd.Series, *, formatted: bool = False) -> bool:
    texts = _texts_if(cells, lambda text: bool(fitting_marks([text])), bare if formatted else str)
    return texts is not None and bool(fitting_marks(texts[1]))


def to_numbers(cells: pd.Series, marks: str) -> pd.Series:
    """Integers if all are written as such, else floats.

    `marks` holds the file's decimal mark; or both, if the file has not shown one; or "", if it has not but
    its format makes a point a decimal point.
    """
    codes, texts = _distinct(cells, bare)
    mark = _decimal_mark(cells, codes, texts, marks)
    plain = str.maketrans({mark: ".", _OTHER_MARK[mark]: None, " ": None, "'": None, "’": None})
    written = [text.translate(plain) for text in texts]
    if codes.min(initial=0) >= 0 and all(re.fullmatch(r"[+-]?\d{1,18}", text) for text in written[:-1]):
        values = np.array([int(text or 0) for text in written], dtype=np.int64)
    else:
        values = np.array([float(text or "nan") for text in written])
    return pd.Series(values[codes], name=cells.name)


def _decimal_mark(cells: pd.Series, codes: np.ndarray, texts: list[str], marks: str) -> str:
    fitting = fitting_marks(texts)
    if len(fitting) == 1:
        return fitting[0]
    if not fitting:
        raise InputError(_not_numbers(cells, codes, texts))
    if len(marks) == 1:
        return marks
    doubtful = next((text for text in texts if "," in text or ("." in text and marks)), None)
    if doubtful is None:
        return "."
    raise InputError(
        f"Column {cells.name!r} has numbers such as {doubtful!r}, where the mark may separate decimals or "
        "thousands. Say which is the decimal mark: --decimal . or --decimal ,",
        fix={"decimal": ["."]},
    )


def _not_numbers(cells: pd.Series, codes: np.ndarray, texts: list[str]) -> str:
    bad = min(
        (np.array([bool(text) and not pattern.fullmatch(text) for text in texts]) for pattern in _NUMBER.values()),
        key=np.count_nonzero,
    )
    rows = np.flatnonzero(bad[codes])
    found = (
        f"Column {cells.name!r} should hold numbers, but has text in {counted(len(rows), 'row')}, first in "
        f"data row {rows[0] + 1}: {quoted(np.array(texts, dtype=object)[bad], 3)}."
    )
    if bad.sum() < sum(map(bool, texts)):
        return f"{found} Correct or empty those cells."
    return f"{found} Write plain numbers, or give the step that made numbers of them as --prepare FILE.py:NAME."


def holds_words(cells: pd.Series) -> bool:
    """Whether a column of text names levels, and does not hold numbers with a few slips among them."""
    if _texts_if(cells, _is_date):
        return False
    codes, texts = _distinct(cells, bare)
    words = np.array([bool(text) and not fitting_marks([text]) for text in texts])
    numbers = sum(map(bool, texts)) - words.sum()
    if not words.any() or to_booleans(cells) is not None:
        return False
    # Levels such as 0, 1, 2 and "3+" are few, and each is common.
    return bool(
        min(numbers, _MANY_WORDS) < words.sum() or (numbers <= _FEW_NUMBERS and words[codes].sum() >= MIN_LEVEL_ROWS)
    )


def to_booleans(cells: pd.Series) -> pd.Series | None:
    """True and False in any letter case, as objects if there are blanks. None if there are other words."""
    meanings = {**TRUTHS, "": np.nan}
    if not (fitting := _texts_if(cells, lambda text: text.lower() in meanings)):
        return None
    codes, texts = fitting
    values = np.array([meanings[text.lower()] for text in texts], dtype=object)[codes]
    return pd.Series(values, name=cells.name).infer_objects()


def _is_date(text: str) -> bool:
    return bool(_CLEAR_DATE.fullmatch(text) or _DAY_AND_MONTH.fullmatch(text))


def to_dates(cells: pd.Series, order: str | None) -> pd.Series | None:
    """Dates and times, or None if the column holds something else."""
    if not (fitting := _texts_if(cells, _is_date)):
        return None
    codes, texts = fitting
    present = [text for text in texts if text]
    numeric = [(int(found[1]), int(found[2])) for found in map(_DAY_AND_MONTH.fullmatch, present) if found]
    # An order is possible if what it takes for the month is never over 12.
    possible = [name for name, month in (("day-first", 1), ("month-first", 0)) if all(p[month] <= 12 for p in numeric)]
    possible = [name for name in possible if order in (name, None)]
    if not possible or (len(possible) == 2 and any(first != second for first, second in numeric)):
        fault = "may be day-first or month-first" if possible else f"are not all {order or 'in one order'}"
        raise InputError(
            f"Column {cells.name!r} has dates such as {present[0]!r}, which {fault}. "
            "Give --date-order day-first or --date-order month-first, or write them as 2024-01-31.",
            fix={"date_order": possible[:1]} if possible else None,
        )
    if possible[0] == "day-first":
        texts = [re.sub(r"^(\d{1,2})[./-](\d{1,2})[./-]", r"\2/\1/", text) for text in texts]
    offsets = {found[1] for found in map(_OFFSET.search, present) if found}
    iso = all(re.match(r"\d{4}-\d\d-\d\d", text) for text in present)
    try:
        dates = pd.to_datetime(texts, format="ISO8601" if iso else "mixed", utc=len(offsets) > 1)
    except ValueError:
        return None
    return pd.Series(dates.take(codes), name=cells.name)
