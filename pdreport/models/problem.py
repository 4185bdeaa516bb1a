"""A model and a table, from files or from memory, matched to each other: all that later stages know of them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pdreport.arrays import Floats, Ints
from pdreport.errors import InputError, Problems, cause, counted, quoted
from pdreport.links import IDENTITY
from pdreport.models.description import ModelDescription, answer_of, describe, signature_in
from pdreport.models.inputs import Inputs, read_inputs
from pdreport.models.libraries import is_library_file, library_of
from pdreport.models.library import Answer, Signature, is_a
from pdreport.models.loading import Loaded, load_model
from pdreport.models.matching import check_features, named_in
from pdreport.models.outputs import Outputs, choose, name_outputs
from pdreport.models.predictor import Predictor
from pdreport.models.targets import Labelled, given_targets, match_classes, truth_of
from pdreport.models.threads import thread_limit
from pdreport.models.trial import (
    Refused,
    Trial,
    check_repeatable,
    frame_of,
    run_trial,
    suspects_in,
    usable_rows,
    why_refused,
)
from pdreport.options import Options
from pdreport.quiet import quietly
from pdreport.tables.files import Origin, origin_of
from pdreport.tables.opening import open_table


@dataclass(frozen=True)
class Problem:
    predictor: Predictor
    X: pd.DataFrame
    """Every row, indexed from 0. The model's inputs in its order and dtypes, under the data's own names."""
    categorical: frozenset[str]
    """Readings that the model takes as unordered levels, whatever their dtype."""
    unread: frozenset[str]
    """Readings of X that the model is known never to read, such as those a ColumnTransformer drops."""
    reported: tuple[int, ...]
    """The outputs to report on: all, unless `--class` picks some."""
    target: str | None
    """The name of what is predicted, if it is known."""
    truth: Floats | None
    """(rows, outputs): the target's value, or 1 where the row is of that class, else 0. NaN if unknown."""
    weights: Floats | None
    """(rows,): finite, none negative and not all zero."""
    ids: pd.Series | None
    """The `--id` column as it was typed. Never published."""
    id_input: str | None
    """The `--id` column's name in X, if the model takes it."""
    group_by: dict[str, pd.Series]
    ignored: tuple[str, ...]
    """The table's columns that are not in X."""
    notes: tuple[str, ...]
    """Sentences for the report's reader about the inputs. They name no rare level and no path."""
    model_origin: Origin
    data_origin: Origin
    positions: Ints | None = None
    """(rows,): each row's position in the table, if `prepare` was told to leave rows out and did."""

    def in_file(self, rows: Ints) -> Ints:
        """Rows of X as positions in the user's table, which may hold rows that the model cannot take."""
        return rows if self.positions is None else self.positions[rows]

    @cached_property
    def model(self) -> ModelDescription:
        with quietly():
            return describe(self.predictor.model)


def prepare(
    model: Any,
    data: Any,
    y: Any,
    options: Options,
    *,
    leave_out: bool = False,
    vet: Callable[[Trial], None] = check_repeatable,
) -> Problem:
    """Load both inputs, and give the table the names, order and types that the model was trained on.

    `model` is a path, a fitted object or a function. `data` is a path, a DataFrame or a 2-D array. `y` is
    None, the target's values, or its column's name. Neither input is changed.

    Rows that the model cannot take, for a blank or an unseen level, are an error. With `leave_out`, and if
    they are at most half of the table, they are left out and counted instead: see `Problem.positions`.

    A caller that replaces `vet` must itself rule out a model that is random or depends on its batch.
    """
    if y is not None and options.target and options.target != (y if isinstance(y, str) else None,):
        raise InputError("The target is given twice, as y and as target. Give one of them.")
    options = options.model_copy(update={"target": (y,)}) if isinstance(y, str) else options
    given = [] if y is None or isinstance(y, str) else given_targets(y, data)
    with quietly():
        problems = Problems()
        opened = problems.attempt(_open_model, model, options)
        wanted = [*((opened[1].names if opened else None) or ()), *named_in(options)]
        table = problems.attempt(open_table, data, wanted, options, is_library_file)
        if opened is None or table is None:
            raise problems.error()
        loaded, signature, answer = opened
        inputs = read_inputs(loaded, signature, table, given, options)
        # A few rows do not repay the model's own threads, which crawl on a busy machine.
        with thread_limit(1):
            trial = try_model(loaded, signature, answer, inputs)
            vet(trial)
        inputs, positions = _usable(replace(inputs, columns=trial.columns), trial, leave_out)
        problem = _problem(loaded, answer, inputs, trial, options)
    return replace(problem, model_origin=origin_of(model), data_origin=origin_of(data), positions=positions)


def _open_model(source: Any, options: Options) -> tuple[Loaded, Signature, Answer]:
    loaded = load_model(source, options)
    with loaded.inspecting():
        model = library_of(loaded.model).callable_form(loaded.model)
        signature, answer = signature_in(model), answer_of(model)
    check_features(signature.count or 0)
    return replace(loaded, model=model), signature, answer


def _usable(inputs: Inputs, trial: Trial, leave_out: bool) -> tuple[Inputs, Ints | None]:
    """Without the rows that the model cannot take, and the positions of the rest."""
    if not trial.refused:
        return inputs, None
    usable = usable_rows(trial.refused, len(trial.refused[0].rows))
    if not leave_out or usable.sum() < max(2, len(usable) / 2):
        raise InputError(*(why_refused(oddity, inputs.columns) for oddity in trial.refused))
    note = (
        f"The report leaves out {counted((~usable).sum(), 'row')} of {len(usable):,}, because the model "
        f"cannot predict where {'; '.join(map(str, trial.refused))}."
    )
    positions = np.flatnonzero(usable)
    inputs = replace(inputs.take(positions), notes=[*inputs.notes, note])
    if inputs.weights is not None and not inputs.weights.any():
        raise InputError("The weights are 0 in every row that the model can take. Give some a weight above 0.")
    return inputs, positions


def _problem(loaded: Loaded, answer: Answer, inputs: Inputs, trial: Trial, options: Options) -> Problem:
    names = [str(target.name) for target in inputs.targets if target.name is not None]
    outputs = name_outputs(answer, trial.result, trial.values, names)
    comparable = _comparable(outputs, len(inputs.targets))
    labelled = _labelled(outputs, inputs, trial.predictor) if comparable else []
    chosen, reported = choose(outputs, options.classes, labelled[0].aliases if len(labelled) == 1 else {})
    columns = inputs.columns
    X = frame_of(columns)
    notes = [
        *(mismatch.note for mismatch in loaded.mismatches),
        *inputs.notes,
        # A note on the --id column could name one of its values.
        *(note for name, column in columns.items() if name not in inputs.roles.id for note in column.notes),
        *outputs.notes,
        *(note for target in labelled for note in target.notes),
    ]
    if inputs.targets and not comparable:
        notes.append("The model's outputs do not pair with the target, so the two were not compared.")
    return Problem(
        predictor=outputs.predictor(trial.predictor, chosen),
        X=X,
        categorical=frozenset(name for name, column in columns.items() if column.categorical),
        unread=frozenset(one.column for one in inputs.slots if one.column and not one.read),
        reported=reported,
        target=", ".join(names) or None,
        truth=truth_of(chosen, inputs.targets, labelled, inputs.writing) if comparable else None,
        weights=inputs.weights,
        ids=inputs.ids,
        id_input=next((name for name in inputs.roles.id if name in columns), None),
        group_by={name: X[name] if name in columns else inputs.groups[name] for name in inputs.roles.group_by},
        ignored=inputs.ignored,
        notes=tuple(notes),
        model_origin=Origin(None, None),
        data_origin=Origin(None, None),
    )


def _comparable(outputs: Outputs, targets: int) -> bool:
    """Whether each output predicts one of the targets. Several quantiles of one target do not."""
    predicted = {output.target for output in outputs.offered}
    if None not in predicted and targets > 1 and targets != len(predicted):
        raise InputError(
            f"There are {targets} target columns, but the model predicts {len(predicted)}. "
            "Name one for each, in the model's order, and set other columns aside with --drop."
        )
    return predicted == set(range(targets))


def _labelled(outputs: Outputs, inputs: Inputs, caller: Predictor) -> list[Labelled]:
    def chances(rows: Ints) -> Floats:
        try:
            result = caller.call(frame_of(inputs.columns, rows))
        except Exception as error:
            raise InputError(
                f"For some of the table's rows, the model raised {cause(error)}. Correct or remove them."
            ) from error
        return np.hstack([outputs.predictor(caller, [output]).select(result) for output in outputs.offered])

    single = len(outputs.classes) == 1
    return [
        match_classes(target, classes, chances if single else None)
        for target, classes in zip(inputs.targets, outputs.classes, strict=False)
    ]


def try_model(loaded: Loaded, signature: Signature, answer: Answer, inputs: Inputs) -> Trial:
    callers = [_caller(loaded.model, answer, signature, inputs, names) for names in _namings(signature, inputs)]
    try:
        return run_trial(callers, inputs.columns)
    except Refused as failure:
        advice = _advice(failure, loaded, signature, inputs)
        raise InputError(f"On a trial with the table's rows, the model {failure}.{advice}") from failure


def _namings(signature: Signature, inputs: Inputs) -> list[tuple[Any, ...] | None]:
    """The column labels to try, the likeliest first. None is a bare array."""
    labels = tuple(one.label for one in inputs.slots if one.column is not None)
    if signature.names is not None:
        return [labels]
    numbers = tuple(range(len(labels)))
    return [None, numbers, labels] if signature.count or not inputs.has_header else [labels, None, numbers]


def _caller(
    model: Any, answer: Answer, signature: Signature, inputs: Inputs, names: tuple[Any, ...] | None
) -> Predictor:
    """A predictor whose outputs are not yet named."""
    constants = [(at, one.label, np.nan) for at, one in enumerate(inputs.slots) if one.column is None]
    if signature.intercept is not None:
        constants.append((signature.intercept, "const", 1.0))
    labels = tuple(answer.classes) if answer.kind == "label" else None
    return Predictor(model, answer.method, "score", IDENTITY, (), (), names, constants=tuple(constants), labels=labels)


def _advice(failure: Refused, loaded: Loaded, signature: Signature, inputs: Inputs) -> str:
    if loaded.advice:
        return loaded.advice
    if is_a(failure.__cause__, "NotFittedError"):
        return " It must be fitted before it is saved."
    if doubts := [column.doubt for column in inputs.columns.values() if column.doubt]:
        return " " + " ".join(doubts)
    found = suspects_in(inputs.columns)
    if signature.names is None and signature.count is None:
        return (
            f"{found} The model does not name its inputs, so it was given {quoted(inputs.columns, 30)}. "
            "Name each column that is not an input with --target, --id or --drop."
        )
    return (
        f"{found} It must be fitted, and the table must be as it was in training. "
        "If the columns' types matter, give the table as Parquet."
    )
