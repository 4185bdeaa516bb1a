"""Reads scikit-learn's linear models, perceptrons, kernel machines and nearest neighbours."""

from collections.abc import Callable
from functools import partial
from itertools import combinations, pairwise
from typing import Any

import numpy as np

from pdreport.arrays import Floats
from pdreport.links import Transform, exponential, identity, logistic, per_output, probabilities, softmax
from pdreport.models.libraries.base import require, require_usual
from pdreport.models.libraries.forms import Form, KernelMachine, Neighbours, Network
from pdreport.models.libraries.sklearn.losses import finish_of
from pdreport.tables.frames import Matrix, dense

_MOST_STORED_CELLS = 20_000_000
"""A model that stores more numbers than this is not copied."""

_LEAST_SHARE = 1e-7

_ACTIVATIONS: dict[str, Transform] = {
    "identity": identity,
    "logistic": logistic,
    "exp": exponential,
    "softmax": softmax,
    "tanh": lambda units: np.tanh(units, out=units),
    "relu": lambda units: np.maximum(units, 0.0, out=units),
}


def _linear(model: Any, finish: Transform) -> Network:
    weights = np.atleast_2d(dense(model.coef_)).T
    return Network([weights], [np.zeros(weights.shape[1]) + model.intercept_], finish)


def _regression(model: Any, method: str) -> Form:
    return _linear(model, finish_of(model, method))


def _margin(model: Any, method: str) -> Form:
    require(method == "decision_function", f"its {method} is not known")
    return _linear(model, identity)


def _logistic(model: Any, method: str) -> Form:
    return _linear(model, probabilities) if method == "predict_proba" else _margin(model, method)


def _perceptron(model: Any, method: str) -> Form:
    require_usual(model, method)
    weights, biases = ([dense(layer) for layer in layers] for layers in (model.coefs_, model.intercepts_))
    return Network(weights, biases, _ACTIVATIONS[model.out_activation_], _ACTIVATIONS[model.activation])


def _require_radial(model: Any, stored: Matrix) -> None:
    require(model.kernel == "rbf", "its kernel is not radial")
    require(np.prod(stored.shape) <= _MOST_STORED_CELLS, "it stores too many rows to copy")


def _machine(model: Any, method: str) -> Form:
    finish, vectors = _machine_finish(model, method), model.support_vectors_
    if model.kernel == "linear":
        return _linear(model, finish)
    _require_radial(model, vectors)
    weights, classes = dense(model.dual_coef_), len(getattr(model, "classes_", ()))
    if classes <= 2:
        return KernelMachine([(vectors, weights, [0])], model._gamma, model.intercept_, finish)
    # There is one output for each pair of classes, and a class's vectors count in its own pairs.
    pairs = list(combinations(range(classes), 2))
    blocks = [
        (vectors[start:stop], weights[:, start:stop], [index for index, pair in enumerate(pairs) if own in pair])
        for own, (start, stop) in enumerate(pairwise(np.cumsum([0, *model.n_support_])))
    ]
    return KernelMachine(blocks, model._gamma, model.intercept_, finish)


def _machine_finish(model: Any, method: str) -> Transform:
    classes = len(getattr(model, "classes_", ()))
    if method == "predict_proba":
        return partial(_coupled_probabilities, classes, model._probA, model._probB)
    scores = classes or hasattr(model, "offset_")
    require(method == ("decision_function" if scores else "predict"), f"its {method} is not known")
    voted = classes > 2 and model.decision_function_shape == "ovr"
    return partial(_one_against_rest, classes) if voted else identity


def _one_against_rest(classes: int, margins: Floats) -> Floats:
    """The pairs that each class wins, plus its summed margin squeezed to under a third of a vote."""
    votes, sums = np.zeros((2, classes, *margins.shape[1:]))
    for (first, second), margin in zip(combinations(range(classes), 2), margins, strict=True):
        votes[first] += margin >= 0
        votes[second] += margin < 0
        sums[first] += margin
        sums[second] -= margin
    scores: Floats = votes + sums / (3 * (np.abs(sums) + 1))
    return scores


def _coupled_probabilities(classes: int, slopes: Floats, offsets: Floats, margins: Floats) -> Floats:
    """Platt's sigmoid for each pair, then the pairwise coupling of Wu, Lin and Weng (2004)."""
    if classes == 2:
        margins = -margins  # scikit-learn turns a binary margin towards the second class.
    wins = logistic(margins * per_output(slopes) + per_output(offsets), slope=-1.0)
    wins = wins.clip(_LEAST_SHARE, 1 - _LEAST_SHARE).reshape(len(margins), -1)
    form = np.zeros((classes, classes, wins.shape[1]))
    for (first, second), win in zip(combinations(range(classes), 2), wins, strict=True):
        form[first, first] += (1 - win) ** 2
        form[second, second] += win**2
        form[first, second] = form[second, first] = -win * (1 - win)
    shares = _minimise(form).reshape(classes, *margins.shape[1:])
    return shares[1:] if classes == 2 else shares


def _minimise(form: Floats) -> Floats:
    """For each (classes, classes) matrix Q, the shares p that sum to 1 and make p'Qp least.

    libsvm stops well short of the minimum, so matching it means taking its steps and its stopping rule.
    """
    classes, _, cases = form.shape
    result = np.empty((classes, cases))
    shares, unsettled = np.full((classes, cases), 1 / classes), np.arange(cases)
    for _ in range(max(100, classes)):
        gradient = np.einsum("ijc,jc->ic", form, shares)
        loss = np.einsum("ic,ic->c", shares, gradient)
        moving = np.abs(gradient - loss).max(axis=0) >= 0.005 / classes
        if not moving.all():
            result[:, unsettled] = shares
            unsettled, loss = unsettled[moving], loss[moving]
            form, shares, gradient = (part.compress(moving, axis=-1) for part in (form, shares, gradient))
        if not len(unsettled):
            break
        for own in range(classes):
            step = (loss - gradient[own]) / form[own, own]
            shrink = 1 / (1 + step)
            loss = (loss + step * (step * form[own, own] + 2 * gradient[own])) * shrink**2
            gradient = (gradient + step * form[own]) * shrink
            shares[own] += step
            shares *= shrink
    result[:, unsettled] = shares
    return result


def _kernel_ridge(model: Any, method: str) -> Form:
    vectors = model.X_fit_
    require_usual(model, method)
    _require_radial(model, vectors)
    weights = dense(model.dual_coef_).reshape(vectors.shape[0], -1).T
    gamma = 1 / vectors.shape[1] if model.gamma is None else model.gamma
    return KernelMachine([(vectors, weights, range(len(weights)))], gamma, np.zeros(len(weights)), identity)


def _neighbours(model: Any, method: str) -> Form:
    stored, columns = model._fit_X.shape
    classes = len(getattr(model, "classes_", ()))
    require_usual(model, method)
    require(model.effective_metric_ == "euclidean" and not model.metric_params, "its distance is not Euclidean")
    require(model.weights in ("uniform", "distance"), "its weights are a function")
    require(model._fit_method == "brute" or stored <= 100 * 2**columns, "its own search tree is quicker")
    require(model.n_neighbors < stored <= _MOST_STORED_CELLS / max(columns, classes), "it stores too few or many rows")
    targets: Floats
    if classes:
        require(model._y.ndim == 1 and classes > 1, "it has several targets, or one class")
        targets = np.eye(classes)[model._y, int(classes == 2) :]
    else:
        targets = dense(model._y).reshape(stored, -1)
    return Neighbours(model._fit_X, targets, model.n_neighbors, model.weights == "distance", getattr(model, method))


_REGRESSIONS = """
    LinearRegression Ridge RidgeCV Lasso LassoCV ElasticNet ElasticNetCV Lars LassoLars BayesianRidge ARDRegression
    HuberRegressor QuantileRegressor TheilSenRegressor SGDRegressor LinearSVR
    PoissonRegressor GammaRegressor TweedieRegressor
"""

ALGEBRA_READERS: dict[str, Callable[[Any, str], Form]] = {
    name: reader
    for names, reader in [
        (_REGRESSIONS, _regression),
        ("LinearSVC RidgeClassifier RidgeClassifierCV SGDClassifier Perceptron", _margin),
        ("LogisticRegression LogisticRegressionCV LinearDiscriminantAnalysis", _logistic),
        ("MLPRegressor MLPClassifier", _perceptron),
        ("SVC NuSVC SVR NuSVR OneClassSVM", _machine),
        ("KernelRidge", _kernel_ridge),
        ("KNeighborsRegressor KNeighborsClassifier", _neighbours),
    ]
    for name in names.split()
}
