"""Oracles and small models that several test files share."""

import os
import re
import shlex
import sys
from contextlib import redirect_stderr, redirect_stdout
from io import StringIO
from pathlib import Path
from subprocess import CompletedProcess
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest

from pdreport import cli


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
    files = [path for path in sorted(Path(folder).rglob("*")) if path.is_file() and "assets" not in path.parts]
    return "\n".join(f"{path.name}\n{path.read_bytes().decode(errors='ignore')}" for path in files)


def churn_table(rows=800, seed=0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "tenure": rng.integers(1, 25, rows),
            "discount": rng.integers(0, 31, rows),
            "monthly_bill": np.where(rng.random(rows) < 0.1, np.nan, rng.gamma(9, 7, rows)),
            "plan": rng.choice(["basic", "plus", "pro"], rows),
            "opens": rng.normal(size=rows),
        }
    )
    return table.assign(spend=churn_model(table) + rng.normal(0, 2, rows))


def churn_model(X):
    """`discount` is hidden by `tenure`, `opens` does nothing, and the rest is additive."""
    slope = np.where(X.tenure <= 12, -0.5, 0.5)
    return (slope * X.discount + 0.2 * X.monthly_bill.fillna(20) + 5 * (X.plan == "pro") + 50).to_numpy()


def saved_inputs(folder, rows=400, seed=0, hidden=True):
    """A fitted model and its table as files, in which x0 is hidden by x1 or else is additive."""
    import joblib
    from sklearn.tree import DecisionTreeRegressor

    X = uniform_table(rows, 3, seed)
    y = np.sign(X.x0) * (np.sign(X.x1) if hidden else 1) + 3 * (X.x1 > 0)
    joblib.dump(DecisionTreeRegressor(max_depth=4, random_state=0).fit(X, y), folder / "model.pkl")
    X.assign(y=y, ref=[f"=row{i}" for i in range(rows)]).to_csv(folder / "data.csv", index=False)
    return folder / "model.pkl", folder / "data.csv"


def practical_pipeline(estimator):
    from sklearn.compose import make_column_selector, make_column_transformer
    from sklearn.impute import SimpleImputer
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder, StandardScaler

    numbers = make_pipeline(SimpleImputer(add_indicator=True), StandardScaler())
    columns = make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")),
        (OneHotEncoder(handle_unknown="ignore", sparse_output=False), make_column_selector(dtype_exclude="number")),
    )
    return make_pipeline(columns, estimator)


def customers(rows=600, seed=0):
    """A raw table as a notebook would read it, with an amount and a class to predict."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "age": rng.integers(18, 80, rows),
            "plan": rng.choice(["basic", "plus", "pro"], rows),
            "income": rng.gamma(6, 9000, rows).round(2),
            "marital.status": rng.choice(["Married", "Never married", "Single"], rows),
            "rooms": rng.integers(1, 5, rows),
        }
    )
    signal = table.age / 20 + table.income / 30000 + (table.plan == "pro") - (table["marital.status"] == "Single")
    spend = (100 * np.exp(signal / 2 + table.rooms / 9 + rng.normal(0, 0.15, rows))).round(2)
    return table.assign(spend=spend, churn=np.where(signal + rng.normal(0, 0.6, rows) > 4.2, "yes", "no"))


def assert_curves(curves, predict, X, names=None):
    """Each feature's curves are those of the author's own steps in a plain loop."""
    assert set(curves) == set(names or X)
    for name, found in curves.items():
        grid = [None if pd.isna(value) else value for value in found.grid]
        expected = plain_loop(predict, X, name, grid).reshape(len(X), len(grid), -1)
        np.testing.assert_allclose(found.ice.transpose(1, 2, 0), expected, rtol=3e-5, atol=1e-7, err_msg=name)


def run_command(*words):
    """The command, in this process, since a new one takes longer to start than most builds take."""
    out, err = StringIO(), StringIO()
    with (
        patch.object(sys, "argv", ["pdreport", *map(str, words)]),
        patch("signal.signal"),
        patch("gc.freeze"),
        redirect_stdout(out),
        redirect_stderr(err),
        pytest.raises(SystemExit) as ended,
    ):
        cli.main()
    return CompletedProcess(words, ended.value.code or 0, out.getvalue(), err.getvalue())


def second_try(line):
    """Run a command here, then the one that its refusal ends with. Returns how many tries it took."""
    for tries in (1, 2):
        done = run_command(*shlex.split(line))
        if not done.returncode:
            return tries
        message, _, line = done.stderr.rpartition("then run:\npdreport ")
        assert message, done.stderr
        if code := re.search(r"to suit:\n\n(.*?)\n\nCheck", message, re.DOTALL):
            Path("model_function.py").write_text(code[1], encoding="utf-8")
    raise AssertionError(message)
