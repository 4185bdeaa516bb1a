"""Telling the columns whose values would point to a person, and showing such a feature without them."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from pdreport.arrays import Floats
from pdreport.features.grids import MOST_LEVELS, Axis, Secret, numbers_of
from pdreport.features.people import are_names
from pdreport.report.values import Value

IDENTIFIER = "It looks like an identifier"
FREE_TEXT = "It looks like free text"
RARE = "Too few rows share its levels"
_CONTACT = "It looks like addresses, paths, or phone or account numbers"
_PEOPLES_NAMES = "It looks like people's names"
_MANY = f"It is text with more than {MOST_LEVELS} levels"
_ASKED = "The model's owners asked for that"

_MANY_VALUES = 20
_PEOPLE = "customer|client|user|patient|member|employee|student|passenger|person|account"
_SOMEONE = f"{_PEOPLE}|order|record|row"
_OWN_NUMBER = r"(^|[\W_])(ssn|mrn|iban)$|(고객|회원|주민|전화|계좌)번호$|학번$|사번$"
_ID_NAME = re.compile(
    rf"(?i:(^|[\W_])(({_SOMEONE})?id|uuid|guid|passport)$|^id[\W_]|{_OWN_NUMBER})"
    rf"|(?i:({_SOMEONE}|phone|card|passport)[\W_]?(no|number)$)|[a-z](Id|ID)$|등록번호$"
)
_NUMBER_NAME = re.compile(r"(?i)(^|[\W_])(index|key|no|number)$|^unnamed|번호$")
_TEXT_NAME = re.compile(rf"(?i)^(({_SOMEONE})[\W_]?)?name$|^({_SOMEONE})$|(^|[\W_])(e-?mail|phone)$")
_PERSON_NAME = re.compile(rf"(?i)(first|last|full|sur|family|given|{_PEOPLE})[\W_]?name$|^(name|이름|성명)$")
_PERSON_ID = re.compile(rf"(?i)({_PEOPLE})[\W_]?id$|{_OWN_NUMBER}")
_AMOUNT_NAME = re.compile(
    r"(?i)income|salary|wage|price|cost|amount|value|revenue|balance|sales|debt|loan|population|area"
)
_CONTACT_TEXT = re.compile(
    r"""[^\s@]@[^\s@]+\.\w  # an e-mail address
    | (?<!\d)(\d{1,3}\.){3}\d{1,3}(?!\d)  # a computer's address
    | \d+\ [\w\ ]+\ (?i:street|st|road|rd|avenue|ave|lane|drive|boulevard)\b
    | (?i:stra(ss|ß)e|str\.|weg|gasse|platz|allee|straat|laan)\ \d | [로길]\ \d
    | \d,?\ (?i:rue|avenue|boulevard)\  | \b(?i:calle|avenida|via|rua)\ [\w\ ]+,?\ \d
    | (?<![\w/])(~|/home|/Users|/root|/mnt|/media|/Volumes|/tmp|/var|/srv|/opt|[A-Za-z]:)[/\\]\w | ^\\\\\w  # a path
    | (\d[\ ()./-]{0,2}){7} | \d{6}  # a phone or an account
    | [0-9a-fA-F]{8}-?[0-9a-fA-F]{4}-?[0-9a-fA-F]{4}
    """,
    re.VERBOSE,
)
_HARMLESS_TEXT = re.compile(
    r"""(\d{4}([./-]\d\d?){2} | (\d\d?[./-]){2}\d\d(\d\d)?)([\ T][\d:.+Z]+)?  # a date
    | (19|20)\d\d([01]\d([0-3]\d)?|[\ /–-]+(19|20)\d\d)
    | [^\d]{0,6}\d*(00|01|99)[^\d]{0,6}((?<!\d)\d+(000|999)[^\d]{0,9})?  # an amount, or a band of them
    | -?\d*\.\d+ | [(\[].*,.*[)\]]
    """,
    re.VERBOSE,
)
# Whole numbers in these ranges are far more often seconds since 1970, or dates, than anyone's number.
_TIMES = ((1e9, 2.2e9), (1e12, 2.2e12), (190_001, 210_012), (19_000_101, 21_001_231))


@dataclass(frozen=True)
class Privacy:
    """What the user said, in the names of columns or of features."""

    withhold: Collection[str] = ()
    publish: Collection[str] = ()

    def reason(self, axis: Axis, X: pd.DataFrame) -> str | None:
        """Why a feature's values are not to be published, if they are not."""
        names = {axis.name, *axis.columns}
        if names & {*self.withhold}:
            return _ASKED
        if names & {*self.publish}:
            return None
        if found := identifies(axis, X):
            return found
        texts = [level for level in axis.grid if isinstance(level, str) and not axis.on_line]
        if any(_CONTACT_TEXT.search(text) and not _HARMLESS_TEXT.fullmatch(text) for text in texts):
            return _CONTACT
        # Two values say only whether there is one.
        if (texts and _PERSON_NAME.search(axis.name)) or (axis.level_count > 2 and _PERSON_ID.search(axis.name)):
            return IDENTIFIER
        if are_names(texts):
            return _PEOPLES_NAMES
        column = X[axis.columns[0]]
        if (
            not texts
            and axis.kind in ("integer", "categorical")
            and column.dtype.kind != "b"
            and _are_codes(axis, column)
        ):
            return _CONTACT
        return _MANY if texts and axis.level_count > MOST_LEVELS else None


def identifies(axis: Axis, X: pd.DataFrame) -> str | None:
    """Whether a feature's values stand for single rows or people, or are free text."""
    if axis.on_line:
        return IDENTIFIER if axis.kind == "integer" and len(axis.grid) > 2 and _is_serial(axis, X) else None
    if axis.level_count <= _MANY_VALUES:
        return None
    column = X[axis.columns[0]]
    if column.dropna().head(1000).astype(str).str.count(r"\s+").mean() >= 7:
        return FREE_TEXT
    named = any(pattern.search(axis.name) for pattern in (_ID_NAME, _TEXT_NAME, _PERSON_NAME))
    return IDENTIFIER if named or axis.level_count > column.count() / 2 else None


def _is_serial(axis: Axis, X: pd.DataFrame) -> bool:
    bound = min if _ID_NAME.search(axis.name) else max if _NUMBER_NAME.search(axis.name) else None
    return bool(bound and X[axis.name].nunique() > bound(_MANY_VALUES, 0.9 * X[axis.name].count()))


def _are_codes(axis: Axis, column: pd.Series) -> bool:
    """Long whole numbers of one length that measure nothing: they repeat exactly, or are unique and evenly spread."""
    shown = [abs(value) for value in axis.grid if isinstance(value, int | float)]
    if not shown or min(shown) < 1e4 or _AMOUNT_NAME.search(axis.name):
        return False
    values: Floats = np.unique(numbers_of(column.astype(float)))
    values = values[np.isfinite(values)]
    low, high, rows = values[0], values[-1], column.count()
    length = len(f"{high:.0f}")
    one_length = len(f"{low:.0f}") >= length - (length > 8)
    if (
        not one_length
        or (values % 1).any()
        or np.mean(values % 100 == 0) > 0.5
        or any(a <= low <= high <= b for a, b in _TIMES)
    ):
        return False
    if len(values) < 0.98 * rows:
        return length > 8 or (length > 5 and 2 < len(values) < rows / 2)
    uneven = np.abs((values - low) / (high - low + 1e-9) - np.linspace(0, 1, len(values))).max()
    return length > 7 or (
        rows >= _MANY_VALUES and uneven < 1.7 / np.sqrt(rows) and (length > 5 or high - low < 3 * rows)
    )


def withheld(axis: Axis, X: pd.DataFrame, reason: str) -> Axis:
    """The same sweep under other names: percentiles, or levels numbered from the commonest."""
    blank: list[Value] = [None] * (axis.grid[-1] is None)
    present, values = len(axis.grid) - len(blank), axis.encode(X)
    if not axis.on_line:
        counts = np.bincount(values[values >= 0].astype(int), minlength=present)
        # Their sorted order would say something of their names.
        order = np.lexsort((np.random.default_rng(0).permutation(present), -counts))
        order = np.append(np.arange(present) if axis.kind == "ordered" else order, [present] * len(blank)).astype(int)
        grid: list[Value] = [*(f"level {number + 1}" for number in range(present)), *blank]
        secret = Secret(reason, [axis.grid[at] for at in order], np.zeros((2, 0)))
        kind = axis.kind if axis.kind == "ordered" else "categorical"
        return replace(axis, kind=kind, grid=grid, sweep=axis.sweep.take(order), secret=secret)
    ordered, real = np.sort(values[np.isfinite(values)]), axis.points[:present]
    ranks = (np.searchsorted(ordered, real) + np.searchsorted(ordered, real, "right")) * 50 / len(ordered)
    steps = np.arange(present) / 10
    percentiles = (np.maximum.accumulate(ranks.round() - steps) + steps).round(1)
    knots = np.array([[ordered[0] - 1e-9, *real, ordered[-1] + 1e-9], [0, *percentiles, max(100, percentiles[-1])]])
    points = np.append(percentiles, axis.points[present:])
    grid = [*percentiles.tolist(), *blank]
    return replace(axis, kind="numeric", grid=grid, points=points, secret=Secret(reason, axis.grid, knots))
