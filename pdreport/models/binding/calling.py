"""Finding the way in which a model can be called on the table, and saying why if there is none."""

import inspect
import logging
import sys
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from pdreport.errors import InputError, counted, quoted
from pdreport.links import IDENTITY
from pdreport.models.binding.dry_run import run_trial, suspects_in
from pdreport.models.binding.inputs import Inputs
from pdreport.models.binding.probes import Refused, Trial, frame_of
from pdreport.models.chain.assembly import AsPolars, Assembly, feeding
from pdreport.models.chain.joining import Chain
from pdreport.models.chain.preparation import Preparation
from pdreport.models.libraries import library_of
from pdreport.models.libraries.base import Answer, is_a, uncallable
from pdreport.models.libraries.wrappers import layers, unwrap
from pdreport.models.loading.bundles import Saved
from pdreport.models.predictor import Predictor
from pdreport.options import Options

_log = logging.getLogger(__name__)


def try_model(saved: Saved, chain: Chain, inputs: Inputs, options: Options) -> tuple[Trial, Answer]:
    failures = []
    for answer in _answers(saved, options):
        for steps in _ways((*chain.steps, *feeding(saved.model))):
            callers = [_caller(saved.model, answer, steps, chain, inputs, names) for names in _namings(chain, inputs)]
            try:
                trial = run_trial(callers, inputs.columns)
            except Refused as failure:
                _log.info("Through %s, the model %s.", answer.method, failure)
                failures.append((failure, callers[0]))
                continue
            if options.probabilities and not -1e-6 <= trial.values.min() <= trial.values.max() <= 1 + 1e-6:
                raise InputError(
                    f"--probabilities is given, but the model returns numbers from {trial.values.min():.3g} to "
                    f"{trial.values.max():.3g}; expected 0 to 1. Apply its sigmoid or softmax, or leave the option out."
                )
            return trial, answer
    refusal, caller = failures[0]
    advice = _advice(refusal, saved, chain, inputs, caller)
    raise uncallable(f"On a trial with the table's rows, the model {refusal}.{advice}") from refusal


def _answers(saved: Saved, options: Options) -> Iterator[Answer]:
    """The most informative first. A method may exist only to say that it is not supported."""
    answer = saved.answer
    declared = options.probabilities or getattr(saved.model, "__name__", None) == "predict_proba"
    if declared and (answer.kind in ("value", "score") or inspect.isroutine(saved.model)):
        answer = replace(answer, kind="probability", link=IDENTITY)
    yield answer
    if answer.method == "predict_proba":
        if hasattr(saved.model, "decision_function"):
            yield Answer("decision_function", "score", answer.classes)
        if hasattr(saved.model, "predict"):
            yield Answer("predict", "value" if answer.classes is None else "label", answer.classes)


def _ways(steps: tuple[Any, ...]) -> Iterator[tuple[Any, ...]]:
    yield steps
    # Code that needs it has imported it by now.
    if "polars" in sys.modules:
        yield (*steps, AsPolars())


def _namings(chain: Chain, inputs: Inputs) -> list[tuple[Any, ...] | None]:
    """The column labels to try, the likeliest first. None is a bare array."""
    labels = tuple(one.label for one in inputs.slots if one.column is not None)
    if chain.signature.names is not None:
        return [labels]
    numbers = tuple(range(len(labels)))
    return [None, numbers, labels] if chain.signature.count or not inputs.has_header else [labels, None, numbers]


def _caller(
    model: Any, answer: Answer, steps: tuple[Any, ...], chain: Chain, inputs: Inputs, names: tuple[Any, ...] | None
) -> Predictor:
    """A predictor whose outputs are not yet named."""
    constants = [(at, one.label, np.nan) for at, one in enumerate(inputs.slots) if one.column is None]
    if chain.signature.intercept is not None:
        constants.append((chain.signature.intercept, "const", 1.0))
    labels = tuple(answer.classes) if answer.kind == "label" else None
    return Predictor(
        model, answer.method, "score", IDENTITY, (), (), names, constants=tuple(constants), labels=labels, steps=steps
    )


def _advice(failure: Refused, saved: Saved, chain: Chain, inputs: Inputs, caller: Predictor) -> str:
    if saved.loaded.advice:
        return saved.loaded.advice
    if is_a(failure.__cause__, "NotFittedError"):
        return " It must be fitted before it is saved."
    if doubts := [column.doubt for column in inputs.columns.values() if column.doubt]:
        return " " + " ".join(doubts)
    found = _failing_step(caller, inputs) + suspects_in(inputs.columns)
    if chain.signature.names is None and chain.signature.count is None:
        return (
            f"{found} The model does not name its inputs, so it was given {quoted(inputs.columns, 30)}. "
            f"Name each column that is not an input with --target, --id or --drop.{inputs.roles.about_twins}"
        )
    return f"{found} If a step ran before the model in training, give it with --before or --prepare.{saved.beside}"


def _failing_step(caller: Predictor, inputs: Inputs) -> str:
    """A sentence with a leading space on the first step that raises or loses rows, if one does."""
    steps = [*caller.steps, *(step for layer in map(unwrap, layers(caller.model)) if layer for step in layer.steps)]
    table = caller.to_model(frame_of(inputs.columns, np.arange(min(inputs.rows, 2000))))
    for step in steps:
        function = getattr(step, "func", None)
        name = (
            "--prepare"
            if isinstance(step, Preparation)
            else "A step from --before"
            if isinstance(step, Assembly)
            else (f"Its step {library_of(step).display_name(function or step)}")
        )
        rows = table.shape[0]
        try:
            table = step.transform(table)
            left = np.shape(table)[0]
        except Exception as error:
            return f" {name} is where it fails, with {type(error).__name__}."
        if left != rows:
            return (
                f" {name} turns {counted(rows, 'row')} into {left:,}, and curves need an answer for each. Take that "
                "step out of the model, and drop the rows from the table or in --prepare."
            )
    return ""
