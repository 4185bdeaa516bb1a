"""Somewhere to keep the curves between measuring every feature and judging each."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

import numpy as np
import psutil

from pdreport.arrays import Floats
from pdreport.errors import InputError

_IN_MEMORY = 400e6
_WORKING_COPIES = 10


class CurveStore:
    """Arrays by feature name, in memory or else in a temporary file that has no name and so cannot be left behind."""

    def __init__(self, file: IO[bytes] | None) -> None:
        self._file = file
        self._held: dict[str, Floats] = {}
        self._offsets: dict[str, int] = {}

    def put(self, name: str, curves: Floats) -> None:
        if self._file is None:
            self._held[name] = curves
        else:
            self._offsets[name] = self._file.seek(0, 2)
            np.save(self._file, curves)

    def pop(self, name: str) -> Floats:
        if self._file is None:
            return self._held.pop(name)
        self._file.seek(self._offsets.pop(name))
        curves: Floats = np.load(self._file)
        return curves


@contextmanager
def curve_store(rows: int, outputs: int, points: list[int]) -> Iterator[CurveStore]:
    """Refuses at once if the curves cannot fit."""
    largest, total = (8 * rows * outputs * count for count in (max(points), sum(points)))
    needs = [("memory", largest * _WORKING_COPIES, psutil.virtual_memory().available)]
    if total > _IN_MEMORY:
        needs.append(("temporary disk space", total, shutil.disk_usage(tempfile.gettempdir()).free))
    for what, needed, free in needs:
        if needed > free:
            raise InputError(
                f"Curves for {rows:,} rows need about {needed / 1e9:,.1f} GB of {what}, and {free / 1e9:,.1f} GB is "
                f"free. Use --rows {max(int(rows * free / needed / 2), 2)} or fewer, or a smaller --grid."
            )
    if total > _IN_MEMORY:
        with tempfile.TemporaryFile() as file:
            yield CurveStore(file)
    else:
        yield CurveStore(None)
