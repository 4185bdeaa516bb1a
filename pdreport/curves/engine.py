"""Curves for sweeps, by the quickest method that gives the model's own numbers.

The engine lays the sweeps out as patches, and tries each `Method` on those that are still open. A method's tasks go
through the `Executor`. A shortcut's curves stand only if they pass the check against the `Predictor`.
"""

import logging
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, nullcontext
from dataclasses import replace
from functools import cache, cached_property, partial
from itertools import islice
from typing import TYPE_CHECKING, Self, TypeAlias

import numpy as np
import pandas as pd

from pdreport.arrays import Floats
from pdreport.curves.check import Spots, ask_model, real_rows, verified
from pdreport.curves.executor import Executor, threads
from pdreport.curves.methods import CALLED, SHORTCUTS, Method, Moved, by_calling
from pdreport.curves.patches import UNCHANGED, Patch, Work, lay_out
from pdreport.curves.remote import Doer, local_crews
from pdreport.curves.tasks import Batch, Pace, Repeats, Task, do_task
from pdreport.errors import InputError, cause, counted
from pdreport.features.grids import Sweep
from pdreport.models.libraries.forms import DOUBLE_PRECISION, SINGLE_PRECISION, Unreadable
from pdreport.models.predictor import Failure, Predictor
from pdreport.quiet import quietly
from pdreport.threads import process_limit, thread_limit

if TYPE_CHECKING:
    from pdreport.curves.cluster import Cluster

BATCH_CELLS = 20_000_000
"""About the most predictions that are held at once, unless a single sweep has more."""

TINY_JOB = 2000
"""For fewer predictions than this, reading a model costs more than calling it."""

COMPILE_SECONDS, LOAD_SECONDS, CHECK_SECONDS = 1.0, 0.1, 0.01
"""How long a job must take otherwise for the tree walk to repay compiling, loading Numba, and its own check."""

WORKERS_PAY_AFTER = 3.0
"""Seconds of work that must remain for new interpreters to be worth their start."""

_log = logging.getLogger(__name__)
_MEASURED_SECONDS = 0.15

Advance: TypeAlias = Callable[[float], None]
_Report: TypeAlias = Callable[[int, float], None]
"""Told how many sweeps a method has taken on, and the share of them that is done."""


class Engine:
    """Predicts for some rows with the columns of each sweep changed. Use it as a context manager."""

    def __init__(
        self,
        predictor: Predictor,
        *,
        cores: int,
        scheduler: str | None = None,
        interactive: bool = False,
        vet: Callable[[], None] = lambda: None,
        compiling: Callable[[], None] | None = None,
    ) -> None:
        """An `interactive` caller keeps every result and will be back. It gets one batch, compiling counts as
        free, and the check tries fewer unchanged rows.

        `vet` raises if the model is random or depends on its batch. It is called once, before the first method
        whose agreement with the model would not rule both out.

        If another process is `compiling` the walk, that returns once it is done.
        """
        self._predictor, self._cores, self._scheduler, self._vet = predictor, cores, scheduler, cache(vet)
        self._interactive, self._compiling = interactive, cache(compiling or (lambda: None))
        self.compiled = interactive or compiling is not None
        self._batch_cells = sys.maxsize if interactive else BATCH_CELLS
        self._real_rows = 32 if interactive else 2000
        self._methods: dict[Callable[[Predictor, int], Method], Method | None] = {}
        self._executors: dict[Method, Executor[Task, tuple[Floats | Failure, float]]] = {}
        self._paces: dict[Method, Pace] = defaultdict(Pace)
        self._hired: set[Method] = set()
        self._used: dict[str, None] = {}
        self._resources = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._resources.close()

    def for_another(self, predictor: Predictor) -> "Engine":
        """An engine on the same cores or cluster, which need not compile again."""
        compiling = self._compiling if self.compiled else None
        return Engine(predictor, cores=self._cores, scheduler=self._scheduler, compiling=compiling)

    @property
    def name(self) -> str:
        """What has computed the curves so far, in words fit to publish."""
        return (" and ".join(self._used) or CALLED) + (" on a Dask cluster" if self._scheduler else "")

    def curves(
        self, X: pd.DataFrame, sweeps: Sequence[Sweep], advance: Advance = lambda _: None, of_rows: int = 0
    ) -> Iterator[Floats | Failure]:
        """For each sweep in turn, float64 (outputs, rows, points). Neighbouring results share memory.

        `advance` is told of each further part of a sweep that is done, in the calling thread. A caller that asks
        about a table in parts says `of_rows` how many it has, so that the method suits the whole job.
        """
        predictions = max(len(X), of_rows) * sum(sweep.points for sweep in sweeps)
        start = points = 0
        for stop, sweep in enumerate(sweeps, 1):
            points += sweep.points
            if stop == len(sweeps) or points + sweeps[stop].points > self._batch_points(X):
                with quietly():
                    results = self._compute(X, sweeps[start:stop], predictions, advance)
                yield from results
                start, points = stop, 0

    def means(
        self, X: pd.DataFrame, sweeps: Sequence[Sweep], weights: Floats | None = None
    ) -> Iterator[Floats | Failure]:
        """For each sweep in turn, the weighted mean over rows: (outputs, points)."""
        shares = np.ones(len(X)) if weights is None else np.asarray(weights, dtype=np.float64)
        step = self._batch_points(X)
        pieces = [
            [replace(sweep, given=sweep.values.iloc[start : start + step]) for start in range(0, sweep.points, step)]
            for sweep in sweeps
        ]
        # Every point is summed in the same order, so points with equal curves have equal means.
        means = (
            curves if isinstance(curves, Failure) else (curves * shares[:, None]).sum(axis=1) / shares.sum()
            for curves in self.curves(X, [piece for whole in pieces for piece in whole])
        )
        for whole in pieces:
            found = list(islice(means, len(whole)))
            failure = next((mean for mean in found if isinstance(mean, Failure)), None)
            yield failure or np.concatenate([mean for mean in found if not isinstance(mean, Failure)], axis=1)

    def _batch_points(self, X: pd.DataFrame) -> int:
        return max(self._batch_cells // (len(X) * len(self._predictor.outputs)), 1)

    def _compute(
        self, X: pd.DataFrame, sweeps: Sequence[Sweep], predictions: int, advance: Advance
    ) -> list[Floats | Failure]:
        results: dict[int, Floats | Failure] = {}
        reported = 0.0

        def report(count: int, share: float) -> None:
            """Work that is done again by another method is reported only once."""
            nonlocal reported
            if (more := len(results) + count * min(share, 1) - reported) > 0:
                reported += more
                advance(more)

        for build in (*(SHORTCUTS if predictions >= TINY_JOB else ()), by_calling):
            waiting = [at for at in range(len(sweeps)) if at not in results]
            with nullcontext() if build is by_calling else self._dropping(build):
                if not waiting or not (method := self._method(build, X.shape[1], predictions)):
                    continue
                if not method.row_wise:
                    self._vet()
                solve = self._by_calling if build is by_calling else partial(self._by_shortcut, predictions)
                found = solve(method, X, [sweeps[at] for at in waiting], report)
                results |= {waiting[at]: curves for at, curves in found.items()}
                if found:
                    self._used[method.name] = None
        report(0, 0)
        return [results[at] for at in range(len(sweeps))]

    def _method(self, build: Callable[[Predictor, int], Method], width: int, predictions: int) -> Method | None:
        """Only the model and the sizes of its jobs decide, never a timing or a cache, so that a run repeats."""
        if build not in self._methods:
            self._methods[build] = build(self._predictor, width)
        method, start = self._methods[build], LOAD_SECONDS if self._interactive else CHECK_SECONDS
        return None if method and _calling_is_quicker(method, predictions, start) else method

    def _gets_ready(self, method: Method, rows: int, moved: Moved) -> bool:
        """Unless calling the model is quicker. A walk is compiled if that repays, which changes no result."""
        if not self._interactive and (own := method.uncompiled_seconds(rows, moved)):
            if _calling_is_quicker(method, rows * sum(map(len, moved[0])), min(own, COMPILE_SECONDS)):
                return False
            self.compiled |= own >= COMPILE_SECONDS
            self._compiling()
        return True

    @contextmanager
    def _dropping(self, build: Callable[[Predictor, int], Method]) -> Iterator[None]:
        """A shortcut that fails in any way is not tried again, since the model can always be called."""
        try:
            yield
        except InputError:
            raise
        except Exception as error:
            known = isinstance(error, Unreadable)
            how = build.__name__.replace("_", " ")
            _log.info("No shortcut %s: %s.", how, error if known else cause(error), exc_info=not known)
            self._methods[build] = None

    def _by_calling(
        self, method: Method, X: pd.DataFrame, sweeps: Sequence[Sweep], report: _Report
    ) -> dict[int, Floats | Failure]:
        table, patches = lay_out(X, sweeps)
        works = method.load(table, len(X), [patches])
        return dict(enumerate(self._run(method, X, works, patches, partial(report, len(sweeps)))))

    def _by_shortcut(
        self, predictions: int, method: Method, X: pd.DataFrame, sweeps: Sequence[Sweep], report: _Report
    ) -> dict[int, Floats | Failure]:
        """The results of the sweeps that it can do. Raises if they are not the model's own."""
        table, patches = lay_out(X, sweeps)
        patches.append(UNCHANGED)
        (*possible, _), moved = method.move(patches)
        if mixing := len(sweeps) - len(possible):
            _log.info("No %s for %s, whose columns the model mixes with others.", method.name, counted(mixing, "sweep"))
        if not (possible and self._gets_ready(method, predictions // sum(map(len, patches)), moved)):
            return {}
        patches = [*(patches[at] for at in possible), UNCHANGED]
        works = [replace(work, compiled=self.compiled) for work in method.load(table, len(X), moved)]

        @cache
        def asked() -> list[Spots | Failure]:
            # A few rows do not repay the model's own threads, which crawl on a busy machine.
            with thread_limit(1):
                return ask_model(
                    self._predictor, Work.split(table, len(X), patches), real_rows(method, works, self._real_rows)
                )

        found = self._run(method, X, works, patches, partial(report, len(possible)), meanwhile=asked)
        return dict(zip(possible, verified(found, asked(), _tolerance(method, X)), strict=False))

    def _run(
        self,
        method: Method,
        X: pd.DataFrame,
        works: Sequence[Work],
        patches: Sequence[Patch],
        tick: Advance,
        meanwhile: Callable[[], object] | None = None,
    ) -> list[Floats | Failure]:
        repeats = None if method.scorers else Repeats(X, method.columns_read)
        distinct = [repeats.distinct(patch.columns.tolist()) if repeats else None for patch in patches]
        batch = Batch(method, works, len(self._predictor.outputs), distinct, self._paces[method])
        executor = self._executors.get(method) or self._executor(method, works)
        started, used = time.perf_counter(), time.process_time()
        with process_limit(1), thread_limit(self._cores):
            for task, (answer, seconds) in executor.run(batch.tasks(executor.lanes), meanwhile):
                batch.finish(task, answer, seconds)
                tick(batch.done)
                spent = time.perf_counter() - started
                slow = spent > _MEASURED_SECONDS and spent * (1 - batch.done) > WORKERS_PAY_AFTER * batch.done
                if slow and not executor.crews and method not in self._hired:
                    self._hired.add(method)
                    # A model that runs threads of its own leaves fewer cores idle.
                    idle = int(self._cores / max((time.process_time() - used) / spent, 1) + 0.4) - 1
                    executor.crews += local_crews(executor.function, works, idle) if idle > 0 else []
        return batch.results()

    def _executor(self, method: Method, works: Sequence[Work]) -> Executor[Task, tuple[Floats | Failure, float]]:
        """A model that threads cannot share starts in the caller's, and gets processes only if it proves slow."""
        settings = dict(sys.modules["sklearn"].get_config()) if "sklearn" in sys.modules else {}
        do = partial(do_task, method.compute, settings)
        executor = self._executors[method] = Executor(do)
        if self._scheduler:
            executor.crews.append(self._cluster.crew(do, works, method.thread_safe))
        elif method.thread_safe and self._cores > 1:
            executor.crews.append(threads(partial(_on_one_core, do), self._cores))
        self._resources.callback(executor.close)
        return executor

    @cached_property
    def _cluster(self) -> "Cluster":
        try:
            from pdreport.curves.cluster import Cluster
        except ImportError as error:
            raise InputError(
                "--scheduler needs Dask, which is not installed. Run: pip install 'pdreport[dask]'"
            ) from error
        return self._resources.enter_context(closing(Cluster(str(self._scheduler))))


def _calling_is_quicker(method: Method, predictions: int, than: float) -> bool:
    if quicker := (seconds := method.calling_seconds(predictions)) < than:
        _log.info("No %s: calling the model should take only %.3f s.", method.name, seconds)
    return quicker


def _on_one_core(do: Doer, task: Task) -> tuple[Floats | Failure, float]:
    with thread_limit(1):
        return do(task)


def _tolerance(method: Method, X: pd.DataFrame) -> float:
    single = set(X.dtypes.tolist()) == {np.dtype(np.float32)}
    return max([SINGLE_PRECISION if single else DOUBLE_PRECISION, *(scorer.tolerance for scorer in method.scorers)])
