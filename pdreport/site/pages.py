"""The pages of a report and of a comparison, their navigation, and the model card for the Hugging Face Hub."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from functools import partial
from typing import TYPE_CHECKING, Any

from pdreport.report.effects import SMALL_PAGE
from pdreport.report.schema import Report
from pdreport.site import names
from pdreport.site.document import document_html
from pdreport.site.hub import hub_metadata
from pdreport.site.markdown import as_commonmark, as_html, fill, front_matter, page
from pdreport.site.words.gaps import main_gaps
from pdreport.site.words.leads import by_family
from pdreport.site.words.voice import Voice

if TYPE_CHECKING:
    from pdreport.report.comparison import Comparison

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
    ordered = sorted(
        (feature for _, feature in by_family(report)), key=lambda feature: feature.lead.verdict != "hidden"
    )
    pages = {
        "index.md": page("overview.md", "Overview", **shared),
        **({"accuracy.md": page("accuracy.md", "Accuracy", **shared)} if report.evaluation else {}),
        **{
            names.gap_page(report, gap.column): page(
                "groups.md", f"By {voice.grouping(gap.column)}", column=gap.column, **shared
            )
            for gap in main_gaps(report)
        },
        "interactions.md": page("interactions.md", "Interactions", **shared),
        **({"expectations.md": page("expectations.md", "Expectations", **shared)} if report.checks else {}),
        "card.md": card_page(report),
        "about.md": page("about.md", "How it was made", **shared),
    }
    own = [feature for feature in ordered if feature.page != SMALL_PAGE]
    small = {"features/small.md": page("small.md", "Small effects", **shared)} if len(own) < len(ordered) else {}
    listed = [names.source_page(feature) for feature in own[:_FEATURES_IN_NAV]]
    section = "Features" if len(listed) == len(own) else f"Top {len(listed)} of {len(ordered):,} features"
    nav = ["index.md", "guide.md", *list(pages)[1:], {as_html(section): [*listed, *small]}]
    for name, kinds in names.feature_figures(report).items():
        feature = report.by_name[name]
        pages[names.source_page(feature)] = page("feature.md", voice.name(name), feature=feature, kinds=kinds, **shared)
    return Site(voice.title, pages | small, nav)


def comparison_site(comparison: Comparison) -> Site:
    shared = {"comparison": comparison, "voice": Voice(comparison.new), "old_voice": Voice(comparison.old)}
    pages = {"index.md": page("compare.md", "What changed", **shared)}
    return Site(f"Comparison: {Voice(comparison.new).title}", pages, [*pages, "guide.md"])


def summary(result: Report | Comparison) -> str:
    """A few lines for a pull request or a CI job."""
    if isinstance(result, Report):
        return as_commonmark(fill("summary.md", report=result, voice=Voice(result)))
    return as_commonmark(fill("changes.md", comparison=result, voice=Voice(result.new)))


# What only a person can say, by its key in the config's [card] section.
_QUESTIONS = {
    "description": "description",
    "intended_use": "intended use",
    "factors": "factors",
    "training_data": "training data",
    "ethical_considerations": "ethical considerations",
}
_TOLD, _MEASURED = 5, 2


def card_page(report: Report) -> str:
    return page("card.md", "Model card", **_values(report, str))


def document(report: Report) -> str:
    """Its own sections tell the findings, so the card in it leaves them out."""
    voice = Voice(report)
    card = fill("card.md", title=None, **_values(report, str) | {"measured": []})
    card = re.sub(r"(?m)^#", "##", card)
    return document_html(
        as_html(voice.title), fill("document.md", report=report, voice=voice, card=card, today=date.today())
    )


def card_readme(report: Report) -> str:
    body = fill(
        "card.md",
        title=Voice(report).title,
        **_values(report, partial(names.card_figure, report)),
    )
    return front_matter(hub_metadata(report)) + as_commonmark(body)


def _values(report: Report, figure: Callable[[str], str]) -> dict[str, Any]:
    card = report.texts.card
    extrapolated = [feature for feature in report.features if feature.guessed]
    return {
        "report": report,
        "voice": Voice(report),
        "card": card,
        "figure": figure,
        "told": [pair for at, pair in enumerate(report.findings) if at < _TOLD or pair[1].verdict == "hidden"],
        "measured": [
            (f, e) for f, e in report.findings if report.evaluation and any(group.metrics for group in e.subgroups)
        ][:_MEASURED],
        "drawn": names.card_figures(report),
        "unanswered": [name for key, name in _QUESTIONS.items() if key not in card],
        "extrapolated": sorted(extrapolated, key=lambda feature: -feature.extrapolated),
    }
