"""Compiling the walk in a worker, while this process still imports the model's libraries.

The files are only glanced at. A wrong guess costs time once, and changes no result.
"""

import os
import re
from pathlib import Path
from typing import Any

_TREES = re.compile(rb"sklearn\.tree|TreePredictor|\nTree=|gbtree")
_LEAST_MODEL_BYTES, _LEAST_TABLE_BYTES = 250_000, 75_000


def will_walk(model: Any, data: Any) -> bool:
    """Whether these seem to be the files of so many trees and rows that the walk repays compiling."""
    if _size(model) < _LEAST_MODEL_BYTES or _size(data) < _LEAST_TABLE_BYTES:
        return False
    with Path(model).open("rb") as file:
        return bool(_TREES.search(file.read(_LEAST_MODEL_BYTES)))


def _size(given: Any) -> int:
    readable = isinstance(given, str | os.PathLike) and os.access(given, os.R_OK) and Path(given).is_file()
    return Path(given).stat().st_size if readable else 0


def compile_walk() -> None:
    """Into Numba's cache, or out of it."""
    from pdreport.curves.trees.arguments import Scratch
    from pdreport.curves.trees.compiling import compiled
    from pdreport.curves.trees.kernel import walk_trees

    compiled(walk_trees, Scratch)
