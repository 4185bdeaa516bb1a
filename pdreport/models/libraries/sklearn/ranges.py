"""What scikit-learn's scalers and some of its estimators keep of their training table."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from pdreport.models.libraries.base import stock_class
from pdreport.models.libraries.forms import Seen
from pdreport.tables.frames import Matrix, is_sparse

_MOST_ROWS = 2000


def seen_by(step: Any) -> Sequence[Seen]:
    reader = _READERS.get(stock_class(step, "sklearn") or "")
    return reader(step) if reader else ()


def _stored(rows: Matrix) -> Sequence[Seen]:
    if is_sparse(rows) or not len(rows):
        return ()
    rows = np.asarray(rows, dtype=float)
    return Seen.of_values([*rows[:: len(rows) // _MOST_ROWS + 1], np.nanmin(rows, axis=0), np.nanmax(rows, axis=0)])


def _standard(scaler: Any) -> Sequence[Seen]:
    return () if scaler.var_ is None else Seen.of_moments(scaler.mean_, np.sqrt(scaler.var_))


def _robust(scaler: Any) -> Sequence[Seen]:
    return () if scaler.center_ is None or scaler.scale_ is None else Seen.of_moments(scaler.center_, scaler.scale_)


def _neighbours(model: Any) -> Sequence[Seen]:
    """The stored rows are private, so they count only if the model finds the first of them at no distance."""
    rows = getattr(model, "_fit_X", None)
    if rows is None or model.metric == "precomputed":
        return ()
    return _stored(rows) if model.kneighbors(rows[:1], 1)[0].item() <= 1e-5 * (1 + abs(rows[:1]).max()) else ()


def _bayes(model: Any) -> Sequence[Seen]:
    mean = model.class_prior_ @ model.theta_
    return Seen.of_moments(mean, np.sqrt(model.class_prior_ @ (model.var_ + (model.theta_ - mean) ** 2)))


def _typical(values: Any) -> Sequence[Seen]:
    return [Seen("typical", np.array([value], dtype=float)) for value in values] if values.dtype.kind in "iuf" else ()


_READERS: dict[str, Callable[[Any], Sequence[Seen]]] = {
    "StandardScaler": _standard,
    "RobustScaler": _robust,
    "MinMaxScaler": lambda scaler: Seen.of_values([scaler.data_min_, scaler.data_max_]),
    "QuantileTransformer": lambda step: Seen.of_values(step.quantiles_),
    "SimpleImputer": lambda step: _typical(step.statistics_) if step.strategy != "constant" else (),
    "GaussianNB": _bayes,
    "KernelRidge": lambda model: _stored(model.X_fit_),
    **dict.fromkeys(["SVC", "SVR", "NuSVC", "NuSVR", "OneClassSVM"], lambda model: _stored(model.support_vectors_)),
    **dict.fromkeys(["KNeighborsClassifier", "KNeighborsRegressor"], _neighbours),
    "GaussianProcessRegressor": lambda model: _stored(model.X_train_),
}
