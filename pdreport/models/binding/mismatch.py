"""Telling a table that is unlike the one that trained the model: unscaled, scaled twice, or in another order.

Trees, scalers and models that store rows keep something of each column. A linear model or a perceptron keeps only
weights, so there the predictions have to show it. `tests/benchmarks/mismatch.py` measures both kinds of error.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations

import numpy as np
import pandas as pd

from pdreport.arrays import Floats, magnitude
from pdreport.errors import quoted
from pdreport.links import every_class
from pdreport.models.binding.step_inputs import Encounter, Sighting, encounters_of
from pdreport.models.binding.training_ranges import SCALED_SIZE, likeness
from pdreport.models.libraries import library_of
from pdreport.models.libraries.forms import Network
from pdreport.models.predictor import Failure, attempt
from pdreport.models.problem import Problem, mismatched
from pdreport.options import Options
from pdreport.quiet import quietly
from pdreport.tables.spelling import spelled_as
from pdreport.threads import thread_limit

_ROWS = 1000
_TRIED_ROWS, _MOST_SWAPPED, _OTHER_UNIT = 100, 10, 1.7
_SIGMAS = np.array([4, 2])
"""By how many standard errors a mend must cut each of the two errors."""
_MANY = 0.4
"""The share of its columns that must be odd for a table to be no slice."""
_MENDED = 0.4
"""The rise in R² that shows a scaler to be missing."""
_SATURATED = 15.0
"""Log-odds of the median row. A rare class gives under 10, and a confident model is confident of every class."""
_SURE = 1e-3
"""A model that gives less to what then happens was sure of something else."""

_SCALE = (
    "The likeliest cause is a scaler or another step that ran before training. Give it with --before or --prepare, "
    "but not if the table has been through it already."
)
_CODES = (
    "Sorted order may not give the numbers of training. Give those in pdreport.toml, as "
    "[columns.NAME] codes = { level = number, ... }, or give a table with the levels of training."
)
_ORDER = (
    "The model does not name its inputs, so they may also be in another order, or the target or an identifier may be "
    "among them. Give a list of the inputs in their order with --before, or name the others with --target or --drop."
)


@dataclass(frozen=True)
class Mismatch:
    found: str
    """Fit to publish: it names columns, and no values."""
    advice: str = _SCALE
    fix: dict[str, list[str]] = field(default_factory=dict)


@dataclass(frozen=True)
class Evidence:
    """Some rows of the table, as the model meets them."""

    X: pd.DataFrame
    predict: Callable[[pd.DataFrame], Floats | None]
    encounters: Sequence[Encounter]
    task: str
    predicted: Floats | None
    truth: Floats | None
    rescaled: Sequence[Floats]
    """Where the predictions could be far better: those for the table after each of the usual scalers."""
    large: Sequence[str]
    """The columns whose numbers no scaler would give, the largest first."""
    order_assumed: bool
    sorted_levels: Mapping[str, int]


def check_fit(problem: Problem, options: Options) -> Problem:
    with quietly(), thread_limit(1), np.errstate(all="ignore"):
        evidence = evidence_of(problem)
        mismatch = (
            find_mismatch(evidence) or _unseen_blanks(problem, options, evidence) or _by_trying(problem, evidence)
        )
        mismatch = mismatch or (None if options.target_scale == "none" else _other_units(evidence))
    if mismatch is None:
        return problem
    advice = f"{mismatch.advice} {_ORDER}" if evidence.order_assumed and mismatch.advice == _SCALE else mismatch.advice
    return mismatched(problem, options, mismatch.found, advice + problem.advice * (not mismatch.fix), mismatch.fix)


def evidence_of(problem: Problem) -> Evidence:
    """From the first rows, which are a sample once the problem is shuffled."""
    blanks = [int(cells.isna().argmax()) for _, cells in problem.X.items() if cells.hasnans]
    rows = np.union1d(np.arange(min(len(problem.X), _ROWS)), blanks).astype(int)
    X, predictor = problem.X.take(rows).reset_index(drop=True), problem.predictor
    exposure = 1.0 if problem.exposure is None else problem.exposure[rows, None]

    def predict(table: pd.DataFrame) -> Floats | None:
        predicted = attempt(predictor, table)
        return None if isinstance(predicted, Failure) else predicted * np.resize(exposure, (len(table), 1))

    not_amounts = problem.categorical | problem.unread
    numeric = [name for name in X if X[name].dtype.kind in "iuf" and name not in not_amounts]
    sizes = {name: magnitude(X[name].to_numpy(dtype=float)) for name in numeric}
    large = sorted((name for name in numeric if sizes[name] > SCALED_SIZE), key=lambda name: -sizes[name])
    # Scores, bare labels and quantiles are not meant to come near the labels.
    task = "score" if predictor.labels or problem.quantiles else predictor.task
    predicted, truth = predict(X), None if problem.truth is None or task == "score" else problem.truth[rows]
    rescaled: list[Floats | None] = []
    if predicted is not None and truth is not None and _skill(predicted, truth) < 1 - _MENDED:
        amounts = X[[name for name in numeric if X[name].nunique() > 2]]
        scaled = (amounts - amounts.mean()) / amounts.std(), (amounts - amounts.min()) / (amounts.max() - amounts.min())
        rescaled = [predict(X.assign(**table)) for table in scaled]
    return Evidence(
        X,
        predict,
        encounters_of(predictor, X),
        task,
        predicted,
        truth,
        [one for one in rescaled if one is not None],
        large,
        bool(problem.chain.assumed),
        problem.chain.sorted_levels,
    )


def find_mismatch(evidence: Evidence) -> Mismatch | None:
    """The first step that shows one is nearest the cause."""
    odd: list[str | None] = []
    for encounter, sightings in _unvouched(evidence.encounters):
        states = [(_public(one), state) for one in sightings if (state := likeness(one.values, one.seen))]
        unlike = [column for column, state in states if state != "alike"]
        if any(state == "foreign" for _, state in states) or len(unlike) >= max(2, _MANY * len(states)):
            step = library_of(encounter.step).display_name(encounter.step)
            return Mismatch(f"The values of {_names(unlike)} are not like those that {step} was fitted on.")
        if found := _other_codes(sightings, evidence.sorted_levels):
            return found
        odd += unlike
    if evidence.predicted is None:
        return None
    return _off_the_labels(evidence, evidence.predicted, odd) or _beyond_reason(evidence, evidence.predicted)


def _unvouched(encounters: Sequence[Encounter]) -> Iterator[tuple[Encounter, list[Sighting]]]:
    """Within one Pipeline, the first step to know a column vouches for it: the later ones were fitted on its output."""
    known: set[tuple[int, str | None]] = set()
    for encounter in encounters:
        own = [one for one in encounter.sightings if one.seen.kind != "typical"]
        yield encounter, [one for one in own if (encounter.within, one.column) not in known]
        known |= {(encounter.within, column) for one in own for column in (one.column, None)}


def _public(sighting: Sighting) -> str | None:
    """The name of a column of 0 and 1 may spell a rare level."""
    return None if sighting.unchanged and np.isin(sighting.values, (0, 1)).all() else sighting.column


def _names(columns: Iterable[str | None]) -> str:
    return quoted(dict.fromkeys(filter(None, columns)), 8) or "some columns"


def _other_codes(sightings: Sequence[Sighting], sorted_levels: Mapping[str, int]) -> Mismatch | None:
    """Sorted order gives other numbers than in training if either table had a level that the other lacks."""
    for one in sightings if sorted_levels else ():
        count, marks = sorted_levels.get(one.column or ""), one.seen.marks
        on_codes = np.abs(marks - np.rint(2 * marks) / 2) < 1e-6 * (1 + np.abs(marks))
        if one.seen.kind == "moments" or on_codes.mean() < 0.95:
            continue
        if count and set(one.values) <= set(range(count)):
            highest = np.ceil(marks[on_codes].max() - 0.25)
            # Trees that part all the other codes, again and again, would part a common last one too.
            thorough = len(marks) >= 50 and len(set(marks)) >= count - 2 and np.mean(one.values == count - 1) > 0.05
            if highest >= count or (highest < count - 1 and (thorough or one.seen.kind == "values")):
                more = "more" if highest >= count else "fewer"
                return Mismatch(f"The model knows {more} codes for {one.column!r} than the table has levels.", _CODES)
        elif one.unchanged and len(set(marks)) >= 30 and np.mean(one.values % 1 > 0) > 0.5:
            return Mismatch(
                f"The model saw only whole numbers in {one.column!r}, where the table has decimals.",
                "If they were rounded, give that code as --prepare. If pandas read the column as text, for a stray "
                "space in it, and it was numbered too, give the saved encoders with --before or train again.",
            )
    return None


def _labelled(predicted: Floats, truth: Floats) -> tuple[Floats, Floats]:
    known = np.isfinite(truth).all(axis=1)
    return predicted[known], truth[known]


def _skill(predicted: Floats, truth: Floats) -> float:
    """R², also for chances. NaN with too few labels, or only one value."""
    predicted, truth = _labelled(predicted, truth)
    if len(truth) < 20 or not np.ptp(truth, axis=0).any():
        return np.nan
    return float(1 - ((predicted - truth) ** 2).sum() / ((truth - truth.mean(axis=0)) ** 2).sum())


def _agreement(predicted: Floats, truth: Floats) -> float:
    """The rank correlation, which is NaN for a constant."""
    predicted, truth = _labelled(predicted, truth)
    return float(pd.DataFrame(predicted).rank().corrwith(pd.DataFrame(truth).rank()).mean())


def _chances(predicted: Floats) -> Floats:
    return every_class(predicted.T).T


def _sure_and_wrong(predicted: Floats, truth: Floats) -> float:
    predicted, truth = _labelled(predicted, truth)
    return float(np.mean((_chances(predicted) * _chances(truth)).sum(axis=1) < _SURE)) if len(truth) else np.nan


def _off_the_labels(evidence: Evidence, predicted: Floats, odd: list[str | None]) -> Mismatch | None:
    """A poor model misses its labels too, so that alone is never enough."""
    truth = evidence.truth
    if truth is None:
        return None
    skill = _skill(predicted, truth)
    # Scaling can also mend a level that is off, as after class weights, but it puts rows in better order only here.
    better = [other for other in evidence.rescaled if _skill(other, truth) > max(0.1, skill + _MENDED)]
    if any(not _agreement(other, truth) < _agreement(predicted, truth) + 0.01 or skill < -10 for other in better):
        return Mismatch(f"The model fits the labels far better once {_names(evidence.large)} are scaled.")
    if not skill < 0:
        return None
    if evidence.sorted_levels and _agreement(predicted, truth) < -3 / np.sqrt(np.isfinite(truth).all(axis=1).sum()):
        return Mismatch(
            f"With {_names(evidence.sorted_levels)} in sorted order, the model does worse than chance.", _CODES
        )
    if evidence.order_assumed and odd and skill < -0.2:
        return Mismatch(f"The model misses the labels, and the values of {_names(odd)} are not like those of training.")
    if not _has_weights(evidence):
        return None
    if evidence.task == "regression":
        errors, labels = _labelled(np.abs(predicted - truth), truth)
        absurd = skill < -50 and np.median(errors) > np.abs(labels).mean()
    else:
        absurd = evidence.task != "multilabel" and _sure_and_wrong(predicted, truth) > 0.15
    if not absurd or not (evidence.large or evidence.order_assumed):
        return None
    return Mismatch(f"The predictions are nowhere near the labels. {_largest(evidence)}")


def _has_weights(evidence: Evidence) -> bool:
    """Whether a linear model or a perceptron takes the columns with no step to vouch for them."""
    return bool(evidence.encounters and evidence.encounters[-1].network) and not _is_vouched(evidence)


def _is_vouched(evidence: Evidence) -> bool:
    return any(one.seen.kind != "typical" for encounter in evidence.encounters for one in encounter.sightings)


def _largest(evidence: Evidence) -> str:
    return f"The largest numbers are in {quoted(evidence.large, 5)}." if evidence.large else ""


def _beyond_reason(evidence: Evidence, predicted: Floats) -> Mismatch | None:
    """Predictions that no model gives for the table that it was trained on."""
    if not evidence.large or _is_vouched(evidence):
        return None
    if evidence.task == "regression":
        last = evidence.encounters[-1] if _has_weights(evidence) else None
        fits = evidence.truth is not None and _skill(predicted, evidence.truth) > -1
        if last and last.network and last.table is not None and not fits and _ignores_units(last.network, last.table):
            return Mismatch(f"The model's weights are those for scaled columns. {_largest(evidence)}")
        return None
    if evidence.task not in ("binary", "multiclass") or (
        evidence.truth is not None and not _sure_and_wrong(predicted, evidence.truth)
    ):
        return None
    chances = _chances(predicted)
    doubt = np.sort(chances, axis=1)[:, -2]
    alike = np.bincount(chances.argmax(axis=1)).max() / len(chances)
    if alike >= 0.99 and len(chances) >= 30 and np.median(doubt) < np.exp(-_SATURATED):
        return Mismatch(f"The model is all but certain of one class for every row. {_largest(evidence)}")
    return None


def _ignores_units(network: Network, table: Floats) -> bool:
    """Fitted on raw columns, a weight shrinks as its column's spread grows. Fitted on scaled ones, it does not."""
    if len(network.weights) > 1 or network.weights[0].shape[1] > 1:
        return False
    weights, intercept = network.weights[0][:, 0], float(network.biases[0][0])
    spreads, sums, norm = table.std(axis=0), table @ weights, np.linalg.norm(weights)
    used = (spreads > 0) & (weights != 0)
    if used.sum() < 5 or sums.std() < 10 * norm or not 0.3 * norm < abs(intercept) < abs(sums.mean()) / 3:
        return False
    across, up = np.log(spreads[used]), np.log(np.abs(weights[used]))
    line = np.polyfit(across, up, 1)
    error = max(np.std(up - np.polyval(line, across), ddof=2), 0.7) / (across.std() * np.sqrt(used.sum()))
    return bool(line[0] + 0.5 > 3.5 * error)


def _unseen_blanks(problem: Problem, options: Options, evidence: Evidence) -> Mismatch | None:
    """Trees take a blank whether or not they ever saw one, and then send it where they like."""
    said, X = {spelled_as(name, problem.X) for name in options.fill}, evidence.X
    names = {
        one.column: None
        for one in (evidence.encounters[-1].sightings if evidence.encounters else ())
        if one.column in X and one.column not in said and one.column not in problem.categorical
        if (np.isnan(one.values) & X[one.column].isna()).any() and one.saw_blank() is False
    }
    advice = "Say what training put there with --fill COL=VALUE, median, mean or mode, or pass them on with COL=blank."
    found = f"The table has blanks in {quoted(names)}, and the model saw none there in training."
    return Mismatch(found, advice, {"fill": [f"{name}=median" for name in names]}) if names else None


def _other_units(evidence: Evidence) -> Mismatch | None:
    if evidence.task != "regression" or evidence.predicted is None or evidence.truth is None:
        return None
    predicted, truth = _labelled(evidence.predicted, evidence.truth)
    if not (_skill(predicted, truth) < 0 and _agreement(predicted, truth) > 0.5):
        return None
    sizes = magnitude(predicted) / magnitude(truth), predicted.std() / truth.std()
    advice = (
        "If the target was transformed for training, say how with --target-scale, or give a function that undoes it "
        "as FILE.py:NAME. --target-scale none keeps the model's units."
    )
    far = min(sizes) > 2.5 or max(sizes) < 1 / 2.5
    return Mismatch("The predictions rise and fall with the labels, but are in other units.", advice) if far else None


def _errors(predicted: Floats, truth: Floats) -> Floats:
    """(2, labelled rows): the squared errors as they are, and once the level and the spread are put right.

    Those two are off after class weights or drift, where any change that happens to lower them would seem a mend.
    """
    predicted, truth = _labelled(predicted, truth)
    own, real = predicted - predicted.mean(axis=0), truth - truth.mean(axis=0)
    slope = ((own * real).sum(axis=0) / ((own**2).sum(axis=0) + 1e-300)).clip(0)
    errors: Floats = np.square([predicted - truth, slope * own - real]).sum(axis=2)
    return errors


def _by_trying(problem: Problem, evidence: Evidence) -> Mismatch | None:
    """A column in another unit, or two in each other's place: the labels prove it if mending that cuts the error."""
    X, predicted, truth = evidence.X, evidence.predicted, evidence.truth
    if predicted is None or truth is None or np.isfinite(truth).all(axis=1).sum() < _TRIED_ROWS / 2:
        return None
    marks = {
        str(one.column): one.seen.marks
        for encounter in reversed(evidence.encounters)
        for one in encounter.sightings
        if one.unchanged and one.column in X and one.column not in problem.categorical and one.seen.kind != "typical"
    }
    mends: dict[str, dict[str, pd.Series]] = {}
    for name, own in marks.items():
        factor = magnitude(own) / magnitude(X[name].to_numpy(dtype=float))
        if len(set(own)) > 1 and X[name].nunique() > 2 and abs(np.log(factor)) > np.log(_OTHER_UNIT):
            mends[f"The model fits the labels far better with {name!r} in another unit."] = {name: X[name] * factor}

    def apart(name: str, other: str) -> float:
        """How unevenly one column's values lie among the marks of another."""
        ranks = np.searchsorted(marks[other], X[name].dropna().quantile(np.arange(1, 10) / 10)) / len(marks[other])
        return float(np.abs(ranks - np.arange(1, 10) / 10).mean())

    names = sorted(marks, key=lambda name: -apart(name, name))[:_MOST_SWAPPED] if evidence.order_assumed else []
    for a, b in combinations(names, 2):
        if apart(a, b) + apart(b, a) < apart(a, a) + apart(b, b) + 0.2:
            mends[f"The model fits the labels far better with {a!r} and {b!r} swapped."] = {a: X[b], b: X[a]}
    before = _errors(predicted, truth)
    gains: dict[str, float] = {}
    for found, columns in mends.items():
        if (mended := evidence.predict(X.assign(**columns))) is not None:
            gain = before - _errors(mended, truth)
            sure = gain.mean(axis=1) > _SIGMAS * gain.std(axis=1) / gain.shape[1] ** 0.5
            gains |= {found: gain[0].mean()} if sure.all() and gain[0].mean() > 0.1 * before[0].mean() else {}
    advice = "Give the table as it was for training, or the code that converts it as --prepare."
    return Mismatch(max(gains, key=gains.__getitem__), advice) if gains else None
