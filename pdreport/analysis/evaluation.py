"""Holding the model against the labels of every row in the table."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from pdreport.analysis.contest import fold_losses
from pdreport.analysis.labels import Labels
from pdreport.analysis.study import Study
from pdreport.arrays import Bools, Ints
from pdreport.findings.boxes import conditions
from pdreport.findings.columns import Column
from pdreport.findings.gains import confusion_of, gains_of
from pdreport.findings.observed import Errors, band_regions
from pdreport.findings.remainders import fit_to_publish
from pdreport.findings.thresholds import MOST_TOLD, worth_telling
from pdreport.findings.weak_spots import find_weak_spots
from pdreport.report.effects import Feature
from pdreport.report.measures import Evaluation, Outliers, Slice
from pdreport.report.values import Band, Condition
from pdreport.threads import over_columns

_SEARCHED_CELLS, _SEARCHED_ROWS = 600_000, 5000
"""Weak spots are sought in about so many cells, or at least so many rows, and then measured on all of it."""


def evaluate(study: Study, labels: Labels, features: list[Feature]) -> tuple[list[Feature], Evaluation]:
    """The features with what was observed along each, and the rest of what the labels say."""
    problem, scored = study.problem, labels.scored
    outputs = problem.reported if scored.predicts_mean else ()
    names = [feature.name for feature in features if outputs]
    banded = over_columns(partial(_Along.of, study, labels), names, len(labels.rows), study.options.cores)
    along = dict(zip(names, banded, strict=True))
    some = np.arange(min(len(scored.weights), max(_SEARCHED_CELLS // len(study.columns), _SEARCHED_ROWS)))
    X, searched = problem.X.take(np.flatnonzero(labels.rows)[some]), scored.where(some)
    columns = [Column(c.axis, c.axis.encode(X), searched.weights) for c in study.columns.values() if outputs]
    observed: dict[tuple[str, str], list[Band]] = {}
    overall, spots, outliers = [], [], []
    for at in outputs:
        errors, output = Errors(scored, at), study.outputs[at]
        observed |= {
            (name, output.name): one.bands(errors, len(study.columns) * len(outputs)) for name, one in along.items()
        }
        # It is one of several tests that can raise an alarm.
        overall += errors.bands(np.zeros(len(scored.weights), dtype=int), [[]], MOST_TOLD * len(outputs))
        least = worth_telling(output.sd, study.gives_probability)
        for box in find_weak_spots(Errors(searched, at), columns, least, len(outputs)):
            (band,) = errors.bands(study.place([box, {}])[labels.rows], [conditions(box, study.columns)], 1)
            spots.append((band.rows * (band.error.value / output.sd) ** 2, band))
        if scored.task == "regression" and (few := errors.outliers()):
            outliers.append(Outliers(output.name, int(scored.copies[few[0]].sum()), few[1]))
    confusion = confusion_of(scored)
    evaluation = Evaluation(
        rows=int(scored.copies.sum()),
        held_out=study.options.held_out,
        worse_than_constant=scored.worse_than_constant(),
        metrics=scored.metrics(),
        calibration=[scored.calibration(at) for at in outputs],
        slices=[
            Slice(grouping.name, level, int(scored.copies[rows].sum()), scored.where(rows).metrics())
            for grouping in study.groupings
            for at, level in enumerate(grouping.levels)
            if (rows := labels.groups[(*grouping.columns,)] == at).any()
        ],
        overall=overall,
        weak_spots=[band for _, band in sorted(spots, key=lambda spot: -spot[0]) if band.off][:MOST_TOLD],
        outliers=outliers,
        log_loss_excess=scored.log_loss_excess(),
        gains=[*filter(None, (gains_of(scored, at) for at in problem.reported if scored.selected is not None))],
        classes=[*scored.outputs, *filter(None, [problem.other_class])] if confusion else [],
        confusion=confusion,
        folds=fold_losses(study),
    )
    features = [
        replace(one, effects=[replace(e, observed=observed.get((one.name, e.output), [])) for e in one.effects])
        for one in features
    ]
    return features, evaluation


@dataclass(frozen=True)
class _Along:
    """The labelled rows in bands of one feature."""

    member: Ints
    conditions: list[list[Condition]]
    places: list[float | None]
    shown: Bools

    @staticmethod
    def of(study: Study, labels: Labels, name: str) -> "_Along":
        column, values = study.columns[name], study.encoded(name)[labels.rows]
        regions, member = band_regions(column, values)
        places: list[float | None] = [None] * len(regions)
        if column.axis.on_line:
            known = ~np.isnan(values)
            within = values[known].clip(*column.axis.points[[0, column.present - 1]])
            for band, mean in enumerate(np.bincount(member[known], within) / np.bincount(member[known])):
                places[band] = float(mean)
        where = [conditions({name: region}, study.columns) for region in regions]
        for band in (
            range(len(regions)) if column.axis.on_line and not (column.axis.lattice or column.axis.secret) else ()
        ):
            if len(own := values[member == band]) and not np.ptp(own) and own[0] in column.axis.points:
                where[band] = [Condition(name, "in", [column.axis.decode(own[0])], False)]
        shown = fit_to_publish(member, len(regions), labels.grouped_by([name]))
        return _Along(member.astype(np.int16), where, places, shown)

    def bands(self, errors: Errors, pages: int) -> list[Band]:
        bands = errors.bands(self.member.astype(np.intp), self.conditions, len(self.places) * pages)
        return [replace(band, at=place) for band, place, fit in zip(bands, self.places, self.shown, strict=True) if fit]
