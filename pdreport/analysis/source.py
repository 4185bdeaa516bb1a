"""What a report in memory can still ask of its model, for figures in a notebook. None of it is stored."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from pdreport.analysis.examination import Examination
from pdreport.analysis.pairs import two_way
from pdreport.analysis.study import Study
from pdreport.arrays import Floats
from pdreport.curves.engine import Engine
from pdreport.errors import InputError, did_you_mean
from pdreport.features.groupings import make_grouping
from pdreport.features.privacy import Privacy
from pdreport.findings.segments import Segmenting
from pdreport.findings.support import far_from_data
from pdreport.models.predictor import Failure
from pdreport.report.effects import Effect, Pair, Sample, Segment


@dataclass(frozen=True)
class Live:
    study: Study
    found: Examination
    data: Any
    """The table as it was given, which may have more columns than the model takes."""

    def single_rows(self, name: str, effect: Effect, count: int) -> Sample:
        """So many real rows' own curves."""
        study, column = self.study, self.study.columns[name]
        rows, relatives = study.subset(count), study.relatives[name]
        far = far_from_data(column, [study.columns[other] for other in relatives.strengths], relatives.expected)[rows]
        groups = self.found.disagreements[name, effect.output].member[rows] if effect.has_groups else 0 * rows
        flags = ["".join(row) for row in np.where(far, "1", "0").tolist()]
        return Sample(self._curves(name, effect.output)[rows].tolist(), groups.tolist(), flags)

    def segments(self, name: str, effect: Effect, by: Any, count: int) -> list[Segment]:
        """For the levels or bands of a column, each with its own among so many rows' curves."""
        study, column = self.study, self._column(by)
        grouping = make_grouping(
            [str(column.name)],
            column.to_frame(),
            Privacy(publish=[str(column.name)]),
            {},
            lambda: study.predicted[:0],
            labelled=False,
        )
        ice, rows = (
            self._curves(name, effect.output),
            dict(zip(grouping.levels, grouping.split(study.rows), strict=True)),
        )
        output = study.outputs[study.problem.predictor.outputs.index(effect.output)]
        found = Segmenting(grouping, [*rows.values()], study.weights).segments(
            study.columns[name], output, ice, effect.contrast
        )
        drawn = study.subset(count)
        return [
            replace(one, contrast=effect.contrast, ice=ice[np.intersect1d(rows[one.level], drawn)].tolist())
            if one.ice
            else one
            for one in found
        ]

    def pairs(self, names: tuple[str, str]) -> list[Pair]:
        with self._engine() as engine:
            (found,) = two_way(self.study, engine, [names])
        if isinstance(found, Failure):
            raise InputError(f"{found.reason} {found.detail}")
        return found

    def _curves(self, name: str, output: str) -> Floats:
        with self._engine() as engine:
            (ice,) = engine.curves(self.study.X, [self.study.columns[name].axis.sweep])
        if isinstance(ice, Failure):
            raise InputError(f"{ice.reason} {ice.detail}")
        curves: Floats = ice[self.study.problem.predictor.outputs.index(output)]
        return curves

    def _engine(self) -> Engine:
        return Engine(self.study.problem.predictor, cores=self.study.options.cores)

    def _column(self, by: Any) -> pd.Series:
        problem = self.study.problem
        known = {**problem.group_by, **dict(problem.X.items())}
        if isinstance(by, str) and by in known:
            return known[by].rename(by)
        if isinstance(by, str) and not (isinstance(self.data, pd.DataFrame) and by in self.data):
            raise InputError(
                f"color_by is {by!r}; expected an input, a group_by column, or a value for each row."
                f"{did_you_mean(by, known)}"
            )
        given = pd.Series(self.data[by] if isinstance(by, str) else by)
        rows = problem.in_file(np.arange(len(problem.X)))
        if len(given) <= rows.max() or (hasattr(self.data, "shape") and len(given) != self.data.shape[0]):
            raise InputError(f"color_by has {len(given):,} values; expected one for each row of the table.")
        return given.iloc[rows].reset_index(drop=True).rename("group" if given.name is None else str(given.name))
