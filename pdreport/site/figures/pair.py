"""Two features at once."""

from dataclasses import replace
from functools import partial

import numpy as np
from matplotlib.axes import Axes

from pdreport.arrays import Floats
from pdreport.report.effects import Feature, Pair
from pdreport.report.values import Value
from pdreport.site.figures.effect import draw_view
from pdreport.site.figures.readout import record
from pdreport.site.figures.style import (
    FONT,
    GREY,
    GROUPS,
    HEIGHT,
    WIDTH,
    frame,
    outcome_ticks,
    padded,
    set_ticks,
    text_width,
    wrapped,
)
from pdreport.site.figures.views import Curve, View, grid_words, outcome_title
from pdreport.site.words.voice import Voice

_FEW = 5
_FEW_CELLS = 48


def draw_pair(ax: Axes, voice: Voice, pair: Pair) -> None:
    """A line for each value of a feature with few, where the other is numeric. Otherwise a heat map."""
    features = [voice.report.by_name[name] for name in pair.features]
    grids, pd, empty = pair.grids, np.array(pair.pd), np.array(pair.empty)
    across = [
        (voice.on_line(f), len(grid) if voice.on_line(f) else -len(grid))
        for f, grid in zip(features, grids, strict=True)
    ]
    if across[0] > across[1]:
        features, grids, pd, empty = features[::-1], grids[::-1], pd.T, empty.T
    if len(grids[0]) <= _FEW and voice.on_line(features[1]):
        names = [voice.value(features[0].name, value) for value in grids[0]]
        curves = [Curve(*parts) for parts in zip(names, GROUPS, pd, empty, strict=False)]
        title = f"{outcome_title(voice, pair.output)}, a line for each {voice.name(features[0].name)}"
        apart = [value for value in features[1].apart if value in grids[1]]
        draw_view(
            ax, View(voice, replace(features[1], grid=grids[1], mass=[], apart=apart), pair.output, title, curves)
        )
        return
    shown, bounds = pd if empty.all() else pd[~empty], (0, 1) if voice.probability else None
    limits = padded(float(shown.min()), float(shown.max()), voice.report.output(pair.output).sd, bounds)
    _draw_heat(ax, voice, features, grids, np.ma.masked_array(pd, empty), limits, pair.output)


def _draw_heat(
    ax: Axes,
    voice: Voice,
    features: list[Feature],
    grids: list[list[Value]],
    pd: Floats,
    limits: tuple[float, float],
    output: str,
) -> None:
    """Cells are of equal size, so that a numeric axis is spaced by the rows and not by the values."""
    edges = [np.arange(len(grid) + 1) - 0.5 for grid in grids]
    mesh = ax.pcolormesh(edges[1], edges[0], pd, vmin=limits[0], vmax=limits[1], cmap="viridis", snap=True)
    ax.set(xlim=edges[1][[0, -1]], ylim=edges[0][[0, -1]])
    ax.plot(*np.nonzero(np.ma.getmaskarray(pd))[::-1], "x", color=GREY, ms=4, mew=0.7)
    down = [wrapped(voice.value(features[0].name, value), 22) for value in grids[0]]
    left = set_ticks(ax.yaxis, np.arange(len(down), dtype=float), down)
    across, room = [voice.value(features[1].name, value) for value in grids[1]], 72 * WIDTH - left - 80
    step = int(np.ceil(len(across) * (max(map(text_width, across)) + 8) / room))
    turned = step > 1 and not voice.on_line(features[1])
    across, step = ([wrapped(name, 30) for name in across], 1) if turned else (across, step)
    under = set_ticks(ax.xaxis, np.arange(len(across), dtype=float)[::-step], across[::-step]) * turned
    ax.tick_params("x", labelrotation=90 * turned, labelsize=min(FONT, room / len(across)) if turned else FONT)
    pitch = 0.19 * (1 + max(label.count("\n") for label in down))
    if not voice.on_line(features[0]):
        ax.invert_yaxis()
    if pd.size <= _FEW_CELLS and pd.shape[1] <= _FEW:
        for row, column in zip(*np.nonzero(~np.ma.getmaskarray(pd)), strict=True):
            colour = "black" if pd[row, column] > sum(limits) / 2 else "white"
            ax.text(column, row, voice.level(output, pd[row, column]), color=colour, ha="center", va="center")
    words = [grid_words(voice, replace(feature, grid=grid)) for feature, grid in zip(features, grids, strict=True)]
    for row, (_, name) in enumerate(words[0]):
        spots = np.arange(pd.shape[1]), np.full(pd.shape[1], row)
        record(ax, name, spots, words[1], np.ma.filled(pd[row], np.nan), partial(voice.level, output))
    top = f"{voice.axis_name(features[0].name)}; the colour is the {voice.outcome(output)}"
    frame(
        ax,
        top=top,
        below=voice.axis_name(features[1].name),
        left=left,
        right=80,
        height=max(HEIGHT + 0.4, pitch * len(down) + 1.2) + under / 72,
        ticks=under,
    )
    bar = ax.figure.colorbar(mesh, cax=ax.inset_axes((1.03, 0, 0.035, 1)), boundaries=np.linspace(*limits, 33))
    assert bar.solids is not None
    bar.solids.set_edgecolor("face")
    bar.minorticks_off()
    bar.outline.set_visible(False)
    outcome_ticks(bar.ax.yaxis, limits, probability=voice.probability)
