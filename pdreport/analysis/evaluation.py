"""Holding the model against the labels of every row in the table."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import pandas as pd

from pdreport.analysis.labels import Labels
from pdreport.analysis.study import Study
from pdreport.arrays import Bools, Floats, Ints
from pdreport.features.grids import make_axis
from pdreport.findings.boxes import conditions
from pdreport.findings.columns import Column
from pdreport.findings.observed import Errors, band_regions
from pdreport.findings.statistics import beyond_chance
from pdreport.findings.thresholds import BY_CHANCE, LEVEL_OFF, MOST_WEAK_SPOTS, small_move
from pdreport.findings.weak_spots import find_weak_spots
from pdreport.numerals import plain_value
from pdreport.options import MIN_LEVEL_ROWS
from pdreport.report.schema import Band, Condition, Evaluation, Feature, Outliers, Slice

_MOST_VALUES, _BANDS = 12, 4
_SEARCHED_CELLS, _SEARCHED_ROWS = 600_000, 5000
"""Weak spots are sought in about so many cells, or at least so many rows, and then measured on all of it."""


def evaluate(study: Study, labels: Labels, features: list[Feature]) -> tuple[list[Feature], Evaluation]:
    """The features with what was observed along each, and the rest of what the labels say."""
    problem, scored = study.problem, labels.scored
    outputs = problem.reported if scored.predicts_mean else ()
    along = {feature.name: _Along.of(study, labels, feature.name) for feature in features if outputs}
    some = np.arange(
        0, len(scored.weights), 1 + len(scored.weights) // max(_SEARCHED_CELLS // len(study.columns), _SEARCHED_ROWS)
    )
    X, searched = problem.X.take(np.flatnonzero(labels.rows)[some]), scored.where(some)
    columns = [Column(c.axis, c.axis.encode(X), searched.weights) for c in study.columns.values() if outputs]
    observed: dict[tuple[str, str], list[Band]] = {}
    overall, spots, outliers = [], [], []
    for at in outputs:
        errors, output = Errors(scored, at), study.outputs[at]
        observed |= {(name, output.name): one.bands(errors) for name, one in along.items()}
        overall.append(_overall(errors))
        least = small_move(output.sd, study.gives_probability) / 2
        for box in find_weak_spots(Errors(searched, at), columns, least, len(outputs)):
            (band,) = errors.bands(study.place([box, {}])[labels.rows], [conditions(box, study.columns)], 0)
            spots.append((band.rows * ((band.observed.value - band.predicted) / output.sd) ** 2, band))
        if scored.task == "regression" and (few := errors.outliers()):
            outliers.append(Outliers(output.name, len(few[0]), few[1]))
    evaluation = Evaluation(
        rows=len(scored.weights),
        held_out=study.options.held_out,
        worse_than_constant=scored.worse_than_constant(),
        metrics=scored.metrics(),
        calibration=[scored.calibration(at) for at in outputs],
        slices=[
            Slice(name, level, int(rows.sum()), scored.where(rows).metrics())
            for name, column in problem.group_by.items()
            for level, rows in _levels(column[labels.rows].rename(name))
            if rows.sum() >= MIN_LEVEL_ROWS
        ],
        overall=overall,
        weak_spots=[band for _, band in sorted(spots, key=lambda spot: -spot[0])[:MOST_WEAK_SPOTS]],
        outliers=outliers,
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
        return _Along(member.astype(np.int16), where, places)

    def bands(self, errors: Errors) -> list[Band]:
        bands = errors.bands(self.member.astype(np.intp), self.conditions, beyond_chance(len(self.places), BY_CHANCE))
        return [replace(band, at=place) for band, place in zip(bands, self.places, strict=True)]


def _overall(errors: Errors) -> Band:
    scored = errors.scored
    (band,) = errors.bands(
        np.zeros(len(scored.weights), dtype=int), [[]], beyond_chance(len(scored.outputs), BY_CHANCE)
    )
    rates = scored.truth[:, errors.output] / scored.sizes
    unit = min(float(rates.std()), band.observed.value) if rates.min() >= 0 else float(rates.std())
    return replace(band, off=band.off and abs(band.predicted - band.observed.value) > LEVEL_OFF * unit)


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
