"""How often a wrong table is refused, and a right one is: python -m tests.benchmarks.mismatch"""

import argparse
import os
import warnings
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
from sklearn import datasets, ensemble, linear_model, neighbors, neural_network, svm, tree
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from pdreport.models.binding.binding import bind_problem
from pdreport.models.binding.mismatch import check_fit
from pdreport.options import Options
from tests.benchmarks.speed_measure import print_table


def public(name, target, drop=(), **reading):
    table = pd.read_csv(Path(os.environ["PDREPORT_TEST_DATA"]) / name, **reading).drop(columns=list(drop)).dropna()
    return pd.get_dummies(table.drop(columns=target), drop_first=True, dtype=int), table[target]


def bundled(load, **options):
    return load(return_X_y=True, as_frame=True, **options)


def made_up():
    """Numbers with all their digits, in several units."""
    rng = np.random.default_rng(0)
    z = rng.normal(size=(1500, 6))
    X = pd.DataFrame(z * [10, 1, 15000, 0.1, 3, 80] + [40, 0, 50000, 0.5, 10, 300])
    return X, pd.Series(z @ [1, -1, 1, 0.5, 0.3, 0] + z[:, 0] * z[:, 1] + rng.normal(size=1500) > 0)


TUNING = {
    "titanic": lambda: public("titanic.csv", "Survived", ["PassengerId", "Name", "Ticket", "Cabin"]),
    "housing": lambda: public("housing.csv", "median_house_value"),
    "red wine": lambda: public("winequality-red.csv", "quality", sep=";"),
    "cancer": lambda: bundled(datasets.load_breast_cancer),
    "made up": made_up,
    "iris": lambda: bundled(datasets.load_iris),
}
SCORED = {
    "telco": lambda: public("Telco-Customer-Churn.csv", "Churn", ["customerID"], na_values=" "),
    "penguins": lambda: public("penguins.csv", "species"),
    "bikes": lambda: public("hour.csv", "cnt", ["instant", "dteday", "casual", "registered"]),
    "diabetes": lambda: bundled(datasets.load_diabetes, scaled=False),
    "cultivars": lambda: bundled(datasets.load_wine),
}


def learners(classes):
    import catboost
    import lightgbm
    import xgboost

    kind = "Classifier" if classes else "Regressor"
    made = {
        "linear": linear_model.LogisticRegression(max_iter=500) if classes else linear_model.Ridge(),
        "unpenalised": linear_model.LogisticRegression(C=1e4, max_iter=500)
        if classes
        else linear_model.LinearRegression(),
        "MLP": getattr(neural_network, f"MLP{kind}")(
            hidden_layer_sizes=(32,), max_iter=150, learning_rate_init=0.01, random_state=0
        ),
        "SVM": svm.SVC() if classes else svm.SVR(),
        "neighbours": getattr(neighbors, f"KNeighbors{kind}")(),
        "small tree": getattr(tree, f"DecisionTree{kind}")(max_depth=4, random_state=0),
        "forest": getattr(ensemble, f"RandomForest{kind}")(20, random_state=0),
        "extra trees": getattr(ensemble, f"ExtraTrees{kind}")(10, max_depth=6, random_state=0),
        "LightGBM": getattr(lightgbm, f"LGBM{kind}")(n_estimators=40, verbose=-1, n_jobs=1),
        "XGBoost": getattr(xgboost, f"XGB{kind}")(n_estimators=40, max_depth=4, n_jobs=1),
        "CatBoost": getattr(catboost, f"CatBoost{kind}")(40, verbose=0, thread_count=1, allow_writing_files=False),
    }
    return made.items()


def slices(X, y, rng):
    """Real rows, as someone might pick them."""
    yield "all held-out rows", np.ones(len(X), dtype=bool)
    yield "25 rows", rng.permutation(len(X)) < 25
    for side in (1, -1):
        values = side * X.iloc[:, rng.integers(X.shape[1])]
        yield "one end of a column", (values >= values.nlargest(max(len(X) // 20, 15)).min()).to_numpy()
    outcome = y == rng.choice(y.unique()) if y.nunique() <= 3 else y >= y.quantile(0.85)
    yield "one class, or the top outcomes", outcome.to_numpy()


def cases(name, make, seed):
    """(whether the table is wrong, how, model, table, labels)"""
    rng = np.random.default_rng(seed)
    X, y = make()
    X.columns = [f"c{at}" for at in range(X.shape[1])]
    classes = y.nunique() <= 3
    y = pd.Series(pd.factorize(y, sort=True)[0], y.index) if classes else y.astype(float)
    rows = rng.permutation(len(X))[:2400]
    train, test = X.iloc[rows[::2]], X.iloc[rows[1::2]]
    known, labels = y.iloc[rows[::2]], y.iloc[rows[1::2]]
    standard, unit = (kind().set_output(transform="pandas").fit(train) for kind in (StandardScaler, MinMaxScaler))
    # As after oversampling, half of the rows lie between two real ones.
    share = rng.random((len(train), 1)) * (rng.random((len(train), 1)) < 0.5) / 4
    blended = train * (1 - share) + train.to_numpy(float)[rng.permutation(len(train))] * share
    for learner, blank in learners(classes):

        def fit(table, blank=blank, known=known):
            return clone(blank).fit(table, known)

        raw, scaled, squeezed = fit(train.to_numpy(float)), fit(standard.transform(train)), fit(unit.transform(train))
        right = [
            (raw, test),
            (fit(blended), test),
            (scaled, standard.transform(test)),
            (make_pipeline(unit, squeezed), test),
        ]
        for model, table in right:
            for how, picked in slices(test, labels, rng):
                yield learner, False, how, model, table[picked], labels[picked]
        if classes:
            rare = ((known != 1) | (rng.random(len(known)) < 0.05) | ((known == 1).cumsum() <= 5)).to_numpy()
            yield learner, False, "a rare class", fit(train[rare], known=known[rare]), test, labels
        wrong = {
            "a standard scaler is forgotten": (scaled, test),
            "a min-max scaler is forgotten": (squeezed, test),
            "the table is already scaled": (make_pipeline(standard, scaled), standard.transform(test)),
            "columns are in another order": (raw, test.iloc[:, np.roll(rng.permutation(X.shape[1]), 1)]),
            "the target is the first column": (raw, pd.concat([labels.rename("y"), test.iloc[:, :-1]], axis=1)),
        }
        for how, (model, table) in wrong.items():
            yield learner, True, how, model, table, labels


ALLOWED = Options(target_scale="none", allow_mismatch=True)


def gather(name, make, seed):
    found = []
    with warnings.catch_warnings(action="ignore"):
        for learner, wrong, how, model, table, labels in cases(name, make, seed):
            problem = bind_problem(model, table, labels.to_numpy(), ALLOWED, vet=lambda _: None)
            refused = [check_fit(one, ALLOWED).mismatch is not None for one in (problem, replace(problem, truth=None))]
            found.append((learner, wrong, how, refused))
    return found


def score(found):
    results = defaultdict(list)
    for learner, wrong, how, refused in found:
        for key in ((how,), (learner,), ("all",)):
            results[wrong, *key].append(refused)
    for wrong, title in ((True, "Wrong tables that are refused"), (False, "Right tables that are refused")):
        rows = (
            [key, len(each), *(f"{share:.1%}" for share in np.mean(each, axis=0))]
            for (kind, key), each in results.items()
            if kind == wrong
        )
        print_table(title, ["Case or learner", "Tables", "With labels", "Without"], rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tuning", action="store_true", help="use the tables on which the limits were set")
    parser.add_argument("--seed", type=int, default=101)
    settings = parser.parse_args()
    tables = TUNING if settings.tuning else SCORED
    each = joblib.Parallel(-1)(joblib.delayed(gather)(name, make, settings.seed) for name, make in tables.items())
    score([one for found in each for one in found])


if __name__ == "__main__":
    main()
