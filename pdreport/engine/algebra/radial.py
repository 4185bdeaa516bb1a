"""Support vector machines and kernel ridge regression with a radial kernel.

The kernel is a product of one factor a column. So a sweep needs one factor for each row and one for each
point, and a matrix product does the rest.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations, pairwise
from typing import Any

import numpy as np

from pdreport.arrays import Floats, Ints
from pdreport.engine.algebra.distances import MOST_STORED_CELLS, Anchors
from pdreport.engine.algebra.network import linear
from pdreport.engine.algebra.votes import coupled_probabilities, one_against_rest
from pdreport.engine.links import Link, identity, per_output
from pdreport.engine.scorer import Reader, Scorer
from pdreport.engine.tables import Table, Work, dense

_TILE = 256


@dataclass(frozen=True)
class _Tile:
    """Few enough support vectors to stay in the cache."""

    anchors: Anchors
    outputs: Ints
    weights: Floats
    """(its outputs, anchors)"""


@dataclass(frozen=True)
class Radial(Scorer):
    tiles: Sequence[_Tile]
    gamma: float
    intercept: Floats
    link: Link
    name: str = "exact kernel factorisation"

    def __call__(self, work: Work) -> Floats:
        rows, grid = dense(work.rows), dense(work.grid)
        parts = [np.zeros((len(self.intercept), len(patch), len(rows))) for patch in work.patches]
        for tile in self.tiles:
            whole = tile.anchors.distances(rows)
            for patch, part in zip(work.patches, parts, strict=True):
                rest = tile.anchors.distances(rows[:, patch.columns], patch.columns)
                np.subtract(whole, rest, out=rest)
                swept = self._kernel(tile.anchors.distances(patch.values(grid), patch.columns))
                part[tile.outputs] += (tile.weights[:, None, :] * swept) @ self._kernel(rest).T
        return np.concatenate([self.link(part + per_output(self.intercept)) for part in parts], axis=1)

    def _kernel(self, squared: Floats) -> Floats:
        squared *= -self.gamma
        # Smaller factors add nothing, and their products would be subnormal numbers, which are slow.
        np.maximum(squared, -300.0, out=squared)
        np.exp(squared, out=squared)
        return squared


def _tiles(vectors: Table, weights: Floats, outputs: Any) -> Iterator[_Tile]:
    for start in range(0, vectors.shape[0], _TILE):
        span = slice(start, start + _TILE)
        yield _Tile(Anchors.of(vectors[span]), np.asarray(outputs), weights[:, span])


def _machine(model: Any, method: str) -> Scorer | None:
    link, vectors = _machine_link(model, method), model.support_vectors_
    if link is not None and model.kernel == "linear":
        return linear(model, link)
    if link is None or model.kernel != "rbf" or np.prod(vectors.shape) > MOST_STORED_CELLS:
        return None
    weights, classes = dense(model.dual_coef_), len(getattr(model, "classes_", ()))
    if classes <= 2:
        return Radial(list(_tiles(vectors, weights, [0])), model._gamma, model.intercept_, link)
    # There is one output for each pair of classes, and a class's vectors count in its own pairs.
    pairs = list(combinations(range(classes), 2))
    tiles: list[_Tile] = []
    for own, (start, stop) in enumerate(pairwise(np.cumsum([0, *model.n_support_]))):
        outputs = [index for index, pair in enumerate(pairs) if own in pair]
        tiles += _tiles(vectors[start:stop], weights[:, start:stop], outputs)
    return Radial(tiles, model._gamma, model.intercept_, link)


def _machine_link(model: Any, method: str) -> Link | None:
    if not hasattr(model, "classes_"):
        return identity if method == ("decision_function" if hasattr(model, "offset_") else "predict") else None
    classes = len(model.classes_)
    if method == "predict_proba":
        return partial(coupled_probabilities, classes, model._probA, model._probB)
    if method != "decision_function":
        return None
    voted = classes > 2 and model.decision_function_shape == "ovr"
    return partial(one_against_rest, classes) if voted else identity


def _kernel_ridge(model: Any, method: str) -> Scorer | None:
    vectors = model.X_fit_
    if method != "predict" or model.kernel != "rbf" or np.prod(vectors.shape) > MOST_STORED_CELLS:
        return None
    weights = dense(model.dual_coef_).reshape(vectors.shape[0], -1).T
    gamma = 1 / vectors.shape[1] if model.gamma is None else model.gamma
    return Radial(list(_tiles(vectors, weights, range(len(weights)))), gamma, np.zeros(len(weights)), identity)


READERS: dict[str, Reader] = {
    **{f"sklearn.{name}": _machine for name in ("SVC", "NuSVC", "SVR", "NuSVR", "OneClassSVM")},
    "sklearn.KernelRidge": _kernel_ridge,
}
