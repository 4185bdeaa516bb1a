"""How predictions differ between the groups that the reader chose, and which inputs carry that."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from pdreport.analysis.labels import Labels
from pdreport.analysis.study import Study
from pdreport.analysis.sweeps import Sweeps
from pdreport.arrays import Bools, Floats, Ints
from pdreport.curves.engine import Engine
from pdreport.features.grids import Sweep
from pdreport.features.groupings import Grouping
from pdreport.findings.columns import Column
from pdreport.findings.observed import Errors
from pdreport.findings.proxies import find_proxies
from pdreport.findings.statistics import estimate, proportion, ratio, widest_gap
from pdreport.findings.thresholds import ENOUGH_ROWS, MOST_GROUPS, ROUNDING, SLIGHT
from pdreport.models.predictor import Failure, attempt
from pdreport.options import MIN_LEVEL_ROWS
from pdreport.progress import Progress
from pdreport.quiet import quietly
from pdreport.report.measures import Carrier, Direct, Gap, Level
from pdreport.report.values import Estimate, Trait

_CARRIER_ROWS, _PROXY_ROWS, _BACKGROUND_ROWS, _CHECKED_VALUES = 50_000, 8000, 2, 2000


def find_gaps(study: Study, engine: Engine, sweeps: Sweeps, labels: Labels | None, progress: Progress) -> list[Gap]:
    if not study.groupings:
        return []
    advance, gaps = progress.stage("Comparing groups", len(study.groupings)), []
    for grouping in study.groupings:
        gaps += _Comparer(study, engine, sweeps, labels, grouping).gaps()
        advance(1)
    return gaps


@dataclass(frozen=True)
class _Comparer:
    study: Study
    engine: Engine
    sweeps: Sweeps
    labels: Labels | None
    grouping: Grouping

    def gaps(self) -> list[Gap]:
        study, grouping, found = self.study, self.grouping, []
        rows = self._counted[grouping.member[self._counted] >= 0][:_PROXY_ROWS]
        X = study.problem.X.take(rows)
        others = [
            Column(c.axis, c.axis.encode(X), np.ones(len(rows)))
            for c in study.columns.values()
            if c.name not in self._own
        ]
        recovery, proxies = find_proxies(others, grouping.member[rows])
        for index in study.problem.reported:
            levels, output = self._levels(index), study.outputs[index]
            gap = Gap(
                column=grouping.name,
                columns=[*grouping.columns],
                output=output.name,
                levels=levels,
                pooled=grouping.pooled,
                left_out=len(grouping.member) - sum(level.rows for level in levels),
                between=[],
                difference=None,
                carriers=[],
                remainder=0,
                recovery=recovery,
                proxies=proxies,
                direct=None,
                over_time=grouping.over_time,
            )
            judged = sorted((one for one in levels if one.judged), key=lambda level: level.mean_prediction.value)
            found.append(self._compared(gap, index, judged[0], judged[-1]) if len(judged) > 1 else gap)
        return found

    def _compared(self, gap: Gap, index: int, low: Level, high: Level) -> Gap:
        whole = widest_gap([level.mean_prediction for level in gap.levels if level.judged])
        least = ROUNDING * self.study.outputs[index].sd
        first, second = (self.grouping.levels.index(one.level) for one in (low, high))
        amounts = {name: float(means[second, index] - means[first, index]) for name, means in self._parts.items()}
        carriers = [
            Carrier(name, amounts[name], amounts[name] / whole.value)
            for name in sorted(amounts, key=lambda name: -abs(amounts[name]))
            if min(abs(amounts[name]), whole.value) > least
        ]
        carriers[:MOST_GROUPS] = [
            replace(one, trait=self._trait(one.feature, second, first)) for one in carriers[:MOST_GROUPS]
        ]
        remainder = 1 - sum(carrier.share for carrier in carriers)
        direct = self._direct(index, first, second) if self._own else None
        return replace(
            gap,
            between=[low.level, high.level],
            difference=whole,
            carriers=carriers,
            remainder=remainder,
            direct=direct,
        )

    def _trait(self, name: str, *groups: int) -> Trait | None:
        """The grid value nearest each group's median, or the level whose shares differ most."""
        column, shares = self.study.columns[name], []
        for rows in (self._rows[group][:_PROXY_ROWS] for group in groups):
            shares.append(
                Column(
                    column.axis, column.axis.encode(self.study.problem.X.take(rows)), self.study.row_sizes[rows]
                ).share
            )
        middles = [int(np.searchsorted(np.cumsum(each), each[: column.present].sum() / 2)) for each in shares]
        if column.axis.on_line and column.present > 2 and middles[0] != middles[1]:
            return Trait(name, "median", None, *(column.axis.grid[at] for at in middles))
        at = int(np.argmax(shares[0] - shares[1]))
        if column.axis.on_line and column.present > 2 and shares[0][at] - shares[1][at] < SLIGHT:
            return None
        return Trait(name, "share", column.axis.grid[at], *(round(float(each[at]), 2) for each in shares))

    @cached_property
    def _own(self) -> list[str]:
        """The features that are this grouping's own columns."""
        return [
            name for name, column in self.study.columns.items() if {*column.axis.columns} & {*self.grouping.columns}
        ]

    @cached_property
    def _counted(self) -> Ints:
        """The rows that have any weight."""
        return np.flatnonzero(self.study.row_sizes)

    @cached_property
    def _rows(self) -> list[Ints]:
        """For each group, in random order."""
        return [self._counted[own] for own in self.grouping.split(self._counted)]

    def _levels(self, index: int) -> list[Level]:
        study, levels = self.study, []
        weights, selected = self.study.row_sizes, study.table_selected
        for group, (level, parts, rows) in enumerate(
            zip(self.grouping.levels, self.grouping.parts, self._rows, strict=True)
        ):
            if len(rows) >= MIN_LEVEL_ROWS:
                share, mean = (
                    weights[rows].sum() / weights.sum(),
                    estimate(study.table_predicted[rows, index], weights[rows]),
                )
                one = Level(level, [*parts], int(study.copies[rows].sum()), float(share), len(rows) < ENOUGH_ROWS, mean)
                rate = None if selected is None else proportion(selected[rows, index], weights[rows])
                levels.append(self._with_labels(replace(one, selection_rate=rate), index, group))
        rates = [one.selection_rate for one in levels if one.selection_rate and one.judged]
        best = max(rates, key=lambda rate: rate.value, default=None)
        if best is None or not best.value:
            return levels
        return [
            replace(
                one, ratio=Estimate(1, 1, 1) if one.selection_rate is best else ratio(one.selection_rate or best, best)
            )
            for one in levels
        ]

    def _with_labels(self, level: Level, index: int, group: int) -> Level:
        if self.labels is None or not (rows := self.labels.groups[(*self.grouping.columns,)] == group).any():
            return level
        scored = self.labels.scored.where(rows)
        if scored.predicts_mean:
            tries = len(self.grouping.levels) * len(self.study.problem.reported)
            level = replace(level, outcome=Errors(scored, index).bands(np.zeros(rows.sum(), dtype=int), [[]], tries)[0])
        if (selected := scored.selected) is None:
            return level

        def rate(among: Bools) -> Estimate | None:
            return proportion(selected[among, index], scored.weights[among]) if among.sum() >= MIN_LEVEL_ROWS else None

        real = scored.truth[:, index] > 0.5
        return replace(level, true_positive_rate=rate(real), false_positive_rate=rate(~real))

    @cached_property
    def _parts(self) -> dict[str, Floats]:
        """For each feature, (groups, outputs): the mean of PD at the values that a group's rows have.

        Between and beyond the grid's points, PD follows the curves of a few rows. So it is exact for an additive model.
        """
        study, each = self.study, [rows[: max(_CARRIER_ROWS // len(self._rows), _PROXY_ROWS)] for rows in self._rows]
        rows, few = np.concatenate(each), study.X.take(study.subset(_BACKGROUND_ROWS)).reset_index(drop=True)
        X, member = study.problem.X.take(rows), np.repeat(np.arange(len(each)), list(map(len, each)))
        columns, codes, sweeps = [study.columns[name] for name in self.sweeps.averages], [], []
        for column in columns:
            # In order, neighbouring points mostly reach the same leaves of a tree.
            order = np.argsort(replace(column.axis, lattice=None).encode(X))
            values = X[column.axis.columns].take(order)
            code = pd.factorize(pd.util.hash_pandas_object(values, index=False))[0]
            first = np.unique(code, return_index=True)[1]
            codes.append(code[order.argsort()])
            sweeps += [Sweep(values.iloc[first].reset_index(drop=True), _CHECKED_VALUES), column.axis.sweep]
        means, found = list(self.engine.means(few, sweeps)), {}
        for column, code, exact, on_grid in zip(columns, codes, means[::2], means[1::2], strict=True):
            average, values = self.sweeps.averages[column.name], column.axis.encode(X)
            if isinstance(exact, Failure) or isinstance(on_grid, Failure):
                parts = column.read(average, values)
            else:
                parts = column.read(average - on_grid, values) + exact[:, code]
            weights = self.study.row_sizes[rows]
            totals = np.array([np.bincount(member, weights * part, len(each)) for part in parts]).T
            found[column.name] = totals / (np.bincount(member, weights, len(each))[:, None] + 1e-300)
        return found

    def _direct(self, index: int, low: int, high: int) -> Direct | None:
        """Every analysed row, with the value of a middling row of one group and then of the other."""
        study, tables = self.study, []
        names = [name for feature in self._own for name in study.columns[feature].axis.columns]
        for group in (low, high):
            own = study.problem.X.take(self._rows[group][:_PROXY_ROWS])
            middle = np.argsort(study.columns[self._own[0]].axis.encode(own), kind="stable")[len(own) // 2]
            copies = own[names].iloc[np.full(len(study.X), middle)].reset_index(drop=True)
            tables.append(study.X.assign(**dict(copies.items())))
        with quietly():
            before, after = (attempt(study.problem.predictor, table) for table in tables)
        if isinstance(before, Failure) or isinstance(after, Failure):
            return None
        flips = None
        if decide := study.decider:
            flipped = decide(tables[0], before)[:, index] != decide(tables[1], after)[:, index]
            flips = float(np.average(flipped, weights=study.weights))
        return Direct(estimate((after - before)[:, index], study.weights), flips)
