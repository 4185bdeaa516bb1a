"""Every figure file of a site, in batches that can be drawn side by side."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import TypeAlias

from pdreport.report.comparison import Comparison
from pdreport.report.effects import Effect, Feature
from pdreport.report.schema import Report
from pdreport.site import names
from pdreport.site.figures.breach import draw_breach
from pdreport.site.figures.effect import draw_with_key
from pdreport.site.figures.groups import draw_gap, draw_segments
from pdreport.site.figures.observed import draw_lift
from pdreport.site.figures.overlay import draw_overlay
from pdreport.site.figures.overview import draw_calibration, draw_small, small_span
from pdreport.site.figures.pair import draw_pair
from pdreport.site.figures.sheet import Sheet
from pdreport.site.figures.style import Drawing, house_style
from pdreport.site.words.gaps import by_column
from pdreport.site.words.voice import Voice

Files: TypeAlias = Iterator[tuple[str, bytes]]


def report_figures(batch: str, report: Report) -> dict[str, bytes]:
    """`batch` is "features", "overview", "small" or "card"."""
    files = {"features": _feature_files, "overview": _overview_files, "small": _small_files, "card": _card_files}
    with house_style():
        return dict(files[batch](Voice(report)))


def comparison_figures(comparison: Comparison) -> dict[str, bytes]:
    voice = Voice(comparison.new)
    with house_style():
        return {
            names.overlay_figure(index): Sheet().for_page(
                partial(draw_overlay, voice=voice, old=shift.old, new=shift.new, names=comparison.names)
            )
            for index, shift in enumerate(comparison.drawn)
        }


def load_fonts() -> None:
    """And the backends, ahead of need."""
    with house_style():
        sheet = Sheet()
        sheet.for_page(lambda ax: None)
        sheet.on_white(lambda ax: None, "png")


def _feature_files(voice: Voice) -> Files:
    drawing: Drawing
    sheet = Sheet()
    for feature in (feature for feature in voice.report.features if feature.effects):
        for effect, kind in (
            (e, kind) for e in names.major_effects(feature) for kind in names.kinds(voice, feature, e)
        ):
            drawing = partial(draw_with_key, voice=voice, feature=feature, effect=effect, kind=kind)
            yield names.effect_figure(feature, effect, kind), sheet.for_page(drawing)
        for effect in names.major_effects(feature):
            for position, (_, segments) in enumerate(by_column(effect)):
                drawing = partial(draw_segments, voice=voice, feature=feature, effect=effect, segments=segments)
                yield names.effect_figure(feature, effect, names.segment_kind(position)), sheet.for_page(drawing)
        yield from _on_one_scale(sheet, voice, [(feature, effect) for effect in names.minor_effects(feature)])


def _overview_files(voice: Voice) -> Files:
    for name, drawing in _shared_with_card(voice).items():
        yield name, Sheet().for_page(drawing)
    for position, check in enumerate(voice.report.checks):
        if check.rows and check.curve:
            yield names.check_figure(position), Sheet().for_page(partial(draw_breach, voice=voice, check=check))
    for position, gap in enumerate(voice.report.gaps):
        yield names.gap_figure(position), Sheet().for_page(partial(draw_gap, voice=voice, gap=gap))
    for position, pair in enumerate(voice.report.pairs):
        yield names.pair_figure(position), Sheet().for_page(partial(draw_pair, voice=voice, pair=pair))


def _small_files(voice: Voice) -> Files:
    return _on_one_scale(Sheet(), voice, names.small_effects(voice.report))


def _on_one_scale(sheet: Sheet, voice: Voice, effects: Sequence[tuple[Feature, Effect | None]]) -> Files:
    span = small_span(voice, effects)
    for feature, effect in effects:
        drawing = partial(draw_small, voice=voice, feature=feature, effect=effect, span=span)
        yield names.effect_figure(feature, effect, "small"), sheet.for_page(drawing)


def _card_files(voice: Voice) -> Files:
    drawings = _shared_with_card(voice)
    for feature, effect in names.card_findings(voice.report):
        drawing = partial(draw_with_key, voice=voice, feature=feature, effect=effect, kind="centered")
        drawings[names.effect_figure(feature, effect, "centered")] = drawing
    for name, each in drawings.items():
        file = names.card_figure(voice.report, name)
        yield f"{names.CARD_FOLDER}/{file}", Sheet().on_white(each, file.rpartition(".")[2])


def _shared_with_card(voice: Voice) -> dict[str, Drawing]:
    drawings: dict[str, Drawing] = {}
    if (evaluation := voice.report.evaluation) and evaluation.calibration:
        lift = partial(draw_lift, voice=voice, curve=evaluation.calibration[0])
        calibration = partial(draw_calibration, voice=voice, curves=evaluation.calibration)
        drawings[names.CALIBRATION] = lift if voice.report.model.power else calibration
    return drawings
