"""Nearest neighbours by Euclidean distance.

A sweep only adds to the distance over the other columns. So one short list of the stored rows that are
nearest in those columns usually holds the neighbours at every point, and a bound says when it does.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from pdreport.arrays import Bools, Floats, Ints
from pdreport.engine.algebra.distances import MOST_STORED_CELLS, Anchors
from pdreport.engine.scorer import Reader, Scorer
from pdreport.engine.tables import Patch, Table, Work, dense, numbers, stack

_TIE = 1e-11
"""Squared distances that differ by less than this share of the data's extent may be equal."""

_TOO_NEAR = 1e-5
"""Below this share, rounding would show in a neighbour's weight."""

_CELLS = 500_000


@dataclass(frozen=True)
class Neighbours(Scorer):
    model: Any
    method: str
    anchors: Anchors
    targets: Floats
    """(anchors, outputs): the target, or 1 for the anchor's class."""
    name: str = "exact neighbour search"

    def task_size(self, points: int) -> tuple[int, int]:
        return int(np.clip(_CELLS // len(self.targets), 4, 256)), 8

    def __call__(self, work: Work) -> Floats:
        rows, grid = dense(work.rows), dense(work.grid)
        whole = self.anchors.distances(rows)
        parts = []
        for patch in work.patches:
            rest = whole - self.anchors.distances(rows[:, patch.columns], patch.columns)
            swept = self.anchors.distances(patch.values(grid), patch.columns)
            part, settled = self._search(rest, swept, extent=whole.mean() + swept.mean())
            if not settled.all():
                part[~settled] = self._ask_model(work, patch, *np.nonzero(~settled))
            parts.append(part.T)
        return np.concatenate(parts, axis=1)

    def _search(self, rest: Floats, swept: Floats, extent: float) -> tuple[Floats, Bools]:
        """(rows, points, outputs), and where it is certain, from (rows, anchors) and (points, anchors)."""
        result = np.empty((len(rest), len(swept), self.targets.shape[1]))
        settled = np.zeros(result.shape[:2], dtype=bool)
        by_anchor, pending = np.ascontiguousarray(swept.T), np.arange(len(rest))
        for listed in (16 + 8 * self.model.n_neighbors) * np.array([1, 4, 16]):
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
        count, each = self.model.n_neighbors, np.arange(len(rest))[:, None]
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
        if self.model.weights == "distance":
            weights /= np.sqrt(np.maximum(totals, _TIE * extent))
            clear &= ranked[:, :, 0] > _TOO_NEAR * extent
        result = (weights @ self.targets[short]) / weights.sum(axis=2, keepdims=True)
        return result, farthest + _TIE * extent < beyond, clear

    def prepare(self, table: Table) -> Table:
        # The model is asked about ties, and may break them differently in another precision.
        single = all(dtype == np.float32 for dtype in getattr(table, "dtypes", [getattr(table, "dtype", None)]))
        return numbers(table, np.float32 if single else np.float64)

    def _ask_model(self, work: Work, patch: Patch, rows: Ints, points: Ints) -> Floats:
        """Only the model knows how it breaks a tie."""
        table = stack(Work(work.rows, work.grid, (patch,)), [rows], [points])
        answers: Floats = getattr(self.model, self.method)(table).reshape(len(rows), -1)
        return answers[:, -self.targets.shape[1] :]


def _read(model: Any, method: str) -> Scorer | None:
    stored, columns = model._fit_X.shape
    classes = len(getattr(model, "classes_", ()))
    euclidean = model.effective_metric_ == "euclidean" and not model.metric_params
    # In few dimensions the model's own search tree beats looking at every stored row.
    worthwhile = model._fit_method == "brute" or stored <= 100 * 2**columns
    if not (euclidean and worthwhile and model.n_neighbors < stored <= MOST_STORED_CELLS / max(columns, classes)):
        return None
    if model.weights not in ("uniform", "distance") or method != ("predict_proba" if classes else "predict"):
        return None
    if not classes:
        targets = dense(model._y).reshape(stored, -1)
    elif model._y.ndim == 1 and classes > 1:
        targets = np.eye(classes)[model._y, int(classes == 2) :]
    else:
        return None
    return Neighbours(model, method, Anchors.of(model._fit_X), targets)


READERS: dict[str, Reader] = {f"sklearn.KNeighbors{task}": _read for task in ("Regressor", "Classifier")}
