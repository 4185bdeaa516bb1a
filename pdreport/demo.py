"""A made-up table of customers, and a model of who leaves."""

from pathlib import Path

TARGET, GROUP = "churn", "age"


def write_demo(folder: Path, rows: int = 6000) -> tuple[Path, Path]:
    """Write a model and a table that it was not trained on, and return their paths.

    `discount` is hidden: it keeps new customers and unsettles the rest. `support_calls` weighs more on a
    monthly contract, which is a plain interaction. `newsletter_opens` does nothing. `age` is no input, but goes
    with the contract.
    """
    import joblib
    import numpy as np
    import pandas as pd
    from sklearn.ensemble import HistGradientBoostingClassifier

    rng = np.random.default_rng(0)
    size = 6 * rows
    table = pd.DataFrame(
        {
            "tenure": np.ceil(rng.exponential(18.5, size)).clip(1, 72).astype(int),
            "discount": 5 * rng.integers(0, 7, size),
            "monthly_bill": rng.gamma(9, 7, size).round(2),
            "contract": pd.Categorical(rng.choice(["monthly", "one year", "two years"], size, p=[0.5, 0.3, 0.2])),
            "support_calls": rng.poisson(1.6, size),
            "newsletter_opens": rng.poisson(4, size),
        }
    )
    young = rng.random(size) < np.where(table.contract == "monthly", 0.6, 0.15)
    new, monthly = table.tenure <= 12, table.contract == "monthly"
    odds = (
        -2.2
        + np.where(new, 1.5 - 0.036 * table.discount, 0.043 * table.discount)
        + 0.3 * np.maximum(12 - table.tenure, 0) ** 0.5
        + 0.012 * (table.monthly_bill - 63)
        + np.where(monthly, 0.3 + 0.5 * table.support_calls, 0.1 * table.support_calls)
    )
    churn = np.where(rng.random(size) < 1 / (1 + np.exp(-odds)), "yes", "no")
    model = HistGradientBoostingClassifier(
        max_iter=60,
        learning_rate=0.15,
        max_depth=3,
        min_samples_leaf=100,
        l2_regularization=30,
        categorical_features="from_dtype",
        random_state=0,
    )
    model.fit(table[rows:], churn[rows:])
    shown = table[:rows].assign(age=np.where(young, "under 35", "35 or over")[:rows], **{TARGET: churn[:rows]})
    shown.insert(0, "customer_id", [f"C{number:05d}" for number in range(rows)])
    paths = folder / "model.pkl", folder / "customers.csv"
    joblib.dump(model, paths[0])
    shown.to_csv(paths[1], index=False)
    return paths
