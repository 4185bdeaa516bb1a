"""Predictions against what really happened."""

import numpy as np
from matplotlib.axes import Axes

from pdreport.figures.style import GREY, GROUPS, frame, outcome_ticks, padded, strokes, wrapped
from pdreport.figures.views import outcome_title
from pdreport.report import Calibration
from pdreport.words.voice import Voice


def draw_calibration(ax: Axes, voice: Voice, curves: list[Calibration]) -> None:
    """Observed share by predicted chance, or for a regression the mean residual by predicted value."""
    curves = curves[: len(GROUPS) if voice.probability else 1]
    reach = 0.0
    for curve, colour in zip(curves, GROUPS, strict=False):
        x = np.array(curve.predicted)
        y = np.array([[o.value, o.low, o.high] for o in curve.observed]).reshape(-1, 3)
        y = y if voice.probability else y - x[:, None]
        ax.plot(*strokes(x[:, None], y[:, 1:]), color=colour, lw=1.2, alpha=0.6)
        ax.plot(x, y[:, 0], "o-", color=colour, lw=1.5, ms=5, label=wrapped(voice.output_name(curve.output), 20))
        reach = max(reach, float(np.abs(y).max(initial=0)), *(curve.predicted if voice.probability else []))
    if voice.probability:
        across = up = padded(0, reach, 0)
        top, below = "Share of rows in which it happened", "Predicted chance"
    else:
        spread = voice.report.output(curves[0].output).sd
        across, up = padded(min(x, default=0), max(x, default=0), spread), padded(-reach, reach, spread / 2)
        top, below = "Real value less prediction, on average", outcome_title(voice, curves[0].output)
    ax.plot(across, up if voice.probability else (0, 0), color=GREY, lw=1, ls="--", zorder=1)
    ax.set(xlim=across, ylim=up)
    ax.grid(True)
    outcome_ticks(ax.xaxis, across, probability=voice.probability)
    left = outcome_ticks(ax.yaxis, up, probability=voice.probability, change=not voice.probability)
    frame(ax, top=top, below=below, left=left, right=24)
    if len(curves) > 1:
        ax.legend(loc="upper left", labelspacing=0.2)
