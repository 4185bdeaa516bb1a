"""Where on its curve an expectation breaks."""

from dataclasses import replace
from functools import partial

import numpy as np
from matplotlib.axes import Axes

from pdreport.report.measures import Check
from pdreport.site.figures.readout import record
from pdreport.site.figures.ruler import Ruler, places_of
from pdreport.site.figures.style import GROUPS, draw_key, frame, key_height, outcome_ticks, padded, shade
from pdreport.site.figures.views import grid_words, outcome_title
from pdreport.site.names import INK
from pdreport.site.words.voice import Voice


def draw_breach(ax: Axes, voice: Voice, check: Check) -> None:
    feature = replace(voice.report.by_name[check.expectation.feature], grid=check.tried, apart=[])
    ruler, curve = Ruler(voice, feature), np.array(check.curve)
    ruler.scale(ax)
    ruler.tick(ax)
    # A small breach still breaks the rule, so the axis is as short as it needs to show.
    limits = padded(
        curve.min(), curve.max(), max(np.ptp(curve), check.worst / 2) or 1, (0, 1) if voice.probability else None
    )
    ax.set_ylim(limits)
    ax.yaxis.grid(True)
    whose = "the rows that break it there" if check.of_breakers else "all rows"
    key = [(f"— Average of {whose}", INK), ("▌Where it breaks most", GROUPS[1])]
    left = outcome_ticks(ax.yaxis, limits, probability=voice.probability)
    frame(ax, top=outcome_title(voice, check.output), below=ruler.name, left=left, footer=key_height(key))
    ax.plot(ruler.line, curve[: len(ruler.line)], color=INK, lw=2.2, gid="Average")
    record(
        ax,
        "Average",
        (places_of(feature), curve),
        grid_words(voice, feature),
        curve,
        partial(voice.level, check.output),
    )
    if check.stretch and all(end in check.tried for end in check.stretch):
        x = np.repeat(places_of(feature, check.stretch), 2)
        shade(ax, x, [0, 1, 1, 0], color=GROUPS[1], alpha=0.2, transform=ax.get_xaxis_transform(), gid="stretch")
        ax.plot(x, [*limits, *limits[::-1]], color=GROUPS[1], lw=0.8)
    draw_key(ax, key)
