"""Telling the columns whose values would point to a person, and so must not be published."""

import re

import pandas as pd

from pdreport.features.grids import Axis

IDENTIFIER = "It looks like an identifier, so its values are not published. The model still receives it."
FREE_TEXT = "It looks like free text, so its values are not published. The model still receives it."

_MANY_VALUES = 20
_SOMEONE = "customer|client|user|patient|member|employee|student|passenger|person|account|order|record|row"
_SURE_NAME = re.compile(
    rf"(?i:(^|[\W_])(({_SOMEONE})?id|uuid|guid|ssn|mrn|e-?mail|phone|passport|iban)$|^id[\W_])"
    rf"|(?i:({_SOMEONE}|phone|card|passport)[\W_]?(no|number)$)|[a-z](Id|ID)$|(고객|회원|주민|등록|전화|계좌)번호$|학번$|사번$"
)
_NUMBER_NAME = re.compile(r"(?i)(^|[\W_])(index|key|no|number)$|^unnamed|번호$")
_TEXT_NAME = re.compile(rf"(?i)^(({_SOMEONE})[\W_]?)?((first|last|full|sur)[\W_]?)?name$|^({_SOMEONE})$|^(이름|성명)$")
# Whole numbers of this size are far more often seconds since 1970 than anyone's number.
_UNIX_TIMES = (1e9, 2.2e9)


def why_private(axis: Axis, column: pd.Series) -> str | None:
    """The reason to give a column no curves, if there is one."""
    if axis.on_line:
        return IDENTIFIER if axis.kind == "integer" and len(axis.grid) > 2 and _is_serial(axis, column) else None
    if axis.level_count > _MANY_VALUES and column.dropna().head(1000).astype(str).str.count(r"\s+").mean() >= 7:
        return FREE_TEXT
    return IDENTIFIER if names_rows(axis, column.count()) else None


def names_rows(axis: Axis, rows: int) -> bool:
    """Whether a feature's levels stand for single rows or people."""
    named = bool(_SURE_NAME.search(axis.name) or _TEXT_NAME.search(axis.name))
    return axis.level_count > _MANY_VALUES and (axis.level_count > rows / 2 or named)


def _is_serial(axis: Axis, column: pd.Series) -> bool:
    sure = bool(_SURE_NAME.search(axis.name))
    low, high = axis.points[0], axis.points[-1 - (axis.grid[-1] is None)]
    long = low >= 1e7 and len(f"{low:.0f}") == len(f"{high:.0f}") and not _UNIX_TIMES[0] <= low <= high < _UNIX_TIMES[1]
    if not (sure or long or _NUMBER_NAME.search(axis.name)):
        return False
    distinct, rows = column.nunique(), column.count()
    if sure:
        return bool(distinct > min(_MANY_VALUES, 0.9 * rows))
    return bool(distinct > _MANY_VALUES and distinct >= (1 if long else 0.9) * rows)
