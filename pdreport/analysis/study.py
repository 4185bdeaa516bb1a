"""The rows and features under analysis, and what every stage needs of them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from pdreport.analysis.decisions import Decider, find_decider
from pdreport.analysis.rows import find_originals
from pdreport.arrays import Bools, Floats, Ints
from pdreport.config import Config
from pdreport.errors import InputError
from pdreport.features.groupings import Grouping
from pdreport.features.plan import Plan
from pdreport.findings.boxes import Box, membership
from pdreport.findings.columns import Column
from pdreport.findings.families import find_families, tied_levels
from pdreport.findings.profiles import Profiler
from pdreport.findings.segments import Segmenting
from pdreport.findings.support import Relatives, find_relatives
from pdreport.findings.thresholds import MORE_ROWS, MOST_EXTRA_ROWS, SEGMENT_ROWS
from pdreport.links import LOGIT, SOFTMAX, Link
from pdreport.models.problem import Problem
from pdreport.options import Options
from pdreport.quiet import quietly
from pdreport.report.measures import Expectation
from pdreport.report.schema import Output
from pdreport.report.values import CHANCES

_CHUNK_CELLS = 5_000_000


@dataclass(frozen=True)
class Study:
    problem: Problem
    options: Options
    config: Config
    """With columns and classes as the report names them."""
    plan: Plan
    shown: set[str]
    """The features that get a page. The others can still explain groups."""
    pairs: list[tuple[str, str]]
    rows: Ints
    weights: Floats
    """Of the analysed rows, with a mean of 1."""
    groupings: list[Grouping]
    classes: dict[str, str]
    """The real name of each class that is withheld."""

    @property
    def expectations(self) -> list[Expectation]:
        return self.config.expectations

    @cached_property
    def X(self) -> pd.DataFrame:
        return self.problem.X.take(self.rows).reset_index(drop=True)

    @cached_property
    def columns(self) -> dict[str, Column]:
        return {axis.name: Column(axis, axis.encode(self.X), self.weights) for axis in self.plan.axes}

    @cached_property
    def _extra(self) -> list[Ints]:
        """For each grouping, further rows of the groups that have few among the analysed."""
        if not self.groupings:
            return []
        rest = np.setdiff1d(np.flatnonzero(self.table_weights), self.rows, assume_unique=True)
        found = []
        for grouping in self.groupings:
            wanted = min(SEGMENT_ROWS, MOST_EXTRA_ROWS // len(grouping.parts))
            pairs = zip(grouping.split(self.rows), grouping.split(rest), strict=True)
            found.append(np.concatenate([rest[more[: max(wanted - len(own), 0)]] for own, more in pairs]))
        return found

    @cached_property
    def swept(self) -> Ints:
        """The analysed rows, and then those that were added for small groups."""
        return np.concatenate([self.rows, np.unique(np.concatenate([self.rows[:0], *self._extra]))])

    @cached_property
    def segmentings(self) -> list[Segmenting]:
        found = []
        for grouping, extra in zip(self.groupings, self._extra, strict=True):
            fair = np.flatnonzero(np.isin(self.swept, np.concatenate([self.rows, extra])))
            rows: list[Ints] = [fair[own] for own in grouping.split(self.swept[fair])]
            found.append(Segmenting(grouping, rows, self.table_weights[self.swept]))
        return found

    @cached_property
    def profiler(self) -> Profiler:
        return Profiler(list(self.columns.values()))

    @cached_property
    def relatives(self) -> dict[str, Relatives]:
        return find_relatives(list(self.columns.values()))

    @cached_property
    def families(self) -> dict[str, list[str]]:
        """Those of several features, each under its name in the config or else its first member's."""
        given = self.config.families
        named = {member for members in given.values() for member in members}
        found = find_families({name: one for name, one in self.columns.items() if name not in named}, self.relatives)
        return {name: members for name, members in given.items() if members[1:]} | {own[0]: own for own in found}

    @cached_property
    def tied(self) -> dict[str, list[int]]:
        """For each member of those, as `tied_levels` gives them."""
        each = (tied_levels([self.columns[name] for name in members]) for members in self.families.values())
        return {name: places for family in each for name, places in family.items()}

    @cached_property
    def judged(self) -> set[str]:
        """The features that get verdicts: those shown, and any that one of them may stand in for."""
        return self.shown.union(*(self.relatives[name].close for name in self.shown))

    @property
    def gives_probability(self) -> bool:
        return self.problem.predictor.task in CHANCES

    @cached_property
    def link(self) -> Link:
        """The scale on which an effect may be the same for all rows. For chances that is their odds, in any model."""
        predictor = self.problem.predictor
        if predictor.link.name != "identity" or not self.gives_probability:
            return predictor.link
        return SOFTMAX if predictor.task == "multiclass" else LOGIT

    @cached_property
    def predicted(self) -> Floats:
        """(rows, outputs), for the analysed rows."""
        return self.predict(self.X)

    @property
    def power(self) -> float | None:
        """That of the model's loss, unless the loss was on another scale than the one shown."""
        return self.problem.model.power if self.problem.predictor.link.name != "transformed" else None

    @cached_property
    def decider(self) -> Decider | None:
        return find_decider(self.problem.predictor, self.X, self.predicted, self.options.threshold)

    @cached_property
    def table_predicted(self) -> Floats:
        """(rows, outputs), for every row of the table."""
        return self.predicted if len(self.rows) == len(self.problem.X) else self.predict(self.problem.X)

    @cached_property
    def table_selected(self) -> Bools | None:
        if (decide := self.decider) is None:
            return None
        return np.concatenate([decide(X, self.table_predicted[part]) for part, X in chunks(self.problem.X)])

    @cached_property
    def table_weights(self) -> Floats:
        return np.ones(len(self.problem.X)) if self.problem.weights is None else self.problem.weights

    @cached_property
    def originals(self) -> Ints:
        """(table rows,), as `find_originals` gives them."""
        return find_originals(self.problem, self.table_predicted[:, 0])

    @cached_property
    def copies(self) -> Ints:
        """(table rows,): how many rows each stands for as one piece of evidence. It is 0 for a later copy."""
        return np.bincount(self.originals, minlength=len(self.originals))

    @cached_property
    def row_sizes(self) -> Floats:
        """(table rows,): how much each counts in a group's mean. Rates count by exposure, and copies add up."""
        return self.table_weights * self.copies * (1 if self.problem.exposure is None else self.problem.exposure)

    @cached_property
    def outputs(self) -> list[Output]:
        """Every output of the model, reported or not."""
        predicted = self.predicted
        means = np.average(predicted, axis=0, weights=self.weights)
        spreads = np.sqrt(np.average((predicted - means) ** 2, axis=0, weights=self.weights))
        # Where the model is constant, rounding errors must not pass for effects.
        spreads = np.where(spreads > 1e-12 * np.abs(means), spreads, np.maximum(1e-6 * np.abs(means), 1e-9))
        names = self.problem.predictor.outputs
        return [Output(*row) for row in zip(names, means.tolist(), spreads.tolist(), strict=True)]

    def predict(self, X: pd.DataFrame) -> Floats:
        """(rows, outputs), for real rows."""
        try:
            with quietly():
                predicted = np.concatenate([self.problem.predictor(part) for _, part in chunks(X)])
        except Exception as error:
            raise InputError(
                f"The model raised {type(error).__name__} on rows of the table: {error}. "
                "It must be able to predict every row. Mend or remove the rows that it cannot take."
            ) from error
        if bad := int((~np.isfinite(predicted)).any(axis=1).sum()):
            raise InputError(
                f"The model answered NaN or infinity for {bad:,} of {len(X):,} rows; expected a number for each. "
                "Check those rows for blanks or values that the model cannot take."
            )
        return predicted

    def encoded(self, name: str) -> Floats:
        """A feature's values in every row of the table, analysed or not."""
        return self.columns[name].axis.encode(self.problem.X)

    def place(self, boxes: list[Box]) -> Ints:
        """The box of every row in the table."""
        names = {name for box in boxes for name in box}
        return membership(boxes, {name: self.encoded(name) for name in names}, len(self.problem.X))

    def subset(self, most: int) -> Ints:
        """Positions among the analysed rows, for work that needs fewer of them."""
        return np.arange(min(len(self.rows), most))

    def enlarged(self) -> "Study":
        """The same study on more rows, as far as the table has them."""
        rows = np.flatnonzero(self.table_weights)[: MORE_ROWS * len(self.rows)]
        return replace(self, rows=rows, weights=self.table_weights[rows] / self.table_weights[rows].mean())


def chunks(X: pd.DataFrame) -> Iterator[tuple[slice, pd.DataFrame]]:
    """The table in parts that a model can take at once."""
    step = max(_CHUNK_CELLS // X.shape[1], 1)
    for start in range(0, len(X), step):
        part = slice(start, start + step)
        yield part, X.iloc[part].reset_index(drop=True)
