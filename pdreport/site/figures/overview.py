"""The model as a whole: its features' small curves, and predictions against what happened."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from pdreport.arrays import Floats
from pdreport.report.effects import Effect, Feature
from pdreport.report.measures import Calibration
from pdreport.site.figures.ruler import Ruler
from pdreport.site.figures.style import (
    GREY,
    GROUPS,
    frame,
    outcome_ticks,
    padded,
    strokes,
    wrapped,
)
from pdreport.site.figures.views import outcome_title, places_of
from pdreport.site.names import INK
from pdreport.site.words.voice import Voice

THUMBNAIL = (2.0, 1.1)


def draw_small(ax: Axes, voice: Voice, feature: Feature, effect: Effect | None, span: float) -> None:
    """PD about its mean with no axes, `span` standard deviations tall. Groups show thinly behind a hidden effect.

    Without `effect`, it has the PD of every output, each in its colour.
    """
    ax.figure.set_size_inches(*THUMBNAIL)  # type: ignore[union-attr]
    ax.set_position((0.02, 0.04, 0.96, 0.92))
    ax.set_axis_off()
    ax.set_ylim(-span / 2, span / 2)
    ax.axhline(0, color=GREY, lw=0.6, alpha=0.6)
    curves = _small_curves(voice, feature, effect)
    if voice.on_line(feature):
        ruler = Ruler(voice, feature)
        ruler.scale(ax)
        x, marker, beside = places_of(feature), "-", ruler.beside()
    else:
        x, marker, beside = np.arange(len(feature.grid), dtype=float), "o", []
        ax.set_xlim(-0.5, len(x) - 0.5)
    for colour, curve in zip(GROUPS, curves[1:] if effect else (), strict=False):
        ax.plot(x, curve, marker, color=colour, lw=1, ms=3.5, mew=0)
    for colour, curve in zip([INK] if effect else GROUPS, curves, strict=False):
        ax.plot(x, curve, marker, color=colour, lw=2, ms=5.5, mew=0, gid="Average" if effect else None)
        for at, place in beside:
            ax.plot(place, curve[at], "o", color=colour, ms=5.5, mew=0)


def small_span(voice: Voice, effects: Sequence[tuple[Feature, Effect | None]]) -> float:
    """One height, in standard deviations, that holds all of these small curves."""
    return 2.15 * max([0.5, *(float(np.abs(_small_curves(voice, *each)).max()) for each in effects)])


def _small_curves(voice: Voice, feature: Feature, effect: Effect | None) -> Floats:
    """(curves, points), each about its own middle: PD and then the groups of a hidden effect, or every output's PD."""
    if effect:
        curves = np.array([effect.pd, *(group.curve for group in effect.subgroups if effect.verdict == "hidden")])
        units = [voice.report.output(effect.output).sd]
    else:
        curves, units = np.array([each.pd for each in feature.effects]), [each.sd for each in voice.report.outputs]
    middles = (curves.max(axis=1, keepdims=True) + curves.min(axis=1, keepdims=True)) / 2
    scaled: Floats = (curves - middles) / np.array([max(units)] if voice.probability else units)[:, None]
    return scaled


def draw_calibration(ax: Axes, voice: Voice, curves: list[Calibration]) -> None:
    """Observed share by predicted chance, or for a regression the mean residual by predicted value."""
    curves = curves[: len(GROUPS) if voice.probability else 1]
    reach = 0.0
    for curve, colour in zip(curves, GROUPS, strict=False):
        x = np.array(curve.predicted)
        y = np.array([[o.value, o.low, o.high] for o in curve.observed]).reshape(-1, 3)
        y = y if voice.probability else y - x[:, None]
        ax.plot(*strokes(x[:, None], y[:, 1:]), color=colour, lw=1.2, alpha=0.6)
        ax.plot(x, y[:, 0], "o-", color=colour, lw=1.5, ms=5, label=wrapped(voice.output_name(curve.output), 20))
        reach = max(reach, float(np.abs(y).max(initial=0)), *(curve.predicted if voice.probability else []))
    if voice.probability:
        across = up = padded(0, reach, 0)
        top, below = "Share of rows in which it happened", "Predicted chance"
    else:
        spread = voice.report.output(curves[0].output).sd
        across, up = padded(min(x, default=0), max(x, default=0), spread), padded(-reach, reach, spread / 2)
        top, below = "Real value less prediction, on average", outcome_title(voice, curves[0].output)
    ax.plot(across, up if voice.probability else (0, 0), color=GREY, lw=1, ls="--", zorder=1)
    ax.set(xlim=across, ylim=up)
    ax.grid(True)
    outcome_ticks(ax.xaxis, across, probability=voice.probability)
    left = outcome_ticks(ax.yaxis, up, probability=voice.probability, change=not voice.probability)
    frame(ax, top=top, below=below, left=left, right=24)
    if len(curves) > 1:
        ax.legend(loc="upper left", labelspacing=0.2)
