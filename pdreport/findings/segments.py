"""An effect for each of the groups that the reader chose."""

from dataclasses import dataclass

import numpy as np

from pdreport.arrays import Bools, Floats, Ints
from pdreport.features.groupings import Grouping
from pdreport.findings.columns import Column
from pdreport.findings.contrasts import choose_contrast
from pdreport.findings.drawn import alike_rows, as_stored
from pdreport.findings.statistics import beyond_chance, estimate
from pdreport.findings.thresholds import DRAWN_CURVES, ENOUGH_ROWS, MOST_GROUPS, SLIGHT
from pdreport.options import MIN_LEVEL_ROWS
from pdreport.report.effects import Segment
from pdreport.report.schema import Output
from pdreport.report.values import POOLED, Trait


@dataclass(frozen=True)
class Segmenting:
    """One grouping among the swept rows: the analysed ones, and then those added for small groups."""

    grouping: Grouping
    rows: list[Ints]
    """For each group. Rows that were added for another grouping are no fair sample of this one's."""
    weights: Floats

    def segments(self, column: Column, output: Output, ice: Floats, contrast: list[int]) -> list[Segment]:
        """`ice` is (swept rows, points). `contrast` is the effect's own, and stays unless another shows much more."""
        own = {
            level: rows
            for level, rows in zip(self.grouping.levels, self.rows, strict=True)
            if len(rows) >= MIN_LEVEL_ROWS
        }
        if not own:
            return []
        means = np.array([np.average(ice[rows], axis=0, weights=self.weights[rows]) for rows in own.values()])
        other = [*choose_contrast(column, means - means.mean(axis=0), np.ones(len(means)))]
        gaps = [np.ptp(means[:, end] - means[:, start]) for start, end in (contrast, other)]
        start, end = contrast = other if gaps[1] > 2 * gaps[0] + 1e-6 * output.sd else contrast
        count, found = DRAWN_CURVES // MOST_GROUPS if len(own) <= MOST_GROUPS else 0, []
        for (level, rows), mean in zip(own.items(), means, strict=True):
            drawn = (
                ice[alike_rows(ice, self.weights, rows, count, f"{column.name} {level}")].mean(axis=1)
                if count
                else ice[:0]
            )
            change = estimate(ice[rows, end] - ice[rows, start], self.weights[rows])
            found.append(
                Segment(
                    self.grouping.name,
                    level,
                    len(rows),
                    mean.tolist(),
                    contrast,
                    change,
                    as_stored(drawn, output.sd),
                    len(rows) < ENOUGH_ROWS,
                )
            )
        return found

    def makeup(self, inside: Bools) -> Trait | None:
        """The level that is most over-represented among these of the analysed rows, if one clearly is."""
        weights, fewer = self.weights[: len(inside)], min(inside.sum(), (~inside).sum())
        if fewer < 2 * MIN_LEVEL_ROWS:
            return None
        rows = [rows[rows < len(inside)] for rows in self.rows]
        here, there = (
            np.array([(weights * side)[own].sum() for own in rows]) / (weights @ side) for side in (inside, ~inside)
        )
        gaps = np.where([level != POOLED for level in self.grouping.levels], here - there, 0)
        best = int(gaps.argmax())
        if gaps[best] < max(SLIGHT, beyond_chance(len(rows)) * np.sqrt(0.5 / fewer)):
            return None
        return Trait(
            self.grouping.name,
            "share",
            self.grouping.levels[best],
            round(here[best].item(), 4),
            round(there[best].item(), 4),
        )
