"""Every figure file of a site, in batches that can be drawn side by side."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from pdreport import layout
from pdreport.figures.calibration import draw_calibration
from pdreport.figures.effect import draw_effect
from pdreport.figures.files import as_svg, house_style, on_white
from pdreport.figures.overlay import draw_overlay
from pdreport.figures.overview import draw_map, draw_small, small_span
from pdreport.figures.pair import draw_pair
from pdreport.figures.standalone import draw_with_key
from pdreport.figures.style import Drawing
from pdreport.findings.comparison import Comparison
from pdreport.report import Report
from pdreport.words.voice import Voice

Files = Iterator[tuple[str, bytes]]


def write_figures(batch: str, report: Report, folder: Path) -> None:
    """`batch` is "features", "overview" or "card"."""
    files = {"features": _feature_files, "overview": _overview_files, "card": _card_files}[batch]
    _write(files(Voice(report)), folder / layout.CARD_FOLDER if batch == "card" else folder)


def write_comparison_figures(comparison: Comparison, folder: Path) -> None:
    voice = Voice(comparison.new)
    drawings = (partial(draw_overlay, voice=voice, old=shift.old, new=shift.new) for shift in comparison.drawn)
    _write(((layout.overlay_figure(index), as_svg(drawing)) for index, drawing in enumerate(drawings)), folder)


def _feature_files(voice: Voice) -> Files:
    for feature, effect in voice.report.effects():
        for kind in layout.kinds(feature):
            drawing = partial(draw_effect, voice=voice, feature=feature, effect=effect, kind=kind)
            yield layout.effect_figure(feature, effect, kind), as_svg(drawing, reuse="effect")


def _overview_files(voice: Voice) -> Files:
    for name, drawing in _shared_with_card(voice).items():
        yield name, as_svg(drawing)
    features = layout.small_features(voice.report)
    span = small_span(voice, features)
    for feature in features:
        drawing = partial(draw_small, voice=voice, feature=feature, span=span)
        yield layout.effect_figure(feature, feature.lead, "small"), as_svg(drawing, reuse="small")
    for position, pair in enumerate(voice.report.pairs):
        yield layout.pair_figure(position), as_svg(partial(draw_pair, voice=voice, pair=pair))


def _card_files(voice: Voice) -> Files:
    drawings = _shared_with_card(voice)
    for feature, effect in layout.card_findings(voice.report):
        drawing = partial(draw_with_key, voice=voice, feature=feature, effect=effect, kind="centered")
        drawings[layout.effect_figure(feature, effect, "centered")] = drawing
    for name, each in drawings.items():
        file = layout.card_figure(voice.report, name)
        yield file, on_white(each, file.rpartition(".")[2])


def _shared_with_card(voice: Voice) -> dict[str, Drawing]:
    drawings: dict[str, Drawing] = {layout.MAP: partial(draw_map, voice=voice)}
    if (evaluation := voice.report.evaluation) and evaluation.calibration:
        drawings[layout.CALIBRATION] = partial(draw_calibration, voice=voice, curves=evaluation.calibration)
    return drawings


def _write(files: Files, folder: Path) -> None:
    (folder / "figures").mkdir(parents=True, exist_ok=True)
    with house_style():
        for name, content in files:
            (folder / name).write_bytes(content)
