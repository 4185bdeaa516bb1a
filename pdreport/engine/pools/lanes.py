"""Runs a batch's tasks on lanes. A lane is a thread that computes, or that waits for a worker to."""

import threading
import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import TypeAlias

from pdreport.arrays import Floats
from pdreport.engine.batch import Batch, Task
from pdreport.engine.sweep import Failure
from pdreport.engine.tables import Work

Lane: TypeAlias = Callable[[Sequence[Work]], Floats | Failure]

_POLL_SECONDS = 0.1


class LaneLost(Exception):
    """The lane can take no more tasks. The caller's own thread redoes the one that it had."""


class Run:
    """One batch in progress."""

    def __init__(self, batch: Batch) -> None:
        self._batch = batch
        self._threads: list[threading.Thread] = []
        self._returned: list[Task] = []
        self._errors: list[BaseException] = []
        self.stopping = threading.Event()

    def add(self, lane: Lane, setting: Callable[[], AbstractContextManager[object]] = nullcontext) -> None:
        """Start a lane in a new thread, which enters `setting` first."""

        def serve() -> None:
            try:
                with setting():
                    while not self.stopping.is_set() and (task := self._batch.take()):
                        self._do(lane, task)
            except LaneLost:
                pass
            except BaseException as error:
                self._errors.append(error)
                self.stopping.set()

        self._threads.append(threading.Thread(target=serve, name="pdreport lane", daemon=True))
        self._threads[-1].start()

    def finish(self, own: Lane | None, *ticks: Callable[[], None]) -> None:
        """Wait for every task, working on `own` and calling the ticks meanwhile."""
        while own and not self._errors and (task := self._batch.take()):
            self._do(own, task)
            for tick in ticks:
                tick()
        for thread in self._threads:
            while thread.is_alive() and not self._errors:
                thread.join(_POLL_SECONDS)
                for tick in ticks:
                    tick()
        if self._errors:
            raise self._errors[0]
        while own and self._returned:
            self._do(own, self._returned.pop())

    def stop(self) -> None:
        """End the lanes after their current tasks."""
        self.stopping.set()
        for thread in self._threads:
            thread.join()

    def _do(self, lane: Lane, task: Task) -> None:
        started = time.perf_counter()
        try:
            answer = lane(self._batch.works(task))
        except LaneLost:
            self._returned.append(task)
            raise
        self._batch.finish(task, answer, time.perf_counter() - started)
