"""Oracles and small models that several test files share."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest


def rows_matching(X, conditions):
    """The rows that a subgroup of report.json describes, read as the format's documentation says."""
    inside = np.ones(len(X), dtype=bool)
    for condition in conditions:
        column, op, value = X[condition["feature"]], condition["op"], condition["value"]
        if op in ("in", "not in"):
            hit = column.isin(value) == (op == "in")
        else:
            hit = column <= value if op == "<=" else column > value
        inside &= np.where(column.isna(), condition["missing"], hit)
    return inside


def plain_loop(predict, X, name, grid):
    """(rows, points, ...): the model's own answer with one column set to each grid value in turn."""
    answers = []
    for value in grid:
        changed = X.copy()
        changed[name] = pd.Series([np.nan if value is None else value] * len(X), X.index).astype(X[name].dtype)
        answers.append(np.asarray(predict(changed)))
    return np.stack(answers, axis=1)


def real_file(name):
    folder = os.environ.get("PDREPORT_TEST_DATA")
    if not folder:
        pytest.skip("PDREPORT_TEST_DATA does not name the folder of public data")
    return Path(folder) / name


def uniform_table(rows=1000, width=4, seed=0):
    values = np.random.default_rng(seed).uniform(-1, 1, (rows, width))
    return pd.DataFrame(values, columns=[f"x{i}" for i in range(width)])


def effect_of(report, name, output=0):
    return report.by_name[name].effects[output]


def published_text(folder):
    """Everything in an output folder that pdreport wrote from its inputs, as one string."""
    files = [path for path in Path(folder).rglob("*") if path.is_file() and "assets" not in path.parts]
    return "\n".join(f"{path.name}\n{path.read_bytes().decode(errors='ignore')}" for path in files)
