"""Running one function on many tasks: in the caller's thread, in other threads, in processes, or on a cluster."""

import gc
import logging
import os
import pickle
import signal
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from concurrent import futures
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache, partial
from itertools import islice
from multiprocessing import resource_tracker
from typing import Any, Generic, TypeVar, cast

import cloudpickle
import psutil

from pdreport.errors import cause

_Task = TypeVar("_Task")
_Result = TypeVar("_Result")

_log = logging.getLogger(__name__)
_POLL_SECONDS = 0.2
_QUEUE_SECONDS = 5
_THREAD_SETTINGS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "LOKY_MAX_CPU_COUNT")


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
                # Two for each worker, so that none idles while the caller is busy or its next task travels.
                running |= {_submit(crew, task): (task, crew) for task in islice(waiting, 2 * crew.size - busy[crew])}
                crew.watch()
            if meanwhile:
                meanwhile()
                meanwhile = None
            own = list(islice(waiting, self._caller_works))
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


def _submit(crew: Crew, task: Any) -> "futures.Future[Any]":
    """A crew that is already broken fails like one that breaks later."""
    try:
        return crew.submit(task)
    except Exception as error:
        failed: futures.Future[Any] = futures.Future()
        failed.set_exception(error)
        return failed


def threads(function: Callable[[Any], Any], size: int) -> Crew:
    pool = futures.ThreadPoolExecutor(size, "pdreport")
    return Crew(lambda task: pool.submit(function, task), size, partial(pool.shutdown, cancel_futures=True))


def processes(load: Callable[[], Callable[[Any], Any]], size: int) -> list[Crew]:
    """New interpreters, which start at once and never outlive this one. In each, `load` gives the function to run.

    There is no crew where the system allows no processes.
    """
    from joblib.externals.loky import ProcessPoolExecutor

    settings = dict.fromkeys(_THREAD_SETTINGS, "1")
    with ExitStack() as undo:
        try:
            pool = _Pool(ProcessPoolExecutor(size, initializer=_start, initargs=(os.getpid(), load), env=settings))
            undo.callback(pool.close)
            pool.start()
        except (OSError, NotImplementedError, AssertionError) as error:
            _log.info("No worker process can be started (%s).", cause(error))
            return []
        undo.pop_all()
    # loky would pickle a task later, in another thread, while the caller fills the caches of objects in it.
    return [Crew(lambda task: pool.submit(_work, cloudpickle.dumps(task)), size, pool.close, replaces_caller=False)]


class _Pool:
    """loky's pool, called from a thread of its own. Signals interrupt the main thread, so no call is left half done."""

    def __init__(self, pool: Any) -> None:
        self._pool = pool
        self._clerk = futures.ThreadPoolExecutor(1, "pdreport")
        self._latest: futures.Future[Any] | None = None

    def start(self) -> None:
        self._clerk.submit(_hold_ctrl_c).result()
        self.submit(os.getpid)

    def submit(self, *call: Any) -> "futures.Future[Any]":
        return self._clerk.submit(self._submit, *call).result()

    def close(self) -> None:
        with self._clerk:
            self._clerk.submit(self._close).result()

    def _submit(self, *call: Any) -> "futures.Future[Any]":
        future: futures.Future[Any] = self._pool.submit(*call)
        self._latest = future
        return future

    def _close(self) -> None:
        # loky prints a traceback if it is stopped between taking a task and queueing it.
        deadline = time.monotonic() + _QUEUE_SECONDS
        while self._latest and not (self._latest.running() or self._latest.done()) and time.monotonic() < deadline:
            time.sleep(0.001)
        self._pool.shutdown(kill_workers=True)


def _hold_ctrl_c() -> None:
    """A process that this thread starts inherits the hold, and so stays silent until it can ignore the signal."""
    if sys.platform != "win32":
        # Starting this helper, as loky would, lifts the hold.
        resource_tracker.ensure_running()
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})


_loaders: list[Callable[[], Callable[[Any], Any]]] = []
"""In a worker's process, the way to its function."""


def _start(parent: int, load: Callable[[], Callable[[Any], Any]]) -> None:
    # Ctrl-C reaches every process of the terminal. The parent answers it, and ends its workers.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()
    gc.set_threshold(100_000)
    _loaders.append(cache(load))
    try:
        _loaders[0]()
    except Exception as error:
        _log.info("A worker cannot start, which its first task will report (%s).", cause(error))


def _end_with(parent: int) -> None:
    """A parent that is killed has no chance to end its workers."""
    while parent in (process.pid for process in psutil.Process().parents()):
        time.sleep(_POLL_SECONDS)
    os._exit(1)


def _work(task: bytes) -> Any:
    return _loaders[0]()(pickle.loads(task))
