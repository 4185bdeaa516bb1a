"""How a group's rows differ from the rest on the features that its rule does not mention."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pdreport.arrays import Bools, Floats, quantiles
from pdreport.findings.columns import Column
from pdreport.findings.thresholds import FEW, MOST_NAMED, SLIGHT
from pdreport.options import MIN_LEVEL_ROWS
from pdreport.report.values import Trait


@dataclass(frozen=True)
class Profiler:
    columns: list[Column]

    @cached_property
    def _scores(self) -> tuple[list[tuple[Column, int | None]], Floats]:
        """Each score's feature and level, and (scores, rows) of ranks and of 0 or 1 for the common levels."""
        keys: list[tuple[Column, int | None]] = []
        scores = []
        for column in self.columns:
            if column.axis.on_line and len(column.axis.grid) > 2:
                keys.append((column, None))
                scores.append(column.ranks)
            else:
                nearest = column.nearest(column.values)
                for level in np.flatnonzero(column.share >= FEW)[::-1]:
                    keys.append((column, int(level)))
                    scores.append(nearest == level)
        return keys, np.array(scores, dtype=np.float32).reshape(len(keys), len(self.columns[0].values))

    def traits(self, inside: Bools, without: Collection[str]) -> list[Trait]:
        """The largest differences that are beyond chance, one a feature."""
        fewer = min(inside.sum(), (~inside).sum())
        if fewer < 2 * MIN_LEVEL_ROWS:
            return []
        keys, scores = self._scores
        weights = self.columns[0].weights
        here, there = (scores @ (weights * side / (weights @ side)).astype(np.float32) for side in (inside, ~inside))
        gaps = np.abs(here - there).round(4)
        found: dict[str, Trait] = {}
        for index in np.lexsort((here < there, -gaps)):
            column, level = keys[index]
            if gaps[index] < max(SLIGHT, 2 / np.sqrt(fewer)) or len(found) == MOST_NAMED:
                break
            if column.name in without or column.name in found:
                continue
            if level is not None:
                shares = round(float(here[index]), 4), round(float(there[index]), 4)
                found[column.name] = Trait(column.name, "share", column.axis.grid[level], *shares)
            elif medians := _medians(column, inside):
                found[column.name] = Trait(column.name, "median", None, *map(column.axis.decode, medians))
        return list(found.values())


def _medians(column: Column, inside: Bools) -> list[float] | None:
    sides = [side & np.isfinite(column.values) for side in (inside, ~inside)]
    if min(side.sum() for side in sides) < MIN_LEVEL_ROWS:
        return None
    # A median is one row's own value, so a round number close to it takes its place.
    low, high, near = np.array(
        [quantiles(column.values[side], column.weights[side], [0.45, 0.55, 0.5]) for side in sides]
    ).T
    medians: list[float] = column.axis.round_within(low, high, near).tolist()
    return medians if medians[0] != medians[1] else None
