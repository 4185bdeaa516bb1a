"""Asking the model for every feature's curves, and measuring how they spread."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from pdreport.analysis.store import CurveStore
from pdreport.analysis.study import Study
from pdreport.arrays import Floats
from pdreport.engine.sweep import Failure
from pdreport.errors import InputError
from pdreport.findings.columns import Column
from pdreport.findings.links import without_interaction
from pdreport.findings.verdicts import Spread, measure
from pdreport.progress import Progress
from pdreport.report import Skipped

_ROWS_UNSHOWN = 200


@dataclass(frozen=True)
class Sweeps:
    spreads: dict[str, list[Spread]]
    """For each feature that the model could take, one for each reported output."""
    failed: list[Skipped]
    engine: str


def sweep_features(study: Study, store: CurveStore, progress: Progress) -> Sweeps:
    """Features without a page are swept on a few rows, which is enough to tell whether they interact."""
    shown = [column for name, column in study.columns.items() if name in study.shown]
    few = study.subset(_ROWS_UNSHOWN)
    unshown = [column.take(few) for name, column in study.columns.items() if name not in study.shown]
    spreads, failures, engines = {}, {}, []
    for columns, X in ((shown, study.X), (unshown, study.X.take(few).reset_index(drop=True))):
        if not columns:
            continue
        advance = progress.stage("Computing curves", len(columns))
        with study.engine(X) as engine:
            for column, ice in zip(columns, engine.curves([c.axis.sweep for c in columns], advance), strict=True):
                if isinstance(ice, Failure):
                    failures[column.name] = ice
                    continue
                spreads[column.name] = [spread for _, _, spread in measured(study, column, ice)]
                if column.name in study.shown:
                    store.put(column.name, ice)
            engines.append(engine.name)
    _stop_if_needed(study, failures)
    for name, failure in failures.items():
        progress.warn(failure.warning(name))
    return Sweeps(spreads, [Skipped(name, failure.reason) for name, failure in failures.items()], engines[0])


def measured(study: Study, column: Column, ice: Floats) -> Iterator[tuple[Floats, Floats, Spread]]:
    """For each reported output: its centred curves, their residual and their spread."""
    parallel = without_interaction(ice, study.problem.predictor.link, column.mass, column.weights)
    for index in study.problem.reported:
        unit = study.outputs[index].sd
        own = np.divide(ice[index], unit, order="C")
        yield measure(own, None if parallel is None else parallel[index] / unit, column)


def _stop_if_needed(study: Study, failures: dict[str, Failure]) -> None:
    """One failed feature is skipped, unless nothing is left or a promise about it would go unchecked."""
    needed = [expectation.feature for expectation in study.expectations if expectation.feature in failures]
    if needed or study.shown <= failures.keys():
        raise InputError(
            *(
                f"No curves could be computed for {name!r}. {failures[name].reason} {failures[name].detail} "
                "The model must accept any row with one value changed to that of another row."
                for name in needed or list(failures)[:3]
            )
        )
