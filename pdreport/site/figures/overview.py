"""The model as a whole: the map of all features, their small curves, and predictions against what happened."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.transforms import Affine2D

from pdreport.arrays import Floats
from pdreport.findings.thresholds import MATERIAL
from pdreport.report.effects import Effect, Feature, urgency
from pdreport.report.measures import Calibration
from pdreport.site.figures.ruler import Ruler
from pdreport.site.figures.style import (
    FONT,
    GREY,
    GROUPS,
    VERDICT_MARKS,
    WIDTH,
    distinct_labels,
    frame,
    outcome_ticks,
    padded,
    round_places,
    set_ticks,
    shade,
    short,
    strokes,
    text_width,
    wrapped,
)
from pdreport.site.figures.views import outcome_title
from pdreport.site.names import INK
from pdreport.site.words.voice import VERDICTS, Voice

SMALL = (2.0, 1.1)

_MAP_HEIGHT = 4.2
_NAMED, _CROWD = 15, 5
_ROOTS = (lambda x: np.sign(x) * np.sqrt(np.abs(x)), lambda x: x * np.abs(x))
_ANGLES = np.radians([0, 180, 90, 270, 45, 315, 135, 225, 22, 338, 68])
_WAYS, _REACHES = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)]), np.array([7, 18, 30, 44, 60, 80, 105, 130])
_LEGEND: dict[str, Any] = {
    "ncols": 3,
    "handletextpad": 0.1,
    "borderaxespad": 0,
    "labelspacing": 0.25,
    "columnspacing": 1.2,
}
# The corner is a guide to the eye: where the verdict's thresholds fall if groups explain all the disagreement.
_CORNER_SLOPE = 0.5


def draw_map(ax: Axes, voice: Voice) -> None:
    """Average effect against disagreement between rows."""
    features = sorted(voice.report.features, key=lambda feature: urgency(feature.lead))
    leads = [feature.lead for feature in features]
    verdicts = np.array([voice.verdict(effect) for effect in leads])
    # Several targets each have their own units, so they can share a map only as shares of their spreads.
    shares = len(voice.report.outputs) > 1 and not voice.probability
    units = [1.0 if shares else voice.report.output(effect.output).sd for effect in leads]
    points = np.array([(effect.average, effect.disagreement) for effect in leads]) * np.array(units)[:, None]
    unit = float(np.median(units))
    right, top = 1.15 * max(0.5 * unit, points[:, 0].max()), 1.3 * max(0.4 * unit, points[:, 1].max())
    places = [round_places(0, end, 6) for end in (right, top)]
    # One strong feature would squeeze all others into a corner.
    crowded = bool(np.count_nonzero((points < [right / 5, top / 3]).all(axis=1) & (verdicts != "idle")) > _CROWD)
    if crowded:
        ax.set_xscale("function", functions=_ROOTS)
        ax.set_yscale("function", functions=_ROOTS)
        ax.minorticks_off()
        places = [[0, marks[1] / 5, *marks[1:]] for marks in places]
    edge = -(0.03 ** (1 + crowded))
    ax.set(xlim=(edge * right, right), ylim=(edge * top, top))
    scale = 100 if shares or voice.probability else 1
    set_ticks(ax.xaxis, places[0], [short(scale * place, 4, right) for place in places[0]])
    left = set_ticks(ax.yaxis, places[1], [short(scale * place, 4, top) for place in places[1]])
    ax.grid(True)
    measure = "points" if voice.probability else voice.label(leads[0].output).unit or voice.outcome(leads[0].output)
    measure = "% of the usual spread" if shares else measure
    frame(
        ax,
        top=f"Disagreement between rows ({measure})",
        below=f"Average effect ({measure})" + ", on compressed scales" * crowded,
        left=left,
        height=_MAP_HEIGHT,
        footer=8 + 15 * ((len(set(verdicts)) + 2) // 3),
    )
    floor = MATERIAL * unit
    corner = [edge * right, _CORNER_SLOPE * floor, _CORNER_SLOPE * top, edge * right]
    shade(ax, corner, [floor, floor, top, top], color=GROUPS[1], alpha=0.12, gid="corner")
    ax.text(0, 0.975 * top, "Effects can\nhide here", style="italic", va="top")
    for verdict, (colour, marker) in VERDICT_MARKS.items():
        if verdict in verdicts:
            ax.plot(
                *points[verdicts == verdict].T,
                marker,
                color=colour,
                ms=8,
                mew=0,
                label=VERDICTS[verdict][0],
                gid=verdict,
            )
    ax.legend(loc="lower center", bbox_to_anchor=(0.5, 0), bbox_transform=ax.figure.transFigure, **_LEGEND)
    names = {
        at: voice.name(features[at].name)
        for at in np.flatnonzero(~np.isin(verdicts, ["inactive", "idle"]) | (len(features) <= _NAMED))[:_NAMED].tolist()
    }
    _name_points(ax, names, points)


def draw_small(ax: Axes, voice: Voice, feature: Feature, effect: Effect | None, span: float) -> None:
    """PD about its mean with no axes, `span` standard deviations tall. Groups show thinly behind a hidden effect.

    Without `effect`, it has the PD of every output, each in its colour.
    """
    ax.figure.set_size_inches(*SMALL)  # type: ignore[union-attr]
    ax.set_position((0.02, 0.04, 0.96, 0.92))
    ax.set_axis_off()
    ax.set_ylim(-span / 2, span / 2)
    ax.axhline(0, color=GREY, lw=0.6, alpha=0.6)
    curves = _small_curves(voice, feature, effect)
    if voice.on_line(feature):
        ruler = Ruler(voice, feature)
        ruler.scale(ax)
        x, marker = ruler.line, "-"
    else:
        x, marker = np.arange(len(feature.grid), dtype=float), "o"
        ax.set_xlim(-0.5, len(x) - 0.5)
    for colour, curve in zip(GROUPS, curves[1:] if effect else (), strict=False):
        ax.plot(x, curve[: len(x)], marker, color=colour, lw=1, ms=3.5, mew=0)
    for colour, curve in zip([INK] if effect else GROUPS, curves, strict=False):
        ax.plot(x, curve[: len(x)], marker, color=colour, lw=2, ms=5.5, mew=0, gid="Average" if effect else None)
        if len(x) < len(feature.grid) and ruler.blank is not None:
            ax.plot(ruler.blank, curve[-1], "o", color=colour, ms=5.5, mew=0)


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


def _name_points(ax: Axes, names: dict[int, str], points: Floats) -> None:
    """Put each name as near its point as it can lie without covering anything, with a line to it if that is far."""
    to_points = Affine2D().scale(72 / ax.figure.dpi)
    spots = (ax.transData + to_points).transform(points)
    left, bottom, _, top = ax.bbox.transformed(to_points).extents
    taken = np.vstack([np.hstack([spots - 4, spots + 4]), [left, top - 32, left + 80, top]])
    shifts = (_REACHES[:, None, None] * _WAYS).reshape(-1, 2)
    back, leaders = (1 - np.sign(shifts[:, 0].round(6))) / 2, []
    for at, name in zip(names, distinct_labels([*names.values()], 26), strict=True):
        width, half = 0.92 * text_width(name), 0.55 * FONT * (1 + name.count("\n"))
        x, y = (spots[at] + shifts).T
        y = y + np.sign(shifts[:, 1].round(6)) * half * (back == 0.5)
        boxes = np.column_stack([x - back * width, y - half, x + (1 - back) * width, y + half])
        covered = ((boxes[:, None, :2] < taken[:, 2:]) & (taken[:, :2] < boxes[:, None, 2:])).all(axis=2).sum(axis=1)
        outside = (boxes[:, 0] < left) | (boxes[:, 2] > 72 * WIDTH) | (boxes[:, 1] < bottom) | (boxes[:, 3] > top)
        best = int((covered + 100 * outside).argmin())
        taken = np.vstack([taken, boxes[best]])
        align = {0: "left", 0.5: "center", 1: "right"}[back[best]]
        offset = x[best] - spots[at, 0], y[best] - spots[at, 1]
        ax.annotate(name, points[at], offset, textcoords="offset points", ha=align, va="center")
        leaders += [[spots[at], spots[at] + shifts[best]]] * (best >= len(_WAYS))
    if leaders:
        ends = (ax.transData + to_points).inverted().transform(np.reshape(leaders, (-1, 2))).reshape(-1, 2, 2)
        ax.plot(*strokes(ends[:, :, 0], ends[:, :, 1]), color=GREY, lw=0.6, zorder=1)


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
