"""The columns that options name: the target, the identifier, weights and groups."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from pdreport.arrays import Floats
from pdreport.errors import InputError, Problems, counted, did_you_mean, quoted
from pdreport.options import Options, split_names
from pdreport.tables.parsed_column import read_numbers
from pdreport.tables.spelling import match_names
from pdreport.tables.table import Writing


@dataclass(frozen=True)
class Roles:
    """The columns that options name, as the table spells them."""

    target: tuple[str, ...]
    id: tuple[str, ...]
    drop: tuple[str, ...]
    weights: tuple[str, ...]
    crossings: tuple[tuple[str, ...], ...]
    """The one or two columns of each `--group-by`."""
    exposure: tuple[str, ...]
    query: tuple[str, ...]
    twins: tuple[str, ...]
    """Columns with the name of a target that was given in Python."""

    @property
    def group_by(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for names in self.crossings for name in names))

    @property
    def aside(self) -> set[str]:
        """What a model without names does not get."""
        return {*self.target, *self.id, *self.drop, *self.weights, *self.exposure, *self.query, *self.twins}

    @property
    def about_twins(self) -> str:
        """With a leading space. Labels that were worked out from an input keep its name, so the guess can be wrong."""
        text = f" The model was not given {quoted(self.twins)}, since y has that name."
        return f"{text} If it is an input, give y.to_numpy()." * bool(self.twins)


def named_in(options: Options) -> list[str]:
    """Every column name that the options may mean."""
    single = filter(None, (options.id, options.weights, options.exposure, options.query))
    given = [*options.target, *options.drop, *options.group_by, *single]
    return [
        *given,
        *split_names(given, ()),
        *(half for text in split_names(options.group_by, ()) for half in text.split(":")),
    ]


def _find(names: list[str], problems: Problems, option: str, given: list[str]) -> tuple[str, ...]:
    found = match_names(given, names)
    for name, column in zip(given, found, strict=True):
        if column is None:
            hint = did_you_mean(name, names) or f" Its columns are {quoted(names)}."
            problems.add(f"--{option} names {name!r}, which the table does not have.{hint}")
    return tuple(column for column in found if column is not None)


def crossings(given: Iterable[str], names: list[str], problems: Problems) -> tuple[tuple[str, ...], ...]:
    """The table's columns for each `--group-by`."""
    return tuple(dict.fromkeys(_find(names, problems, "group-by", _crossed(text, names)) for text in given))


def find_roles(names: list[str], options: Options, targets: list[pd.Series], problems: Problems) -> Roles:
    find = partial(_find, names, problems)
    return Roles(
        target=find("target", split_names(options.target, names)),
        id=find("id", [options.id] if options.id else []),
        drop=find("drop", split_names(options.drop, names)),
        weights=find("weights", [options.weights] if options.weights else []),
        crossings=crossings(split_names(options.group_by, names), names, problems),
        exposure=find("exposure", [options.exposure] if options.exposure else []),
        query=find("query", [options.query] if options.query else []),
        twins=tuple(str(target.name) for target in targets if target.name in names),
    )


def _crossed(text: str, names: list[str]) -> list[str]:
    """A name may hold a colon itself, so each colon is tried."""
    ways = [[text], *([text[:at], text[at + 1 :]] for at, character in enumerate(text) if character == ":")]
    return next((way for way in ways if None not in match_names(way, names)), ways[len(ways) == 2])


def weights_of(cells: pd.Series, writing: Writing) -> Floats:
    weights = _sizes(cells, writing, "weight")
    if not weights.any():
        raise InputError(f"The weights in {cells.name!r} are all 0. Give some rows a weight above 0.")
    return weights


def exposure_of(cells: pd.Series, writing: Writing) -> Floats:
    return _sizes(cells, writing, "exposure", ", and not its logarithm")


def _sizes(cells: pd.Series, writing: Writing, noun: str, more: str = "") -> Floats:
    values = read_numbers(cells, writing)
    sizes = np.array(values if values.dtype.kind in "biuf" else np.full(len(values), np.nan), dtype=np.float64)
    bad = np.flatnonzero(~np.isfinite(sizes) | (sizes < 0))
    if len(bad):
        raise InputError(
            f"The {noun}s in {cells.name!r} are blank, infinite or negative in {counted(len(bad), 'row')}, "
            f"first in data row {bad[0] + 1}. Give each row its {noun}, of 0 or more{more}."
        )
    return sizes
