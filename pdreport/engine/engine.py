"""Curves for sweeps, by the quickest method that gives the model's own numbers."""

import sys
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Self

import numpy as np
import pandas as pd

from pdreport.arrays import Floats
from pdreport.engine.job import Job, Pool
from pdreport.engine.pools.local import LocalPool
from pdreport.engine.routes import Routes
from pdreport.engine.sweep import Failure, Sweep
from pdreport.errors import InputError
from pdreport.inputs.predictor import Predictor

BATCH_CELLS = 20_000_000
"""About the most predictions that are held at once, unless a single sweep has more."""


class Engine:
    """Predicts for the rows of X with the columns of each sweep changed. Use it as a context manager."""

    def __init__(
        self,
        predictor: Predictor,
        X: pd.DataFrame,
        *,
        cores: int,
        scheduler: str | None = None,
        streaming: bool = True,
        vet: Callable[[], None] = lambda: None,
    ) -> None:
        """A caller that keeps every result should turn `streaming` off: one large batch is quicker.

        `vet` raises if the model is random or depends on its batch. It is called once, before the first method
        whose agreement with the model would not rule both out.
        """
        self._predictor, self._X = predictor, X
        self._cores, self._scheduler = cores, scheduler
        self._routes = Routes(predictor, X, vet)
        self._batch_cells = BATCH_CELLS if streaming else sys.maxsize
        self._pool: Pool | None = None
        self._place = ""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if pool := self._pool:
            self._pool = None
            pool.close()

    @property
    def name(self) -> str:
        """What has computed the curves so far, in words fit to publish."""
        return self._routes.names_used() + self._place

    def curves(
        self, sweeps: Sequence[Sweep], advance: Callable[[float], None] = lambda _: None
    ) -> Iterator[Floats | Failure]:
        """For each sweep in turn, float64 (outputs, rows, points). Neighbouring results share memory.

        `advance` is told of each further part of a sweep that is done, in the calling thread.
        """
        if not sweeps:
            return
        job = Job(self._predictor, self._X, sweeps, self._routes, self._open_pool())
        start = points = 0
        for stop, sweep in enumerate(sweeps):
            if points and points + sweep.points > self._batch_points():
                yield from job.compute(range(start, stop), advance)
                start, points = stop, 0
            points += sweep.points
        yield from job.compute(range(start, len(sweeps)), advance)

    def means(self, sweeps: Sequence[Sweep], weights: Floats | None = None) -> Iterator[Floats | Failure]:
        """For each sweep in turn, the weighted mean over rows: (outputs, points)."""
        shares = np.ones(len(self._X)) if weights is None else np.asarray(weights, dtype=np.float64)
        step = self._batch_points()
        pieces = [
            [Sweep(sweep.values.iloc[start : start + step]) for start in range(0, sweep.points, step)]
            for sweep in sweeps
        ]
        # Every point is summed in the same order, so points with equal curves have equal means.
        means = (
            curves if isinstance(curves, Failure) else (curves * shares[:, None]).sum(axis=1) / shares.sum()
            for curves in self.curves([piece for whole in pieces for piece in whole])
        )
        for whole in pieces:
            parts = list(islice(means, len(whole)))
            failure = next((part for part in parts if isinstance(part, Failure)), None)
            yield failure or np.concatenate([part for part in parts if not isinstance(part, Failure)], axis=1)

    def _batch_points(self) -> int:
        return max(self._batch_cells // (len(self._X) * len(self._predictor.outputs)), 1)

    def _open_pool(self) -> Pool:
        if self._pool is None:
            self._pool = _connect(self._scheduler) if self._scheduler else LocalPool(self._cores)
            self._place = self._pool.place
        return self._pool


def _connect(scheduler: str) -> Pool:
    try:
        from pdreport.engine.pools.cluster import ClusterPool
    except ImportError as error:
        raise InputError("--scheduler needs Dask, which is not installed. Run: pip install 'pdreport[dask]'") from error
    return ClusterPool(scheduler)
