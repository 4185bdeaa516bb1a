"""A model and a table, from files or from memory, matched to each other."""

import hashlib
import os
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import pandas as pd

from pdreport.errors import InputError
from pdreport.inputs.predictor import Predictor
from pdreport.inputs.problem import ModelDescription, Origin, Problem
from pdreport.options import Options, split_names


def _origin(source: Any) -> Origin:
    if not isinstance(source, str | os.PathLike):
        return Origin(None, None)
    if not Path(source).is_file():
        raise InputError(f"There is no file {source}.")
    return Origin(Path(source).name, hashlib.sha256(Path(source).read_bytes()).hexdigest())


def prepare(model: Any, data: Any, y: Any, options: Options) -> Problem:
    """Load both inputs and give the table the names, order and types that the model was trained on."""
    model_origin, data_origin = _origin(model), _origin(data)
    model = joblib.load(model) if model_origin.file else model
    table = pd.read_csv(data, float_precision="round_trip") if data_origin.file else pd.DataFrame(data)
    own = getattr(model, "feature_names_in_", None)
    if isinstance(data, np.ndarray):
        table.columns = [f"x{i}" for i in range(table.shape[1])] if own is None else list(own)
    table = table.rename(columns=str).reset_index(drop=True)
    target = y if isinstance(y, str) else next(iter(options.target), None)
    aside = {target, options.id, options.weights, *split_names(options.drop, table.columns)}
    columns = [name for name in table.columns if name not in aside] if own is None else list(own)
    if absent := [name for name in columns if name not in table]:
        raise InputError(f"The table lacks the model's inputs {absent}.")
    names = None if own is None and hasattr(model, "n_features_in_") else tuple(columns)
    values = table[target] if target else None if y is None else pd.Series(np.ravel(y))
    if hasattr(model, "predict_proba"):
        binary = len(model.classes_) == 2
        keep = (1,) if binary else tuple(range(len(model.classes_)))
        labels = [model.classes_[i] for i in keep]
        task, link = ("binary", "logit") if binary else ("multiclass", "softmax")
        predictor = Predictor(model, "predict_proba", task, link, tuple(map(str, labels)), keep, names)
        truth = None if values is None else np.column_stack([values == c for c in labels]).astype(float)
    else:
        method = "predict" if hasattr(model, "predict") else "__call__"
        predictor = Predictor(model, method, "regression", "identity", (target or "prediction",), (0,), names)
        truth = None if values is None else values.to_numpy(float)[:, None]
    return Problem(
        predictor=predictor,
        X=table[columns],
        categorical=frozenset(c for c in columns if table[c].dtype.kind == "O"),
        unread=frozenset(),
        reported=tuple(range(len(predictor.outputs))),
        target=target,
        truth=truth,
        weights=table[options.weights].to_numpy(float) if options.weights else None,
        ids=table[options.id] if options.id else None,
        id_input=options.id if options.id in columns else None,
        group_by={name: table[name] for name in split_names(options.group_by, table.columns)},
        ignored=tuple(name for name in table.columns if name not in columns),
        notes=(),
        model=ModelDescription(type(model).__name__, (), None, {}, {}),
        model_origin=model_origin,
        data_origin=data_origin,
    )
