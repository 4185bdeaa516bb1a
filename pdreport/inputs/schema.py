"""What a fitted model reveals about the table that it was trained on, and about its answers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from pdreport.inputs.tables.table import Form

Sample = Sequence[Callable[[], pd.Series]]
"""For each of a model's columns, a way to get its first cells. Few models need them."""


@dataclass(frozen=True)
class Signature:
    """Which columns a model takes."""

    names: tuple[str, ...] | None = None
    count: int | None = None
    numbered: bool = False
    """The names are "0", "1" and so on, so a table without them is taken in order."""
    spaces_lost: bool = False
    """The library stored each space in a name as an underscore."""
    intercept: int | None = None
    """Where the model also takes a column of ones, which `names` and `count` leave out."""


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

    @property
    def form(self) -> Form:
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


@dataclass(frozen=True)
class Answer:
    """Which method to call, and what its result means."""

    method: str
    kind: Literal["value", "probability", "score", "label", "normality"]
    classes: Any = None
    """The class labels, or a list of them for each target. None stands for 0, 1 and so on."""
    log_link: bool = False
    pairwise: bool = False
    """The scores are one for each pair of classes."""
