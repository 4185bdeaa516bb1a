"""Giving one column of the table the type that the model was trained on."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from pdreport.arrays import Bools, Ints
from pdreport.errors import InputError, counted, quoted
from pdreport.options import MIN_LEVEL_ROWS
from pdreport.tables import cells as read
from pdreport.tables.amounts import Rival, read_amounts
from pdreport.tables.spelling import match_levels
from pdreport.tables.table import OTHER_ENCODINGS, Loading, Writing

# A column with more distinct values than this, in most of its rows, names rows rather than groups.
_FEW_LEVELS = 20


@dataclass(frozen=True, eq=False)
class Need:
    """What one input column must hold."""

    kind: Literal["any", "number", "codes", "levels", "text"] = "any"
    """"codes" are numbers that the model takes as unordered levels, without knowing which."""
    levels: pd.Index | None = None
    """For "levels": those seen in training, in the model's order and dtype, without blanks."""
    category: bool = False
    """The column is passed as a pandas category, in which an unseen level is a blank."""
    ordered: bool = False
    blank: Any = np.nan
    """How the model spells a missing value."""
    saw_blank: bool = True
    guessed: bool = False
    """The levels belong to a later step, and code that cannot be inspected runs before it."""
    learn: Callable[[pd.Series], "Need"] | None = None
    """Completes a need that the model alone cannot state, given the whole column."""
    note: str = ""
    """An assumption that the report's reader should know of."""
    codes: tuple[float, ...] = ()
    """The number that the model gets for each level. A table may hold these in their place."""
    knows: Callable[[list[Any]], Any] | None = None
    """Which of some levels the model tells apart, where `levels` are only the table's own."""

    @property
    def form(self) -> Loading:
        """Levels must arrive as typed, because "01" and "NA" may be among them."""
        if self.kind == "any":
            return "any"
        numeric = self.levels is not None and self.levels.dtype.kind in "iuf"
        return "number" if numeric or self.kind in ("number", "codes") else "text"


ANY = Need()


NUMBER = Need("number")


CODES = Need("codes")


def levels_need(values: Any, *, category: bool = False, ordered: bool = False) -> Need:
    """The need for a list of training levels, which may include a missing value."""
    given = pd.Index(values, dtype=getattr(values, "dtype", object), tupleize_cols=False)
    levels = given.dropna()
    if levels.dtype == object:
        levels = pd.Index(levels.tolist(), tupleize_cols=False)
    blanks = list(given[given.isna()])
    # With no true blank among the levels, these are what blanks became on their way to text.
    spelled = [text for text in ("", "nan") if text in levels]
    blank = blanks[-1] if blanks else spelled[0] if spelled else np.nan
    return Need("levels", levels, category, ordered, blank, saw_blank=category or bool(blanks or spelled))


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
    """Whole numbers from a text file, of which the model says nothing. They may be codes or a sheet's dates."""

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

    def as_dates(self) -> "Reading | None":
        """Parsed numbers as a spreadsheet's count of days, if they fall between 1927 and 2119."""
        if not self.values.dropna().between(10_000, 80_000).all():
            return None
        return Reading(pd.to_datetime(self.values, unit="D", origin="1899-12-30"), inferred=True)


def convert(cells: pd.Series, need: Need, writing: Writing) -> Reading:
    cells = _plain_dtype(cells)
    if need.learn:
        need = need.learn(cells)
    if is_marker(need.blank):
        column = number_reading(cells, writing)
        plain = convert(without(column.values, need.blank), replace(need, blank=np.nan), writing)
        return replace(plain, blank=need.blank, parsed=False)
    if need.kind == "levels":
        column = _levels(cells, need, writing)
        return replace(column, other=infer(cells, writing)) if need.guessed else column
    if need.kind == "text":
        values = cells if writing.typed or need.blank != "" else cells.mask(cells == "")
        return Reading(values, categorical=True, blank=need.blank)
    if need.kind == "any":
        column = infer(cells, writing)
        parsed = not writing.typed and column.values.dtype.kind in "iuf" and _is_whole(column.values)
        return replace(column, blank=need.blank, inferred=True, parsed=parsed and column.other is None)
    return replace(number_reading(cells, writing), categorical=need.kind == "codes")


def is_marker(blank: Any) -> bool:
    """Whether a missing value is spelled as a number, such as -999."""
    return isinstance(blank, float) and not np.isnan(blank)


def without(values: pd.Series, marker: float) -> pd.Series:
    """With blanks for the marker. A column of only 0 and 1 keeps its two values."""
    if values.dtype.kind not in "iuf" or not (marked := values == marker).any() or values.isin([0, 1]).all():
        return values
    return values.mask(marked)


def _is_whole(values: pd.Series) -> bool:
    return bool(values.dtype.kind != "f" or (values.notna().any() and (values.dropna() % 1 == 0).all()))


def number_reading(cells: pd.Series, writing: Writing) -> Reading:
    """Numbers or booleans. Dates are left for the model to take or refuse."""
    cells = _plain_dtype(cells)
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
    if column.rival:
        raise InputError(column.rival.question)
    return column.values


def infer(cells: pd.Series, writing: Writing) -> Reading:
    """A column of which the model says nothing: as pandas would read it, and what else it could be."""
    cells = _plain_dtype(cells)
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


def _plain_dtype(cells: pd.Series) -> pd.Series:
    """pandas' nullable numbers and booleans as the NumPy dtypes that the same column has from a file."""
    if isinstance(cells.dtype, np.dtype) or cells.dtype.kind not in "biuf":
        return cells
    if not cells.hasnans:
        return pd.Series(cells.to_numpy(cells.dtype.type), name=cells.name)
    values = cells.to_numpy(object if cells.dtype.kind == "b" else float, na_value=np.nan)
    return pd.Series(values, name=cells.name)


def _levels(cells: pd.Series, need: Need, writing: Writing) -> Reading:
    levels = need.levels
    assert levels is not None
    cells = _decoded(cells, need) if need.codes else cells
    if levels.dtype.kind in "iuf" and not need.guessed:
        cells = read_numbers(cells, writing)
        # 0.1 in a file is the single-precision level only after the same rounding.
        cells = cells.astype(np.float32) if levels.dtype == np.float32 else cells
    codes, distinct = pd.factorize(cells)
    found = match_levels(distinct, levels, exactly=need.guessed)
    _check_encoding(str(cells.name), distinct, found >= 0, need, writing)
    blanks = {need.blank} if isinstance(need.blank, str) else set()
    if not writing.typed:
        blanks |= {*read.BLANKS, *(() if need.guessed else "?")}
    blank = np.array([isinstance(value, str) and value.strip() in blanks for value in distinct], dtype=bool)
    blank &= (found < 0) | np.array([value == "" for value in distinct], dtype=bool)
    new = (found < 0) & ~blank
    # Unseen levels follow the known ones, so that every cell has a position.
    found[new] = len(levels) + np.arange(new.sum())
    positions = np.append(np.where(blank, -1, found), -1)[codes]
    values = _level_values(cells, positions, pd.Index(list(distinct[new])), need, writing)
    column = Reading(values, categorical=not need.ordered, blank=np.nan if need.category else need.blank)
    if need.guessed:
        return column
    unseen = positions >= len(levels)
    notes = [need.note, _unseen_note(cells, unseen, positions >= 0, need)]
    if read.is_text(cells) and levels.inferred_type == "string":
        respelled = np.append(~new & ~blank & ~pd.Index(distinct).isin(levels), False)[codes].sum()
        if respelled:
            notes.append(
                f"In {counted(respelled, 'row')}, {cells.name!r} was matched to a level that the model "
                "spells with other spaces, capitals or zeros."
            )
    if not need.saw_blank and (empty := (positions < 0).sum()):
        notes.append(f"{cells.name!r} is blank in {counted(empty, 'row')}, as it never was in training.")
    return replace(column, unseen=unseen if unseen.any() else None, notes=tuple(filter(None, notes)))


def _decoded(cells: pd.Series, need: Need) -> pd.Series:
    """The levels, if the table holds their codes."""
    assert need.levels is not None
    codes, distinct = pd.factorize(cells)
    as_levels, as_codes = (np.append(match_levels(distinct, known), -1) for known in (need.levels, need.codes))
    if (as_codes[codes] >= 0).sum() <= (as_levels[codes] >= 0).sum():
        return cells
    spelled = np.where(
        as_codes >= 0, np.array(need.levels, dtype=object)[as_codes], np.array([*distinct, np.nan], object)
    )
    return pd.Series(spelled[codes], name=cells.name).infer_objects()


def _check_encoding(name: str, distinct: Any, known: Bools, need: Need, writing: Writing) -> None:
    foreign = [at for at, value in enumerate(distinct) if not str(value).isascii()] if writing.guessed_encoding else []
    if not foreign or need.levels is None:
        return
    if need.knows:
        # Such a model may not use the column at all, so it must know the same bytes in another encoding.
        texts = [str(distinct[at]) for at in foreign]
        stored = [text.encode(str(writing.guessed_encoding), "replace") for text in texts]
        others = [one.decode(other, "replace") for other in OTHER_ENCODINGS for one in stored]
        garbled = not np.any(need.knows(texts)) and bool(np.any(need.knows(others)))
    else:
        garbled = not known[foreign].any() and not all(str(level).isascii() for level in need.levels)
    if garbled:
        writing.check_encoding(f"{name!r} holds {quoted(distinct[foreign], 3)}, which the model does not know")


def _level_values(cells: pd.Series, positions: np.ndarray, new: pd.Index, need: Need, writing: Writing) -> pd.Series:
    levels = need.levels
    assert levels is not None
    numeric = levels.dtype.kind in "iuf"
    if numeric and not need.category and isinstance(need.blank, float):
        values = infer(cells, writing).values if need.guessed else cells
        whole = levels.dtype.kind != "f" and len(new) == 0 and not values.hasnans
        return values.astype(np.int64) if whole else values
    if len(new) and (need.guessed or not need.category):
        levels = levels.append(pd.Index(infer(pd.Series(new), writing).values) if numeric else new)
    values = pd.Categorical.from_codes(np.where(positions < len(levels), positions, -1), levels, need.ordered)
    if need.category:
        return pd.Series(values, name=cells.name)
    if (positions < 0).any() and levels.dtype.kind in "biu":
        # Floats would not be the same levels.
        return pd.Series(np.append(levels.astype(object), np.nan)[positions], name=cells.name, dtype=object)
    return pd.Series(values, name=cells.name).astype(levels.dtype)


def _unseen_note(cells: pd.Series, unseen: Bools, filled: Bools, need: Need) -> str:
    if not unseen.any():
        return ""
    counts = cells[unseen].astype(object).value_counts()
    names_rows = cells.nunique() > max(_FEW_LEVELS, filled.sum() / 2)
    if unseen.sum() > filled.sum() / 2 and not names_rows:
        known = quoted(() if need.levels is None else need.levels, 5)
        raise InputError(
            f"In {unseen.sum():,} of its {counted(filled.sum(), 'filled row')}, {cells.name!r} has a level "
            f"that the model never saw: {quoted(counts.index, 5)}. The model knows {known}. "
            "Spell the levels as in training, and check that this table belongs to this model."
        )
    common = counts[counts >= MIN_LEVEL_ROWS].head(0 if names_rows else 5)
    parts = [f"{str(level)!r} ({counted(count, 'row')})" for level, count in common.items()]
    if len(common) < len(counts):
        parts.append(counted(len(counts) - len(common), "other level" if len(common) else "level"))
    fate = " They count as missing." if need.category else ""
    return (
        f"In {counted(unseen.sum(), 'row')}, {cells.name!r} has a level that the model never saw: "
        f"{', '.join(parts)}.{fate}"
    )
