"""The models and tables that are timed. Every one is seeded."""

import os
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_friedman1
from sklearn.ensemble import (
    GradientBoostingRegressor,
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVR


class Unavailable(Exception):
    """A case needs a library or a file that is not here."""


@dataclass(frozen=True)
class Fitted:
    model: Any
    X: pd.DataFrame

    def save(self, folder: Path) -> tuple[Path, Path]:
        folder.mkdir(parents=True, exist_ok=True)
        joblib.dump(self.model, folder / "model.pkl")
        self.X.to_csv(folder / "data.csv", index=False, float_format="%.6g")
        return folder / "model.pkl", folder / "data.csv"


@dataclass(frozen=True)
class Case:
    title: str
    make: Callable[[int], Fitted]
    """From the number of rows to analyse."""
    is_trees: bool = True
    whole_command: bool = True


def friedman(rows: int, features: int = 10, classes: int = 0) -> tuple[pd.DataFrame, Any]:
    X, y = make_friedman1(rows, features, noise=1.0, random_state=0)
    if classes:
        y = np.searchsorted(np.quantile(y, np.arange(1, classes) / classes), y)
    return pd.DataFrame(X, columns=[f"x{column}" for column in range(features)]), y


def fit(model: Any, X: pd.DataFrame, y: Any, *, trained: int, analysed: int) -> Fitted:
    with warnings.catch_warnings(action="ignore"):
        return Fitted(model.fit(X.head(trained), y[:trained]), X.head(analysed))


def on_friedman(make: Callable[[], Any], trained: int = 2000, **shape: int) -> Callable[[int], Fitted]:
    return lambda rows: fit(make(), *friedman(max(rows, trained), **shape), trained=trained, analysed=rows)


def from_library(library: str, name: str, **settings: Any) -> Callable[[], Any]:
    def make() -> Any:
        try:
            return getattr(import_module(library), name)(random_state=0, **settings)
        except ImportError as error:
            raise Unavailable(f"{library} is not installed") from error

    return make


def bike_rentals(rows: int) -> Fitted:
    folder = os.environ.get("PDREPORT_TEST_DATA")
    if not folder or not Path(folder, "hour.csv").is_file():
        raise Unavailable("PDREPORT_TEST_DATA names no folder with hour.csv")
    table = pd.read_csv(Path(folder, "hour.csv")).sample(frac=1, random_state=0, ignore_index=True)
    # scikit-learn's partial dependence refuses integer columns.
    X = table.drop(columns=["instant", "dteday", "casual", "registered", "cnt"]).astype(float)
    return fit(HistGradientBoostingRegressor(random_state=0), X, table.cnt, trained=len(X), analysed=rows)


def one_hot_forest(rows: int) -> Fitted:
    X, y = friedman(max(rows, 2000), 6)
    rng = np.random.default_rng(0)
    levels = {f"c{count}": count for count in (2, 3, 4, 6, 8, 12)}
    for name, count in levels.items():
        codes = rng.integers(count, size=len(X))
        X[name] = [f"level {code}" for code in codes]
        y = y + rng.normal(size=count)[codes] * 4 * X.x0.to_numpy()
    encoder = make_column_transformer((OneHotEncoder(), list(levels)), remainder=StandardScaler())
    model = make_pipeline(encoder, RandomForestClassifier(random_state=0))
    return fit(model, X, y > np.median(y), trained=2000, analysed=rows)


def boosted(rounds: int = 100, classes: int = 0, features: int = 10) -> Callable[[int], Fitted]:
    family = HistGradientBoostingClassifier if classes else HistGradientBoostingRegressor
    return on_friedman(lambda: family(max_iter=rounds, random_state=0), features=features, classes=classes)


def labelled(rows: int, features: int) -> Fitted:
    """A classifier of two classes, whose table ends in the column "label"."""
    X, y = friedman(max(rows, 2000), features, classes=2)
    fitted = fit(HistGradientBoostingClassifier(random_state=0), X, y, trained=2000, analysed=rows)
    return Fitted(fitted.model, fitted.X.assign(label=y[:rows]))


def scaled(model: Callable[[], Any]) -> Callable[[], Any]:
    return lambda: make_pipeline(StandardScaler(), model())


CASES = {
    "friedman": Case(
        "Gradient boosting, Friedman #1, 10 features",
        on_friedman(lambda: GradientBoostingRegressor(random_state=0)),
    ),
    "hour": Case("Histogram boosting, `hour.csv`, 12 features", bike_rentals),
    "onehot": Case("One-hot random forest Pipeline, 12 features", one_hot_forest),
    "deep": Case(
        "Random forest of 100 unpruned trees, 10 features",
        on_friedman(lambda: RandomForestRegressor(max_features=0.5, random_state=0), 5000),
    ),
    "classes": Case("Histogram boosting, 10 classes, 10 features", boosted(20, classes=10)),
    "wide": Case("Histogram boosting, 60 features", boosted(50, features=60)),
    "lightgbm": Case(
        "LightGBM, 10 features",
        on_friedman(from_library("lightgbm", "LGBMRegressor", verbose=-1)),
        whole_command=False,
    ),
    "xgboost": Case("XGBoost, 10 features", on_friedman(from_library("xgboost", "XGBRegressor")), whole_command=False),
    "catboost": Case(
        "CatBoost, 10 features",
        on_friedman(from_library("catboost", "CatBoostRegressor", verbose=0, allow_writing_files=False)),
        whole_command=False,
    ),
    "mlp": Case(
        "MLP (64, 64), 20 features",
        on_friedman(
            scaled(lambda: MLPRegressor(hidden_layer_sizes=(64, 64), max_iter=60, random_state=0)),
            features=20,
        ),
        is_trees=False,
    ),
    "svm": Case("RBF support vector regression, 10 features", on_friedman(scaled(SVR), 600), is_trees=False),
    "neighbours": Case(
        "Nearest neighbours, 10 features",
        on_friedman(scaled(KNeighborsClassifier), 1000, classes=2),
        is_trees=False,
    ),
}
