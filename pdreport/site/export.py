"""The private table that says which rows a finding is about."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from pdreport.analysis.stages import Analysis
from pdreport.arrays import Ints
from pdreport.numerals import MISSING
from pdreport.progress import Progress
from pdreport.report.schema import Report
from pdreport.site.folder import EXPORTED, write_whole
from pdreport.site.words.rules import group_letter, rule_text
from pdreport.site.words.voice import Voice, as_cell


def write_rows(path: Path, analysis: Analysis, report: Report, progress: Progress) -> None:
    write_whole(path, _csv(analysis, report))
    others = (report.evaluation and report.evaluation.outliers) or _key(analysis)
    if not report.findings and not any(check.rows for check in report.checks) and not others:
        progress.warn(f"{path} has only its header, because no groups of rows were found.")


def _csv(analysis: Analysis, report: Report) -> Iterator[str]:
    """CSV text in pieces: each row of the table under each finding, then the rows that break each expectation."""
    problem = analysis.study.problem
    ids = problem.ids
    columns = [name for name in EXPORTED if name != "id" or ids is not None]
    # The byte order mark makes Excel read the file as UTF-8.
    yield "\ufeff" + ",".join(columns) + "\r\n"
    for rows, cells in _blocks(analysis, report):
        table = pd.DataFrame({"row": problem.in_file(rows), **{name: as_cell(value) for name, value in cells.items()}})
        if ids is not None:
            table["id"] = ids.iloc[rows].map(as_cell, na_action="ignore").to_numpy()
        yield table.sort_values("row").reindex(columns=columns).to_csv(index=False, header=False, lineterminator="\r\n")
    if key := _key(analysis):
        yield pd.DataFrame(key).reindex(columns=columns).to_csv(index=False, header=False, lineterminator="\r\n")


def _key(analysis: Analysis) -> list[dict[str, object]]:
    """What each numbered level, or percentile, of a withheld column stands for."""
    study = analysis.study
    axes = {axis.name: axis for axis in (*(axis for one in study.groupings for axis in one.axes), *study.plan.axes)}
    return [
        {"finding": "withheld", "feature": as_cell(axis.name), "group": shown, "rule": as_cell(real)}
        for axis in axes.values()
        if axis.secret
        for shown, real in zip(axis.grid, axis.secret.real, strict=True)
        if shown is not None
    ] + [
        {"finding": "withheld", "feature": as_cell(study.problem.target), "group": shown, "rule": as_cell(real)}
        for shown, real in study.classes.items()
    ]


def _values(values: list[object]) -> object:
    return np.array([MISSING if pd.isna(value) else as_cell(value) for value in values], dtype=object)


def _blocks(analysis: Analysis, report: Report) -> Iterator[tuple[Ints, dict[str, object]]]:
    voice = Voice(report)
    for feature, effect in report.findings:
        axis = analysis.study.columns[feature.name].axis
        member = analysis.members(feature, effect)
        (start, end), grid = effect.contrast, axis.secret.real if axis.secret else axis.grid
        changes = analysis.changes(feature, effect)
        rules = [as_cell(rule_text(voice, group.conditions, whole=True)) for group in effect.subgroups]
        cells = {
            "finding": effect.id,
            "feature": feature.name,
            "output": effect.output,
            "group": np.array([group_letter(index) for index in range(len(rules))], dtype=object)[member],
            "rule": np.array(rules, dtype=object)[member],
            "from": MISSING if grid[start] is None else grid[start],
            "to": MISSING if grid[end] is None else grid[end],
            "change": changes,
            "slope": changes / (axis.points[end] - axis.points[start]) if axis.on_line and not axis.secret else None,
        }
        yield np.arange(len(member)), cells
    for one in analysis.breaches:
        expectation, (first, last) = one.check.expectation, map(_values, one.ends)
        about = {"finding": f"breaks {expectation.rule}", "feature": expectation.feature, "output": one.check.output}
        yield one.rows, {**about, "from": first, "to": last, "change": one.moves}
    for few in report.evaluation.outliers if report.evaluation else ():
        rows, errors = analysis.worst_rows(few.output)
        yield rows, {"finding": "large error", "output": few.output, "change": errors}
