"""A Dask cluster as a crew of the executor. Importing this module imports Dask."""

import logging
import threading
import time
import uuid
from collections.abc import Sequence
from contextlib import nullcontext
from functools import partial

from distributed import Client, KilledWorker, WorkerPlugin, get_worker

from pdreport.arrays import Floats
from pdreport.curves.executor import Crew
from pdreport.curves.patches import Work
from pdreport.curves.remote import Doer, pack, unpack
from pdreport.curves.tasks import Task
from pdreport.errors import InputError, cause
from pdreport.models.predictor import Failure
from pdreport.threads import thread_limit

CONNECT_SECONDS = 10.0
NO_WORKER_SECONDS = 60.0

_log = logging.getLogger(__name__)
_MOST_THREADS = 128
_SAME_SETUP = "Give the scheduler and every worker pdreport, the model's own code, and the library versions used here."
_ONE_AT_A_TIME = threading.Lock()


class _Resident(WorkerPlugin):  # type: ignore[misc]
    """Keeps the model on a worker. The scheduler sends it once to each, and to any that joins later."""

    def __init__(self, packed: bytes, thread_safe: bool) -> None:
        self._packed, self._thread_safe = packed, thread_safe
        self._do: Doer | None = None

    def do(self, task: Task) -> tuple[Floats | Failure, float]:
        with _ONE_AT_A_TIME:
            self._do = self._do or unpack(self._packed)
        with nullcontext() if self._thread_safe else _ONE_AT_A_TIME, thread_limit(1):
            return self._do(task)


def _do_there(name: str, task: Task) -> tuple[Floats | Failure, float]:
    resident: _Resident = get_worker().plugins[name]
    return resident.do(task)


def _demote(record: logging.LogRecord) -> bool:
    _log.debug("Dask: %s", record.getMessage())
    return False


class Cluster:
    """Dask itself gives the tasks of a worker that dies to the others."""

    def __init__(self, address: str) -> None:
        self._address, self._staffed = address, time.monotonic()
        try:
            self._client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(
                f"No Dask scheduler answers at {address!r} ({error}). Start one with `dask scheduler` and "
                "give the address that it prints, or leave out --scheduler to use this machine."
            ) from error

    def crew(self, do: Doer, works: Sequence[Work], thread_safe: bool) -> Crew:
        name = f"pdreport-{uuid.uuid4().hex}"
        try:
            resident = _Resident(pack(do, works), thread_safe)
        except Exception as error:
            raise InputError(
                f"The model cannot be pickled for the Dask cluster ({error}). Leave out --scheduler."
            ) from error
        try:
            self._client.register_plugin(resident, name=name)
        except Exception as error:
            raise self._trouble(error) from error
        submit = partial(self._client.get_executor(pure=False).submit, _do_there, name)
        size = min(max(self._threads(), 1), _MOST_THREADS)
        return Crew(submit, size, partial(self._evict, name), recover=self._recover, watch=self._watch)

    def close(self) -> None:
        # A client that is trying to reconnect logs a long traceback as it closes.
        logger = logging.getLogger("distributed.client")
        logger.addFilter(_demote)
        try:
            self._client.close()
        finally:
            logger.removeFilter(_demote)

    def _evict(self, name: str) -> None:
        try:
            if self._client.status == "running":
                self._client.unregister_worker_plugin(name)
        except Exception as error:
            _log.info("The model could not be removed from the cluster (%s).", cause(error))

    def _recover(self, error: Exception) -> tuple[Failure, float]:
        if isinstance(error, KilledWorker):
            return Failure("The model crashed the workers for some of the values tried.", str(error)), 0.0
        raise self._trouble(error) from error

    def _watch(self) -> None:
        if self._client.status != "running":
            raise self._trouble(ConnectionError())
        unstaffed = time.monotonic() - self._staffed
        if unstaffed > NO_WORKER_SECONDS / 2 and self._threads():
            self._staffed = time.monotonic()
        elif unstaffed > NO_WORKER_SECONDS:
            raise InputError(
                f"The Dask cluster at {self._address!r} has no workers. Start some with `dask worker {self._address}`."
            )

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
