"""Measuring what was signed off on this model: the same values, groups and drivers."""

from dataclasses import replace

import numpy as np
import pandas as pd

from pdreport.analysis.readings import worth_in
from pdreport.analysis.study import Study
from pdreport.arrays import Bools
from pdreport.curves.engine import Engine
from pdreport.features.grids import Axis, numbers_of
from pdreport.features.privacy import withheld
from pdreport.findings.claims import lapse_of
from pdreport.findings.columns import Column
from pdreport.models.predictor import Failure
from pdreport.report.review import subject_of
from pdreport.report.same_finding import RESIZED
from pdreport.report.schema import Report
from pdreport.report.texts import Claim
from pdreport.report.values import Condition, Lapse, Value


def try_claims(study: Study, engine: Engine, report: Report) -> dict[str, Lapse | None]:
    """For each claim in the config, by its digest."""
    claims = [one.claim for one in study.config.texts.sign_offs.values() if one.claim]
    return {claim.digest: _tried(study, engine, report, claim) for claim in claims}


def _tried(study: Study, engine: Engine, report: Report, claim: Claim) -> Lapse | None:
    if not study.columns.keys() >= {*claim.columns}:
        return "gone"
    if (about := subject_of(report, claim)) is None:
        return "untested" if claim.feature not in report.by_name or report.other_outputs else "gone"
    columns = {name: _as_claimed(study, claim, name) for name in claim.columns}
    axis = columns[claim.feature].axis
    places = np.array([_place(axis, value) for value in claim.grid])
    kept = np.flatnonzero(places != np.inf)
    inside = np.array([_rows_of(group.conditions, columns, len(study.rows)) for group in claim.groups])
    if not (inside.any(axis=1).all() and {*claim.ends} <= {claim.grid[at] for at in kept}):
        return "gone"
    sweep = axis.sweep_at(places[kept]) if axis.on_line else axis.sweep.take(places[kept].astype(int))
    (ice,) = engine.curves(study.X, [sweep])
    if isinstance(ice, Failure):
        return "untested"
    effect, output = report.effect(about.feature, about.output), report.output(about.output)
    groups = [replace(group, curve=[group.curve[at] for at in kept]) for group in claim.groups]
    claim = replace(claim, grid=[claim.grid[at] for at in kept], mass=[claim.mass[at] for at in kept], groups=groups)
    curves, small = ice[study.outputs.index(output)], worth_in(report, about.output)
    # The model may also have gained an effect at values that the claim does not have.
    grown = effect.movement * output.sd > RESIZED * claim.size
    return lapse_of(claim, curves, inside.argmax(axis=0), columns, small) or ("larger" if grown else None)


def _as_claimed(study: Study, claim: Claim, name: str) -> Column:
    """A column may be withheld now and not then, or the reverse."""
    axis = study.columns[name].axis
    if claim.withheld is not None and (name in claim.withheld) != bool(axis.secret):
        axis = axis.secret.axis if axis.secret else withheld(axis, study.problem.X, "")
    return Column(axis, replace(axis, lattice=None).encode(study.X), study.weights)


def _place(axis: Axis, value: Value) -> float:
    """On the number line, or among the levels. Infinite for a value that the feature no longer has."""
    if not axis.on_line or value is None:
        found = axis.grid.index(value) if value in axis.grid else np.inf
        return np.nan if axis.on_line and value in axis.grid else found
    if axis.kind == "date":
        return float(np.nan_to_num(numbers_of(pd.to_datetime(pd.Series([str(value)]), errors="coerce"))[0], nan=np.inf))
    return np.inf if isinstance(value, str) else float(value)


def _rows_of(conditions: list[Condition], columns: dict[str, Column], rows: int) -> Bools:
    inside = np.ones(rows, dtype=bool)
    for condition in conditions:
        axis, values = columns[condition.feature].axis, columns[condition.feature].values
        if isinstance(condition.value, list):
            met = np.isin(values, [_place(axis, level) for level in condition.value]) == (condition.op == "in")
        else:
            met = (values <= _place(axis, condition.value)) == (condition.op == "<=")
        inside &= np.where(np.isnan(values), condition.missing, met)
    return inside
