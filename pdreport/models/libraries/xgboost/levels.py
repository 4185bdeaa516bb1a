"""The levels that XGBoost keeps of its category columns."""

from dataclasses import replace
from functools import partial
from itertools import dropwhile, pairwise
from typing import Any

import numpy as np
import pandas as pd

from pdreport.errors import InputError
from pdreport.models.libraries.xgboost.saved import first_field
from pdreport.tables.cells import is_blank
from pdreport.tables.column_spec import Need, levels_need

# XGBoost's codes for the dtype of numeric levels. It refuses a column of another width.
_LEVEL_DTYPES = dict(enumerate(["f4", "f8", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8"], start=7))

_KEEP_DTYPES = "Give the table as Parquet or as a DataFrame, with the category dtype that it had in training."


def stored_levels(booster: Any) -> list[dict[str, Any]]:
    if "c" not in (booster.feature_types or ()):
        return []
    stored = first_field(booster.save_raw("ubj"), "cats").get("enc") or ()
    # Release 3.5 has another name for the values of text.
    return [{"values": column.get("utf8_bytes"), **column} for column in stored]


def category_need(stored: dict[str, Any]) -> Need:
    if not stored.get("values") or ("offsets" in stored and not _content(stored).isascii()):
        return Need("levels", learn=partial(_learn_levels, stored))
    return levels_need(training_levels(stored, []), category=True)


def _learn_levels(stored: dict[str, Any], cells: pd.Series) -> Need:
    """Where what the model holds means nothing without the table's own levels."""
    typed = isinstance(cells.dtype, pd.CategoricalDtype)
    if not stored.get("values"):
        if typed:
            return levels_need(cells.cat.categories, category=True)
        raise InputError(
            f"The model takes {cells.name!r} as a category but does not hold its levels (XGBoost stores them "
            f"from 3.1), and a wrong order would give wrong predictions. {_KEEP_DTYPES}"
        )
    own = list(map(str, cells.cat.categories)) if typed else sorted(map(str, cells[~is_blank(cells)].unique()))
    levels = training_levels(stored, own)
    if levels is None:
        raise InputError(
            f"XGBoost stored the {len(stored['offsets']) - 1} non-ASCII levels of {cells.name!r} only in part, and "
            f"the table's {len(own)} levels in sorted order do not complete them. {_KEEP_DTYPES}"
        )
    note = f"The model holds only part of the levels of {cells.name!r}. They were taken to be in sorted order."
    return replace(levels_need(levels, category=True), note=note if levels is own and not typed else "")


def _content(stored: dict[str, Any]) -> bytes:
    return bytes(value % 256 for value in stored["values"])


def training_levels(stored: dict[str, Any], own: list[str]) -> Any:
    """A column's levels in training order, given the table's `own`. None if they cannot be known.

    XGBoost 3.2 measures text in characters but stores bytes. So it keeps only the lengths and a prefix, and
    every level from the first that is not ASCII reads back garbled.
    """
    if "offsets" not in stored:
        return np.array(stored["values"], _LEVEL_DTYPES[stored["type"]])
    content, offsets = _content(stored), stored["offsets"]
    levels = [content[start:stop].decode(errors="replace") for start, stop in pairwise(offsets)]
    if content.isascii():
        return levels
    if list(map(len, own)) == np.diff(offsets).tolist() and "".join(own).encode().startswith(content):
        return own
    doubtful = list(dropwhile(str.isascii, levels))
    confirmed = not set(own).isdisjoint(doubtful) or set(own) <= set(levels)
    return levels if confirmed and "\N{REPLACEMENT CHARACTER}" not in "".join(doubtful) else None
