"""The table's rows in an order that their values set, and which of them are copies of others."""

import zlib
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pdreport.arrays import Floats, Ints
from pdreport.features.grids import numbers_of
from pdreport.findings.thresholds import BANDS, EXPECTED_ROWS, HALF
from pdreport.models.problem import Problem


def drawing_order(problem: Problem, seed: int) -> Ints:
    """A shuffle that follows each row's inputs and the seed, and never its position. Any start of it is a sample."""
    inputs = input_hashes(problem)
    turn = np.zeros(len(inputs), dtype=np.uint64)
    if not pd.Index(inputs).is_unique:
        # Rows with equal inputs are drawn one by one, or a table of few distinct rows would have no fair sample.
        order = np.lexsort((_circumstances(problem) + _labels(problem), inputs))
        turn[order] = _turns(inputs[order])
    return np.argsort(_mixed(_mixed(inputs + np.uint64(seed)) + turn))


def shuffled(problem: Problem, seed: int) -> Problem:
    """With its rows in that order, so that nothing that follows can depend on the order in the file."""
    return reordered(problem, drawing_order(problem, seed))


def reordered(problem: Problem, order: Ints) -> Problem:
    def taken(rows: Any) -> Any:
        if isinstance(rows, pd.DataFrame | pd.Series):
            return rows.take(order).reset_index(drop=True)
        return None if rows is None else rows[order]

    by_row = {name: taken(getattr(problem, name)) for name in ("X", "truth", "weights", "ids", "exposure", "queries")}
    groups = {name: taken(column) for name, column in problem.group_by.items()}
    return replace(problem, **by_row, group_by=groups, positions=problem.in_file(order))


def find_originals(problem: Problem, predicted: Floats) -> Ints:
    """(rows,): the row that each is a copy of, which is most often itself.

    Equal rows are also what chance gives in a table of few values. They are copies if labels show that, or if the
    whole table is repeated.
    """
    alone, setting = np.arange(len(predicted)), input_hashes(problem) + _circumstances(problem)
    if problem.ranks or pd.Index(setting).is_unique:
        return alone
    labels, known = _labels(problem), problem.labelled
    whole = pd.factorize(setting + labels)[0]
    counts = np.bincount(whole)
    proven = known.any() and _labels_repeat(setting[known], labels[known], predicted[known])
    each = counts[whole] if proven else np.gcd.reduce(counts)
    _, first, piece = np.unique(whole * len(whole) + _turns(whole) // each, return_index=True, return_inverse=True)
    return first[piece] if len(first) >= EXPECTED_ROWS else alone


def _labels_repeat(setting: Ints, labels: Ints, predicted: Floats) -> bool:
    """Whether rows with equal inputs differ in their labels far less often than rows with like predictions do."""
    band = np.searchsorted(np.quantile(predicted, np.arange(1, BANDS) / BANDS), predicted)
    (within, sizes), (usual, _) = _unlike(setting, labels), _unlike(band, labels)
    once = (sizes > 1) / sizes
    return bool(within @ once < HALF * (usual @ once))


def _unlike(cells: Ints, labels: Ints) -> tuple[Floats, Ints]:
    """For each row, the share of the others in its cell that have another label, and the size of that cell."""
    keys = (pd.factorize(key)[0] for key in (cells, _mixed(cells.astype(np.uint64)) + labels))
    sizes, same = (np.bincount(key)[key] for key in keys)
    return (sizes - same) / np.maximum(sizes - 1, 1), sizes


def _turns(keys: Ints) -> Ints:
    """How many rows before each have its key."""
    turns: Ints = pd.Series(keys).groupby(keys, sort=False).cumcount().to_numpy()
    return turns


def input_hashes(problem: Problem) -> Ints:
    return _hashed(((name, one) for name, one in problem.X.items() if name not in problem.unread), len(problem.X))


def _circumstances(problem: Problem) -> Ints:
    sizes = {"weight": problem.weights, "exposure": problem.exposure}
    given = [(name, pd.Series(values)) for name, values in sizes.items() if values is not None]
    return _hashed([*given, *problem.group_by.items()], len(problem.X))


def _labels(problem: Problem) -> Ints:
    return _hashed(pd.DataFrame(problem.truth).items(), len(problem.X))


def _hashed(columns: Iterable[tuple[Any, pd.Series]], rows: int) -> Ints:
    """(rows,), whatever the order of the columns or the width of their types."""
    total = np.zeros(rows, dtype=np.uint64)
    for name, column in columns:
        if column.dtype.kind in "biufMm":
            numbers = numbers_of(column)
            cells = np.where(np.isnan(numbers), np.nan, numbers + 0.0).view(np.uint64)
        else:
            codes, levels = pd.factorize(column)
            cells = np.append(_mixed(np.array([*map(_bytes, levels)], dtype=object)), np.uint64(0))[codes]
        total += _mixed(cells + np.uint64(zlib.crc32(_bytes(name))))
    return total


def _bytes(value: Any) -> bytes:
    return str(value).encode(errors="backslashreplace")


def _mixed(values: Any) -> Any:
    return pd.util.hash_array(values, categorize=False)
