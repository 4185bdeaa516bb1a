"""What a figure's marks stand for, so that a page can show a value where the reader points, and save the numbers."""

import csv
import io
import json
from collections.abc import Callable, Sequence
from math import isfinite
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from pdreport.numerals import MISSING
from pdreport.report.values import Value
from pdreport.site.names import DARK_FIGURES
from pdreport.site.words.voice import as_cell

_MARKS: WeakKeyDictionary[Axes, list[tuple[Any, ...]]] = WeakKeyDictionary()


def record(
    ax: Axes,
    series: str,
    spots: tuple[ArrayLike, ArrayLike],
    at: Sequence[tuple[Value, str]],
    values: ArrayLike,
    show: Callable[[float], str],
) -> None:
    """`spots` are the marks' x and y. `at` says what each is of, as the data has it and in words."""
    for x, y, (key, words), value in zip(*map(np.ravel, spots), at, np.ravel(values).tolist(), strict=True):
        if all(map(isfinite, (x, y, value))):
            _MARKS.setdefault(ax, []).append((x, y, series, key, words, value, show(value)))


def readout_script(ax: Axes, svg: str) -> bytes:
    """All that was recorded, which it forgets. From a file, a page can load nothing but a script."""
    marks, table = _MARKS.pop(ax, []), io.StringIO()
    writer = csv.writer(table)
    writer.writerow(["series", "at", "value"])
    writer.writerows(
        [as_cell(series), as_cell(MISSING if key is None else key), value] for _, _, series, key, _, value, _ in marks
    )
    spots = (ax.transData + ax.figure.transFigure.inverted()).transform(
        np.reshape([mark[:2] for mark in marks], (-1, 2))
    )
    points = [
        [round(x, 4), round(1 - y, 4), mark[2], mark[4], mark[6]]
        for (x, y), mark in zip(spots.tolist(), marks, strict=True)
    ]
    figure = {"points": points, "csv": table.getvalue(), "svg": svg.replace(DARK_FIGURES, "")}
    return f"document.currentScript.figure = {json.dumps(figure)};\n".encode()
