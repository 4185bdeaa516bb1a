"""Recognising a model's inputs as what `pd.get_dummies` and its like made of the table's columns."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd

from pdreport.errors import InputError, counted, quoted
from pdreport.models.chain.assembly import Coded, Dummy
from pdreport.options import MIN_LEVEL_ROWS
from pdreport.tables.cells import BLANKS, fitting_marks
from pdreport.tables.column_spec import Need, levels_need
from pdreport.tables.level_counts import LevelCounts
from pdreport.tables.spelling import letters_of, match_levels, match_names

_PATSY = re.compile(r"^C\((\w+)[^\[]*\)(?=\[)")
_MOST_NAMED = 20
"""With more levels than this, a column of text may name people, so the report does not name its base level."""


@dataclass(frozen=True)
class Expansion:
    """The dummies of one column."""

    source: str
    dummies: dict[str, Dummy]
    need: Need


def find_expansions(
    names: Sequence[str],
    wanted: Sequence[str],
    columns: Sequence[str],
    levels: LevelCounts,
    amounts: Collection[str],
    coded: Mapping[str, Coded],
) -> list[Expansion]:
    """`wanted` has those of a step's `names` that the table lacks. `amounts` are known to hold more than 0 and 1."""
    taken = set(match_names(names, columns))
    letters = {name: letters_of(_PATSY.sub(r"\1", name)) for name in (*wanted, *columns)}
    spare = [column for column in columns if column not in taken]
    suffixes = {
        column: {name: _suffix(name, column) for name in wanted if letters[name].startswith(letters[column])}
        for column in sorted(columns, key=len, reverse=True)
        if letters[column] and (column not in taken or levels.is_text(column))
    }
    levels.load(column for column, own in suffixes.items() if own)
    matched: dict[str, dict[str, list[Any]]] = {}
    free = dict.fromkeys(wanted)

    def claim(column: str, own: dict[str, str]) -> None:
        found = _match({name: suffix for name, suffix in own.items() if name in free}, column, levels)
        if found:
            matched[column] = found
            for name in found:
                del free[name]

    for column, own in suffixes.items():
        if own:
            claim(column, own)
        if own and column in coded and column not in matched:
            # The dummies were made of the levels' numbers.
            at = match_levels(own.values(), coded[column].codes)
            claim(
                column, {name: str(coded[column].levels[code]) for name, code in zip(own, at, strict=True) if code >= 0}
            )
    # A level that this table happens to lack is never set.
    for column, found in matched.items():
        prefixes = tuple({name.removesuffix(suffixes[column][name]) for name in found})
        kin = [name for name in free if name in suffixes[column] and name.startswith(prefixes) and name not in amounts]
        for name in _beside([*found], kin, names):
            blank = suffixes[column][name] in BLANKS
            fits = blank or levels.is_text(column) or fitting_marks([suffixes[column][name]])
            if fits and not get_close_matches(name, set(spare) - matched.keys(), cutoff=0.85):
                found[name] = [None] * blank
                del free[name]
    # The dummies of a single Series are named by their levels alone.
    unused = [column for column in spare if free and column not in matched and levels.is_text(column)]
    levels.load(unused)
    owners = Counter(name for column in unused for name in free if name in levels[column].index)
    for column in unused:
        claim(column, {name: name for name in free if owners[name] == 1 and name in levels[column].index})
    return [_expansion(column, found, levels) for column, found in matched.items()]


def _beside(dummies: list[str], kin: list[str], names: Sequence[str]) -> list[str]:
    """The names that stand with the dummies. Unless they were shuffled, one that stands apart is another column."""
    family = {*dummies, *kin}
    runs = [list(run) for inside, run in groupby(names, family.__contains__) if inside]
    own = [run for run in runs if not set(run).isdisjoint(dummies)]
    return [name for name in kin if len(own) > 1 or name in own[0]]


def _suffix(name: str, column: str) -> str:
    """What follows the column's name and one separator."""
    name = _PATSY.sub(r"\1", name)
    ends = (end for end in range(len(name) + 1) if letters_of(name[:end]) == letters_of(column))
    rest = name[len(column) if name.startswith(column) else next(ends, len(name)) :]
    return re.sub(r"^\[(?:T\.)?(.*)\]$|^[_=.: -]", r"\1", rest)


def _match(suffixes: dict[str, str], column: str, levels: LevelCounts) -> dict[str, list[Any]]:
    """The table's spellings of the level that each name stands for."""
    counts, names = levels[column], list(suffixes)
    found: dict[str, list[Any]] = {}
    for level, at in zip(counts.index, match_levels(counts.index, list(suffixes.values())), strict=True):
        if at >= 0:
            found.setdefault(names[at], []).append(level)
    used = {level for spellings in found.values() for level in spellings}
    rest = {str(level): level for level in counts.index if level not in used}
    open_names = [name for name in names if name not in found]
    if levels.is_text(column):
        # A library or a script may have cleaned the names.
        cleaned = match_names([suffixes[name] for name in open_names], list(rest))
        return found | {name: [rest[level]] for name, level in zip(open_names, cleaned, strict=True) if level}
    # "sales_1" is more often a lag than the one row in a hundred with a sale of 1.
    most = len(rest) <= 1 or counts.loc[list(used)].sum() >= counts.sum() / 2
    return {name: found[name] for name in found if most and name != column + suffixes[name]}


def _expansion(column: str, found: dict[str, list[Any]], levels: LevelCounts) -> Expansion:
    counts = levels[column]
    used = {level for spellings in found.values() for level in spellings}
    rest = [level for level in counts.index if level not in used and level not in BLANKS]
    absent = [name for name, spellings in found.items() if not spellings]
    # One level may be the base, and the model may lack a few more, but not most of the table.
    if absent and len(rest) > 1 and counts.loc[rest].iloc[1:].sum() > counts.loc[list(used - {None})].sum() / 2:
        raise InputError(
            f"{column!r} holds {quoted(rest, 5)}, for which the model has no dummy, and lacks the levels of "
            f"{quoted(absent, 5)}. Spell the levels as in training, name the file's --encoding, or give the "
            "code that regrouped them as --prepare."
        )
    known = [spellings[0] for spellings in found.values() if spellings and spellings[0] is not None]
    notes = [_base_note(column, counts, rest)] if rest else []
    if absent:
        notes.append(f"The table has no row for {len(absent)} of the model's {len(found)} dummies of {column!r}.")
    # A blank sets no dummy, unless training filled it with a level that the table lacks.
    fillers = tuple(_suffix(name, column) for name in absent if None not in used)
    need = replace(levels_need([*known, *rest]), blank=np.nan, saw_blank=True, note=" ".join(notes), fillers=fillers)
    # `dummy_na` spells a blank so.
    dummies = {name: Dummy(column, (*spellings, *[None] * ("nan" in spellings))) for name, spellings in found.items()}
    return Expansion(column, dummies, need)


def _base_note(column: str, counts: pd.Series, rest: list[Any]) -> str:
    most = _MOST_NAMED * (1 if isinstance(rest[0], str) else 3)
    shown = len(counts) <= most and counts.loc[rest].min() >= MIN_LEVEL_ROWS
    if len(rest) == 1:
        level = repr(str(rest[0])) if shown else "one level"
        # `drop_first` drops the first in sorted order.
        first = rest[0] == min(
            counts.index.difference(list(BLANKS), sort=False), key=lambda one: (isinstance(one, str), one)
        )
        unsure = "" if first else " If training merged it with another, give that code as --prepare."
        base = "the base level." if first else "taken as the base level."
        return f"In {column!r}, {level} has no dummy of its own, so it is {base}{unsure}"
    several = quoted(sorted(rest, key=str), _MOST_NAMED) if shown else counted(len(rest), "level")
    return f"In {column!r}, {several} have no dummy of their own, so the model cannot tell them apart."
