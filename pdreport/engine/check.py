"""The model's own answers for a sample of changed rows, to which every shortcut is held."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pdreport.arrays import Floats, Ints
from pdreport.engine.failures import attempt
from pdreport.engine.sweep import Failure
from pdreport.engine.tables import Work, columns_of, is_one_matrix, stack
from pdreport.inputs.predictor import Predictor
from pdreport.inputs.threads import thread_limit

_LEAST_CELLS = 256
_MOST_ODD_ROWS = 8
_CELLS_PER_CALL = 2_000_000


@dataclass(frozen=True)
class Sample:
    """Some cells of one sweep, among them every point."""

    rows: Ints
    points: Ints
    answers: Floats
    """(cells, outputs)"""

    def agrees(self, curves: Floats, tolerance: float) -> bool:
        found = curves[:, self.rows, self.points].T
        limit = tolerance * np.abs(self.answers).max(axis=0).clip(min=self.answers.max().clip(0, 1))
        return found.shape == self.answers.shape and bool((np.abs(found - self.answers) <= limit).all())


def take_samples(predictor: Predictor, work: Work) -> list[Sample | Failure]:
    """One for each patch. A value that the model refuses fails here, which no shortcut would notice."""
    count, width = work.rows.shape
    odd, sweeps = _odd_rows(work.rows), len(work.patches)
    # Multiples of the golden ratio spread evenly over the rows, however many are taken.
    sizes = [max(len(patch), -(-_LEAST_CELLS // sweeps)) for patch in work.patches]
    spread = (np.arange(sum(sizes)) * 0.6180339887498949 % 1 * count).astype(int)
    rows = [np.concatenate([part, odd]) for part in np.split(spread, np.cumsum(sizes)[:-1])]
    points = [np.arange(len(row)) % len(patch) for row, patch in zip(rows, work.patches, strict=True)]

    def ask(start: int, stop: int) -> list[Sample | Failure]:
        """Ask about many sweeps at once, and halve the range to find those that fail."""
        span = slice(start, stop)
        cells = [len(row) for row in rows[span]]
        if stop - start == 1 or sum(cells) * width <= _CELLS_PER_CALL:
            table = stack(Work(work.rows, work.grid, work.patches[span]), rows[span], points[span])
            answers = attempt(predictor, table)
            if not isinstance(answers, Failure):
                return list(map(Sample, rows[span], points[span], np.split(answers, np.cumsum(cells)[:-1])))
            if stop - start == 1:
                return [answers]
        return ask(start, (start + stop) // 2) + ask((start + stop) // 2, stop)

    with thread_limit(1):
        return ask(0, sweeps)


def _odd_rows(X: pd.DataFrame) -> Ints:
    """Each column's first blank or infinity, where a shortcut is likeliest to differ."""
    columns: Sequence[object] = columns_of(X)
    odd = ~np.isfinite(np.asarray(columns)) if is_one_matrix(X) else np.array(list(map(_is_odd, columns)))
    return np.unique(odd[odd.any(axis=1)].argmax(axis=1))[:_MOST_ODD_ROWS]


def _is_odd(values: object) -> object:
    return ~np.isfinite(values) if isinstance(values, np.ndarray) and values.dtype.kind == "f" else pd.isna(values)
