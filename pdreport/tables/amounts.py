"""Numbers as spreadsheets format them, which can leave open what is meant: is 34% 0.34, and is a dash 0?"""

import re
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from pdreport.arrays import Floats, magnitude
from pdreport.errors import InputError, counted, quoted
from pdreport.tables.cells import DASHES, UNIT, bare, tidy, to_numbers
from pdreport.tables.table import Writing

_FORMATTED = re.compile(r"\d[,.'’ ]\d{3}[.,]\d|\)$")


@dataclass(frozen=True, eq=False)
class Rival:
    """A second meaning of a column's cells. What the model saw in training settles it, or else the user."""

    kind: Literal["fraction", "zero"]
    values: pd.Series
    question: str
    formatted: bool = False
    """The column has an accounting format, which writes 0 as a dash."""

    def asked(self) -> InputError:
        return InputError(self.question, fix={"dash" if self.kind == "zero" else "percent": [self.kind]})


def read_amounts(cells: pd.Series, writing: Writing) -> tuple[pd.Series, Rival | None]:
    """A column of text as numbers. Where it is open, a percentage is in points and a dash is missing."""
    codes, distinct = pd.factorize(cells)
    texts = [tidy(text) for text in distinct]
    units = [found[0] if not text.isdecimal() and (found := UNIT.search(text)) else "" for text in texts]
    # Dollars and pounds have a decimal point wherever they are written first.
    pointed = any(text.lstrip("(- ").startswith(("$", "£")) for text in texts)
    values = to_numbers(cells, "." if pointed and len(writing.marks) != 1 else writing.marks)
    if len(named := sorted(set(units) - {""})) > 1:
        raise InputError(f"Column {cells.name!r} mixes the units {quoted(named)}. Write all of it in one.")
    rival = None
    dashes = np.array([bare(text) in DASHES for text in texts] + [False])
    if dashes.any():
        zeroed = values.mask(dashes[codes], 0.0)
        # A column that writes 0 as such does not also write it as a dash.
        meaning = writing.dash or ("missing" if (values == 0).any() else None)
        padded = any(str(dash).endswith(" ") for dash in distinct[dashes[:-1]])
        values = zeroed if meaning == "zero" else values
        question = (
            f"Column {cells.name!r} has a dash in {counted(dashes[codes].sum(), 'row')}, which may be 0 or a "
            "missing value. Give --dash zero or --dash missing."
        )
        rival = (
            None
            if meaning
            else Rival("zero", zeroed, question, bool(named or padded or any(map(_FORMATTED.search, texts))))
        )
    if named != ["%"] or writing.percent == "points":
        return values, rival
    # Rounding gives the number that would have been typed, which a tree's split can tell from its neighbour.
    fractions = values.map({value: float(f"{value / 100:.15g}") for value in values.dropna().unique()})
    if writing.percent:
        return fractions, None
    question = (
        f"Column {cells.name!r} has percentages such as {texts[units.index('%')]!r}, and nothing shows how the model "
        "takes them. Give --percent fraction if 34% is 0.34, or --percent points if it is 34."
    )
    return values, Rival("fraction", fractions, question)


def takes_fractions(points: pd.Series, seen: Floats, rival: Rival) -> bool:
    """Whether numbers that the model knows have the size of percentages as fractions. Raises if neither fits."""
    ratio = magnitude(seen) / magnitude(points.to_numpy(dtype=float))
    if not (0.2 < ratio < 5 or 0.002 < ratio < 0.05):
        raise rival.asked()
    return bool(ratio < 0.1)
