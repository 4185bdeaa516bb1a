"""The parent's end of a worker process."""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, cast

from pdreport.arrays import Floats
from pdreport.engine.pools.lanes import LaneLost
from pdreport.engine.sweep import Failure
from pdreport.engine.tables import Work

_THREAD_SETTINGS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "LOKY_MAX_CPU_COUNT")


class Worker:
    """A lane in a new interpreter. Forking would be quicker, but can hang once OpenMP or threads have run."""

    def __init__(self, parcel: bytes) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-W", "ignore", str(Path(__file__).with_name("worker.py"))],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | dict.fromkeys(_THREAD_SETTINGS, "1"),
        )
        self._input = cast(IO[bytes], self._process.stdin)
        self._output = cast(IO[bytes], self._process.stdout)
        self.ready = False
        """Whether it has loaded the model and can take a task. One that fails to never becomes ready."""
        self._loading = threading.Thread(target=self._load, args=(parcel,), daemon=True)
        self._loading.start()

    def __call__(self, works: Sequence[Work]) -> Floats | Failure:
        try:
            self._send(pickle.dumps(works))
            answer: Floats | Failure = pickle.load(self._output)
        except Exception as error:
            self.ready = False
            raise LaneLost from error
        return answer

    def kill(self) -> None:
        """End the process, which releases any thread that waits for it."""
        self._process.kill()
        self._process.wait()

    def close(self) -> None:
        self.kill()
        self._loading.join()
        for pipe in (self._input, self._output):
            with suppress(OSError):
                pipe.close()

    def _load(self, parcel: bytes) -> None:
        with suppress(OSError, EOFError, pickle.UnpicklingError):
            self._send(pickle.dumps(sys.path))
            self._send(parcel)
            pickle.load(self._output)
            self.ready = True

    def _send(self, message: bytes) -> None:
        pickle.dump(message, self._input)
        self._input.flush()
