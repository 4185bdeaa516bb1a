"""How well a model's inputs give away which group a row is in, on rows that the attempt has not seen."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from pdreport.arrays import Bools, Floats, Ints
from pdreport.findings.columns import Column
from pdreport.findings.statistics import beyond_chance
from pdreport.findings.thresholds import FEW, MOST_SPLITTERS
from pdreport.report.measures import Proxy

_TREES, _LEAF_ROWS = 20, 5
_HALVES = slice(0, None, 2), slice(1, None, 2)
_CROSSED = 2
"""Each half teaches the other, so what is chance in one counts twice."""


def find_proxies(columns: list[Column], member: Ints) -> tuple[float | None, list[Proxy]]:
    """The ROC AUC of all the inputs together, and each that is beyond chance alone. The rows are in random order."""
    counts = np.bincount(member)
    groups = np.intersect1d(member[_HALVES[0]], member[_HALVES[1]])
    if not (columns and len(groups) > 1):
        return None, []
    real = member[:, None] == groups
    sizes, rows = counts[groups], counts.sum()
    # Each group counts by its size. With two, both say the same.
    variances = (rows + 1) / (12 * sizes * (rows - sizes)) * (sizes / sizes.sum()) ** 2
    error = float(np.sqrt(variances.sum() * len(groups) / (len(groups) - 1) * _CROSSED))
    enough = 0.5 + max(FEW, beyond_chance(len(columns) + 1) * error)

    def tried(guess: Callable[[slice, slice], Floats]) -> float:
        return float(np.mean([_auc(guess(taught, half), real[half]) for taught, half in (_HALVES, _HALVES[::-1])]))

    alone = {column.name: tried(partial(_rates, column, member, groups)) for column in columns}
    likely = sorted(columns, key=lambda column: -alone[column.name])[: 3 * MOST_SPLITTERS]
    together = max(tried(partial(_forest, likely, member, groups)), *alone.values())
    proxies = [Proxy(column.name, alone[column.name]) for column in likely if alone[column.name] > enough]
    return (together if together > enough else None), proxies


def _forest(columns: list[Column], member: Ints, groups: Ints, taught: slice, tried: slice) -> Floats:
    """Trees also find what only a combination gives away, such as a district from two coordinates."""
    from sklearn.ensemble import RandomForestClassifier

    table = np.column_stack([column.codes for column in columns])
    forest = RandomForestClassifier(_TREES, min_samples_leaf=_LEAF_ROWS, random_state=0).fit(
        table[taught], member[taught]
    )
    chances: Floats = forest.predict_proba(table[tried])[:, np.searchsorted(forest.classes_, groups)]
    return chances


def _auc(scores: Floats, real: Bools) -> float:
    """Of each group against the rest, weighted by its rows."""
    ranks = pd.DataFrame(scores).rank().to_numpy()
    sizes = real.sum(axis=0)
    each = ((ranks * real).sum(axis=0) - sizes * (sizes + 1) / 2) / (sizes * (len(real) - sizes))
    return float(each @ sizes / sizes.sum())


def _rates(column: Column, member: Ints, groups: Ints, taught: slice, tried: slice) -> Floats:
    """(rows, groups): each group's share of the rows in a row's bin, drawn towards its share of all."""
    width, own = member.max() + 1, member[taught]
    counts = np.bincount(column.codes[taught] * width + own, minlength=(column.blank_bin + 1) * width)
    table = counts.reshape(-1, width) + _LEAF_ROWS * np.bincount(own, minlength=width) / len(own)
    rates: Floats = (table / table.sum(axis=1, keepdims=True))[column.codes[tried]][:, groups]
    return rates
