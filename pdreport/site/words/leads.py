"""What the overview opens with, and how its other features are folded away."""

from pdreport.numerals import listing
from pdreport.report.effects import Feature, Found
from pdreport.report.schema import Report
from pdreport.site.words.sentences import headline
from pdreport.site.words.voice import Voice

_MOST_HIDDEN = 5


def opening(voice: Voice) -> str:
    """The overview's headline."""
    report = voice.report
    if report.hidden or not report.overview.main:
        return headline(report)
    names = [voice.name(report.family_of[one.feature].name) for one in report.overview.main]
    return f"Predictions depend most on {listing(names)}."


def hidden_leads(report: Report) -> tuple[list[Found], list[Feature]]:
    """One for each feature with a hidden effect, and the features that there is no room for."""
    found = [(feature, effect) for feature, effect in report.hidden if effect is feature.lead]
    return found[:_MOST_HIDDEN], [feature for feature, _ in found[_MOST_HIDDEN:]]


def minor_features(report: Report) -> list[Feature]:
    return [
        feature
        for feature in report.ranked
        if all(effect.verdict == "inactive" and effect.small for effect in feature.effects)
    ]


def minor_text(voice: Voice) -> str:
    return listing([voice.name(feature.name) for feature in minor_features(voice.report)], most=20)


def listed_features(report: Report) -> list[Feature]:
    minor = {feature.name for feature in minor_features(report)}
    return [feature for feature in report.ranked if feature.name not in minor]
