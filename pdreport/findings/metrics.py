"""How well predictions match the labels. Intervals come from each row's influence, so they need no resampling."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from pdreport.arrays import Bools, Floats, Ints, quantiles
from pdreport.findings.ranking import ranking_metrics
from pdreport.findings.statistics import Z95, bounded, estimate
from pdreport.findings.thresholds import CALIBRATION_BINS, RANKS_WELL
from pdreport.options import MIN_LEVEL_ROWS
from pdreport.report.schema import Calibration, Estimate, Metric, MetricKey


@dataclass(frozen=True)
class Scored:
    """Labelled rows. `predicted` and `truth` are (rows, outputs), and `weights` is (rows,)."""

    task: str
    """The model's, or "ranking", or "quantiles"."""
    outputs: tuple[str, ...]
    predicted: Floats
    truth: Floats
    weights: Floats
    quantiles: tuple[float, ...] = ()
    queries: Ints | None = None

    @property
    def predicts_mean(self) -> bool:
        return self.task not in ("score", "ranking", "quantiles")

    def where(self, rows: Bools | Ints) -> "Scored":
        queries = None if self.queries is None else self.queries[rows]
        return replace(
            self, predicted=self.predicted[rows], truth=self.truth[rows], weights=self.weights[rows], queries=queries
        )

    def metrics(self) -> list[Metric]:
        """The usual metrics for the task. Those that these rows cannot define are left out."""
        if len(self.weights) < MIN_LEVEL_ROWS:
            return []
        if self.task == "multiclass":
            return _multiclass(self.predicted, self.truth, self.weights)
        if self.task == "ranking":
            return ranking_metrics(self.predicted[:, 0], self.truth[:, 0], self.weights, self.queries)
        measure = {"regression": _regression, "score": _ranking}.get(self.task, _binary)
        measures: list[Any] = [partial(_quantile, share) for share in self.quantiles] or [measure] * len(self.outputs)
        return [
            replace(metric, output=name if len(self.outputs) > 1 else None)
            for name, one, predicted, truth in zip(self.outputs, measures, self.predicted.T, self.truth.T, strict=True)
            for metric in one(predicted, truth, self.weights)
        ]

    def worse_than_constant(self) -> bool:
        """Whether the mean label, given for every row, would have a clearly lower squared error."""
        if self.task in ("score", "ranking"):
            return any(metric.key != "ndcg" and metric.estimate.high < 0.5 for metric in self.metrics())
        if self.quantiles:
            shares = np.array(self.quantiles)
            flat = quantiles(self.truth[:, 0], self.weights, shares)
            excess = _pinball(shares, self.predicted, self.truth) - _pinball(shares, flat, self.truth)
            return estimate(excess.sum(axis=1), self.weights).low > 0
        constant = np.average(self.truth, axis=0, weights=self.weights)
        excess = ((self.predicted - self.truth) ** 2 - (constant - self.truth) ** 2).sum(axis=1)
        if estimate(excess, self.weights).low <= 0:
            return False
        # Class weights shift a good classifier's probabilities, so it is also asked whether it ranks well.
        return not any(metric.key == "roc_auc" and metric.estimate.low > RANKS_WELL for metric in self.metrics())

    def calibration(self, output: int) -> Calibration:
        predicted, truth, weights = self.predicted[:, output], self.truth[:, output], self.weights
        count = min(CALIBRATION_BINS, max(len(truth) // (2 * MIN_LEVEL_ROWS), 1))
        bins = np.searchsorted(np.unique(quantiles(predicted, weights, np.arange(1, count) / count)), predicted)
        parts = [rows for index in np.unique(bins) if (rows := bins == index).sum() >= MIN_LEVEL_ROWS]
        observe = estimate if self.task == "regression" else _proportion
        return Calibration(
            self.outputs[output],
            [float(np.average(predicted[rows], weights=weights[rows])) for rows in parts],
            [observe(truth[rows], weights[rows]) for rows in parts],
        )


def _regression(predicted: Floats, truth: Floats, weights: Floats) -> list[Metric]:
    errors = predicted - truth
    squared = bounded(estimate(errors**2, weights), 0, np.inf)
    metrics = [
        Metric("rmse", "RMSE", Estimate(squared.value**0.5, squared.low**0.5, squared.high**0.5)),
        Metric("mae", "MAE", bounded(estimate(np.abs(errors), weights), 0, np.inf)),
        Metric("mean_error", "Mean error", estimate(errors, weights)),
    ]
    if np.ptp(truth) > 0:
        spread = (truth - np.average(truth, weights=weights)) ** 2
        variance = np.average(spread, weights=weights)
        left = squared.value / variance
        explained = estimate(1 - left - (errors**2 - left * spread) / variance, weights)
        metrics.insert(0, Metric("r2", "R²", bounded(explained, -np.inf, 1)))
    return metrics


def _pinball(share: Any, predicted: Floats, truth: Floats) -> Floats:
    losses: Floats = (truth - predicted) * (share - (truth < predicted))
    return losses


def _quantile(share: float, predicted: Floats, truth: Floats, weights: Floats) -> list[Metric]:
    return [
        Metric(
            "pinball_loss", "Pinball loss", bounded(estimate(_pinball(share, predicted, truth), weights), 0, np.inf)
        ),
        Metric("coverage", "Share at or below", _proportion((truth <= predicted) * 1.0, weights)),
    ]


def _ranking(predicted: Floats, truth: Floats, weights: Floats) -> list[Metric]:
    per_row = _auc_by_row(predicted, truth, weights)
    return [] if per_row is None else [Metric("roc_auc", "ROC AUC", bounded(estimate(per_row, weights), 0, 1))]


def _binary(predicted: Floats, truth: Floats, weights: Floats) -> list[Metric]:
    called, real = predicted > 0.5, truth > 0.5
    metrics = [
        *_ranking(predicted, truth, weights),
        _log_loss(np.where(real, predicted, 1 - predicted), weights),
        Metric("brier_score", "Brier score", bounded(estimate((predicted - truth) ** 2, weights), 0, 1)),
        Metric("accuracy", "Accuracy", _proportion((called == real) * 1.0, weights)),
    ]
    rates: dict[MetricKey, tuple[Bools, Bools]] = {"precision": (called, real), "recall": (real, called)}
    for key, (among, hit) in rates.items():
        if among.any():
            metrics.append(Metric(key, key.capitalize(), _proportion(hit[among] * 1.0, weights[among])))
    return metrics


def _multiclass(predicted: Floats, truth: Floats, weights: Floats) -> list[Metric]:
    by_class = [_auc_by_row(p, t, weights) for p, t in zip(predicted.T, truth.T, strict=True)]
    defined = [per_row for per_row in by_class if per_row is not None]
    metrics = [
        _log_loss((predicted * truth).sum(axis=1), weights),
        Metric(
            "accuracy",
            "Accuracy",
            _proportion((predicted.argmax(axis=1) == truth.argmax(axis=1)) * 1.0, weights),
        ),
    ]
    if defined:
        auc = bounded(estimate(np.mean(defined, axis=0), weights), 0, 1)
        metrics.insert(0, Metric("roc_auc", "ROC AUC", auc))
    return metrics


def _log_loss(of_true_class: Floats, weights: Floats) -> Metric:
    losses = -np.log(of_true_class.clip(np.finfo(float).eps, 1))
    return Metric("log_loss", "Log loss", bounded(estimate(losses, weights), 0, np.inf))


def _auc_by_row(score: Floats, truth: Floats, weights: Floats) -> Floats | None:
    """AUC plus each row's influence on it (DeLong), so that the mean is AUC and its spread gives the interval."""
    real = truth > 0.5
    if real.all() or not real.any():
        return None
    rank = np.unique(score, return_inverse=True)[1]
    positives, negatives = (np.bincount(rank, weights * side) / (weights @ side) for side in (real, ~real))
    beaten = np.where(
        real, (np.cumsum(negatives) - negatives / 2)[rank], (1 - np.cumsum(positives) + positives / 2)[rank]
    )
    auc, rate = np.average(beaten[real], weights=weights[real]), np.average(real, weights=weights)
    per_row: Floats = auc + (beaten - auc) / np.where(real, rate, 1 - rate)
    return per_row


def _proportion(hits: Floats, weights: Floats) -> Estimate:
    """Wilson's interval, which stays honest when every row is a hit or none is."""
    rate = float(np.average(hits, weights=weights))
    prior = float(Z95**2 * (weights @ weights) / weights.sum() ** 2)
    half = (prior * rate * (1 - rate) + prior**2 / 4) ** 0.5
    middle = rate + prior / 2
    return Estimate(rate, min(rate, (middle - half) / (1 + prior)), max(rate, (middle + half) / (1 + prior)))
