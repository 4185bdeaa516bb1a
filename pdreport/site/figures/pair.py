"""Two features at once."""

import numpy as np
from matplotlib.axes import Axes

from pdreport.arrays import Bools, Floats
from pdreport.report.effects import Feature, Pair
from pdreport.report.values import Value
from pdreport.site.figures.ruler import Ruler
from pdreport.site.figures.style import (
    FONT,
    GREY,
    GROUPS,
    HEIGHT,
    WIDTH,
    distinct_labels,
    frame,
    outcome_ticks,
    padded,
    set_ticks,
    spread_out,
    text_width,
)
from pdreport.site.figures.views import outcome_title, places_of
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
    shown = pd if empty.all() else pd[~empty]
    bounds = (0, 1) if voice.probability else None
    limits = padded(float(shown.min()), float(shown.max()), voice.report.output(pair.output).sd, bounds)
    title = outcome_title(voice, pair.output)
    if len(grids[0]) <= _FEW and voice.on_line(features[1]):
        _draw_lines(ax, voice, features, grids, pd, empty, limits, title)
    else:
        _draw_heat(ax, voice, features, grids, np.ma.masked_array(pd, empty), limits, pair.output)


def _draw_lines(
    ax: Axes,
    voice: Voice,
    features: list[Feature],
    grids: list[list[Value]],
    pd: Floats,
    empty: Bools,
    limits: tuple[float, float],
    title: str,
) -> None:
    ruler = Ruler(voice, features[1])
    ruler.scale(ax)
    ruler.tick(ax)
    ax.set_ylim(limits)
    ax.yaxis.grid(True)
    x = places_of(features[1], grids[1])
    names = distinct_labels([voice.value(features[0].name, value) for value in grids[0]], 16)
    heights = spread_out(
        pd[:, -1], 0.07 * (1 + max(name.count("\n") for name in names)) * (limits[1] - limits[0]), *limits
    )
    for curve, hole, name, height, colour in zip(pd, empty, names, heights, GROUPS, strict=False):
        ax.plot(x, curve, color=colour, lw=1, ls=":")
        ax.plot(x, np.where(hole, np.nan, curve), "o-", color=colour, lw=2.2, ms=3, label=name)
        for at, place in ruler.beside(grids[1]):
            ax.plot(place, curve[at], "o", color=colour, alpha=0.2 if hole[at] else 1)
        ax.text(1, height, name, color=colour, weight="bold", va="center", transform=ax.get_yaxis_transform())
    left = outcome_ticks(ax.yaxis, limits, probability=voice.probability)
    top = f"{title}, a line for each {voice.name(features[0].name)}"
    frame(ax, top=top, below=ruler.name, left=left, right=10 + 1.1 * max(map(text_width, names)))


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
    down = distinct_labels([voice.value(features[0].name, value) for value in grids[0]], 22)
    left = set_ticks(ax.yaxis, np.arange(len(down), dtype=float), down)
    across, room = [voice.value(features[1].name, value) for value in grids[1]], 72 * WIDTH - left - 80
    step = int(np.ceil(len(across) * (max(map(text_width, across)) + 8) / room))
    turned = step > 1 and not voice.on_line(features[1])
    across, step = (distinct_labels(across, 30), 1) if turned else (across, step)
    under = set_ticks(ax.xaxis, np.arange(len(across), dtype=float)[::-step], across[::-step]) * turned
    ax.tick_params("x", labelrotation=90 * turned, labelsize=min(FONT, room / len(across)) if turned else FONT)
    pitch = 0.19 * (1 + max(label.count("\n") for label in down))
    if not voice.on_line(features[0]):
        ax.invert_yaxis()
    if pd.size <= _FEW_CELLS and pd.shape[1] <= _FEW:
        for row, column in zip(*np.nonzero(~np.ma.getmaskarray(pd)), strict=True):
            colour = "black" if pd[row, column] > sum(limits) / 2 else "white"
            ax.text(column, row, voice.level(output, pd[row, column]), color=colour, ha="center", va="center")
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
