"""The one form in which every library's trees are walked."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pdreport.arrays import Floats, Ints
from pdreport.engine.lineage import Sources
from pdreport.engine.links import Link, identity
from pdreport.engine.scorer import DOUBLE_PRECISION
from pdreport.engine.tables import Table, numbers
from pdreport.engine.trees.layout import Nodes


@dataclass(frozen=True)
class Forest:
    """A model whose prediction is link(baseline + the sum of one leaf from each tree)."""

    nodes: Nodes
    sizes: Ints
    """(trees,): how many nodes each tree has."""
    first_output: Ints
    """(trees,): the first of the outputs that each tree adds to."""
    baseline: Floats
    """(outputs,)"""
    link: Link = identity
    read: Callable[[Table], Table] = numbers
    """From the estimator's input to the numbers that its splits compare, rounded as it rounds them."""
    absent: float = 0.0
    """What an entry left out of a sparse matrix stands for."""
    derived: tuple[tuple[int, ...], ...] = ()
    """For each column that `read` appends, the input columns that it is computed from."""
    tolerance: float = DOUBLE_PRECISION
    symmetric: bool = False
    """A tree is then one node for each leaf, and its first nodes also hold one test each, with `left` of 0.

    Going right at test d sets bit d of the leaf's number.
    """

    def lineage(self, sources: Sources) -> Sources:
        return sources + [frozenset().union(*(sources[i] for i in inputs)) for inputs in self.derived]


def make_nodes(
    *,
    column: Any,
    threshold: Any,
    missing_left: Any,
    left: Any,
    right: Any,
    value: Any,
    set_nodes: Any = (),
    sets: Sequence[Any] = (),
) -> Nodes:
    """Nodes in the kernel's types. `sets` holds, as 32-bit words, the codes that go left at `set_nodes`."""
    category_set = np.full(len(left), -1, dtype=np.int32)
    category_set[np.asarray(set_nodes, dtype=int)] = np.arange(len(sets))
    return Nodes(
        column=np.ascontiguousarray(column, dtype=np.int32),
        threshold=np.ascontiguousarray(threshold, dtype=np.float64),
        missing_left=np.ascontiguousarray(missing_left, dtype=np.uint8),
        left=np.ascontiguousarray(left, dtype=np.int32),
        right=np.ascontiguousarray(right, dtype=np.int32),
        value=np.ascontiguousarray(value, dtype=np.float64).reshape(len(left), -1),
        category_set=category_set,
        set_starts=np.cumsum([0, *map(len, sets)], dtype=np.int32),
        set_words=np.concatenate([*sets, np.zeros(1, dtype=np.uint32)]).astype(np.uint32),
    )


def starts(sizes: Any) -> Ints:
    """Where each of some runs begins when they are laid end to end."""
    found: Ints = np.cumsum(sizes) - sizes
    return found


def single_precision(table: Table) -> Table:
    return numbers(table, np.float32)
