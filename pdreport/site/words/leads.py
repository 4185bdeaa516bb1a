"""What the overview opens with."""

from pdreport.numerals import listing
from pdreport.report.effects import Effect, Family, Feature, Found
from pdreport.report.schema import Report
from pdreport.site.words.sentences import headline
from pdreport.site.words.trust import borne_out
from pdreport.site.words.voice import Voice

_MOST_HIDDEN = 3


def opening(voice: Voice) -> str:
    """The overview's headline."""
    report = voice.report
    if report.hidden or not report.overview.main:
        return headline(report)
    names = [voice.name(report.family_of[one.feature].title) for one in report.overview.main]
    return f"Predictions depend most on {listing(names)}."


def hidden_leads(report: Report) -> tuple[list[Found], list[Feature]]:
    """One for each feature with a hidden effect, and the features that there is no room for."""
    found = [(feature, effect) for feature, effect in report.hidden if effect is feature.lead]
    return found[:_MOST_HIDDEN], [feature for feature, _ in found[_MOST_HIDDEN:]]


def difference_text(voice: Voice, feature: Feature, effect: Effect) -> str:
    """What follows the feature's name."""
    others = listing([voice.name(name) for name in effect.reading.depends_on], most=3)
    return f"acts differently depending on {others}. {borne_out(voice, effect).short if effect.outcomes else ''}"


def by_family(report: Report) -> list[tuple[Family, Feature]]:
    """Every feature, with the members of a family side by side."""
    return [(one, report.by_name[name]) for one in report.families for name in one.features if name in report.by_name]
