"""Cutting sweeps into tasks, and putting their answers together."""

import math
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pdreport.arrays import Floats, Ints
from pdreport.curves.methods import Method
from pdreport.curves.patches import Work
from pdreport.models.predictor import Failure, attempt
from pdreport.quiet import quietly
from pdreport.tables.frames import columns_of, distinct_codes

_MOST_CELLS = 2_000_000
"""The most numbers in the table of one task."""


_ROW_STEP = 8
"""Tasks start at multiples of this, so that vector instructions round a row alike at any task size."""


_FEWEST_ROWS = 64


@dataclass(frozen=True)
class Task:
    sweeps: range
    rows: slice
    """Among the rows that the sweeps need."""
    works: list[Work]

    @property
    def predictions(self) -> int:
        return int(self.rows.stop - self.rows.start) * sum(map(len, self.works[0].patches))


def do_task(
    compute: Callable[[Sequence[Work]], Floats], settings: dict[str, Any], task: Task
) -> tuple[Floats | Failure, float]:
    """The answer and the seconds that it took, in whichever thread or process. `settings` are scikit-learn's."""
    started = time.perf_counter()
    sklearn = sys.modules.get("sklearn")
    with quietly(), sklearn.config_context(**settings) if sklearn else nullcontext():
        return attempt(compute, task.works), time.perf_counter() - started


class Pace:
    """How many predictions to ask of a model at once: enough to hide the cost of a call, and no more.

    Small calls stay in the cache, show progress early and let Ctrl-C through.
    """

    def __init__(self) -> None:
        self.predictions = 1
        self._quickest = float("inf")

    def record(self, predictions: int, seconds: float) -> None:
        self._quickest = min(self._quickest, seconds)
        # The quickest call so far is at least the fixed cost of a call.
        wanted = max(min(20 * self._quickest, 0.4), 4 * self._quickest, 0.005)
        if seconds < wanted / 2:
            self.predictions = max(self.predictions, predictions * (4 if seconds < wanted / 8 else 2))
        elif seconds > wanted * 2:
            self.predictions = min(self.predictions, predictions // 2)


class Repeats:
    def __init__(self, X: pd.DataFrame, read: Sequence[int]) -> None:
        """`read` holds the positions of the columns that the model can see."""
        columns = columns_of(X)
        self._codes = {column: distinct_codes(columns[column]) for column in read}
        self._unique = {column for column, codes in self._codes.items() if codes.max() == len(X) - 1}
        self._rows = len(X)

    def distinct(self, swept: Iterable[int]) -> tuple[Ints, Ints] | None:
        """The first row of each kind, and each row's kind. None if all rows differ."""
        others = self._codes.keys() - set(swept)
        if others & self._unique:
            return None
        kinds: Ints = np.zeros(self._rows, dtype=np.int64)
        for column in sorted(others):
            kinds = pd.factorize(kinds * self._rows + self._codes[column])[0]
            if kinds.max() == self._rows - 1:
                return None
        return np.unique(kinds, return_index=True)[1], kinds


class Batch:
    """Some sweeps by one method: the tasks that they make, and their curves so far."""

    def __init__(
        self,
        method: Method,
        works: Sequence[Work],
        outputs: int,
        distinct: Sequence[tuple[Ints, Ints] | None],
        pace: Pace,
    ) -> None:
        """`distinct` is each sweep's result from `Repeats`; tasks of several sweeps need it to be None."""
        self._scorers, self._works, self._distinct = method.scorers, works, distinct
        self._rows = works[0].rows.shape[0]
        self._width = max(work.rows.shape[1] for work in works)
        self._edges = np.cumsum([0, *map(len, works[0].patches)]).tolist()
        self._values = np.empty((outputs, self._edges[-1], self._rows))
        self._failures: dict[int, Failure] = {}
        self._pace = pace
        self.done = 0.0
        """The share of the work that is finished."""

    def tasks(self, lanes: int) -> Iterator[Task]:
        """Made as they are needed, since the size of a call to a model follows from the earlier ones."""
        count = len(self._distinct)
        fixed_rows, together = self._shortcut_size(lanes) if self._scorers else (0, 1)
        for first in range(0, count, together):
            sweeps = range(first, min(first + together, count))
            points, start, distinct = self._edges[sweeps.stop] - self._edges[first], 0, self._distinct[first]
            while start < self._needed(first) and first not in self._failures:
                span = slice(start, start := min(start + (fixed_rows or self._paced_rows(points)), self._needed(first)))
                rows = span if distinct is None else distinct[0][span]
                yield Task(sweeps, span, [work.part(rows, sweeps) for work in self._works])

    def finish(self, task: Task, answer: Floats | Failure, seconds: float) -> None:
        if isinstance(answer, Failure):
            self._failures = dict.fromkeys(task.sweeps, answer) | self._failures
        else:
            self._values[:, self._points(task.sweeps), task.rows] = answer
            self._pace.record(task.predictions, seconds)
        self.done += task.predictions / self._needed(task.sweeps[0]) / self._edges[-1]

    def results(self) -> list[Floats | Failure]:
        """For each sweep, (outputs, rows, points)."""
        results: list[Floats | Failure] = []
        for sweep, distinct in enumerate(self._distinct):
            values = self._values[:, self._points(range(sweep, sweep + 1))]
            if distinct is not None:
                values[...] = values[:, :, distinct[1]]
            results.append(self._failures.get(sweep) or values.transpose(0, 2, 1))
        return results

    def _shortcut_size(self, lanes: int) -> tuple[int, int]:
        """The rows and sweeps of a task, such that all lanes get as many."""
        sizes = [scorer.task_size(self._edges[-1]) for scorer in self._scorers]
        most_rows, most_sweeps = map(min, zip(*sizes, strict=True))
        tasks = lanes * math.ceil(self._rows / (lanes * most_rows))
        rows = max(math.ceil(self._rows / tasks), min(most_rows, _FEWEST_ROWS))
        return max(min(rows, _MOST_CELLS // self._width), 1), most_sweeps

    def _paced_rows(self, points: int) -> int:
        rows: int = min(self._pace.predictions, _MOST_CELLS // self._width) // points
        return max(rows - rows % _ROW_STEP, _ROW_STEP)

    def _needed(self, sweep: int) -> int:
        distinct = self._distinct[sweep]
        return int(self._rows if distinct is None else len(distinct[0]))

    def _points(self, sweeps: range) -> slice:
        return slice(self._edges[sweeps.start], self._edges[sweeps.stop])
