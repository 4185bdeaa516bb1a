"""Linear models and multilayer perceptrons, whose first layer is a sum of one term a column."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pdreport.arrays import Floats
from pdreport.engine.links import Link, exponential, identity, logistic, probabilities, softmax
from pdreport.engine.scorer import Reader, Scorer
from pdreport.engine.tables import Work, dense

_CACHED_CELLS = 40_000
"""Hidden units are computed in tiles of about this many numbers, which stay in the cache."""

_ACTIVATIONS: dict[str, Callable[[Floats], Floats]] = {
    "identity": identity,
    "logistic": logistic,
    "exp": exponential,
    "softmax": softmax,
    "tanh": lambda units: np.tanh(units, out=units),
    "relu": lambda units: np.maximum(units, 0.0, out=units),
}


@dataclass(frozen=True)
class Network(Scorer):
    weights: Sequence[Floats]
    """For each layer, (inputs, units)."""
    biases: Sequence[Floats]
    link: Link
    activation: str = "identity"
    name: str = "exact linear algebra"

    def task_size(self, points: int) -> tuple[int, int]:
        products = sum(layer.size for layer in self.weights[1:])
        return int(np.clip(4_000_000 // (products + 1), 8, 512)), 16

    def __call__(self, work: Work) -> Floats:
        first = self.weights[0]
        whole = work.rows @ first + self.biases[0]
        parts = []
        for patch in work.patches:
            rest = whole - work.rows[:, patch.columns] @ first[patch.columns]
            swept = dense(patch.values(work.grid)) @ first[patch.columns]
            parts.append(self._finish(rest, swept))
        return self.link(np.concatenate(parts, axis=1))

    def _finish(self, rest: Floats, swept: Floats) -> Floats:
        """(outputs, points, rows) from the first layer's two terms: (rows, units) and (points, units)."""
        if len(self.weights) == 1:
            total: Floats = swept.T[:, :, None] + np.ascontiguousarray(rest.T)[:, None, :]
            return total
        activate = _ACTIVATIONS[self.activation]
        result = np.empty((len(rest), len(swept), len(self.biases[-1])))
        step = max(1, _CACHED_CELLS // swept.size)
        for start in range(0, len(rest), step):
            units = (rest[start : start + step, None, :] + swept).reshape(-1, swept.shape[1])
            for weights, bias in zip(self.weights[1:], self.biases[1:], strict=True):
                units = activate(units) @ weights
                units += bias
            result[start : start + step] = units.reshape(-1, *result.shape[1:])
        return result.T


def linear(model: Any, link: Link) -> Network:
    """From an estimator's `coef_` and `intercept_`."""
    weights = np.atleast_2d(dense(model.coef_)).T
    return Network([weights], [np.zeros(weights.shape[1]) + model.intercept_], link)


def _perceptron(model: Any, method: str) -> Scorer | None:
    if method != ("predict_proba" if hasattr(model, "classes_") else "predict"):
        return None
    weights, biases = ([dense(layer) for layer in layers] for layers in (model.coefs_, model.intercepts_))
    return Network(weights, biases, _ACTIVATIONS[model.out_activation_], model.activation)


def _linear_reader(**links: Link) -> Reader:
    return lambda model, method: linear(model, links[method]) if method in links else None


_PLAIN = """
    LinearRegression Ridge RidgeCV Lasso LassoCV ElasticNet ElasticNetCV Lars LassoLars BayesianRidge
    ARDRegression HuberRegressor QuantileRegressor TheilSenRegressor SGDRegressor LinearSVR
"""
_MARGINS = "LinearSVC RidgeClassifier RidgeClassifierCV SGDClassifier Perceptron"
_LOGISTIC = "LogisticRegression LogisticRegressionCV LinearDiscriminantAnalysis"

READERS: dict[str, Reader] = {
    f"sklearn.{name}": reader
    for names, reader in [
        ("MLPRegressor MLPClassifier", _perceptron),
        (_PLAIN, _linear_reader(predict=identity)),
        ("PoissonRegressor GammaRegressor", _linear_reader(predict=exponential)),
        (_MARGINS, _linear_reader(decision_function=identity)),
        (_LOGISTIC, _linear_reader(decision_function=identity, predict_proba=probabilities)),
    ]
    for name in names.split()
}
