"""A second interpreter that runs functions for this one and never outlives it."""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO, TypeVar, cast

Result = TypeVar("Result")

_THREAD_SETTINGS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "LOKY_MAX_CPU_COUNT")


class Process:
    """Forking can hang once OpenMP has run, and `multiprocessing` would run the user's script again."""

    def __init__(self) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-W", "ignore", str(Path(__file__).with_name("worker.py"))],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | dict.fromkeys(_THREAD_SETTINGS, "1"),
        )
        self._input = cast(IO[bytes], self._process.stdin)
        self._output = cast(IO[bytes], self._process.stdout)
        self._unanswered = 0
        self._send(sys.path)

    def start(self, function: Callable[[], object]) -> None:
        """Have it run a function whose result, or failure, is of no interest."""
        self._send(function)
        self._unanswered += 1

    def call(self, function: Callable[[], Result]) -> Result:
        """Have it run a function, and wait. What the function raises is raised here."""
        try:
            self.start(function)
            while self._unanswered:
                result, error = pickle.load(self._output)
                self._unanswered -= 1
        except (EOFError, BrokenPipeError, pickle.UnpicklingError) as cause:
            raise ChildProcessError("a worker process was stopped, perhaps for lack of memory") from cause
        if error is not None:
            raise error
        return cast(Result, result)

    def kill(self) -> None:
        """End it, which releases any thread that waits for it."""
        self._process.kill()
        self._process.wait()

    def close(self) -> None:
        self.kill()
        for pipe in (self._input, self._output):
            with suppress(OSError):
                pipe.close()

    def _send(self, message: object) -> None:
        # Pickled twice, so that the reading thread there imports nothing.
        pickle.dump(pickle.dumps(message), self._input)
        self._input.flush()
