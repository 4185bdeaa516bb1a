"""Tables with planted effects, and what the right answer is for each."""

import os
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

REAL = {
    "housing.csv": [
        "housing_median_age",
        "total_rooms",
        "population",
        "median_income",
        "latitude",
        "longitude",
    ],
    "winequality-red.csv": [
        "alcohol",
        "pH",
        "sulphates",
        "chlorides",
        "volatile acidity",
        "residual sugar",
        "density",
    ],
    "hour.csv": ["temp", "hum", "windspeed", "hr", "mnth", "weekday", "atemp"],
    "Telco-Customer-Churn.csv": [
        "MonthlyCharges",
        "tenure",
        "Contract",
        "InternetService",
        "gender",
        "PaymentMethod",
    ],
}


@dataclass
class Planted:
    X: pd.DataFrame
    signal: np.ndarray
    """The target without noise; for a classifier, in log-odds."""
    hidden: str | None = None
    groups: np.ndarray | None = None
    factors: tuple | None = None
    """The signal holds their product: a shape in the hidden feature, and a slope set by the partners."""
    partners: list = field(default_factory=list)
    """The features that set the groups. An interaction works both ways, so they are not scored."""
    classify: bool = False
    noise: float = 0.25


def table(rng, rows, width):
    draws = [lambda: rng.uniform(-1, 1, rows), lambda: rng.normal(0, 0.58, rows)]
    return pd.DataFrame({f"x{i}": draws[i > 2 and i % 2]() for i in range(width)})


def background(X):
    return 0.8 * X.x3 + 0.5 * np.sin(3 * X.x4)


def plant(X, shape, groups, slopes, partners, rest=None, **more):
    """x0 follows `shape`, with a slope for each group. The slopes are shifted to cancel."""
    groups = np.asarray(groups).astype(int)
    slope = np.asarray(slopes, float)[groups]
    shape = np.asarray(shape, float)
    factors = shape - shape.mean(), slope - slope.mean()
    signal = factors[0] * factors[1] + np.asarray(background(X) if rest is None else rest)
    return Planted(X, signal, more.pop("hidden", "x0"), groups, factors, partners, **more)


def opposite(X, rng):
    return plant(X, X.x0, X.x1 > rng.uniform(-0.3, 0.3), [-1.5, 1.5], ["x1"])


def product(X, rng):
    factors = X.x0.to_numpy(), 3 * X.x1.to_numpy()
    signal = factors[0] * factors[1] + background(X).to_numpy()
    return Planted(X, signal, "x0", (X.x1 > 0).to_numpy().astype(int), factors, ["x1"])


def minority(X, rng):
    return plant(X, X.x0, X.x1 > 0.8, [0, 5], ["x1"])


def u_against_cap(X, rng):
    return plant(X, X.x0**2, X.x1 > 0, [-3, 3], ["x1"])


def three_way(X, rng):
    return plant(X, X.x0, 2 * (X.x1 > 0) + (X.x2 > 0), [2, -2, -2, 2], ["x1", "x2"])


def weak(X, rng):
    return plant(X, X.x0, X.x1 > 0, [-1, 1], ["x1"], rest=4 * X.x2 + 4 * X.x3, noise=0.05)


def categorical_feature(X, rng):
    shape = rng.integers(3, size=len(X))
    X["x0"] = np.array(["red", "blue", "green"])[shape]
    return plant(X, shape, X.x1 > 0, [-1, 1], ["x1"])


def by_category(X, rng):
    codes = rng.integers(6, size=len(X))
    X["x1"] = np.array(list("abcdef"))[codes]
    return plant(X, X.x0, np.isin(codes, rng.permutation(6)[: rng.integers(2, 4)]), [-1.5, 1.5], ["x1"])


def by_skewed(X, rng):
    X["x1"] = rng.lognormal(10.2, 1, len(X)).round()
    return plant(X, X.x0, X.x1 > 30_000, [-1.5, 1.5], ["x1"])


def by_missing(X, rng):
    X["x1"] = X.x1.mask(rng.random(len(X)) < 0.35)
    return plant(X, X.x0, X.x1.isna(), [-1.5, 1.5], ["x1"])


def xor(X, rng):
    return plant(X, np.sign(X.x0), X.x1 > 0, [-2.5, 2.5], ["x1"], classify=True)


def additive(X, rng):
    return Planted(X, (background(X) + X.x0 + 2 * X.x1**2 + (X.x2 > 0)).to_numpy())


def very_noisy(X, rng):
    return Planted(X, additive(X, rng).signal, noise=2)


def pure_noise(X, rng):
    return Planted(X, rng.normal(size=len(X)))


def amplification(X, rng):
    return Planted(X, ((X.x0 + 1) * (1 + 2 * (X.x1 > 0)) + background(X)).to_numpy())


def logistic(X, rng):
    return Planted(X, (3 * X.x0 - 2 * X.x1 + 2 * background(X)).to_numpy(), classify=True)


def rare_class(X, rng):
    return Planted(X, logistic(X, rng).signal - 5, classify=True)


def bystanders(X, rng):
    X["x2"] = X.x0 + rng.normal(0, 0.25, len(X))
    X["x4"] = X.x3 + rng.normal(0, 0.25, len(X))
    return Planted(X, (2 * X.x0 + X.x1**2 + np.abs(X.x3)).to_numpy())


def bystander_of_groups(X, rng):
    X["x2"] = X.x1 + rng.normal(0, 0.25, len(X))
    return opposite(X, rng)


HIDDEN = [
    *(opposite, product, minority, u_against_cap, three_way, weak, categorical_feature),
    *(by_category, by_skewed, by_missing, xor, bystander_of_groups),
]
NOT_HIDDEN = [additive, very_noisy, pure_noise, amplification, logistic, rare_class, bystanders]


def real_files():
    folder = os.environ.get("PDREPORT_TEST_DATA")
    return [Path(folder) / name for name in REAL] if folder else []


def on_real_columns(path, rng, rows, hide):
    """A made-up target on a real table's columns, with their skew, ties and dependence."""
    X = pd.read_csv(path, sep=";" if "wine" in path.name else ",")[REAL[path.name]]
    X = X.sample(min(rows, len(X)), random_state=rng.integers(2**31)).reset_index(drop=True)
    ranks = X.apply(lambda c: c.rank(pct=True) if c.dtype.kind in "if" else c.factorize(sort=True)[0] / c.nunique())
    first, second, third, fourth = rng.permutation(X.columns)[:4]
    rest = 1.5 * ranks[third] + np.sin(4 * ranks[fourth])
    if not hide:
        return Planted(X, (rest + 2 * ranks[first] ** 2).to_numpy())
    groups = ranks[second] > ranks[second].quantile(rng.uniform(0.3, 0.5), interpolation="lower")
    return plant(X, ranks[first], groups, [-3, 3], [second], rest=rest, hidden=first)
