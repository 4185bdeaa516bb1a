"""A model and a table, from files or from memory, matched to each other."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from pdreport.arrays import Floats, Ints
from pdreport.errors import InputError
from pdreport.inputs import structure
from pdreport.inputs.calling import try_model
from pdreport.inputs.files import origin_of
from pdreport.inputs.gathering import Gathered, gather
from pdreport.inputs.libraries import library_of
from pdreport.inputs.limits import check_features
from pdreport.inputs.loading import Loaded, load_model
from pdreport.inputs.matching import named_in
from pdreport.inputs.messages import Problems, cause, counted, quietly
from pdreport.inputs.outputs import Outputs, choose, name_outputs
from pdreport.inputs.predictor import Predictor
from pdreport.inputs.problem import Origin, Problem
from pdreport.inputs.schema import Answer, Signature
from pdreport.inputs.tables.opening import open_table
from pdreport.inputs.threads import thread_limit
from pdreport.inputs.trial import Trial, check_repeatable, frame_of, refusal, usable_rows
from pdreport.inputs.truth import Labelled, given_targets, match_classes, truth_of
from pdreport.options import Options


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
    options = replace(options, target=(y,)) if isinstance(y, str) else options
    given = [] if y is None or isinstance(y, str) else given_targets(y, data)
    with quietly():
        problems = Problems()
        opened = problems.attempt(_open_model, model, options)
        wanted = [*((opened[1].names if opened else None) or ()), *named_in(options)]
        table = problems.attempt(open_table, data, wanted, options)
        if opened is None or table is None:
            raise problems.error()
        loaded, signature, answer = opened
        gathered = gather(loaded, signature, table, given, options)
        # A few rows do not repay the model's own threads, which crawl on a busy machine.
        with thread_limit(1):
            trial = try_model(loaded, signature, answer, gathered)
            vet(trial)
        gathered, positions = _usable(replace(gathered, columns=trial.columns), trial, leave_out)
        problem = _problem(loaded, answer, gathered, trial, options)
    return replace(problem, model_origin=origin_of(model), data_origin=origin_of(data), positions=positions)


def _open_model(source: Any, options: Options) -> tuple[Loaded, Signature, Answer]:
    loaded = load_model(source, options)
    with loaded.inspecting():
        model = library_of(loaded.model).callable_form(loaded.model)
        signature, answer = structure.signature(model), structure.answer(model)
    check_features(signature.count or 0)
    return replace(loaded, model=model), signature, answer


def _usable(gathered: Gathered, trial: Trial, leave_out: bool) -> tuple[Gathered, Ints | None]:
    """Without the rows that the model cannot take, and the positions of the rest."""
    if not trial.refused:
        return gathered, None
    usable = usable_rows(trial.refused, len(trial.refused[0].rows))
    if not leave_out or usable.sum() < max(2, len(usable) / 2):
        raise InputError(*(refusal(oddity, gathered.columns) for oddity in trial.refused))
    note = (
        f"The report leaves out {counted((~usable).sum(), 'row')} of {len(usable):,}, because the model "
        f"cannot predict where {'; '.join(map(str, trial.refused))}."
    )
    positions = np.flatnonzero(usable)
    gathered = replace(gathered.take(positions), notes=[*gathered.notes, note])
    if gathered.weights is not None and not gathered.weights.any():
        raise InputError("The weights are 0 in every row that the model can take. Give some a weight above 0.")
    return gathered, positions


def _problem(loaded: Loaded, answer: Answer, gathered: Gathered, trial: Trial, options: Options) -> Problem:
    names = [str(target.name) for target in gathered.targets if target.name is not None]
    outputs = name_outputs(answer, trial.result, trial.values, names)
    comparable = _comparable(outputs, len(gathered.targets))
    labelled = _labelled(outputs, gathered, trial.predictor) if comparable else []
    chosen, reported = choose(outputs, options.classes, labelled[0].aliases if len(labelled) == 1 else {})
    columns = gathered.columns
    X = frame_of(columns)
    notes = [
        *(mismatch.note for mismatch in loaded.mismatches),
        *gathered.notes,
        # A note on the --id column could name one of its values.
        *(note for name, column in columns.items() if name not in gathered.roles.id for note in column.notes),
        *outputs.notes,
        *(note for target in labelled for note in target.notes),
    ]
    if gathered.targets and not comparable:
        notes.append("The model's outputs do not pair with the target, so the two were not compared.")
    return Problem(
        predictor=outputs.predictor(trial.predictor, chosen),
        X=X,
        categorical=frozenset(name for name, column in columns.items() if column.categorical),
        unread=frozenset(one.column for one in gathered.inputs if one.column and not one.read),
        reported=reported,
        target=", ".join(names) or None,
        truth=truth_of(chosen, gathered.targets, labelled, gathered.writing) if comparable else None,
        weights=gathered.weights,
        ids=gathered.ids,
        id_input=next((name for name in gathered.roles.id if name in columns), None),
        group_by={name: X[name] if name in columns else gathered.groups[name] for name in gathered.roles.group_by},
        ignored=gathered.ignored,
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


def _labelled(outputs: Outputs, gathered: Gathered, caller: Predictor) -> list[Labelled]:
    def chances(rows: Ints) -> Floats:
        try:
            result = caller.call(frame_of(gathered.columns, rows))
        except Exception as error:
            raise InputError(
                f"For some of the table's rows, the model raised {cause(error)}. Correct or remove them."
            ) from error
        return np.hstack([outputs.predictor(caller, [output]).select(result) for output in outputs.offered])

    single = len(outputs.classes) == 1
    return [
        match_classes(target, classes, chances if single else None)
        for target, classes in zip(gathered.targets, outputs.classes, strict=False)
    ]
