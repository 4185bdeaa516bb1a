"""What an engine has learnt about each method for its model: whether it exists, holds, and how it paces."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache

import numpy as np
import pandas as pd

from pdreport.engine.batch import Pace
from pdreport.engine.methods import SHORTCUTS, Method, plain
from pdreport.engine.repeats import Repeats
from pdreport.engine.scorer import SINGLE_PRECISION, Stacked
from pdreport.inputs.predictor import Predictor

TINY_JOB = 2000
"""For fewer predictions than this, reading a model costs more than calling it."""


@dataclass(eq=False)
class Route:
    method: Method
    tolerance: float
    pace: Pace = field(default_factory=Pace)
    repeats: Repeats | None = None
    trusted: bool = True
    """False once it has disagreed with the model."""
    used: bool = False


class Routes:
    def __init__(self, predictor: Predictor, X: pd.DataFrame, vet: Callable[[], None]) -> None:
        self._predictor, self._X, self._vet = predictor, X, cache(vet)
        self._made: dict[int, Route | None] = {}

    def for_job(self, predictions: int) -> Iterator[Route]:
        """The routes to try, in order. Only the model and the job's size decide, so runs repeat."""
        for rank in range(len(SHORTCUTS) if predictions < TINY_JOB else 0, len(SHORTCUTS) + 1):
            if rank not in self._made:
                self._made[rank] = self._make(rank)
            route = self._made[rank]
            if route and route.trusted and route.method.pays_off(predictions):
                if not route.method.row_wise:
                    self._vet()
                yield route

    def names_used(self) -> str:
        names = [route.method.name for _, route in sorted(self._made.items()) if route and route.used]
        return " and ".join(names) or Stacked.name

    def _make(self, rank: int) -> Route | None:
        width = self._X.shape[1]
        if rank == len(SHORTCUTS):
            return Route(plain(self._predictor, width), tolerance=0.0)
        # A reader may meet a version or a setting that it does not know, and the model can always be called.
        with suppress(Exception):
            if method := SHORTCUTS[rank](self._predictor, width):
                tolerances = [part.scorer.tolerance for part in method.parts]
                if all(dtype == np.float32 for dtype in set(self._X.dtypes.tolist())):
                    tolerances.append(SINGLE_PRECISION)
                return Route(method, max(tolerances))
        return None
