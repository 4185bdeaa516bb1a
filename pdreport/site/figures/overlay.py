"""One feature's curves in two reports."""

from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes

from pdreport.report.effects import Effect, Feature
from pdreport.site.figures.ruler import Ruler
from pdreport.site.figures.style import GROUPS, draw_key, frame, key_height, level_axis, outcome_ticks, padded
from pdreport.site.figures.views import outcome_title, places_of
from pdreport.site.words.rules import group_letter, rule_text
from pdreport.site.words.voice import Voice

_LOOKS = (GROUPS[1], (0, (3, 1.5)), "s", "▪▪▪"), (GROUPS[0], "-", "o", "—")


def draw_overlay(
    ax: Axes, voice: Voice, old: tuple[Feature, Effect], new: tuple[Feature, Effect], names: tuple[str, str]
) -> None:
    """Each report keeps its own grid. PD is bold, and the groups of a finding are thin, with a letter each."""
    groups = [effect.subgroups if effect.is_finding and effect.has_groups else [] for _, effect in (old, new)]
    curves = [np.array([e.pd, *(group.curve for group in own)]) for (_, e), own in zip((old, new), groups, strict=True)]
    letters = [
        [*map(group_letter, range(len(groups[0])))],
        [group_letter(len(groups[0]) + at) for at in range(len(groups[1]))],
    ]
    key = [(f"{sign} {name}", colour) for name, (colour, *_, sign) in zip(names, _LOOKS, strict=True)]
    key += [
        (f"{letter}: {rule_text(voice, group.conditions)}", looks[0])
        for own, marks, looks in zip(groups, letters, _LOOKS, strict=True)
        for letter, group in zip(marks, own, strict=True)
    ]
    low, high = min(part.min() for part in curves), max(part.max() for part in curves)
    limits = padded(low, high, voice.report.output(new[1].output).sd, (0, 1) if voice.probability else None)
    grid, title = list(dict.fromkeys([*new[0].grid, *old[0].grid])), outcome_title(voice, new[1].output)
    versions = list(zip(names, (old[0], new[0]), curves, letters, _LOOKS, strict=True))
    if voice.on_line(old[0]) and voice.on_line(new[0]):
        ruler = Ruler(voice, replace(new[0], grid=[grid[at] for at in np.argsort(places_of(new[0], grid))]))
        ruler.scale(ax)
        ruler.tick(ax)
        ax.set_ylim(limits)
        ax.yaxis.grid(True)
        for side, (name, feature, own, marks, (colour, dashes, marker, _)) in enumerate(versions):
            x = places_of(feature)
            ax.plot(x, own[0], color=colour, ls=dashes, lw=2.6, label=name)
            for mark, curve in zip(marks, own[1:], strict=True):
                ax.plot(x, curve, color=colour, ls=dashes, lw=0.9)
                place = float(ruler.at(np.array(1.02 + 0.035 * side))), curve[np.isfinite(x)][-1]
                ax.text(*place, mark, color=colour, weight="bold", va="center")
            for at, slot in ruler.beside(feature.grid):
                ax.plot(slot, own[0, at], marker, color=colour)
        left = outcome_ticks(ax.yaxis, limits, probability=voice.probability)
        frame(ax, top=title, below=ruler.name, left=left, right=30, footer=key_height(key))
    else:
        left, height = level_axis(ax, [voice.value(new[0].name, value) for value in grid], [""] * len(grid), 2)
        ax.set_xlim(limits)
        for side, (name, feature, own, marks, (colour, _, marker, _)) in enumerate(versions):
            rows = np.array([grid.index(value) for value in feature.grid]) + 0.4 * side - 0.2
            ax.plot(own[0], rows, marker, color=colour, ms=8, label=name)
            for mark, curve in zip(marks, own[1:], strict=True):
                for at, row in zip(curve, rows, strict=True):
                    ax.text(at, row, mark, color=colour, size=9, ha="center", va="center")
        outcome_ticks(ax.xaxis, limits, probability=voice.probability)
        frame(ax, top=voice.axis_name(new[0].name), below=title, left=left, height=height, footer=key_height(key))
    draw_key(ax, key)
