import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from sklearn.ensemble import GradientBoostingRegressor

from pdreport.engine.engine import Engine
from pdreport.engine.trees import native, walk
from tests.engine.oracle import STACKED, TREE_WALK, numeric_table, predictor_for, sweep

LOAD = """
import sys
from pdreport.engine.trees.native import load_kernel
load_kernel()
print("numba" in sys.modules)
"""


@pytest.fixture
def compiles(tmp_path):
    """Loads the kernel from a copy of the package whose own folder can hold no cache."""
    package = Path(native.__file__).parents[2]
    shutil.copytree(package, tmp_path / "pdreport", ignore=shutil.ignore_patterns("__pycache__"))
    # Unlike a folder's permissions, a file in the way also stops the superuser.
    (tmp_path / "pdreport/engine/trees/__pycache__").touch()
    environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    environment["XDG_CACHE_HOME"] = str(tmp_path / "cache")

    def run():
        done = subprocess.run(
            [sys.executable, "-c", LOAD], cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.strip() == "True"

    return run


def test_a_read_only_install_compiles_once_and_then_needs_no_numba(compiles, tmp_path):
    assert [compiles(), compiles()] == [True, False]
    assert len(list((tmp_path / "cache/pdreport").iterdir())) == 1


def test_a_damaged_or_unwritable_cache_is_passed_over(tmp_path):
    (tmp_path / "file").touch()
    blocked, free = tmp_path / "file/code.bin", tmp_path / "folder/code.bin"
    native._write([blocked], b"code")
    native._write([blocked, free], b"code")
    assert [native._read(blocked), native._read(free)] == [None, b"code"]
    free.write_bytes(free.read_bytes()[:-1])
    assert native._read(free) is None


@pytest.mark.parametrize(("rows", "name"), [(100, STACKED), (2000, TREE_WALK)])
def test_only_a_large_job_loads_the_kernel(monkeypatch, rows, name):
    loads = []
    monkeypatch.setattr(walk, "load_kernel", lambda _: loads.append(True))
    X, y = numeric_table(rows)
    predictor = predictor_for(GradientBoostingRegressor(random_state=0).fit(X[:100], y[:100]), X)
    with Engine(predictor, X, cores=1) as engine:
        list(engine.curves([sweep(X, **{column: np.linspace(-2, 2, 40)}) for column in X]))
    assert (engine.name, bool(loads)) == (name, name == TREE_WALK)


def test_importing_the_engine_imports_no_optional_library():
    script = "import json, sys, pdreport.engine.engine; print(json.dumps(list(sys.modules)))"
    modules = json.loads(subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout)
    assert not {"numba", "llvmlite", "sklearn", "lightgbm", "xgboost", "catboost", "dask"} & set(modules)
