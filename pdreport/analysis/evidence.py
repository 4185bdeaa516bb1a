"""Holding each disagreement, and all of them together, against real outcomes."""

from dataclasses import replace

import numpy as np

from pdreport.analysis.examination import Disagreement, Examination
from pdreport.analysis.labels import Labels
from pdreport.analysis.study import Study
from pdreport.arrays import Ints
from pdreport.findings.additivity import Summed
from pdreport.findings.outcomes import beyond_terms, error_without, seen_in_labels
from pdreport.findings.remainders import fit_to_publish
from pdreport.findings.statistics import difference, estimate, proportion
from pdreport.findings.thresholds import CORNER_SPLITTERS, LEAST_ROWS
from pdreport.report.effects import Additivity, Effect, Feature
from pdreport.report.values import Estimate, Outcomes
from pdreport.threads import over_columns

_MOST_ROWS = 50_000
"""Beyond these, a test would only confirm effects too small to be findings."""
_UNTESTED: tuple[None, Outcomes] = None, "unclear"


def with_outcomes(study: Study, labels: Labels, features: list[Feature], found: Examination) -> list[Feature]:
    def tested(name: str, effect: Effect) -> Effect:
        if not effect.disagrees:
            return effect
        disagreement, member = found.disagreements[name, effect.output], None
        if effect.is_finding and effect.has_groups and not effect.diffuse:
            member = study.place(disagreement.who.boxes)[labels.rows]
            named = {one.feature for group in effect.subgroups for one in group.conditions}
            shown = fit_to_publish(member, len(effect.subgroups), labels.grouped_by(named))
            metrics = [
                labels.scored.where(np.flatnonzero(member == at)).metrics() if fit else []
                for at, fit in enumerate(shown)
            ]
            groups = [replace(group, metrics=metrics[at]) for at, group in enumerate(effect.subgroups)]
            effect = _with_real_changes(study, labels, name, replace(effect, subgroups=groups), member)
        # What happens only far from real rows is beyond what their outcomes can show.
        evidence, outcomes = (
            _UNTESTED if effect.only_extrapolated else _evidence(study, labels, name, effect, disagreement, member)
        )
        return replace(effect, evidence=evidence, outcomes=outcomes if study.options.held_out else None)

    def with_tests(feature: Feature) -> Feature:
        return replace(feature, effects=[tested(feature.name, effect) for effect in feature.effects])

    return over_columns(with_tests, features, len(labels.rows), study.options.cores)


def _with_real_changes(study: Study, labels: Labels, name: str, effect: Effect, member: Ints) -> Effect:
    """In each group, how the rows near one end of the contrast differ from those near the other."""
    column, scored, groups = study.columns[name], labels.scored, [*effect.subgroups]
    nearest, (start, end) = column.nearest(study.encoded(name)[labels.rows]), effect.contrast
    reach = abs(end - start) // 3 if column.axis.on_line and column.present not in effect.contrast else 0
    ends = [
        np.flatnonzero(
            (np.abs(nearest - at) <= reach) & (nearest >= 0) & ((nearest == column.present) == (at == column.present))
        )
        for at in (end, start)
    ]
    output, weights = scored.outputs.index(effect.output), scored.weights * scored.sizes
    real, own = (each[:, output] / scored.sizes for each in (scored.truth, scored.predicted))
    mean = proportion if study.gives_probability else estimate
    for at, group in enumerate(groups if scored.predicts_mean else ()):
        sides = [rows.compress(member[rows] == at) for rows in ends]
        if min(map(len, sides)) >= 2 * LEAST_ROWS:
            (first, second), (high, low) = ([mean(each[rows], weights[rows]) for rows in sides] for each in (real, own))
            groups[at] = replace(group, observed=difference(first, second), predicted=high.value - low.value)
    return replace(effect, subgroups=groups)


def _evidence(
    study: Study, labels: Labels, name: str, effect: Effect, disagreement: Disagreement, member: Ints | None
) -> tuple[Estimate | None, Outcomes]:
    """A rule can place any labelled row. Without one, only the analysed rows have departures to take out."""
    column = study.columns[name]
    others = [*list(study.relatives[name].strengths)[:CORNER_SPLITTERS], *effect.drivers]
    related = [study.columns[other] for other in dict.fromkeys([name, *others])]
    if member is None:
        known, rows = _analysed(study, labels)
        part, terms = disagreement.own[known], [other.terms[other.codes[known]] for other in related]
    else:
        rows = np.arange(min(len(member), _MOST_ROWS))
        X = study.problem.X.take(np.flatnonzero(labels.rows)[rows])
        nearest = column.nearest(column.axis.encode(X))
        part = np.where(nearest < 0, 0, disagreement.by_group[member[rows], nearest])
        terms = [other.terms[other.bins(other.axis.encode(X))] for other in related]
        terms.append(np.eye(len(disagreement.by_group))[member[rows], 1:])
    if not len(rows):
        return _UNTESTED
    scored = labels.scored.where(rows)
    output, exposure = scored.outputs.index(effect.output), labels.scored.sizes[rows]
    weights = scored.weights * exposure
    part, truth = (beyond_terms(each, terms, weights) for each in (part, scored.truth[:, output] / exposure))
    evidence, outcomes = error_without(part * exposure, scored, output)
    return evidence, "unclear" if outcomes == "confirm" and not seen_in_labels(part, truth, weights) else outcomes


def additivity(study: Study, labels: Labels | None, summed: Summed) -> list[Additivity]:
    found = []
    for index in study.problem.reported:
        whole = Additivity(study.outputs[index].name, float(summed.shares[index].clip(0, 1)), summed.on_link)
        if labels:
            known, rows = _analysed(study, labels)
            rest = (study.predicted[:, index] - summed.predicted[index])[known] * labels.scored.sizes[rows]
            # One output can lead to an alarm, so the test allows for how many there are.
            evidence, outcomes = error_without(rest, labels.scored.where(rows), index, len(study.problem.reported))
            whole = replace(whole, evidence=evidence, outcomes=outcomes if study.options.held_out else None)
        found.append(whole)
    return found


def _analysed(study: Study, labels: Labels) -> tuple[Ints, Ints]:
    """The rows that are both analysed and labelled, as positions among each."""
    known = np.flatnonzero(labels.rows[study.rows])
    return known, labels.places[study.rows[known]]
