"""What was signed off, and why that may no longer hold."""

from collections.abc import Collection

from pdreport.errors import counted
from pdreport.numerals import listing
from pdreport.report.effects import Effect, Feature, Found
from pdreport.report.schema import Report
from pdreport.report.texts import SignOff
from pdreport.site.words.expectations import result_text
from pdreport.site.words.rules import rule_text
from pdreport.site.words.sentences import action
from pdreport.site.words.voice import Voice

DIFFERENCES = {
    "reversed": "rows now move the other way",
    "larger": "the effect is now much larger",
    "smaller": "the effect is now much smaller",
    "other rows": "it now holds for other rows",
    "other shape": "the effect now has another form",
    "driver": "a feature that set rows' reactions now does so the other way, or not at all",
    "gone": "it names a column, a value or a class that is gone, so it cannot be tested",
    "untested": "it has not been tested on this model",
    "bare": "it is a bare note, which does not say what was approved",
}


def as_read(voice: Voice, feature: Feature, effect: Effect) -> list[str]:
    """A finding's sentence, and then each group's change."""
    act = action(voice, feature, effect)
    return [
        effect.sentence,
        *(
            f"Where {rule_text(voice, group.conditions, whole=True)} ({voice.share(group.share)}), {act} gives "
            f"{voice.change(effect.output, group.change.value)}."
            for group in effect.subgroups
            if effect.has_groups
        ),
    ]


def signed_by(sign_off: SignOff) -> str:
    """Such as "by Model risk on 2027-01-02"."""
    return f"by {sign_off.by} on {sign_off.date}" if sign_off.by else "earlier"


def orphans(report: Report) -> list[tuple[str, SignOff]]:
    """The sign-offs of effects that the report does not have."""
    return [(name, one) for name, one in report.texts.sign_offs.items() if one.about is None]


def signable(report: Report) -> list[Found]:
    """The effects that have a sign-off, or await one."""
    return [(f, e) for f, e in report.effects() if e.verdict == "hidden" or report.sign_offs(f, e)]


def unexamined_text(report: Report) -> str:
    names = listing(report.unexamined, most=8)
    return f"{names} can move predictions and {'were' if report.unexamined[1:] else 'was'} not analysed" * bool(names)


def unseen_reasons(report: Report) -> list[str]:
    """Why a hidden effect could have been missed, and what would let it be seen."""
    advice = {one.name: one.reason for one in report.skipped}
    reasons = [f"{unexamined_text(report)} ({advice[name].rstrip('.')})" for name in report.unexamined[:1]]
    return reasons + ["--class leaves some outputs unchecked, so remove it"] * bool(report.other_outputs)


def gate_reasons(report: Report, gates: Collection[str]) -> list[str]:
    """Why those gates trip, if they do."""
    reasons, voice = [], Voice(report)
    if "hidden" in gates:
        ids = listing([str(effect.id) for _, effect in report.unreviewed])
        reasons += [f"{ids} not reviewed (see `pdreport review --help`)"] * bool(ids) + unseen_reasons(report)
    if "expectations" in gates:
        broken = sum(check.result == "broken" for check in report.checks)
        reasons += [counted(broken, "broken expectation")] * bool(broken)
        reasons += [
            f"the rule for {voice.name(check.expectation.feature)} could not be checked: {result_text(voice, check)}"
            for check in report.checks
            if check.result == "unchecked"
        ]
    return [*dict.fromkeys(reasons)]
