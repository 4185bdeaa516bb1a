import os
import socket
import sys
import time
from collections import Counter
from contextlib import suppress

import psutil
import pytest
from sklearn.ensemble import RandomForestRegressor

from pdreport.curves.engine import Engine
from pdreport.errors import InputError
from pdreport.models.predictor import Failure
from tests.curves.oracle import (
    STACKED,
    TREE_WALK,
    assert_matches,
    numeric_table,
    predictor_for,
    sweep,
    sweeps_for,
)

distributed = pytest.importorskip("distributed")
pytestmark = pytest.mark.usefixtures("every_job_is_large")

REMOTE = " on a Dask cluster"
LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}


@pytest.fixture(scope="module")
def cluster():
    with distributed.LocalCluster(n_workers=2, threads_per_worker=2, **LOOPBACK) as started:
        yield started


class Witness:
    """Logs each arrival in a process, and kills the first worker that reaches its third call."""

    def __init__(self, folder):
        self.folder, self.home, self.calls, self.busy = folder, os.getpid(), 0, False

    def __setstate__(self, state):
        vars(self).update(state, calls=0)
        with (self.folder / "arrivals").open("a") as log:
            print(os.getpid(), file=log)

    def predict(self, X):
        assert not self.busy
        self.busy, self.calls = True, self.calls + 1
        time.sleep(0.02)
        if os.getpid() != self.home and self.calls == 3:
            with suppress(FileExistsError):
                (self.folder / "killed").touch(exist_ok=False)
                psutil.Process().kill()
        self.busy = False
        return X.a * X.b


def test_the_walk_gives_the_same_bits_as_here_and_leaves_nothing_behind(cluster):
    X, y = numeric_table(rows=300)
    predictor = predictor_for(RandomForestRegressor(3, random_state=0).fit(X, y), X)
    here = assert_matches(predictor, X, sweeps_for(X), TREE_WALK)
    there = assert_matches(predictor, X, sweeps_for(X), TREE_WALK + REMOTE, scheduler=cluster.scheduler_address)
    assert [curves.tolist() for curves in here] == [curves.tolist() for curves in there]
    assert not [name for name in cluster.scheduler.worker_plugins if name.startswith("pdreport")]


def test_a_models_error_is_a_failure_of_its_sweep(cluster):
    X, _ = numeric_table()
    predictor = predictor_for(lambda rows: rows.a + 1 // int(rows.b.max() < 50), X)
    with Engine(predictor, cores=1, scheduler=cluster.scheduler_address) as engine:
        bad, good = engine.curves(X, [sweep(X, b=[0, 99]), sweep(X, a=[1, 2])])
    assert isinstance(bad, Failure)
    assert "ZeroDivisionError" in bad.reason
    assert (good == [2, 3]).all()


def test_a_model_that_answers_otherwise_on_the_workers_is_refused(cluster):
    X, _ = numeric_table()
    predictor = predictor_for(lambda rows: rows.a * os.getpid(), X)
    with pytest.raises(InputError, match=r"other predictions.*library versions"):
        assert_matches(predictor, X, sweeps_for(X), "", scheduler=cluster.scheduler_address)


def test_each_worker_gets_the_model_once_and_one_may_die(cluster, tmp_path):
    X, _ = numeric_table(rows=400)
    predictor = predictor_for(Witness(tmp_path), X)
    assert_matches(predictor, X, sweeps_for(X) * 3, STACKED + REMOTE, scheduler=cluster.scheduler_address)
    arrivals = Counter((tmp_path / "arrivals").read_text().split())
    assert (tmp_path / "killed").exists()
    assert len(arrivals) >= 2
    assert set(arrivals.values()) == {1}


def run_on(address):
    X, _ = numeric_table()
    with Engine(predictor_for(lambda rows: rows.a, X), cores=1, scheduler=address) as engine:
        return list(engine.curves(X, sweeps_for(X)))


def test_a_cluster_without_workers(monkeypatch):
    monkeypatch.setattr("pdreport.curves.cluster.NO_WORKER_SECONDS", 0.2)
    with (
        distributed.LocalCluster(n_workers=0, **LOOPBACK) as empty,
        pytest.raises(InputError, match="dask worker"),
    ):
        run_on(empty.scheduler_address)


def test_a_scheduler_that_does_not_answer(monkeypatch):
    monkeypatch.setattr("pdreport.curves.cluster.CONNECT_SECONDS", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="No Dask scheduler answers"):
            run_on(f"tcp://127.0.0.1:{deaf.getsockname()[1]}")


def test_without_dask_the_error_says_what_to_install(monkeypatch):
    monkeypatch.delitem(sys.modules, "pdreport.curves.cluster", raising=False)
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match=r"pdreport\[dask\]"):
        run_on("never used")
