"""Drawings as the bytes of image files."""

import io
import re
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, ClassVar

from matplotlib import rc_context, rcParamsDefault
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import RendererSVG
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties

from pdreport.figures.style import FONT, INK, PAPER, RC, Drawing

# One file serves light and dark pages. The type shrinks where the image is shown large.
_THEME = (
    f"svg{{color:{INK};--paper:#fff}}"
    "@media screen and (prefers-color-scheme:dark){svg{color:#e2e5ea;--paper:#1e2129}}"
    "text{font-family:system-ui,-apple-system,'Segoe UI',Roboto,Helvetica,Arial,sans-serif;white-space:pre}"
    f"@media (min-width:540px){{text[style*='{FONT:g}px']{{font-size:9px!important}}}}"
)
_DRAWING = threading.Lock()
"""matplotlib's settings and the shared axes belong to the whole process."""
_ATTRIBUTE = re.compile(r'<[a-z][^>]* (?:d|style)="[^>]*>')
_SPARE_DIGITS = re.compile(r"(?<=\.\d)\d+")
_PATH = re.compile(r' d="[^"]*"')
_FAMILY = re.compile(r"font-family: [^;\"]*;? ?")


class _Renderer(RendererSVG):
    """Measures each text once for all figures, and not once in each."""

    _measured: ClassVar[dict[tuple[str, float, Any], tuple[float, float, float]]] = {}

    def get_text_width_height_descent(self, s: str, prop: FontProperties, ismath: Any) -> tuple[float, float, float]:
        key = (s, prop.get_size_in_points(), prop.get_weight())
        if key not in self._measured:
            self._measured[key] = RendererSVG.get_text_width_height_descent(self, s, prop, ismath)
        return self._measured[key]


@contextmanager
def house_style() -> Iterator[None]:
    """The user's own matplotlib settings do not reach a report's figures."""
    defaults: dict[Any, Any] = {key: value for key, value in dict.items(rcParamsDefault) if key != "backend"}
    with _DRAWING, rc_context({**defaults, **RC}), warnings.catch_warnings():
        # In SVG the reader's browser draws the text, so the fonts of this machine do not matter.
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not support")
        yield


def as_svg(drawing: Drawing, *, reuse: str | None = None) -> bytes:
    """With a transparent background, following the page between light and dark.

    Making axes costs more than drawing on them, so drawings with the same `reuse` key share one set.
    """
    ax = _shared_axes(reuse) if reuse else _new_axes()
    try:
        drawing(ax)
        text = io.StringIO()
        renderer = _Renderer(*ax.figure.bbox.size, text, metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"]))
        (_draw_parts if reuse else Axes.draw)(ax, renderer)
        renderer.finalize()
    finally:
        for artist in (*ax.lines, *ax.patches, *ax.texts):
            artist.remove()
    svg = _ATTRIBUTE.sub(_tidy_tag, text.getvalue())
    return svg[svg.index("<svg") :].replace("</style>", f"{_THEME}</style>", 1).encode()


def on_white(drawing: Drawing, suffix: str) -> bytes:
    """A "png" or "svg" file that reads on any host's page."""
    ax = _new_axes()
    drawing(ax)
    file = io.BytesIO()
    figure = ax.figure
    assert isinstance(figure, Figure)
    figure.savefig(file, format=suffix, dpi=120, metadata={"Date": None} if suffix == "svg" else {"Software": None})
    return file.getvalue()


def rehearse() -> None:
    """Load fonts and make the shared axes ahead of need."""
    with house_style():
        as_svg(lambda ax: None, reuse="effect")
        on_white(lambda ax: None, "png")


def _new_axes() -> Axes:
    ax = Figure(dpi=72).add_axes((0, 0, 1, 1))
    ax.patch.set_visible(False)
    ax.set_autoscale_on(False)
    return ax


@cache
def _shared_axes(key: str) -> Axes:
    return _new_axes()


def _draw_parts(ax: Axes, renderer: RendererSVG) -> None:
    """What `Axes.draw` would draw of plain lines, shapes and text, without its measuring for a layout."""
    parts: list[Artist] = [ax.spines["bottom"], ax.xaxis.label] if ax.axison else []
    for axis in (ax.xaxis, ax.yaxis) if ax.axison else ():
        labels = axis.get_majorticklabels()
        parts += [*labels, *(tick.gridline for tick in axis.get_major_ticks(len(labels)))]
    parts += [tick.tick1line for tick in ax.xaxis.get_major_ticks()] if ax.axison else []
    for part in [*parts, *sorted([*ax.patches, *ax.lines, *ax.texts], key=Artist.get_zorder)]:
        part.draw(renderer)


def _tidy_tag(match: re.Match[str]) -> str:
    """Only tags are touched, never the text between them, which is the user's."""
    tag = _PATH.sub(lambda path: _SPARE_DIGITS.sub("", path[0]).replace(" \nL", "").replace(" \n", ""), match[0])
    return _FAMILY.sub("", tag).replace(INK, "currentColor").replace(PAPER, "var(--paper)")
