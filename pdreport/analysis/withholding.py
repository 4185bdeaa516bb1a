"""What a report may say of its table: the user's wishes, and the names that would give a withheld value away."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

import numpy as np

from pdreport.analysis.study import Study
from pdreport.errors import InputError, did_you_mean, quoted
from pdreport.features.grids import Axis
from pdreport.features.onehot import find_one_hot, is_dummy_of
from pdreport.features.privacy import Privacy
from pdreport.findings.thresholds import HALF, ROUNDING
from pdreport.models.predictor import Failure, attempt
from pdreport.models.problem import Problem
from pdreport.options import MIN_LEVEL_ROWS, Options, split_names
from pdreport.quiet import quietly
from pdreport.report.schema import Report
from pdreport.tables.frames import with_shuffled
from pdreport.tables.spelling import spelled_as

_ROWS = 300


def privacy_for(problem: Problem, options: Options) -> Privacy:
    """A name that is mistyped must not pass, since its column would be published."""
    one_hot = (
        [group.name for group in find_one_hot(dict(problem.X.items()), list(problem.X), MIN_LEVEL_ROWS)]
        if options.withhold or options.publish
        else []
    )
    known = [*problem.X, *problem.ignored, *one_hot]
    lists = {
        option: [spelled_as(name, known) for name in split_names(getattr(options, option), known)]
        for option in ("withhold", "publish")
    }
    for option, names in lists.items():
        if unknown := [name for name in names if name not in known]:
            raise InputError(
                f"--{option} names {unknown[0]!r}, which the table does not have.{did_you_mean(unknown[0], known)}"
            )
    if both := {*lists["publish"]} & {*lists["withhold"], *problem.roles.id}:
        raise InputError(f"--publish names {quoted(sorted(both))}, and so does --withhold or --id. Take it out of one.")
    if grouped := {*problem.roles.id} & {*problem.group_by}:
        raise InputError(
            f"--group-by names {quoted(grouped)}, which --id gives as the identifier. Choose a column of a few groups."
        )
    return Privacy(lists["withhold"], lists["publish"], partial(_takes_as_categories, problem))


def _takes_as_categories(problem: Problem, axis: Axis) -> bool:
    """Whether rounding a column changes predictions nearly as much as shuffling it does."""
    X = problem.X.head(_ROWS)
    # A column of groups may be no input at all, or dates that the model takes as text.
    if axis.name not in X or X[axis.name].dtype.kind == "O":
        return axis.name in X
    tables = X, X.assign(**axis.sweep_at(axis.encode(X)).arrays), with_shuffled(X, axis.name)
    with quietly():
        own, rounded, shuffled = (attempt(problem.predictor, table) for table in tables)
    if isinstance(own, Failure) or isinstance(rounded, Failure) or isinstance(shuffled, Failure):
        return True
    return bool(np.linalg.norm(rounded - own) > HALF * np.linalg.norm(shuffled - own) + ROUNDING * np.abs(own).max())


def with_classes_withheld(problem: Problem, privacy: Privacy) -> tuple[Problem, dict[str, str]]:
    """With numbers for the classes of a private target, and the real name of each number."""
    predictor, targets = problem.predictor, (*problem.roles.target, *problem.roles.twins)
    real = [*filter(None, [problem.other_class]), *predictor.outputs]
    if predictor.task == "regression" or not privacy.of_levels(targets, real):
        return problem, {}
    shown = [f"class {number}" for number in range(1, len(real) + 1)]
    telling = {note for name in targets for note in problem.column_notes.get(name, ())}
    return replace(
        problem,
        predictor=replace(predictor, outputs=tuple(shown[-len(predictor.outputs) :])),
        other_class=problem.other_class and shown[0],
        notes=tuple(note for note in problem.notes if note not in telling),
    ), dict(zip(shown, real, strict=True))


def without_telling_names(report: Report, study: Study) -> Report:
    """A dummy column's name spells a level, and so may a note on a column. Lists of them are the last to hold any."""
    axes = [*study.plan.axes, *(axis for grouping in study.groupings for axis in grouping.axes)]
    private = {axis.name: axis.columns for axis in axes if axis.secret}
    known = [*study.problem.X, *study.problem.ignored]
    stems = {name.rstrip("*") for name in (*private, *(spelled_as(one, known) for one in study.options.withhold))}
    # An ignored dummy of a published feature is its base level, which may be a rare one.
    stems |= {axis.name.rstrip("*") for axis in study.plan.axes if axis.one_hot}
    public = {*report.by_name, *(name for axis in axes if not axis.secret for name in axis.columns)}
    owners = {column: name for name, columns in private.items() for column in columns if column != name}

    def shown(name: str) -> str:
        stem = next((stem for stem in sorted(stems) if is_dummy_of(name, stem)), None)
        return owners.get(name) or (name if name in public or stem is None else f"{stem} (one-hot columns)")

    def listed(names: Iterable[str]) -> list[str]:
        return [*dict.fromkeys(map(shown, names))]

    telling = {
        note
        for name, notes in study.problem.column_notes.items()
        if name in private or shown(name) != name
        for note in notes
    }
    options = report.options | {
        name: listed(split_names(report.options[name], known)) for name in ("features", "withhold")
    }
    if study.classes:
        options["classes"] = [output.name for output in report.outputs if options["classes"]]
    data = replace(
        report.data,
        ignored=listed(report.data.ignored),
        notes=[note for note in report.data.notes if note not in telling],
        classes_withheld=bool(study.classes),
    )
    skipped = [replace(one, name=shown(one.name)) if one.name in known else one for one in report.skipped]
    return replace(report, data=data, options=options, skipped=[*dict.fromkeys(skipped)])
