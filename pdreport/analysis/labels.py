"""The rows of the table that have labels, with the model's predictions for them."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pdreport.analysis.study import Study
from pdreport.arrays import Bools, Ints
from pdreport.findings.metrics import Scored
from pdreport.findings.remainders import fit_to_publish
from pdreport.options import MIN_LEVEL_ROWS


@dataclass(frozen=True)
class Labels:
    rows: Bools
    """Which rows of the table have a label and some weight. Copies of a row are left out, and add to its weight."""
    scored: Scored
    """Of those alone."""
    groups: dict[tuple[str, ...], Ints]
    """By the columns of each `--group-by`, each labelled row's group, or -1 where its outcomes are not published."""

    def grouped_by(self, columns: Collection[str]) -> list[Ints]:
        return [member for names, member in self.groups.items() if {*names} & {*columns}]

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
    labels = Labels(rows, scored if rows.all() else scored.where(rows), {})
    for grouping in sorted(study.groupings, key=lambda grouping: len(grouping.columns)):
        member = grouping.member[rows]
        shown = fit_to_publish(member, len(grouping.parts), labels.grouped_by(grouping.columns))
        labels.groups[(*grouping.columns,)] = np.where(shown[member], member, -1)
    return labels
