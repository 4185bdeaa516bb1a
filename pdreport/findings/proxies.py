"""How well a model's inputs give away which group a row is in, on rows that the attempt has not seen."""

import numpy as np
import pandas as pd

from pdreport.arrays import Bools, Floats, Ints
from pdreport.findings.columns import Column
from pdreport.findings.statistics import beyond_chance
from pdreport.findings.thresholds import BY_CHANCE, MOST_SPLITTERS, TELLS_APART
from pdreport.report.schema import Proxy

_TREES, _LEAF_ROWS = 30, 5


def find_proxies(columns: list[Column], member: Ints) -> tuple[float | None, list[Proxy]]:
    """The ROC AUC of all the inputs together, and each that is beyond chance alone. The rows are in random order."""
    taught, tried = slice(0, None, 2), slice(1, None, 2)
    counts = np.bincount(member[tried])
    groups = np.flatnonzero((counts > 0) & (counts < counts.sum()) & np.isin(np.arange(len(counts)), member[taught]))
    if not (columns and len(groups) > 1):
        return None, []
    real = member[tried][:, None] == groups
    sizes, rows = counts[groups], counts.sum()
    # Each group counts by its size. With two, both say the same.
    error = float(np.sqrt((rows + 1) / (12 * sizes * (rows - sizes))) @ (sizes / sizes.sum()))
    enough = max(TELLS_APART, 0.5 + beyond_chance(len(columns) + 1, BY_CHANCE) * error)
    alone = {
        column.name: _auc(_rates(column, member, taught)[column.codes[tried]][:, groups], real) for column in columns
    }
    likely = sorted(columns, key=lambda column: -alone[column.name])[: 3 * MOST_SPLITTERS]
    together = max(_auc(_forest(likely, member, taught, tried, groups), real), *alone.values())
    proxies = [Proxy(column.name, alone[column.name]) for column in likely if alone[column.name] > enough]
    return (together if together > enough else None), proxies


def _forest(columns: list[Column], member: Ints, taught: slice, tried: slice, groups: Ints) -> Floats:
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


def _rates(column: Column, member: Ints, taught: slice) -> Floats:
    """(bins, groups): each group's share of a bin's rows, drawn towards its share of all where the rows are few."""
    width, own = member.max() + 1, member[taught]
    counts = np.bincount(column.codes[taught] * width + own, minlength=(column.blank_bin + 1) * width)
    table = counts.reshape(-1, width) + _LEAF_ROWS * np.bincount(own, minlength=width) / len(own)
    rates: Floats = table / table.sum(axis=1, keepdims=True)
    return rates
