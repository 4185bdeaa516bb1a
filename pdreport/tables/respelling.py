"""Writing a number or a date as a column's own cells are written, for a function that parses them itself."""

import re
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from pdreport.quiet import quietly

_NUMBER = re.compile(r"\d(?:[\d.,' \xa0\u202f]*\d)?")
_MARKS = [
    (group, point) for group, point in product(("", ",", ".", "'", " ", "\xa0", "\u202f"), ".,") if group != point
]


def respelled(texts: pd.Series, values: pd.Series) -> pd.Series:
    """`texts` has the text of each real value. Any other is written like the nearest, or else is the nearest."""
    if len(new := values[values.notna() & ~values.isin(texts.index)].drop_duplicates()):
        known = texts[texts.index.notna()].sort_index()
        nearest = known.iloc[known.index.get_indexer(pd.Index(new), method="nearest")]
        form = _date_format(known) if values.dtype.kind == "M" else None
        made = [
            value.strftime(form) if form else text if values.dtype.kind == "M" else _like(value, real, text)
            for value, (real, text) in zip(new, nearest.items(), strict=True)
        ]
        texts = pd.concat([texts, pd.Series(made, pd.Index(new), dtype=texts.dtype)])
    return texts.reindex(values).set_axis(values.index)


def _date_format(known: pd.Series) -> str | None:
    some = known.iloc[:: len(known) // 50 + 1]
    with quietly():  # pandas warns of the order of day and month, but both are tried.
        forms = [guess_datetime_format(some.iloc[0], dayfirst=first) for first in (False, True)]
    return next((form for form in forms if form and (some.index.strftime(form) == some).all()), None)


def _like(value: float, real: Any, text: str) -> str:
    """In the form in which `text` writes `real`, which may be as a percentage."""
    if value * real < 0 or not (found := _NUMBER.search(text)):
        return text
    for (group, point), scale in product(_MARKS, (1, 100)):
        places = len(found[0].partition(point)[2])
        if _written(abs(real) * scale, places, group, point) == found[0]:
            needed = len(np.format_float_positional(round(abs(value) * scale, 9)).partition(".")[2])
            return text.replace(found[0], _written(abs(value) * scale, max(places, needed), group, point), 1)
    return text


def _written(number: float, places: int, group: str, point: str) -> str:
    return f"{number:,.{places}f}".translate({ord(","): group, ord("."): point})
