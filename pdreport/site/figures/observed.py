"""What happened against what was predicted: along one feature, in a finding's groups, and for the model as a whole."""

from functools import partial

import numpy as np
from matplotlib.axes import Axes

from pdreport.errors import counted
from pdreport.numerals import percent
from pdreport.report.effects import Effect, Feature
from pdreport.report.measures import Calibration, Gains
from pdreport.site.figures.readout import record
from pdreport.site.figures.rows import Dots, dots_key, dots_limits, draw_rows_of, real_and_predicted
from pdreport.site.figures.ruler import Ruler
from pdreport.site.figures.style import GREY, GROUPS, draw_key, frame, key_height, outcome_ticks, padded, strokes
from pdreport.site.figures.views import change_title, outcome_title
from pdreport.site.names import PAPER
from pdreport.site.words.accuracy import band_name, real_ends_text
from pdreport.site.words.rules import group_name
from pdreport.site.words.voice import Voice


def draw_outcomes(ax: Axes, voice: Voice, feature: Feature, effect: Effect) -> None:
    """For a finding its groups, since the average that it hides in would show nothing."""
    if not (groups := effect.observed_groups):
        draw_observed(ax, voice, feature, effect)
        return
    names = [(group_name(voice, effect, one), "") for one in groups]
    series = real_and_predicted([one.observed for one in groups], [one.predicted for one in groups])
    titles = real_ends_text(voice, feature, effect), change_title(voice, effect.output, "", real=True)
    draw_rows_of(ax, voice, effect.output, names, series, titles, change=True)


def draw_observed(ax: Axes, voice: Voice, feature: Feature, effect: Effect) -> None:
    bands, title = effect.observed, outcome_title(voice, effect.output, real=True)
    if feature.kind == "categorical":
        bands = sorted(bands, key=lambda band: -band.predicted)
    series = real_and_predicted([band.observed for band in bands], [band.predicted for band in bands])
    names = [band_name(voice, feature, band.conditions) for band in bands]
    if not voice.on_line(feature):
        rows = [(name, counted(band.rows, "row")) for name, band in zip(names, bands, strict=True)]
        draw_rows_of(ax, voice, effect.output, rows, series, (voice.axis_name(feature.name), title))
        return
    ruler, key, limits = (
        Ruler(voice, feature),
        dots_key(series),
        dots_limits(series, voice.report.output(effect.output).sd),
    )
    ruler.scale(ax)
    ax.set_ylim(limits)
    ax.yaxis.grid(True)
    ax.xaxis.grid(False)
    left, ticks = outcome_ticks(ax.yaxis, limits, probability=voice.probability), ruler.tick(ax)
    frame(ax, top=title, below=ruler.name, left=left, footer=key_height(key), ticks=ticks)
    x = np.array([band.at for band in bands], dtype=float).clip(*ruler.line[[0, -1]])
    for at, place in ruler.beside([band.at for band in bands]):
        x[at] = place
    for one, size in zip(series[::-1], (8, 6), strict=True):
        ax.plot(*strokes(x[:, None], one.table[:, 1:]), color=one.colour, lw=1.4)
        ax.plot(
            x, one.table[:, 0], one.marker, color=one.colour, mec=PAPER, mew=0.5, ms=size, label=one.name, gid=one.name
        )
        record(
            ax,
            one.name,
            (x, one.table[:, 0]),
            [(n, n) for n in names],
            one.table[:, 0],
            partial(voice.level, effect.output),
        )
    draw_key(ax, key)


def draw_calibration(ax: Axes, voice: Voice, curves: list[Calibration]) -> None:
    """Real outcomes by prediction."""
    curves, ends = curves[: len(GROUPS) if voice.probability else 1], []
    for curve, colour in zip(curves, GROUPS, strict=False):
        x, y, show = (
            np.array(curve.predicted),
            Dots("", colour, curve.observed).table,
            partial(voice.level, curve.output),
        )
        ax.plot(*strokes(x[:, None], y[:, 1:]), color=colour, lw=1.2, alpha=0.6)
        ax.plot(x, y[:, 0], "o-", color=colour, lw=1.5, ms=5)
        at = [(one, f"Predicted {show(one)}") for one in curve.predicted]
        record(ax, f"Observed: {voice.event(curve.output)}", (x, y[:, 0]), at, y[:, 0], show)
        ends += [*x, *y.ravel()]
    limits = padded(min(ends, default=0), max(ends, default=0), voice.report.output(curves[0].output).sd)
    titles = (
        ("Share in which it happened", "Predicted chance")
        if voice.probability
        else ("Real value, on average", outcome_title(voice, curves[0].output))
    )
    _square(ax, voice, [curve.output for curve in curves], limits, titles, voice.probability)


def draw_ranking(ax: Axes, voice: Voice, curves: list[Gains], *, roc: bool) -> None:
    """The ROC curve, or else the gains curve."""
    curves, event = curves[: len(GROUPS)], voice.event(curves[0].output) if len(curves) == 1 else "a class"
    below = (
        f"Share of the rows without {event} that are taken for it"
        if roc
        else "Share of all rows called, likeliest first"
    )
    for curve, colour in zip(curves, GROUPS, strict=False):
        x = curve.mistaken if roc else curve.called
        ax.plot(x, curve.caught, color=colour, lw=2.2)
        at = [(share, f"{percent(share)} {'of the others taken' if roc else 'called'}") for share in x]
        record(ax, f"Caught: {voice.event(curve.output)}", (x, curve.caught), at, curve.caught, percent)
    _square(
        ax,
        voice,
        [one.output for one in curves],
        (-0.01, 1.01),
        (f"Share of the rows with {event} that are caught", below),
        True,
    )


def _square(
    ax: Axes, voice: Voice, outputs: list[str], limits: tuple[float, float], titles: tuple[str, str], shares: bool
) -> None:
    key = [(f"— {voice.which(name)}", colour) for name, colour in zip(outputs, GROUPS, strict=False) if outputs[1:]]
    ax.plot(limits, limits, color=GREY, lw=1, ls="--", zorder=1)
    ax.set(xlim=limits, ylim=limits)
    ax.grid(True)
    outcome_ticks(ax.xaxis, limits, probability=shares)
    left = outcome_ticks(ax.yaxis, limits, probability=shares)
    frame(ax, top=titles[0], below=titles[1], left=left, right=24, footer=key_height(key))
    draw_key(ax, key)
