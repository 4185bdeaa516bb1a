"""From each feature's curves to its verdicts and groups."""

import logging
import operator
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache, partial
from itertools import repeat
from typing import Any, TypeAlias

import numpy as np

from pdreport.analysis.study import Study
from pdreport.analysis.sweeps import CurveStore, Sweeps, measured, sweep_again
from pdreport.arrays import Floats, Ints
from pdreport.curves.engine import Engine
from pdreport.curves.executor import Executor
from pdreport.findings.boxes import membership
from pdreport.findings.columns import Column
from pdreport.findings.effects import Swept, summarise, with_ale
from pdreport.findings.explanations import Who
from pdreport.findings.extent import extent_of
from pdreport.findings.identity import identified, slug
from pdreport.findings.interactions import partners
from pdreport.findings.profiles import Profiler
from pdreport.findings.segments import Segmenting
from pdreport.findings.spread import Spread, moved_alike, without_interaction
from pdreport.findings.statistics import group_means
from pdreport.findings.support import Relatives, far_from_data
from pdreport.findings.thresholds import small_move
from pdreport.findings.verdicts import Case, judge
from pdreport.links import Link
from pdreport.progress import Progress
from pdreport.report.effects import Dependence, Effect, Feature
from pdreport.report.schema import Output
from pdreport.threads import process_limit

Helpers: TypeAlias = Executor[Callable[[], Any], Any]

_log = logging.getLogger(__name__)

_LEAST_SHARED_EFFECTS = 50
"""Another process takes about as long to import this code as half as many take to judge."""
_COLUMNS_PER_OUTPUT, _MOST_SENT_CURVES = 10, 100_000


@dataclass(frozen=True)
class Disagreement:
    """What later stages need of an effect on which rows differ. Numbers are in the output's units."""

    who: Who
    member: Ints
    """(rows,): each analysed row's subgroup."""
    changes: Floats
    """(rows,): its change over the contrast."""
    own: Floats
    """(rows,): its departure from PD and the link, at its own value of the feature."""
    by_group: Floats
    """(groups, points): each subgroup's mean departure."""


@dataclass(frozen=True)
class Examination:
    features: list[Feature] = field(default_factory=list)
    disagreements: dict[tuple[str, str], Disagreement] = field(default_factory=dict)
    """By feature and output."""
    partners: dict[tuple[str, str], float] = field(default_factory=dict)
    """Each pair's interaction, as estimated from the ICE curves."""
    near_line: bool = False
    """For one feature: other rows could give it another verdict."""

    def note_partners(self, sizes: dict[tuple[str, str], float]) -> None:
        self.partners.update({pair: max(size, self.partners.get(pair, 0)) for pair, size in sizes.items()})


def enlist(study: Study, helpers: Helpers | None) -> Helpers:
    """Who will search for groups: `helpers` that are already there, if that repays sending them the features."""
    if not (helpers and helpers.crews and _repays_sending(study)):
        return Executor(operator.call)
    _log.info("%d processes share the search for groups.", helpers.lanes)
    for crew in helpers.crews:
        # They load this module while the curves are computed.
        crew.give(Examination)
    return helpers


def examine(
    study: Study, engine: Engine, sweeps: Sweeps, store: CurveStore, progress: Progress, executor: Helpers
) -> Examination:
    names = [name for name in study.columns if name in study.judged and name in sweeps.spreads]
    advance = progress.stage("Looking for groups", len(names))
    examiner = _Examiner(_Cases.of(study, sweeps), study.profiler, study.segmentings, study.tied)
    position = {name: index for index, name in enumerate(study.problem.X.columns)}

    def job(name: str, more: Callable[[], Iterable[Case]] | None = None) -> Callable[[], Examination]:
        page = "-".join(filter(None, [f"features/{position[study.columns[name].axis.columns[0]]:03d}", slug(name)]))
        return partial(examiner.one, name, study.relatives[name], store.get(name), f"{page}.html", more)

    parts: dict[str, Examination] = {}

    def run(jobs: Iterable[Callable[[], Examination]], done: float) -> None:
        # More threads gain nothing on matrices so small, and their rounding would settle ties by the number of cores.
        with process_limit(1):
            for _, part in executor.run(jobs):
                parts[part.features[0].name] = part
                advance(done)

    run(map(job, names), 1)
    near = [name for name in names if parts[name].near_line]
    if near and len((more := study.enlarged()).rows) > len(study.rows):
        cases = _Cases.of(more, sweeps).along
        again = sweep_again(more, engine, near)
        run((job(name, partial(cases, name, more.relatives[name], ice)) for name, ice in again), 0)
    found = Examination()
    for part in (parts[name] for name in names):
        found.features.extend(part.features)
        found.disagreements.update(part.disagreements)
        found.note_partners(part.partners)
    judged = {feature.name: feature for feature in found.features}
    main = {key: each.who.main for key, each in found.disagreements.items()}
    several = len(study.problem.predictor.outputs) > 1
    features = [identified(feature, judged, main, several) for name, feature in judged.items() if name in study.shown]
    codes = study.problem.special
    features = [
        replace(one, codes=[at for at in codes.get(one.name, ()) if at in one.grid and not one.withheld])
        for one in features
    ]
    return replace(found, features=features)


def _repays_sending(study: Study) -> bool:
    """A job's work grows with the outputs, but all columns must travel with it."""
    outputs = len(study.problem.reported)
    small = len(study.columns) <= _COLUMNS_PER_OUTPUT * outputs and len(study.swept) * outputs <= _MOST_SENT_CURVES
    return small and outputs * len(study.judged) >= _LEAST_SHARED_EFFECTS


@dataclass(frozen=True)
class _Cases:
    """What the verdicts on some rows need beside their curves."""

    columns: dict[str, Column]
    spreads: dict[str, list[Spread]]
    outputs: dict[int, Output]
    """Those that are reported, by their positions among all."""
    link: Link
    gives_probability: bool

    @staticmethod
    def of(study: Study, sweeps: Sweeps) -> "_Cases":
        outputs = {index: study.outputs[index] for index in study.problem.reported}
        return _Cases(study.columns, sweeps.spreads, outputs, study.link, study.gives_probability)

    def along(self, name: str, relatives: Relatives, ice: Floats) -> Iterator[Case]:
        """One feature's case for each output."""
        # Sums round by the layout in memory, which sending would change.
        ice, column = np.ascontiguousarray(ice), self.columns[name]
        far = far_from_data(column, [self.columns[other] for other in relatives.strengths], relatives.expected)
        parallel = without_interaction(ice, self.link, column.mass, column.weights)
        same_odds = cache(lambda: parallel is not None and moved_alike(ice, parallel, self.link, column.weights))
        for slot, (index, output) in enumerate(self.outputs.items()):
            curves, residual, spread = measured(ice, parallel, index, output.sd, column.mass, column.weights)
            others = [(self.columns[other], each[slot]) for other, each in self.spreads.items() if other != name]
            extent = extent_of(column, curves, spread, small_move(output.sd, self.gives_probability) / output.sd)
            yield Case(column, curves, residual, far, spread, extent, others, list(relatives.close), same_odds)


@dataclass(frozen=True)
class _Examiner:
    """It holds neither the model nor the table, so that it can be sent to another process."""

    cases: _Cases
    profiler: Profiler
    segmentings: list[Segmenting]
    tied: dict[str, list[int]]

    @property
    def columns(self) -> dict[str, Column]:
        return self.cases.columns

    def one(
        self, name: str, relatives: Relatives, every: Floats, page: str, more: Callable[[], Iterable[Case]] | None
    ) -> Examination:
        """`every` has the curves of all swept rows. `more` gives each output's case on more rows."""
        every, column, found = np.ascontiguousarray(every), self.columns[name], Examination()
        ice, axis = every[:, : len(column.values)], column.axis
        effects, near_line = [], False
        cases, surer = self.cases.along(name, relatives, ice), more() if more else repeat(None)
        for (index, output), case, again in zip(self.cases.outputs.items(), cases, surer, strict=False):
            swept, far = Swept(column, output, ice[index], case.far, self.tied.get(name, [])), case.far
            judgement = judge(case, again)
            who, near_line = judgement.who, near_line or judgement.near_line
            values = {other: self.columns[other].values for box in who.boxes for other in box}
            member = membership(who.boxes, values, len(column.values))
            effect = summarise(swept, case.spread, judgement, member, self.columns, self.profiler)
            if effect.disagrees:
                departures = case.residual * output.sd
                found.disagreements[name, output.name] = _disagreement(swept, effect, who, member, departures)
            effect = self._with_segments(swept, effect, every[index], member)
            effects.append(with_ale(effect, swept) if relatives.close and name not in self.tied else effect)
            found.note_partners({self._pair(name, other): size for other, size in partners(case).items()})
        feature = Feature(
            name=column.name,
            page=page,
            kind=axis.kind,
            one_hot=axis.one_hot,
            grid=axis.grid,
            mass=column.share.tolist(),
            rare_levels=axis.rare_levels,
            more_levels=axis.more_levels,
            extrapolated=float(np.average(far @ column.mass, weights=column.weights)),
            dependent=[Dependence(name, round(strength, 3)) for name, strength in relatives.close.items()],
            effects=effects,
            apart=[*axis.apart] if column.present - len(axis.apart) > 1 else [],
            withheld=axis.secret.reason if axis.secret else None,
        )
        return replace(found, features=[feature], near_line=near_line)

    def _with_segments(self, swept: Swept, effect: Effect, every: Floats, member: Ints) -> Effect:
        segmentings, groups = self.segmentings, [*effect.subgroups]
        if effect.has_groups and effect.disagrees:
            for at, group in enumerate(groups):
                told = {*(one.feature for one in group.conditions), *(one.feature for one in group.traits)}
                more = [one.makeup(member == at) for one in segmentings if not told.issuperset(one.grouping.columns)]
                groups[at] = replace(group, traits=[*filter(None, more), *group.traits])
        segments = [
            part for one in segmentings for part in one.segments(swept.column, swept.output, every, effect.contrast)
        ]
        return replace(effect, subgroups=groups, segments=segments)

    def _pair(self, *names: str) -> tuple[str, str]:
        first, second = sorted(names, key=list(self.columns).index)
        return first, second


def _disagreement(swept: Swept, effect: Effect, who: Who, member: Ints, departures: Floats) -> Disagreement:
    column = swept.column
    nearest = column.nearest(column.values)
    return Disagreement(
        who=who,
        member=member,
        changes=swept.ice[:, effect.contrast[1]] - swept.ice[:, effect.contrast[0]],
        own=np.where(nearest < 0, 0, departures[np.arange(len(departures)), nearest]),
        by_group=group_means(departures, member, column.weights),
    )
