"""The pages of a report and of a comparison, and their navigation."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from pdreport import layout
from pdreport.pages.card import card_page
from pdreport.pages.markdown import as_html, fill, page
from pdreport.report import Report, urgency
from pdreport.words.voice import Voice

if TYPE_CHECKING:
    from pdreport.findings.comparison import Comparison

# Every page carries the navigation, so a long one makes the site grow with the square of its pages.
_FEATURES_IN_NAV = 20


@dataclass(frozen=True)
class Site:
    title: str
    pages: dict[str, str]
    """Markdown by file name."""
    nav: list[Any]


def report_site(report: Report) -> Site:
    voice = Voice(report)
    shared = {"report": report, "voice": voice}
    ordered = sorted(report.features, key=lambda feature: urgency(feature.lead))
    pages = {
        "index.md": page("overview.md", "Overview", **shared),
        "interactions.md": page("interactions.md", "Interactions", **shared),
        **({"expectations.md": page("expectations.md", "Expectations", **shared)} if report.checks else {}),
        "card.md": card_page(report),
        "about.md": page("about.md", "How it was made", **shared),
    }
    listed = [layout.source_page(feature) for feature in ordered[:_FEATURES_IN_NAV]]
    section = "Features" if len(listed) == len(ordered) else f"Top {len(listed)} of {len(ordered):,} features"
    nav = ["index.md", "guide.md", *list(pages)[1:], {as_html(section): listed}]
    for feature in ordered:
        effects = sorted(feature.effects, key=urgency)
        markdown = page("feature.md", voice.name(feature.name), feature=feature, effects=effects, **shared)
        pages[layout.source_page(feature)] = markdown
    return Site(voice.title, pages, nav)


def comparison_site(comparison: Comparison) -> Site:
    shared = {"comparison": comparison, "voice": Voice(comparison.new), "old_voice": Voice(comparison.old)}
    pages = {
        "index.md": page("compare.md", "What changed", **shared),
        "curves.md": page("curves.md", "Curves", **shared),
    }
    return Site(f"Comparison: {Voice(comparison.new).title}", pages, [*pages, "guide.md"])


def summary(report: Report) -> str:
    """A few lines for a pull request or a CI job."""
    return fill("summary.md", report=report, voice=Voice(report))
