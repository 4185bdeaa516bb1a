"""Linear models and multilayer perceptrons, whose first layer is a sum of one term a column."""

from dataclasses import dataclass

import numpy as np

from pdreport.arrays import Floats
from pdreport.curves.patches import Work, without_each
from pdreport.curves.scorer import Scorer
from pdreport.models.libraries.forms import Network
from pdreport.tables.frames import dense

_CACHED_CELLS = 40_000
"""Hidden units are computed in tiles of about this many numbers, which stay in the cache."""


@dataclass(frozen=True)
class LayerSums(Scorer):
    network: Network
    name = "exact linear algebra"

    def task_size(self, points: int) -> tuple[int, int]:
        products = sum(layer.size for layer in self.network.weights[1:])
        return int(np.clip(4_000_000 // (products + 1), 8, 512)), 16

    def __call__(self, work: Work) -> Floats:
        first = self.network.weights[0]
        rests = without_each(lambda columns: work.rows[:, columns] @ first[columns], work.patches, len(first))
        pieces = [
            self._later_layers(rest + self.network.biases[0], dense(patch.values(work.grid)) @ first[patch.columns])
            for patch, rest in zip(work.patches, rests, strict=True)
        ]
        return self.network.finish(np.concatenate(pieces, axis=1))

    def _later_layers(self, rest: Floats, swept: Floats) -> Floats:
        """(outputs, points, rows) from the first layer's two terms: (rows, units) and (points, units)."""
        network = self.network
        if len(network.weights) == 1:
            total: Floats = swept.T[:, :, None] + np.ascontiguousarray(rest.T)[:, None, :]
            return total
        result = np.empty((len(rest), len(swept), len(network.biases[-1])))
        step = max(1, _CACHED_CELLS // swept.size)
        for start in range(0, len(rest), step):
            units = (rest[start : start + step, None, :] + swept).reshape(-1, swept.shape[1])
            for weights, bias in zip(network.weights[1:], network.biases[1:], strict=True):
                units = network.activate(units) @ weights
                units += bias
            result[start : start + step] = units.reshape(-1, *result.shape[1:])
        return result.T
