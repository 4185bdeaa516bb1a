"""Which groups' outcomes can be published, so that no subtraction leaves the labels of a few rows."""

from collections.abc import Sequence

import numpy as np

from pdreport.arrays import Bools, Ints
from pdreport.options import MIN_LEVEL_ROWS


def fit_to_publish(member: Ints, groups: int, earlier: Sequence[Ints] = ()) -> Bools:
    """(groups,). `member` has each labelled row's group, and `earlier` the same for groups that are already published.

    What any of these, or all rows, has in common with a published group, or with the rest, is no row or enough.
    """
    cells = [np.zeros(len(member), dtype=int), *(one + 1 for one in earlier)]
    widths = [int(one.max(initial=0)) + 1 for one in cells]
    table = np.hstack(
        [
            np.bincount((member + 1) * width + one, minlength=(groups + 1) * width).reshape(-1, width)
            for one, width in zip(cells, widths, strict=True)
        ]
    )
    shown: Bools = (table[:, 0] > 0) & ~_too_few(table).any(axis=1) & (np.arange(groups + 1) > 0)
    while len(cover := np.flatnonzero(shown & table[:, _too_few(table[~shown].sum(axis=0))].any(axis=1))):
        shown[cover[table[cover, 0].argmin()]] = False
    return shown[1:]


def _too_few(counts: Ints) -> Bools:
    return (counts > 0) & (counts < MIN_LEVEL_ROWS)
