import gc
import itertools
import os

import joblib
import numpy as np
import pandas as pd
import pytest
from hypothesis import settings

import pdreport
from pdreport.models.binding.binding import bind_problem
from pdreport.models.loading.own_code import importable
from pdreport.options import read_options
from tests.support import churn_model, churn_table, run_command

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
gc.set_threshold(100_000)


def pytest_configure():
    """xdist's workers inherit this. Each has a core, so more threads would only wait for one another."""
    for name in ("OMP_NUM_THREADS", "OMP_THREAD_LIMIT", "OPENBLAS_NUM_THREADS"):
        os.environ.setdefault(name, "1")


@pytest.fixture(scope="session")
def churn_report():
    table = churn_table()
    return pdreport.analyze(churn_model, table, target="spend", group_by="plan")


@pytest.fixture(scope="session")
def churn_site(churn_report, tmp_path_factory):
    return pdreport.render(churn_report, tmp_path_factory.mktemp("site") / "report").parent


@pytest.fixture
def command(tmp_path, monkeypatch):
    """Runs the command in the test's own folder."""
    monkeypatch.chdir(tmp_path)

    def run(*words, status=0):
        done = run_command(*words)
        assert done.returncode == status, done.stdout + done.stderr
        assert "Traceback" not in done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def browser():
    import shutil

    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not program:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on the PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=program)
        yield chromium
        chromium.close()


@pytest.fixture
def run():
    """`prepare`, with the options as keywords."""

    def run(model, data, y=None, leave_out=False, **options):
        settings = read_options(options)
        with importable(settings.imports):
            return bind_problem(model, data, y, settings, leave_out=leave_out)

    return run


@pytest.fixture
def save(tmp_path):
    """Write a frame as CSV, text or bytes as they are, and anything else with joblib."""
    numbers = itertools.count()

    def save(content, name=None):
        is_table = isinstance(content, pd.DataFrame | str | bytes)
        path = tmp_path / (name or f"{next(numbers)}.{'csv' if is_table else 'pkl'}")
        if isinstance(content, pd.DataFrame):
            content.to_csv(path, index=False)
        elif is_table:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        else:
            joblib.dump(content, path)
        return path

    return save


@pytest.fixture
def round_trip(run, save):
    """Check that objects and their saved files both give `expected`. Returns the problem from the files."""

    def round_trip(model, frame, expected, **options):
        in_memory = run(model, frame, **options)
        saved = run(save(model), save(frame), **options)
        expected = np.asarray(expected, dtype=float).reshape(len(frame), -1)
        for problem in (in_memory, saved):
            np.testing.assert_allclose(problem.predictor(problem.X), expected, rtol=1e-6, atol=1e-9)
        assert [d.kind for d in saved.X.dtypes] == [d.kind for d in in_memory.X.dtypes]
        pd.testing.assert_frame_equal(saved.X, in_memory.X, check_dtype=False, check_exact=True)
        assert saved.categorical == in_memory.categorical
        assert saved.predictor.outputs == in_memory.predictor.outputs
        assert saved.model == in_memory.model
        return saved

    return round_trip


@pytest.fixture
def numbers():
    """Three numeric inputs and a target that depends on each."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "unit price": rng.normal(5, 2, 150),
            "count": rng.integers(0, 9, 150),
            "member": rng.random(150) < 0.5,
        }
    )
    return X, X["unit price"] + 2 * X["count"] + 3 * X["member"] + 10
