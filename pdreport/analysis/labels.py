"""The rows of the table that have labels, with the model's predictions for them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pdreport.analysis.study import Study
from pdreport.arrays import Bools, Ints
from pdreport.findings.metrics import Scored
from pdreport.options import MIN_LEVEL_ROWS


@dataclass(frozen=True)
class Labels:
    rows: Bools
    """Which rows of the table have a label and some weight. Copies of a row are left out, and add to its weight."""
    scored: Scored
    """Of those alone."""

    @cached_property
    def places(self) -> Ints:
        """For each labelled row of the table, its position among those."""
        return np.cumsum(self.rows) - 1


def read_labels(study: Study) -> Labels | None:
    problem, predictor = study.problem, study.problem.predictor
    if problem.truth is None or (rows := problem.labelled & (study.copies > 0)).sum() < MIN_LEVEL_ROWS:
        return None
    scored = Scored(
        task="ranking" if problem.ranks else "quantiles" if problem.quantiles else predictor.task,
        outputs=predictor.outputs,
        predicted=study.table_predicted * (1 if problem.exposure is None else problem.exposure[:, None]),
        truth=problem.truth,
        weights=study.table_weights * study.copies,
        copies=study.copies,
        quantiles=problem.quantiles,
        queries=problem.queries,
        selected=study.table_selected,
        exposure=problem.exposure,
        power=study.power,
        only_labels=predictor.labels is not None,
    )
    return Labels(rows, scored if rows.all() else scored.where(rows))
