"""The model card's metadata for the Hugging Face Hub."""

import re
from typing import Any

from pdreport.report.schema import Report
from pdreport.site.words.details import metric_name
from pdreport.site.words.voice import Voice

LICENCES = """
    afl-3.0 agpl-3.0 apache-2.0 apple-amlr apple-ascl artistic-2.0 bigcode-openrail-m bigscience-bloom-rail-1.0
    bigscience-openrail-m bsd bsd-2-clause bsd-3-clause bsd-3-clause-clear bsl-1.0 c-uda cc cc-by-2.0 cc-by-2.5
    cc-by-3.0 cc-by-4.0 cc-by-nc-2.0 cc-by-nc-3.0 cc-by-nc-4.0 cc-by-nc-nd-3.0 cc-by-nc-nd-4.0 cc-by-nc-sa-2.0
    cc-by-nc-sa-3.0 cc-by-nc-sa-4.0 cc-by-nd-4.0 cc-by-sa-3.0 cc-by-sa-4.0 cc0-1.0 cdla-permissive-1.0
    cdla-permissive-2.0 cdla-sharing-1.0 creativeml-openrail-m ecl-2.0 epl-1.0 epl-2.0 etalab-2.0 eupl-1.1
    eupl-1.2 gemma gfdl gpl gpl-2.0 gpl-3.0 isc lgpl lgpl-2.1 lgpl-3.0 lgpl-lr llama2 llama3 llama3.1 llama3.2
    llama3.3 llama4 lppl-1.3c mit mpl-2.0 ms-pl ncsa odbl odc-by ofl-1.1 openmdw-1.0 openmdw-1.1 openrail
    openrail++ osl-3.0 other pddl postgresql unknown unlicense wtfpl zlib
""".split()  # noqa: SIM905
"""The ids that the Hub accepts. It refuses a card with any other."""


def hub_licence(given: str) -> str | None:
    """The id that "Apache 2.0" or "MIT License" stands for."""
    name = _as_id(re.sub(r"(?i)\blicen[cs]e\b|\bversion\b", "", given))
    return name if name in LICENCES else None


def _as_id(text: str) -> str:
    return re.sub(r"[^a-z0-9.+]+", "-", text.lower()).strip("-")


def hub_metadata(report: Report) -> dict[str, Any]:
    """What is not known is left out."""
    card, model, voice = report.texts.card, report.model, Voice(report)
    task = "tabular-classification" if model.gives_probability else "tabular-regression"
    known_task = task if model.task != "score" else None
    licence = card.get("license")
    own_tags = [tag.strip() for tag in card.get("tags", "").split(",")]
    metadata: dict[str, Any] = {
        "license": licence and (hub_licence(licence) or "other"),
        "license_name": licence and not hub_licence(licence) and (_as_id(licence.replace("+", " ")) or "custom"),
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
        given = card.get("dataset", "")
        kind = given if re.fullmatch(r"[\w.-]+(/[\w.-]+)?", given, re.ASCII) else _as_id(given.replace("+", " "))
        result = {"task": {"type": task}, "dataset": {"name": dataset, "type": kind or "custom"}}
        metadata["model-index"] = [{"name": voice.title, "results": [{**result, "metrics": metrics}]}]
    return {key: value for key, value in metadata.items() if value}
