"""Colours, type and the frame that every figure shares."""

import textwrap
import threading
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.axis import Axis, XAxis
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Polygon
from matplotlib.ticker import FixedFormatter, FixedLocator, MaxNLocator
from matplotlib.transforms import offset_copy
from numpy.typing import ArrayLike

from pdreport.arrays import Floats
from pdreport.numerals import digits_to_tell_apart, number
from pdreport.site.names import INK
from pdreport.site.words.voice import printable

GREY = "#8a929c"
GROUPS = ("#2185d6", "#e06c00", "#009e73", "#cc79a7", "#b39700", "#56b4e9", "#9370db", "#a0785a")
"""Hues after Okabe and Ito, at a lightness that reads on white and on dark. pdreport.css repeats them."""

WIDTH, HEIGHT = 6.0, 3.5
FONT = 11.0
_OWN = "pdreport"
_FEW_LEVELS = 16
"""With more, a level's label has no note under it."""
_KEY_LINE, _KEY_GAP = 15, 14

RC: dict[Any, Any] = {
    "font.size": FONT,
    "text.parse_math": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.spines.left": False,
    "axes.edgecolor": GREY,
    "axes.axisbelow": True,
    "axes.titley": 1.0,
    "grid.color": GREY,
    "grid.alpha": 0.25,
    "xtick.color": GREY,
    "ytick.left": False,
    "ytick.major.pad": 1,
    "legend.frameon": False,
    "lines.solid_capstyle": "round",
    "figure.constrained_layout.use": False,
    "figure.autolayout": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "pdreport",
    **dict.fromkeys(["text.color", "axes.labelcolor", "xtick.labelcolor", "ytick.labelcolor"], INK),
}


_STYLING = threading.Lock()
"""matplotlib's settings belong to the whole process."""


@contextmanager
def house_style(fonts: Sequence[str] = ()) -> Iterator[None]:
    """The user's own matplotlib settings do not reach a report's figures, and are there again afterwards."""
    with _STYLING, style.context(["default", {**RC, "font.family": ["DejaVu Sans", *fonts]}]):
        yield


def own_axes(figure: Figure) -> Axes:
    """Axes that have the figure to themselves, so that a drawing may size and lay it out."""
    ax = figure.add_axes((0, 0, 1, 1), autoscale_on=False, label=_OWN)
    ax.patch.set_visible(False)
    return ax


def is_guest(ax: Axes) -> bool:
    return ax.get_label() != _OWN


def frame(
    ax: Axes,
    *,
    top: str,
    below: str,
    left: float,
    right: float = 16,
    height: float = HEIGHT,
    footer: float = 0,
    ticks: float = 0,
) -> None:
    """Place the axes by margins in points, which is much quicker than a layout engine.

    `top` says what the vertical axis shows. It is written level, above the axis, where it is easiest to read.
    `ticks` is more room for the labels along the bottom, and `footer` is room under all else.
    """
    figure = ax.get_figure()
    if is_guest(ax):
        ax.set_title(wrapped(top, 44), loc="left", size="medium")
        ax.set_xlabel(wrapped(below, 44))
        return
    assert isinstance(figure, Figure)
    top, below = wrapped(top, 60), wrapped(below, 56)
    above, under = 28 + 13 * top.count("\n"), footer + ticks + 42 + 13 * below.count("\n")
    wide, tall = 72 * WIDTH, 72 * height + footer + 13 * (top + below).count("\n")
    figure.set_size_inches(WIDTH, tall / 72)
    ax.set_position((left / wide, under / tall, 1 - (left + right) / wide, 1 - (above + under) / tall))
    ax.text(4 / wide, 1 - 5 / tall, top, transform=figure.transFigure, va="top")
    middle = min(left + (wide - left - right) / 2, wide - 4 - text_width(below) / 2)
    ax.set_xlabel(below, va="bottom")
    ax.xaxis.set_label_coords(middle / wide, (footer + 4) / tall, figure.transFigure)
    ax.yaxis.set_label_coords(0, 0.5)


def set_ticks(axis: Axis, places: Sequence[float] | Floats, labels: Sequence[str]) -> float:
    """Returns the margin that the labels need beside a vertical axis, in points."""
    axis.set_major_locator(FixedLocator([*places]))
    axis.set_major_formatter(FixedFormatter(labels))
    for tick in axis.get_major_ticks(len(labels)):
        tick.label1.set_parse_math(False)
    return 8 + max(map(text_width, labels), default=0)


def outcome_ticks(axis: Axis, limits: tuple[float, float], *, probability: bool, change: bool = False) -> float:
    """Round ticks for a prediction or a change in it. A probability is shown in per cent, or in points."""
    share = probability and not change
    low, high = (max(limits[0], 0), limits[1]) if share else limits
    long = isinstance(axis, XAxis) and not probability and max(-low, high) >= 1e4 and high - low < 1e6
    places = round_places(low, high, 3 if long else 6)
    digits = digits_to_tell_apart([low, high])
    labels = [
        f"{'+' * (change and place > 0)}{short(place * (100 if probability else 1), digits, high - low)}{'%' * share}"
        for place in places
    ]
    return set_ticks(axis, places, labels)


def round_places(low: float, high: float, most: int, *, whole: bool = False) -> list[float]:
    places = MaxNLocator(most, steps=[1, 2, 5, 10], integer=whole, min_n_ticks=3).tick_values(low, high)
    slack = 1e-9 * (high - low)
    return [0.0 if abs(place) < slack else float(place) for place in places if low - slack <= place <= high + slack]


def short(value: float, digits: int, span: float) -> str:
    """Millions and billions by their letter, where the axis is that long."""
    for size, letter in ((1e9, "B"), (1e6, "M")):
        if size <= span < 1e12 and value:
            return f"{number(value / size, digits)}{letter}"
    return number(value, digits)


def padded(low: float, high: float, least: float, bounds: tuple[float, float] | None = None) -> tuple[float, float]:
    """Limits at least `least` apart, so that a negligible effect looks negligible."""
    half = max(high - low, least) / 2
    middle = (low + high) / 2
    if bounds:
        half = min(half, (bounds[1] - bounds[0]) / 2)
        middle = min(max(middle, bounds[0] + half), bounds[1] - half)
    return middle - 1.06 * half, middle + 1.06 * half


def strokes(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """Many (lines, points) as one broken line, which draws far faster and makes a smaller file."""
    x, y = np.broadcast_arrays(x, y)
    gap = np.full((len(y), 1), np.nan)
    return np.hstack([x, gap]).ravel(), np.hstack([y, gap]).ravel()


def shade(ax: Axes, x: ArrayLike, y: ArrayLike, **looks: Any) -> None:
    """A filled shape. `Axes.fill` would spend far longer measuring it for limits that are already set."""
    ax.add_artist(Polygon(np.column_stack([x, y]), linewidth=0, **looks))


def spread_out(places: Floats, sizes: Floats, low: float, high: float) -> Floats:
    """The nearest middles at which labels of those sizes do not overlap."""
    order = np.argsort(places)
    steps = np.cumsum(sizes[order]) - sizes[order] / 2
    pushed_up = np.maximum.accumulate(places[order] - steps)
    pushed_down = np.minimum.accumulate((places[order] - steps)[::-1])[::-1]
    moved = np.empty(len(places))
    moved[order] = ((pushed_up + pushed_down) / 2).clip(low - sizes.min() / 2, high - sizes.sum()) + steps
    return moved


def text_width(text: str) -> float:
    """An estimate in points. The reader's browser chooses the font, so measuring would be no surer."""
    return 0.58 * FONT * max(map(_columns, text.split("\n")))


def wrapped(text: str, columns: int, lines: int = 8) -> str:
    """Only a name that fills more than so many lines loses its middle."""
    # A wide letter takes two columns.
    spaced = "".join(f"{letter}\0" if _columns(letter) > 1.7 else letter for letter in printable(text))
    parts = [part.replace("\0", "") for part in textwrap.wrap(spaced, columns)]
    return "\n".join(parts if len(parts) <= lines else [*parts[: lines - 2], f"{parts[lines - 2]}…", parts[-1]])


def _columns(text: str) -> float:
    if text.isascii():
        return len(text) + 0.2 * sum(letter.isupper() or letter.isdigit() for letter in text) + 0.7 * text.count("%")
    return sum(1.8 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in text)


Drawing = Callable[[Axes], object]


def draw_key(ax: Axes, entries: Sequence[tuple[str, str]]) -> None:
    """Texts in their colours, flowing along the bottom of the figure. A legend would take far longer to lay out."""
    if is_guest(ax) and entries:
        handles = [Line2D([], [], ls="") for _ in entries]
        texts, colours = [wrapped(text, 40) for text, _ in entries], [colour for _, colour in entries]
        looks: dict[str, Any] = {"handlelength": 0, "frameon": False, "fontsize": "small", "labelspacing": 0.2}
        under = offset_copy(ax.transAxes, ax.figure.figure, y=-36 - 13 * ax.get_xlabel().count("\n"), units="points")
        ax.legend(
            handles, texts, labelcolor=colours, loc="upper left", bbox_to_anchor=(0, 0), bbox_transform=under, **looks
        )
        return
    lines = _key_lines(entries)
    for index, line in enumerate(lines):
        x = 8.0
        for text, colour in line:
            ax.annotate(text, (x, 6 + _KEY_LINE * (len(lines) - 1 - index)), xycoords="figure points", color=colour)
            x += text_width(text) + _KEY_GAP


def key_height(entries: Sequence[tuple[str, str]]) -> float:
    """In points."""
    return _KEY_LINE * len(_key_lines(entries))


def _key_lines(entries: Sequence[tuple[str, str]]) -> list[list[tuple[str, str]]]:
    lines: list[list[tuple[str, str]]] = []
    for whole, colour in entries:
        for text in wrapped(whole, 62).split("\n"):
            if (
                not lines
                or sum(text_width(each) + _KEY_GAP for each, _ in lines[-1]) + text_width(text) > 72 * WIDTH - 12
            ):
                lines.append([])
            lines[-1].append((text, colour))
    return lines


def level_axis(ax: Axes, names: Sequence[str], notes: Sequence[str], lanes: int = 1) -> tuple[float, float]:
    """A band for each level, from the top down. Returns the labels' margin in points, and the height in inches."""
    count = len(names)
    few = count <= _FEW_LEVELS
    labels = [
        wrapped(name, 24) + (f"\n{note}" if few and note else "") for name, note in zip(names, notes, strict=True)
    ]
    pitches = np.maximum([0.19 * (1.4 + label.count("\n")) for label in labels], 0.11 * lanes + 0.15)
    if few:
        pitches[:] = pitches.max()
    elif np.ptp(pitches):
        # One long name would otherwise make all the bands tall.
        edges, inches = np.arange(count + 1) - 0.5, np.append(0, pitches.cumsum())
        forward, inverse = partial(np.interp, xp=edges, fp=inches), partial(np.interp, xp=inches, fp=edges)
        ax.set_yscale("function", functions=(forward, inverse))
    ax.set_ylim(count - 0.5, -0.5)
    ax.xaxis.grid(True)
    ax.yaxis.grid(False)
    rules = strokes(np.array([0.0, 1.0]), np.arange(1.0, count)[:, None] - 0.5)
    ax.plot(*rules, color=GREY, lw=0.5, alpha=0.5, transform=ax.get_yaxis_transform())
    return set_ticks(ax.yaxis, np.arange(count, dtype=float), labels), max(pitches.sum(), 1.1) + 1.15
