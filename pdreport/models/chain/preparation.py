"""`--prepare`: the user's function from the raw table to the model's.

It was written for a whole table, and is now called on some changed rows. So it always gets the same few real rows
first, which hold every level and every extreme. That keeps `get_dummies`, `.cat.codes`, `factorize` and a min-max
scaling what they are for the whole table.
"""

import logging
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from pdreport.arrays import Ints
from pdreport.errors import InputError, cause, quoted
from pdreport.models.binding.ambiguous_types import readings_of
from pdreport.models.binding.dry_run import suspects_in
from pdreport.models.binding.probes import Readings, frame_of
from pdreport.models.chain.assembly import AsPolars
from pdreport.tables.frames import with_shuffled
from pdreport.tables.respelling import respelled
from pdreport.tables.table import numbered_names, unique_names

_log = logging.getLogger(__name__)
_MOST_LEVELS, _MOST_NUMBERS = 1000, 50
_PROBED_ROWS, _CHECKED_ROWS = 5000, 64


@dataclass(frozen=True, eq=False)
class Preparation:
    function: Callable[[Any], Any]
    order: Sequence[str]
    """All columns of the raw table."""
    labels: Sequence[str]
    """The names of its outputs, if it gives a bare array with as many."""
    polars: bool = False
    spellings: Mapping[str, pd.Series] = field(default_factory=dict)
    """For a column of numbers or dates that the function takes as text: the text of each value."""
    fills: Mapping[str, Any] = field(default_factory=dict)
    """What the function puts for a blank when it has the whole table, such as a column's median."""
    fixed: pd.DataFrame | None = None
    """One row of the columns that do not reach the model."""
    anchors: pd.DataFrame | None = None

    def transform(self, table: pd.DataFrame) -> pd.DataFrame:
        rows = pd.concat([self.anchors, table], ignore_index=True)
        prepared = self.run(rows)
        if len(prepared) < len(rows):
            # It may drop duplicates.
            kinds = rows.groupby(list(rows), dropna=False, sort=False, observed=True).ngroup().to_numpy()
            distinct = self.run(rows.take(np.unique(kinds, return_index=True)[1]).reset_index(drop=True))
            if len(distinct) <= kinds.max():
                raise ValueError("it dropped rows. It must keep the index of the others, and judge each row alone")
            prepared = distinct.take(kinds)
        return prepared.iloc[len(rows) - len(table) :].reset_index(drop=True)

    def run(self, rows: pd.DataFrame) -> pd.DataFrame:
        """The function's table for rows indexed from 0, in their order. Its index shows which it kept."""
        rows = rows.fillna({name: value for name, value in self.fills.items() if name in rows})
        for name, texts in self.spellings.items():
            if name in rows:
                rows[name] = respelled(texts, rows[name])
        if self.fixed is not None:
            rows = pd.concat([rows, self.fixed.take(np.zeros(len(rows), dtype=int)).set_axis(rows.index)], axis=1)
        rows = rows[list(self.order)].copy()
        result = self.function(AsPolars().transform(rows) if self.polars else rows)
        # Training scripts often return X and y.
        result = result[0] if isinstance(result, tuple) else result
        result = result.to_pandas() if hasattr(result, "to_pandas") else result
        if isinstance(result, np.ndarray) and result.ndim == 2:
            named = len(self.labels) == result.shape[1]
            result = pd.DataFrame(result, columns=self.labels if named else numbered_names(result.shape[1]))
        if not isinstance(result, pd.DataFrame):
            raise InputError(
                f"--prepare returned a {type(result).__name__}. It must return a DataFrame or a 2-D array."
            )
        result = result.set_axis(unique_names(map(str, result.columns))[0], axis=1)
        own = result.index.dtype.kind == "i" and result.index.is_unique and result.index.isin(range(len(rows))).all()
        return result.sort_index() if own else result.reset_index(drop=True)


def first_run(function: Any, columns: Readings, labels: Sequence[str]) -> tuple[Preparation, Readings, pd.DataFrame]:
    """A way of giving the function the whole table that works, the columns as the report sees them, and its result."""
    if not callable(function):
        raise InputError(
            f"--prepare is a {type(function).__name__}; expected a function. A fitted step goes in --before."
        )
    failures = []
    for polars in (False, True):
        for reading in readings_of(columns) if not polars or "polars" in sys.modules else ():
            shown, spellings = _as_values(columns, reading)
            preparation = Preparation(function, list(columns), labels, polars, spellings)
            try:
                return preparation, shown, preparation.run(frame_of(shown))
            except InputError:
                raise
            except Exception as error:
                failures.append(error)
    raise InputError(
        f"Given the table, --prepare raised {cause(failures[0])}. It gets one DataFrame with all of the table's "
        f"columns: {quoted(columns, 30)}.{suspects_in(columns)}"
    ) from failures[0]


def _as_values(columns: Readings, given: Readings) -> tuple[Readings, dict[str, pd.Series]]:
    """Text that spells numbers or dates is swept as those, and spelled again on its way to the function."""
    shown, spellings = {}, {}
    for name, column in columns.items():
        text = given[name]
        value = column.other if text is column else column
        if value and text.values.dtype.kind == "O" and value.values.dtype.kind in "iufM":
            spelled = text.values.set_axis(value.values)
            spellings[name] = spelled[~spelled.index.duplicated()]
        shown[name] = replace(value if value and name in spellings else text, other=None, parsed=False, rival=None)
    return shown, spellings


def narrowed(preparation: Preparation, whole: pd.DataFrame, prepared: pd.DataFrame) -> Preparation:
    """For the columns that reach the model, and sure to treat any rows as it does in the whole table.

    `prepared` has the outputs that the model takes.
    """
    kept = whole.take(prepared.index).reset_index(drop=True)
    wanted = prepared.reset_index(drop=True)
    anchors = np.unique(np.concatenate([_anchor_rows(cells) for _, cells in kept.items()]))
    probed = kept.take(np.union1d(anchors, _some(len(kept), _PROBED_ROWS))).reset_index(drop=True)
    usual = preparation.run(probed).reindex(columns=wanted.columns)
    read = [name for name in kept if _matters(preparation, probed, name, usual)]
    if not read:
        raise InputError("What --prepare gives the model does not depend on any column of the table.")
    unread = kept.drop(columns=read).bfill().head(1)
    anchors = np.unique(np.concatenate([_anchor_rows(kept[name]) for name in read]))
    narrow = replace(preparation, fixed=unread, anchors=kept[read].take(anchors))
    if _swayed(narrow, kept[read], wanted):
        narrow = replace(narrow, fills=_fills(preparation, whole, read, prepared))
    if swayed := _swayed(narrow, kept[read], wanted):
        renumbers = " If it drops rows, it must keep the index of the others." * (len(kept) < len(whole))
        raise InputError(
            f"What --prepare gives for {quoted(swayed)} depends on the other rows, so the curves would be wrong. It "
            "probably computes a mean, a rank or a quantile, or fits a step. Write the numbers from training into "
            f"it, or give the fitted step with --before.{renumbers}"
        )
    return narrow


def _some(rows: int, most: int) -> Ints:
    return np.random.default_rng(0).permutation(rows)[:most]


def _anchor_rows(cells: pd.Series) -> Ints:
    codes = pd.factorize(cells, use_na_sentinel=False)[0]
    ordered = cells.dtype.kind in "iufM" and cells.notna().any()
    few = codes.max() < (_MOST_NUMBERS if ordered else _MOST_LEVELS)
    firsts: Any = np.unique(codes, return_index=True)[1] if few else []
    return np.array([*firsts, cells.isna().argmax(), *([cells.argmin(), cells.argmax()] if ordered else [])], dtype=int)


def _matters(preparation: Preparation, rows: pd.DataFrame, name: str, usual: pd.DataFrame) -> bool:
    for seed in (0, 1):
        shuffled = with_shuffled(rows, name, seed)
        try:
            result = preparation.run(shuffled)
        except Exception as error:
            _log.debug("With %r shuffled, --prepare raised %s.", name, cause(error))
            return True
        common = usual.index.intersection(result.index)
        if _differing(result.loc[common], usual.loc[common]):
            return True
    return False


def _swayed(preparation: Preparation, rows: pd.DataFrame, wanted: pd.DataFrame) -> list[str]:
    """The outputs that change when a few rows come alone, or among many copies of an unusual one."""
    assert preparation.anchors is not None
    some = np.union1d(_some(len(rows), _CHECKED_ROWS), rows.isna().to_numpy().argmax(axis=0))
    rarest = {
        name: np.argmax(cells.isin(cells.value_counts().loc[lambda n: n > 0].index[-1:]))
        for name, cells in rows.items()
    }
    copies = len(some) + len(preparation.anchors) + 1
    odd = pd.DataFrame({name: rows[name].take([row] * copies).reset_index(drop=True) for name, row in rarest.items()})
    swayed: list[str] = []
    for company in (None, odd):
        try:
            result = preparation.transform(pd.concat([rows.take(some), company], ignore_index=True))
        except Exception as error:
            if company is None:
                raise InputError(
                    f"Given only some of the table's rows, --prepare failed with {cause(error)}."
                ) from error
            _log.debug("Among unusual rows, --prepare raised %s.", cause(error))
            continue
        swayed += _differing(result.head(len(some)), wanted.take(some))
    return list(dict.fromkeys(swayed))


def _fills(preparation: Preparation, whole: pd.DataFrame, read: list[str], prepared: pd.DataFrame) -> dict[str, Any]:
    """For each column with blanks, a median, mean or mode that can be put in beforehand and change nothing."""
    fills = {}
    for name in read:
        cells = whole[name]
        if cells.hasnans and cells.notna().any():
            for value in [*([cells.median(), cells.mean()] if cells.dtype.kind == "f" else []), cells.mode()[0]]:
                result = replace(preparation, fills={name: value}).run(whole)
                if result.index.equals(prepared.index) and not _differing(result, prepared):
                    fills[name] = value
                    break
    return fills


def _differing(found: pd.DataFrame, wanted: pd.DataFrame) -> list[str]:
    def same(first: pd.Series, second: pd.Series) -> bool:
        if first.dtype.kind in "biuf" and second.dtype.kind in "biuf":
            one, other = (cells.to_numpy(float, na_value=np.nan) for cells in (first, second))
            return bool(np.allclose(one, other, rtol=1e-9, atol=1e-12, equal_nan=True))
        one, other = (cells.astype(object).where(cells.notna(), None).to_numpy() for cells in (first, second))
        return bool((one == other).all())

    return [name for name in wanted if name not in found or not same(found[name], wanted[name])]
