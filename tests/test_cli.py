"""The command, run as a user runs it."""

import json
import os
import re
import shlex
import signal
import subprocess
import sys
import threading
import time
from inspect import signature
from urllib.request import urlopen

import joblib
import numpy as np
import psutil
import pytest
from sklearn.tree import DecisionTreeClassifier

import pdreport
from pdreport import cli, memory, terminal
from pdreport.options import Options
from pdreport.report.stored import report_json
from pdreport.site import publish
from tests.support import practical_pipeline, published_text, saved_inputs, uniform_table


def test_the_demo_has_one_hidden_effect_and_can_be_built_again(command, tmp_path, monkeypatch):
    printed, again = command("demo").stdout, []
    first = (tmp_path / "report/report.json").read_bytes()
    verdicts = {feature["name"]: feature["effects"][0]["verdict"] for feature in json.loads(first)["features"]}
    assert [name for name, verdict in verdicts.items() if verdict == "hidden"] == ["discount"]
    assert (verdicts["support_calls"], verdicts["newsletter_opens"]) == ("heterogeneous", "inactive")
    assert "tenure ≤ 12" in printed and "index.html" in printed
    monkeypatch.setattr(publish, "publish_report", lambda report, *_: again.append(report_json(report).encode()))
    command(*shlex.split(printed.splitlines()[0].partition(": ")[2])[1:], "--jobs", 1)
    assert again == [first]


def test_sign_off_opens_the_gate_and_survives_retraining(command, tmp_path):
    saved_inputs(tmp_path)
    done = command("build", "model.pkl", "data.csv", "--fail-on", "hidden", "--summary", "pr.md", status=1)
    finding = pdreport.load(tmp_path / "report").unreviewed[0][1].id
    assert finding in done.stderr and finding in (tmp_path / "pr.md").read_text(encoding="utf-8")
    command("init")
    command("review", "report", finding, "--by", "A reviewer", "--note", "Intended.")
    (tmp_path / "model.pkl").unlink()
    command("render", "report", "--fail-on", "hidden")
    assert "Intended." in (tmp_path / "report/index.html").read_text(encoding="utf-8")
    saved_inputs(tmp_path, seed=1)
    assert "reviewed" in command("build", "model.pkl", "data.csv", "--fail-on", "hidden").stdout
    assert "left alone" in command("init", status=2).stderr


def test_the_command_line_wins_over_the_config_and_expectations_gate(command, tmp_path):
    saved_inputs(tmp_path)
    text = 'out = "a"\nrows = 150\ngrid = 5\nfail_on = "expectations"\n[[expect]]\nfeature = "x0"\nrule = "never-falls"'
    (tmp_path / "pdreport.toml").write_text(text)
    assert "1 broken expectation" in command("build", "model.pkl", "data.csv", "--rows", 200, status=1).stderr
    report = pdreport.load(tmp_path / "a")
    assert (len(report.rows), len(report.features[0].grid)) == (200, 5)


def test_compare_fails_only_on_a_new_hidden_effect(command, tmp_path):
    for name, hidden in (("old", False), ("new", True)):
        pdreport.build(*saved_inputs(tmp_path, hidden=hidden), tmp_path / name, target="y", jobs=1)
    assert (
        "A hidden effect awaits review for x0"
        in command("compare", "old", "new", "-o", "c", "--fail-on", "hidden", status=1).stdout
    )
    assert "Hidden and signed effects" in (tmp_path / "c/index.html").read_text(encoding="utf-8")
    assert "The effect changed for x" in command("compare", "new", "old", "-o", "c", "--fail-on", "hidden").stdout


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["build", "nothing.pkl", "data.csv"], "nothing.pkl"),
        (["build", "model.pkl", "data.csv", "--rows", "many"], "whole number"),
        (["build", "model.pkl", "data.csv", "-o", "."], "left alone"),
        (["build", "model.pkl", "data.csv", "--fail-on", "expectations"], "nothing to check"),
        (["render", "nowhere"], "Cannot read the report"),
        (["serve", "nowhere"], "no index.html"),
    ],
)
def test_bad_input_exits_2_with_its_cause_and_writes_nothing(command, tmp_path, words, cause):
    before = set(saved_inputs(tmp_path))
    assert cause in command(*words, status=2).stderr
    assert set(tmp_path.iterdir()) == before


@pytest.fixture
def inputs(save):
    """A function in place of a fitted model, whose library would take longer to import than the build takes."""
    code = save("def predict(X): return X.x0 * (X.x1 > 0) - X.x0 / 2", "own.py")
    return f"{code}:predict", save(uniform_table(200, 2))


@pytest.mark.skipif(os.name != "posix", reason="uses POSIX signals")
@pytest.mark.parametrize("how", ["Ctrl-C", "SIGTERM", "SIGKILL"])
def test_a_stopped_build_leaves_the_old_report_and_no_worker(tmp_path, inputs, how):
    pdreport.build(*inputs, tmp_path / "r", title="Previous", grid=4, jobs=1)
    line = [sys.executable, "-m", "pdreport", "build", *inputs, "-o", tmp_path / "r", "--jobs", "2"]
    listening = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL), "start_new_session": True}
    with subprocess.Popen(line, stderr=subprocess.PIPE, text=True, **listening) as build:
        while not (tmp_path / "r/.pdreport-work/scratch").exists():
            assert build.poll() is None
            time.sleep(0.002)
        workers = psutil.Process(build.pid).children()
        # A terminal sends Ctrl-C to the workers too.
        os.killpg(build.pid, signal.SIGINT) if how == "Ctrl-C" else build.send_signal(getattr(signal, how))
        assert "Traceback" not in build.communicate()[1]
    assert build.returncode not in (0, 1) and workers
    alive = psutil.wait_procs(workers, timeout=10)[1]
    assert [worker for worker in alive if worker.status() != psutil.STATUS_ZOMBIE] == []
    assert pdreport.load(tmp_path / "r").texts.title == "Previous"
    if how == "SIGKILL":
        pdreport.render(tmp_path / "r", jobs=1)
    assert not (tmp_path / "r/.pdreport-work").exists()


def test_serve_shows_the_report_on_loopback(churn_site):
    line = [sys.executable, "-m", "pdreport", "serve", churn_site, "--port", "0"]
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            address = server.stdout.readline().split()[1]
            assert address.startswith("http://127.0.0.1:") and b"discount" in urlopen(address).read()
        finally:
            server.terminate()


def test_help_imports_no_numerical_library():
    line = [sys.executable, "-X", "importtime", "-m", "pdreport", "--help"]
    imported = {
        row.rpartition("|")[2].strip()
        for row in subprocess.run(line, capture_output=True, text=True).stderr.splitlines()
    }
    assert "typer" in imported and not imported & {"numpy", "pandas", "scipy", "sklearn", "matplotlib", "numba"}


def test_every_option_is_on_the_command():
    assert set(signature(cli.build).parameters) == {"model", "data", "config", *Options.model_fields}


@pytest.mark.parametrize("when", ["starting", "writing"])
def test_a_build_that_loses_its_worker_finishes_the_same_report(tmp_path, inputs, when):
    pdreport.build(*inputs, tmp_path / "alone", jobs=1)
    with psutil.Popen(
        [sys.executable, "-m", "pdreport", "build", *inputs, "-o", tmp_path / "r", "--jobs", "2"]
    ) as build:
        workers = []
        while not workers or (when == "writing" and not (tmp_path / "r/.pdreport-work/scratch/source").exists()):
            assert build.poll() is None
            time.sleep(0.005)
            workers = [child for child in build.children() if "serve_calls" in " ".join(child.cmdline())]
        workers[0].kill()
    assert build.returncode == 0
    assert published_text(tmp_path / "r") == published_text(tmp_path / "alone")


def test_a_worker_that_shares_the_search_of_many_classes_changes_nothing(command, tmp_path):
    X = uniform_table(300, 8).assign(kind=np.resize([*"abc"], 300))
    y = np.digitize(X.x0 * np.sign(X.x1) + X.x2 / 2 + (X.kind == "a"), np.linspace(-1, 1.5, 5))
    joblib.dump(practical_pipeline(DecisionTreeClassifier(max_depth=5, random_state=0)).fit(X, y), "model.pkl")
    X.to_csv("data.csv", index=False)
    words = ["build", "model.pkl", "data.csv", "--group-by", "kind", "--grid", "8", "--verbose"]
    assert "share the search" not in command(*words, "-o", "1", "--jobs", "1").stderr
    line = [sys.executable, "-m", "pdreport", *words, "-o", "2", "--jobs", "2"]
    said = subprocess.run(line, capture_output=True, text=True, check=True).stderr
    assert "share the search" in said and "dismissed" not in said
    assert published_text(tmp_path / "1") == published_text(tmp_path / "2")


@pytest.mark.parametrize("long", [False, True])
def test_without_a_terminal_only_a_long_build_prints_its_stages(monkeypatch, capsys, long):
    monkeypatch.setattr(terminal, "_LONG_SECONDS", 0.01 if long else 600)
    with terminal.watching() as progress:
        progress.stage("First", 1)
        for timer in threading.enumerate() if long else ():
            if isinstance(timer, threading.Timer):
                timer.join()
        progress.stage("Second", 1)
    assert re.findall(r"s\] (\w+)\n", capsys.readouterr().err) == ["First", "Second"] * long


def test_verbose_says_why_the_model_is_called(command, tmp_path):
    saved_inputs(tmp_path)
    assert "No exact tree walk: calling the model" in command("build", "model.pkl", "data.csv", "--verbose").stderr


def test_printed_commands_are_quoted_for_the_platforms_shell(monkeypatch):
    assert cli._as_typed(["build", "my model.pkl"]) == "build 'my model.pkl'"
    monkeypatch.setattr(sys, "platform", "win32")
    assert cli._as_typed(["build", "my model.pkl"]) == 'build "my model.pkl"'


@pytest.mark.parametrize(("limit", "status"), [("max", 0), ("1000000", 2)])
def test_curves_that_a_container_has_no_room_for_are_refused(command, save, tmp_path, monkeypatch, limit, status):
    monkeypatch.setattr(memory, "LIMIT_FILES", [save(f"{limit}\n", "memory.max")])
    assert ("GB of memory" in command("build", *saved_inputs(tmp_path), status=status).stderr) == bool(status)
