"""The levels of a table's columns, loaded only for a model that was given dummies or codes."""

from collections.abc import Iterable

import pandas as pd

from pdreport.tables.cells import holds_numbers, is_blank, to_booleans
from pdreport.tables.parsed_column import infer
from pdreport.tables.table import Table, Writing


class LevelCounts:
    def __init__(self, table: Table, writing: Writing) -> None:
        self.table, self.writing = table, writing
        self._counts: dict[str, pd.Series] = {}

    def load(self, names: Iterable[str]) -> None:
        """Several at once, which reads a file only once."""
        if forms := dict.fromkeys((name for name in names if name not in self._counts), "text"):
            for name, cells in self.table.load(forms)[0].items():  # type: ignore[arg-type]
                plain = not self.writing.typed and (holds_numbers(cells) or to_booleans(cells) is not None)
                values = infer(cells, self.writing).values if plain else cells
                self._counts[name] = values[~is_blank(values)].astype(object).value_counts()

    def __getitem__(self, name: str) -> pd.Series:
        """The rows of each level, the commonest first. Text is as it was typed."""
        self.load([name])
        return self._counts[name]

    def is_text(self, name: str) -> bool:
        """By the first rows alone."""
        cells = self.table.sample[name]
        return bool(cells.dtype.kind == "O" and (self.writing.typed or not holds_numbers(cells)))
