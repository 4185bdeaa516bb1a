"""The model card: a page of the site, and a README that is ready for the Hugging Face Hub."""

from collections.abc import Callable
from functools import partial
from typing import Any

from pdreport import layout
from pdreport.pages.markdown import fill, front_matter, page
from pdreport.report import Report
from pdreport.words.details import NOTABLE_EXTRAPOLATION, metric_name
from pdreport.words.voice import Voice

# What only a person can say, by its key in the config's [card] section.
_QUESTIONS = {
    "description": "description",
    "intended_use": "intended use",
    "factors": "factors",
    "training_data": "training data",
    "ethical_considerations": "ethical considerations",
}
_TOLD = 10


def card_page(report: Report) -> str:
    return page("card.md", "Model card", in_site=True, **_values(report, str))


def card_readme(report: Report) -> str:
    body = fill(
        "card.md",
        title=Voice(report).title,
        in_site=False,
        **_values(report, partial(layout.card_figure, report)),
    )
    return front_matter(_metadata(report)) + body


def _values(report: Report, figure: Callable[[str], str]) -> dict[str, Any]:
    card = report.texts.card
    extrapolated = [feature for feature in report.features if feature.extrapolated >= NOTABLE_EXTRAPOLATION]
    return {
        "report": report,
        "voice": Voice(report),
        "card": card,
        "figure": figure,
        "told": [pair for at, pair in enumerate(report.findings) if at < _TOLD or pair[1].verdict == "hidden"],
        "drawn": [effect.id for _, effect in layout.card_findings(report)],
        "unanswered": [name for key, name in _QUESTIONS.items() if key not in card],
        "extrapolated": sorted(extrapolated, key=lambda feature: -feature.extrapolated),
    }


def _metadata(report: Report) -> dict[str, Any]:
    """What is not known is left out."""
    card, model, voice = report.texts.card, report.model, Voice(report)
    task = "tabular-classification" if model.gives_probability else "tabular-regression"
    known_task = task if model.task != "score" else None
    own_tags = [tag.strip() for tag in card.get("tags", "").split(",")]
    metadata: dict[str, Any] = {
        "license": card.get("license"),
        "library_name": model.library,
        "pipeline_tag": known_task,
        "tags": list(dict.fromkeys(filter(None, [model.library, "tabular", "partial-dependence", *own_tags]))),
    }
    if report.evaluation and report.evaluation.metrics and known_task:
        dataset = card.get("dataset") or report.data.file or "evaluation data"
        metrics = [
            {"type": metric.key, "name": metric_name(voice, metric), "value": round(metric.estimate.value, 6)}
            for metric in report.evaluation.metrics
        ]
        result = {"task": {"type": task}, "dataset": {"name": dataset, "type": card.get("dataset", "custom")}}
        metadata["model-index"] = [{"name": voice.title, "results": [{**result, "metrics": metrics}]}]
    return {key: value for key, value in metadata.items() if value}
