"""The nodes of a model's trees, as the walks read them. Compiling must not wait for pandas to load."""

from collections.abc import Sequence
from typing import Annotated, Any, NamedTuple, TypeAlias

import numpy as np

from pdreport.arrays import Bools, Floats, Ints

# The compiled walks see only addresses, so each array's type is declared.
Int32s: TypeAlias = Annotated[Any, np.int32]
Int64s: TypeAlias = Annotated[Any, np.int64]
UInt8s: TypeAlias = Annotated[Any, np.uint8]
UInt32s: TypeAlias = Annotated[Any, np.uint32]
Float64s: TypeAlias = Annotated[Any, np.float64]


class Nodes(NamedTuple):
    """The nodes of all trees, tree after tree, each tree's root first."""

    column: Int32s
    threshold: Float64s
    """A number goes left if it is at most this."""
    missing_left: UInt8s
    """Whether NaN goes left."""
    left: Int32s
    """Counted from the tree's root. Negative at a leaf."""
    right: Int32s
    value: Float64s
    """(nodes, width): what a leaf adds to `width` neighbouring outputs."""
    category_set: Int32s
    """The set of codes that go left, or -1 for a split at a threshold."""
    set_starts: Int32s
    """(sets + 1,): where each set begins in `set_words`."""
    set_words: UInt32s
    """Code c is in a set if bit c % 32 of its word c // 32 is set."""

    def take(self, nodes: Ints) -> "Nodes":
        """Some whole trees."""
        *each, set_starts, set_words = self
        return Nodes._make([*(field[nodes] for field in each), set_starts, set_words])

    def sides(self, splits: Ints, values: Floats) -> tuple[Bools, Ints]:
        """For splits on one column: whether each kind of value goes left, as (kinds, splits), and each value's kind."""
        sets, thresholds = self.category_set[splits], self.threshold[splits]
        # Sorting puts NaN after infinity.
        keys = values if sets.max() >= 0 else np.sort(np.append(thresholds, np.inf)).searchsorted(values)
        _, first, kind = np.unique(keys, return_index=True, return_inverse=True)
        values = values[first, None]
        left = values <= thresholds
        if len(at := np.flatnonzero(sets >= 0)):
            begin, end = self.set_starts[sets[at]], self.set_starts[sets[at] + 1]
            known = (values > -1) & (values < 32 * (end - begin))
            codes = np.where(known, values, 0).astype(int)
            left[:, at] = known & (self.set_words[begin + codes // 32] >> codes % 32 & 1 > 0)
        left[np.isnan(values[:, 0])] = self.missing_left[splits]
        return left, kind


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
