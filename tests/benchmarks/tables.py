"""The public tables, each with a model as a practitioner would fit it, and rows that it has not seen."""

from importlib import import_module

import numpy as np
import pandas as pd
import pytest
from sklearn import datasets, ensemble, linear_model, neural_network
from sklearn.compose import TransformedTargetRegressor
from sklearn.preprocessing import StandardScaler

from tests.support import practical_pipeline, real_file

TABLES = {
    "hour": ("hour.csv", "cnt", ["instant", "dteday", "casual", "registered"], {}),
    "housing": ("housing.csv", "median_house_value", [], {}),
    "wine": ("winequality-red.csv", "quality", [], {"sep": ";"}),
    "titanic": ("titanic.csv", "Survived", ["PassengerId", "Name", "Ticket", "Cabin"], {}),
    "penguins": ("penguins.csv", "species", [], {}),
    "telco": ("Telco-Customer-Churn.csv", "Churn", ["customerID"], {"na_values": " "}),
}
UNSEEN = ["fair", "anes96", "randhie", "diabetes", "modechoice"]
"""Tables that come with statsmodels and scikit-learn. No threshold was chosen on them."""
CLASSES = {"titanic", "penguins", "telco", "fair", "anes96", "breast_cancer", "modechoice"}
LEARNERS = ["lightgbm", "forest", "xgboost", "mlp", "linear"]


def learner(name, classify, seed):
    if name == "lightgbm":
        lightgbm = pytest.importorskip("lightgbm")
        return (lightgbm.LGBMClassifier if classify else lightgbm.LGBMRegressor)(verbose=-1, n_jobs=1)
    if name == "xgboost":
        xgboost = pytest.importorskip("xgboost")
        return (xgboost.XGBClassifier if classify else xgboost.XGBRegressor)(n_estimators=60, max_depth=4, n_jobs=1)
    if name == "forest":
        kind = ensemble.RandomForestClassifier if classify else ensemble.RandomForestRegressor
        return kind(40, max_features=0.4, min_samples_leaf=2, random_state=seed)
    if name == "linear":
        return linear_model.LogisticRegression(max_iter=500) if classify else linear_model.Ridge()
    settings = {"hidden_layer_sizes": (32, 16), "learning_rate_init": 0.005, "max_iter": 60, "random_state": seed}
    if classify:
        return neural_network.MLPClassifier(**settings)
    return TransformedTargetRegressor(neural_network.MLPRegressor(**settings), transformer=StandardScaler())


def _read(table):
    """A table, and the name of its target."""
    if table in TABLES:
        file, target, unused, reading = TABLES[table]
        return pd.read_csv(real_file(file), **reading).drop(columns=unused), target
    if load := getattr(datasets, f"load_{table}", None):
        return load(as_frame=True).frame, "target"
    frame = import_module(f"statsmodels.datasets.{table}").load_pandas().data
    if table == "fair":
        return frame.assign(affairs=frame.affairs > 0), "affairs"
    target = {"anes96": "vote", "modechoice": "choice", "randhie": "mdvis"}[table]
    return frame.drop(columns=["logpopul", "individual"], errors="ignore"), target


def fitted_on(table, name, seed=0):
    """The model, and the held-out half of the rows with their labels."""
    X, target = _read(table)
    X = X.sample(frac=1, random_state=seed).reset_index(drop=True)
    y = X.pop(target)
    if table in CLASSES:
        y = pd.Series(np.unique(y, return_inverse=True)[1], name=target)
    half = len(X) // 2
    model = practical_pipeline(learner(name, table in CLASSES, seed)).fit(X[:half], y[:half])
    return model, X[half:].reset_index(drop=True), y[half:].reset_index(drop=True)
