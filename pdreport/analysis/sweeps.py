"""Asking the model for every feature's curves, measuring how they spread, and keeping them to be judged."""

import logging
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import IO

import numpy as np

from pdreport.analysis.reliance import rise_in_loss
from pdreport.analysis.study import Study
from pdreport.arrays import Floats
from pdreport.curves.engine import Engine
from pdreport.errors import InputError
from pdreport.findings.additivity import Summed, SumOfAverages
from pdreport.findings.spread import Spread, measure, without_interaction
from pdreport.memory import free_memory
from pdreport.models.predictor import Failure
from pdreport.progress import Progress
from pdreport.report.effects import Skipped

_log = logging.getLogger(__name__)
_IN_MEMORY = 400e6
_WORKING_COPIES = 10


class CurveStore:
    """Each feature's curves, in memory or in a temporary file, which has no name to leave behind."""

    def __init__(self, file: IO[bytes] | None) -> None:
        self._file = file
        self._held: dict[str, Floats] = {}
        self._places: dict[str, int] = {}

    def put(self, name: str, curves: Floats) -> None:
        if self._file is None:
            self._held[name] = curves
        else:
            self._places[name] = self._file.seek(0, 2)
            np.save(self._file, curves)

    def get(self, name: str) -> Floats:
        if self._file is None:
            return self._held[name]
        self._file.seek(self._places[name])
        curves: Floats = np.load(self._file)
        return curves

    def close(self) -> None:
        self._held.clear()


@contextmanager
def curve_store(rows: int, outputs: int, points: list[int]) -> Iterator[CurveStore]:
    """Refuses at once if the curves cannot fit."""
    largest, total = (8 * rows * outputs * count for count in (max(points), sum(points)))
    needs = [("memory", largest * _WORKING_COPIES, free_memory())]
    if total > _IN_MEMORY:
        needs.append(("temporary disk space", total, shutil.disk_usage(tempfile.gettempdir()).free))
    for what, needed, free in needs:
        if needed > free:
            raise InputError(
                f"Curves for {rows:,} rows need about {needed / 1e9:,.1f} GB of {what}, and {free / 1e9:,.1f} GB is "
                f"free. Use --rows {max(int(rows * free / needed / 2), 2)} or fewer, or a smaller --grid."
            )
    if total > _IN_MEMORY:
        with tempfile.TemporaryFile() as file:
            yield CurveStore(file)
    else:
        with closing(CurveStore(None)) as store:
            yield store


_FEW_ROWS = 300
"""Enough to tell whether a feature interacts."""


@dataclass(frozen=True)
class Sweeps:
    spreads: dict[str, list[Spread]]
    """For each feature that the model could take, one for each reported output. They are of the same few rows
    whether or not the feature is judged, so that `--features` changes no verdict."""
    averages: dict[str, Floats]
    """PD, as (outputs, points)."""
    additive: Summed | None
    """What `SumOfAverages` makes of the curves, if every feature has them for all rows."""
    rises: dict[str, float | None]
    """What `rise_in_loss` makes of them."""
    failed: list[Skipped]
    engine: str


def sweep_features(study: Study, engine: Engine, store: CurveStore, progress: Progress) -> Sweeps:
    """Features that are not judged are swept on only a few rows."""
    few, predictor = study.subset(_FEW_ROWS), study.problem.predictor
    summed = SumOfAverages(study.predicted.T.copy(), study.weights, predictor.link, study.gives_probability)
    spreads, averages, rises, failures = {}, {}, {}, {}
    for judged, rows in ((True, study.swept), (False, study.rows[few])):
        columns = [column for name, column in study.columns.items() if (name in study.judged) == judged]
        if not columns:
            continue
        X = study.problem.X.take(rows).reset_index(drop=True)
        advance = progress.stage("Computing curves", len(columns))
        for column, ice in zip(columns, engine.curves(X, [c.axis.sweep for c in columns], advance), strict=True):
            if isinstance(ice, Failure):
                failures[column.name] = ice
                continue
            if judged:
                store.put(column.name, ice)
                summed.add(column, ice := ice[:, : len(study.rows)])
            averages[column.name] = np.average(ice, axis=1, weights=study.weights if judged else study.weights[few])
            rises[column.name] = rise_in_loss(study, ice, column.share + 1e-12)
            part, weights = ice[:, few] if judged else ice, study.weights[few]
            parallel = without_interaction(part, study.link, column.mass, weights)
            spreads[column.name] = [
                measured(part, parallel, index, study.outputs[index].sd, column.mass, weights)[2]
                for index in study.problem.reported
            ]
    _stop_if_needed(study, failures)
    for name, failure in failures.items():
        progress.warn(failure.warning(name))
    whole = not failures and len(study.judged) == len(study.columns)
    failed = [Skipped(name, failure.reason, may_matter=True) for name, failure in failures.items()]
    return Sweeps(spreads, averages, summed.result() if whole else None, rises, failed, engine.name)


def sweep_again(more: Study, engine: Engine, names: list[str]) -> Iterator[tuple[str, Floats]]:
    """Those features' curves, for a study of more rows."""
    sweeps = [more.columns[name].axis.sweep for name in names]
    for name, ice in zip(names, engine.curves(more.X, sweeps), strict=True):
        if isinstance(ice, Failure):
            _log.info("%s is judged on the sample alone. %s", name, ice.reason)
        else:
            yield name, ice


def measured(
    ice: Floats, parallel: Floats | None, index: int, sd: float, mass: Floats, weights: Floats
) -> tuple[Floats, Floats, Spread]:
    """For one output, in its standard deviations: the centred curves, their residual and their spread."""
    own = np.divide(ice[index], sd, order="C")
    return measure(own, None if parallel is None else parallel[index] / sd, mass, weights)


def _stop_if_needed(study: Study, failures: dict[str, Failure]) -> None:
    """One failed feature is skipped, unless nothing is left or an expectation of it would go unchecked."""
    needed = [
        expectation.feature
        for expectation in study.expectations
        if expectation.feature in failures and not expectation.measure
    ]
    if needed or study.shown <= failures.keys():
        raise InputError(
            *(
                f"No curves could be computed for {name!r}. {failures[name].reason} {failures[name].detail} "
                "The model must accept any row with one value changed to that of another row."
                for name in needed or list(failures)[:3]
            )
        )
