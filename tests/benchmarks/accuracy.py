"""How often findings are right, on planted effects and real tables: `python -m tests.benchmarks.accuracy`."""

import argparse
import warnings
from itertools import product

import numpy as np
import pandas as pd
import pytest
from joblib import Parallel, delayed
from scipy.optimize import linear_sum_assignment
from sklearn import ensemble, neural_network, svm

import pdreport
from tests.benchmarks import planted, tables, unseen
from tests.benchmarks.audit import audit
from tests.support import practical_pipeline, rows_matching

LEARNERS = ["forest", "xgboost", "lightgbm", "mlp", "svm"]
SIZES = [(300, 5), (1000, 5), (1000, 10), (3000, 8), (3000, 20), (5000, 60), (20_000, 10)]


def learner(name, classify, seed):
    if name == "forest":
        kind = ensemble.RandomForestClassifier if classify else ensemble.RandomForestRegressor
        return kind(50, max_features=0.5, min_samples_leaf=3, random_state=seed)
    if name == "xgboost":
        xgboost = pytest.importorskip("xgboost")
        kind = xgboost.XGBClassifier if classify else xgboost.XGBRegressor
        return kind(n_estimators=150, max_depth=5, learning_rate=0.1, n_jobs=1)
    if name == "lightgbm":
        lightgbm = pytest.importorskip("lightgbm")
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
    """A model as a practitioner would fit it on the first half of the rows, and the labels of the other half."""
    if case.classify:
        y = (rng.random(len(case.X)) < 1 / (1 + np.exp(-case.signal))).astype(int)
    else:
        y = (case.signal - case.signal.mean()) / case.signal.std() + rng.normal(0, case.noise, len(case.X))
    model = practical_pipeline(learner(name, case.classify, int(rng.integers(2**31))))
    half = len(y) // 2
    rows = min(half, 3000) if name == "svm" else half
    return model.fit(case.X[:rows], y[:rows]), y[half:]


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
    inside = np.array([rows_matching(case.X, map(vars, group.conditions)) for group in effect.subgroups])
    table = pd.crosstab(inside.argmax(axis=0), case.groups).to_numpy()
    matched = table[linear_sum_assignment(-table)].sum() / len(case.X)
    return len(inside) == len(set(case.groups)) and matched >= 0.95


def setup(kind, name, seed, sizes=None):
    rng = np.random.default_rng([seed, LEARNERS.index(name), *str(label(kind)).encode()])
    # No model learns a sum of five, or a group of 2%, from a few hundred rows.
    sizes = sizes or (SIZES if family(kind) == "rule" else SIZES[2:])
    rows, width = sizes[rng.integers(len(sizes))]
    if isinstance(kind, tuple):
        case = planted.on_real_columns(kind[0], rng, 2 * rows, kind[1])
    else:
        case = kind(planted.table(rng, 2 * rows, width), rng)
    return case, *fitted(case, name, rng)


def family(kind):
    diffuse, small = planted.DIFFUSE + unseen.DIFFUSE, planted.SMALL + unseen.SMALL
    return "diffuse" if kind in diffuse else "small" if kind in small else "rule"


def label(kind):
    return f"{kind[0].stem} ({'hidden' if kind[1] else 'additive'})" if isinstance(kind, tuple) else kind.__name__


def held_out(case):
    return case.X[len(case.X) // 2 :].reset_index(drop=True)


def effects_of(case, model, y, seed=0):
    options = {"held_out": True, "allow_mismatch": True, "jobs": 1, "seed": seed}
    features = pdreport.analyze(model, held_out(case), y, **options).features
    return {feature.name: feature.effects[0] for feature in features}


def score(case, model, effects, learnt_share=None):
    others = {name: effect for name, effect in effects.items() if name not in (case.hidden, *case.partners)}
    scored = case.hidden is not None and (learnt(case, model) if learnt_share is None else learnt_share) >= 0.5
    effect = effects.get(case.hidden)
    found = scored and effect.verdict == "hidden"
    # A score without probabilities cannot be held against labels.
    testable = not case.classify or hasattr(model, "predict_proba")
    noise = [other for name, other in others.items() if other.disagrees and testable and name not in case.real]
    named = {name for name in (case.hidden, *case.partners) if name for name in effects[name].drivers}
    return {
        "planted": int(scored),
        "found": int(found),
        "exact": int(found and case.groups is not None and right_groups(case, effect)),
        "drivers": int(found and set(effect.drivers) == set(case.partners)),
        "testable": int(scored and testable),
        "confirmed": int(scored and effect.outcomes == "confirm"),
        "others": len(others),
        "false": sum(other.verdict == "hidden" for other in others.values()),
        "noise": len(noise),
        "noise confirmed": sum(other.outcomes == "confirm" for other in noise),
        "bystanders": len(case.bystanders),
        "bystanders named": len(named.intersection(case.bystanders)),
    }


def trial(kind, name, seed):
    with warnings.catch_warnings(action="ignore"):
        case, model, y = setup(kind, name, seed)
        effects = effects_of(case, model, y)
        about = {"case": label(kind), "family": family(kind), "learner": name, "rows": len(y), "seed": seed}
        result = about | score(case, model, effects) | {"resampled": 0, "flag changed": 0}
        if result["planted"] and len(y) > 2000:
            flags = {each[case.hidden].verdict == "hidden" for each in (effects, effects_of(case, model, y, 1))}
            result |= {"resampled": 1, "flag changed": len(flags) - 1}
        return result


def real_trial(table, name, seed):
    with warnings.catch_warnings(action="ignore"):
        model, X, y = tables.fitted_on(table, name, seed)
        first, *others = (
            pdreport.analyze(model, X, y, held_out=True, allow_mismatch=True, jobs=1, seed=seed + step)
            for step in range(3 if len(X) > 2000 else 1)
        )
        faults, who = audit(first, model, X)
    moved = [
        a.verdict != b.verdict
        for other in others
        for (_, a), (_, b) in zip(first.effects(), other.effects(), strict=True)
    ]
    counts = {"effects": len(list(first.effects())), "material": len(who), "who": sum(who)}
    return {"table": table, "learner": name, **counts, "resampled": len(moved), "changed": sum(moved), "faults": faults}


def totals(results):
    """Each measure as a count and what it is out of."""
    total = results.select_dtypes("number").sum()
    rule, diffuse, small = (
        results[results.family == name].select_dtypes("number").sum() for name in ("rule", "diffuse", "small")
    )
    return {
        "F1, short rules": (2 * rule.found, rule.planted + rule.found + rule.false),
        "found, short rules": (rule.found, rule.planted),
        "exact groups": (rule.exact, rule.planted),
        "found, diffuse": (diffuse.found, diffuse.planted),
        "right drivers, diffuse": (diffuse.drivers, diffuse.planted),
        "found, small groups": (small.found, small.planted),
        "right drivers, small groups": (small.drivers, small.planted),
        "false alarms": (total.false, total.others),
    } | {
        part: (total[part], total[whole])
        for part, whole in (
            ("confirmed", "testable"),
            ("noise confirmed", "noise"),
            ("bystanders named", "bystanders"),
            ("flag changed", "resampled"),
        )
        if whole in total
    }


def kinds(source=planted):
    real = [(path, hide) for path in planted.real_files() for hide in (True, False) if source is planted]
    return [*source.HIDDEN, *source.DIFFUSE, *source.SMALL, *source.NOT_HIDDEN, *real]


def show(measures):
    for name, (part, whole) in measures.items():
        print(f"{name}: {part:,} of {whole:,} ({part / max(whole, 1):.2%})")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[401, 402, 403])
    parser.add_argument("--jobs", type=int, default=-1)
    parser.add_argument("--unseen", action="store_true", help="the kinds of case and tables that were not tuned on")
    given = parser.parse_args()
    cases = kinds(unseen if given.unseen else planted)
    trials = (delayed(trial)(kind, name, seed) for seed in given.seeds for kind in cases for name in LEARNERS)
    results = pd.DataFrame(Parallel(given.jobs)(trials))
    for by in ("case", "learner", "rows"):
        print(results.groupby(by, sort=by == "rows").sum(numeric_only=True).iloc[:, -14:-4].to_string(), "\n")
    print(f"{len(results)} models with planted effects")
    show(totals(results))
    if given.unseen or planted.real_files():
        fits = product(tables.UNSEEN if given.unseen else tables.TABLES, tables.LEARNERS, given.seeds)
        real = pd.DataFrame(Parallel(given.jobs)(delayed(real_trial)(*fit) for fit in fits))
        print(f"\n{real.to_string(index=False)}\n{len(real)} models of real tables")
        total = real.sum(numeric_only=True)
        show(
            {
                "claims that are false, in effects": (real.faults.map(len).sum(), total.effects),
                "who is given": (total.who, total.material),
                "verdicts that change with the seed": (total.changed, total.resampled),
            }
        )


if __name__ == "__main__":
    main()
