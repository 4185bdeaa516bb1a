"""Runs batches on this machine: in threads where that is safe, else in worker processes where that pays."""

import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, nullcontext, suppress
from functools import partial

from pdreport.engine.batch import Batch
from pdreport.engine.failures import attempt
from pdreport.engine.methods import Calculation
from pdreport.engine.pools.lanes import Run
from pdreport.engine.pools.parcel import pack
from pdreport.engine.pools.processes import Worker
from pdreport.engine.tables import Work
from pdreport.inputs.threads import process_limit, thread_limit

WORKERS_PAY_AFTER = 3.0
"""Seconds of work that must remain for new interpreters to be worth their start."""

_MEASURED_SECONDS = 0.15
_INTERPRETER_BYTES = 300 * 2**20


class LocalPool:
    place = ""

    def __init__(self, cores: int) -> None:
        self.lanes = cores
        self._workers: list[Worker] = []
        self._hired_for: Calculation | None = None

    def run(self, calculation: Calculation, works: Sequence[Work], batch: Batch, tick: Callable[[], None]) -> None:
        """Finish the batch. `works` holds all sweeps still to do, beginning with the batch's own."""
        lane = partial(attempt, calculation)
        with ExitStack() as limits:
            run = Run(batch)
            try:
                if calculation.uses_libraries:
                    limits.enter_context(process_limit(1))
                    limits.enter_context(thread_limit(1 if calculation.thread_safe else self.lanes))
                for _ in range(self.lanes - 1 if calculation.thread_safe else 0):
                    run.add(lane, partial(thread_limit, 1) if calculation.uses_libraries else nullcontext)
                if calculation.thread_safe or self.lanes == 1:
                    run.finish(lane, tick)
                else:
                    run.finish(lane, tick, self._staffing(calculation, works, batch, run, limits))
            except BaseException:
                for worker in self._workers:
                    worker.kill()
                raise
            finally:
                run.stop()

    def _staffing(
        self, calculation: Calculation, works: Sequence[Work], batch: Batch, run: Run, limits: ExitStack
    ) -> Callable[[], None]:
        """A function that starts workers once much work is seen to remain, and adds each when it is ready."""
        joined: set[Worker] = set()
        started, used = time.perf_counter(), time.process_time()

        def staff() -> None:
            if calculation is not self._hired_for:
                seconds = time.perf_counter() - started
                left = seconds * (len(works[0].patches) / max(batch.done, 1e-9) - 1)
                if seconds < _MEASURED_SECONDS or left < WORKERS_PAY_AFTER:
                    return
                self._hire(calculation, works, cores_each=max((time.process_time() - used) / seconds, 1))
            for worker in self._workers:
                if worker.ready and worker not in joined:
                    joined.add(worker)
                    limits.enter_context(thread_limit(self.lanes - len(joined)))
                    run.add(worker)

        return staff

    def close(self) -> None:
        while self._workers:
            self._workers.pop().close()
        self._hired_for = None

    def _hire(self, calculation: Calculation, works: Sequence[Work], cores_each: float) -> None:
        """Start workers for the idle cores. A model that runs threads of its own leaves fewer."""
        import psutil

        self.close()
        self._hired_for = calculation
        wanted = int(self.lanes / cores_each + 0.4) - 1
        # Whatever cannot be pickled or started is simply computed here.
        with suppress(Exception):
            parcel = pack(calculation, works) if wanted > 0 else b""
            room = psutil.virtual_memory().available // 2 // (3 * len(parcel) + _INTERPRETER_BYTES)
            for _ in range(min(wanted, room)):
                self._workers.append(Worker(parcel))
