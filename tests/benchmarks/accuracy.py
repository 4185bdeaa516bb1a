"""How often the verdicts and groups are right on planted effects: `python -m tests.benchmarks.accuracy`."""

import argparse
import warnings

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.optimize import linear_sum_assignment
from sklearn import ensemble, neural_network, svm

import pdreport
from tests.benchmarks import planted
from tests.support import practical_pipeline, rows_matching

LEARNERS = ["forest", "xgboost", "lightgbm", "mlp", "svm"]
SIZES = [(300, 5), (1000, 5), (1000, 10), (3000, 8), (3000, 20), (5000, 60), (20_000, 10)]


def learner(name, classify, seed):
    if name == "forest":
        kind = ensemble.RandomForestClassifier if classify else ensemble.RandomForestRegressor
        return kind(50, max_features=0.5, min_samples_leaf=3, random_state=seed)
    if name == "xgboost":
        import xgboost

        kind = xgboost.XGBClassifier if classify else xgboost.XGBRegressor
        return kind(n_estimators=150, max_depth=5, learning_rate=0.1, n_jobs=1)
    if name == "lightgbm":
        import lightgbm

        return (lightgbm.LGBMClassifier if classify else lightgbm.LGBMRegressor)(verbose=-1, n_jobs=1)
    if name == "mlp":
        kind = neural_network.MLPClassifier if classify else neural_network.MLPRegressor
        return kind(
            hidden_layer_sizes=(64, 32),
            learning_rate_init=0.005,
            early_stopping=True,
            max_iter=150,
            random_state=seed,
        )
    return svm.SVC(C=3) if classify else svm.SVR(C=3, epsilon=0.2)


def fitted(case, name, rng):
    """A model as a practitioner would fit it."""
    if case.classify:
        y = (rng.random(len(case.X)) < 1 / (1 + np.exp(-case.signal))).astype(int)
    else:
        y = (case.signal - case.signal.mean()) / case.signal.std() + rng.normal(0, case.noise, len(case.X))
    model = practical_pipeline(learner(name, case.classify, int(rng.integers(2**31))))
    rows = 3000 if name == "svm" else len(y)
    return model.fit(case.X[:rows], y[:rows])


def learnt(case, model):
    """How much of the planted interaction the model has: the slope of its double differences on the true ones."""
    rng = np.random.default_rng(0)
    own, other = rng.integers(len(case.X), size=(2, 2000))
    shape, slope = case.factors
    rest = (case.signal - shape * slope)[own]
    found = wanted = 0
    for first, second, sign in ((own, own, 1), (own, other, -1), (other, own, -1), (other, other, 1)):
        swapped = {name: case.X[name].to_numpy()[second] for name in case.partners}
        X = case.X.iloc[own].assign(**swapped, **{case.hidden: case.X[case.hidden].to_numpy()[first]})
        signal = rest + shape[first] * slope[second]
        wanted += sign * (1 / (1 + np.exp(-signal)) if case.classify else signal / case.signal.std())
        chances = case.classify and hasattr(model, "predict_proba")
        found += sign * (model.predict_proba(X)[:, 1] if chances else model.predict(X))
    return found @ wanted / (wanted @ wanted)


def right_groups(case, effect):
    """Whether the number of groups is right, and at least 95% of rows are in the right one."""
    inside = np.array([rows_matching(case.X, group["conditions"]) for group in effect["subgroups"]])
    table = pd.crosstab(inside.argmax(axis=0), case.groups).to_numpy()
    matched = table[linear_sum_assignment(-table)].sum() / len(case.X)
    return len(inside) == len(set(case.groups)) and matched >= 0.95


def setup(kind, name, seed):
    rng = np.random.default_rng([seed, LEARNERS.index(name), *str(label(kind)).encode()])
    rows, width = SIZES[rng.integers(len(SIZES))]
    if isinstance(kind, tuple):
        case = planted.on_real_columns(kind[0], rng, rows, kind[1])
    else:
        case = kind(planted.table(rng, rows, width), rng)
    return case, fitted(case, name, rng)


def label(kind):
    return f"{kind[0].stem} ({'hidden' if kind[1] else 'additive'})" if isinstance(kind, tuple) else kind.__name__


def effects_of(case, model, seed):
    features = pdreport.analyze(model, case.X, jobs=1, seed=seed).to_dict()["features"]
    return {feature["name"]: feature["effects"][0] for feature in features}


def reseeded(case, model, effects):
    """How many verdicts change with the sample. A table that is analysed whole has no sample."""
    again = effects_of(case, model, 1) if len(case.X) > 2000 else {}
    pairs = [{effects[name]["verdict"], effect["verdict"]} for name, effect in again.items()]
    changed = [pair for pair in pairs if len(pair) > 1]
    return {"resampled": len(pairs), "changed": len(changed), "flag changed": sum("hidden" in pair for pair in changed)}


def score(case, model, effects):
    others = [name for name in effects if name not in (case.hidden, *case.partners)]
    scored = case.hidden is not None and learnt(case, model) >= 0.5
    found = scored and effects[case.hidden]["verdict"] == "hidden"
    return {
        "planted": int(scored),
        "found": int(found),
        "exact": int(found and right_groups(case, effects[case.hidden])),
        "others": len(others),
        "false": sum(effects[name]["verdict"] == "hidden" for name in others),
    }


def trial(kind, name, seed):
    with warnings.catch_warnings(action="ignore"):
        case, model = setup(kind, name, seed)
        effects = effects_of(case, model, 0)
        about = {"case": label(kind), "learner": name, "rows": len(case.X), "seed": seed}
        return about | score(case, model, effects) | reseeded(case, model, effects)


def totals(results):
    total = results[["planted", "found", "exact", "others", "false"]].sum()
    return {
        "F1": 2 * total.found / (total.planted + total.found + total.false),
        "false alarms": total.false / total.others,
        "exact groups": total.exact / total.planted,
        "verdicts that change with the seed": results.changed.sum() / results.resampled.sum(),
        "hidden flags that do": results["flag changed"].sum() / results.resampled.sum(),
    }


def kinds():
    real = [(path, hide) for path in planted.real_files() for hide in (True, False)]
    return [*planted.HIDDEN, *planted.NOT_HIDDEN, *real]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[101, 102, 103])
    parser.add_argument("--jobs", type=int, default=-1)
    given = parser.parse_args()
    trials = (delayed(trial)(kind, name, seed) for seed in given.seeds for kind in kinds() for name in LEARNERS)
    results = pd.DataFrame(Parallel(given.jobs)(trials))
    for by in ("case", "learner", "rows"):
        print(
            results.groupby(by, sort=by == "rows")[["planted", "found", "exact", "others", "false"]].sum(),
            "\n",
        )
    print(results.query("exact < planted or false > 0").to_string(index=False), "\n")
    print(f"{len(results)} models:", ", ".join(f"{name} {value:.4f}" for name, value in totals(results).items()))


if __name__ == "__main__":
    main()
