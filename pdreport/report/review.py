"""Sign-off: which of a config's approvals cover which findings."""

from dataclasses import replace

from pdreport.report.effects import Effect, Feature
from pdreport.report.likeness import departure
from pdreport.report.schema import Report
from pdreport.report.texts import SignOff, Texts


def settle_sign_offs(report: Report, texts: Texts) -> tuple[Texts, list[str]]:
    """The texts with each sign-off under the id of the finding that it is about, and the ids that are about none."""
    bare = {name: SignOff(note) for name, note in texts.reviewed.items() if name not in texts.sign_offs}
    given, placed = bare | texts.sign_offs, {}
    used: set[str] = set()
    for feature, effect in report.findings:
        tried = {
            name: _tried(one, report, feature, effect)
            for name, one in given.items()
            if _is_about(name, one, report, feature, effect)
        }
        used |= tried.keys()
        if tried:
            best = max(tried, key=lambda name: (tried[name].lapsed is None, tried[name].date))
            placed[str(effect.id)] = tried[best]
    reviewed = {name: one.note for name, one in placed.items() if one.lapsed is None}
    # A bare note that holds is stored as it was, and needs no more.
    kept = {name: one for name, one in placed.items() if one.claim or one.lapsed}
    return replace(texts, reviewed=reviewed, sign_offs=kept), [name for name in given if name not in used]


def _is_about(name: str, sign_off: SignOff, report: Report, feature: Feature, effect: Effect) -> bool:
    if (claim := sign_off.claim) is None:
        return name == effect.id
    return claim.feature == feature.name and (claim.output == effect.output or len(report.outputs) == 1)


def _tried(sign_off: SignOff, report: Report, feature: Feature, effect: Effect) -> SignOff:
    if sign_off.claim:
        other_class = report.model.gives_probability and sign_off.claim.output != effect.output
        return replace(
            sign_off,
            lapsed=departure(sign_off.claim, report, feature, effect) or ("other shape" if other_class else None),
        )
    # A bare note does not say what was read, so it counts only in the stored report that already holds it.
    holds = effect.id in report.texts.reviewed and effect.id not in report.texts.sign_offs
    return replace(sign_off, lapsed=None if holds else "bare")
