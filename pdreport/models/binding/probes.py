"""Asking a model about a few rows of the table, and comparing its answers."""

import logging
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pdreport.arrays import Bools, Floats, Ints
from pdreport.errors import cause, counted
from pdreport.models.predictor import Predictor
from pdreport.tables.frames import all_alike, array_of, frame_from
from pdreport.tables.parsed_column import Reading

_log = logging.getLogger(__name__)
_MOST_COPIED_CELLS = 5_000_000


Readings = dict[str, Reading]


class Refused(Exception):
    """The model raised, or gave something other than finite numbers for each row. Says which."""


@dataclass(frozen=True, eq=False)
class Oddity:
    """Rows with a kind of value in one column that a model may not take."""

    column: str
    what: str
    rows: Bools

    def __str__(self) -> str:
        return f"{self.column!r} {self.what} in {counted(self.rows.sum(), 'row')}"


@dataclass(frozen=True, eq=False)
class Trial:
    """A way of calling the model that works."""

    predictor: Predictor
    columns: Readings
    refused: list[Oddity]
    """What the model cannot predict for."""
    rows: Ints
    """The rows that were tried."""
    result: Any
    """The method's own result for them."""
    values: Floats


def frame_of(columns: Readings, rows: Ints | None = None) -> pd.DataFrame:
    arrays = [array_of(column.values) for column in columns.values()]
    if rows is not None:
        # The copy joins the columns into blocks, which a wide table needs to be quick.
        return frame_from([values.take(rows) for values in arrays], list(columns)).copy()
    if len(arrays) * len(arrays[0]) <= _MOST_COPIED_CELLS and all_alike([values.dtype for values in arrays]):
        return frame_from(arrays, list(columns))
    return pd.DataFrame({name: column.values for name, column in columns.items()}, copy=False)


def checked_answer(predictor: Predictor, frame: pd.DataFrame) -> tuple[Any, Floats]:
    try:
        result = predictor.call(frame)
    except Exception as error:
        raise Refused(f"raised {cause(error)}") from error
    try:
        values = predictor.columns(result)
    except (TypeError, ValueError) as error:
        raise Refused(f"returned something other than a number for each row ({cause(error)})") from error
    if len(values) != len(frame) or not values.size:
        raise Refused(f"returned {counted(len(values), 'value')} for {counted(len(frame), 'row')}")
    if not np.isfinite(values).all():
        raise Refused("predicted NaN or infinity")
    return result, values


def probe(predictor: Predictor, frame: pd.DataFrame) -> Floats | None:
    try:
        return checked_answer(predictor, frame)[1]
    except Refused as refusal:
        _log.debug("On a probe of %s, the model %s.", counted(len(frame), "row"), refusal)
        return None


def agree(first: Floats, second: Floats, scale: Floats | None = None) -> bool:
    """Equal but for rounding, which in single precision varies with the size of the batch."""
    scale = first if scale is None else scale
    single = (scale == scale.astype(np.float32)).all()
    tolerance = 1e-4 * scale.std(axis=0) + (1e-5 if single else 1e-10) * np.abs(scale).max(axis=0)
    return first.shape == second.shape and bool((np.abs(first - second) <= tolerance).all())
