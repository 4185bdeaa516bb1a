"""The model's own answers for some cells of each sweep, to which every shortcut is held."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pdreport.arrays import Floats, Ints
from pdreport.curves.patches import UNCHANGED, Work, stack
from pdreport.models.forms import Unreadable
from pdreport.models.predictor import Failure, Predictor, attempt
from pdreport.tables.frames import columns_of, distinct_codes, is_plain

_LEAST_CELLS = 256
_MOST_REAL_ROWS = 2000
_MOST_BLANK_ROWS = 8
_CELLS_PER_CALL = 2_000_000

_USUAL = 0.9
"""Rounding is judged against a prediction's own size or this quantile of all, so that one huge one excuses nothing."""


@dataclass(frozen=True)
class Spots:
    """Some cells of one sweep, and what the model answered."""

    rows: Ints
    points: Ints
    answers: Floats
    """(cells, outputs)"""


def ask_model(predictor: Predictor, work: Work) -> list[Spots | Failure]:
    """One for each patch. A value that the model refuses fails here, which no shortcut would notice.

    A sweep is tried at every point, and on the oddest rows of its own columns and of the next sweep's. `UNCHANGED` is
    tried on the real rows themselves, and so on each level that they have and each leaf that they reach.
    """
    rows = _choose_rows(work)
    points = [np.arange(len(some)) % len(patch) for some, patch in zip(rows, work.patches, strict=True)]

    def ask(start: int, stop: int) -> list[Spots | Failure]:
        """Ask about many sweeps at once, and halve the range to find those that fail."""
        span = slice(start, stop)
        cells = [len(some) for some in rows[span]]
        if stop - start == 1 or sum(cells) * work.rows.shape[1] <= _CELLS_PER_CALL:
            answers = attempt(
                predictor, stack(Work(work.rows, work.grid, work.patches[span]), rows[span], points[span])
            )
            if not isinstance(answers, Failure):
                return list(map(Spots, rows[span], points[span], np.split(answers, np.cumsum(cells)[:-1])))
            if stop - start == 1:
                return [answers]
        return ask(start, (start + stop) // 2) + ask((start + stop) // 2, stop)

    return ask(0, len(rows))


def verify(spots: Sequence[Spots], curves: Sequence[Floats], tolerance: float) -> None:
    """Raise unless each sweep's (outputs, rows, points) curves hold the model's own answers."""
    wanted = np.concatenate([some.answers for some in spots])
    found = np.concatenate([each[:, some.rows, some.points].T for some, each in zip(spots, curves, strict=True)])
    sizes = np.abs(wanted)
    usual = np.sort(sizes, axis=0)[int(_USUAL * (len(sizes) - 1))]
    # Probabilities round against 1, however small they are themselves.
    allowed = tolerance * np.maximum(sizes, usual).clip(min=wanted.max().clip(0, 1))
    gaps = np.abs(found - wanted)
    if wrong := np.count_nonzero(~(gaps <= allowed)):
        raise Unreadable(f"it differs from the model in {wrong:,} of {gaps.size:,} checks, by up to {gaps.max():.3g}")


def _choose_rows(work: Work) -> list[Ints]:
    count = work.rows.shape[0]
    extremes, blanks = zip(*map(_odd_rows, columns_of(work.rows)), strict=True)
    blank = sorted({row for rows in blanks for row in rows})[:_MOST_BLANK_ROWS]
    own = [[row for column in patch.columns for row in (*extremes[column], *blanks[column])] for patch in work.patches]
    chosen, taken = [], 0
    for patch, odd, following in zip(work.patches, own, [*own[1:], own[0]], strict=True):
        if patch is UNCHANGED and count <= _MOST_REAL_ROWS:
            chosen.append(np.arange(count))
            continue
        size = _MOST_REAL_ROWS if patch is UNCHANGED else max(len(patch), -(-_LEAST_CELLS // len(own)))
        # Multiples of the golden ratio spread evenly over the rows, however many are taken.
        spread = (np.arange(taken, taken := taken + size) * 0.6180339887498949 % 1 * count).astype(int)
        chosen.append(np.concatenate([spread, np.array(list({*odd, *following, *blank}), dtype=int)]))
    return chosen


def _odd_rows(values: Any) -> tuple[list[int], list[int]]:
    """The rows with a column's extremes or its two rarest levels, and its first blank or infinity."""
    if is_plain(values.dtype):
        filled = np.isfinite(values)
        rows = np.flatnonzero(filled)
        extremes = [rows[values[rows].argmin()], rows[values[rows].argmax()]] if len(rows) else []
    else:
        codes, filled = distinct_codes(values), ~np.asarray(pd.isna(values))
        extremes = [np.argmax(codes == code) for code in np.argsort(np.bincount(codes), kind="stable")[:2]]
    return list(map(int, extremes)), np.flatnonzero(~filled)[:1].tolist()
