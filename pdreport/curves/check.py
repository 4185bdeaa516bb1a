"""The model's own answers for some cells of each sweep, to which every shortcut is held."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from pdreport.arrays import Floats, Ints
from pdreport.curves.methods import Method
from pdreport.curves.patches import Patch, Work, stack
from pdreport.models.libraries.base import require
from pdreport.models.libraries.forms import Unreadable, starts
from pdreport.models.predictor import Failure, Predictor, attempt
from pdreport.tables.frames import columns_of, distinct_codes, is_plain

_LEAST_CELLS = 256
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


def real_rows(method: Method, works: Sequence[Work], count: int) -> Ints:
    """Up to `count` rows from all over the table, and those that reach the model's rare parts."""
    rows = works[0].rows.shape[0]
    rare = [scorer.rare_rows(work) for scorer, work in zip(method.scorers, works, strict=False)]
    return np.unique(np.concatenate([np.arange(rows) if rows <= count else _spread(0, count, rows), *rare]))


def ask_model(predictor: Predictor, work: Work, real: Ints) -> list[Spots | Failure]:
    """One for each patch. A value that the model refuses fails here, which no shortcut would notice.

    A sweep is tried at its points, and on the oddest rows of its own columns and of the next sweep's. The last
    patch is `UNCHANGED`, which is tried on the rows in `real` and on the oddest rows of every column.
    """
    return _ask(predictor, work, _choose_rows(work.rows, work.patches[:-1], real))


def verified(
    results: Sequence[Floats | Failure], asked: Sequence[Spots | Failure], tolerance: float
) -> list[Floats | Failure]:
    """A shortcut's (outputs, rows, points) curves, or the model's refusals. Raises unless they hold its own answers."""
    pairs = []
    for curves, spots in zip(results, asked, strict=True):
        if isinstance(spots, Spots):
            if isinstance(curves, Failure):
                raise Unreadable(f"it gave no numbers where the model does ({curves.detail})")
            pairs.append((curves[:, spots.rows, spots.points].T, spots.answers))
    require(isinstance(asked[-1], Spots), "the model fails on the unchanged rows")
    found, wanted = map(np.concatenate, zip(*pairs, strict=True))
    sizes = np.abs(wanted)
    usual = np.sort(sizes, axis=0)[int(_USUAL * (len(sizes) - 1))]
    # Probabilities round against 1, however small they are themselves.
    allowed = tolerance * np.maximum(sizes, usual).clip(min=wanted.max().clip(0, 1))
    gaps = np.abs(found - wanted)
    if wrong := np.count_nonzero(~(gaps <= allowed)):
        raise Unreadable(f"it differs from the model in {wrong:,} of {gaps.size:,} checks, by up to {gaps.max():.3g}")
    return [spots if isinstance(spots, Failure) else curves for curves, spots in zip(results, asked, strict=True)]


def _spread(start: int, count: int, rows: int) -> Ints:
    """Multiples of the golden ratio spread evenly over the rows, however many are taken."""
    return (np.arange(start, start + count) * 0.6180339887498949 % 1 * rows).astype(int)


def _ask(predictor: Predictor, work: Work, rows: Sequence[Ints]) -> list[Spots | Failure]:
    """Ask about many sweeps at once, and halve them to find those that fail."""
    points = [
        np.arange(len(some)) * max(len(patch), len(some)) // len(some) % len(patch)
        for some, patch in zip(rows, work.patches, strict=True)
    ]
    cells = [len(some) for some in rows]
    if len(rows) == 1 or sum(cells) * work.rows.shape[1] <= _CELLS_PER_CALL:
        answers = attempt(predictor, stack(work, rows, points))
        if not isinstance(answers, Failure):
            return list(map(Spots, rows, points, np.split(answers, np.cumsum(cells)[:-1])))
        if len(rows) == 1:
            return [answers]
    halves = slice(len(rows) // 2), slice(len(rows) // 2, None)
    return [
        spots for half in halves for spots in _ask(predictor, replace(work, patches=work.patches[half]), rows[half])
    ]


def _choose_rows(X: pd.DataFrame, patches: Sequence[Patch], real: Ints) -> list[Ints]:
    extremes, blanks = zip(*map(_odd_rows, columns_of(X)), strict=True)
    blank = sorted({row for rows in blanks for row in rows})[:_MOST_BLANK_ROWS]
    own = [[row for column in patch.columns for row in (*extremes[column], *blanks[column])] for patch in patches]
    sizes = [max(min(len(patch), patch.most_checked), -(-_LEAST_CELLS // len(patches))) for patch in patches]
    swept = [
        np.concatenate([_spread(start, size, len(X)), np.array(sorted({*odd, *following, *blank}), dtype=int)])
        for start, size, odd, following in zip(starts(sizes), sizes, own, [*own[1:], own[0]], strict=True)
    ]
    return [*swept, np.union1d(real, [row for rows in (*extremes, *blanks) for row in rows])]


def _odd_rows(values: Any) -> tuple[list[int], list[int]]:
    """The rows with a column's extremes or its two rarest levels, and its first blank or infinity."""
    if is_plain(values.dtype):
        filled = np.isfinite(values := np.ascontiguousarray(values))
        finite = values if filled.all() else np.where(filled, values, values[filled.argmax()])
        extremes = [finite.argmin(), finite.argmax()]
    else:
        codes, filled = distinct_codes(values), ~np.asarray(pd.isna(values))
        extremes = [np.argmax(codes == code) for code in np.argsort(np.bincount(codes), kind="stable")[:2]]
    return list(map(int, extremes)), [] if filled.all() else [int(filled.argmin())]
