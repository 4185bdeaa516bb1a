"""What was signed off, and why that may no longer hold."""

from pdreport.numerals import listing
from pdreport.report.effects import Effect, Feature
from pdreport.report.schema import Report
from pdreport.report.texts import SignOff
from pdreport.site.words.rules import rule_text
from pdreport.site.words.sentences import action
from pdreport.site.words.voice import Voice

DIFFERENCES = {
    "reversed": "rows now move the other way",
    "larger": "the effect is now much larger",
    "smaller": "the effect is now much smaller",
    "other rows": "it now holds for other rows",
    "other shape": "the effect now has another form",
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


def signed_by(sign_off: SignOff | None) -> str:
    """Such as " by Kim on 2027-01-02"."""
    return f" by {sign_off.by} on {sign_off.date}" if sign_off and sign_off.by else ""


def unexamined_text(report: Report) -> str:
    names = listing(report.unexamined, most=8)
    return f"{names} can move predictions and {'were' if report.unexamined[1:] else 'was'} not analysed" * bool(names)
