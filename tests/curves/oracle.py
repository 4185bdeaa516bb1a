"""The slow, obvious way to compute curves, and small inputs to hold the engine to it."""

import warnings
from unittest.mock import patch

import numpy as np
import pandas as pd

from pdreport.curves.engine import Engine
from pdreport.curves.trees.walk import TreeWalk
from pdreport.features.grids import Sweep
from pdreport.links import IDENTITY
from pdreport.models.predictor import Predictor

TREE_WALK = "exact tree walk"
STACKED = "stacked prediction"
PATCHED = "stacked prediction after one preprocessing"


def predictor_for(model, X, method=None, *, named=True, keep=None):
    method = method or next(
        m for m in ("predict_proba", "decision_function", "predict", "__call__") if hasattr(model, m)
    )
    with warnings.catch_warnings(action="ignore"):
        answer = np.asarray(getattr(model, method)(X.head(2).copy() if named else X.head(2).to_numpy(copy=True)))
    columns = answer.size // 2
    keep = keep or ((1,) if method == "predict_proba" and columns == 2 else tuple(range(columns)))
    names = tuple(X.columns) if named else None
    return Predictor(model, method, "score", IDENTITY, tuple(map(str, keep)), keep, names)


def sweep(X, **values):
    return Sweep(pd.DataFrame({name: pd.Series(v, dtype=X[name].dtype) for name, v in values.items()}))


def sweeps_for(X, points=7):
    """For each column, some of its own values, with a blank if it has one."""
    chosen = {name: X[name].drop_duplicates().sort_values(key=pd.notna, kind="stable") for name in X}
    return [sweep(X, **{name: values.head(points).tolist()}) for name, values in chosen.items()]


def pair(first, second):
    return Sweep(first.values.merge(second.values, how="cross"))


def plain_loop(predictor, X, one):
    """(outputs, rows, points), from a copy of X for each point."""
    copies = []
    for point in range(len(one.values)):
        changed = X.copy()
        for name in one.values:
            changed[name] = one.values[name].iloc[[point] * len(X)].set_axis(X.index)
        copies.append(changed)
    with warnings.catch_warnings(action="ignore"):
        answers = predictor(pd.concat(copies, ignore_index=True))
    return answers.reshape(len(copies), len(X), -1).T


def uncompiled():
    return patch.object(TreeWalk, "uncompiled_seconds", return_value=0)


def assert_matches(predictor, X, sweeps, name, tolerance=1e-11, **options):
    """The engine agrees with the plain loop, by the named method."""
    with Engine(predictor, **{"cores": 2, **options}) as engine:
        results = list(engine.curves(X, sweeps))
    for one, found in zip(sweeps, results, strict=True):
        expected = plain_loop(predictor, X, one)
        assert found.dtype == np.float64
        np.testing.assert_allclose(found, expected, rtol=0, atol=tolerance * max(np.abs(expected).max(), 1e-3))
    assert engine.name == name
    if TREE_WALK in name and "scheduler" not in options:
        # With or without compiling, it sums in fixed point.
        with uncompiled(), Engine(predictor, **{"cores": 2, **options}) as engine:
            assert all(map(np.array_equal, results, engine.curves(X, sweeps)))
        assert engine.name == name and not engine.compiled
    return results


def assert_each_cell_matches(predictor, X, sweeps, name):
    """The same, but a huge prediction in one cell excuses no error in another."""
    with Engine(predictor, cores=2) as engine:
        for one, found in zip(sweeps, engine.curves(X, sweeps), strict=True):
            np.testing.assert_allclose(found, plain_loop(predictor, X, one), rtol=1e-9, atol=1e-9)
    assert engine.name == name


def numeric_table(rows=120, seed=0, blanks=False):
    """Values repeat, so that many lie exactly on thresholds."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(rows, 4)).round(1), columns=list("abcd"))
    y = X.a * X.b + np.sin(2 * X.c) + 0.3 * X.d + rng.normal(0, 0.1, rows)
    if blanks:
        X = X.mask(rng.random(X.shape) < [0.2, 0.1, 0, 0])
    return X, y.to_numpy()


def mixed_table(rows=200, seed=0, levels="category", blanks=False):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "size": rng.normal(size=rows),
            "city": rng.choice(["Oslo", "Lima", "Bern", "Kyiv", "Doha"], rows),
            "count": rng.integers(0, 9, rows),
            "plan": rng.choice(["free", "paid"], rows),
        }
    )
    y = X["size"] * np.where(X.plan == "paid", 2, -1) + X.city.isin(["Lima", "Doha"]) * X["count"] / 3
    if blanks:
        X[["size", "city"]] = X[["size", "city"]].mask(rng.random((rows, 2)) < 0.15)
    return X.astype({"city": levels, "plan": levels}), y.to_numpy(dtype=float)


def target(y, task):
    """A regression, a positive regression, or as many classes as `task` says."""
    if isinstance(task, int):
        return np.searchsorted(np.quantile(y, np.arange(1, task) / task), y)
    return np.exp(y / 3) if task == "positive" else y + 100


def fitted(model, X, y, **options):
    with warnings.catch_warnings(action="ignore"):
        return model.fit(X, y, **options)
