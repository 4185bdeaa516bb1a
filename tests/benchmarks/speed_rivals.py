"""What a user would run instead of `pdreport build`: speed_rivals.py effector|display MODEL DATA OUT GRID"""

import sys
import warnings
from pathlib import Path

import joblib
import matplotlib
import pandas as pd


def display(model, X, out, grid):
    """One PNG a feature. For a model of many classes it draws only the first."""
    import matplotlib.pyplot as plt
    from sklearn.inspection import PartialDependenceDisplay

    levels = list(X.select_dtypes(exclude="number"))
    X = X.astype({name: float for name in X if name not in levels})
    classes = getattr(model, "classes_", ())
    for position, name in enumerate(X):
        # It has no individual curves for a category.
        options = {"kind": "average", "categorical_features": levels} if name in levels else {"kind": "both"}
        shown = PartialDependenceDisplay.from_estimator(
            model,
            X,
            [name],
            grid_resolution=grid,
            target=classes[0] if len(classes) > 2 else None,
            random_state=0,
            **options,
        )
        shown.figure_.savefig(out / f"{position}.png")
        plt.close(shown.figure_)


def explain(model, X, out, grid):
    """effector's report. It takes one output, so for a classifier that is the last class."""
    import effector

    effector.helpers.NOF_INTERNAL_POINTS = grid
    matrix, schema = effector.from_dataframe(X)
    levels = {name: X[name].astype("category").cat.categories for name in X.select_dtypes(exclude="number")}

    def predict(rows):
        frame = pd.DataFrame(rows, columns=X.columns)
        for name, known in levels.items():
            frame[name] = known[frame[name].round().astype(int)]
        return model.predict_proba(frame)[:, -1] if hasattr(model, "predict_proba") else model.predict(frame)

    report = effector.explain(matrix, predict, schema=schema, top_k=X.shape[1], coverage=1.0, heter_threshold=0)
    report.to_html(str(out / "report.html"))


if __name__ == "__main__":
    rival, model_file, data_file, folder, points = sys.argv[1:]
    warnings.simplefilter("ignore")
    matplotlib.use("agg")
    Path(folder).mkdir(parents=True, exist_ok=True)
    run = {"display": display, "effector": explain}[rival]
    run(joblib.load(model_file), pd.read_csv(data_file), Path(folder), int(points))
