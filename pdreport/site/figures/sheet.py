"""Saving drawings as files."""

import io
import re
from typing import Any

from matplotlib.figure import Figure

from pdreport.quiet import quietly
from pdreport.site.figures.readout import readout_script
from pdreport.site.figures.style import FONT, Drawing, own_axes
from pdreport.site.names import DARK_FIGURES, PAPER

# One file serves light and dark pages, and programs that read no CSS. The type shrinks where the image is shown large.
_THEME = (
    f"{DARK_FIGURES}"
    "text{font-family:system-ui,-apple-system,'Segoe UI',Roboto,Helvetica,Arial,sans-serif!important;white-space:pre}"
    f"@media (min-width:600px){{text[style*='{FONT:g}px']{{font-size:9.5px!important}}}}"
)
_ATTRIBUTE = re.compile(r'<[a-z][^>]* (?:d|style)="[^>]*>')
_SPARE_DIGITS = re.compile(r"(?<=\.\d)\d+")
_PATH = re.compile(r' d="[^"]*"')


class Sheet:
    """Axes that are wiped before each drawing, because making new ones takes as long as drawing on them.

    Drawings may share a sheet if each sets its own size, limits, ticks and grid, and adds no axes.
    """

    def __init__(self) -> None:
        self._figure = Figure(dpi=72)
        self._ax = own_axes(self._figure)

    def for_page(self, name: str, drawing: Drawing) -> dict[str, bytes]:
        """SVG that follows the page between light and dark, and beside it the script with its values."""
        metadata = dict.fromkeys(["Date", "Creator", "Format", "Type"])
        svg = _ATTRIBUTE.sub(_tidy_tag, self._saved(drawing, format="svg", facecolor=PAPER, metadata=metadata).decode())
        svg = svg[svg.index("<svg") :].replace("</style>", f"{_THEME}</style>", 1)
        return {name: svg.encode(), name.removesuffix(".svg") + ".js": readout_script(self._ax, svg)}

    def on_white(self, drawing: Drawing, suffix: str) -> bytes:
        """A "png" or "svg" file that reads on any host's page."""
        metadata = {"Date": None} if suffix == "svg" else {"Software": None}
        return self._saved(drawing, format=suffix, dpi=120, metadata=metadata)

    def _saved(self, drawing: Drawing, **settings: Any) -> bytes:
        ax, file = self._ax, io.BytesIO()
        for artist in [*ax.lines, *ax.patches, *ax.texts]:
            artist.remove()
        if ax.get_xscale() != "linear" or ax.get_yscale() != "linear":
            ax.set(xscale="linear", yscale="linear")
        ax.set_axis_on()
        drawing(ax)
        # In SVG the reader's browser draws the text, so glyphs that this machine's fonts lack do not matter.
        with quietly():
            self._figure.savefig(file, **settings)
        return file.getvalue()


def _tidy_tag(match: re.Match[str]) -> str:
    """Only tags are touched, never the text between them, which is the user's."""
    tag = _PATH.sub(lambda path: _SPARE_DIGITS.sub("", path[0]).replace(" \nL", "").replace(" \n", ""), match[0])
    return tag.replace("'DejaVu Sans'", "Arial, sans-serif")
