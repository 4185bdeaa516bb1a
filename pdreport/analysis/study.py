"""What is to be analysed: which rows, which features, which pairs and which expectations."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from pdreport.analysis.rows import find_originals
from pdreport.arrays import Bools, Floats, Ints
from pdreport.errors import InputError, did_you_mean, quoted
from pdreport.features.grids import Axis
from pdreport.features.groupings import Grouping, make_grouping
from pdreport.features.onehot import find_one_hot
from pdreport.features.plan import Plan, plan_features
from pdreport.features.privacy import Privacy
from pdreport.findings.boxes import Box, membership
from pdreport.findings.columns import Column
from pdreport.findings.segments import Segmenting
from pdreport.findings.support import Relatives, find_relatives
from pdreport.findings.thresholds import MORE_ROWS, MOST_EXTRA_ROWS, SEGMENT_ROWS
from pdreport.findings.traits import Profiler
from pdreport.links import LOGIT, SOFTMAX, Link
from pdreport.models.decisions import Decider, find_decider
from pdreport.models.problem import Problem
from pdreport.models.refits import Refitter
from pdreport.options import MIN_LEVEL_ROWS, Options, split_names
from pdreport.quiet import quietly
from pdreport.report.measures import Expectation
from pdreport.report.schema import Output
from pdreport.report.values import CHANCES
from pdreport.tables.spelling import spelled_as

_CHUNK_CELLS = 5_000_000


@dataclass(frozen=True)
class Study:
    problem: Problem
    options: Options
    plan: Plan
    shown: set[str]
    """The features that get a page. The others can still explain groups."""
    pairs: list[tuple[str, str]]
    expectations: list[Expectation]
    rows: Ints
    weights: Floats
    """Of the analysed rows, with a mean of 1."""
    groupings: list[Grouping]

    @cached_property
    def X(self) -> pd.DataFrame:
        return self.problem.X.take(self.rows).reset_index(drop=True)

    @cached_property
    def columns(self) -> dict[str, Column]:
        return {axis.name: Column(axis, axis.encode(self.X), self.weights) for axis in self.plan.axes}

    @cached_property
    def _extra(self) -> list[Ints]:
        """For each grouping, further rows of the groups that have few among the analysed."""
        if not self.groupings:
            return []
        rest = np.setdiff1d(np.flatnonzero(self.table_weights), self.rows, assume_unique=True)
        found = []
        for grouping in self.groupings:
            wanted = min(SEGMENT_ROWS, MOST_EXTRA_ROWS // len(grouping.parts))
            pairs = zip(grouping.split(self.rows), grouping.split(rest), strict=True)
            found.append(np.concatenate([rest[more[: max(wanted - len(own), 0)]] for own, more in pairs]))
        return found

    @cached_property
    def swept(self) -> Ints:
        """The analysed rows, and then those that were added for small groups."""
        return np.concatenate([self.rows, np.unique(np.concatenate([self.rows[:0], *self._extra]))])

    @cached_property
    def segmentings(self) -> list[Segmenting]:
        found = []
        for grouping, extra in zip(self.groupings, self._extra, strict=True):
            fair = np.flatnonzero(np.isin(self.swept, np.concatenate([self.rows, extra])))
            rows: list[Ints] = [fair[own] for own in grouping.split(self.swept[fair])]
            found.append(Segmenting(grouping, rows, self.table_weights[self.swept]))
        return found

    @cached_property
    def profiler(self) -> Profiler:
        return Profiler(list(self.columns.values()))

    @cached_property
    def relatives(self) -> dict[str, Relatives]:
        return find_relatives(list(self.columns.values()), self.judged)

    @cached_property
    def judged(self) -> set[str]:
        """The features that get verdicts: those shown, and any that one of them may stand in for."""
        if len(self.shown) == len(self.columns):
            return self.shown
        found = find_relatives(list(self.columns.values()), self.shown)
        return self.shown.union(*(relatives.close for relatives in found.values()))

    @property
    def gives_probability(self) -> bool:
        return self.problem.predictor.task in CHANCES

    @cached_property
    def link(self) -> Link:
        """The scale on which an effect may be the same for all rows. For chances that is their odds, in any model."""
        predictor = self.problem.predictor
        if predictor.link.name != "identity" or not self.gives_probability:
            return predictor.link
        return SOFTMAX if predictor.task == "multiclass" else LOGIT

    @cached_property
    def predicted(self) -> Floats:
        """(rows, outputs), for the analysed rows."""
        return self.predict(self.X)

    @property
    def power(self) -> float | None:
        """That of the model's loss, unless the loss was on another scale than the one shown."""
        return self.problem.model.power if self.problem.predictor.link.name != "transformed" else None

    @cached_property
    def decider(self) -> Decider | None:
        return find_decider(self.problem.predictor, self.X, self.predicted, self.options.threshold)

    @cached_property
    def table_predicted(self) -> Floats:
        """(rows, outputs), for every row of the table."""
        return self.predicted if len(self.rows) == len(self.problem.X) else self.predict(self.problem.X)

    @cached_property
    def table_selected(self) -> Bools | None:
        if (decide := self.decider) is None:
            return None
        return np.concatenate([decide(X, self.table_predicted[part]) for part, X in chunks(self.problem.X)])

    @cached_property
    def table_weights(self) -> Floats:
        return np.ones(len(self.problem.X)) if self.problem.weights is None else self.problem.weights

    @cached_property
    def originals(self) -> Ints:
        """(table rows,), as `find_originals` gives them."""
        return find_originals(self.problem, self.table_predicted[:, 0])

    @cached_property
    def copies(self) -> Ints:
        """(table rows,): how many rows each stands for as one piece of evidence. It is 0 for a later copy."""
        return np.bincount(self.originals, minlength=len(self.originals))

    @cached_property
    def outputs(self) -> list[Output]:
        """Every output of the model, reported or not."""
        predicted = self.predicted
        means = np.average(predicted, axis=0, weights=self.weights)
        spreads = np.sqrt(np.average((predicted - means) ** 2, axis=0, weights=self.weights))
        # Where the model is constant, rounding errors must not pass for effects.
        spreads = np.where(spreads > 1e-12 * np.abs(means), spreads, np.maximum(1e-6 * np.abs(means), 1e-9))
        names = self.problem.predictor.outputs
        return [Output(*row) for row in zip(names, means.tolist(), spreads.tolist(), strict=True)]

    def predict(self, X: pd.DataFrame) -> Floats:
        """(rows, outputs), for real rows."""
        try:
            with quietly():
                predicted = np.concatenate([self.problem.predictor(part) for _, part in chunks(X)])
        except Exception as error:
            raise InputError(
                f"The model raised {type(error).__name__} on rows of the table: {error}. "
                "It must be able to predict every row. Mend or remove the rows that it cannot take."
            ) from error
        if bad := int((~np.isfinite(predicted)).any(axis=1).sum()):
            raise InputError(
                f"The model answered NaN or infinity for {bad:,} of {len(X):,} rows; expected a number for each. "
                "Check those rows for blanks or values that the model cannot take."
            )
        return predicted

    def encoded(self, name: str) -> Floats:
        """A feature's values in every row of the table, analysed or not."""
        return self.columns[name].axis.encode(self.problem.X)

    def place(self, boxes: list[Box]) -> Ints:
        """The box of every row in the table."""
        names = {name for box in boxes for name in box}
        return membership(boxes, {name: self.encoded(name) for name in names}, len(self.problem.X))

    def subset(self, most: int) -> Ints:
        """Positions among the analysed rows, for work that needs fewer of them."""
        return np.arange(min(len(self.rows), most))

    def enlarged(self) -> "Study":
        """The same study on more rows, as far as the table has them."""
        rows = np.flatnonzero(self.table_weights)[: MORE_ROWS * len(self.rows)]
        return replace(self, rows=rows, weights=self.table_weights[rows] / self.table_weights[rows].mean())


def plan_study(problem: Problem, options: Options, expectations: Sequence[Expectation]) -> Study:
    """The problem's rows are already `shuffled`."""
    privacy = _privacy(problem, options)
    plan = plan_for(problem, options.grid, privacy)
    if not plan.axes:
        reasons = " ".join(f"{skip.name}: {skip.reason}" for skip in plan.skipped[:5])
        raise InputError(f"No input of the model can be varied, so there is nothing to report. {reasons}")
    groupings = [make_grouping(names, pd.DataFrame(problem.group_by), privacy) for names in problem.roles.crossings]
    chosen = plan.pick(options.features, "--features") or plan.axes
    pairs = [_pair(text, plan) for text in _pair_texts(options.pairs, plan)]
    names = [name for axis in plan.axes for name in (axis.name, *axis.columns)]
    expectations = [replace(one, feature=spelled_as(one.feature, dict.fromkeys(names))) for one in expectations]
    expected = [_expected_of(expectation, plan, problem) for expectation in expectations if not expectation.measure]
    for expectation in expectations:
        if expectation.measure:
            _check_of_groups(expectation, problem)
    shown = {axis.name for axis in (*chosen, *expected)}.union(*pairs)
    rows = draw_rows(problem, options, np.arange(len(problem.X)))
    weights = np.ones(len(rows)) if problem.weights is None else problem.weights[rows]
    if options.refit:
        Refitter(problem, options.seed).check()
    return Study(problem, options, plan, shown, pairs, [*expectations], rows, weights / weights.mean(), groupings)


def plan_for(problem: Problem, size: int, privacy: Privacy | None) -> Plan:
    return plan_features(
        problem.X,
        size,
        categorical=problem.categorical,
        unread=problem.unread,
        identifier=problem.id_input,
        privacy=privacy,
    )


def draw_rows(problem: Problem, options: Options, order: Ints) -> Ints:
    """The sample to analyse: the first rows in that order that have any weight."""
    rows = order if problem.weights is None else order[problem.weights[order] > 0]
    if len(rows) < 2:
        raise InputError("Only one row has a weight above 0; expected at least two. Check the --weights column.")
    return rows if options.rows == "all" else rows[: options.rows]


def chunks(X: pd.DataFrame) -> Iterator[tuple[slice, pd.DataFrame]]:
    """The table in parts that a model can take at once."""
    step = max(_CHUNK_CELLS // X.shape[1], 1)
    for start in range(0, len(X), step):
        part = slice(start, start + step)
        yield part, X.iloc[part].reset_index(drop=True)


def _privacy(problem: Problem, options: Options) -> Privacy:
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
    return Privacy(**lists)


def _check_of_groups(expectation: Expectation, problem: Problem) -> None:
    about = f"The expectation {expectation.rule!r} for {expectation.feature!r}"
    _check_output(expectation, problem, about)
    if expectation.measure != "mean_prediction" and problem.predictor.task == "regression":
        raise InputError(f"{about} compares a rate, and the model selects no rows. Use 'mean_prediction'.")
    if "positive" in str(expectation.measure) and problem.truth is None:
        raise InputError(f"{about} compares {expectation.measure!r}, which needs labels. Add --target.")


def _check_output(expectation: Expectation, problem: Problem, about: str) -> None:
    outputs = [problem.predictor.outputs[index] for index in problem.reported]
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
