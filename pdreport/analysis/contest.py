"""Which of two models is more accurate. A report keeps sums of the loss over folds, and no row's own."""

import hashlib

import numpy as np
import pandas as pd

from pdreport.analysis.rows import input_hashes
from pdreport.analysis.study import Study
from pdreport.findings.losses import row_losses
from pdreport.findings.statistics import difference, student
from pdreport.findings.thresholds import ROUNDING
from pdreport.options import MIN_LEVEL_ROWS
from pdreport.report.comparison import Contest
from pdreport.report.measures import Evaluation, Folds
from pdreport.report.schema import Report
from pdreport.report.values import Estimate

_FOLDS = 20
_LOWER_IS_BETTER, _HIGHER_IS_BETTER = ("log_loss", "rmse", "pinball_loss"), ("roc_auc", "concordance", "ndcg")


def fold_losses(study: Study) -> list[Folds]:
    """Folds by position outlast a change of inputs, and folds by the inputs' values a change of order."""
    problem, predictor = study.problem, study.problem.predictor
    rows = np.flatnonzero(problem.labelled)
    count = min(_FOLDS, int(np.count_nonzero(study.copies[rows])) // (2 * MIN_LEVEL_ROWS))
    if problem.truth is None or predictor.task == "score" or predictor.labels or count < 2:
        return []
    truth, weights = problem.truth[rows], study.table_weights[rows]
    predicted = study.table_predicted[rows] * (1 if problem.exposure is None else problem.exposure[rows, None])
    losses = row_losses(predictor.task, problem.quantiles, predicted.T[:, :, None], truth.T)[:, 0]
    found = []
    for keys in (problem.in_file(study.originals[rows]), input_hashes(problem)[rows]):
        order = np.lexsort((weights, *truth.T, keys))
        # Copies of a row share its fold, and either of two classes may be the one that is reported.
        fold = pd.factorize(keys[order])[0] % count
        labels = truth[order] if predictor.task == "regression" else np.abs(truth[order] - truth[order[0]])
        mark = hashlib.sha256(np.column_stack([fold, labels, weights[order]]).tobytes()).hexdigest()[:16]
        if np.bincount(fold, minlength=count).min() >= MIN_LEVEL_ROWS:
            sums = (np.bincount(fold, (weights * each)[order]).tolist() for each in (losses, 1))
            found.append(Folds(mark, *sums))
    return found


def contest_between(old: Report, new: Report) -> Contest:
    if not (old.evaluation and new.evaluation):
        return Contest("no labels")
    before, after = ({one.key: one for one in reversed(each.metrics)} for each in (old.evaluation, new.evaluation))
    keys = [key for key in (*_LOWER_IS_BETTER, *_HIGHER_IS_BETTER) if key in before and key in after]
    if not keys or not _same_task(old, new):
        return Contest("other task")
    metrics = before[keys[0]], after[keys[0]]
    gain = _paired_gain(old, new) if keys[0] in _LOWER_IS_BETTER else None
    gains = [gain] if gain else _gains_by_interval(old.evaluation, new.evaluation, keys[0])
    winner = "new" if all(one.low > 0 for one in gains) else "old" if all(one.high < 0 for one in gains) else None
    # Rows flatter a model that was trained on them, so it can lose on them but never win or draw.
    fair = {"old": old.evaluation.held_out, "new": new.evaluation.held_out}
    if not (fair[winner] if winner else all(fair.values())):
        return Contest("trained on", metrics, gain is not None)
    return Contest("unsettled" if winner is None else "new" if winner == "new" else "old", metrics, gain is not None)


def _same_task(old: Report, new: Report) -> bool:
    """A target under another name is the same if its labels are."""
    first, second = ({one.mark for one in each.evaluation.folds} if each.evaluation else set() for each in (old, new))
    targets = {str(each.data.target).casefold() for each in (old, new) if each.data.target}
    names = [[one.name for one in each.outputs] for each in (old, new)]
    outputs = len(names[0]) == len(names[1]) == 1 or ({*names[0]} == {*names[1]})
    return old.model.quantiles == new.model.quantiles and bool(first & second or (len(targets) < 2 and outputs))


def _paired_gain(old: Report, new: Report) -> Estimate | None:
    """The fall in the mean loss, if both reports hold the same labelled rows."""
    assert old.evaluation and new.evaluation
    # Two tables that are sorted by their labels may differ in all else.
    shared = [old.data.digests[name] == digest for name, digest in new.data.digests.items() if name in old.data.digests]
    pairs = [(a, b) for a in old.evaluation.folds for b in new.evaluation.folds if a.mark == b.mark]
    if not pairs or (shared and not any(shared)):
        return None
    falls, weights = np.subtract(pairs[0][0].losses, pairs[0][1].losses), np.array(pairs[0][0].weights)
    mean, count = falls.sum() / weights.sum(), len(falls)
    half = student(count - 1) * np.std(falls - mean * weights, ddof=1) * count**0.5 / weights.sum()
    half = max(half, ROUNDING * sum(pairs[0][0].losses) / weights.sum())
    return Estimate(mean, mean - half, mean + half)


def _gains_by_interval(old: Evaluation, new: Evaluation, key: str) -> list[Estimate]:
    """For each output. Where the rows are too few for an interval, it has no end."""
    pairs = [(a, b) for a in old.metrics for b in new.metrics if a.key == b.key == key and a.output == b.output]
    return [
        difference(*(one.estimate for one in (pair if key in _LOWER_IS_BETTER else pair[::-1])))
        if all(one.sure for one in pair)
        else Estimate(0, -np.inf, np.inf)
        for pair in pairs
    ] or [Estimate(0, -np.inf, np.inf)]
