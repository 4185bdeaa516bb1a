"""Running one function on many tasks: in the caller's thread, in other threads, in processes, or on a cluster."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from concurrent import futures
from dataclasses import dataclass
from functools import cache, partial
from itertools import chain, islice
from typing import Any, Generic, TypeVar, cast

from pdreport.curves.worker import Worker
from pdreport.errors import cause

_Task = TypeVar("_Task")
_Result = TypeVar("_Result")

_log = logging.getLogger(__name__)
_POLL_SECONDS = 0.2


@dataclass(frozen=True, eq=False)
class Crew:
    """Some workers of one kind."""

    submit: Callable[[Any], "futures.Future[Any]"]
    size: int
    close: Callable[[], None]
    replaces_caller: bool = True
    """Otherwise the caller works beside them."""
    recover: Callable[[Exception], Any] | None = None
    """The result of a task that failed there. Without it, the crew is dismissed and the caller does the task."""
    watch: Callable[[], None] = lambda: None
    """Called while waiting. It raises if no result will come."""

    def give(self, task: Any) -> "futures.Future[Any]":
        """A crew that is already broken fails like one that breaks later."""
        try:
            return self.submit(task)
        except Exception as error:
            failed: futures.Future[Any] = futures.Future()
            failed.set_exception(error)
            return failed


class Executor(Generic[_Task, _Result]):
    """Crews may join at any time, also while tasks run. Closing it ends them all."""

    def __init__(self, function: Callable[[_Task], _Result]) -> None:
        self.function = function
        self.crews: list[Crew] = []

    @property
    def lanes(self) -> int:
        """How many tasks run at once."""
        return sum(crew.size for crew in self.crews) + self._caller_works

    @property
    def _caller_works(self) -> bool:
        return not any(crew.replaces_caller for crew in self.crews)

    def run(
        self, tasks: Iterable[_Task], meanwhile: Callable[[], object] | None = None
    ) -> Iterator[tuple[_Task, _Result]]:
        """Each task with its result, as they finish. The caller does `meanwhile` once the crews have their first."""
        waiting = iter(tasks)
        running: dict[futures.Future[_Result], tuple[_Task, Crew]] = {}
        while True:
            busy = Counter(crew for _, crew in running.values())
            for crew in self.crews:
                # Several for each worker, so that none idles while the caller is busy.
                room = crew.size * (2 if crew.replaces_caller else 4) - busy[crew]
                running |= {crew.give(task): (task, crew) for task in islice(waiting, room)}
                crew.watch()
            if meanwhile:
                meanwhile()
                meanwhile = None
            # With no new task left, the caller takes back one that no worker has begun.
            unbegun = (running.pop(future)[0] for future in [*running][::-1] if future.cancel())
            own = list(islice(chain(waiting, unbegun), self._caller_works))
            if not own and not running:
                return
            yield from ((task, self.function(task)) for task in own)
            for future in futures.wait(running, 0 if own else _POLL_SECONDS, futures.FIRST_COMPLETED).done:
                task, crew = running.pop(future)
                yield task, self._result(future, task, crew)

    def close(self) -> None:
        while self.crews:
            self.crews.pop().close()

    def _result(self, future: "futures.Future[_Result]", task: _Task, crew: Crew) -> _Result:
        try:
            return future.result()
        except Exception as error:
            if crew.recover:
                return cast(_Result, crew.recover(error))
            if crew in self.crews:
                _log.info("Workers were dismissed, and their tasks are done here (%s).", cause(error))
                self.crews.remove(crew)
                crew.close()
        return self.function(task)


def threads(function: Callable[[Any], Any], size: int) -> Crew:
    pool = futures.ThreadPoolExecutor(size, "pdreport")
    return Crew(lambda task: pool.submit(function, task), size, partial(pool.shutdown, cancel_futures=True))


def processes(load: Callable[[], Callable[[Any], Any]], size: int) -> list[Crew]:
    """New interpreters, in each of which `load` gives the function to run. None where the system allows none."""
    crews = []
    try:
        for worker in (Worker() for _ in range(size)):
            crews.append(Crew(partial(_hand_over, worker), 1, worker.close, replaces_caller=False))
            worker.submit(partial(_start, load))
    except OSError as error:
        _log.info("No more worker processes can be started (%s).", cause(error))
    return crews


def _hand_over(worker: Worker, task: Any) -> "futures.Future[Any]":
    return worker.submit(partial(_work, task))


_loaders: list[Callable[[], Callable[[Any], Any]]] = []
"""In a worker's process, the way to its function."""


def _start(load: Callable[[], Callable[[Any], Any]]) -> None:
    """If this fails, the first task fails alike, and is reported."""
    _loaders.append(cache(load))
    _loaders[0]()


def _work(task: Any) -> Any:
    return _loaders[0]()(task)
