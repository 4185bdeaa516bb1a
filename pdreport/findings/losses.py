"""How wrong each prediction is, by the one loss that suits its model."""

import numpy as np

from pdreport.arrays import Floats
from pdreport.report.values import ModelTask

_SUREST = 1e-4
"""A forest's chance of exactly 0 must not make one row outweigh all others."""


def row_losses(task: ModelTask, quantiles: tuple[float, ...], predicted: Floats, truth: Floats) -> Floats:
    """From (outputs, rows, points) predictions and (outputs, rows) labels to (rows, points)."""
    spread = truth.var(axis=1)[:, None, None] + 1e-300 if len(truth) > 1 and not quantiles else 1
    truth = truth[:, :, None]
    if quantiles:
        parts = (truth - predicted) * (np.array(quantiles)[:, None, None] - (truth < predicted))
    elif task == "regression":
        parts = (truth - predicted) ** 2 / spread
    elif task == "score":
        parts = np.logaddexp(0, (1 - 2 * truth) * predicted)
    else:
        chances = np.where(truth > 0, predicted, 1 if task == "multiclass" else 1 - predicted)
        parts = -np.log(chances.clip(_SUREST))
    losses: Floats = parts.sum(axis=0)
    return losses
