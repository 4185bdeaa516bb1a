"""Where a site's parts come from, which figures it has, and what their files are called."""

import re
from pathlib import Path, PurePosixPath

from pdreport.report.effects import Effect, Feature, urgency
from pdreport.report.schema import Report
from pdreport.site.words.leads import listed_features
from pdreport.site.words.voice import Voice

_INSTALLED = Path(__file__).parents[1] / "_bundled"
BUNDLE = _INSTALLED if _INSTALLED.is_dir() else Path(__file__).parents[2]
"""The templates and site files: inside the package once it is installed, beside it in a checkout."""

CALIBRATION = "figures/calibration.svg"
DOCUMENT = "document.html"
INK, PAPER = "#1c2128", "#fffffe"
"""Of text and the average, and of the background and the halo that lifts a line off the curves behind it."""
DARK_FIGURES = "@media screen and (prefers-color-scheme:dark){{{}}}".format(
    "".join(
        f"[style*='{part}: {light}']{{{part}:{dark}!important}}"
        for light, dark in ((INK, "#e2e5ea"), (PAPER, "#1e2129"))
        for part in ("fill", "stroke")
    )
)
"""The rule in each figure that makes it follow a dark page."""
CARD_FOLDER = "model-card"

_FEW_OUTPUTS, _FEW_FINDINGS = 3, 2
_SMALL_CURVES, _COLOURS = 24, 8
_CARD_FINDINGS = 3
_DOCUMENT_FEATURES, _DOCUMENT_HIDDEN = 5, 20
# Past Latin, Greek, Cyrillic and common signs, matplotlib's own font has no letters.
_BEYOND_THE_FONT = re.compile("[^\x00-\u052f\u1e00-\u22ff]")


def minor_effects(feature: Feature) -> list[Effect]:
    """Of many outputs, those that get only a sentence and a small curve: all but the hidden and the most urgent."""
    if len(feature.effects) <= _FEW_OUTPUTS:
        return []
    urgent = [effect.output for effect in sorted(feature.effects, key=urgency) if effect.is_finding][:_FEW_FINDINGS]
    major = {feature.lead.output, *urgent}
    return [effect for effect in feature.effects if effect.verdict != "hidden" and effect.output not in major]


def major_effects(feature: Feature) -> list[Effect]:
    minor = {effect.output for effect in minor_effects(feature)}
    return sorted((effect for effect in feature.effects if effect.output not in minor), key=urgency)


def kinds(voice: Voice, feature: Feature, effect: Effect) -> list[str]:
    """The figures of a major effect, in the order of their tabs. Slopes need a line of several points."""
    slopes = voice.on_line(feature) and len(feature.grid) > 2
    return ["centered", "average", "both", *["slopes"] * slopes, *["observed"] * bool(effect.observed)]


def source_page(feature: Feature) -> str:
    return str(PurePosixPath(feature.page).with_suffix(".md"))


def effect_figure(feature: Feature, effect: Effect | None, kind: str) -> str:
    position = [each.output for each in feature.effects].index(effect.output) if effect else "all"
    return f"figures/{PurePosixPath(feature.page).stem}-{position}-{kind}.svg"


def gap_page(report: Report, column: str) -> str:
    return f"groups-{list(dict.fromkeys(gap.column for gap in report.gaps)).index(column)}.md"


def gap_figure(position: int) -> str:
    return f"figures/groups-{position}.svg"


def segment_kind(position: int) -> str:
    """The kind of an effect's figure for one of the `--group-by` columns."""
    return f"by-{position}"


def check_figure(position: int) -> str:
    return f"figures/expectation-{position}.svg"


def pair_figure(position: int) -> str:
    return f"figures/pair-{position}.svg"


def overlay_figure(position: int) -> str:
    return f"figures/change-{position}.svg"


def small_effects(report: Report) -> list[tuple[Feature, Effect | None]]:
    """The small curves on the overview. None stands for all outputs together, while colours can tell them apart."""
    together = 1 < len(report.outputs) <= _COLOURS
    shown = listed_features(report)[:_SMALL_CURVES]
    return [(feature, None if together else feature.lead) for feature in shown]


def card_findings(report: Report) -> list[tuple[Feature, Effect]]:
    """The findings that the model card draws: the hidden ones, or else the strongest other."""
    return report.hidden[:_CARD_FINDINGS] or report.findings[:1]


def document_effects(
    report: Report,
) -> tuple[list[tuple[Feature, Effect]], list[tuple[Feature, Effect]], list[Feature]]:
    """What the document draws, as findings and as main features, and the rest but the small, hidden ones first."""
    drawn = [(f, e) for f, e in report.findings if e.verdict == "hidden" or e is f.lead]
    count = min(max(sum(effect.verdict == "hidden" for _, effect in drawn), _DOCUMENT_FEATURES), _DOCUMENT_HIDDEN)
    told = {feature.name for feature, _ in drawn[:count]}
    listed = listed_features(report)
    main = [feature for feature in listed[:_DOCUMENT_FEATURES] if feature.name not in told]
    told |= {feature.name for feature in main}
    rest = sorted((one for one in listed if one.name not in told), key=lambda one: one.lead.verdict != "hidden")
    return drawn[:count], [(feature, feature.lead) for feature in main], rest


def card_figure(report: Report, figure: str) -> str:
    """PNG, which every host shows. But only SVG can leave other scripts to the reader's own fonts."""
    drawn = [(f.grid, [group.conditions for group in e.subgroups]) for f, e in card_findings(report)]
    words = [list(report.by_name), report.texts.labels, report.outputs, report.data.target, drawn]
    return figure if _BEYOND_THE_FONT.search(repr(words)) else figure.removesuffix(".svg") + ".png"
