"""Squared Euclidean distances to a model's stored rows, which are a sum of one term a column."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from pdreport.arrays import Floats
from pdreport.engine.tables import Table, dense

MOST_STORED_CELLS = 20_000_000
"""A model that stores more numbers than this is not copied."""


@dataclass(frozen=True)
class Anchors:
    """Stored rows, such as support vectors. They are centred, which keeps rounding errors small."""

    centre: Floats
    centred: Floats
    """(anchors, columns)"""

    @classmethod
    def of(cls, rows: Table) -> "Anchors":
        rows = dense(rows)
        centre = rows.mean(axis=0)
        return cls(centre, rows - centre)

    def distances(self, values: Floats, columns: Any = slice(None)) -> Floats:
        """(rows, anchors), over the given columns only. `values` is (rows, those columns)."""
        ours, theirs = values - self.centre[columns], self.centred[:, columns]
        # |a - b|² = -2ab + |a|² + |b|², as one matrix product.
        left = np.column_stack([-2 * ours, np.einsum("ij,ij->i", ours, ours), np.ones(len(ours))])
        right = np.column_stack([theirs, np.ones(len(theirs)), np.einsum("ij,ij->i", theirs, theirs)])
        squared: Floats = left @ right.T
        return squared
