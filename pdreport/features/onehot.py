"""Finding 0/1 columns that together spell one category, so that no sweep sets two of them at once."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pdreport.arrays import Bools
from pdreport.features.grids import MOST_LEVELS, Axis, Sweep, natural_order
from pdreport.options import MIN_LEVEL_ROWS

BASE_LEVEL = "(base level)"

_SEPARATOR = re.compile(r"[_=.: \[-]")
# Flags such as is_holiday and is_workday may exclude each other without being one feature.
_FLAG_WORDS = {"is", "has", "was", "had", "flag"}


@dataclass(frozen=True)
class OneHot:
    name: str
    levels: dict[str, str]
    """The level that each column stands for."""


def find_one_hot(X: Mapping[str, pd.Series], columns: list[str], least_rows: int) -> list[OneHot]:
    """Groups that share a prefix and are never set together, or that adjoin and have exactly one set.

    A lone column such as `diagnosis_x` that is set in under `least_rows` rows is a group too, since its name
    may spell a rare level.
    """
    flags = {name: ones for name in columns if (ones := _as_flag(X[name])) is not None}
    rows = max(map(len, flags.values()), default=0)
    by_prefix = defaultdict(list)
    for name in flags:
        for separator in _SEPARATOR.finditer(name, 1):
            by_prefix[name[: separator.end()]].append(name)
    groups: list[OneHot] = []
    for prefix in sorted(by_prefix, key=len):
        members = [name for name in by_prefix[prefix] if name in flags]
        if not members or (len(members) == 1 and not 0 < flags[members[0]].sum() < min(least_rows, rows / 10)):
            continue
        count = sum((flags[name] for name in members[1:]), flags[members[0]].astype(int))
        stem = prefix.rstrip("_=.: [-") or prefix
        if count.max() == 1 and (count.min() == 1 or stem.casefold() not in _FLAG_WORDS):
            taken = {*X, *(group.name for group in groups)}
            name = f"{prefix}*" if stem in taken else stem
            groups.append(OneHot(name, {member: member[len(prefix) :] or member for member in members}))
            flags = {name: ones for name, ones in flags.items() if name not in members}
    return [*groups, *_complete_runs(flags)]


def is_dummy_of(name: str, column: str) -> bool:
    """Whether a name is that column's, followed by what may be one of its levels."""
    return name.startswith(column) and bool(_SEPARATOR.match(name, len(column)))


def one_hot_axis(group: OneHot, X: pd.DataFrame, size: int, least_rows: int) -> Axis:
    """The group as one categorical feature. Rows with no column set are the dropped base level."""
    table = X[list(group.levels)]
    ones = table.to_numpy(dtype=bool)
    rows_of = {level: ones[:, index] for index, level in enumerate(group.levels.values())}
    if not ones.any(axis=1).all():
        rows_of[BASE_LEVEL] = ~ones.any(axis=1)
    counts = {level: int(rows.sum()) for level, rows in rows_of.items()}
    named = sorted((level for level in counts if counts[level] >= least_rows), key=natural_order)
    kept = set(sorted(named, key=lambda level: -counts[level])[: max(size, MOST_LEVELS)])
    grid = [level for level in named if level in kept]
    sweep = Sweep(table.iloc[[int(rows_of[level].argmax()) for level in grid]].reset_index(drop=True))
    points = np.arange(len(grid), dtype=float)
    return Axis(group.name, "categorical", [*grid], points, sweep, len(counts) - len(named), len(named) - len(grid))


def _as_flag(column: pd.Series) -> Bools | None:
    if column.dtype.kind not in "biuf":
        return None
    values = column.to_numpy(dtype=float, na_value=np.nan)
    if values[0] not in (0, 1):
        return None
    ones: Bools = values == 1
    return ones if (ones | (values == 0)).all() else None


def _complete_runs(flags: dict[str, Bools]) -> list[OneHot]:
    names = [name for name, ones in flags.items() if ones.any() and not ones.all()]
    groups = []
    start = 0
    while start < len(names):
        covered, end = flags[names[start]], start + 1
        while end < len(names) and not (covered & flags[names[end]]).any():
            covered, end = covered | flags[names[end]], end + 1
        if covered.all():
            run = names[start:end]
            # The two largest name the group: a small one may be a level too rare to publish.
            largest = sorted(run, key=lambda name: (-flags[name].sum(), name))[:2]
            shown = [name for name in largest if flags[name].sum() >= MIN_LEVEL_ROWS]
            label = " / ".join([*shown, "…"] if len(shown) < len(run) else shown)
            groups.append(OneHot(label, {name: name for name in run}))
        start = end if covered.all() else start + 1
    return groups
