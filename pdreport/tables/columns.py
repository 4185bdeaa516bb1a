"""Giving one column of the table the type that the model was trained on."""

from dataclasses import replace

import numpy as np
import pandas as pd

from pdreport.arrays import Bools
from pdreport.errors import InputError, counted, quoted
from pdreport.options import MIN_LEVEL_ROWS
from pdreport.tables import cells as read
from pdreport.tables.column_spec import Need, is_marker
from pdreport.tables.parsed_column import Reading, infer, number_reading, plain_dtype, read_numbers, without
from pdreport.tables.spelling import match_levels
from pdreport.tables.table import Writing

# A column with more distinct values than this, in most of its rows, names rows rather than groups.
_FEW_LEVELS = 20


def convert(cells: pd.Series, need: Need, writing: Writing) -> Reading:
    cells = plain_dtype(cells)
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


def _is_whole(values: pd.Series) -> bool:
    return bool(values.dtype.kind != "f" or (values.notna().any() and (values.dropna() % 1 == 0).all()))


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
        notes.append(
            f"{cells.name!r} is blank in {counted(empty, 'row')}, "
            "as it never was in training. If training filled such blanks, say how with --fill."
        )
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
            "Spell the levels as in training, name the file's --encoding, or check that it belongs to this model."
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
