"""From a model, a table and one row to an `Explanation`. That row comes first in the study."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pdreport.analysis.first_run import bind
from pdreport.analysis.planning import plan_study
from pdreport.analysis.rows import reordered
from pdreport.analysis.stages import described
from pdreport.analysis.study import Study
from pdreport.analysis.together import answers_to, mean_of_all, tables_along
from pdreport.arrays import Bools, Floats, Ints, quantiles
from pdreport.config import Config
from pdreport.curves.engine import Engine
from pdreport.errors import InputError, quoted
from pdreport.features.grids import AS_THEY_ARE
from pdreport.findings.columns import Column
from pdreport.findings.shapley import shapley_values
from pdreport.findings.support import far_from_data
from pdreport.findings.thresholds import FEW, HALF, LEAST_ROWS, MOST_NAMED, small_move
from pdreport.models.loading.files import code_files
from pdreport.models.loading.own_code import importable
from pdreport.models.predictor import Failure
from pdreport.models.problem import Problem
from pdreport.options import Options
from pdreport.report.effects import Family, Feature
from pdreport.report.explanation import Crossing, Explanation, WhatIf
from pdreport.report.texts import Texts
from pdreport.report.values import Value
from pdreport.tables.chosen import ChosenRow
from pdreport.tables.frames import columns_of, frame_from
from pdreport.tables.spelling import match_levels, spelled_as

_BACKGROUND_ROWS, _AVERAGED_ROWS, _CELLS = 25_000, 100, 4_000_000
_MARGIN = 5
"""In bins. Many a real row is alone in its own, at the edge of the others."""


def explain_row(model: Any, data: Any, chosen: ChosenRow, options: Options, config: Config) -> Explanation:
    options = options.model_copy(update={"features": (), "pairs": (), "other_fit": (), "refit": None})
    with importable(code_files(model, options)):
        problem = _with_row_first(bind(model, data, None, options, config, edit=chosen.joined), chosen)
        rows = np.arange(chosen.case is not None, len(problem.X))
        rows = (rows if problem.weights is None else rows[problem.weights[rows] > 0])[:_BACKGROUND_ROWS]
        # It is studied even if it has no weight.
        weights = (
            None
            if problem.weights is None
            else np.r_[problem.weights[0] or problem.weights.mean(), problem.weights[1:]]
        )
        study = plan_study(replace(problem, weights=weights), options, replace(config, expectations=[]))
        with Engine(study.problem.predictor, cores=options.cores, scheduler=options.scheduler) as engine:
            index = max(
                problem.reported, key=lambda at: study.predicted[0, at] * (problem.predictor.task == "multiclass")
            )
            explanation = _Explainer(study, engine, index, rows).explanation()
    return explanation if chosen.case is None else replace(explanation, row=None)


def _with_row_first(problem: Problem, chosen: ChosenRow) -> Problem:
    inputs = [name for name in problem.X if name not in problem.unread]
    if lacking := [name for name in inputs if name in chosen.lacking]:
        raise InputError(f"The case lacks {quoted(lacking)}, which the model takes. Add it, empty if it is not known.")
    for name in (name for name in inputs if name in chosen.new):
        cells, value = problem.X[name], chosen.new[name]
        # Steps that were saved apart take their levels from the table, of which the case is now a part.
        known = () if problem.chain.steps else problem.levels.get(name, ())
        levels = (name in problem.categorical or cells.dtype.kind == "O") and 2 * cells.nunique() <= len(cells)
        if (levels or len(known)) and match_levels([value], known)[0] < 0:
            others = quoted(known if len(known) else cells[cells != value].value_counts().index, 8)
            raise InputError(f"The case has {str(value)!r} for {name!r}, an unseen level. Give one of {others}.")
    own = problem.in_file(np.arange(len(problem.X))) == chosen.position()
    if not own.any():
        raise InputError(f"The model cannot take that row. {' '.join(problem.cautions)} Mend it, or choose another.")
    return reordered(problem, np.argsort(~own, kind="stable"))


class _Explainer:
    def __init__(self, study: Study, engine: Engine, index: int, background: Ints) -> None:
        self._study, self._engine, self._index, self._background = study, engine, index, background
        self._prediction = float(study.predicted[0, index])
        given = study.config.families | study.families
        alone = [name for name in study.columns if not any(name in members for members in given.values())]
        self._families = {name: members for name, members in given.items() if members} | {one: [one] for one in alone}

    def explanation(self) -> Explanation:
        study, weights = self._study, self._study.table_weights[self._background]
        table = study.problem.X.take(self._background).reset_index(drop=True)
        predicted = study.predict(table)[:, self._index]
        terms = [
            np.hstack([one.terms[one.bins(one.axis.encode(table))] for one in map(study.columns.__getitem__, members)])
            for members in self._families.values()
        ]
        parts = shapley_values(self._worth, self._prediction, predicted, weights, terms, study.options.seed)
        contributions = dict(sorted(zip(self._families, parts.tolist(), strict=True), key=lambda one: -abs(one[1])))
        shown = [name for name, column in study.columns.items() if not column.axis.secret]
        tables = dict(one for members in self._families.values() for one in tables_along(study, members, shown, 1))
        curves = {
            name: one[:, :, 0]
            for name, one in answers_to(self._engine, iter(tables.items()))
            if not isinstance(one, Failure)
        }
        families = [Family(name, self._led(name, curves)) for name in contributions]
        drawn = [one.features for one in families if one.features[0] in curves and contributions[one.name]][:MOST_NAMED]
        features = {name: self._feature(study.columns[name]) for name in study.columns}
        about = described(study, [*features.values()], study.decider)
        labels = {
            spelled_as(name, [*features, str(about.data.target)]): one
            for name, one in study.config.texts.labels.items()
        }
        selected = study.decider(study.X[:1], study.predicted[:1])[0, self._index] if study.decider else None
        low, high = quantiles(predicted, weights, [FEW, 1 - FEW]).tolist()
        return Explanation(
            prediction=self._prediction,
            baseline=float(np.average(predicted, weights=weights)),
            contributions=contributions,
            output=study.outputs[self._index].name,
            usual=(low, high),
            row=int(study.problem.in_file(study.rows[:1])[0]),
            values={name: self._value(study.columns[name]) for name in shown},
            what_ifs=[one for members in drawn for one in self._what_if(members, features[members[0]])],
            selected=None if selected is None else bool(selected),
            crossing=min(self._crossings(tables, curves, selected), key=lambda one: one[0], default=(0, None))[1],
            unusual=[name for name in shown if self._is_unusual(study.columns[name])],
            about=replace(about, families=families, texts=Texts(study.options.title, labels=labels)),
        )

    def _worth(self, rows: Ints, taken: Bools) -> Floats:
        X, step, found = self._study.problem.X, max(_CELLS // self._study.X.shape[1], 1), []
        members = enumerate(self._families.values())
        player = {
            column: at for at, own in members for name in own for column in self._study.columns[name].axis.columns
        }
        for part in (slice(start, start + step) for start in range(0, len(rows), step)):
            others = self._background[rows[part]]
            sources = (others * ~taken[part, player[name]] if name in player else others for name in X)
            table = frame_from([cells.take(at) for cells, at in zip(columns_of(X), sources, strict=True)], X.columns)
            (answers,) = self._engine.curves(table, [AS_THEY_ARE])
            if isinstance(answers, Failure):
                raise InputError(
                    f"{answers.reason} {answers.detail} It must accept this row's values in any other row."
                )
            found.append(answers[self._index, :, 0])
        return np.concatenate(found)

    def _led(self, name: str, curves: dict[str, Floats]) -> list[str]:
        """A family's members. The first is the one that it is named for, unless that hardly moves this row."""
        moves = {one: np.ptp(curves[one][self._index]) if one in curves else -1 for one in self._families[name]}
        return sorted(moves, key=lambda one: (moves[one] < HALF * max(moves.values()), one != name))

    def _value(self, column: Column) -> Value:
        axis, case = replace(column.axis, lattice=None), self._study.X[:1]
        (place,) = axis.encode(case)
        if np.isnan(place) or (place >= 0 and not axis.on_line):
            return None if np.isnan(place) else axis.grid[int(place)]
        if axis.on_line:
            digits = 7 if case[axis.name].dtype == np.float32 else 9
            return axis.decode(place if axis.kind != "numeric" else float(f"{place:.{digits}g}"))
        return "a rare level" if axis.one_hot else str(case.iloc[0][axis.name])

    def _feature(self, column: Column) -> Feature:
        """With the row's own value on its grid."""
        axis, grid, mass = column.axis, [*column.axis.grid], column.share.tolist()
        if not axis.secret and (own := self._value(column)) not in grid and own not in (np.inf, -np.inf):
            at = np.searchsorted(axis.points, replace(axis, lattice=None).encode(self._study.X[:1])[0])
            grid.insert(at := int(at) if axis.on_line else column.present, own)
            mass.insert(at, 0)
        codes = [code for code in self._study.problem.special.get(axis.name, ()) if code in grid]
        apart = [*axis.apart] if column.present - len(axis.apart) > 1 else []
        return Feature(axis.name, "", axis.kind, axis.one_hot, grid, mass, 0, 0, 0, [], [], apart=apart, codes=codes)

    def _what_if(self, members: list[str], feature: Feature) -> Iterator[WhatIf]:
        study, column, rows = self._study, self._study.columns[feature.name], len(self._study.subset(_AVERAGED_ROWS))
        ((_, answers),) = answers_to(self._engine, tables_along(study, members, members[:1], rows))
        if isinstance(answers, Failure) or self._value(column) not in feature.grid:
            return
        ice, at = answers[self._index].reshape(rows, -1), feature.grid.index(self._value(column))
        own, average = ice[0], mean_of_all(ice, study.predicted[:, self._index], study.weights)
        if len(feature.grid) > len(own):
            level = column.read(average[None], column.values[:1])[0, 0]
            own, average = np.insert(own, at, self._prediction), np.insert(average, at, level)
        changes = np.array([own - own[at], average - average[at]]) * (np.array(feature.mass) > 0)
        far = int(np.abs(np.subtract(*changes)).argmax())
        least = max(small_move(study.outputs[self._index].sd, study.gives_probability), HALF * np.abs(changes).max())
        unlike = far if abs(np.subtract(*changes[:, far])) >= least else None
        yield WhatIf(feature.name, own.tolist(), average.tolist(), at, unlike)

    def _crossings(
        self, tables: dict[str, pd.DataFrame], curves: dict[str, Floats], selected: Any
    ) -> Iterator[tuple[tuple[float, float], Crossing]]:
        """Each with its size, which is the share of the rows that it passes. A change of level counts as half."""
        study = self._study
        for members in self._families.values() if study.decider else ():
            for name in (name for name in members if name in curves and study.decider):
                column, own = study.columns[name], curves[name]
                others = study.decider is not None and study.decider(tables[name], own.T)[:, self._index] != selected
                held = (column.share * len(study.rows) >= min(LEAST_ROWS, len(study.rows) / len(own.T))) & ~self._far(
                    column, members
                )
                ranks, near = np.cumsum(column.share) - column.share / 2, column.nearest(column.values[:1])[0]
                for at in np.flatnonzero(others & held):
                    on_line = column.axis.on_line and column.present not in (at, near)
                    size = abs(ranks[at] - ranks[near]) if on_line else HALF
                    yield (size, -column.share[at]), Crossing(name, column.axis.grid[at], float(own[self._index, at]))

    def _far(self, column: Column, following: list[str], margin: int = 0) -> Bools:
        """(points,): where no other row is like this one."""
        relatives, others = self._study.relatives[column.name], np.r_[column.values[1], column.values[1:]]
        related = [self._study.columns[name] for name in relatives.strengths if name not in following]
        far: Bools = far_from_data(
            replace(column, values=others), related, None if following[1:] else relatives.expected, margin
        )[0]
        return far

    def _is_unusual(self, column: Column) -> bool:
        """Well beyond the others' range, at a value that few of them have, or in a combination that none has."""
        values = replace(column.axis, lattice=None).encode(self._study.problem.X[:_BACKGROUND_ROWS])
        own, others = values[0], values[1:]
        if column.axis.on_line and not np.isnan(own):
            low, high = np.nanmin(others, initial=np.inf), np.nanmax(others, initial=-np.inf)
            rare = not low - FEW * (high - low) <= own <= high + FEW * (high - low)
        else:
            rare = np.isnan(others).sum() < LEAST_ROWS if np.isnan(own) else own < 0 and not column.axis.more_levels
        near = column.nearest(column.values[:1])[0]
        return bool(rare or (near >= 0 and self._far(column, [], _MARGIN)[near]))
