"""A report on one of two classes, as it would read for the other. Renaming the classes can swap which is reported."""

from dataclasses import replace

import numpy as np

from pdreport.report.conclusions import Overview
from pdreport.report.effects import Effect
from pdreport.report.same_finding import height
from pdreport.report.schema import Report
from pdreport.report.values import Estimate

_OF_BOTH_CLASSES = ("roc_auc", "log_loss", "brier_score", "accuracy")


def is_other_class(old: Report, new: Report) -> bool:
    """Where the names differ, real outcomes tell if both reports have them, and otherwise the curves do."""
    if old.model.task != "binary" or old.outputs[0].name == new.outputs[0].name:
        return False
    rates = [
        report.evaluation.overall[0].observed.value - 0.5
        for report in (old, new)
        if report.evaluation and report.evaluation.overall
    ]
    if len(rates) == 2 and min(map(abs, rates)) > 0.05:
        return rates[0] * rates[1] < 0
    agreement = 0.0
    for feature, effect in new.effects():
        if other := old.by_name.get(feature.name):
            there = np.array([height(other, other.effects[0].pd, value) for value in feature.grid])
            agreement += np.nansum((there - 0.5) * (np.array(effect.pd) - 0.5) * feature.mass)
    return agreement < 0


def mirrored(report: Report, name: str) -> Report:
    """All that a comparison reads of it. Its sentences stay as they were."""
    evaluation = report.evaluation and replace(
        report.evaluation, metrics=[metric for metric in report.evaluation.metrics if metric.key in _OF_BOTH_CLASSES]
    )
    return replace(
        report,
        outputs=[replace(report.outputs[0], name=name, mean=1 - report.outputs[0].mean)],
        features=[replace(feature, effects=[_mirrored(feature.effects[0], name)]) for feature in report.features],
        evaluation=evaluation,
        gaps=[],
        alarms=[],
        overview=Overview(),
        checks=[replace(check, output=name) for check in report.checks],
    )


def _mirrored(effect: Effect, name: str) -> Effect:
    def turned(change: Estimate) -> Estimate:
        return Estimate(-change.value, -change.high, -change.low)

    moves = effect.moves
    return replace(
        effect,
        output=name,
        pd=[1 - point for point in effect.pd],
        together=effect.together and [1 - point for point in effect.together],
        change=turned(effect.change),
        subgroups=[
            replace(one, curve=[1 - point for point in one.curve], change=turned(one.change))
            for one in effect.subgroups
        ],
        influences=[replace(one, higher=one.lower, lower=one.higher) for one in effect.influences],
        moves=replace(moves, rise=moves.fall, rise_by=moves.fall_by, fall=moves.rise, fall_by=moves.rise_by),
    )
