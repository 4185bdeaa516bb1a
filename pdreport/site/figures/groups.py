"""The groups that the reader chose: an effect in each of them, and their mean predictions."""

from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes

from pdreport.arrays import Floats
from pdreport.errors import counted
from pdreport.report.effects import Effect, Feature, Sample, Segment, Subgroup
from pdreport.report.measures import Gap
from pdreport.report.values import Estimate
from pdreport.site.figures.effect import draw_effect
from pdreport.site.figures.observed import MODEL_COLOUR, OBSERVED_KEY, REAL_COLOUR
from pdreport.site.figures.style import (
    GREY,
    GROUPS,
    draw_key,
    frame,
    key_height,
    level_axis,
    outcome_ticks,
    padded,
    strokes,
)
from pdreport.site.figures.views import outcome_title
from pdreport.site.names import INK
from pdreport.site.words.sentences import action
from pdreport.site.words.voice import Voice


def draw_segments(
    ax: Axes, voice: Voice, feature: Feature, effect: Effect, segments: list[Segment], kind: str = "centered"
) -> bool:
    """Curves in colours while those can be told apart, and otherwise each group's change. Returns which."""
    names = [voice.group(one.column, one.level) for one in segments]
    if len(segments) > len(GROUPS) or len(segments) < 2 or not any(one.ice for one in segments):
        _draw_changes(ax, voice, feature, effect, segments, names)
        return False
    ice = [curve for one in segments for curve in one.ice]
    sample = Sample(ice, [at for at, one in enumerate(segments) for _ in one.ice], ["0" * len(feature.grid)] * len(ice))
    groups = [Subgroup([], one.rows, 0, one.curve, one.change, []) for one in segments]
    key = [(f"{at + 1}: {name}", GROUPS[at]) for at, name in enumerate(names)]
    grouped = replace(effect, sample=sample, subgroups=groups, contrast=segments[0].contrast)
    draw_effect(ax, voice, feature, grouped, kind, key_height(key), numbered=True)
    draw_key(ax, key)
    return True


def _draw_changes(
    ax: Axes, voice: Voice, feature: Feature, effect: Effect, segments: list[Segment], names: list[str]
) -> None:
    order = np.argsort([-one.change.value for one in segments], kind="stable")
    changes, few = (
        _table([segments[at].change for at in order]),
        np.array([segments[at].few for at in order]),
    )
    left, height = level_axis(ax, [names[at] for at in order], [""] * len(order))
    limits = padded(min(changes.min(), 0), max(changes.max(), 0), voice.report.output(effect.output).sd)
    ax.set_xlim(limits)
    outcome_ticks(ax.xaxis, limits, probability=voice.probability, change=True)
    unit = " (points)" if voice.probability else ""
    below = f"Change in {voice.outcome(effect.output)}{unit} on {action(voice, feature, segments[0])}"
    key = [("● Too few rows to judge", GREY)] * bool(few.any())
    frame(
        ax,
        top=voice.grouping(segments[0].column),
        below=below,
        left=left,
        right=20,
        height=height,
        footer=key_height(key),
    )
    ax.axvline(0, color=INK, lw=0.8)
    for colour, shown in ((GROUPS[0], ~few), (GREY, few)):
        _dots(ax, changes[shown], np.flatnonzero(shown) * 1.0, colour, "o", "changes" if colour != GREY else "few")
    draw_key(ax, key)


def draw_gap(ax: Axes, voice: Voice, gap: Gap) -> None:
    levels = (
        gap.levels if len(gap.levels) <= len(GROUPS) else sorted(gap.levels, key=lambda one: -one.mean_prediction.value)
    )
    predicted = _table([one.mean_prediction for one in levels])
    observed = _table([one.outcome.observed if one.outcome else Estimate(np.nan, np.nan, np.nan) for one in levels])
    key = OBSERVED_KEY if any(one.outcome for one in levels) else []
    left, height = level_axis(
        ax, [voice.group(gap.column, one.level) for one in levels], [counted(one.rows, "row") for one in levels]
    )
    shown, bounds = np.r_[predicted, observed], (0, 1) if voice.probability else None
    limits = padded(float(np.nanmin(shown)), float(np.nanmax(shown)), voice.report.output(gap.output).sd, bounds)
    ax.set_xlim(limits)
    outcome_ticks(ax.xaxis, limits, probability=voice.probability)
    top, below = voice.grouping(gap.column), f"{outcome_title(voice, gap.output, real=bool(key))}, on average"
    frame(ax, top=top, below=below, left=left, right=20, height=height, footer=key_height(key))
    y = np.arange(len(levels), dtype=float)
    _dots(ax, predicted, y + 0.16 * bool(key), MODEL_COLOUR, "s", "Predicted")
    _dots(ax, observed, y - 0.16, REAL_COLOUR, "o", "Observed")
    draw_key(ax, key)


def _table(figures: list[Estimate]) -> Floats:
    return np.array([[one.value, one.low, one.high] for one in figures]).reshape(-1, 3)


def _dots(ax: Axes, figures: Floats, y: Floats, colour: str, marker: str, name: str) -> None:
    ax.plot(*strokes(figures[:, 1:], y[:, None]), color=colour, lw=1.4)
    ax.plot(figures[:, 0], y, marker, color=colour, ms=7, gid=name)
