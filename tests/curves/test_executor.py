import operator
import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import closing
from functools import partial
from pathlib import Path
from unittest.mock import patch

import psutil
import pytest
from threadpoolctl import ThreadpoolController

from pdreport.curves import engine
from pdreport.curves.executor import Executor, processes
from pdreport.curves.methods import by_calling
from pdreport.curves.patches import lay_out
from pdreport.curves.remote import pack, unpack
from pdreport.curves.tasks import Batch, do_task
from pdreport.curves.worker import Worker
from pdreport.threads import process_limit, thread_limit
from tests.curves.oracle import STACKED, assert_matches, numeric_table, predictor_for, sweeps_for


class Patient:
    """Dawdles in the process that made it until another has been called, and signs a folder in each."""

    def __init__(self, folder, crash=False):
        self.folder, self.crash, self.home = folder, crash, os.getpid()

    def predict(self, X):
        (self.folder / str(os.getpid())).touch()
        if os.getpid() != self.home and self.crash:
            os._exit(1)
        if len(list(self.folder.iterdir())) == 1 and len(X) < 100:
            time.sleep(0.2)
        return X.a * X.b


@pytest.fixture
def eager(monkeypatch):
    monkeypatch.setattr(engine, "WORKERS_PAY_AFTER", 0)
    monkeypatch.setattr(Batch, "_paced_rows", lambda *_: 8)


def workers_of(process):
    return [child for child in process.children() if "serve_calls" in " ".join(child.cmdline())]


@pytest.mark.parametrize("crash", [False, True])
def test_a_worker_shares_a_slow_model_and_its_death_loses_nothing(eager, tmp_path, crash):
    X, _ = numeric_table(rows=400)
    assert_matches(predictor_for(Patient(tmp_path, crash), X), X, sweeps_for(X), STACKED)
    assert len(list(tmp_path.iterdir())) == 2
    assert not any(psutil.pid_exists(int(sign.name)) for sign in tmp_path.iterdir() if sign.name != str(os.getpid()))


def test_the_caller_takes_back_what_a_busy_worker_has_not_begun():
    with closing(Executor(operator.call)) as executor:
        executor.crews += processes(lambda: operator.call, 1)
        (crew,) = executor.crews
        assert crew.submit(os.getpid).result() != os.getpid()
        crew.submit(partial(time.sleep, 60))
        assert [where for _, where in executor.run([os.getpid] * 5)] == [os.getpid()] * 5


def test_a_model_that_cannot_be_pickled_is_computed_here(eager, tmp_path):
    X, _ = numeric_table(rows=16)
    model = Patient(tmp_path)
    model.lock = threading.Lock()
    assert_matches(predictor_for(model, X), X, sweeps_for(X)[:1], STACKED)
    assert len(list(tmp_path.iterdir())) == 1


def test_a_model_that_answers_otherwise_after_the_journey_is_refused(monkeypatch):
    X, _ = numeric_table()
    monkeypatch.setenv("PDREPORT_TEST_SLOPE", "1")
    method = by_calling(predictor_for(lambda rows: rows.b * float(os.getenv("PDREPORT_TEST_SLOPE")), X), 4)
    table, patches = lay_out(X, sweeps_for(X))
    packed = pack(partial(do_task, method.compute, {}), method.load(table, len(X), [patches]))
    assert callable(unpack(packed))
    monkeypatch.setenv("PDREPORT_TEST_SLOPE", "2")
    with pytest.raises(ValueError, match="other predictions"):
        unpack(packed)


STUCK = """
import os, pathlib, signal, sys, time
from pdreport.curves.engine import Engine
from tests.curves.oracle import numeric_table, predictor_for, sweeps_for

signal.signal(signal.SIGINT, signal.default_int_handler)
home, sign, calls = os.getpid(), pathlib.Path(sys.argv[1]), []
def model(X):
    calls.append(os.getpid())
    # A worker's first call is its trial.
    if os.getpid() != home and calls.count(os.getpid()) > 1:
        sign.touch()
        time.sleep(600)
    time.sleep(len(X) / 1000 * (os.getpid() == home))
    return X.a

X, _ = numeric_table(rows=5000)
with Engine(predictor_for(model, X), cores=2) as engine:
    list(engine.curves(X, sweeps_for(X)))
"""


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.05)
    return condition()


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")
@pytest.mark.parametrize("name", ["SIGINT", "SIGKILL"])
def test_a_busy_worker_ends_with_its_parent(tmp_path, name):
    root = Path(__file__).parents[2]
    parent = psutil.Popen([sys.executable, "-c", STUCK, tmp_path / "busy"], cwd=root, stderr=subprocess.DEVNULL)
    try:
        assert wait_until((tmp_path / "busy").exists)
        (_,), children = workers_of(parent), parent.children()
        parent.send_signal(getattr(signal, name))
        assert wait_until(lambda: all(map(has_ended, [parent, *children])))
    finally:
        parent.kill()
        parent.wait()


def test_a_task_travels_as_it_was_when_handed_over():
    (crew,), task = processes(lambda: len, 1), []
    with closing(crew):
        sent = []
        for _ in range(20):
            sent.append(crew.submit(task))
            task.append(0)
        assert [future.result(60) for future in sent] == list(range(20))


def test_a_worker_survives_a_task_that_fails_or_uses_the_standard_streams():
    with closing(Worker()) as worker:
        with pytest.raises(ChildProcessError, match="ZeroDivisionError"):
            worker.submit(lambda: 1 / 0).result(60)
        assert worker.submit(lambda: (os.write(1, b"\n"), os.read(0, 9))).result(60) == (1, b"")


def test_closing_ends_a_worker_in_the_middle_of_a_task_with_what_it_started():
    worker = Worker()
    child = worker.submit(lambda: subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"]).pid)
    family = [psutil.Process(child.result(60)), psutil.Process(worker.submit(os.getpid).result(60))]
    waiting = [worker.submit(partial(time.sleep, 600)), worker.submit(partial(len, bytes(10**7)))]
    worker.close()
    assert all(future.done() for future in waiting) and wait_until(lambda: all(map(has_ended, family)))


def test_native_libraries_are_not_looked_for_while_threads_may_be_importing(monkeypatch):
    with patch("threadpoolctl.ThreadpoolController", wraps=ThreadpoolController) as look:
        monkeypatch.setitem(sys.modules, "first import", None)
        with process_limit(1):
            monkeypatch.setitem(sys.modules, "second import", None)
            with thread_limit(1):
                assert look.call_count == 1
        with thread_limit(1):
            assert look.call_count == 2
