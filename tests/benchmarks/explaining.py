"""`pdreport.explain` against shap's model-agnostic explainer: `python -m tests.benchmarks.explaining`.

Errors are the largest in any part, as a share of the largest part. Only this benchmark needs shap.
"""

from functools import partial

import numpy as np
import pandas as pd
from lightgbm import LGBMRegressor

import pdreport
from tests.benchmarks.speed_cases import friedman
from tests.benchmarks.speed_measure import print_table, timed

ROWS = range(8)


def main():
    import shap

    X, y = friedman(5000, 30)
    model = LGBMRegressor(n_estimators=300, verbose=-1).fit(X, y + 4 * X.x5 * X.x6)
    # For trees shap has exact values, which are averaged here over the whole table.
    parts = [shap.TreeExplainer(model, X[at : at + 100]).shap_values(X.iloc[ROWS]) for at in range(0, len(X), 100)]
    truth = np.mean(parts, axis=0)

    def ours(row):
        return pd.Series(pdreport.explain(model, X, row=row).contributions)[X.columns].to_numpy()

    def theirs(rows, orders, row):
        masker = shap.maskers.Independent(X.sample(rows, random_state=row), rows)
        explainer = shap.PermutationExplainer(model.predict, masker, seed=row)
        return explainer(X[row : row + 1], max_evals=orders * (2 * X.shape[1] + 1), silent=True).values[0]

    def measured(name, explain):
        explain(0)
        seconds, found = zip(*(timed(partial(explain, row)) for row in ROWS), strict=True)
        errors = np.abs(np.array(found) - truth).max(axis=1) / np.abs(truth).max(axis=1)
        return name, f"{np.mean(seconds):.2f} s", f"{errors.mean():.1%}", f"{errors.max():.1%}"

    ways = {"`pdreport.explain`": ours}
    for rows, orders in ((100, 8), (1000, 1), (1000, 4), (2000, 2), (1000, 8), (5000, 1), (5000, 2)):
        ways[f"shap, {rows:,} rows, {orders} orders"] = partial(theirs, rows, orders)
    print_table("One row", ["Way", "Time", "Mean error", "Worst"], (measured(*way) for way in ways.items()))


if __name__ == "__main__":
    main()
