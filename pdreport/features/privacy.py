"""Telling the columns whose values would point to a person, and showing such a feature without them."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from pdreport.arrays import digits
from pdreport.features.grids import MOST_LEVELS, Axis, Secret, numbers_of
from pdreport.features.lattice import are_exact
from pdreport.features.people import are_names
from pdreport.report.values import Value

IDENTIFIER = "It looks like an identifier"
FREE_TEXT = "It looks like free text"
RARE = "Too few rows share its levels"
_CONTACT = "It looks like addresses, paths, or phone or account numbers"
_PEOPLES_NAMES = "It looks like people's names"
MANY_LEVELS = f"It is text with more than {MOST_LEVELS} levels"
_ASKED = "The model's owners asked for that"

CATEGORIES = "The model takes long numbers or exact dates as categories"

_SERIAL = "Its numbers are too long and too close together to be rounded"

_MANY_VALUES, _MOST_DIGITS = 20, 6
_PEOPLE = "customer|client|user|patient|member|employee|student|passenger|person|account"
_ID_NAME = re.compile(
    rf"(?i:(^|[\W_])(id|uuid|guid|passport)$|^id[\W_]|^({_PEOPLE}|e-?mail|phone)$|(order|phone|card)[\W_]?(no|number)$)"
    r"|[a-z](Id|ID)$|등록번호$"
)
"""With many values, a column of such a name holds identifiers."""
_PERSON = re.compile(
    rf"(?i)({_PEOPLE})[\W_]?(id|no|number|name)$|(first|last|full|sur|family|given)[\W_]?name$|^(name|이름|성명)$"
    r"|(^|[\W_])(ssn|mrn|iban)$|(고객|회원|주민|전화|계좌)번호$|학번$|사번$"
)
"""With three, one of such a name does. Two say only whether there is one."""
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
_DATE = re.compile(r"(\d{4}([./-]\d\d?){2}|(\d\d?[./-]){2}\d\d(\d\d)?)([ T][\d:.+Z]+)?|(19|20)\d\d[01]\d[0-3]\d")
_HARMLESS_TEXT = re.compile(
    r"""(19|20)\d\d([01]\d|[\ /–-]+(19|20)\d\d)  # a month, or some years
    | [^\d]{0,6}\d*(00|01|99)[^\d]{0,6}((?<!\d)\d+(000|999)[^\d]{0,9})?  # an amount, or a band of them
    | -?\d*\.\d+ | [(\[].*,.*[)\]]
    """,
    re.VERBOSE,
)


@dataclass(frozen=True)
class Privacy:
    """What the user said, in the names of columns or of features, and what the model shows."""

    withhold: Collection[str] = ()
    publish: Collection[str] = ()
    takes_as_categories: Callable[[Axis], bool] = lambda _: False
    """Whether the model tells a column's values from their rounded ones."""

    def reason(self, axis: Axis, X: pd.DataFrame) -> str | None:
        """Why a feature's values are not to be published, if they are not."""
        names = [axis.name, *axis.columns]
        if {*names} & {*self.withhold, *self.publish}:
            return self.of_levels(names, [])
        if found := identifies(axis, X):
            return found
        if axis.on_line:
            repeated = axis.lattice and _mostly_repeats(X[axis.name])
            lost = axis.lattice and len(axis.grid) - (None in axis.grid) < 2
            if lost or (repeated and self.takes_as_categories(axis)):
                return CATEGORIES
            whole = axis.points[np.isfinite(axis.points) & (axis.kind == "integer")]
            return _SERIAL if axis.lattice and max(map(digits, whole), default=0) > _MOST_DIGITS else None
        many = axis.level_count > MOST_LEVELS and any(isinstance(level, str) for level in axis.grid)
        return self.of_levels(names, axis.grid) or (MANY_LEVELS if many else None)

    def of_levels(self, names: Collection[str], levels: Sequence[Value]) -> str | None:
        """The same for the levels of a column that goes by those names."""
        if {*names} & {*self.withhold, *self.publish}:
            return _ASKED if {*names} & {*self.withhold} else None
        texts = [level for level in levels if isinstance(level, str)]
        texts += [f"{level:.0f}" for level in levels if isinstance(level, int | float) and level % 1 == 0]
        dates = [text for text in texts if _DATE.fullmatch(text)]
        if len(dates) > 2 and are_exact(pd.to_datetime(dates, errors="coerce", format="mixed", utc=True)):
            return CATEGORIES
        if any(_CONTACT_TEXT.search(text) and not _HARMLESS_TEXT.fullmatch(text) for text in {*texts} - {*dates}):
            return _CONTACT
        return _PEOPLES_NAMES if are_names(texts) else None


def identifies(axis: Axis, X: pd.DataFrame) -> str | None:
    """Whether a feature's values stand for single rows or people, or are free text."""
    if axis.kind not in ("integer", "categorical", "ordered"):
        return None
    column = X[axis.columns[0]]
    least = 2 if _PERSON.search(axis.name) else _MANY_VALUES if _ID_NAME.search(axis.name) else None
    if least and (column.nunique() if axis.on_line else axis.level_count) > least:
        return IDENTIFIER
    if axis.on_line or axis.level_count <= _MANY_VALUES:
        return None
    if column.dropna().head(1000).astype(str).str.count(r"\s+").mean() >= 7:
        return FREE_TEXT
    return IDENTIFIER if axis.level_count > column.count() / 2 else None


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
        secret = Secret(reason, [axis.grid[at] for at in order], np.zeros((2, 0)), axis)
        kind = axis.kind if axis.kind == "ordered" else "categorical"
        return replace(axis, kind=kind, grid=grid, sweep=axis.sweep.take(order), secret=secret)
    ordered, real = np.sort(values[np.isfinite(values)]), axis.points[:present]
    ranks = (np.searchsorted(ordered, real) + np.searchsorted(ordered, real, "right")) * 50 / len(ordered)
    steps = np.arange(present) / 10
    percentiles = (np.maximum.accumulate(ranks.round() - steps) + steps).round(1)
    knots = np.array([[ordered[0] - 1e-9, *real, ordered[-1] + 1e-9], [0, *percentiles, max(100, percentiles[-1])]])
    points = np.append(percentiles, axis.points[present:])
    grid = [*percentiles.tolist(), *blank]
    return replace(
        axis, kind="numeric", grid=grid, points=points, apart=(), secret=Secret(reason, axis.grid, knots, axis)
    )


def _mostly_repeats(column: pd.Series) -> bool:
    # Sorting is several times quicker than pandas' count of distinct values.
    numbers = np.sort(numbers_of(column.dropna()))
    return bool(np.count_nonzero(numbers[1:] != numbers[:-1]) + 1 <= len(numbers) / 2)
