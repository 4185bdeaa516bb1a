"""One feature's curves: lines along a number line, or rows of dots for levels, which have no order to join."""

from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes

from pdreport.arrays import Bools, Floats, widened
from pdreport.numerals import percent
from pdreport.report.effects import Effect, Feature
from pdreport.site.figures.observed import draw_observed
from pdreport.site.figures.ruler import BLANK, Ruler
from pdreport.site.figures.style import (
    GROUPS,
    draw_key,
    frame,
    is_guest,
    key_height,
    level_axis,
    shade,
    spread_out,
    strokes,
)
from pdreport.site.figures.views import View, view_of
from pdreport.site.names import INK, PAPER
from pdreport.site.words.rules import group_letter, rule_text
from pdreport.site.words.voice import Voice

ALE_COLOUR = GROUPS[6]

_STRIP = 0.1
"""The share of the height that shows where the data lies."""
_NEAR, _FAR = 0.55, 0.2


def draw_effect(
    ax: Axes, voice: Voice, feature: Feature, effect: Effect, kind: str, footer: float = 0, *, numbered: bool = False
) -> None:
    """`footer` is room to leave at the bottom, in points. Groups are `numbered` where letters mean other groups."""
    if kind == "observed":
        draw_observed(ax, voice, feature, effect, footer)
        return
    view = view_of(voice, feature, effect, kind)
    view = replace(view, marks="123456789") if numbered else view
    if voice.on_line(feature):
        _draw_lines(ax, view, Ruler(voice, feature), footer)
    else:
        _draw_levels(ax, view, voice, feature, footer)


def _draw_lines(ax: Axes, view: View, ruler: Ruler, footer: float) -> None:
    ruler.scale(ax)
    ruler.tick(ax)
    low, high = view.limits
    ax.set_ylim(low - (high - low) * _STRIP / (1 - _STRIP), high)
    ax.yaxis.grid(True)
    ax.xaxis.grid(False)
    frame(
        ax,
        top=view.title,
        below=ruler.name,
        left=view.tick(ax.yaxis),
        right=12 if ruler.slots else 62,
        footer=footer,
    )
    ruler.show_data(ax, 0.85 * _STRIP)
    line = np.isfinite(view.places)
    x, beside = view.places[line], [] if line.all() else ruler.beside()
    for group, colour in enumerate(view.colours):
        ice, far = view.ice[view.subgroup == group], view.far[view.subgroup == group]
        places, heights, faint = _halved(x, ice[:, line], far[:, line])
        for alpha, shown in ((_FAR, widened(faint)), (_NEAR, ~faint)):
            if shown.any():
                curves = strokes(places, np.where(shown, heights, np.nan))
                ax.plot(*curves, color=colour, alpha=alpha, lw=0.7, gid=f"ice-{group}-{alpha}")
        for slot, (at, _) in zip(ruler.slots.values(), beside, strict=False):
            spots = ruler.at(slot + 0.035 * _jitter(len(ice)))
            _dots(ax, spots, ice[:, at], far[:, at], colour, 1e-4 * (x[-1] - x[0]))
    if view.band is not None:
        shade(
            ax,
            np.r_[x, x[::-1]],
            np.r_[view.band[0, line], view.band[1, line][::-1]],
            color=GROUPS[0],
            alpha=0.15,
            gid="band",
        )
    if len(view.others):
        ax.plot(*strokes(x, view.others[:, line]), color=GROUPS[0], lw=1, gid="fits")
    summaries = _summaries(view)
    for name, colour, curve in summaries:
        ax.plot(x, curve[line], color=PAPER, lw=4.4, alpha=0.8)
        ax.plot(x, curve[line], color=colour, lw=2.4, ls=(0, (3, 1.5)) if name == "ALE" else "-", label=name, gid=name)
        for at, place in beside:
            ax.plot(place, curve[at], "o", color=colour, mec=PAPER, ms=8)
    if summaries:
        if is_guest(ax):
            # Beside someone else's axes there may be no room for the names.
            ax.set_xlim(right=max(ax.get_xlim()[1], float(ruler.at(np.array(BLANK)))))
        ends = np.array([curve[line][-1] for _, _, curve in summaries])
        for (name, colour, _), y in zip(summaries, spread_out(ends, 0.07 * (high - low), low, high), strict=True):
            ax.text(float(ruler.at(np.array(1.03))), y, name, color=colour, weight="bold", va="center")


def _halved(x: Floats, ice: Floats, far: Bools) -> tuple[Floats, Floats, Bools]:
    """With a point in the middle of each step, so that a far value makes only its own half of the step faint."""
    if not far.any():
        return x, ice, far

    def middles(values: Floats) -> Floats:
        twice = values.repeat(2, axis=-1)
        return (twice[..., 1:] + twice[..., :-1]) / 2

    return middles(x), middles(ice), middles(far * 1.0) == 1


def _draw_levels(ax: Axes, view: View, voice: Voice, feature: Feature, footer: float) -> None:
    """Each level has a band, and in it each group has a lane."""
    lanes, whole = len(view.colours), "weight" if voice.report.data.weights else "rows"
    names = [voice.value(feature.name, level) for level in feature.grid]
    left, height = level_axis(ax, names, [f"{percent(share)} of {whole}" for share in feature.mass], lanes)
    view.tick(ax.xaxis)
    ax.set_xlim(view.limits)
    frame(
        ax,
        top=voice.axis_name(feature.name),
        below=view.title,
        left=left,
        right=20,
        height=height,
        footer=footer,
    )
    offsets = 0.8 * ((np.arange(lanes) + 0.5) / lanes - 0.5)
    for group, colour in enumerate(view.colours):
        ice, far = view.ice[view.subgroup == group], view.far[view.subgroup == group]
        spots = view.places + offsets[group] + 0.3 / lanes * _jitter(len(ice))[:, None]
        _dots(ax, ice.ravel(), spots.ravel(), far.ravel(), colour, 1e-4 * np.ptp(view.limits))
    if view.band is not None:
        bars = strokes(view.band.T, view.places[:, None])
        ax.plot(*bars, color=GROUPS[0], alpha=0.15, lw=14, solid_capstyle="butt", gid="band")
    if len(view.others):
        ax.plot(view.others.ravel(), np.resize(view.places, view.others.size), "|", color=GROUPS[0], ms=12, gid="fits")
    for index, (name, colour, curve) in enumerate(_summaries(view)):
        if index < len(view.means):
            ax.plot(curve, view.places + offsets[index], "o", color=colour, mec=PAPER, ms=12, label=name, gid=name)
            for x, y in zip(curve, view.places + offsets[index], strict=True):
                ax.text(x, y, name, color=PAPER, size=8, weight="bold", ha="center", va="center_baseline")
        elif name == "ALE":
            ax.plot(curve, view.places + 0.25, "^", color=colour, ms=8, label=name, gid=name)
        else:
            ax.plot(
                curve, view.places, "D", color=colour, mec=PAPER, ms=8, label=name, gid=name, zorder=1.9 + (lanes == 1)
            )


def _summaries(view: View) -> list[tuple[str, str, Floats]]:
    """The bold curves, the average last so that it lies on top."""
    return [
        *((view.marks[index], view.colours[index], curve) for index, curve in enumerate(view.means)),
        *([] if view.ale is None else [("ALE", ALE_COLOUR, view.ale)]),
        *(("Average", INK, curve) for curve in view.pd),
    ]


def _dots(ax: Axes, x: Floats, y: Floats, far: Bools, colour: str, length: float) -> None:
    """Each dot is a stroke of almost no length, since markers would make the file many times larger."""
    for alpha, shown in ((_FAR, far), (_NEAR, ~far)):
        if shown.any():
            spots = strokes(x[shown, None] + [0, length], y[shown, None])
            ax.plot(*spots, color=colour, alpha=alpha, lw=3.5, zorder=1.8, snap=False)


def _jitter(count: int) -> Floats:
    """Evenly scattered offsets from -1 to 1."""
    return np.arange(count) * 0.618034 % 1 * 2 - 1


def draw_with_key(ax: Axes, voice: Voice, feature: Feature, effect: Effect, kind: str) -> None:
    """The figure, with the groups' rules written under it."""
    groups = effect.subgroups if effect.has_groups and kind not in ("average", "observed") else []
    key = [(f"{group_letter(at)}: {rule_text(voice, group.conditions)}", GROUPS[at]) for at, group in enumerate(groups)]
    draw_effect(ax, voice, feature, effect, kind, footer=key_height(key))
    draw_key(ax, key)
