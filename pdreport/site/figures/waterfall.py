"""The figures of an explanation."""

from itertools import pairwise

import numpy as np
from matplotlib.axes import Axes

from pdreport.report.explanation import Explanation, WhatIf
from pdreport.site.figures.effect import draw_view
from pdreport.site.figures.style import GREY, GROUPS, frame, level_axis, outcome_ticks, padded, shade, text_width
from pdreport.site.figures.views import Curve, View, outcome_title
from pdreport.site.names import INK
from pdreport.site.words.explanation import own_value
from pdreport.site.words.voice import Voice

_MOST_BARS = 8


def draw_waterfall(ax: Axes, voice: Voice, found: Explanation) -> None:
    families, output = voice.report.families, found.output
    kept = families[: _MOST_BARS - (len(families) > _MOST_BARS)]
    rows = [
        (f"{voice.name(lead)} = {own_value(voice, found, lead)}", f"with {len(others)} related" * bool(others))
        for lead, *others in (one.features for one in kept)
    ]
    parts = [found.contributions[one.name] for one in kept]
    if others := len(families) - len(kept):
        rows, parts = [*rows, (f"{others} others", "")], [*parts, found.prediction - found.baseline - sum(parts)]
    rows = [("The table's mean", ""), *rows, ("This row", "")]
    left, height = level_axis(ax, [name for name, _ in rows], [note for _, note in rows])
    reached = found.baseline + np.cumsum([0, *parts])
    low, high = padded(min(*reached, found.usual[0]), max(*reached, found.usual[1]), voice.report.output(output).sd)
    ax.set_xlim(low, high)
    outcome_ticks(ax.xaxis, (low, min(high, 1) if voice.probability else high), probability=voice.probability)
    texts = [voice.level(output, found.baseline), *(voice.change(output, part) for part in parts)]
    texts.append(voice.level(output, found.prediction))
    right = 14 + max(map(text_width, texts))
    frame(ax, top="", below=outcome_title(voice, output), left=left, right=right, height=height)
    shade(ax, np.repeat(found.usual, 2), [0, 1, 1, 0], color=GREY, alpha=0.15, transform=ax.get_xaxis_transform())
    for row, (start, end) in enumerate(pairwise(reached), 1):
        ax.plot([start, end], [row, row], color=GROUPS[int(end > start)], lw=15, solid_capstyle="butt", zorder=3)
    ax.plot(reached.repeat(2), np.arange(len(rows)).repeat(2)[1:-1], color=GREY, lw=1, zorder=2)
    ax.plot(reached[[0, -1]], [0, len(rows) - 1], "D", color=INK, ms=8)
    for row, text in enumerate(texts):
        weight = "normal" if 0 < row < len(rows) - 1 else "bold"
        ax.text(1.02, row, text, transform=ax.get_yaxis_transform(), va="center", weight=weight)


def draw_what_if(ax: Axes, voice: Voice, output: str, one: WhatIf) -> None:
    curves = [
        Curve("Average", GREY, np.array(one.average), dashed=True),
        Curve("This row", GROUPS[0], np.array(one.own)),
    ]
    draw_view(
        ax, View(voice, voice.report.by_name[one.feature], output, outcome_title(voice, output), curves, marked=one.at)
    )
