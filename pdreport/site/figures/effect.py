"""Drawing a view: lines along a number line, or rows of dots for levels, which have no order to join."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis

from pdreport.arrays import Bools, Floats, widened
from pdreport.numerals import percent
from pdreport.report.effects import Feature
from pdreport.site.figures.readout import record
from pdreport.site.figures.ruler import Ruler, places_of
from pdreport.site.figures.style import (
    GROUPS,
    HEIGHT,
    draw_key,
    frame,
    is_guest,
    key_height,
    level_axis,
    outcome_ticks,
    shade,
    spread_out,
    strokes,
    text_width,
    wrapped,
)
from pdreport.site.figures.views import Curve, View, effect_view, grid_words, level_ranks, outputs_view
from pdreport.site.names import INK, PAPER
from pdreport.site.words.voice import Voice

_STRIP = 0.1
"""The share of the height that shows where the data lies."""
_NEAR, _FAR = 0.5, 0.17
_LABEL_COLUMNS, _LINE_POINTS = 19, 13
_RING: dict[str, Any] = {"marker": "o", "mfc": "none", "mec": GROUPS[1], "mew": 2.2, "ms": 15, "clip_on": False}


def draw_view(ax: Axes, view: View, key: Sequence[tuple[str, str]] = ()) -> None:
    if view.voice.on_line(view.feature):
        _draw_lines(ax, view, Ruler(view.voice, view.feature), key_height(key))
    else:
        named = [(f"{_marker(curve)[1]} {curve.name}", curve.colour) for curve in view.bold if curve.name[1:]]
        key = key or (named if named[1:] else [])
        _draw_levels(ax, view, key_height(key))
    draw_key(ax, key)


def _tick(axis: Axis, view: View) -> float:
    return outcome_ticks(axis, view.limits, probability=view.voice.probability, change=view.is_change)


def _draw_lines(ax: Axes, view: View, ruler: Ruler, footer: float) -> None:
    (low, high), places = view.limits, places_of(view.feature) if view.steps is None else view.steps
    labels = [wrapped(curve.name, _LABEL_COLUMNS if view.bold[2:] else 9) for curve in view.bold]
    room = np.array([_LINE_POINTS * (label.count("\n") + 1) + 4 for label in labels])
    height, right = max(HEIGHT, (room.sum() + 100) / 72), 12 + 1.07 * max(map(text_width, labels), default=0)
    ruler.scale(ax)
    ax.set_ylim(low - (high - low) * _STRIP / (1 - _STRIP), high)
    ax.yaxis.grid(True)
    ax.xaxis.grid(False)
    left, ticks = _tick(ax.yaxis, view), ruler.tick(ax, right)
    frame(ax, top=view.title, below=ruler.name, left=left, right=right, height=height, footer=footer, ticks=ticks)
    if view.feature.mass:
        ruler.show_data(ax, 0.85 * _STRIP)
    line = np.isfinite(places)
    x, beside = places[line], [] if line.all() else ruler.beside()
    if view.band is not None:
        shade(
            ax,
            np.r_[x, x[::-1]],
            np.r_[view.band[0, line], view.band[1, line][::-1]],
            color=GROUPS[2],
            alpha=0.15,
            gid="band",
        )
    for curve in view.thin:
        far = _far_of(curve)
        halves, heights, faint = _halved(x, curve.values[:, line], far[:, line])
        for alpha, shown in ((_FAR, widened(faint)), (_NEAR, ~faint)):
            if shown.any():
                curves = strokes(halves, np.where(shown, heights, np.nan))
                ax.plot(*curves, color=curve.colour, alpha=alpha, lw=0.7, gid=f"{curve.name}-{alpha}")
        for slot, (at, _) in zip(ruler.slots.values(), beside, strict=False):
            spots = ruler.at(slot + 0.025 * _jitter(len(far)))
            _dots(ax, spots, curve.values[:, at], far[:, at], curve.colour, 1e-4 * (x[-1] - x[0]))
    for index, curve in enumerate(view.bold):
        far, spots = _far_of(curve), places.copy()
        looks: dict[str, Any] = {"color": curve.colour, "lw": 2.4, "ls": (0, (3, 1.5)) if curve.dashed else "-"}
        alpha = 0.25 if far[line].any() else 1
        ax.plot(x, curve.values[line], label=curve.name, gid=f"bold-{index}", alpha=alpha, **looks)
        if far[line].any():
            halves, heights, faint = _halved(x, curve.values[line], far[line])
            ax.plot(halves, np.where(faint, np.nan, heights), **looks)
        for at, place in beside:
            spots[at] = place
            ax.plot(place, curve.values[at], "o", color=curve.colour, mec=PAPER, ms=8, alpha=0.25 if far[at] else 1)
        if view.marked is not None and curve is view.bold[-1]:
            ax.plot(spots[view.marked], curve.values[view.marked], **_RING)
        if view.steps is None:
            record(ax, curve.name, (spots, curve.values), grid_words(view.voice, view.feature), curve.values, view.show)
    if view.bold:
        if is_guest(ax):
            # Beside someone else's axes there may be no room for the names.
            ax.set_xlim(right=max(ax.get_xlim()[1], float(ruler.at(np.array(1.33)))))
        ends = np.array([[high, *curve.values[line & np.isfinite(curve.values)]][-1] for curve in view.bold])
        heights = spread_out(ends, room * (high - low) / (1 - _STRIP) / (72 * height - 70 - ticks), low, high)
        for curve, label, y in zip(view.bold, labels, heights, strict=True):
            ax.text(float(ruler.at(np.array(1.035))), y, label, color=curve.colour, weight="bold", va="center")


def _far_of(curve: Curve) -> Bools:
    return np.zeros(curve.values.shape, dtype=bool) if curve.far is None else curve.far


def _halved(x: Floats, ice: Floats, far: Bools) -> tuple[Floats, Floats, Bools]:
    """With a point in the middle of each step, so that a far value makes only its own half of the step faint."""
    if not far.any():
        return x, ice, far

    def middles(values: Floats) -> Floats:
        twice = values.repeat(2, axis=-1)
        return (twice[..., 1:] + twice[..., :-1]) / 2

    return middles(x), middles(ice), middles(far * 1.0) == 1


def _marker(curve: Curve) -> tuple[str, str]:
    """For matplotlib, and for the key."""
    return ("D", "◆") if curve.colour == INK else ("s", "■") if curve.dashed else ("o", "●")


def _draw_levels(ax: Axes, view: View, footer: float) -> None:
    """Each level has a band, and in it each colour has a lane, so that no mark hides another."""
    voice, feature = view.voice, view.feature
    ranks = level_ranks(feature, view.bold[-1].values if view.bold else view.thin[0].values.mean(axis=0))
    order, lanes = np.argsort(ranks), [*dict.fromkeys(curve.colour for curve in view.bold or view.thin)]
    whole = "weight" if voice.report.data.weights else "rows"
    notes = [f"{percent(feature.mass[at])} of {whole}" if feature.mass else "" for at in order]
    left, height = level_axis(ax, [voice.value(feature.name, feature.grid[at]) for at in order], notes, len(lanes))
    _tick(ax.xaxis, view)
    ax.set_xlim(view.limits)
    frame(ax, top=voice.axis_name(feature.name), below=view.title, left=left, right=20, height=height, footer=footer)
    offsets = dict(zip(lanes, 0.8 * ((np.arange(len(lanes)) + 0.5) / len(lanes) - 0.5), strict=True))
    for curve in view.thin:
        spots = (
            ranks
            + offsets.get(curve.colour, offsets[lanes[0]])
            + 0.3 / len(lanes) * _jitter(len(curve.values))[:, None]
        )
        _dots(ax, curve.values.ravel(), spots.ravel(), _far_of(curve).ravel(), curve.colour, 1e-4 * np.ptp(view.limits))
    if view.band is not None:
        ax.plot(
            *strokes(view.band.T, ranks[:, None]), color=GROUPS[2], alpha=0.15, lw=14, solid_capstyle="butt", gid="band"
        )
    for index, curve in enumerate(view.bold):
        y, lettered = ranks + offsets[curve.colour], len(curve.name) == 1
        looks: dict[str, Any] = {"color": curve.colour, "mec": PAPER, "ms": 12 if lettered else 8.5}
        ax.plot(curve.values, y, _marker(curve)[0], label=curve.name, gid=f"bold-{index}", **looks)
        if view.marked is not None and curve is view.bold[-1]:
            ax.plot(curve.values[view.marked], y[view.marked], **_RING)
        for spot in zip(curve.values, y, strict=True) if lettered else ():
            ax.text(*spot, curve.name, color=PAPER, size=8, weight="bold", ha="center", va="center_baseline")
        record(ax, curve.name, (curve.values, y), grid_words(voice, feature), curve.values, view.show)


def _dots(ax: Axes, x: Floats, y: Floats, far: Bools, colour: str, length: float) -> None:
    """Each dot is a stroke of almost no length, since markers would make the file many times larger."""
    for alpha, shown in ((_FAR, far), (_NEAR, ~far)):
        if shown.any():
            spots = strokes(x[shown, None] + [0, length], y[shown, None])
            ax.plot(*spots, color=colour, alpha=alpha, lw=3.5, zorder=1.8, snap=False)


def _jitter(count: int) -> Floats:
    """Evenly scattered offsets from -1 to 1."""
    return np.arange(count) * 0.618034 % 1 * 2 - 1


def draw_effect(ax: Axes, voice: Voice, feature: Feature) -> None:
    several = len(feature.effects) > 1
    draw_view(ax, outputs_view(voice, feature) if several else effect_view(voice, feature, feature.lead))
