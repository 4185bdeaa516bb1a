"""What a fitted estimator computes, in terms that belong to no library. Shortcuts work from these.

Each gives a binary classifier's probabilities as one output, that of the second class.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd

from pdreport.arrays import Bools, Floats, Ints
from pdreport.links import Transform, identity
from pdreport.models.nodes import Nodes
from pdreport.tables.frames import Matrix, columns_of, is_one_matrix, numbers

DOUBLE_PRECISION = 1e-9
SINGLE_PRECISION = 2e-5
"""How far rounding alone may take a shortcut from a model, as a share of the prediction."""


_TELLING_SPLITS = 8


class Unreadable(Exception):
    """The model has an option, an objective or a part that no shortcut knows. Says which."""


@dataclass(frozen=True)
class Forest:
    """A model whose prediction is finish(baseline + the sum of one leaf from each tree)."""

    nodes: Nodes
    sizes: Ints
    """(trees,): how many nodes each tree has."""
    first_output: Ints
    """(trees,): the first of the outputs that each tree adds to."""
    baseline: Floats
    """(outputs,)"""
    finish: Transform = identity
    encode: Callable[[Matrix], Matrix] = numbers
    """From the estimator's input to the numbers that its splits compare, rounded as it rounds them."""
    absent: float = 0.0
    """What an entry left out of a sparse matrix stands for."""
    derived: tuple[tuple[int, ...], ...] = ()
    """For each column that `encode` appends, the input columns that it is computed from."""
    tolerance: float = DOUBLE_PRECISION
    step_seconds: float = 3e-9
    """About how long the library's own `predict` takes for one step down a tree."""
    symmetric: bool = False
    """A tree is then one node for each leaf, and its first nodes also hold one test each, with `left` of 0.

    Going right at test d sets bit d of the leaf's number.
    """


@dataclass(frozen=True)
class Network:
    """A multilayer perceptron or, with one layer, a linear model."""

    weights: Sequence[Floats]
    """For each layer, (inputs, units)."""
    biases: Sequence[Floats]
    finish: Transform
    activate: Transform = identity


@dataclass(frozen=True)
class KernelMachine:
    """finish(intercept + a weighted sum of exp(-gamma × the squared distance to each stored row))."""

    blocks: Sequence[tuple[Matrix, Floats, Sequence[int]]]
    """Stored rows, their (outputs, rows) weights, and the outputs that they add to."""
    gamma: float
    intercept: Floats
    finish: Transform


@dataclass(frozen=True)
class Neighbours:
    """The mean target of the nearest stored rows, by Euclidean distance."""

    stored: Matrix
    targets: Floats
    """(stored rows, outputs): the target, or 1 for the row's class."""
    count: int
    by_distance: bool
    """Neighbours are weighted by one over their distance."""
    ask: Callable[[Matrix], Floats]
    """The model's own method, which alone knows how it breaks a tie."""


Form: TypeAlias = Forest | Network | KernelMachine | Neighbours


def starts(sizes: Any) -> Ints:
    """Where each of some runs begins when they are laid end to end."""
    found: Ints = np.cumsum(sizes) - sizes
    return found


def blanks_by_habit(nodes: Nodes, habit: Bools) -> dict[int, bool]:
    """Whether training had blanks in each column that shows it. Without any, a split sends them by the `habit`."""
    splits = (nodes.left >= 0) & (nodes.category_set < 0)
    learnt = (nodes.missing_left[splits] != habit[splits]) | (np.abs(nodes.threshold[splits]) > 1e37)
    counts, unusual = (np.bincount(nodes.column[splits], weights) for weights in (None, learnt))
    return {int(at): bool(unusual[at]) for at in np.flatnonzero((unusual > 0) | (counts >= _TELLING_SPLITS))}


def single_precision(table: Matrix) -> Matrix:
    return numbers(table, np.float32)


def with_codes(table: Matrix, levels: Callable[[int, int, pd.Index], Any], dtype: Any) -> Matrix:
    """The table as numbers, with each level's position among the training levels, or NaN.

    `levels` gives those from a column's position, its rank among category columns, and its own levels.
    """
    if not isinstance(table, pd.DataFrame) or is_one_matrix(table):
        return numbers(table, dtype)
    matrix = np.empty(table.shape, dtype=dtype, order="F")
    rank = 0
    for position, column in enumerate(columns_of(table)):
        if isinstance(column, pd.Categorical):
            trained = pd.Index(levels(position, rank, column.categories))
            codes = np.append(trained.get_indexer(column.categories), -1)[column.codes]
            matrix[:, position] = np.where(codes < 0, np.nan, codes)
            rank += 1
        elif isinstance(column, np.ndarray):
            matrix[:, position] = column
        else:
            matrix[:, position] = column.to_numpy(dtype=dtype, na_value=np.nan)
    return matrix


@dataclass(frozen=True)
class Seen:
    """What a fitted step still knows of one column of its training table."""

    kind: Literal["splits", "values", "moments", "typical"]
    marks: Floats
    """In order: where its trees split; values that reach both ends; points from 3 standard deviations below the
    mean to 3 above; or one value from the middle."""
    blank_left: Bools | None = None
    """For each split, whether a blank goes with the lower values."""

    @property
    def holds_amounts(self) -> bool:
        """Whether the column was surely no dummy."""
        middle = self.marks[len(self.marks) // 2 :][:1]
        return bool((np.abs(middle) > 10).any() or (self.kind == "values" and len(np.unique(self.marks)) > 2))

    @classmethod
    def of_values(cls, rows: Any) -> list["Seen"]:
        """For each column of some training rows."""
        return [cls("values", np.sort(column[np.isfinite(column)])) for column in np.asarray(rows, dtype=float).T]

    @classmethod
    def of_moments(cls, means: Any, deviations: Any) -> list["Seen"]:
        steps = np.array([-3, -1, 0, 1, 3])
        return [cls("moments", mean + deviation * steps) for mean, deviation in zip(means, deviations, strict=True)]
