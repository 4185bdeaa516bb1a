"""How well a classifier's ranking and its decisions catch what really happened."""

import numpy as np

from pdreport.arrays import quantiles
from pdreport.findings.metrics import Scored
from pdreport.findings.thresholds import BANDS, HALF, SLIGHT
from pdreport.options import MIN_LEVEL_ROWS
from pdreport.report.measures import Gains

_MOST_CLASSES = 12


def gains_of(scored: Scored, output: int) -> Gains | None:
    """Each step holds enough rows to publish."""
    score, real = scored.predicted[:, output], scored.truth[:, output] > HALF
    if real.all() or not real.any():
        return None
    steps = (
        2 * BANDS if len(score) >= 4 * BANDS * MIN_LEVEL_ROWS else min(BANDS, len(score) // (2 * MIN_LEVEL_ROWS) or 1)
    )
    bins = np.searchsorted(np.unique(quantiles(score, scored.weights, np.arange(1, steps) / steps)), score)
    counts, kept = np.cumsum([0, *np.bincount(bins)[::-1]]), [0]
    for at, count in enumerate(counts):
        kept += [at] if min(count - counts[kept[-1]], counts[-1] - count) >= MIN_LEVEL_ROWS else []
    sums = (np.cumsum([0, *np.bincount(bins, scored.weights * side)[::-1]])[[*kept, -1]] for side in (1, real, ~real))
    called, caught, mistaken = ((each / each[-1]).tolist() for each in sums)
    return Gains(scored.outputs[output], called, caught, mistaken, float(np.interp(SLIGHT, called, caught)))


def confusion_of(scored: Scored) -> list[list[int]]:
    """Of two classes, the reported one comes first."""
    if scored.selected is None or scored.task == "multilabel" or len(scored.outputs) > _MOST_CLASSES:
        return []
    real, chosen = (
        np.hstack([each, ~each]) if each.shape[1] == 1 else each for each in (scored.truth > HALF, scored.selected)
    )
    table: list[list[int]] = ((real.T * scored.copies) @ chosen).tolist()
    return table
