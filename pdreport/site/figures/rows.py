"""A row for each of a few named things, with a dot and its interval for each measure."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from matplotlib.axes import Axes

from pdreport.arrays import Floats
from pdreport.numerals import percent
from pdreport.report.values import Estimate
from pdreport.site.figures.readout import record
from pdreport.site.figures.style import GROUPS, draw_key, frame, key_height, level_axis, outcome_ticks, padded, strokes
from pdreport.site.names import INK
from pdreport.site.words.voice import Voice


@dataclass(frozen=True)
class Dots:
    name: str
    colour: str | Sequence[str]
    """With one for each row, they are drawn as bars."""
    figures: Sequence[Estimate | float | None]
    marker: str = "o"

    @property
    def table(self) -> Floats:
        """(rows, 3): each value, and the ends of its interval."""
        cells = [[one.value, one.low, one.high] if isinstance(one, Estimate) else [one] * 3 for one in self.figures]
        return np.array(cells, dtype=float).reshape(-1, 3)


def real_and_predicted(real: Sequence[Estimate | None], predicted: Sequence[Estimate | float | None]) -> list[Dots]:
    return [Dots("Observed", GROUPS[1], real), Dots("Predicted", GROUPS[0], predicted, "s")][0 if any(real) else 1 :]


def dots_key(series: Sequence[Dots]) -> list[tuple[str, str]]:
    return [(f"{'■' if one.marker == 's' else '●'} {one.name}", str(one.colour)) for one in series if series[1:]]


def dots_limits(series: Sequence[Dots], least: float, *, zero: bool = False) -> tuple[float, float]:
    """A few rows have a long interval, which may run off the chart."""
    table = np.vstack([*(one.table for one in series), np.zeros((int(zero), 3))])
    low, high = np.nanmin(table[:, 0]), np.nanmax(table[:, 0])
    room = max(high - low, least) / 3
    return padded(max(np.nanmin(table), low - room), min(np.nanmax(table), high + room), least)


def draw_rows_of(
    ax: Axes,
    voice: Voice,
    output: str | None,
    names: Sequence[tuple[str, str]],
    series: Sequence[Dots],
    titles: tuple[str, str],
    *,
    change: bool = False,
) -> None:
    """Each name has a note. The `titles` are of the rows and of the axis. With no `output` it shows shares."""
    limits, key = (
        dots_limits(series, voice.report.output(output).sd if output else 0, zero=change or not output),
        dots_key(series),
    )
    left, height = level_axis(ax, [name for name, _ in names], [note for _, note in names], len(series))
    ax.set_xlim(limits)
    outcome_ticks(ax.xaxis, limits, probability=voice.probability or not output, change=change)
    frame(ax, top=titles[0], below=titles[1], left=left, right=20, height=height, footer=key_height(key))
    if change:
        ax.axvline(0, color=INK, lw=0.8)
    show: Callable[[float], str] = partial(voice.change if change else voice.level, output) if output else percent
    for lane, one in enumerate(series):
        table, y = one.table, np.arange(len(names)) + 0.32 * (lane - (len(series) - 1) / 2)
        if isinstance(one.colour, str):
            ax.plot(*strokes(table[:, 1:], y[:, None]), color=one.colour, lw=1.4)
            ax.plot(table[:, 0], y, one.marker, color=one.colour, ms=7, label=one.name, gid=one.name)
        else:
            for value, row, colour in zip(table[:, 0], y, one.colour, strict=True):
                ax.plot([0, value], [row, row], color=colour, lw=16, solid_capstyle="butt", gid=f"bar-{row:g}")
        record(ax, one.name, (table[:, 0], y), [(name, name) for name, _ in names], table[:, 0], show)
    draw_key(ax, key)
