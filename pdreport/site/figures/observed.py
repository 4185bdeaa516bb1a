"""What happened against what was predicted: along one feature, and from the lowest predictions to the highest."""

import numpy as np
from matplotlib.axes import Axes

from pdreport.errors import counted
from pdreport.report.effects import Effect, Feature
from pdreport.report.measures import Calibration
from pdreport.report.values import Band
from pdreport.site.figures.ruler import Ruler
from pdreport.site.figures.style import (
    GROUPS,
    draw_key,
    frame,
    key_height,
    level_axis,
    outcome_ticks,
    padded,
    set_ticks,
    strokes,
)
from pdreport.site.figures.views import outcome_title
from pdreport.site.names import INK, PAPER
from pdreport.site.words.accuracy import band_name
from pdreport.site.words.voice import Voice

REAL_COLOUR, MODEL_COLOUR = GROUPS[1], GROUPS[0]
OBSERVED_KEY = [("● Observed", REAL_COLOUR), ("■ Predicted for those rows", MODEL_COLOUR)]


def draw_observed(ax: Axes, voice: Voice, feature: Feature, effect: Effect, footer: float) -> None:
    bands, pd = effect.observed, np.array(effect.pd)
    real = np.array([[band.observed.value, band.observed.low, band.observed.high] for band in bands])
    predicted = np.array([band.predicted for band in bands])
    # A band of a few rows has a long interval, which may run off the chart.
    shown = np.r_[real[:, 0], predicted, pd]
    reach = np.clip([real.min(), real.max()], shown.min() - np.ptp(shown) / 3, shown.max() + np.ptp(shown) / 3)
    sd = voice.report.output(effect.output).sd
    limits = padded(min(shown.min(), reach[0]), max(shown.max(), reach[1]), sd, (0, 1) if voice.probability else None)
    key, title = (
        [*OBSERVED_KEY, (f"{'—' if voice.on_line(feature) else '◆'} Average (PD)", INK)],
        outcome_title(voice, effect.output, real=True),
    )
    footer += key_height(key)
    if voice.on_line(feature):
        ruler = Ruler(voice, feature)
        ruler.scale(ax)
        ruler.tick(ax)
        ax.set_ylim(limits)
        ax.yaxis.grid(True)
        ax.xaxis.grid(False)
        frame(
            ax,
            top=title,
            below=ruler.name,
            left=outcome_ticks(ax.yaxis, limits, probability=voice.probability),
            footer=footer,
        )
        x = np.array([band.at for band in bands], dtype=float).clip(*ruler.line[[0, -1]])
        for at, place in ruler.beside([band.at for band in bands]):
            x[at] = place
        ax.plot(ruler.line, pd[feature.line], color=INK, lw=1.6, label="Average", gid="Average")
        ax.plot(*strokes(x[:, None], real[:, 1:]), color=REAL_COLOUR, lw=1.4, gid="intervals")
        ax.plot(x, predicted, "s", color=MODEL_COLOUR, mec=PAPER, ms=8, label="Predicted", gid="Predicted")
        ax.plot(x, real[:, 0], "o", color=REAL_COLOUR, mec=PAPER, mew=0.5, ms=6, label="Observed", gid="Observed")
    else:
        notes = [counted(band.rows, "row") for band in bands]
        left, height = level_axis(ax, [band_name(voice, feature, band) for band in bands], notes)
        ax.set_xlim(limits)
        outcome_ticks(ax.xaxis, limits, probability=voice.probability)
        frame(ax, top=voice.axis_name(feature.name), below=title, left=left, right=20, height=height, footer=footer)
        y = np.arange(len(bands), dtype=float)
        ax.plot([_average_at(feature, effect, band) for band in bands], y + 0.22, "D", color=INK, ms=5, gid="Average")
        ax.plot(*strokes(real[:, 1:], y[:, None] - 0.22), color=REAL_COLOUR, lw=1.4, gid="intervals")
        ax.plot(predicted, y, "s", color=MODEL_COLOUR, ms=7, label="Predicted", gid="Predicted")
        ax.plot(real[:, 0], y - 0.22, "o", color=REAL_COLOUR, ms=7, label="Observed", gid="Observed")
    draw_key(ax, key)


def _average_at(feature: Feature, effect: Effect, band: Band) -> float:
    """NaN for a band of several levels."""
    levels = [one.value or [None] for one in band.conditions if one.op == "in" and isinstance(one.value, list)]
    known = dict(zip(feature.grid, effect.pd, strict=True))
    return known.get(levels[0][0] if levels and len(levels[0]) == 1 else np.nan if band.at is None else band.at, np.nan)


def draw_lift(ax: Axes, voice: Voice, curve: Calibration) -> None:
    x = np.arange(1.0, len(curve.predicted) + 1)
    real = np.array([[one.value, one.low, one.high] for one in curve.observed]).reshape(-1, 3)
    limits = padded(0, max([real.max(initial=0), *curve.predicted]), voice.report.output(curve.output).sd)
    ax.set(xlim=(0.5, max(len(x), 1) + 0.5), ylim=limits)
    ax.yaxis.grid(True)
    set_ticks(ax.xaxis, x, [f"{place:g}" for place in x])
    ax.plot(x, curve.predicted, "s-", color=MODEL_COLOUR, lw=1.5, ms=7, gid="Predicted")
    ax.plot(*strokes(x[:, None], real[:, 1:]), color=REAL_COLOUR, lw=1.4)
    ax.plot(x, real[:, 0], "o", color=REAL_COLOUR, ms=6, gid="Observed")
    left, below = (
        outcome_ticks(ax.yaxis, limits, probability=False),
        "Equal parts, from the lowest predictions to the highest",
    )
    frame(
        ax, top=outcome_title(voice, curve.output, real=True), below=below, left=left, footer=key_height(OBSERVED_KEY)
    )
    draw_key(ax, OBSERVED_KEY)
