import os
import subprocess
import sys

import pytest
from hypothesis import settings

import pdreport
from tests.support import churn_model, churn_table

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def churn_report():
    table = churn_table()
    return pdreport.analyze(churn_model, table, target="spend", group_by="plan")


@pytest.fixture(scope="session")
def churn_site(churn_report, tmp_path_factory):
    return pdreport.render(churn_report, tmp_path_factory.mktemp("site") / "report").parent


@pytest.fixture
def command(tmp_path):
    """Runs the real command in the test's own folder."""

    def run(*words, status=0):
        line = [sys.executable, "-m", "pdreport", *map(str, words)]
        done = subprocess.run(line, cwd=tmp_path, capture_output=True, text=True, encoding="utf-8")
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
