"""Cuts some sweeps into tasks, and puts their answers together. Any thread may take and finish tasks."""

import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from pdreport.arrays import Floats, Ints
from pdreport.engine.sweep import Failure
from pdreport.engine.tables import Work

_MOST_CELLS = 2_000_000
"""The most numbers in the table of one task."""

_ROW_STEP = 8
"""Tasks start at multiples of this, so that vector instructions round a row alike at any task size."""


@dataclass(frozen=True)
class Task:
    sweeps: range
    rows: slice
    """Among the rows that the sweeps need."""
    predictions: int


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


class Batch:
    def __init__(
        self,
        works: Sequence[Work],
        outputs: int,
        task_size: tuple[int, int] | Pace,
        distinct: Sequence[tuple[Ints, Ints] | None],
    ) -> None:
        """`distinct` is each sweep's result from `Repeats`; tasks of several sweeps need it to be None."""
        self._works, self._size, self._distinct = works, task_size, distinct
        self._rows = works[0].rows.shape[0]
        self._width = max(work.rows.shape[1] for work in works)
        self._edges = np.cumsum([0, *map(len, works[0].patches)]).tolist()
        self._values = np.empty((outputs, self._edges[-1], self._rows))
        self._failures: dict[int, Failure] = {}
        self._lock = threading.Lock()
        self._tasks = self._plan()
        self.done = 0.0
        """How many sweeps' worth of tasks have finished."""

    def take(self) -> Task | None:
        with self._lock:
            return next(self._tasks, None)

    def works(self, task: Task) -> list[Work]:
        distinct = self._distinct[task.sweeps.start]
        rows = task.rows if distinct is None else distinct[0][task.rows]
        return [work.part(rows, task.sweeps) for work in self._works]

    def finish(self, task: Task, answer: Floats | Failure, seconds: float) -> None:
        if not isinstance(answer, Failure):
            self._values[:, self._points(task.sweeps), task.rows] = answer
        with self._lock:
            if isinstance(answer, Failure):
                self._failures = dict.fromkeys(task.sweeps, answer) | self._failures
            elif isinstance(self._size, Pace):
                self._size.record(task.predictions, seconds)
            self.done += len(task.sweeps) * (task.rows.stop - task.rows.start) / self._needed(task.sweeps[0])

    def results(self) -> list[Floats | Failure]:
        """For each sweep, (outputs, rows, points)."""
        results: list[Floats | Failure] = []
        for sweep, distinct in enumerate(self._distinct):
            values = self._values[:, self._points(range(sweep, sweep + 1))]
            if distinct is not None:
                values[...] = values[:, :, distinct[1]]
            results.append(self._failures.get(sweep) or values.transpose(0, 2, 1))
        return results

    def _plan(self) -> Iterator[Task]:
        count = len(self._distinct)
        together = 1 if isinstance(self._size, Pace) else self._size[1]
        for first in range(0, count, together):
            sweeps = range(first, min(first + together, count))
            points, start = self._edges[sweeps.stop] - self._edges[first], 0
            while start < self._needed(first) and first not in self._failures:
                stop = min(start + self._task_rows(points), self._needed(first))
                yield Task(sweeps, slice(start, stop), (stop - start) * points)
                start = stop

    def _task_rows(self, points: int) -> int:
        if isinstance(self._size, Pace):
            rows = min(self._size.predictions, _MOST_CELLS // self._width) // points
            return max(rows - rows % _ROW_STEP, _ROW_STEP)
        return max(min(self._size[0], _MOST_CELLS // self._width), 1)

    def _needed(self, sweep: int) -> int:
        distinct = self._distinct[sweep]
        return int(self._rows if distinct is None else len(distinct[0]))

    def _points(self, sweeps: range) -> slice:
        return slice(self._edges[sweeps.start], self._edges[sweeps.stop])
