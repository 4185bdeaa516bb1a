"""One feature's curves in two reports."""

from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes

from pdreport.report.schema import Effect, Feature
from pdreport.site.figures.ruler import Ruler
from pdreport.site.figures.style import GROUPS, INK, frame, outcome_ticks, padded, set_ticks, wrapped
from pdreport.site.figures.views import on_line, outcome_title, places_of
from pdreport.site.words.voice import Voice


def draw_overlay(ax: Axes, voice: Voice, old: tuple[Feature, Effect], new: tuple[Feature, Effect]) -> None:
    """Each report keeps its own grid. PD is bold, and the groups of a finding are thin."""
    versions = [("Old", *old, GROUPS[1], (0, (3, 1.5)), "s"), ("New", *new, GROUPS[0], "-", "o")]
    curves = [np.array([e.pd, *(g.curve for g in e.subgroups if e.is_finding)]) for _, e in (old, new)]
    low, high = min(part.min() for part in curves), max(part.max() for part in curves)
    limits = padded(low, high, voice.report.output(new[1].output).sd, (0, 1) if voice.probability else None)
    grid = list(dict.fromkeys([*new[0].grid, *old[0].grid]))
    title = outcome_title(voice, new[1].output)
    if on_line(old[0]) and on_line(new[0]):
        both = replace(new[0], grid=[grid[at] for at in np.argsort(places_of(new[0], grid))])
        ruler = Ruler(voice, both)
        ruler.scale(ax)
        ruler.tick(ax)
        for (name, feature, _, colour, dashes, marker), own in zip(versions, curves, strict=True):
            ax.plot(places_of(feature), own[0], color=colour, ls=dashes, lw=2.6, label=name)
            for group in own[1:]:
                ax.plot(places_of(feature), group, color=colour, ls=dashes, lw=0.9)
            if None in feature.grid and ruler.blank is not None:
                ax.plot(ruler.blank, own[0, -1], marker, color=colour)
        ax.set_ylim(limits)
        ax.yaxis.grid(True)
        frame(
            ax,
            top=title,
            below=ruler.name,
            left=outcome_ticks(ax.yaxis, limits, probability=voice.probability),
            right=70,
        )
    else:
        for (name, feature, _, colour, _, marker), own, lane in zip(versions, curves, (-0.15, 0.15), strict=True):
            rows = np.array([grid.index(value) for value in feature.grid]) + lane
            ax.plot(own[0], rows, marker, color=colour, ms=8, label=name)
            ax.plot(own[1:].ravel(), np.tile(rows, len(own) - 1), marker, color=colour, ms=3)
        labels = [wrapped(voice.value(new[0].name, value), 22) for value in grid]
        left = set_ticks(ax.yaxis, np.arange(len(grid), dtype=float), labels)
        outcome_ticks(ax.xaxis, limits, probability=voice.probability)
        ax.set(xlim=limits, ylim=(len(grid) - 0.5, -0.5))
        ax.grid(True)
        height = 1.2 + max(0.3 * len(grid), 1.2)
        frame(ax, top=voice.axis_name(new[0].name), below=title, left=left, right=70, height=height)
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1), borderaxespad=0, handlelength=1.5, labelcolor=INK)
