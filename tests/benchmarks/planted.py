"""Tables with planted effects, and what the right answer is for each."""

import os
from dataclasses import dataclass, field, replace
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
    real: list = field(default_factory=list)
    """Other features whose disagreement is no noise: they interact without cancelling, or go with one that does."""
    bystanders: list = field(default_factory=list)
    """Features that must be no driver of any finding."""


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


def three_slopes(X, rng):
    return plant(X, X.x0, np.digitize(X.x1, [-0.4, 0.3]), [-2, 0, 2], ["x1"])


def nested(X, rng):
    X["x1"] = rng.choice(["own", "rent", "other"], len(X), p=[0.55, 0.35, 0.1])
    return plant(X, X.x0, (X.x1 == "own") * (1 + (X.x2 > 0)), [-2, 0, 3], ["x1", "x2"])


def blend(X, slope, partners, **more):
    """x0 has a slope that no short rule gives."""
    factors = X.x0.to_numpy(), np.asarray(slope - slope.mean())
    return Planted(X, factors[0] * factors[1] + X.iloc[:, -1].to_numpy(), "x0", None, factors, partners, **more)


def sign_of_sum(X, rng):
    return blend(X, 3 * np.sign(X.x1 + X.x2 + X.x3 + X.x4), ["x1", "x2", "x3", "x4"])


def weighted_sum(X, rng):
    names = ["x1", "x2", "x3", "x4", "x5"]
    return blend(X, X[names] @ (rng.uniform(1, 1.6, 5) * rng.choice([-1, 1], 5)), names)


def sum_of_kinds(X, rng):
    X["x1"] = rng.choice([*"abcd"], len(X))
    X["x2"] = rng.lognormal(10, 1, len(X)).round()
    parts = X.x1.isin(["a", "c"]) - 0.5 + 0.5 * (np.log(X.x2) - 10) - X.x3 + X.x4
    return blend(X, 3 * np.tanh(2 * parts), ["x1", "x2", "x3", "x4"])


def sum_in_odds(X, rng):
    return blend(X, 3 * (X.x1 - X.x2 + X.x3 - X.x4), ["x1", "x2", "x3", "x4"], classify=True)


def small_group(X, inside, partners):
    """x0 matters for those rows alone, so PD is all but flat, though nothing cancels."""
    factors = X.x0.to_numpy(), 6.0 * np.asarray(inside)
    signal = factors[0] * factors[1] + 1.5 * background(X).to_numpy()
    return Planted(X, signal, "x0", np.asarray(inside).astype(int), factors, partners)


def one_branch(X, rng):
    X["x1"] = [f"branch {number}" for number in rng.integers(30, size=len(X))]
    return small_group(X, X.x1 == f"branch {rng.integers(30)}", ["x1"])


def corner(X, rng):
    return small_group(X, (X.x1 > 0.6) & (X.x2 < -0.6), ["x1", "x2"])


def few(X, rng):
    return small_group(X, X.x1 > 0.97, ["x1"])


def gadget_xor(X, rng):
    """`xor` of Herbinger, Wright, Nagler, Bischl and Casalicchio (GADGET, 2024), whose x1 and x3 are x0 and x1 here."""
    X = X.iloc[:, :3].copy()
    mixed = rng.choice([0, 0.3, 0.5])
    X["x0"] = mixed * X.x1 + (1 - mixed) * X.x0
    return plant(X, X.x0, X.x1 > 0, [-3, 3], ["x1"], rest=X.x1, bystanders=["x2"])


def spur_pint(X, rng):
    """From the same authors: x0 and x1 interact, x2 only goes with x1, and x3 does nothing."""
    X = X.iloc[:, :4].assign(x2=X.x1 + rng.normal(0, 0.3, len(X)), x3=rng.uniform(-1, 1, len(X)))
    signal = X.x0 + X.x1 + X.x2 - 2 * X.x0 * X.x1
    return Planted(X, signal.to_numpy(), partners=["x0", "x1"], noise=0, real=["x2"], bystanders=["x2", "x3"])


def additive(X, rng):
    return Planted(X, (background(X) + X.x0 + 2 * X.x1**2 + (X.x2 > 0)).to_numpy())


def very_noisy(X, rng):
    return Planted(X, additive(X, rng).signal, noise=2)


def pure_noise(X, rng):
    return Planted(X, rng.normal(size=len(X)))


def amplification(X, rng):
    return Planted(X, ((X.x0 + 1) * (1 + 2 * (X.x1 > 0)) + background(X)).to_numpy(), real=["x0", "x1"])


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
    return replace(opposite(X, rng), real=["x2"])


HIDDEN = [
    *(opposite, product, minority, u_against_cap, three_way, weak, categorical_feature),
    *(by_category, by_skewed, by_missing, xor, bystander_of_groups, gadget_xor, three_slopes, nested),
]
DIFFUSE = [sign_of_sum, weighted_sum, sum_of_kinds, sum_in_odds]
SMALL = [one_branch, corner, few]
NOT_HIDDEN = [additive, very_noisy, pure_noise, amplification, logistic, rare_class, bystanders, spur_pint]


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
    return plant(X, ranks[first], groups, [-3, 3], [second], rest=rest, hidden=first, real=[*X])
