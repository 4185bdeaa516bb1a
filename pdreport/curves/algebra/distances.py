"""Models that go by the distance to stored rows. A squared distance is a sum of one term a column."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from pdreport.arrays import Bools, Floats, Ints
from pdreport.curves.patches import Patch, Work, stack, without_each
from pdreport.curves.scorer import Scorer
from pdreport.links import per_output
from pdreport.models.libraries.forms import KernelMachine, Neighbours
from pdreport.tables.frames import Matrix, dense, numbers

_FAR = 1e4
"""A stored row whose squared distance from the middle is this many units would lose digits in a matrix product."""


_TILE = 256


_TIE = 1e-11
"""Squared distances that differ by less than this share of the data's extent may be equal."""


_TOO_NEAR = 1e-5
"""Below this share, rounding would show in a neighbour's weight."""


_CELLS = 500_000


@dataclass(frozen=True)
class Anchors:
    """Stored rows, such as support vectors. They are centred, which keeps rounding errors small."""

    centre: Floats
    centred: Floats
    """(anchors, columns)"""
    far: Ints
    """The anchors that lie far out all the same."""

    @classmethod
    def of(cls, rows: Matrix, unit: float | None = None) -> "Anchors":
        """`unit` is a squared distance that matters to the model. By default it is the anchors' usual one."""
        rows = dense(rows)
        centre = np.median(rows, axis=0)
        centred = rows - centre
        squares = np.einsum("ij,ij->i", centred, centred)
        return cls(centre, centred, np.flatnonzero(squares > _FAR * (unit or np.median(squares) or 1)))

    def distances(self, table: Floats, columns: Ints) -> Floats:
        """(rows, anchors): squared, and over the given columns of the table only."""
        ours, theirs = table[:, columns] - self.centre[columns], self.centred[:, columns]
        # |a - b|² = -2ab + |a|² + |b|², as one matrix product.
        left = np.column_stack([-2 * ours, np.einsum("ij,ij->i", ours, ours), np.ones(len(ours))])
        right = np.column_stack([theirs, np.ones(len(theirs)), np.einsum("ij,ij->i", theirs, theirs)])
        squared: Floats = left @ right.T
        if len(self.far):
            from scipy.spatial.distance import cdist

            squared[:, self.far] = cdist(ours, theirs[self.far], "sqeuclidean")
        return squared

    def around(self, rows: Floats, grid: Floats, patches: Sequence[Patch]) -> Iterator[tuple[Floats, Floats]]:
        """For each patch, the distances of the rows over the other columns, and of its points over its own."""
        rests = without_each(partial(self.distances, rows), patches, rows.shape[1])
        for patch, rest in zip(patches, rests, strict=True):
            yield rest, self.distances(grid[patch.start : patch.stop], patch.columns)


@dataclass(frozen=True)
class _Tile:
    """Few enough support vectors to stay in the cache."""

    anchors: Anchors
    outputs: Ints
    weights: Floats
    """(its outputs, anchors)"""


class KernelFactors(Scorer):
    """A radial kernel is a product of one factor a column.

    So a sweep needs one factor for each row and one for each point, and a matrix product does the rest.
    """

    name = "exact kernel factorisation"

    def __init__(self, machine: KernelMachine) -> None:
        self._gamma, self._intercept, self._finish = machine.gamma, per_output(machine.intercept), machine.finish
        self._tiles = [
            _Tile(Anchors.of(stored[span], 1 / machine.gamma), np.asarray(outputs), weights[:, span])
            for stored, weights, outputs in machine.blocks
            for span in (slice(start, start + _TILE) for start in range(0, stored.shape[0], _TILE))
        ]

    def __call__(self, work: Work) -> Floats:
        rows, grid = dense(work.rows), dense(work.grid)
        sums = [np.zeros((len(self._intercept), len(patch), len(rows))) for patch in work.patches]
        for tile in self._tiles:
            for total, (rest, swept) in zip(sums, tile.anchors.around(rows, grid, work.patches), strict=True):
                total[tile.outputs] += (tile.weights[:, None, :] * self._kernel(swept)) @ self._kernel(rest).T
        return np.concatenate([self._finish(total + self._intercept) for total in sums], axis=1)

    def _kernel(self, squared: Floats) -> Floats:
        squared *= -self._gamma
        # Smaller factors add nothing, and their products would be subnormal numbers, which are slow.
        np.maximum(squared, -300.0, out=squared)
        np.exp(squared, out=squared)
        return squared


class NeighbourSearch(Scorer):
    """A sweep only adds to the distance over the other columns.

    So one short list of the stored rows that are nearest in those columns usually holds the neighbours at every
    point, and a bound says when it does.
    """

    name = "exact neighbour search"

    def __init__(self, neighbours: Neighbours) -> None:
        self._neighbours, self._targets, self._anchors = neighbours, neighbours.targets, Anchors.of(neighbours.stored)

    def task_size(self, points: int) -> tuple[int, int]:
        return int(np.clip(_CELLS // len(self._targets), 4, 256)), 8

    def __call__(self, work: Work) -> Floats:
        distances = self._anchors.around(dense(work.rows), dense(work.grid), work.patches)
        pieces = []
        for patch, (rest, swept) in zip(work.patches, distances, strict=True):
            piece, settled = self._search(rest, swept, extent=rest.mean() + swept.mean())
            if not settled.all():
                piece[~settled] = self._ask_model(work, patch, *np.nonzero(~settled))
            pieces.append(piece.T)
        return np.concatenate(pieces, axis=1)

    def _search(self, rest: Floats, swept: Floats, extent: float) -> tuple[Floats, Bools]:
        """(rows, points, outputs), and where it is certain, from (rows, anchors) and (points, anchors)."""
        result = np.empty((len(rest), len(swept), self._targets.shape[1]))
        settled = np.zeros(result.shape[:2], dtype=bool)
        by_anchor, pending = np.ascontiguousarray(swept.T), np.arange(len(rest))
        for listed in (16 + 8 * self._neighbours.count) * np.array([1, 4, 16]):
            unbounded = []
            for rows in np.array_split(pending, min(len(pending), len(pending) * listed * len(swept) // _CELLS + 1)):
                result[rows], bounded, clear = self._among_nearest(rest[rows], by_anchor, listed, extent)
                settled[rows] = bounded & clear
                unbounded.append(rows[~bounded.all(axis=1)])
            if not len(pending := np.concatenate(unbounded)):
                break
        return result, settled

    def _among_nearest(self, rest: Floats, swept: Floats, listed: int, extent: float) -> tuple[Any, ...]:
        """Predictions from each row's short list; where no other anchor is nearer; and where none ties."""
        count, each = self._neighbours.count, np.arange(len(rest))[:, None]
        if listed < len(swept):
            order = np.argpartition(rest, listed, axis=1)
            short, beyond = order[:, :listed], rest[each, order[:, listed, None]] + swept.min(axis=0)
        else:
            short, beyond = np.broadcast_to(np.arange(len(swept)), rest.shape), np.inf
        totals = np.add(swept[short].transpose(0, 2, 1), rest[each, short][:, None, :], order="C")
        ranked = np.sort(totals, axis=2)
        farthest = ranked[:, :, count - 1]
        clear = ranked[:, :, count] - farthest > _TIE * extent
        weights = (totals <= farthest[:, :, None]).astype(np.float64)
        if self._neighbours.by_distance:
            weights /= np.sqrt(np.maximum(totals, _TIE * extent))
            clear &= ranked[:, :, 0] > _TOO_NEAR * extent
        result = (weights @ self._targets[short]) / weights.sum(axis=2, keepdims=True)
        return result, farthest + _TIE * extent < beyond, clear

    def prepare(self, table: Matrix) -> Matrix:
        # The model is asked about ties, and may break them differently in another precision.
        single = all(dtype == np.float32 for dtype in getattr(table, "dtypes", [getattr(table, "dtype", None)]))
        return numbers(table, np.float32 if single else np.float64)

    def _ask_model(self, work: Work, patch: Patch, rows: Ints, points: Ints) -> Floats:
        """Only the model knows how it breaks a tie."""
        table = stack(Work(work.rows, work.grid, (patch,)), [rows], [points])
        answers: Floats = self._neighbours.ask(table).reshape(len(rows), -1)
        return answers[:, -self._targets.shape[1] :]
