"""Compiling the walk in a worker, while this process still imports the model's libraries.

The files are only glanced at. A wrong guess costs time once, and changes no result.
"""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pdreport.tables.files import path_of

_TREES = re.compile(rb"sklearn\.tree|TreePredictor|\nTree=|gbtree")
_MODEL_BYTES, _TABLE_BYTES = 1_000_000, 75_000
"""From these sizes a walk usually repays compiling."""


def compiling_for(model: Any, data: Any) -> list[Callable[[], None]]:
    """What to compile ahead, if these seem to be the files of many trees and rows."""
    saved = path_of(model)
    if not saved or _size(saved) < _MODEL_BYTES or _size(path_of(data)) < _TABLE_BYTES:
        return []
    with saved.open("rb") as file:
        return [_compile] if _TREES.search(file.read(_MODEL_BYTES)) else []


def _size(path: Path | None) -> int:
    return path.stat().st_size if path and os.access(path, os.R_OK) and path.is_file() else 0


def _compile() -> None:
    """Into Numba's cache, or out of it."""
    from pdreport.curves.trees.arguments import Scratch
    from pdreport.curves.trees.compiling import compiled
    from pdreport.curves.trees.kernel import walk_trees

    compiled(walk_trees, Scratch)
