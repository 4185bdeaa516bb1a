"""One request for curves: tries each route in turn on the sweeps that are still open."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Protocol

import pandas as pd

from pdreport.arrays import Floats
from pdreport.engine.batch import Batch
from pdreport.engine.check import Sample, take_samples
from pdreport.engine.methods import Calculation
from pdreport.engine.repeats import Repeats
from pdreport.engine.routes import Route, Routes
from pdreport.engine.sweep import Failure, Sweep
from pdreport.engine.tables import Patch, Work, lay_out
from pdreport.inputs.messages import quietly
from pdreport.inputs.predictor import Predictor


class Pool(Protocol):
    """Where tasks run."""

    place: str

    @property
    def lanes(self) -> int: ...

    def run(self, calculation: Calculation, works: Sequence[Work], batch: Batch, tick: Callable[[], None]) -> None: ...

    def close(self) -> None: ...


class Job:
    def __init__(
        self, predictor: Predictor, X: pd.DataFrame, sweeps: Sequence[Sweep], routes: Routes, pool: Pool
    ) -> None:
        self._predictor, self._X, self._sweeps, self._routes, self._pool = predictor, X, sweeps, routes, pool
        self._table, self._patches = lay_out(X, sweeps)
        self._samples: list[Sample | Failure] = []
        self._loaded: dict[Route, tuple[list[Work], dict[int, int]]] = {}
        self._reported = 0.0

    def compute(self, sweeps: range, advance: Callable[[float], None]) -> list[Floats | Failure]:
        """The results of some consecutive sweeps, which follow those computed before."""
        results: dict[int, Floats | Failure] = {}

        def report(done: float) -> None:
            # Work that is done again by another route is reported only once.
            if (more := sweeps.start + len(results) + done - self._reported) > 0:
                self._reported += more
                advance(more)

        with quietly():
            for route in self._routes.for_job(len(self._X) * sum(map(len, self._patches))):
                if route not in self._loaded:
                    self._loaded[route] = self._load(route)
                if self._samples:
                    sampled = ((sweep, self._samples[sweep]) for sweep in sweeps)
                    results |= {sweep: sample for sweep, sample in sampled if isinstance(sample, Failure)}
                if chosen := [s for s in sweeps if s not in results and s in self._loaded[route][1]]:
                    results |= self._verified(route, self._run(route, chosen, report))
                if len(results) == len(sweeps):
                    break
        report(0.0)
        return [results[sweep] for sweep in sweeps]

    def _load(self, route: Route) -> tuple[list[Work], dict[int, int]]:
        """The route's tables, and the number of the patch for each sweep that it can do."""
        method, rows = route.method, len(self._X)
        chosen = [sweep for sweep, possible in enumerate(method.can_sweep(self._patches)) if possible]
        if method.to_model is None:
            return method.load(self._table, rows, self._patches), dict(zip(chosen, chosen, strict=True))
        if chosen and not self._samples:
            self._samples = take_samples(self._predictor, Work.split(self._table, rows, self._patches))
        if chosen := [sweep for sweep in chosen if isinstance(self._samples[sweep], Sample)]:
            table, patches = self._only(chosen)
            with suppress(Exception):  # The next route takes over.
                return method.load(table, rows, patches), {sweep: at for at, sweep in enumerate(chosen)}
        return [], {}

    def _only(self, chosen: list[int]) -> tuple[pd.DataFrame, list[Patch]]:
        """The table without the other sweeps' values, which the preprocessing may refuse."""
        if len(chosen) == len(self._sweeps):
            return self._table, self._patches
        return lay_out(self._X, [self._sweeps[sweep] for sweep in chosen])

    def _run(self, route: Route, chosen: list[int], report: Callable[[float], None]) -> dict[int, Floats | Failure]:
        loaded, position = self._loaded[route]
        works = [replace(work, patches=tuple(work.patches[position[s]] for s in chosen)) for work in loaded]
        ahead = [replace(work, patches=work.patches[position[chosen[0]] :]) for work in loaded]
        outputs = len(self._predictor.outputs)
        if size := route.method.task_size(len(self._X), sum(map(len, works[0].patches)), self._pool.lanes):
            batch = Batch(works, outputs, size, [None] * len(chosen))
        else:
            route.repeats = route.repeats or Repeats(self._X, route.method.columns_read)
            distinct = [route.repeats.distinct(self._patches[sweep].columns.tolist()) for sweep in chosen]
            batch = Batch(works, outputs, route.pace, distinct)
        self._pool.run(route.method.calculation, ahead, batch, lambda: report(min(batch.done, len(chosen))))
        return dict(zip(chosen, batch.results(), strict=True))

    def _verified(self, route: Route, results: dict[int, Floats | Failure]) -> dict[int, Floats | Failure]:
        """The results that stand. A shortcut's failures are left for the model itself to confirm."""
        if route.method.to_model is not None:
            curves = {sweep: found for sweep, found in results.items() if not isinstance(found, Failure)}
            for sweep, found in curves.items():
                sample = self._samples[sweep]
                route.trusted &= isinstance(sample, Sample) and sample.agrees(found, route.tolerance)
            results = dict(curves) if route.trusted else {}
        route.used |= bool(results)
        return results
