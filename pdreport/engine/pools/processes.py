"""A lane in another process, for a model that threads cannot share."""

import threading
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from pdreport.arrays import Floats
from pdreport.engine.failures import attempt
from pdreport.engine.methods import Calculation
from pdreport.engine.pools.lanes import LaneLost
from pdreport.engine.pools.parcel import unpack
from pdreport.engine.sweep import Failure
from pdreport.engine.tables import Work
from pdreport.inputs.threads import process_limit
from pdreport.processes.process import Process

_installed: list[Calculation] = []
"""In a worker's process, the calculation that it was sent."""


class Worker:
    def __init__(self, parcel: bytes) -> None:
        self._process = Process()
        self.ready = False
        """Whether it has loaded the model and can take a task. One that fails to never becomes ready."""
        self._loading = threading.Thread(target=self._load, args=(parcel,), daemon=True)
        self._loading.start()

    def __call__(self, works: Sequence[Work]) -> Floats | Failure:
        try:
            return self._process.call(partial(_compute, works))
        except Exception as error:
            self.ready = False
            raise LaneLost from error

    def kill(self) -> None:
        self._process.kill()

    def close(self) -> None:
        self.kill()
        self._loading.join()
        self._process.close()

    def _load(self, parcel: bytes) -> None:
        with suppress(Exception):
            self._process.call(partial(_install, parcel))
            self.ready = True


def _install(parcel: bytes) -> None:
    _installed.append(unpack(parcel))


def _compute(works: Sequence[Work]) -> Floats | Failure:
    with process_limit(1):
        return attempt(_installed[0], works)
