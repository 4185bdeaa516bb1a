"""Where a site's parts come from, which figures it has, and what their files are called."""

import re
from pathlib import Path, PurePosixPath

from pdreport.report.comparison import Comparison, Drift
from pdreport.report.effects import SMALL_PAGE, Effect, Family, Feature, Found
from pdreport.report.schema import Report
from pdreport.site.words.leads import by_family
from pdreport.site.words.review import signable

_INSTALLED = Path(__file__).parents[1] / "_bundled"
BUNDLE = _INSTALLED if _INSTALLED.is_dir() else Path(__file__).parents[2]
"""The templates and site files: inside the package once it is installed, beside it in a checkout."""

OVERVIEW, SMALL_CURVES = "figures/overview.svg", "figures/small.svg"
CALIBRATION, ROC, GAINS = "figures/calibration.svg", "figures/roc.svg", "figures/gains.svg"
DOCUMENT = "document.html"
INK, MUTED, PAPER = "#1c2128", "#555c66", "#fffffe"
"""Of text and the average, of lesser text, and of the background."""
DARK_FIGURES = "@media screen and (prefers-color-scheme:dark){{{}}}".format(
    "".join(
        f"[style*='{part}: {light}']{{{part}:{dark}!important}}"
        for light, dark in ((INK, "#e2e5ea"), (MUTED, "#b0b7c2"), (PAPER, "#1e2129"))
        for part in ("fill", "stroke")
    )
)
"""The rule in each figure that makes it follow a dark page."""
CARD_FOLDER = "model-card"

_FAMILIES, _SMALL, _PAIRS, _CARD_FINDINGS, _DOCUMENT_FEATURES, _DRIFTS = 6, 12, 3, 3, 4, 30
_OBSERVED, _PER_TWO_FEATURES, _OTHER_FIGURES = 3, 5, 9
"""Figures that add less are drawn, strongest first, only while the whole report stays short."""
# Past Latin, Greek, Cyrillic and common signs, matplotlib's own font has no letters.
_BEYOND_THE_FONT = re.compile("[^\x00-\u052f\u1e00-\u22ff]")


def feature_figures(report: Report) -> dict[str, list[str]]:
    """The kinds of figure on each feature's own page. All but the first are of its lead effect."""
    features = [feature for _, feature in by_family(report) if feature.page != SMALL_PAGE]
    told = {one.feature for one in report.overview.differences} | {feature.name for feature, _ in report.hidden}
    strongest = [family.features[0] for family in report.families[:_OBSERVED]]
    found, optional = {feature.name: ["effect"] for feature in features}, []
    for feature in features:
        name, effect, reading = feature.name, feature.lead, feature.lead.reading
        real = effect.verdict == "heterogeneous" and not (reading.joint and reading.joint.finding != "shown")
        if name in told and effect.is_finding:
            found[name].append("who")
        elif "shown" in reading.segments.values():
            found[name].append("by")
        elif real and reading.drawn:
            optional.append((name, "who"))
        if effect.observed and (effect.verdict == "hidden" or name in strongest[:1]):
            found[name].append("outcomes")
        elif effect.observed and (reading.off or name in (*told, *strongest)):
            optional.append((name, "outcomes"))
    room = (_PER_TWO_FEATURES * len(report.features)) // 2 - _OTHER_FIGURES - sum(map(len, found.values()))
    for name, kind in optional[: max(room, 2)]:
        found[name].append(kind)
    return found


def source_page(feature: Feature) -> str:
    return str(PurePosixPath(feature.page).with_suffix(".md"))


def anchor(feature: Feature, effect: Effect | None = None) -> str:
    """Where on its page a feature is, or one output of it, with the "#". Nothing if that is the top."""
    if feature.page == SMALL_PAGE:
        return f"#feature-{feature.stem}"
    return (
        f"#output-{[one.output for one in feature.effects].index(effect.output)}"
        if effect and feature.effects[1:]
        else ""
    )


def feature_figure(feature: Feature, kind: str) -> str:
    return f"figures/{feature.stem}-{kind}.svg"


def gap_page(report: Report, column: str) -> str:
    return f"groups-{list(dict.fromkeys(gap.column for gap in report.gaps)).index(column)}.md"


def gap_figure(position: int) -> str:
    return f"figures/groups-{position}.svg"


def error_figure(position: int) -> str:
    return f"figures/error-{position}.svg"


def check_figure(position: int) -> str:
    return f"figures/expectation-{position}.svg"


def pair_figure(position: int) -> str:
    return f"figures/pair-{position}.svg"


def overlay_figure(position: int) -> str:
    return f"figures/change-{position}.svg"


def drift_figure(position: int) -> str:
    return f"figures/drift-{position}.svg"


def drawn_drift(comparison: Comparison) -> list[Drift]:
    return comparison.drift[:_DRIFTS]


def drawn_families(report: Report) -> list[Family]:
    """Those that the overview names and then the strongest, but no small one while there are others."""
    named = [report.family_of[one.feature] for one in report.overview.main]
    plain = named + [one for one in report.families if one not in named and not report.by_name[one.features[0]].small]
    return (plain or report.families)[:_FAMILIES]


def small_features(report: Report) -> list[Feature]:
    return [feature for feature in report.ranked if feature.page == SMALL_PAGE]


def drawn_small(report: Report) -> list[Feature]:
    return small_features(report)[:_SMALL]


def drawn_pairs(report: Report) -> list[int]:
    return [at for at, pair in enumerate(report.pairs) if at < _PAIRS or pair.requested]


def card_figures(report: Report) -> list[str]:
    hidden = [feature_figure(feature, "who") for feature, effect in report.hidden if effect is feature.lead]
    calibration = [CALIBRATION] if report.evaluation and report.evaluation.calibration else []
    return [*(hidden[:_CARD_FINDINGS] or [OVERVIEW]), *calibration]


def document_effects(report: Report) -> list[Found]:
    """Those with a section: all that await or have a sign-off, and then the strongest families."""
    found = signable(report)
    main = [report.by_name[family.features[0]] for family in drawn_families(report)[:_DOCUMENT_FEATURES]]
    return found + [(feature, feature.lead) for feature in main if all(feature is not other for other, _ in found)]


def card_figure(report: Report, figure: str) -> str:
    """PNG, which every host shows. But only SVG can leave other scripts to the reader's own fonts."""
    shown = [
        *(feature for feature, _ in report.hidden),
        *(report.by_name[one.features[0]] for one in drawn_families(report)),
    ]
    drawn = [report.families, *((one.grid, [group.conditions for group in one.lead.subgroups]) for one in shown)]
    words = [list(report.by_name), report.texts.labels, report.outputs, report.data.target, drawn]
    return figure if _BEYOND_THE_FONT.search(repr(words)) else figure.removesuffix(".svg") + ".png"
