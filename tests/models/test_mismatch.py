"""A table that is not what the model was trained on is refused, and a slice of the right one is not."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_digits
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import pdreport
from pdreport import InputError
from pdreport.models.binding.mismatch import check_fit
from pdreport.options import Options
from tests.support import customers

TABLE = customers()
X, Y = TABLE[["age", "income", "rooms"]], TABLE.churn
SCALER = StandardScaler().set_output(transform="pandas").fit(X)
SCALED = SCALER.transform(X)
LEARNERS = {
    "logistic": lambda: LogisticRegression(C=1e4, max_iter=500),
    "network": lambda: MLPClassifier(hidden_layer_sizes=(8,), solver="lbfgs", max_iter=30, random_state=0),
    "forest": lambda: RandomForestClassifier(10, random_state=0),
    "boosting": lambda: HistGradientBoostingClassifier(max_iter=10),
    "SVM": SVC,
    "neighbours": KNeighborsClassifier,
}
pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


@pytest.fixture
def check(run):
    return lambda model, table, y=None, **options: check_fit(run(model, table, y, **options), Options())


@pytest.mark.parametrize("name", LEARNERS)
@pytest.mark.parametrize("labels", [None, Y], ids=["bare", "labelled"])
def test_a_forgotten_scaler_is_refused_and_a_given_one_is_not(check, name, labels):
    model = LEARNERS[name]().fit(SCALED, Y)
    with pytest.raises(InputError, match=r"'income'.*--before.*--allow-mismatch"):
        check(model, X, labels)
    assert check(model, X, labels, before=SCALER).mismatch is None
    for twice, options in [(make_pipeline(SCALER, model), {}), (model, {"before": SCALER})]:
        with pytest.raises(InputError, match=r"'age', 'income'.*StandardScaler"):
            check(twice, SCALED, labels, **options)


@pytest.mark.parametrize("name", ["forest", "boosting", "SVM", "neighbours"])
def test_another_order_a_stray_target_or_another_unit_is_refused(check, name):
    model = LEARNERS[name]().fit(X.to_numpy(), Y)
    for table in (
        X[["income", "age", "rooms"]],
        X.assign(y=Y == "yes")[["y", "age", "income"]],
        X.assign(income=X.income / 1000),
    ):
        with pytest.raises(InputError, match=r"'income'.*another order"):
            check(model, table)


@pytest.mark.parametrize("name", LEARNERS)
@pytest.mark.parametrize("table", [X, SCALED], ids=["raw", "scaled"])
def test_slices_of_real_rows_are_not_refused(check, name, table):
    table = SCALED if name == "network" else table
    model = LEARNERS[name]().fit(table, Y)
    for rows in (X.age < 21, X.income > X.income.quantile(0.96), X.rooms == 4, Y == "yes", Y == "no", X.index < 8):
        for labels in (None, Y[rows]):
            assert check(model, table[rows], labels).mismatch is None


def test_a_confident_model_and_a_rare_class_are_not_refused(check):
    for y in (X.income > 50000, X.income > X.income.quantile(0.99)):
        model = LogisticRegression(C=1e8, max_iter=2000).fit(X, y)
        assert check(model, X, y).mismatch is None


def test_a_linear_regression_shows_it_by_its_labels(check):
    with pytest.raises(InputError, match="far better once 'income', 'age' are scaled"):
        check(LinearRegression().fit(SCALED, TABLE.spend), X, TABLE.spend)


def test_an_allowed_mismatch_heads_every_page_that_is_read_alone(command, save, tmp_path):
    files = save(LEARNERS["forest"]().fit(SCALED, Y)), save(X)
    assert "'age', 'income'" in command("build", *files, status=2).stderr and not (tmp_path / "report").exists()
    assert "Do not rely" in command("build", *files, "--allow-mismatch", "--summary", "s.md", "--grid", 3).stdout
    for page in ("report/index.html", "report/model-card/README.md", "s.md"):
        text = (tmp_path / page).read_text(encoding="utf-8")
        assert text.index("Do not rely on this report") < text.index("No hidden effect")


def test_an_assumed_order_is_stated_on_the_overview_and_in_the_summary(tmp_path):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 2)), columns=["a", "b"])
    model = LinearRegression().fit(table.to_numpy(), table.a)
    pdreport.build(model, table, tmp_path / "r", summary=tmp_path / "s.md", grid=3, jobs=1)
    for page in ("r/index.html", "s.md"):
        assert "assumed to be in order" in (tmp_path / page).read_text(encoding="utf-8")


def test_a_forgotten_scaler_is_refused_though_the_model_still_beats_a_constant():
    X, y = load_digits(return_X_y=True, as_frame=True)
    scaled = StandardScaler().fit_transform(X)
    forgetful, raw = (LogisticRegression(max_iter=200).fit(table[:1200], y[:1200]) for table in (scaled, X / 2))
    options = {"features": "pixel_4_3", "classes": 8, "grid": 2, "rows": 50}
    assert forgetful.score(X[1200:].to_numpy(), y[1200:]) > 0.6
    with pytest.raises(pdreport.InputError, match="are scaled"):
        pdreport.analyze(forgetful, X[1200:], y[1200:], **options)
    assert pdreport.analyze(raw, X[1200:] / 2, y[1200:], **options).data.mismatch is None
