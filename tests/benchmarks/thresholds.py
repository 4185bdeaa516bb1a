"""How the scores move when each threshold is changed by a quarter: `python -m tests.benchmarks.thresholds`."""

import argparse
import sys
import warnings
from collections import Counter
from contextlib import ExitStack
from dataclasses import replace
from itertools import product
from types import SimpleNamespace
from unittest.mock import patch

import pandas as pd
from joblib import Parallel, delayed

from pdreport.analysis.examination import examine
from pdreport.analysis.study import plan_study
from pdreport.analysis.sweeps import sweep_features
from pdreport.curves.engine import Engine
from pdreport.findings import thresholds
from pdreport.models.posing import pose_problem
from pdreport.options import Options
from pdreport.progress import Progress
from tests.benchmarks import accuracy, planted, tables


def names():
    """Those that can change a verdict, a rule or a driver."""
    every = [name for name in vars(thresholds) if name.isupper()]
    return every[every.index("SMALL_POINTS") : every.index("CUT_MOVES")]


def changed(name, factor):
    stack, old = ExitStack(), getattr(thresholds, name)
    new = round(old * factor) if isinstance(old, int) else old * factor
    for module in [module for key, module in sys.modules.items() if key.startswith("pdreport.")]:
        if name in vars(module):
            stack.enter_context(patch.object(module, name, new))
    return stack


def variants(model, X, wanted):
    """The effects under each change, and first under none. The curves are computed once."""
    options, held = Options(jobs=1), {}
    study = plan_study(pose_problem(model, X, None, options, leave_out=True), options, [])
    store = SimpleNamespace(put=held.__setitem__, pop=held.__getitem__)
    with Engine(study.problem.predictor, cores=1) as engine:
        sweeps = sweep_features(study, engine, store, Progress())
    for change in [("ROUNDING", 1), *product(wanted, (0.75, 1.25))]:
        fresh = replace(study)
        vars(fresh).update(predicted=study.predicted, relatives=study.relatives)
        with changed(*change):
            yield (
                change,
                {feature.name: feature.effects[0] for feature in examine(fresh, sweeps, store, Progress()).features},
            )


def planted_trial(kind, learner, seed, wanted):
    with warnings.catch_warnings(action="ignore"):
        case, model, _ = accuracy.setup(kind, learner, seed, sizes=[(1000, 6), (2000, 7)])
        learnt = accuracy.learnt(case, model) if case.hidden else 0
        rows = []
        for change, effects in variants(model, accuracy.held_out(case), wanted):
            score = accuracy.score(case, model, effects, learnt)
            right = score["exact" if accuracy.family(kind) == "rule" else "drivers"]
            rows.append(
                (
                    change,
                    {
                        "missed": score["planted"] - score["found"],
                        "false": score["false"],
                        "wrong who": score["found"] - right,
                        "planted": score["planted"],
                    },
                )
            )
        return rows


def real_trial(table, learner, seed, wanted):
    with warnings.catch_warnings(action="ignore"):
        (change, first), *others = variants(*tables.fitted_on(table, learner, seed)[:2], wanted)
    rows = [(change, {"real effects": len(first)})]
    for change, effects in others:
        pairs = [(first[name], effect) for name, effect in effects.items()]
        rows.append(
            (
                change,
                {
                    "real verdicts": sum((a.verdict, a.fans_out) != (b.verdict, b.fans_out) for a, b in pairs),
                    "real who": sum(
                        (a.drivers, len(a.subgroups), a.diffuse) != (b.drivers, len(b.subgroups), b.diffuse)
                        for a, b in pairs
                    ),
                },
            )
        )
    return rows


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=201)
    parser.add_argument("--only", nargs="+", default=names())
    given = parser.parse_args()
    learners = ["lightgbm", "mlp"]
    jobs = [delayed(planted_trial)(*pair, given.seed, given.only) for pair in product(accuracy.kinds(), learners)]
    if planted.real_files():
        real = [
            ("titanic", "forest"),
            ("penguins", "lightgbm"),
            ("telco", "lightgbm"),
            ("hour", "lightgbm"),
            ("housing", "forest"),
            ("wine", "mlp"),
        ]
        jobs += [delayed(real_trial)(*pair, given.seed, given.only) for pair in real]
    totals = {}
    for rows in Parallel(-1)(jobs):
        for change, counts in rows:
            totals.setdefault(change, Counter()).update(counts)
    table = pd.DataFrame(totals).T.fillna(0).astype(int)
    print(f"{len(jobs)} models, as they are: {table.iloc[0].to_dict()}")
    print(
        (table - table.iloc[0])
        .iloc[1:]
        .drop(columns=["planted", "real effects"], errors="ignore")
        .unstack()
        .to_string()
    )


if __name__ == "__main__":
    main()
