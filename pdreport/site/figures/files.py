"""Every figure file of a site, in batches that can be drawn side by side."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from pdreport.report.comparison import Comparison
from pdreport.report.schema import Report
from pdreport.site import names
from pdreport.site.figures.breach import draw_breach
from pdreport.site.figures.effect import draw_effect
from pdreport.site.figures.groups import draw_error_over_time, draw_gap, draw_segments, draw_who
from pdreport.site.figures.observed import draw_calibration, draw_outcomes, draw_ranking
from pdreport.site.figures.overlay import draw_drift, draw_overlay
from pdreport.site.figures.overview import draw_panels
from pdreport.site.figures.pair import draw_pair
from pdreport.site.figures.sheet import Sheet
from pdreport.site.figures.style import Drawing, house_style
from pdreport.site.words.families import family_lines
from pdreport.site.words.gaps import differing_segments, errors_by_level
from pdreport.site.words.voice import Voice


def page_figures(report: Report, kinds: Mapping[str, list[str]]) -> dict[str, bytes]:
    """Those of some features' pages."""
    with house_style():
        return _on_one_sheet(_of_features(Voice(report), kinds))


def other_figures(report: Report) -> dict[str, bytes]:
    with house_style():
        return _on_one_sheet(dict(_others(Voice(report), report)))


def pair_figures(report: Report) -> dict[str, bytes]:
    """A heat map adds axes, so each needs a sheet of its own."""
    files: dict[str, bytes] = {}
    with house_style():
        for at in names.drawn_pairs(report):
            files |= Sheet().for_page(
                names.pair_figure(at), partial(draw_pair, voice=Voice(report), pair=report.pairs[at])
            )
    return files


def figures_of_card(report: Report) -> dict[str, bytes]:
    voice = Voice(report)
    drawings = _of_features(voice, {feature.name: ["who"] for feature, _ in report.hidden}) | dict(
        _others(voice, report)
    )
    files = {names.card_figure(report, name): drawings[name] for name in names.card_figures(report)}
    with house_style():
        return {
            f"{names.CARD_FOLDER}/{file}": Sheet().on_white(one, file.rpartition(".")[2]) for file, one in files.items()
        }


def _on_one_sheet(drawings: Mapping[str, Drawing]) -> dict[str, bytes]:
    sheet = Sheet()
    return {
        file: content for name, drawing in drawings.items() for file, content in sheet.for_page(name, drawing).items()
    }


def comparison_figures(comparison: Comparison) -> dict[str, bytes]:
    both: dict[str, Any] = {"voice": Voice(comparison.new), "names": comparison.names}
    shifts = {
        names.overlay_figure(at): partial(draw_overlay, shift=one, **both) for at, one in enumerate(comparison.drawn)
    }
    drifts = {
        names.drift_figure(at): partial(draw_drift, drift=one, **both)
        for at, one in enumerate(names.drawn_drift(comparison))
    }
    with house_style():
        return _on_one_sheet({**shifts, **drifts})


def load_fonts() -> None:
    """And the backends, ahead of need."""
    with house_style():
        sheet = Sheet()
        sheet.for_page("", lambda ax: None)
        sheet.on_white(lambda ax: None, "png")


def _of_features(voice: Voice, kinds: Mapping[str, list[str]]) -> dict[str, Drawing]:
    drawings: dict[str, Drawing] = {}
    for feature in (voice.report.by_name[name] for name in kinds):
        lead: dict[str, Any] = {"voice": voice, "feature": feature, "effect": feature.lead}
        each: dict[str, Drawing] = {
            "effect": partial(draw_effect, voice=voice, feature=feature),
            "who": partial(draw_who, **lead),
            "by": partial(draw_segments, **lead, segments=differing_segments(feature.lead)),
            "outcomes": partial(draw_outcomes, **lead),
        }
        drawings |= {names.feature_figure(feature, kind): each[kind] for kind in kinds[feature.name]}
    return drawings


def _others(voice: Voice, report: Report) -> Iterator[tuple[str, Drawing]]:
    strongest = [(family_lines(voice, one), report.by_name[one.features[0]]) for one in names.drawn_families(report)]
    yield names.OVERVIEW, partial(draw_panels, voice=voice, named=strongest)
    # What is small is the feature's own effect, whatever its family does.
    alone = (
        replace(feature, effects=[replace(effect, together=None) for effect in feature.effects])
        for feature in names.drawn_small(report)
    )
    if small := [([voice.name(feature.name)], feature) for feature in alone]:
        yield names.SMALL_CURVES, partial(draw_panels, voice=voice, named=small)
    if report.evaluation and report.evaluation.calibration:
        yield names.CALIBRATION, partial(draw_calibration, voice=voice, curves=report.evaluation.calibration)
    for name in (names.ROC, names.GAINS) if report.evaluation and (gains := report.evaluation.gains) else ():
        yield name, partial(draw_ranking, voice=voice, curves=gains, roc=name == names.ROC)
    for at, check in enumerate(report.checks):
        if check.rows and check.curve:
            yield names.check_figure(at), partial(draw_breach, voice=voice, check=check)
    for at, gap in enumerate(report.gaps):
        yield names.gap_figure(at), partial(draw_gap, voice=voice, gap=gap)
        if gap.over_time and any(errors_by_level(voice, gap)[1]):
            yield names.error_figure(at), partial(draw_error_over_time, voice=voice, gap=gap)
