"""Sign-off: the claim that one approves, and how each stands in a report."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

from pdreport.report.conclusions import Mention
from pdreport.report.effects import Effect, Feature
from pdreport.report.schema import Report
from pdreport.report.texts import Claim, Reaction, SignOff, Texts
from pdreport.report.values import NUMBER_LINE, Lapse

_BY_RULE = 0.6
"""A rule that explains less is one of several that would do, and another seed may give another."""


def claim_of(report: Report, feature: Feature, effect: Effect) -> Claim:
    return Claim(
        feature=feature.name,
        output=effect.output,
        grid=feature.grid,
        mass=[round(share, 3) for share in feature.mass],
        ends=[feature.grid[at] for at in effect.contrast],
        groups=[
            Reaction(group.conditions, group.share, group.change.value, _brief(group.curve))
            for group in effect.subgroups
        ],
        by_rule=effect.explained >= _BY_RULE and not effect.diffuse,
        influences=effect.influences,
        rise=effect.moves.rise,
        size=effect.movement * report.output(effect.output).sd,
        withheld=[one.name for one in report.features if one.withheld],
    )


def _brief(curve: list[float]) -> list[float]:
    """Only its shape matters, and a config file has to hold it."""
    return [float(f"{point - curve[0]:.3g}") for point in curve]


def subject_of(report: Report, claim: Claim) -> Mention | None:
    """The effect that a claim is about. The one target of a regression may have been renamed."""
    outputs = [output.name for output in report.outputs]
    renamed = report.model.task == "regression" and len(outputs) + report.other_outputs == 1
    if claim.feature in report.by_name and (renamed or claim.output in outputs):
        return Mention(claim.feature, outputs[0] if renamed else claim.output)
    return None


def settle_sign_offs(report: Report, texts: Texts, tested: Mapping[str, Lapse | None]) -> tuple[Texts, list[str]]:
    """The texts with the standing of each sign-off, and the names of the bare notes that are about no finding.

    `texts.reviewed` has a config's bare notes. `tested` has the standings that a build has just measured, by digest.
    Any others are those that the report holds.
    """
    stored = report.texts.sign_offs
    standings = {one.digest: one.lapsed for one in stored.values()} | {**tested}
    findings = {str(effect.id): Mention(feature.name, effect.output) for feature, effect in report.findings}
    bare, settled = texts.reviewed, {}
    for name in (name for name in bare if name in findings):
        # It does not say what was read, so it counts only in a report that was stored with it.
        held = stored[name] if name in stored and not stored[name].by else SignOff("", lapsed="bare")
        settled[name] = replace(held, note=bare[name], about=findings[name])
    for name, one in texts.sign_offs.items():
        settled[name] = _placed(report, one, one.claim, standings) if one.claim else one
    return with_sign_offs(report, texts, settled), [name for name in bare if name not in findings]


def with_sign_offs(report: Report, texts: Texts, sign_offs: dict[str, SignOff]) -> Texts:
    """With these, and with the findings that they cover as reviewed."""
    notes = {
        str(effect.id): [
            one.note
            for one in sign_offs.values()
            if one.about == Mention(feature.name, effect.output) and not one.lapsed
        ]
        for feature, effect in report.findings
    }
    return replace(texts, sign_offs=sign_offs, reviewed={name: "\n\n".join(own) for name, own in notes.items() if own})


def _placed(report: Report, sign_off: SignOff, claim: Claim, standings: Mapping[str, Lapse | None]) -> SignOff:
    about = subject_of(report, claim)
    own = about and claim_of(report, *report.mentioned([about])[0]).digest == claim.digest
    return replace(
        sign_off,
        approved=sign_off.approved if about and _is_public(report, claim) else [],
        claim=None,
        lapsed=None if own else standings.get(claim.digest, "untested"),
        about=about,
        digest=claim.digest,
    )


def _is_public(report: Report, claim: Claim) -> bool:
    """Whether the report itself shows every column and level that a claim names."""
    named: list[tuple[str, Any]] = [(claim.feature, claim.grid)]
    named += [(one.feature, one.value) for group in claim.groups for one in group.conditions]
    named += [(one.feature, place) for one in claim.influences for place in (one.higher, one.lower)]
    for name, values in named:
        feature = report.by_name.get(name)
        if feature is None or (feature.withheld and name not in (claim.withheld or ())):
            return False
        if feature.kind not in NUMBER_LINE and isinstance(values, list) and not {*values} <= {*feature.grid}:
            return False
    return True


def merged_texts(stored: Texts, written: Texts) -> Texts:
    """A report's own config replaces its texts. Any other adds to them, so that nothing that people wrote is lost."""
    written = replace(written, title=written.title or stored.title)
    if written.source == stored.source or stored == Texts(stored.title):
        return written
    sign_offs = dict(written.sign_offs)
    again = {(one.by, one.claim.digest) for one in sign_offs.values() if one.claim}
    for name, one in stored.sign_offs.items():
        if (one.by, one.digest) not in again and (one.by or name not in written.reviewed):
            sign_offs[free_name(name, {*sign_offs, *written.reviewed})] = one
    card, labels = stored.card | written.card, stored.labels | written.labels
    approvals = [*{(one.by, one.model): one for one in stored.approvals + written.approvals}.values()]
    return Texts(written.title, card, labels, written.reviewed, sign_offs, approvals=approvals)


def free_name(name: str, taken: Collection[str]) -> str:
    """For a further sign-off of the same finding."""
    return next(one for one in (name, *(f"{name}-{at + 2}" for at in range(len(taken)))) if one not in taken)
