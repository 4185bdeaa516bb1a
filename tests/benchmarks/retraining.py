"""What another seed of one recipe does to sign-offs and to a comparison: `python -m tests.benchmarks.retraining`."""

import argparse
import warnings
from dataclasses import replace
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from joblib import Parallel, delayed
from sklearn.base import clone

import pdreport
from pdreport.site.words.comparing import behaviour_text
from tests.benchmarks import tables

RANDOM = {
    "lightgbm": {
        "subsample": 0.8,
        "subsample_freq": 1,
        "colsample_bytree": 0.8,
        "num_leaves": 12,
        "learning_rate": 0.05,
    },
    "xgboost": {"subsample": 0.8, "colsample_bytree": 0.8, "learning_rate": 0.1},
    "forest": {"n_estimators": 100, "min_samples_leaf": 5},
}


def trial(table, learner, seed):
    """Every finding of one fit is signed, and tried on another."""
    with warnings.catch_warnings(action="ignore"), TemporaryDirectory() as folder:
        (model, X, y), config = tables.fitted_on(table, learner, seed), Path(folder) / "c.toml"
        fits = [clone(model), clone(model)]
        for at, fit in enumerate(fits):
            fit[-1].set_params(**RANDOM[learner], random_state=2 * seed + at)
            fit.fit(X, y)
        config.touch()
        first = pdreport.analyze(fits[0], X, allow_mismatch=True, jobs=1)
        for _, effect in first.findings:
            pdreport.review(first, effect.id, by="A", note="Fine.", config=config)
        later = pdreport.analyze(fits[1], X, allow_mismatch=True, jobs=1, config=config)
    comparison = pdreport.compare(first, replace(later, texts=first.texts))
    lapses = [one.lapsed for one in later.texts.sign_offs.values()]
    quiet = behaviour_text(comparison).startswith("Nothing material")
    return table, learner, len(lapses), lapses.count(None), 1, quiet


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[401, 402])
    cases = product(tables.TABLES, RANDOM, parser.parse_args().seeds)
    found = Parallel(-1)(delayed(trial)(*case) for case in cases)
    table = pd.DataFrame(found, columns=["table", "learner", "signed", "kept", "pairs", "nothing material"])
    sums = table.groupby(["table", "learner"]).sum()
    print(sums.to_string(), sums.sum().to_string(), sep="\n")


if __name__ == "__main__":
    main()
