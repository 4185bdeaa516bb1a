"""Writing the pages and drawing the figures side by side."""

import sys
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from typing import Self, TypeAlias

from pdreport.processes.process import Process
from pdreport.publish import jobs

Job: TypeAlias = Callable[[], None]

_EFFECTS_PER_WORKER = 20
"""A new process takes about as long to start as this many effects take to draw."""


class Workers:
    """Processes for a site's jobs, where they pay. Leaving the `with` block ends them."""

    def __init__(self, cores: int) -> None:
        self._cores = cores
        self._processes: list[Process] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        while self._processes:
            self._processes.pop().close()

    def warm_up(self) -> None:
        """Start two processes loading their libraries, unless this one has them already."""
        if self._cores > 1 and "mkdocs" not in sys.modules:
            self._processes = [Process(), Process()]
            self._processes[0].start(jobs.load_page_libraries)
            for process in self._processes:
                process.start(jobs.load_figure_libraries)

    def run(self, pages: Job, figures: list[Job], effects: int, advance: Callable[[float], None]) -> None:
        """`effects` measures the work: the number of features times outputs."""
        wanted = min(self._cores, effects // _EFFECTS_PER_WORKER)
        while wanted > 1 and len(self._processes) < wanted:
            self._processes.append(Process())
        if not self._processes:
            for job in (pages, *figures):
                job()
                advance(1)
            return
        waiting = deque(figures)

        def serve(process: Process) -> None:
            if process is self._processes[0]:
                process.call(pages)
                advance(1)
            while job := _take(waiting):
                process.call(job)
                advance(1)

        with ThreadPoolExecutor(len(self._processes)) as threads:
            try:
                for lane in as_completed([threads.submit(serve, process) for process in self._processes]):
                    lane.result()
            finally:
                # Nothing may still be writing once the folder is swapped in or cleared away.
                for process in self._processes:
                    process.kill()


def _take(waiting: deque[Job]) -> Job | None:
    with suppress(IndexError):
        return waiting.popleft()
    return None
