"""Runs batches on a Dask cluster. Importing this module imports Dask."""

import logging
import threading
import time
import uuid
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from distributed import Client, KilledWorker, WorkerPlugin, get_worker

from pdreport.arrays import Floats
from pdreport.engine.batch import Batch
from pdreport.engine.failures import attempt
from pdreport.engine.methods import Calculation
from pdreport.engine.pools.lanes import LaneLost, Run
from pdreport.engine.pools.parcel import pack, unpack
from pdreport.engine.sweep import Failure
from pdreport.engine.tables import Work
from pdreport.errors import InputError
from pdreport.inputs.messages import quietly
from pdreport.inputs.threads import thread_limit

CONNECT_SECONDS = 10.0
NO_WORKER_SECONDS = 60.0
_POLL_SECONDS = 0.25
_MOST_LANES = 256
_SAME_SETUP = "Give every worker pdreport, the model's own code, and the library versions installed here."
_ONE_AT_A_TIME = threading.Lock()


class _Resident(WorkerPlugin):  # type: ignore[misc]
    """Keeps the model on a worker. The scheduler sends it once to each, and to any that joins later."""

    def __init__(self, parcel: bytes) -> None:
        self._parcel = parcel
        self._calculation: Calculation | None = None

    def compute(self, works: Sequence[Work]) -> Floats | Failure:
        with _ONE_AT_A_TIME, quietly():
            if self._calculation is None:
                self._calculation, self._parcel = unpack(self._parcel), b""
            if not self._calculation.thread_safe:
                with thread_limit(1):
                    return attempt(self._calculation, works)
        with thread_limit(1):
            return attempt(self._calculation, works)


def _compute(name: str, works: Sequence[Work]) -> Floats | Failure:
    resident: _Resident = get_worker().plugins[name]
    return resident.compute(works)


class ClusterPool:
    place = " on a Dask cluster"

    def __init__(self, address: str) -> None:
        self._address = address
        self._residents: dict[int, tuple[str, Calculation]] = {}
        try:
            self._client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(
                f"No Dask scheduler answers at {address!r} ({error}). Start one with `dask scheduler` and "
                "give the address that it prints, or leave out --scheduler to use this machine."
            ) from error

    @property
    def lanes(self) -> int:
        """Two for each worker thread, so that none idles while its next task travels."""
        return min(2 * max(self._threads(), 1), _MOST_LANES)

    def run(self, calculation: Calculation, works: Sequence[Work], batch: Batch, tick: Callable[[], None]) -> None:
        """Finish the batch. Dask gives the tasks of a worker that dies to the others."""
        name, run = self._send(calculation, works), Run(batch)
        try:
            for _ in range(self.lanes):
                run.add(partial(self._ask, name, run.stopping))
            run.finish(None, tick)
        finally:
            run.stop()

    def close(self) -> None:
        for name, _ in self._residents.values() if self._client.status == "running" else ():
            with suppress(Exception):  # The cluster may be gone.
                self._client.unregister_worker_plugin(name)
        # A client that is trying to reconnect logs a long traceback as it closes.
        disabled = logging.root.manager.disable
        logging.disable(logging.ERROR)
        try:
            self._client.close()
        finally:
            logging.disable(disabled)

    def _send(self, calculation: Calculation, works: Sequence[Work]) -> str:
        if id(calculation) not in self._residents:
            name = f"pdreport-{uuid.uuid4().hex}"
            try:
                resident = _Resident(pack(calculation, works))
            except Exception as error:
                raise InputError(
                    f"The model cannot be pickled for the Dask cluster ({error}). Leave out --scheduler."
                ) from error
            self._residents[id(calculation)] = name, calculation
            try:
                self._client.register_plugin(resident, name=name)
            except Exception as error:
                raise self._trouble(error) from error
        return self._residents[id(calculation)][0]

    def _ask(self, name: str, stopping: threading.Event, works: Sequence[Work]) -> Floats | Failure:
        try:
            future = self._client.submit(_compute, name, works, pure=False)
            answer: Floats | Failure = self._wait(future, stopping)
        except KilledWorker as error:
            return Failure("The model crashed the workers for some of the values tried.", str(error))
        except (LaneLost, InputError):
            raise
        except Exception as error:
            raise self._trouble(error) from error
        return answer

    def _wait(self, future: Any, stopping: threading.Event) -> Any:
        finished, staffed = threading.Event(), time.monotonic()
        future.add_done_callback(lambda _: finished.set())
        while not finished.wait(_POLL_SECONDS) and not future.done():
            if stopping.is_set():
                raise LaneLost
            if time.monotonic() - staffed > NO_WORKER_SECONDS / 2 and self._threads():
                staffed = time.monotonic()
            if time.monotonic() - staffed > NO_WORKER_SECONDS:
                raise InputError(
                    f"The Dask cluster at {self._address!r} has no workers. "
                    f"Start some with `dask worker {self._address}`."
                )
        return future.result()

    def _threads(self) -> int:
        try:
            return sum(self._client.nthreads().values())
        except Exception as error:
            raise self._trouble(error) from error

    def _trouble(self, error: Exception) -> InputError:
        if isinstance(error, OSError) or self._client.status != "running":
            return InputError(f"The Dask cluster at {self._address!r} was lost. Restart it and try again.")
        found = f"{type(error).__name__}: {error}"
        return InputError(f"The Dask cluster at {self._address!r} cannot run the model ({found}). {_SAME_SETUP}")
