"""Holding the groups of a column to a bound, and saying what of them could not be seen."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from pdreport.analysis.expectations import unseen_outputs
from pdreport.analysis.study import Study
from pdreport.arrays import Ints
from pdreport.errors import InputError, Problems
from pdreport.features.groupings import Grouping
from pdreport.findings.statistics import among_many, estimate, proportion
from pdreport.findings.thresholds import ENOUGH_ROWS, HALF
from pdreport.numerals import MISSING, plain_value
from pdreport.options import MIN_LEVEL_ROWS
from pdreport.report.measures import Check, Expectation
from pdreport.report.values import POOLED, Estimate
from pdreport.tables.roles import crossings


def check_bounds(study: Study) -> Iterator[Check]:
    """Of two classes, a bound that names neither must hold for both."""
    problem = study.problem
    for expectation in (one for one in study.expectations if one.measure):
        (names,) = crossings([expectation.feature], list(problem.group_by), Problems())
        grouping = next(one for one in study.groupings if one.columns == [*names])
        sides = [(study.outputs[index].name, index, False) for index in problem.reported]
        mirrors = expectation.rule == "gap-at-most" and expectation.measure in ("mean_prediction", "selection_rate")
        scores = expectation.measure == "mean_prediction" and not study.gives_probability
        if problem.other_class and (expectation.output or not (mirrors or scores)):
            sides.append((problem.other_class, 0, True))
        for output, index, other in sides:
            if expectation.output in (None, output):
                yield _Bound(study, expectation, grouping, index, other).check(output)


@dataclass(frozen=True)
class _Bound:
    study: Study
    expectation: Expectation
    grouping: Grouping
    index: int
    other_class: bool

    def check(self, output: str) -> Check:
        levels = self.grouping.levels
        figures = self._figures(self.grouping.member, levels, ENOUGH_ROWS)
        figures.pop(POOLED, None)
        check = Check(self.expectation, output, 0, 0, 0, [], [], unchecked=self._unseen(len(figures) == len(levels)))
        check = self._between_ends(check, figures, "value", "value")
        for finer in self._within_bands() if check.result != "broken" else ():
            # Single values have few rows each, so they break the bound only beyond chance.
            widened = {name: among_many(figure, len(finer)) for name, figure in finer.items()}
            if (sure := self._between_ends(check, widened, "high", "low")).result == "broken":
                return self._between_ends(check, {name: finer[name] for name in sure.between}, "value", "value")
        return check

    def _between_ends(self, check: Check, figures: dict[str, Estimate], lower: str, upper: str) -> Check:
        if len(figures) < 2:
            return check
        low, lowest = min((getattr(figure, lower), name) for name, figure in figures.items())
        high, highest = max((getattr(figure, upper), name) for name, figure in figures.items())
        if self.expectation.rule == "gap-at-most":
            return replace(check, value=high - low, between=[lowest, highest])
        if low < 0:
            raise InputError(
                f"The groups of {self.grouping.name!r} have negative means, which have no ratio. Use 'gap-at-most'."
            )
        return replace(check, value=low / high, between=[lowest, highest]) if high > 0 else check

    def _unseen(self, all_judged: bool) -> str | None:
        problem = self.study.problem
        if problem.rows_left_out:
            return "some rows were left out, as the model cannot take them. Fill their blanks, or remove them"
        if self._needs_labels and not problem.labelled[self.study.row_sizes > 0].all():
            return "some rows have no label. Label them, or remove them"
        if not all_judged or self.grouping.pooled or self.grouping.strays:
            which = f", or under {MIN_LEVEL_ROWS} with that outcome" * self._needs_labels
            return f"a group has under {ENOUGH_ROWS} rows{which}. Add rows, or merge it with another in the table"
        return unseen_outputs(self.study, self.expectation)

    @property
    def _needs_labels(self) -> bool:
        return self.expectation.measure in ("true_positive_rate", "false_positive_rate")

    def _figures(self, member: Ints, names: Sequence[str], least: int) -> dict[str, Estimate]:
        """The measure in each group that has so many rows."""
        study, weights = self.study, self.study.row_sizes
        chances = self.expectation.measure == "mean_prediction"
        selected = study.table_selected
        values = study.table_predicted[:, self.index] if chances or selected is None else selected[:, self.index] * 1.0
        values, among = 1 - values if self.other_class else values, weights > 0
        if self._needs_labels and (truth := study.problem.truth) is not None:
            real = (truth[:, self.index] > HALF) != self.other_class
            among = among & study.problem.labelled & (real == (self.expectation.measure == "true_positive_rate"))
        sizes, rows = np.bincount(member, weights > 0), np.flatnonzero(among)
        return {
            names[group]: (estimate if chances else proportion)(values[rows[own]], weights[rows[own]])
            for group, own in pd.Series(rows).groupby(member[rows]).indices.items()
            if sizes[group] >= least and len(own) >= MIN_LEVEL_ROWS
        }

    def _within_bands(self) -> Iterator[dict[str, Estimate]]:
        """Whole numbers may name places or kinds, of which a band would hide one that is far off."""
        for axis in self.grouping.axes:
            column = self.study.problem.group_by[axis.name]
            if axis.on_line and column.dtype.kind in "iuf" and axis.name not in self.study.config.bands:
                member, values = pd.factorize(column, use_na_sentinel=False)
                shown = axis.encode(pd.DataFrame({axis.name: values}))
                names = [MISSING if np.isnan(place) else plain_value(axis.decode(place)) for place in shown]
                if len(values) <= len(column) / MIN_LEVEL_ROWS:
                    yield self._figures(member, names, 2 * MIN_LEVEL_ROWS)
