"""The two values of a feature that its sentence compares, and how many real rows lie near them."""

from collections.abc import Sequence

import numpy as np

from pdreport.arrays import Floats, Ints, digits
from pdreport.findings.columns import Column
from pdreport.findings.thresholds import (
    DWARFS,
    FEW,
    FEW_VALUES,
    LEAST_ROWS,
    MINOR,
    PRICE,
    ROUNDING,
    SLIGHT,
    STRONG,
    TRACE,
)


def choose_contrast(
    column: Column,
    curves: Floats,
    shares: Floats,
    member: Ints | None = None,
    trend: Floats | None = None,
    tied: Sequence[int] = (),
) -> tuple[int, int]:
    """The positions, from and to, between which (k, points) curves with these shares change most.

    Round values that people have are preferred, and with `member`, those that rows of every group have.
    `trend` is a (points,) curve that on the whole rises. Two values between which it falls are not typical of it.
    The `tied` positions are out of most rows' reach, and are a last resort.
    """
    line = _well_filled(column)
    places = np.append(line, column.present) if column.has_blanks else line
    change = _changes(curves[:, places], shares)
    if column.has_spikes:
        # A spike is compared only where the curve has nothing else.
        change = _changes(column.steadied(curves)[:, places], shares).clip(SLIGHT * change, change)
    if trend is not None:
        change[: len(line), : len(line)] *= trend[line] > trend[line, None]
    score = np.triu((change + 1e-300) * _worth(column, line, member), 1)
    score *= np.outer(*[np.where(np.isin(places, tied), ROUNDING, 1)] * 2)
    if column.axis.on_line and len(line) > 1:
        # The ends of the range are easiest to read. Any of the last few points stands for an end.
        few = 1 + len(line) // FEW_VALUES
        ends = np.s_[:few, len(line) - few : len(line)]
        if score[ends].max() >= STRONG * score.max():
            score[ends] /= STRONG**2
    start, end = (
        int(places[at]) for at in np.unravel_index(np.argmax(score >= (1 - TRACE**2) * score.max()), score.shape)
    )
    unordered = column.axis.kind == "categorical" and end < column.present
    return (end, start) if unordered and column.share[end] > column.share[start] else (start, end)


def _changes(curves: Floats, shares: Floats) -> Floats:
    """(points, points): the root mean square over curves of the change between each two points."""
    centre = (curves - curves[:, :1]) * np.sqrt(shares)[:, None]
    gram = centre.T @ centre
    changes: Floats = np.sqrt((np.diag(gram)[:, None] + np.diag(gram) - 2 * gram).clip(0))
    return changes


def _well_filled(column: Column) -> Ints:
    line = np.arange(column.present)
    if not column.axis.on_line:
        return line
    share = column.share[: column.present]
    reached = np.cumsum(share) / max(share.sum(), 1e-300)
    central = line[(reached > TRACE) & (np.append(0, reached[:-1]) < 1 - TRACE)]
    return central if len(central) > 1 else line


def _worth(column: Column, line: Ints, member: Ints | None) -> Floats:
    """(places, places): what each pair is worth to a reader, as a factor on the change that it shows."""
    places = np.append(line, column.present) if column.has_blanks else line
    share = column.share[places]
    each = np.minimum(1, share / FEW) ** 0.5
    pairs = np.ones((len(places), len(places)))
    if column.axis.on_line:
        on = slice(len(line))
        each[on] = 1 - PRICE * np.array([digits(point) for point in column.axis.points[line]])
        each[len(line) :] *= 0.5
        reached = np.cumsum(share[on])
        pairs[on, on] = ((reached - (reached - share[on])[:, None]) / MINOR).clip(0, 1) ** 0.5
        # Where most rows have one value, any other is best told against it.
        each[share > 0.5] *= 2
    if member is not None:
        counts = _by_point(column, member)
        near = counts @ _windows(column, len(line) / DWARFS)[:, places]
        wanted = np.minimum(2 * LEAST_ROWS, SLIGHT * counts.sum(axis=1, keepdims=True))
        each *= (near / (wanted + 1e-9)).min(axis=0).clip(0.25, 1) ** 0.5
    pairs *= np.outer(each + 1e-3, each + 1e-3)
    return pairs


def near_ends(column: Column, member: Ints, contrast: tuple[int, int]) -> Ints:
    """(groups, 2): the rows whose own value is within a sixth of the contrast's grid steps of each end."""
    steps = column.present if column.present in contrast else abs(contrast[1] - contrast[0])
    near: Ints = _by_point(column, member) @ _windows(column, steps / DWARFS)[:, contrast]
    return near


def _by_point(column: Column, member: Ints) -> Ints:
    """(groups, points): how many rows lie nearest each grid point."""
    width, groups = len(column.axis.grid) + 1, member.max() + 1
    counts = np.bincount(member * width + column.nearest(column.values) + 1, minlength=groups * width)
    return counts.reshape(groups, width)[:, 1:]


def _windows(column: Column, steps: float) -> Ints:
    """(points, points) of 0 and 1. A level, or a blank, is near only itself."""
    at = np.arange(len(column.axis.grid))
    ordered = (at < column.present) & column.axis.on_line
    windows: Ints = (np.abs(at - at[:, None]) <= steps * np.outer(ordered, ordered)).astype(int)
    return windows
