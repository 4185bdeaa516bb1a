"""Holding the model against the labels of every row in the table."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import pandas as pd

from pdreport.analysis.labels import Labels
from pdreport.analysis.study import Study
from pdreport.arrays import Bools, Floats
from pdreport.features.grids import make_axis
from pdreport.numerals import plain_value
from pdreport.options import MIN_LEVEL_ROWS
from pdreport.report.schema import Evaluation, Slice

_MOST_VALUES, _BANDS = 12, 4


def evaluate(study: Study, labels: Labels) -> Evaluation:
    problem, scored = study.problem, labels.scored
    return Evaluation(
        rows=len(scored.weights),
        held_out=study.options.held_out,
        worse_than_constant=scored.worse_than_constant(),
        metrics=scored.metrics(),
        calibration=[scored.calibration(at) for at in problem.reported if scored.predicts_mean],
        slices=[
            Slice(name, level, int(rows.sum()), scored.where(rows).metrics())
            for name, column in problem.group_by.items()
            for level, rows in _levels(column[labels.rows].rename(name))
            if rows.sum() >= MIN_LEVEL_ROWS
        ],
    )


def _levels(column: pd.Series) -> Iterator[tuple[str, Bools]]:
    """A `--group-by` column's levels, or its quarters if it has many numbers. Rare levels are pooled."""
    axis = make_axis(column, _MOST_VALUES, as_levels=column.nunique() <= _MOST_VALUES, least_rows=MIN_LEVEL_ROWS)
    values: Floats = axis.encode(column.to_frame())
    if axis.on_line:
        cuts = np.unique(np.nanquantile(values, np.arange(1, _BANDS) / _BANDS, method="lower"))
        texts = [plain_value(axis.decode(cut)) for cut in cuts]
        names = [
            f"up to {texts[0]}",
            *(f"over {a}, up to {b}" for a, b in pairwise(texts)),
        ]
        for band, name in enumerate([*names, f"over {texts[-1]}"]):
            yield name, (np.searchsorted(cuts, values) == band) & ~np.isnan(values)
    else:
        yield from ((plain_value(level), values == at) for at, level in enumerate(axis.grid) if level is not None)
        yield "(other levels)", values < 0
    yield plain_value(None), np.isnan(values)
