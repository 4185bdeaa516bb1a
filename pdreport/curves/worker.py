"""A second interpreter that runs calls for this one, over its standard input and output.

`multiprocessing` would run the user's script again in it, and loky starts two more processes to watch it.
"""

import gc
import logging
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from queue import SimpleQueue
from typing import IO, Any, cast

import cloudpickle
import psutil

from pdreport.errors import cause

_log = logging.getLogger(__name__)
_ONE_CORE = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "LOKY_MAX_CPU_COUNT"), "1")


class Worker:
    """It starts at once, takes calls in turn on one core, and never outlives this process."""

    def __init__(self) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", f"import {__name__} as worker; worker.serve_calls()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | _ONE_CORE | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
            # The terminal's Ctrl-C then reaches only this process, which ends its workers.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        self._thread = ThreadPoolExecutor(1, "pdreport")

    def submit(self, call: Callable[[], Any]) -> "Future[Any]":
        """It is pickled here and now, since the caller goes on to fill the caches of objects in it.

        It is sent when its turn comes, and can be cancelled until then.
        """
        return self._thread.submit(self._ask, cloudpickle.dumps(call))

    def close(self) -> None:
        with _unless_ended():
            for started in psutil.Process(self._process.pid).children(recursive=True):
                with _unless_ended():
                    started.kill()
        self._process.kill()
        self._thread.shutdown(cancel_futures=True)
        self._process.communicate()

    def _ask(self, call: bytes) -> Any:
        _send(cast(IO[bytes], self._process.stdin), call)
        failure, result = pickle.loads(pickle.load(cast(IO[bytes], self._process.stdout)))
        if failure:
            raise ChildProcessError(failure)
        return result


@contextmanager
def _unless_ended() -> Iterator[None]:
    try:
        yield
    except psutil.NoSuchProcess:
        _log.debug("A worker's process had ended already.")


def _send(pipe: IO[bytes], pickled: bytes) -> None:
    """Pickled twice, so that reading it cannot fail halfway."""
    pickle.dump(pickled, pipe)
    pipe.flush()


def serve_calls() -> None:
    """In the worker. Whatever a model reads or prints must not touch the pipes."""
    calls, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    gc.set_threshold(100_000)
    waiting: SimpleQueue[bytes] = SimpleQueue()

    def until_cut_off(step: Callable[[], None]) -> None:
        """The pipes close when the parent ends, even if it is killed."""
        try:
            while True:
                step()
        finally:
            os._exit(1)

    threading.Thread(target=until_cut_off, args=[lambda: waiting.put(pickle.load(calls))]).start()
    until_cut_off(lambda: _send(answers, _outcome(waiting.get())))


def _outcome(call: bytes) -> bytes:
    try:
        return bytes(cloudpickle.dumps((None, pickle.loads(call)())))
    except Exception as error:
        return pickle.dumps((cause(error), None))
