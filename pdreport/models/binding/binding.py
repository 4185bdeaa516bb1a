"""From a model and a table, in files or in memory, to a `Problem`."""

import logging
import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pdreport.arrays import Floats, Ints
from pdreport.errors import InputError, Problems, cause
from pdreport.models.binding.ambiguous_values import settle_markers, settle_rivals
from pdreport.models.binding.calling import try_model
from pdreport.models.binding.columns import with_model_names
from pdreport.models.binding.dry_run import check_repeatable, usable_rows, why_refused
from pdreport.models.binding.inputs import Inputs
from pdreport.models.binding.other_fits import other_fits
from pdreport.models.binding.outputs import Outputs, choose, name_outputs
from pdreport.models.binding.probes import Trial, frame_of
from pdreport.models.binding.scales import as_rates, undo_scale, unmet_offset
from pdreport.models.binding.targets import Labelled, given_targets, match_classes, truth_of
from pdreport.models.chain.codes import Coding
from pdreport.models.chain.joining import Chain, first_names, join_parts
from pdreport.models.libraries import is_library_file, library_of
from pdreport.models.libraries.base import Answer, Signature
from pdreport.models.libraries.wrappers import layers, parts
from pdreport.models.loading.bundles import Saved, open_saved
from pdreport.models.predictor import Predictor
from pdreport.models.problem import Problem, mismatched
from pdreport.options import Options
from pdreport.quiet import quietly
from pdreport.tables.cells import NUMBER_BLANKS
from pdreport.tables.files import Origin, origin_of
from pdreport.tables.opening import open_table
from pdreport.tables.roles import find_roles, named_in
from pdreport.tables.spelling import share_known, spelled_as
from pdreport.tables.table import Table
from pdreport.threads import thread_limit

_log = logging.getLogger(__name__)


def bind_problem(
    model: Any,
    data: Any,
    y: Any,
    options: Options,
    *,
    leave_out: bool = False,
    special: Mapping[str, list[float]] | None = None,
    vet: Callable[[Trial], None] = check_repeatable,
    edit: Callable[[Table], Table] = lambda table: table,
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
        saved = problems.attempt(open_saved, model, options)
        wanted = [*(saved.names if saved else ()), *named_in(options)]
        table = problems.attempt(open_table, data, wanted, options, is_library_file)
        if saved is None or table is None:
            raise problems.error()
        table = edit(with_model_names(table, first_names(saved)) if options.prepare is None else table)
        # A few rows do not repay the model's own threads, which crawl on a busy machine.
        with thread_limit(1):
            chain, inputs, trial, answer = _connect(saved, table, given, options)
            trial = settle_rivals(trial)
            trial, codes = settle_markers(trial, options, special or {})
            vet(trial)
        inputs = _usable(replace(inputs, columns=trial.columns), trial, leave_out)
        answer = _as_labelled(answer, inputs)
        problem = _in_target_units(_problem(saved, chain, answer, inputs, trial, options), saved, answer, options)
        with thread_limit(1):
            fits = other_fits(saved, problem.predictor, problem.X, options)
    _ask_for_threshold(saved, problem, options)
    codes |= {spelled_as(name, problem.X): own for name, own in (special or {}).items()}
    return replace(problem, model_origin=origin_of(model), data_origin=origin_of(data), other_fits=fits, special=codes)


def _as_labelled(answer: Answer, inputs: Inputs) -> Answer:
    """The labels show a model of proportions, and whether a loss of the author's own was for two classes."""
    labels = inputs.targets[0].dropna() if len(inputs.targets) == 1 else pd.Series([], dtype=object)
    shares = labels.dtype.kind == "f" and labels.between(0, 1).all() and labels.nunique() > 2
    if shares and answer.kind == "probability" and answer.classes is None:
        return replace(answer, kind="value")
    return replace(answer, kind="score", classes=(0, 1)) if answer.own_loss and labels.nunique() == 2 else answer


def _ask_for_threshold(saved: Saved, problem: Problem, options: Options) -> None:
    decides = problem.predictor.task == "binary" and (problem.truth is not None or problem.group_by)
    for key, value in saved.thresholds.items() if decides and options.threshold is None else ():
        raise InputError(
            f"The model's file also holds {key} = {value:g}. If rows are selected from that chance, add --threshold "
            f"{value}. If not, add --threshold 0.5.",
            fix={"threshold": [str(value)]},
        )


def _connect(
    saved: Saved, table: Table, given: list[pd.Series], options: Options
) -> tuple[Chain, Inputs, Trial, Answer]:
    """Someone's own class may list the columns that it makes, and not those that it takes."""
    try:
        chain, inputs = join_parts(saved, table, given, options)
        return chain, inputs, *try_model(saved, chain, inputs, options)
    except InputError as error:
        own_code = any(library_of(part).name is None for part in parts(saved.model))
        offered = set(table.names) - find_roles(table.names, options, given, Problems()).aside
        if not own_code or (saved.signature.count or 0) <= len(offered):
            raise
        try:
            return _connect(replace(saved, signature=Signature()), table, given, options)
        except InputError as second:
            _log.info("Nor does the model take the table as it is. %s", second)
            raise error from error.__cause__


def _usable(inputs: Inputs, trial: Trial, leave_out: bool) -> Inputs:
    """Without the rows that the model cannot take."""
    if inputs.positions is not None and not leave_out:
        raise InputError(
            "--prepare drops some rows, and there must be a curve for each. Remove them from the table, or give rows=."
        )
    if not trial.refused:
        return inputs
    usable = usable_rows(trial.refused, inputs.rows)
    if not leave_out or usable.sum() < max(2, len(usable) / 2):
        raise InputError(*(why_refused(oddity, inputs.columns) for oddity in trial.refused))
    why = f"the model cannot predict where {'; '.join(map(str, trial.refused))}"
    return inputs.leaving_out(np.flatnonzero(usable), why)


def _problem(saved: Saved, chain: Chain, answer: Answer, inputs: Inputs, trial: Trial, options: Options) -> Problem:
    names = [str(target.name) for target in inputs.targets if target.name is not None]
    outputs = name_outputs(answer, trial.result, trial.values, names)
    if chain.target_coding:
        outputs, inputs = _with_target_codes(chain.target_coding, outputs, inputs)
    blank = [target for target in inputs.targets if _is_empty(target)]
    comparable = _comparable(outputs, len(inputs.targets)) and not blank
    labelled = _labelled(outputs, inputs, trial.predictor) if comparable else []
    chosen, reported = choose(outputs, options.classes, labelled[0].aliases if len(labelled) == 1 else {})
    columns = inputs.columns
    X = frame_of(columns)
    notes = [
        *(gap.note for gap in saved.loaded.version_gaps),
        *inputs.notes,
        # A note on the --id column could name one of its values.
        *(note for name, column in columns.items() if name not in inputs.roles.id for note in column.notes),
        *outputs.notes,
        *(note for target in labelled for note in target.notes),
    ]
    if inputs.roles.twins and not (chain.signature.names or chain.signature.count):
        notes.append(inputs.roles.about_twins.strip())
    if answer.method != saved.answer.method:
        notes.append(f"The model's {saved.answer.method} fails, so its {answer.method} was used.")
    if inputs.targets and not comparable and not blank:
        notes.append("The model's outputs do not pair with the target, so the two were not compared.")
    cautions = [
        *inputs.left_out,
        *(
            f"{step} does not name its inputs, so the table's columns were assumed to be in order."
            for step in chain.assumed[:1]
        ),
    ]
    cautions += ["The target is blank in every row, so nothing was checked against real outcomes."] * bool(blank)
    cautions += [answer.caution] * bool(answer.caution)
    if saved.siblings:
        notes.append(f"The model is the first of {len(saved.siblings) + 1} that were saved together as folds or seeds.")
    if inputs.queries is not None and not answer.ranks:
        raise InputError("--query is for a ranking model, and this one is not. Leave it out, or use --group-by.")
    return Problem(
        predictor=outputs.predictor(trial.predictor, chosen),
        X=X,
        categorical=frozenset(name for name, column in columns.items() if column.categorical),
        unread=frozenset(one.column for one in inputs.slots if one.column and not one.read),
        reported=reported,
        target=", ".join(names) or None,
        truth=truth_of(chosen, inputs.targets, labelled, inputs.writing, trial.values) if comparable else None,
        weights=inputs.weights,
        ids=inputs.ids,
        id_input=next((name for name in inputs.roles.id if name in columns), None),
        group_by={name: _grouping(inputs.groups.get(name), X.get(name)) for name in inputs.roles.group_by},
        ignored=inputs.ignored,
        notes=(*cautions, *notes),
        cautions=tuple(cautions),
        chain=chain,
        exposure=inputs.exposure,
        queries=None if inputs.queries is None else pd.factorize(inputs.queries, use_na_sentinel=False)[0],
        quantiles=tuple(output.quantile for output in chosen if output.quantile is not None),
        ranks=answer.ranks,
        advice=saved.beside + f" {saved.choosing}" * bool(saved.choosing),
        model_origin=Origin(None, None),
        data_origin=Origin(None, None),
        positions=inputs.positions,
        roles=inputs.roles,
        column_notes={name: column.notes for name, column in columns.items()}
        | {name: target.notes for name, target in zip(names, labelled, strict=False)},
        other_class=next((one.name for one in outputs.offered if outputs.either and one not in chosen), None),
        levels={one.column: one.need.levels for one in inputs.slots if one.column and one.need.levels is not None},
        rows_left_out=inputs.positions is not None,
    )


def _grouping(typed: pd.Series | None, taken: pd.Series | None) -> pd.Series:
    """Words as they were typed, and an input's numbers or dates as the model takes them."""
    return taken if taken is not None and (typed is None or taken.dtype.kind != "O") else typed


def _with_target_codes(coding: Coding, outputs: Outputs, inputs: Inputs) -> tuple[Outputs, Inputs]:
    """Classes take their levels' names. Where several levels share a code, or it is an amount, the labels are coded."""
    if not all(share_known(cells, pd.Index(list(coding.numbers))) >= 0.5 for cells in inputs.targets):
        return outputs, inputs
    names = {code: level for level, code in coding.numbers.items()}
    if outputs.classes and len(names) == len(coding.numbers):
        return outputs.called(names), inputs
    coded = [pd.Series(coding.column("").numbers(pd.factorize(cells)), name=cells.name) for cells in inputs.targets]
    return outputs, replace(inputs, targets=coded)


def _in_target_units(problem: Problem, saved: Saved, answer: Answer, options: Options) -> Problem:
    named = options.target_scale or ("log" if answer.logarithm else None)
    X, exposure, chain = problem.X, problem.exposure, problem.chain
    scaled = undo_scale(problem.predictor, X, problem.truth, exposure, named, chain.target_step)
    final = layers(saved.model)[-1]
    library = library_of(final)
    trained = next((gap.saved for gap in saved.loaded.version_gaps if gap.package == library.package), None)
    offset = library.offset(final, trained)
    problem = replace(
        problem,
        predictor=scaled.predictor
        if exposure is None
        else as_rates(scaled.predictor, X, scaled.truth, exposure, offset),
        truth=scaled.truth,
        notes=(*scaled.cautions, *problem.notes),
        cautions=(*scaled.cautions, *problem.cautions),
        chain=replace(chain, after=scaled.lines),
    )
    unmet = unmet_offset(offset, answer.link, exposure)
    spare = [name for name in problem.ignored if name not in problem.roles.aside]
    likely = [name for name in spare if re.search(r"(?i)expos|year|month|day|durat|time", name)][:1]
    return (
        mismatched(problem, options, *unmet, {"exposure": likely * (answer.link.name == "log")}) if unmet else problem
    )


def _comparable(outputs: Outputs, targets: int) -> bool:
    """Whether each output predicts one of the targets. Several means of one target do not."""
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


def _is_empty(cells: pd.Series) -> bool:
    filled = cells.dropna()
    return filled.empty or (filled.dtype.kind == "O" and bool(filled.isin(NUMBER_BLANKS).all()))
