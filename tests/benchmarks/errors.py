"""How well weak spots are found, and how often bands from refits cover: `python -m tests.benchmarks.errors`."""

import argparse
import warnings

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import SplineTransformer

import pdreport
from tests.support import rows_matching, uniform_table

TASKS = ["normal", "skewed", "classes", "counts"]


def region(X, rng):
    """From 5 to 10% of the rows, by one to three features."""
    share = rng.uniform(0.05, 0.1)
    root, start = share**0.5, rng.uniform(-0.6, 0.3)
    return [
        X.x2 > 1 - 2 * share,
        X.x2.between(start, start + 2 * share),
        (X.x0 > 1 - 2 * root) & (X.x3 < 2 * root - 1),
        (X.kind == "c") & (X.x1 < 10 * share - 1),
        X.kind.isin(["a", "d"]) & (X.x4 > 0) & (X.x1 > 1 - 10 * share),
    ][rng.integers(5)].to_numpy()


def labelled(task, seed, biased, rows=6000):
    """A model that is right but for the region, where it is off by one standard deviation of its errors or so."""
    rng = np.random.default_rng([seed, TASKS.index(task)])
    X = uniform_table(rows, 8, rng.integers(2**31)).assign(kind=rng.choice([*"abcde"], rows))
    inside = region(X, rng) & biased

    def model(t):
        sums = (t.x0 + t.x1**2 - 0.5 * (t.kind == "a")).to_numpy()
        return {"classes": 1 / (1 + np.exp(1 - sums)), "counts": np.exp(sums / 2)}.get(task, sums)

    mean = model(X)
    y = {
        "normal": lambda: mean + rng.choice([-1, 1]) * inside + rng.normal(size=rows),
        "skewed": lambda: mean + inside + (rng.exponential(size=rows) - 1) * (1 + X.x0 / 2),
        "classes": lambda: (rng.random(rows) < np.where(inside, (mean + 2) / 3, mean)) * 1,
        "counts": lambda: rng.poisson(mean * (1 + inside)),
    }[task]()
    options = {"rows": 50, "grid": 40, "jobs": 1, "target_scale": "none", "probabilities": task == "classes"}
    return pdreport.analyze(model, X, np.asarray(y), allow_mismatch=True, **options), X, inside


def spot_trial(task, seed, biased):
    report, X, inside = labelled(task, seed, biased)
    spots = [rows_matching(X, map(vars, band.conditions)) for band in report.evaluation.weak_spots]
    pages = np.mean([any(band.off for band in effect.observed) for _, effect in report.effects()])
    if biased:
        return {
            "task": task,
            "recovered": any((spot & inside).sum() >= 0.8 * (spot | inside).sum() for spot in spots[:1]),
        }
    return {"task": task, "false spot": bool(spots), "pages said to be off": pages}


def band_trial(learner, seed, refits):
    """The share of the grid at which the band holds the true curve."""
    rng, X = np.random.default_rng(seed), uniform_table(600, 3, seed)
    y = X.x0 + (learner != "linear") * np.sin(2 * X.x0) + X.x1 + rng.normal(size=600)
    model = {
        "linear": LinearRegression(),
        "splines": make_pipeline(SplineTransformer(include_bias=False), LinearRegression()),
        "boosting": HistGradientBoostingRegressor(max_iter=50, max_depth=3),
    }[learner]
    with warnings.catch_warnings(action="ignore"):
        (feature,) = pdreport.analyze(model.fit(X, y), X, y, refit=refits, features="x0", jobs=1, seed=seed).features
    grid, fits = np.array(feature.grid), feature.lead.fits
    miss = np.mean(fits.curves, axis=0) - grid - (learner != "linear") * np.sin(2 * grid)
    return {"learner": learner, "refits": refits, "covered": np.mean(abs(miss - miss @ feature.mass) <= fits.margin)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first-seed", type=int, default=1000)
    first = parser.parse_args().first_seed
    spots = (
        delayed(spot_trial)(t, s, biased) for t in TASKS for s in range(first, first + 100) for biased in (True, False)
    )
    table = pd.DataFrame(Parallel(-1)(spots)).set_index("task").astype(float)
    print(table.groupby("task").mean().round(3).to_string(), table.mean().round(3).to_string(), sep="\n")
    learners, seeds = ("linear", "splines", "boosting"), range(first, first + 40)
    bands = (delayed(band_trial)(learner, seed, refits) for learner in learners for seed in seeds for refits in (5, 15))
    print(pd.DataFrame(Parallel(-1)(bands)).pivot_table("covered", "learner", "refits").round(3))


if __name__ == "__main__":
    main()
