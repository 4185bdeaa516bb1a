"""Settling what is to be analysed: which rows, which features, which pairs and which expectations."""

from dataclasses import replace
from functools import cache, partial

import numpy as np
import pandas as pd

from pdreport.analysis.study import Study
from pdreport.analysis.withholding import privacy_for, with_classes_withheld
from pdreport.arrays import Floats, Ints
from pdreport.config import Config
from pdreport.errors import InputError, did_you_mean, quoted
from pdreport.features.grids import Axis
from pdreport.features.groupings import make_grouping
from pdreport.features.plan import Plan, plan_features
from pdreport.features.privacy import Privacy
from pdreport.findings.thresholds import HALF
from pdreport.models.predictor import Failure, attempt
from pdreport.models.problem import Problem
from pdreport.models.refits import Refitter
from pdreport.options import Options, split_names
from pdreport.quiet import quietly
from pdreport.report.measures import Expectation
from pdreport.report.values import CHANCES
from pdreport.tables.spelling import spelled_as

_BANDED_ROWS = 10_000


def plan_study(problem: Problem, options: Options, config: Config) -> Study:
    """The problem's rows are already `shuffled`."""
    privacy = privacy_for(problem, options)
    problem, classes = with_classes_withheld(problem, privacy)
    shown_as = {real: shown for shown, real in classes.items()}
    plan = plan_for(problem, options, privacy)
    if not plan.axes:
        reasons = " ".join(f"{skip.name}: {skip.reason}" for skip in plan.skipped[:5])
        raise InputError(f"No input of the model can be varied, so there is nothing to report. {reasons}")
    bands = {spelled_as(name, problem.group_by): cuts for name, cuts in config.bands.items()}
    predicted = cache(partial(_first_predictions, problem, options))
    groupings = [
        make_grouping(
            names, pd.DataFrame(problem.group_by), privacy, bands, predicted, labelled=problem.truth is not None
        )
        for names in problem.roles.crossings
    ]
    chosen = plan.pick(options.features, "--features") or plan.axes
    pairs = [_pair(text, plan) for text in _pair_texts(options.pairs, plan)]
    names = [name for axis in plan.axes for name in (axis.name, *axis.columns)]
    expectations = [
        replace(
            one, feature=spelled_as(one.feature, dict.fromkeys(names)), output=shown_as.get(str(one.output), one.output)
        )
        for one in config.expectations
    ]
    expected = [_expected_of(expectation, plan, problem) for expectation in expectations if not expectation.measure]
    for expectation in expectations:
        if expectation.measure:
            _check_of_groups(expectation, problem)
    shown = {axis.name for axis in (*chosen, *expected)}.union(*pairs)
    rows = draw_rows(problem, options, np.arange(len(problem.X)))
    weights = np.ones(len(rows)) if problem.weights is None else problem.weights[rows]
    if options.refit:
        Refitter(problem, options.seed).check()
    config = replace(config, expectations=expectations, bands=bands, families=_families(config, plan))
    return Study(problem, options, config, plan, shown, pairs, rows, weights / weights.mean(), groupings, classes)


def _first_predictions(problem: Problem, options: Options) -> Floats:
    """With the decisions that a chance leads to. Nothing if the model fails, which a later stage reports."""
    with quietly():
        if isinstance(predicted := attempt(problem.predictor, problem.X.head(_BANDED_ROWS)), Failure):
            return np.zeros((0, 1))
    decides = problem.predictor.task in CHANCES
    return np.hstack([predicted, predicted >= (options.threshold or HALF)]) if decides else predicted


def plan_for(problem: Problem, options: Options, privacy: Privacy | None) -> Plan:
    return plan_features(
        problem.X,
        options.grid,
        categorical=problem.categorical,
        unread=problem.unread,
        identifier=problem.id_input,
        privacy=privacy,
        special=problem.special,
        cores=options.cores,
    )


def draw_rows(problem: Problem, options: Options, order: Ints) -> Ints:
    """The sample to analyse: the first rows in that order that have any weight."""
    rows = order if problem.weights is None else order[problem.weights[order] > 0]
    if len(rows) < 2:
        raise InputError("Only one row has a weight above 0; expected at least two. Check the --weights column.")
    return rows if options.rows == "all" else rows[: options.rows]


def _families(config: Config, plan: Plan) -> dict[str, list[str]]:
    """A column that has no curves, such as a constant one, has nothing to follow with."""
    features, skipped = {axis.name for axis in plan.axes}, [one.name for one in plan.skipped]
    known, found = [*features, *skipped], dict[str, list[str]]()
    idle = {*skipped} - {column for axis in plan.axes for column in axis.columns}
    for name, columns in config.families.items():
        wanted = tuple(column for column in columns if spelled_as(column, known) not in idle)
        members = [axis.name for axis in plan.pick(wanted, f"[families] {name}")]
        if twice := {*members} & {member for others in found.values() for member in others}:
            raise InputError(f"[families] has {quoted(sorted(twice))} in two families. Keep each column in one.")
        if name in features - {*members}:
            raise InputError(f"[families] {name} has the name of a feature that is not in it. Give it another.")
        found[name] = members
    return found


def _check_of_groups(expectation: Expectation, problem: Problem) -> None:
    about = f"The expectation {expectation.rule!r} for {expectation.feature!r}"
    _check_output(expectation, problem, about)
    if expectation.measure != "mean_prediction" and problem.predictor.task == "regression":
        raise InputError(f"{about} compares a rate, and the model selects no rows. Use 'mean_prediction'.")
    if "positive" in str(expectation.measure) and problem.truth is None:
        raise InputError(f"{about} compares {expectation.measure!r}, which needs labels. Add --target.")


def _check_output(expectation: Expectation, problem: Problem, about: str) -> None:
    outputs = [problem.predictor.outputs[index] for index in problem.reported]
    outputs += [problem.other_class] if problem.other_class and expectation.measure else []
    if expectation.output is not None and expectation.output not in outputs:
        hint = did_you_mean(expectation.output, outputs)
        raise InputError(f"{about} names the output {expectation.output!r}; expected one of {outputs}.{hint}")
    if expectation.rule in ("never-falls", "never-rises") and expectation.output is None and len(outputs) > 1:
        raise InputError(f"{about} does not say which output it means. Set its `output` to one of {outputs}.")


def _pair_texts(given: tuple[str, ...], plan: Plan) -> list[str]:
    return split_names(given, [text for text in given if _halves(text, plan)])


def _halves(text: str, plan: Plan) -> tuple[str, str] | None:
    """A name may hold a colon itself, so each colon is tried."""
    names = {axis.name for axis in plan.axes}
    splits = ((text[:at], text[at + 1 :]) for at, character in enumerate(text) if character == ":")
    return next((split for split in splits if {spelled_as(half, names) for half in split} <= names), None)


def _pair(text: str, plan: Plan) -> tuple[str, str]:
    axes = plan.pick(_halves(text, plan) or tuple(text.split(":")), "--pairs")
    if len(axes) != 2:
        raise InputError(f"--pairs is {text!r}; expected two different features joined by a colon, such as age:income.")
    return axes[0].name, axes[1].name


def _expected_of(expectation: Expectation, plan: Plan, problem: Problem) -> Axis:
    axis = plan.pick((expectation.feature,), "An expectation")[0]
    about = f"The expectation {expectation.rule!r} for {expectation.feature!r}"
    if axis.name != expectation.feature:
        raise InputError(f"{about} names one column of the one-hot feature {axis.name!r}. Name that feature.")
    if expectation.rule != "no-effect" and axis.kind == "categorical":
        raise InputError(f"{about} needs an order, and this feature's levels have none. Use 'no-effect' or remove it.")
    _check_output(expectation, problem, about)
    return axis
