"""A report without what another withholds, so that the two can be shown side by side."""

from dataclasses import replace

from pdreport.errors import InputError
from pdreport.report.effects import Effect, Skipped
from pdreport.report.schema import Report
from pdreport.report.values import Condition

_WITHHELD = "Its sentence is left out, since it names values that the other report withholds."


def as_private_as(report: Report, other: Report) -> Report:
    """All that a comparison reads of it."""
    if report.data.classes_withheld != other.data.classes_withheld:
        raise InputError("Only one of the reports withholds the target's classes. Build both with the same --withhold.")
    if not (names := _withheld(other) - _withheld(report)):
        return report
    return replace(
        report,
        features=[
            replace(one, effects=[_without(effect, names) for effect in one.effects])
            for one in report.features
            if one.name not in names
        ],
        skipped=[
            *report.skipped,
            *(Skipped(name, "Only one report withholds it.", True) for name in sorted(names & {*report.by_name})),
        ],
        checks=[
            one
            for one in report.checks
            if names.isdisjoint([one.expectation.feature, *one.expectation.feature.split(":")])
        ],
        gaps=[gap for gap in report.gaps if names.isdisjoint(gap.columns)],
        texts=replace(
            report.texts, sign_offs={k: replace(one, approved=[]) for k, one in report.texts.sign_offs.items()}
        ),
    )


def _withheld(report: Report) -> set[str]:
    columns = {name.casefold(): name for name in (*report.by_name, *(n for gap in report.gaps for n in gap.columns))}
    asked = [str(name) for name in report.options.get("withhold", ())]
    return {
        *(one.name for one in report.features if one.withheld),
        *(columns.get(one.casefold(), one) for one in asked),
    }


def _without(effect: Effect, names: set[str]) -> Effect:
    named = {*effect.drivers, *(one.feature for group in effect.subgroups for one in group.conditions)}
    if names.isdisjoint(named):
        return effect

    def blanked(condition: Condition) -> Condition:
        return Condition(condition.feature, "in", ["withheld"], False) if condition.feature in names else condition

    groups = [replace(group, conditions=[*map(blanked, group.conditions)]) for group in effect.subgroups]
    return replace(effect, sentence=_WITHHELD, subgroups=groups)
