"""The private table that says which rows a finding is about."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from pdreport.analysis.evaluating import place_rows
from pdreport.analysis.examining import Examination
from pdreport.analysis.study import Study, chunks
from pdreport.arrays import Floats, Ints
from pdreport.engine.sweep import Failure, Sweep
from pdreport.report import Report
from pdreport.words.rules import group_letter, rule_text
from pdreport.words.voice import Voice

_COLUMNS = ["row", "id", "finding", "feature", "output", "group", "rule", "from", "to", "change", "slope"]


def exported_rows(study: Study, found: Examination, report: Report) -> Iterator[str]:
    """CSV text in pieces: each row of the table under each finding, then the rows that break each expectation."""
    ids = study.problem.ids
    columns = [name for name in _COLUMNS if name != "id" or ids is not None]
    # The byte order mark makes Excel read the file as UTF-8.
    yield "\ufeff" + ",".join(columns) + "\r\n"
    for rows, cells in _blocks(study, found, report):
        table = pd.DataFrame({"row": study.in_file(rows), **{name: _inert(value) for name, value in cells.items()}})
        if ids is not None:
            table["id"] = ids.iloc[rows].map(_inert, na_action="ignore").to_numpy()
        yield table.reindex(columns=columns).to_csv(index=False, header=False, lineterminator="\r\n")


def _blocks(study: Study, found: Examination, report: Report) -> Iterator[tuple[Ints, dict[str, object]]]:
    voice = Voice(report)
    for feature, effect in report.findings:
        axis = study.columns[feature.name].axis
        member = place_rows(study, found.boxes[feature.name, effect.output])
        start, end = effect.contrast
        changes = _changes(study, Sweep(axis.sweep.values.iloc[[start, end]].reset_index(drop=True)), effect.output)
        rules = [_inert(rule_text(voice, group.conditions)) for group in effect.subgroups]
        cells = {
            "finding": effect.id,
            "feature": feature.name,
            "output": effect.output,
            "group": np.array([group_letter(index) for index in range(len(rules))], dtype=object)[member],
            "rule": np.array(rules, dtype=object)[member],
            "from": "(missing)" if axis.grid[start] is None else axis.grid[start],
            "to": "(missing)" if axis.grid[end] is None else axis.grid[end],
            "change": changes,
            "slope": changes / (axis.points[end] - axis.points[start]) if axis.on_line else None,
        }
        yield np.arange(len(member)), cells
    for check, (rows, worst) in zip(found.checks, found.breaches, strict=True):
        expectation = check.expectation
        yield (
            rows,
            {
                "finding": f"breaks {expectation.rule}",
                "feature": expectation.feature,
                "output": check.output,
                "change": worst,
            },
        )


def _changes(study: Study, sweep: Sweep, output: str) -> Floats:
    index = study.problem.predictor.outputs.index(output)
    changes = np.full(len(study.problem.X), np.nan)
    for part, X in chunks(study.problem.X):
        with study.engine(X) as engine:
            (ice,) = engine.curves([sweep])
        if not isinstance(ice, Failure):
            changes[part] = ice[index, :, 1] - ice[index, :, 0]
    return changes


def _inert(cell: object) -> object:
    """A spreadsheet runs text that starts like a formula, unless an apostrophe comes first."""
    risky = isinstance(cell, str) and (cell.lstrip().startswith(tuple("=+-@")) or cell.startswith(("\t", "\r")))
    return f"'{cell}" if risky else cell
