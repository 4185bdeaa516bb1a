"""How well predictions match the labels. Intervals come from each row's influence, so they need no resampling."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pdreport.arrays import Bools, Floats, Ints, quantiles
from pdreport.findings.auc import roc_auc
from pdreport.findings.calibration import calibration_slope
from pdreport.findings.ranking import ranking_metrics
from pdreport.findings.remainders import fit_to_publish
from pdreport.findings.statistics import bounded, estimate, proportion
from pdreport.findings.thresholds import BANDS, ENOUGH_ROWS, HALF, LEAST_ROWS
from pdreport.options import MIN_LEVEL_ROWS
from pdreport.report.measures import Calibration
from pdreport.report.values import CHANCES, Estimate, Metric, MetricKey

_MEANS = (
    "r2",
    "rmse",
    "mae",
    "mean_error",
    "log_loss",
    "brier_score",
    "pinball_loss",
    "deviance",
    "deviance_explained",
)


@dataclass(frozen=True)
class Scored:
    """Labelled rows. `predicted` and `truth` are (rows, outputs), and `weights` is (rows,)."""

    task: str
    """The model's, or "ranking", or "quantiles"."""
    outputs: tuple[str, ...]
    predicted: Floats
    truth: Floats
    weights: Floats
    copies: Ints
    """(rows,): how many rows of the table each stands for. Its weight is that of them all."""
    quantiles: tuple[float, ...] = ()
    queries: Ints | None = None
    selected: Bools | None = None
    """(rows, outputs), for a classifier."""
    exposure: Floats | None = None
    """(rows,): what each prediction has been multiplied by."""
    power: float | None = None
    only_labels: bool = False
    """The model gives labels, and no chances."""

    @property
    def predicts_mean(self) -> bool:
        return self.task not in ("score", "ranking", "quantiles")

    @property
    def sizes(self) -> Floats:
        return np.ones(len(self.weights)) if self.exposure is None else self.exposure

    def where(self, rows: Bools | Ints) -> "Scored":
        parts: dict[str, Any] = {name: part[rows] for name, part in vars(self).items() if isinstance(part, np.ndarray)}
        return replace(self, **parts)

    def metrics(self) -> list[Metric]:
        """The usual metrics for the task. Those that these rows cannot define are left out."""
        if len(self.weights) < MIN_LEVEL_ROWS:
            return []
        if self.task == "ranking":
            return ranking_metrics(self.predicted[:, 0], self.truth[:, 0], self.weights, self.queries)
        if self.task == "multiclass":
            found = self._multiclass()
        else:
            names = self.outputs if len(self.outputs) > 1 else [None]
            found = [replace(metric, output=name) for at, name in enumerate(names) for metric in self._of_output(at)]
        # A mean of errors is far from normal while few rows, or few of one class, make up most of it.
        classes = [np.count_nonzero(side) for truth in self.truth.T for side in (truth, 1 - truth)]
        few = len(self.weights) < ENOUGH_ROWS or (self.task in CHANCES and min(classes) < 2 * LEAST_ROWS)
        return [
            replace(metric, sure=not (few and metric.key in _MEANS))
            for metric in found
            if not (self.only_labels and metric.key in ("log_loss", "brier_score"))
        ]

    def _of_output(self, at: int) -> list[Metric]:
        predicted, truth, weights = self.predicted[:, at], self.truth[:, at], self.weights
        if self.quantiles:
            return _quantile(self.quantiles[at], predicted, truth, weights)
        if self.task == "regression":
            rates = predicted / self.sizes, truth / self.sizes, weights * self.sizes
            return [*(_deviance(self.power, *rates) if self.power else []), *_regression(predicted, truth, weights)]
        metrics = _auc(predicted[:, None], truth[:, None], weights)
        if self.task != "score":
            metrics += [
                _log_loss(np.where(truth > 0.5, predicted, 1 - predicted), weights),
                Metric("brier_score", "Brier score", bounded(estimate((predicted - truth) ** 2, weights), 0, 1)),
            ]
        return metrics + ([] if self.selected is None else decision_metrics(self.selected[:, at], truth > 0.5, weights))

    def _multiclass(self) -> list[Metric]:
        right = (self.truth * (0 if self.selected is None else self.selected)).sum(axis=1)
        return [
            *_auc(self.predicted, self.truth, self.weights),
            _log_loss((self.predicted * self.truth).sum(axis=1), self.weights),
            *[Metric("accuracy", "Accuracy", proportion(right, self.weights))] * (self.selected is not None),
        ]

    def worse_than_constant(self) -> bool:
        """Whether the mean label, given for every row, would have a clearly lower squared error."""
        if self.task in ("score", "ranking"):
            return any(one.key in ("roc_auc", "concordance") and one.estimate.high < HALF for one in self.metrics())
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
        return not any(metric.key == "roc_auc" and metric.estimate.low > HALF for metric in self.metrics())

    def calibration(self, output: int) -> Calibration:
        predicted, truth = (each[:, output] / self.sizes for each in (self.predicted, self.truth))
        weights = self.weights * self.sizes
        count = min(BANDS, max(len(truth) // (2 * MIN_LEVEL_ROWS), 1))
        bins = np.searchsorted(np.unique(quantiles(predicted, weights, np.arange(1, count) / count)), predicted)
        parts = [bins == index for index in np.flatnonzero(fit_to_publish(bins, count))]
        observe = estimate if self.task == "regression" else proportion
        return Calibration(
            self.outputs[output],
            [float(np.average(predicted[rows], weights=weights[rows])) for rows in parts],
            [observe(truth[rows], weights[rows]) for rows in parts],
            calibration_slope(predicted, truth, weights) if self._gives_chances else None,
        )

    @property
    def _gives_chances(self) -> bool:
        return self.task in CHANCES and not self.only_labels

    def log_loss_excess(self) -> Estimate | None:
        """The log loss, less that of giving every row each class's share of all."""
        if not self._gives_chances:
            return None
        sides = [(self.truth, self.predicted, np.average(self.truth, axis=0, weights=self.weights))]
        sides += [] if self.task == "multiclass" else [(1 - self.truth, 1 - self.predicted, 1 - sides[0][2])]
        excess = sum((real * (_surprise(own) - _surprise(flat))).sum(axis=1) for real, own, flat in sides)
        return estimate(np.asarray(excess), self.weights)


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
        metrics.insert(0, Metric("r2", "R²", _explained(errors**2, spread, weights)))
    return metrics


def _pinball(share: Any, predicted: Floats, truth: Floats) -> Floats:
    losses: Floats = (truth - predicted) * (share - (truth < predicted))
    return losses


def _quantile(share: float, predicted: Floats, truth: Floats, weights: Floats) -> list[Metric]:
    return [
        Metric(
            "pinball_loss", "Pinball loss", bounded(estimate(_pinball(share, predicted, truth), weights), 0, np.inf)
        ),
        Metric("coverage", "Share at or below", proportion((truth <= predicted) * 1.0, weights)),
    ]


def _auc(predicted: Floats, truth: Floats, weights: Floats) -> list[Metric]:
    found = roc_auc(predicted, truth, weights)
    return [Metric("roc_auc", "ROC AUC", found)] if found else []


def decision_metrics(selected: Bools, real: Bools, weights: Floats) -> list[Metric]:
    everyone = np.ones(len(real), dtype=bool)
    rates: dict[MetricKey, tuple[Bools, Bools]] = {
        "accuracy": (everyone, selected == real),
        "selection_rate": (everyone, selected),
        "precision": (selected, real),
        "recall": (real, selected),
        "false_positive_rate": (~real, selected),
    }
    return [
        Metric(key, key.replace("_", " ").capitalize(), proportion(hit[among], weights[among]))
        for key, (among, hit) in rates.items()
        if among.any()
    ]


def _deviance(power: float, predicted: Floats, truth: Floats, weights: Floats) -> list[Metric]:
    """Nothing where a label or a prediction lies outside what the distribution allows."""
    with np.errstate(all="ignore"):
        own, flat = (_unit_deviance(power, each, truth) for each in (predicted, np.average(truth, weights=weights)))
    if not (np.isfinite(own).all() and np.isfinite(flat).all() and flat.any()):
        return []
    name = {1.0: "Poisson deviance", 2.0: "Gamma deviance"}.get(power, f"Tweedie deviance (power {power:.3g})")
    return [
        Metric("deviance_explained", "Deviance explained", _explained(own, flat, weights)),
        Metric("deviance", name, bounded(estimate(own, weights), 0, np.inf)),
    ]


def _unit_deviance(power: float, mean: Any, truth: Floats) -> Floats:
    if power == 1:
        halves = truth * np.log(np.where(truth == 0, 1, truth / mean)) - truth + mean
    elif power == 2:
        halves = np.log(mean / truth) + truth / mean - 1
    else:
        one, two = 1 - power, 2 - power
        halves = truth**two / (one * two) - truth * mean**one / one + mean**two / two
    deviance: Floats = 2 * halves
    return deviance


def _explained(losses: Floats, flat: Floats, weights: Floats) -> Estimate:
    """The share of a constant's losses that the model avoids."""
    whole = np.average(flat, weights=weights)
    left = np.average(losses, weights=weights) / whole
    return bounded(estimate(1 - left - (losses - left * flat) / whole, weights), -np.inf, 1)


def _log_loss(of_true_class: Floats, weights: Floats) -> Metric:
    return Metric("log_loss", "Log loss", bounded(estimate(_surprise(of_true_class), weights), 0, np.inf))


def _surprise(chances: Floats) -> Floats:
    surprise: Floats = -np.log(chances.clip(np.finfo(float).eps, 1))
    return surprise
