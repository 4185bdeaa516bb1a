"""The ways in which a table can be handed to a model, and what to tell the user when none works."""

from typing import Any

import numpy as np

from pdreport.errors import InputError
from pdreport.inputs.gathering import Gathered
from pdreport.inputs.libraries.base import is_a
from pdreport.inputs.loading import Loaded
from pdreport.inputs.messages import listing
from pdreport.inputs.predictor import Predictor
from pdreport.inputs.schema import Answer, Signature
from pdreport.inputs.trial import Refused, Trial, run_trial, suspects_in


def try_model(loaded: Loaded, signature: Signature, answer: Answer, gathered: Gathered) -> Trial:
    callers = [_caller(loaded.model, answer, signature, gathered, names) for names in _namings(signature, gathered)]
    try:
        return run_trial(callers, gathered.columns)
    except Refused as failure:
        advice = _advice(failure, loaded, signature, gathered)
        raise InputError(f"On a trial with the table's rows, the model {failure}.{advice}") from failure


def _namings(signature: Signature, gathered: Gathered) -> list[tuple[Any, ...] | None]:
    """The column labels to try, the likeliest first. None is a bare array."""
    labels = tuple(one.label for one in gathered.inputs if one.column is not None)
    if signature.names is not None:
        return [labels]
    numbers = tuple(range(len(labels)))
    return [None, numbers, labels] if signature.count or not gathered.has_header else [labels, None, numbers]


def _caller(
    model: Any, answer: Answer, signature: Signature, gathered: Gathered, names: tuple[Any, ...] | None
) -> Predictor:
    """A predictor whose outputs are not yet named."""
    constants = [(at, one.label, np.nan) for at, one in enumerate(gathered.inputs) if one.column is None]
    if signature.intercept is not None:
        constants.append((signature.intercept, "const", 1.0))
    labels = tuple(answer.classes) if answer.kind == "label" else None
    return Predictor(
        model, answer.method, "score", "identity", (), (), names, constants=tuple(constants), labels=labels
    )


def _advice(failure: Refused, loaded: Loaded, signature: Signature, gathered: Gathered) -> str:
    if loaded.advice:
        return loaded.advice
    if is_a(failure.__cause__, "NotFittedError"):
        return " It must be fitted before it is saved."
    if doubts := [column.doubt for column in gathered.columns.values() if column.doubt]:
        return " " + " ".join(doubts)
    found = suspects_in(gathered.columns)
    if signature.names is None and signature.count is None:
        return (
            f"{found} The model does not name its inputs, so it was given {listing(gathered.columns, 30)}. "
            "Name each column that is not an input with --target, --id or --drop."
        )
    return (
        f"{found} It must be fitted, and the table must be as it was in training. "
        "If the columns' types matter, give the table as Parquet."
    )
