"""Kinds of case that no threshold was chosen on. Once one is used to tune, it belongs in `planted`."""

import numpy as np

from tests.benchmarks.planted import Planted, background, blend, plant, small_group


def middle_band(X, rng):
    return plant(X, X.x0, np.digitize(X.x1, [-0.5, 0.5]), [1.5, -1.5, 1.5], ["x1"])


def slope_by_grade(X, rng):
    grades = rng.choice(3, len(X), p=[0.3, 0.45, 0.25])
    X["x1"] = np.array(["low", "middle", "high"])[grades]
    return plant(X, X.x0, grades, [-2, 0, 2.5], ["x1"])


def step_by_flag(X, rng):
    X["x1"] = (rng.random(len(X)) < 0.4).astype(int)
    return plant(X, X.x0 > 0.4, X.x1, [-1.5, 1.5], ["x1"])


def waves(X, rng):
    return plant(X, np.sin(np.pi * X.x0), X.x2 > 0.2, [-1.2, 1.2], ["x2"])


def skewed_feature(X, rng):
    X["x0"] = rng.lognormal(8, 1.2, len(X)).round()
    return plant(X, np.log(X.x0 + 1), X.x1 > 0, [-0.8, 0.8], ["x1"])


def mostly_zero(X, rng):
    X["x0"] = rng.gamma(2, 500, len(X)).round() * (rng.random(len(X)) < 0.3)
    return plant(X, np.sqrt(X.x0 / 1000), X.x1 > 0, [-2, 2], ["x1"])


def by_count(X, rng):
    X["x1"] = rng.poisson(2.5, len(X))
    return plant(X, X.x0, X.x1 >= 3, [-1.5, 1.5], ["x1"])


def by_uneven_levels(X, rng):
    shares = 1 / np.arange(1, 13)
    codes = rng.choice(12, len(X), p=shares / shares.sum())
    X["x1"] = [f"shop {code}" for code in codes]
    return plant(X, X.x0, np.isin(codes, [1, 2, 5, 8]), [-1.5, 1.5], ["x1"])


def both_levels(X, rng):
    X["x1"], X["x2"] = rng.choice(["day", "night"], len(X)), rng.choice(["town", "country"], len(X), p=[0.6, 0.4])
    return plant(X, X.x0, 2 * (X.x1 == "day") + (X.x2 == "town"), [-3, 1, 3, -1], ["x1", "x2"])


def treatment(X, rng):
    X["x0"], X["x1"] = rng.integers(2, size=len(X)), rng.integers(18, 90, len(X))
    return plant(X, X.x0, X.x1 >= 55, [3, -3], ["x1"], classify=True)


def diagonal(X, rng):
    return blend(X, 2 * np.sign(X.x1 - X.x2), ["x1", "x2"])


def radius(X, rng):
    return blend(X, 4 * (X.x1**2 + X.x2**2 + X.x4**2), ["x1", "x2", "x4"])


def highest_of_three(X, rng):
    return blend(X, 5 * X[["x1", "x2", "x4"]].max(axis=1), ["x1", "x2", "x4"])


def count_of_flags(X, rng):
    names = ["x1", "x2", "x3", "x4", "x5"]
    X[names] = (X[names] > 0).astype(int)
    return blend(X, 1.8 * X[names].sum(axis=1), names)


def rare_flag(X, rng):
    X["x1"] = (rng.random(len(X)) < 0.03).astype(int)
    return small_group(X, X.x1 == 1, ["x1"])


def few_blanks(X, rng):
    X["x1"] = X.x1.mask(rng.random(len(X)) < 0.04)
    return small_group(X, X.x1.isna(), ["x1"])


def long_tail(X, rng):
    X["x1"] = rng.lognormal(10, 0.8, len(X)).round()
    return small_group(X, X.x1 > 95_000, ["x1"])


def multiplied(X, rng):
    return Planted(X, np.exp(X.x0 + 0.8 * X.x1 + 0.5 * X.x2).to_numpy(), real=["x0", "x1", "x2"])


def ratio(X, rng):
    X["x0"], X["x1"] = rng.lognormal(9, 0.5, len(X)).round(), rng.lognormal(10.5, 0.4, len(X)).round()
    return Planted(X, (5 * X.x0 / X.x1 + background(X)).to_numpy(), real=["x0", "x1"])


def higher_of_two(X, rng):
    return Planted(X, (2 * np.maximum(X.x0, X.x1) + background(X)).to_numpy(), real=["x0", "x1"])


def heavy_tails(X, rng):
    X["x0"], X["x2"] = rng.standard_t(3, size=(2, len(X)))
    return Planted(X, (0.6 * X.x0 + X.x1 + background(X)).to_numpy())


def many_levels(X, rng):
    first, second = rng.integers(20, size=(2, len(X)))
    X["x1"], X["x2"] = ([f"level {code}" for code in codes] for codes in (first, second))
    return Planted(X, (X.x0 + rng.normal(0, 0.6, 20)[first] + background(X)).to_numpy())


def steps_and_blanks(X, rng):
    X["x1"] = X.x1.mask(rng.random(len(X)) < 0.2)
    signal = 2 * np.floor(2 * X.x0) / 2 + X.x1.fillna(1.5) + background(X)
    return Planted(X, signal.to_numpy(), classify=True)


HIDDEN = [
    *(middle_band, slope_by_grade, step_by_flag, waves, skewed_feature),
    *(mostly_zero, by_count, by_uneven_levels, both_levels, treatment),
]
DIFFUSE = [diagonal, radius, highest_of_three, count_of_flags]
SMALL = [rare_flag, few_blanks, long_tail]
NOT_HIDDEN = [multiplied, ratio, higher_of_two, heavy_tails, many_levels, steps_and_blanks]
