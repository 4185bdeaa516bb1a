"""A table whose header has been read, and whose cells are loaded once the model's needs are known."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

import pandas as pd

from pdreport.errors import InputError
from pdreport.options import Options

SAMPLE_ROWS = 200
MAX_TABLE_BYTES = 4 * 10**9

Loading = Literal["text", "number", "any"]
"""How to load a column: as typed, as numbers if it has no words, or as numbers only if pandas would."""


@dataclass(frozen=True, eq=False)
class Table:
    sample: pd.DataFrame
    """The first rows, under unique text names. Those of a text file are as typed."""
    load: Callable[[Mapping[str, Loading]], tuple[dict[str, pd.Series], list[str]]]
    """Given the columns that are needed: their cells in all rows, indexed from 0, and notes."""
    repeated: Mapping[str, str]
    """For each later column with an earlier one's name, that name."""
    typed: bool
    """The columns kept their dtypes."""
    marks: str
    """As `cells.to_numbers` takes it."""
    has_header: bool = True

    def writing(self, options: Options) -> "Writing":
        return Writing(self.typed, self.marks, options.date_order, options.percent, options.dash)

    @property
    def names(self) -> list[str]:
        names: list[str] = self.sample.columns.tolist()
        return names


def unique_names(header: Iterable[str]) -> tuple[list[str], dict[str, str]]:
    """Names as pandas gives them, since a model may have been trained on those; and `Table.repeated`."""
    given = [name or f"Unnamed: {position}" for position, name in enumerate(header)]
    taken = set(given)
    names: dict[str, None] = {}
    repeated = {}
    for name in given:
        unique, count = name, 0
        while unique in names or (count and unique in taken):
            count += 1
            unique = f"{name}.{count}"
        names[unique] = None
        if count:
            repeated[unique] = name
    return list(names), repeated


def numbered_names(count: int) -> list[str]:
    return [f"x{position}" for position in range(count)]


def check_table_size(unpacked_bytes: int) -> None:
    if unpacked_bytes > MAX_TABLE_BYTES:
        raise InputError(
            f"The table unpacks to more than the limit of {MAX_TABLE_BYTES / 1e9:g} GB. "
            "Save a random sample of its rows: a report needs only a few thousand."
        )


@dataclass(frozen=True)
class Writing:
    """How a table spells its values."""

    typed: bool
    """The columns kept their dtypes, so text is meant as text."""
    marks: str
    """As `cells.to_numbers` takes it."""
    date_order: str | None
    percent: str | None = None
    dash: str | None = None
