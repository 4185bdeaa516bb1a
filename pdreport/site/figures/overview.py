"""Several features' average curves, small and on one scale. They share one Axes, which is far quicker than many."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pdreport.arrays import Floats
from pdreport.numerals import number
from pdreport.report.effects import Effect, Feature
from pdreport.site.figures.readout import record
from pdreport.site.figures.ruler import Ruler, places_of
from pdreport.site.figures.style import (
    GREY,
    GROUPS,
    WIDTH,
    draw_key,
    key_height,
    padded,
    round_places,
    short,
    strokes,
    text_width,
    wrapped,
)
from pdreport.site.figures.views import Curve, level_ranks, outcome_title
from pdreport.site.names import INK, MUTED
from pdreport.site.words.voice import VERDICTS, Voice

_ACROSS, _CURVE, _GAP, _LINE = 3, 62, 16, 13
"""Panels in a row, and in points: a curve's height, the room between panels, and a line of text."""
_MOST_DOTS = 12


@dataclass(frozen=True)
class _Panel:
    name: Sequence[str]
    feature: Feature
    effect: Effect
    curves: list[Curve]


def draw_panels(ax: Axes, voice: Voice, named: Sequence[tuple[Sequence[str], Feature]]) -> None:
    """Each feature comes with the lines of its name. Its panel shows the output that the overview's words tell of.

    The Axes is the whole figure, measured in points from its top left corner.
    """
    report, across = voice.report, min(len(named), _ACROSS) if len(named) != 4 else 2
    shared = len(report.outputs) == 1 or (voice.probability and len(report.outputs) <= len(GROUPS))
    told = {feature.name: effect for feature, effect in report.mentioned(report.overview.main)}
    panels = []
    for lines, feature in named:
        effect = told.get(feature.name, feature.lead)
        panels.append(_Panel(lines, feature, effect, _curves(voice, feature, effect, shared)))
    heights = np.concatenate([curve.values for panel in panels for curve in panel.curves])
    low, high = padded(
        heights.min(),
        heights.max(),
        report.outputs[0].sd if shared else 1,
        (0, 1) if shared and voice.probability else None,
    )
    ticks = round_places(low, high, 3) if shared else []
    labels = [f"{number(100 * tick)}%" if voice.probability else short(tick, 4, high - low) for tick in ticks]
    left = 10 + max(map(text_width, labels), default=0)
    width = (72 * WIDTH - left) / across - _GAP
    columns = int(width / text_width("n"))
    title = (
        outcome_title(voice, report.outputs[0].name)
        if len(report.outputs) == 1
        else "Chance"
        if shared
        else "Predictions"
    )
    title = wrapped(f"{title}, on average", 60)
    key = [(f"— {voice.which(one.name)}", colour) for one, colour in zip(report.outputs, GROUPS, strict=False)]
    key, bottom = key if shared and key[1:] else [], 4.0 + _LINE * (1 + title.count("\n"))
    ax.text(4, 4, title, va="top")
    for row in (panels[start : start + across] for start in range(0, len(panels), across)):
        names = ["\n".join(wrapped(line, columns - 1, 4) for line in panel.name) for panel in row]
        top = bottom + 12 + _LINE * (2 + max(name.count("\n") for name in names))
        bottom = top + _CURVE + _LINE + 4
        height: Any = partial(np.interp, xp=[low, high], fp=[top + _CURVE, top])
        for tick, label in zip(ticks, labels, strict=True):
            ax.text(left - 8, height(tick), label, ha="right", va="center")
        for at, (name, panel) in enumerate(zip(names, row, strict=True)):
            feature, x = panel.feature, left + at * (width + _GAP)
            ax.plot(
                *strokes(np.array([x, x + width]), height(np.array(ticks or [0]))[:, None]),
                color=GREY,
                lw=0.6,
                alpha=0.4,
            )
            ax.text(x, top - _LINE - 3, name, weight="bold", va="bottom")
            label = VERDICTS[feature.lead.verdict][0] if shared else voice.which(panel.effect.output)
            ax.text(x, top - 3, label, color=GROUPS[1] if feature.lead.verdict == "hidden" else MUTED, va="bottom")
            shares, ends = _places(voice, feature, panel.effect)
            for curve in panel.curves:
                _draw_curve(ax, voice, feature, curve, x + width * shares, height(curve.values), shared)
            for end, text, side in zip((x, x + width), _fitted(ends, columns), ("left", "right"), strict=True):
                ax.text(end, top + _CURVE + 3, text, color=MUTED, ha=side, va="top")
    tall = bottom + 4 + key_height(key)
    assert isinstance(ax.figure, Figure)
    ax.figure.set_size_inches(WIDTH, tall / 72)
    ax.set(position=(0, 0, 1, 1), xlim=(0, 72 * WIDTH), ylim=(tall, 0))
    ax.set_axis_off()
    draw_key(ax, key)


def _curves(voice: Voice, feature: Feature, effect: Effect, shared: bool) -> list[Curve]:
    """Of outputs that share no scale, only this effect's is drawn, in standard deviations about the mean."""
    output = voice.report.output(effect.output)
    if not shared:
        return [Curve(voice.which(effect.output), INK, (np.array(effect.jointly.pd) - output.mean) / output.sd)]
    if feature.effects[1:]:
        return [
            Curve(voice.which(one.output), GROUPS[at], np.array(one.jointly.pd))
            for at, one in enumerate(feature.effects)
        ]
    return [Curve("Average", INK, np.array(effect.jointly.pd))]


def _places(voice: Voice, feature: Feature, effect: Effect) -> tuple[Floats, list[str]]:
    """How far across the panel each grid value is, or NaN if it is left out, and the names of the two ends."""
    if voice.on_line(feature):
        shares = Ruler(voice, feature).share(places_of(feature))
        if apart := [at for at, value in enumerate(feature.grid) if value in feature.apart]:
            shares = 0.25 + 0.75 * shares
            shares[apart] = np.linspace(0.02, 0.15, len(apart))
    else:
        ranks = level_ranks(feature, effect.jointly.pd)
        shares = 0.06 + 0.88 * ranks / ranks.max()
    ends = np.nanargmin(shares), np.nanargmax(shares)
    return shares, [voice.value(feature.name, feature.grid[at]) for at in ends]


def _fitted(ends: list[str], columns: int) -> list[str]:
    """The page and the pointer have them whole."""
    room = [max(columns // 2, columns - 2 - len(other)) for other in ends[::-1]]
    return [
        text if "\n" not in wrapped(text, most) else wrapped(text, most - 1).split("\n")[0] + "…"
        for text, most in zip(ends, room, strict=True)
    ]


def _draw_curve(ax: Axes, voice: Voice, feature: Feature, curve: Curve, x: Floats, y: Floats, shared: bool) -> None:
    line = np.isfinite(places_of(feature)) & voice.on_line(feature)
    ax.plot(x[line], y[line], color=curve.colour, lw=2)
    ax.plot(x[~line], y[~line], "o", color=curve.colour, ms=6 if len(x) <= _MOST_DOTS or line.any() else 3, mew=0)
    show = partial(voice.level, feature.lead.output) if shared else number
    series = f"{curve.name}, by {voice.name(feature.name)}"
    record(
        ax,
        series,
        (x, y),
        [(value, voice.value(feature.name, value, unit=True)) for value in feature.grid],
        curve.values,
        show,
    )
