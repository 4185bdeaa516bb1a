"""From each feature's curves to its verdicts, groups and checks."""

from dataclasses import dataclass, field, replace

import numpy as np

from pdreport.analysis.study import Study
from pdreport.analysis.sweeps import CurveStore, Sweeps, measured
from pdreport.arrays import Floats, Ints
from pdreport.findings.boxes import Box
from pdreport.findings.columns import Column
from pdreport.findings.effects import Swept, slug, summarise, with_ale, with_ids
from pdreport.findings.expectations import breaches, check_expectation
from pdreport.findings.interactions import partners
from pdreport.findings.support import Relatives, far_from_data, find_relatives
from pdreport.findings.thresholds import BREAKER_SPLITTERS, STRONG
from pdreport.findings.traits import Profiler
from pdreport.findings.verdicts import Case, judge, mark_stand_ins, offer_splitters
from pdreport.progress import Progress
from pdreport.report.schema import Check, Dependence, Feature


@dataclass(frozen=True)
class Examination:
    features: list[Feature] = field(default_factory=list)
    checks: list[Check] = field(default_factory=list)
    breaches: list[tuple[Ints, Floats]] = field(default_factory=list)
    """For each check, the table's rows that break it, and by how much."""
    boxes: dict[tuple[str, str], list[Box]] = field(default_factory=dict)
    """The subgroups of each feature and output, in a form that can place any row."""
    partners: dict[tuple[str, str], float] = field(default_factory=dict)
    """Each pair's interaction, as estimated from the ICE curves."""


def examine(study: Study, sweeps: Sweeps, store: CurveStore, progress: Progress) -> Examination:
    names = [name for name in study.columns if name in study.shown and name in sweeps.spreads]
    advance = progress.stage("Looking for groups", len(names))
    examiner = _Examiner(study, sweeps, Profiler(list(study.columns.values())), Examination())
    relatives = find_relatives(list(study.columns.values()), set(names))
    position = {name: index for index, name in enumerate(study.problem.X.columns)}
    for name in names:
        column = study.columns[name]
        page = "-".join(filter(None, [f"features/{position[column.axis.columns[0]]:03d}", slug(name)]))
        examiner.add(column, store.pop(name), relatives[name], f"{page}.html")
        advance(1)
    features = {feature.name: feature for feature in examiner.found.features}
    several = len(study.problem.predictor.outputs) > 1
    marked = [with_ids(mark_stand_ins(feature, features), several) for feature in features.values()]
    return replace(examiner.found, features=marked)


@dataclass(frozen=True)
class _Examiner:
    study: Study
    sweeps: Sweeps
    profiler: Profiler
    found: Examination

    def add(self, column: Column, stored: list[Floats], relatives: Relatives, page: str) -> None:
        study, axis, ice = self.study, column.axis, stored[0]
        predictor = study.problem.predictor
        far = far_from_data(column, [study.columns[name] for name in relatives.strengths], relatives.expected)
        dependent = [Dependence(name, round(s, 3)) for name, s in relatives.strengths.items() if s >= STRONG]
        effects = []
        for slot, (curves, residual, spread) in enumerate(measured(study, column, *stored)):
            index = study.problem.reported[slot]
            swept = Swept(column, study.outputs[index], ice[index], far)
            spreads = {name: each[slot] for name, each in self.sweeps.spreads.items()}
            splitters = [study.columns[name] for name in offer_splitters(column.name, spreads)]
            largest = max(each.movement for each in spreads.values())
            close, bounded = [other.feature for other in dependent], predictor.link.name != "identity"
            case = Case(column, curves, residual, far, spread, splitters, close, bounded, largest)
            judgement = judge(case)
            effect = summarise(swept, spread, judgement, study.columns, self.profiler)
            if effect.is_finding:
                self.found.boxes[column.name, effect.output] = judgement.boxes
            effects.append(with_ale(effect, swept) if dependent else effect)
            self._note_partners(case)
            self._check(swept, {name: each.movement for name, each in spreads.items()})
        feature = Feature(
            name=column.name,
            page=page,
            kind=axis.kind,
            one_hot=len(axis.columns) > 1,
            grid=axis.grid,
            mass=column.share.tolist(),
            rare_levels=axis.rare_levels,
            more_levels=axis.more_levels,
            extrapolated=float(np.average(far @ column.mass, weights=column.weights)),
            dependent=dependent,
            effects=effects,
        )
        self.found.features.append(feature)

    def _note_partners(self, case: Case) -> None:
        for other, size in partners(case).items():
            first, second = sorted([case.column.name, other], key=list(self.study.columns).index)
            self.found.partners[first, second] = max(size, self.found.partners.get((first, second), 0))

    def _check(self, swept: Swept, movements: dict[str, float]) -> None:
        for expectation in self.study.expectations:
            if expectation.feature == swept.column.name and expectation.output in (None, swept.output.name):
                others = sorted(movements.keys() - {expectation.feature}, key=lambda name: (-movements[name], name))
                splitters = [self.study.columns[name] for name in others[:BREAKER_SPLITTERS]]
                worst = breaches(expectation, swept)
                self.found.checks.append(check_expectation(expectation, swept, worst, splitters, self.profiler))
                self.found.breaches.append((self.study.rows[worst > 0], worst[worst > 0]))
