import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.neighbors import KNeighborsRegressor

import pdreport
from pdreport.curves.engine import Engine
from pdreport.curves.trees.ahead import compiling_for
from pdreport.models.libraries.sklearn import ScikitLearn
from tests.curves.oracle import STACKED, TREE_WALK, numeric_table, predictor_for, sweep

WALK = """
import logging, numpy as np, pdreport
from sklearn.ensemble import RandomForestRegressor
logging.basicConfig(level=logging.INFO)
X = np.random.default_rng(0).random((2000, 5))
model = RandomForestRegressor(30, max_depth=6, random_state=0).fit(X, X[:, 0])
curves = pdreport.ice(model, X)["x0"]
X[:, 0] = curves.grid[3]
np.testing.assert_allclose(curves.ice[0, :, 3], model.predict(X))
"""


@pytest.fixture
def walk_in_a_read_only_install(tmp_path):
    shutil.copytree(Path(pdreport.__file__).parent, tmp_path / "pdreport", ignore=shutil.ignore_patterns("__pycache__"))
    # Unlike a folder's permissions, a file in the way also stops the superuser.
    (tmp_path / "pdreport/curves/trees/__pycache__").touch()
    environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}

    def run(cache):
        settings = environment | {"XDG_CACHE_HOME": str(cache), "NUMBA_DEBUG_CACHE": "1"}
        done = subprocess.run([sys.executable, "-c", WALK], cwd=tmp_path, env=settings, capture_output=True, text=True)
        assert done.returncode == 0 and "No shortcut" not in done.stderr, done.stderr
        return done.stdout + done.stderr

    return run


def test_a_read_only_install_keeps_the_walk_in_the_users_cache(walk_in_a_read_only_install, tmp_path):
    assert f"data saved to '{tmp_path / 'cache'}" in walk_in_a_read_only_install(tmp_path / "cache")


def test_with_nowhere_to_cache_it_still_runs(walk_in_a_read_only_install, tmp_path):
    (tmp_path / "file").touch()
    assert "compiled anew" in walk_in_a_read_only_install(tmp_path / "file")


@pytest.mark.parametrize(
    ("leaves", "rows", "points", "name", "compiled"),
    [
        (8, 20, 40, STACKED, False),
        (8, 200, 40, TREE_WALK, False),
        (500, 6000, 40, TREE_WALK, True),
        (500, 10_000, 1, STACKED, False),
        (500, 2, 20_000, STACKED, False),
    ],
)
def test_a_job_is_called_walked_or_compiled_as_repays_best(leaves, rows, points, name, compiled):
    X, y = numeric_table(10_000)
    model = RandomForestRegressor(max_leaf_nodes=leaves, max_features=1, random_state=0).fit(X[:1000], y[:1000])
    with Engine(predictor_for(model, X), cores=1) as engine:
        list(engine.curves(X[:rows], [sweep(X, **{column: np.linspace(-2, 2, points)}) for column in X]))
    assert (engine.name, engine.compiled) == (name, compiled)


@pytest.mark.parametrize(("of_rows", "compiled"), [(2000, False), (500_000, True)])
def test_a_job_that_comes_in_parts_is_compiled_if_the_whole_repays_it(of_rows, compiled):
    X, y = numeric_table(2000)
    model = RandomForestRegressor(max_leaf_nodes=8, random_state=0).fit(X[:100], y[:100])
    with Engine(predictor_for(model, X), cores=1) as engine:
        list(engine.curves(X, [sweep(X, **{column: np.linspace(-2, 2, 40)}) for column in X], of_rows=of_rows))
    assert (engine.name, engine.compiled) == (TREE_WALK, compiled)


@pytest.mark.parametrize(("rows", "name"), [(100, STACKED), (2000, TREE_WALK)])
def test_an_interactive_caller_compiles_whatever_repays_reading_the_trees(rows, name):
    X, y = numeric_table(rows)
    model = RandomForestRegressor(max_leaf_nodes=8, random_state=0).fit(X[:100], y[:100])
    with Engine(predictor_for(model, X), cores=1, interactive=True) as engine:
        list(engine.curves(X, [sweep(X, **{column: np.linspace(-2, 2, 40)}) for column in X]))
    assert engine.name == name and engine.compiled and engine.for_another(predictor_for(model, X)).compiled


def test_a_usual_boosted_model_is_walked_without_numba(save):
    X, y = numeric_table(2000)
    files = save(HistGradientBoostingRegressor(random_state=0).fit(X, y)), save(X)
    script = "import sys, pdreport; print(pdreport.analyze(*sys.argv[1:]).engine, 'numba' in sys.modules)"
    done = subprocess.run([sys.executable, "-c", script, *files], capture_output=True, text=True, check=True)
    assert done.stdout == f"{TREE_WALK} False\n" and not compiling_for(*files)


def test_importing_the_engine_imports_no_optional_library():
    script = "import json, sys, pdreport.curves.engine; print(json.dumps(list(sys.modules)))"
    modules = json.loads(subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout)
    assert not {"numba", "llvmlite", "sklearn", "lightgbm", "xgboost", "catboost", "dask"} & set(modules)


def test_a_run_reads_its_model_once():
    X, y = numeric_table(2000)
    model, read = RandomForestRegressor(30, max_depth=5, random_state=0).fit(X, y), ScikitLearn.read
    with patch.object(ScikitLearn, "read", autospec=True, side_effect=read) as spy:
        assert pdreport.analyze(model, X, y, rows="all", allow_mismatch=True).engine == TREE_WALK
    assert spy.call_count == 1


def test_a_worker_compiles_ahead_only_for_many_trees_and_rows(save, tmp_path):
    X = pd.DataFrame(np.random.default_rng(0).random((5000, 5))).add_prefix("x")
    forest, table = save(RandomForestRegressor(60, max_features=1, random_state=0).fit(X, X.x0)), save(X)
    assert compiling_for(save(HistGradientBoostingRegressor(max_iter=400).fit(X, X.x0)), table)
    others = RandomForestRegressor(2, max_depth=3), KNeighborsRegressor(algorithm="kd_tree")
    assert not any(compiling_for(save(other.fit(X, X.x0)), table) for other in others)
    assert not any(compiling_for(forest, data) for data in (save(X.head(100)), X, tmp_path / "absent.csv"))
    line = [sys.executable, "-m", "pdreport", "build", forest, table, "-o", tmp_path / "r", "--jobs", "2"]
    settings = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache"), "NUMBA_DEBUG_CACHE": "1"}
    done = subprocess.run(line, env=settings, capture_output=True, text=True, check=True)
    assert "data loaded" in done.stdout and "data saved" not in done.stdout
    assert pdreport.load(tmp_path / "r").engine == TREE_WALK
