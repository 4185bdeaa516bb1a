"""The few things that the overview opens with, and how its other features are folded away."""

from dataclasses import dataclass, field
from typing import Literal

from pdreport.numerals import capital, listing
from pdreport.report.effects import Effect, Feature, Sides, Theme
from pdreport.report.schema import Report
from pdreport.site.words.accuracy import faults
from pdreport.site.words.rules import rule_text
from pdreport.site.words.sentences import action, headline, thin_ends
from pdreport.site.words.trust import noisy_features
from pdreport.site.words.voice import Voice

MOST_LEADS = 5
_MAIN_FEATURES, _MOST_DIFFERENCES = 3, 2
_WORTH_LEADING = 0.2
"""A finding leads only if what it tells, near real rows, is this share of the disagreement."""
_BESIDE_FIRST = 0.25
"""A main feature moves rows by at least this share of what the first does."""


@dataclass(frozen=True)
class Lead:
    kind: Literal["finding", "theme", "more hidden", "expectations", "main", "noise", "errors", "gaps"]
    found: list[tuple[Feature, Effect]] = field(default_factory=list)
    """The effects that it tells of."""
    theme: Theme | None = None


def choose_leads(voice: Voice) -> list[Lead]:
    report = voice.report
    noisy = {feature.name for feature in noisy_features(report)}
    fixed = [
        *([Lead("expectations")] if not all(check.holds for check in report.checks) else []),
        *([Lead("main", main)] if (main := main_features(report)) else []),
        *([Lead("gaps")] if report.gaps else []),
        *([Lead("errors")] if faults(voice) else []),
        *([Lead("noise")] if noisy else []),
    ]
    hidden = _told_together(report, _hidden(report, accidents=False))
    room = max(MOST_LEADS - len(fixed), 2)
    if len(hidden) > room:
        hidden[room - 1 :] = [Lead("more hidden", [pair for lead in hidden[room - 1 :] for pair in lead.found])]
    sound = [
        (feature, effect)
        for feature, effect in report.findings
        if feature.lead.verdict == effect.verdict == "heterogeneous"
        and _told(effect) * (1 - feature.extrapolated) >= _WORTH_LEADING
        and not (effect.stands_in_for or effect.is_accident or feature.name in noisy or thin_ends(effect))
    ]
    sound.sort(key=lambda pair: (pair[1].outcomes == "contradict", -_clarity(*pair)))
    told = {(driver, f.name) for lead in hidden for f, e in lead.found for driver in e.drivers}
    others = []
    for lead in _told_together(report, sound):
        # An interaction works both ways, and need be told only once.
        pairs = {(feature.name, driver) for feature, effect in lead.found for driver in effect.drivers[:1]}
        if not pairs or not pairs <= told:
            others.append(lead)
            told |= {(driver, name) for name, driver in pairs}
    return [*hidden, *fixed, *others[:_MOST_DIFFERENCES]][:MOST_LEADS]


def _clarity(feature: Feature, effect: Effect) -> float:
    """The size of what can be told of a finding, and lies near real rows."""
    return effect.disagreement * _told(effect) * (1 - feature.extrapolated)


def _told(effect: Effect) -> float:
    return sum(one.share for one in effect.influences) if effect.diffuse else effect.explained


def _hidden(report: Report, *, accidents: bool) -> list[tuple[Feature, Effect]]:
    return [pair for pair in report.findings if pair[1].verdict == "hidden" and pair[1].is_accident == accidents]


def hidden_accidents(report: Report) -> list[Feature]:
    return list({feature.name: feature for feature, _ in _hidden(report, accidents=True)}.values())


def _told_together(report: Report, found: list[tuple[Feature, Effect]]) -> list[Lead]:
    """One lead for each theme among these findings and each other feature, in their order."""
    open_ = {(feature.name, effect.output): (feature, effect) for feature, effect in found}
    leads: list[Lead] = []
    for feature, effect in found:
        if (feature.name, effect.output) not in open_:
            continue
        lead = Lead("finding", [(feature, effect)])
        for theme in report.themes:
            members = [open_[key] for one in theme.members if (key := (one.feature, theme.output)) in open_]
            if len(members) > 1 and any(other is effect for _, other in members):
                lead = Lead("theme", members, theme)
        leads.append(lead)
        names = {one.name for one, _ in lead.found}
        open_ = {key: pair for key, pair in open_.items() if key[0] not in names}
    return leads


def main_features(report: Report, output: str | None = None) -> list[tuple[Feature, Effect]]:
    """Those that move the average most, in one output or each in its strongest. A hidden one has its own lead."""
    strongest = [
        (feature, report.effect(feature.name, output) if output else max(feature.effects, key=lambda e: e.average))
        for feature in report.features
    ]
    strongest = [pair for pair in strongest if not (fits := pair[1].fits) or 2 * fits.average_holds >= fits.of]
    ranked = sorted(
        (pair for pair in strongest if pair[1].verdict not in ("inactive", "hidden")), key=lambda p: -p[1].average
    )
    return [pair for pair in ranked[:_MAIN_FEATURES] if pair[1].average >= _BESIDE_FIRST * ranked[0][1].average]


def opening(voice: Voice) -> str:
    """The overview's headline."""
    main = main_features(voice.report)
    if not main or _hidden(voice.report, accidents=False):
        return headline(voice.report)
    return f"Predictions depend most on {listing([voice.name(feature.name) for feature, _ in main])}."


def theme_text(voice: Voice, theme: Theme, found: list[tuple[Feature, Effect]]) -> str:
    names, each = listing([voice.name(feature.name) for feature, _ in found], most=6), "all" if found[2:] else "both"
    where = f"{rule_text(voice, theme.conditions)} ({voice.share(theme.share)})"
    if theme.hidden:
        return f"The effects of {names} {each} turn round where {where}."
    far = all(abs(one.inside) >= 2 * abs(one.outside) for one in _sides(theme, found))
    return f"{names} {each} matter {'far ' * far}more where {where}."


def sides_text(voice: Voice, theme: Theme, feature: Feature, effect: Effect) -> str:
    (one,) = _sides(theme, [(feature, effect)])
    inside, outside = (voice.change(effect.output, change) for change in (one.inside, one.outside))
    return f"{capital(action(voice, feature, effect))} gives {inside} there, and {outside} elsewhere."


def _sides(theme: Theme, found: list[tuple[Feature, Effect]]) -> list[Sides]:
    return [one for one in theme.members if any(feature.name == one.feature for feature, _ in found)]


def minor_features(report: Report) -> list[Feature]:
    return [
        feature
        for feature in report.ranked
        if all(effect.verdict == "inactive" for effect in feature.effects) and not feature.lead.is_finding
    ]


def minor_text(voice: Voice) -> str:
    return listing([voice.name(feature.name) for feature in minor_features(voice.report)], most=20)


def listed_features(report: Report) -> list[Feature]:
    minor = {feature.name for feature in minor_features(report)}
    return [feature for feature in report.ranked if feature.name not in minor]
