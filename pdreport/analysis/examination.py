"""From each feature's curves to its verdicts and groups."""

from dataclasses import dataclass, field, replace
from functools import cache

import numpy as np

from pdreport.analysis.study import Study
from pdreport.analysis.sweeps import CurveStore, Sweeps, measured
from pdreport.arrays import Floats, Ints
from pdreport.findings.accounts import Who
from pdreport.findings.boxes import membership
from pdreport.findings.columns import Column
from pdreport.findings.effects import Swept, summarise, with_ale
from pdreport.findings.identity import identified, slug
from pdreport.findings.interactions import partners
from pdreport.findings.spread import moved_alike, without_interaction
from pdreport.findings.statistics import group_means
from pdreport.findings.support import far_from_data
from pdreport.findings.themes import find_themes
from pdreport.findings.thresholds import small_move
from pdreport.findings.verdicts import Case, judge
from pdreport.models.threads import process_limit
from pdreport.progress import Progress
from pdreport.report.effects import Dependence, Effect, Feature, Theme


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
    themes: list[Theme] = field(default_factory=list)


def examine(study: Study, sweeps: Sweeps, store: CurveStore, progress: Progress) -> Examination:
    names = [name for name in study.columns if name in study.judged and name in sweeps.spreads]
    advance = progress.stage("Looking for groups", len(names))
    found = Examination()
    examiner = _Examiner(study, sweeps, found)
    position = {name: index for index, name in enumerate(study.problem.X.columns)}
    # More threads gain nothing on matrices so small, and their rounding would settle ties by the number of cores.
    with process_limit(1):
        for name in names:
            column = study.columns[name]
            page = "-".join(filter(None, [f"features/{position[column.axis.columns[0]]:03d}", slug(name)]))
            examiner.add(column, store.pop(name), f"{page}.html")
            advance(1)
    judged = {feature.name: feature for feature in found.features}
    main = {key: each.who.main for key, each in found.disagreements.items()}
    several = len(study.problem.predictor.outputs) > 1
    features = [identified(feature, judged, main, several) for name, feature in judged.items() if name in study.shown]
    changes = {key: each.changes for key, each in found.disagreements.items()}
    return replace(found, features=features, themes=find_themes(features, changes, study.columns))


@dataclass(frozen=True)
class _Examiner:
    study: Study
    sweeps: Sweeps
    found: Examination

    def add(self, column: Column, every: Floats, page: str) -> None:
        """`every` has the curves of all swept rows."""
        ice = every[:, : len(column.values)]
        study, axis, relatives = self.study, column.axis, self.study.relatives[column.name]
        far = far_from_data(column, [study.columns[name] for name in relatives.strengths], relatives.expected)
        parallel = without_interaction(ice, study.link, column.mass, column.weights)
        same_odds = cache(lambda: parallel is not None and moved_alike(ice, parallel, study.link, column.weights))
        effects = []
        for slot, (curves, residual, spread) in enumerate(measured(study, column.mass, column.weights, ice, parallel)):
            index = study.problem.reported[slot]
            swept = Swept(column, study.outputs[index], ice[index], far)
            others = [
                (study.columns[name], each[slot]) for name, each in self.sweeps.spreads.items() if name != axis.name
            ]
            small = small_move(swept.output.sd, study.gives_probability) / swept.output.sd
            case = Case(column, curves, residual, far, spread, others, list(relatives.close), small, same_odds)
            judgement = judge(case)
            effect = summarise(swept, spread, judgement, study.columns, study.profiler)
            if effect.disagrees:
                self._note_disagreement(swept, effect, judgement.who, residual * swept.output.sd)
            effect = self._with_segments(swept, effect, every[index])
            effects.append(with_ale(effect, swept) if relatives.close else effect)
            self._note_partners(case)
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
            withheld=axis.secret.reason if axis.secret else None,
        )
        self.found.features.append(feature)

    def _with_segments(self, swept: Swept, effect: Effect, every: Floats) -> Effect:
        segmentings, groups = self.study.segmentings, [*effect.subgroups]
        if effect.has_groups and (found := self.found.disagreements.get((swept.column.name, effect.output))):
            for at, group in enumerate(groups):
                told = {*(one.feature for one in group.conditions), *(one.feature for one in group.traits)}
                more = [
                    one.makeup(found.member == at) for one in segmentings if not told.issuperset(one.grouping.columns)
                ]
                groups[at] = replace(group, traits=[*filter(None, more), *group.traits])
        segments = [
            part for one in segmentings for part in one.segments(swept.column, swept.output, every, effect.contrast)
        ]
        return replace(effect, subgroups=groups, segments=segments)

    def _note_disagreement(self, swept: Swept, effect: Effect, who: Who, departures: Floats) -> None:
        column, rows = swept.column, len(departures)
        member = membership(
            who.boxes, {name: self.study.columns[name].values for box in who.boxes for name in box}, rows
        )
        nearest = column.nearest(column.values)
        self.found.disagreements[column.name, effect.output] = Disagreement(
            who=who,
            member=member,
            changes=swept.ice[:, effect.contrast[1]] - swept.ice[:, effect.contrast[0]],
            own=np.where(nearest < 0, 0, departures[np.arange(rows), nearest]),
            by_group=group_means(departures, member, column.weights),
        )

    def _note_partners(self, case: Case) -> None:
        for other, size in partners(case).items():
            first, second = sorted([case.column.name, other], key=list(self.study.columns).index)
            self.found.partners[first, second] = max(size, self.found.partners.get((first, second), 0))
