"""What a model asks of one column."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from pdreport.tables.table import Loading


@dataclass(frozen=True, eq=False)
class Need:
    """What one input column must hold."""

    kind: Literal["any", "number", "codes", "levels", "text"] = "any"
    """"codes" are numbers that the model takes as unordered levels, without knowing which."""
    levels: pd.Index | None = None
    """For "levels": those seen in training, in the model's order and dtype, without blanks."""
    category: bool = False
    """The column is passed as a pandas category, in which an unseen level is a blank."""
    ordered: bool = False
    blank: Any = np.nan
    """How the model spells a missing value."""
    saw_blank: bool = True
    guessed: bool = False
    """The levels belong to a later step, and code that cannot be inspected runs before it."""
    learn: Callable[[pd.Series], "Need"] | None = None
    """Completes a need that the model alone cannot state, given the whole column."""
    note: str = ""
    """An assumption that the report's reader should know of."""
    codes: tuple[float, ...] = ()
    """The number that the model gets for each level. A table may hold these in their place."""
    fillers: tuple[str, ...] = ()
    """Levels that the model has and no row does. Training may have put one of them in the blanks."""

    @property
    def form(self) -> Loading:
        """Levels must arrive as typed, because "01" and "NA" may be among them."""
        if self.kind == "any":
            return "any"
        numeric = self.levels is not None and self.levels.dtype.kind in "iuf"
        return "number" if numeric or self.kind in ("number", "codes") else "text"


ANY = Need()


NUMBER = Need("number")


CODES = Need("codes")


def levels_need(values: Any, *, category: bool = False, ordered: bool = False) -> Need:
    """The need for a list of training levels, which may include a missing value."""
    given = pd.Index(values, dtype=getattr(values, "dtype", object), tupleize_cols=False)
    levels = given.dropna()
    if levels.dtype == object:
        levels = pd.Index(levels.tolist(), tupleize_cols=False)
    blanks = list(given[given.isna()])
    # With no true blank among the levels, these are what blanks became on their way to text.
    spelled = [text for text in ("", "nan") if text in levels]
    blank = blanks[-1] if blanks else spelled[0] if spelled else np.nan
    return Need("levels", levels, category, ordered, blank, saw_blank=category or bool(blanks or spelled))


def is_marker(blank: Any) -> bool:
    """Whether a missing value is spelled as a number, such as -999."""
    return isinstance(blank, float) and not np.isnan(blank)
