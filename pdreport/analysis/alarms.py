"""All that the overview warns of. A sound model on a fitting table has no alarm."""

from collections.abc import Iterator
from dataclasses import replace
from typing import cast

import numpy as np

from pdreport.analysis.readings import error_in, worth_in
from pdreport.findings.statistics import among_many
from pdreport.findings.thresholds import MATERIAL, MOST, MOST_NAMED, MOST_TOLD
from pdreport.report.conclusions import Alarm, AlarmKind
from pdreport.report.measures import Evaluation
from pdreport.report.schema import Report
from pdreport.report.values import Band


def with_alarms(report: Report) -> Report:
    """One of them depends on the config, so they are found again whenever the texts change."""
    return replace(report, alarms=[*_find_alarms(report)])


def _find_alarms(report: Report) -> Iterator[Alarm]:
    """The gravest first. The report's overview is already concluded."""
    evaluation = report.evaluation
    if report.data.mismatch:
        yield Alarm("mismatch")
    elif evaluation and evaluation.worse_than_constant:
        yield Alarm("worse-than-constant")
    yield from (Alarm("caution", at=at) for at in range(len(report.data.cautions)))
    if report.unexamined:
        yield Alarm("unexamined", report.unexamined)
    for kind, result in (("expectation", "broken"), ("unchecked", "unchecked")):
        for at, check in enumerate(report.checks):
            if check.result == result:
                yield Alarm(cast(AlarmKind, kind), [check.expectation.feature], check.output, at)
    if report.question and report.question.suffices:
        yield Alarm("leak", report.question.features)
    if report.overview.combinations == "contradict":
        yield Alarm("noise", _not_borne_out(report))
    if evaluation:
        yield from _of_chances(evaluation)
        yield from _of_errors(report, evaluation)


def _not_borne_out(report: Report) -> list[str]:
    """The features on which rows differ most with no support from outcomes."""
    confirmed = {feature.name for feature, effect in report.effects() if effect.outcomes == "confirm"}
    found = [(f, e) for f, e in report.findings if f.name not in confirmed and not e.reading.linked]
    found.sort(key=lambda pair: (pair[1].outcomes != "contradict", -pair[1].disagreement))
    return [*dict.fromkeys(feature.name for feature, _ in found)][:MOST_TOLD]


def _of_chances(evaluation: Evaluation) -> Iterator[Alarm]:
    curves = evaluation.calibration
    slopes = [
        (among_many(curve.slope, MOST_TOLD * len(curves)), curve)
        for curve in curves
        if curve.slope and curve.predicted[1:]
    ]
    sure = [(slope.value, curve) for slope, curve in slopes if slope.high < 1 and slope.value < MOST]
    if sure:
        curve = min(sure, key=lambda one: one[0])[1]
        # It is told by the band in which the model overshoots most, away from its own mean.
        predicted, observed = np.array(curve.predicted), [one.value for one in curve.observed]
        over = np.sign(predicted - predicted.mean()) * (predicted - observed)
        yield Alarm("too-sure", output=curve.output, at=int(over.argmax()))
    excess = evaluation.log_loss_excess
    # Once the model is shown to be too sure, this only says how much that costs on these rows.
    if excess and (excess.value if sure else excess.low) > 0 and not evaluation.worse_than_constant:
        yield Alarm("log-loss")


def _of_errors(report: Report, evaluation: Evaluation) -> Iterator[Alarm]:
    def size(band: Band) -> float:
        """Its part of the root mean square error over all rows."""
        return float(abs(band.error.value) * (band.rows / evaluation.rows) ** 0.5 / report.output(band.output).sd)

    levels = [
        (size(band), at)
        for at, band in enumerate(evaluation.overall)
        if error_in(report, band) == "shown" and abs(band.error.value) >= worth_in(report, band.output)
    ]
    for _, at in sorted(levels, reverse=True)[:MOST_NAMED]:
        yield Alarm("level", output=evaluation.overall[at].output, at=at)
    for at, band in enumerate(evaluation.weak_spots[:2]):
        if size(band) >= MATERIAL:
            yield Alarm("weak-spot", [*dict.fromkeys(one.feature for one in band.conditions)], band.output, at)
