"""How well a ranking model orders rows by their labels."""

import numpy as np
import pandas as pd

from pdreport.arrays import Floats, Ints, quantiles
from pdreport.findings.statistics import bounded, estimate
from pdreport.report.values import Metric

_TOP = 10
_MOST_GRADES = 32


def ranking_metrics(score: Floats, truth: Floats, weights: Floats, queries: Ints | None) -> list[Metric]:
    """Within each list if the lists are known, since a ranker never compares rows of two."""
    if queries is None:
        return _concordance(score, truth, weights)
    rows = pd.DataFrame({"query": queries, "score": score, "gain": truth.clip(0), "weight": weights})
    best = _gains(rows, "gain")
    if (judged := best > 0).sum() < 2:
        return []
    per_list = (_gains(rows, "score") / best)[judged].to_numpy()
    figure = estimate(per_list, rows.groupby("query").weight.mean()[judged].to_numpy())
    return [Metric("ndcg", f"NDCG at {_TOP}", bounded(figure, 0, 1))]


def _gains(rows: pd.DataFrame, by: str) -> pd.Series:
    """Each list's discounted gain in that order. Rows that tie share their places."""
    place = rows.groupby("query")[by].rank(method="first", ascending=False)
    discount = ((place <= _TOP) / np.log2(place + 1)).groupby([rows["query"], rows[by]]).transform("mean")
    return (discount * rows.gain).groupby(rows["query"]).sum()


def _concordance(score: Floats, truth: Floats, weights: Floats) -> list[Metric]:
    """Of the pairs of rows whose labels differ, the share in the right order. Ties in the score count half."""
    grades = np.unique(truth)
    if len(grades) > _MOST_GRADES:
        grades = np.unique(quantiles(truth, weights, np.arange(1, _MOST_GRADES + 1) / _MOST_GRADES))
    if len(grades) < 2:
        return []
    grade, rank = np.searchsorted(grades, truth), np.unique(score, return_inverse=True)[1]
    right, pairs = np.zeros((2, len(score)))
    for other in range(len(grades)):
        at_rank = np.bincount(rank, weights * (grade == other))
        below, total = (np.cumsum(at_rank) - at_rank / 2)[rank], at_rank.sum()
        right += (grade > other) * below + (grade < other) * (total - below)
        pairs += (grade != other) * total
    share = (weights @ right) / (weights @ pairs)
    per_row = share + 2 * (right - share * pairs) / np.average(pairs, weights=weights)
    return [Metric("concordance", "Concordance", bounded(estimate(per_row, weights), 0, 1))]
