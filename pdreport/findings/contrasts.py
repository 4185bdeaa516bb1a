"""The two grid points whose comparison shows an effect best."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from pdreport.arrays import Floats, Ints
from pdreport.findings.columns import Column

_CENTRAL = 0.015
"""The share of rows at each end that a contrast stays clear of."""
_COMMON = 0.05
_JAGGED = 24
_ENDS_SUFFICE = 0.7
"""The ends of the range are easiest to read, so they are used if they show this share of the largest change."""


def choose_contrast(column: Column, curves: Floats, shares: Floats) -> tuple[int, int]:
    """The positions, from and to, between which (k, points) curves with these shares change most."""
    line = _well_filled(column)
    places = np.append(line, column.present) if column.has_blanks else line
    change = _changes(curves[:, places], shares)
    if column.axis.on_line and len(line) > _JAGGED:
        # A spike in a tree's curve is one point wide, and is not typical of the values around it.
        steady = curves.copy()
        steady[:, 1 : column.present - 1] = np.median(sliding_window_view(curves[:, : column.present], 3, 1), axis=2)
        change = np.minimum(change, _changes(steady[:, places], shares))
    # A rare level, or a blank, is chosen only if it shows much more.
    common = np.minimum(1, column.share[places] / _COMMON) ** 0.5
    if column.axis.on_line:
        common[: len(line)] = 1
        common[len(line) :] *= 0.5
    score = np.triu((change + 1e-300) * np.outer(common + 1e-3, common + 1e-3), 1)
    if column.axis.on_line and len(line) > 1 and score[0, len(line) - 1] >= _ENDS_SUFFICE * score.max():
        return int(line[0]), int(line[-1])
    start, end = (int(places[at]) for at in np.unravel_index(score.argmax(), score.shape))
    unordered = column.axis.kind == "categorical" and end < column.present
    return (end, start) if unordered and column.share[end] > column.share[start] else (start, end)


def _changes(curves: Floats, shares: Floats) -> Floats:
    """(points, points): the root mean square over curves of the change between each two points."""
    centre = curves - curves.mean(axis=1, keepdims=True)
    gram = (centre.T * shares) @ centre
    changes: Floats = np.sqrt((np.diag(gram)[:, None] + np.diag(gram) - 2 * gram).clip(0))
    return changes


def _well_filled(column: Column) -> Ints:
    line = np.arange(column.present)
    if not column.axis.on_line:
        return line
    share = column.share[: column.present]
    reached = np.cumsum(share) / max(share.sum(), 1e-300)
    central = line[(reached > _CENTRAL) & (np.append(0, reached[:-1]) < 1 - _CENTRAL)]
    return central if len(central) > 1 else line
