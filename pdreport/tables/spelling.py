"""Matching names and levels that differ only in how they were typed."""

import re
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pdreport.arrays import Ints
from pdreport.tables.cells import BLANKS, TRUTHS, tidy


def match(wanted: Iterable[Any], known: Sequence[Any], keys: Sequence[Callable[[Any], Hashable]]) -> Ints:
    """For each wanted item, the position of the one known item with the same key, or -1.

    The keys are tried in turn, strictest first. A key that several known items share matches none.
    """
    items = list(wanted)
    found = np.full(len(items), -1)
    for key in keys:
        unmatched = np.flatnonzero(found < 0)
        if not len(unmatched):
            break
        positions: dict[Hashable, int] = {}
        for position, value in enumerate(map(key, known)):
            positions[value] = -1 if value in positions else position
        found[unmatched] = [positions.get(key(items[item]), -1) for item in unmatched]
    return found


def _as_written(value: Any) -> str:
    """As pandas writes a value to a CSV file."""
    return str(value).removesuffix(" 00:00:00") if isinstance(value, pd.Timestamp) else str(value)


def _tidied(value: Any) -> str:
    return tidy(_as_written(value))


def _loosely(value: Any) -> Hashable:
    """Equal for any letter case, and for any spelling of one number."""
    text = _tidied(value).casefold()
    if text in BLANKS or tidy(value) in BLANKS:
        # "NA" is not the level "Na", and "None" is not "none".
        return tidy(value)
    if text.isdecimal():
        return int(text)
    try:
        return int(TRUTHS[text]) if text in TRUTHS else float(text)
    except ValueError:
        return text


def match_levels(values: Iterable[Any], levels: Sequence[Any], *, exactly: bool = False) -> Ints:
    """The position of each value among the levels, or -1."""
    return match(values, list(levels), [_as_written] if exactly else [_as_written, _tidied, _loosely])


def share_known(cells: pd.Series, levels: pd.Index, *, exactly: bool = False) -> float:
    """The share of the filled cells that are one of the levels. One half if none is filled."""
    counts = cells.astype(object).value_counts()
    known = match_levels(counts.index, levels, exactly=exactly) >= 0
    filled = known | ~counts.index.isin(BLANKS)
    return float(counts[known].sum() / counts[filled].sum()) if filled.any() else 0.5


def name_key(name: str) -> str:
    """Equal for names that differ in letter case, spaces, underscores or character width."""
    return re.sub(r"[\s_]+|(?<=[^\W\d])-(?=[^\W\d])|^#", "", tidy(name)).casefold()


def letters_of(name: str) -> str:
    """What is left of a name once R or a script has replaced or removed its symbols."""
    marked = re.sub(r"(?<=\d)[\W_]+(?=\d)", "\0", re.sub(r"^X(?=[\d.])", "", tidy(name)))
    return re.sub(r"[^\w\0]|_", "", marked).casefold()


def _cleans(clean: str, raw: str) -> bool:
    """Of names spelt alike. "age.18" may stand for "age<18", but not "age>18", nor "margin" for "margin %"."""
    lost = re.search(r"[^\w. )\]][ )\]]*$|^[^\w. (\[]", raw)
    return not re.search(r"[^\w. ]", clean) and not (
        lost and clean[-1 if lost.start() else 0].isalnum() and clean[0] != "X"
    )


def spelled_as(name: str, known: Iterable[str]) -> str:
    """The known name that an option means, or else the name as it was given."""
    return match_names([name], list(known))[0] or name


def match_names(wanted: Sequence[str], known: Sequence[str]) -> list[str | None]:
    """For each wanted name, the known one that it stands for. No known name is given out twice."""
    found: dict[str, str] = {}
    for key in (str, lambda name: name.replace(" ", "_"), name_key, letters_of):
        if len(found) == len(wanted):
            break
        taken = set(found.values())
        free = [name for name in known if name not in taken]
        open_names = [name for name in wanted if name not in found]
        # Matching both ways keeps only the pairs that are unique on both sides.
        forth, back = match(open_names, free, [key]), match(free, open_names, [key])
        pairs = {name: free[at] for name, at in zip(open_names, forth, strict=True) if at >= 0 and back[at] >= 0}
        found |= {a: b for a, b in pairs.items() if key is not letters_of or _cleans(a, b) or _cleans(b, a)}
    return [found.get(name) for name in wanted]
