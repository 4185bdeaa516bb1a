"""How often each kind of conclusion is drawn where it is true, and where it is false, on real tables:
`python -m tests.benchmarks.conclusions`.

Labels are drawn from a known model, so the truth is known. Each draw takes other rows and other labels.
"""

import argparse
import warnings
from functools import cache
from importlib import import_module

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.special import expit, logit
from sklearn.base import clone

import pdreport
from tests.benchmarks import tables


@cache
def fitted(table, learner):
    return tables.fitted_on(table, learner)


def analysed(table, rows, seed, *, truth=None, model=None, learner="xgboost", **options):
    """`truth` and `model` take the fitted model's answers and the rows, and give other answers."""
    rng, (own, X, y) = np.random.default_rng([seed, rows]), fitted(table, learner)
    chances = table in tables.CLASSES
    predict = (lambda t: own.predict_proba(t)[:, 1]) if chances else own.predict
    noise = 0 if chances else rng.choice(y - predict(X) - np.mean(y - predict(X)), rows)
    X = X.sample(rows, random_state=seed, replace=rows > len(X)).reset_index(drop=True)
    mean = truth(predict(X), X) if truth else predict(X)
    y = (rng.random(rows) < mean) * 1 if chances else mean + noise
    tried = (lambda t: model(predict(t), t)) if model else own
    options |= {"probabilities": chances, "target_scale": "none"} if model else {}
    # `lot` has nothing to do with the rows.
    X = X.assign(lot=rng.choice([*"abc"], rows))
    options = {"group_by": "lot", "held_out": True, "allow_mismatch": True, "grid": 24, "jobs": 1} | options
    return pdreport.analyze(tried, X, np.asarray(y), seed=seed, **options)


def overfitted(seed):
    """Many trees, trained on labels that a linear model drew."""
    (linear, X, _), rng = fitted("telco", "linear"), np.random.default_rng(seed)
    X = X.sample(frac=1, random_state=seed)
    y = (rng.random(len(X)) < linear.predict_proba(X)[:, 1]) * 1
    model = clone(fitted("telco", "lightgbm")[0]).fit(X[2000:], y[2000:])
    return pdreport.analyze(model, X[:2000], y[:2000], held_out=True, allow_mismatch=True, grid=24, jobs=1)


def leaky(seed):
    """One input is most of the count that is predicted."""
    (model, X, y), rng = fitted("hour", "xgboost"), np.random.default_rng(seed)
    X, rows = X.assign(members=rng.binomial(y, rng.beta(16, 4, len(y)))), rng.permutation(len(X))
    model = clone(model).fit(X.iloc[rows[500:]], y.iloc[rows[500:]])
    return pdreport.analyze(model, X.iloc[rows[:500]], y.iloc[rows[:500]], held_out=True, grid=24, jobs=1)


def with_other_fits(seed, learn):
    """Three fits on other rows, which can or cannot learn what `yr` does."""
    (model, X, y), rng = fitted("hour", "xgboost"), np.random.default_rng(seed)
    taught = X if learn else X.assign(yr=rng.permutation(X.yr))
    fits = [clone(model).fit(taught.iloc[rows], y.iloc[rows]) for rows in np.array_split(rng.permutation(len(X)), 3)]
    return pdreport.analyze(model, X, other_fit=fits, features="yr", rows=500, seed=seed, jobs=1)


def rush(mean, X):
    return mean + 80 * X.hr.between(17, 19)


def by_hour(_, X):
    """Every feature acts by itself."""
    _, rows, y = fitted("hour", "xgboost")
    return X.hr.map(y.groupby(rows.hr).mean()).to_numpy()


CASES = {
    **{f"telco {rows}": lambda s, rows=rows: analysed("telco", rows, s) for rows in (60, 500, 3000)},
    **{f"hour {rows}": lambda s, rows=rows: analysed("hour", rows, s) for rows in (60, 500, 8000)},
    "housing 1000": lambda s: analysed("housing", 1000, s),
    "titanic 400": lambda s: analysed("titanic", 400, s, learner="forest"),
    "overfitted": overfitted,
    "leaky": leaky,
    "sure": lambda s: analysed("telco", 2000, s, truth=lambda p, _: expit(0.6 * logit(p)), features="tenure"),
    "far too sure": lambda s: analysed("telco", 2000, s, model=lambda p, _: expit(5 * logit(p)), features="tenure"),
    "low": lambda s: analysed("telco", 2000, s, truth=lambda p, _: expit(logit(p) + 0.5), features="tenure"),
    "unrelated": lambda s: analysed("hour", 200, s, truth=lambda mean, _: mean[::-1], features="hr"),
    **{f"rush {n}": lambda s, n=n: analysed("hour", n, s, truth=rush, features="hr") for n in (60, 2000)},
    **{
        f"additive {n}": lambda s, n=n: analysed("hour", n, s, truth=by_hour, features="workingday")
        for n in (200, 2000)
    },
    "wide": lambda s: analysed("hour", 30_000, s, features="yr"),
    "contract": lambda s: analysed("telco", 2000, s, group_by="Contract", features="tenure"),
    "few contracts": lambda s: analysed("telco", 200, s, group_by="Contract", features="tenure"),
    **{
        f"workingday {n}": lambda s, n=n: analysed("hour", n, s, group_by="workingday", features="hr")
        for n in (120, 500)
    },
    "fits learn": lambda s: with_other_fits(s, True),
    "fits cannot": lambda s: with_other_fits(s, False),
}
SOUND = list(CASES)[:8]
"""The model is the truth."""


def alarm(kind):
    return lambda report: kind in [one.kind for one in report.alarms]


def reading(feature, name, result):
    return lambda report: getattr(report.by_name[feature].lead.reading, name) == result


def outcomes(result):
    return lambda report: report.by_name["workingday"].lead.outcomes == result


def gap(measure, result):
    return lambda report: report.gaps[0].reading.differences.get(measure) == result


def any_segments(report):
    return any("shown" in effect.reading.segments.values() for _, effect in report.effects())


def small_segments(report):
    return [*report.by_name.get("yr", report.features[0]).lead.reading.segments.values()] == ["small"]


KINDS = {  # how to see it in a report, where it is true, and where it is false
    "any alarm": (lambda report: bool(report.alarms), "overfitted", SOUND),
    "noise": (alarm("noise"), "overfitted", SOUND),
    "leak": (alarm("leak"), "leaky", SOUND),
    "too sure": (alarm("too-sure"), "sure", SOUND),
    "log loss": (alarm("log-loss"), "far too sure", SOUND),
    "level": (alarm("level"), "low", SOUND),
    "worse than a constant": (alarm("worse-than-constant"), "unrelated", SOUND),
    "weak spot": (lambda report: bool(report.evaluation.weak_spots), "rush 2000", SOUND),
    "off along a feature": (lambda report: any(e.reading.off for _, e in report.effects()), "rush 2000", SOUND),
    "matches along a feature": (
        lambda report: report.by_name.get("yr", report.features[0]).lead.reading.errors == "small",
        "hour 8000",
        ["rush 60", "rush 2000"],
    ),
    "borne out": (outcomes("confirm"), "hour 500", ["additive 200", "additive 2000"]),
    "spoken against": (outcomes("contradict"), "additive 2000", ["hour 60", "hour 500", "hour 8000"]),
    "combinations help": (lambda report: report.overview.combinations == "confirm", "hour 500", ["overfitted"]),
    "groups differ": (gap("mean_prediction", "shown"), "contract", SOUND),
    "groups hardly differ": (gap("mean_prediction", "small"), "wide", ["contract", "few contracts"]),
    "error rates differ": (gap("false_positive_rate", "shown"), "contract", SOUND),
    "proxy": (lambda report: report.gaps[0].recovery is not None, "contract", SOUND),
    "effect differs between groups": (any_segments, "workingday 500", SOUND),
    "effect hardly differs": (small_segments, "wide", ["workingday 120", "workingday 500"]),
    "holds in other fits": (reading("yr", "fits", "shown"), "fits learn", ["fits cannot"]),
    "peculiar to this fit": (reading("yr", "fits", "small"), "fits cannot", ["fits learn"]),
}


def drawn(case, seed):
    """For each kind that the case is a test of, whether it was concluded."""
    with warnings.catch_warnings(action="ignore"):
        report = CASES[case](seed)
    return [
        {"kind": kind, "case": case, "true": case == true, "drawn": bool(seen(report))}
        for kind, (seen, true, false) in KINDS.items()
        if case in (true, *false)
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=40)
    parser.add_argument("--first-seed", type=int, default=1000)
    parser.add_argument("--jobs", type=int, default=-1)
    given = parser.parse_args()
    seeds = range(given.first_seed, given.first_seed + given.draws)
    found = Parallel(given.jobs)(delayed(drawn)(case, seed) for case in CASES for seed in seeds)
    table = pd.DataFrame([row for rows in found for row in rows])
    for kind in KINDS:
        true, false = (table[(table.kind == kind) & (table.true == side)] for side in (True, False))
        worst = false.groupby("case").drawn.sum()
        print(
            f"{kind}: {true.drawn.sum()} of {len(true)} where true, {false.drawn.sum()} of {len(false)} where false "
            f"(at most {worst.max()} of {given.draws}, in {worst.idxmax()})"
        )


if __name__ == "__main__":
    # Workers find the cached models only under the module's own name.
    import_module(__spec__.name).main()
