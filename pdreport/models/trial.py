"""Trying the model on a few rows: which reading of the table it takes, and whether it can be trusted."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from pdreport.arrays import Bools, Floats, Ints
from pdreport.errors import InputError, cause, counted, quoted
from pdreport.models.predictor import Predictor
from pdreport.tables.columns import Reading, is_marker
from pdreport.tables.frames import all_alike, array_of, frame_from, is_plain

_log = logging.getLogger(__name__)

_ROWS = 128
_SINGLE_ROWS = 12
_SHUFFLED_ROWS, _SHUFFLED_COLUMNS = 48, 50
_MOST_COPIED_CELLS = 5_000_000

Readings = dict[str, Reading]


class Refused(Exception):
    """The model raised, or gave something other than finite numbers for each row. Says which."""


@dataclass(frozen=True, eq=False)
class Oddity:
    """Rows with a kind of value in one column that a model may not take."""

    column: str
    what: str
    rows: Bools

    def __str__(self) -> str:
        return f"{self.column!r} {self.what} in {counted(self.rows.sum(), 'row')}"


@dataclass(frozen=True, eq=False)
class Trial:
    """A way of calling the model that works."""

    predictor: Predictor
    columns: Readings
    refused: list[Oddity]
    """What the model cannot predict for."""
    rows: Ints
    """The rows that were tried."""
    result: Any
    """The method's own result for them."""
    values: Floats


def frame_of(columns: Readings, rows: Ints | None = None) -> pd.DataFrame:
    arrays = [array_of(column.values) for column in columns.values()]
    if rows is not None:
        # The copy joins the columns into blocks, which a wide table needs to be quick.
        return frame_from([values.take(rows) for values in arrays], list(columns)).copy()
    if len(arrays) * len(arrays[0]) <= _MOST_COPIED_CELLS and all_alike([values.dtype for values in arrays]):
        return frame_from(arrays, list(columns))
    return pd.DataFrame({name: column.values for name, column in columns.items()}, copy=False)


def usable_rows(refused: Sequence[Oddity], count: int) -> Bools:
    usable = np.ones(count, dtype=bool)
    for oddity in refused:
        usable &= ~oddity.rows
    return usable


def run_trial(callers: Sequence[Predictor], columns: Readings) -> Trial:
    """The first way of passing the columns, and of reading them, in which the model predicts.

    Raises `Refused` with the failure of the likeliest way.
    """
    failures, partial = [], []
    for reading in readings_of(columns):
        for caller in callers:
            try:
                trial = _attempt(caller, reading)
            except Refused as failure:
                failures.append(failure)
                continue
            if not trial.refused:
                return _settle_doubts(trial)
            partial.append(trial)
    if partial:
        return _settle_doubts(partial[0])
    for reading in _rereadings(columns):
        for caller in callers:
            try:
                return _settle_doubts(_attempt(caller, reading))
            except Refused as failure:
                _log.debug("With whole numbers read otherwise, the model %s.", failure)
    raise failures[0]


def _rereadings(columns: Readings) -> Iterator[Readings]:
    """Whole numbers as dates or as text. Each goes back to numbers if that makes no difference."""
    parsed = {name: replace(column, parsed=False, richer=True) for name, column in columns.items() if column.parsed}
    dates = {name: found for name, column in parsed.items() if (found := column.as_dates())}
    texts = {name: column.as_text() for name, column in parsed.items()}
    singles = [{name: one} for each in (dates, texts) for name, one in list(each.items())[:_SINGLE_ROWS]]
    for changed in (*singles, dates, texts, texts | dates):
        if changed:
            yield columns | {name: replace(one, other=parsed[name]) for name, one in changed.items()}


def readings_of(columns: Readings) -> Iterator[Readings]:
    yield columns
    others = {name: column.other for name, column in columns.items() if column.other}
    dates = {name: other for name, other in others.items() if _is_date(other)}
    richer = {name: other for name, other in others.items() if other.richer}
    likelier = {name: other for name, other in others.items() if other.prevails}
    singles = [{name: other} for name, other in list(others.items())[:_SINGLE_ROWS]]
    for changed in {tuple(change): change for change in (dates, richer, likelier, *singles, others) if change}.values():
        yield columns | changed


def _is_date(column: Reading) -> bool:
    return bool(column.values.dtype.kind == "M")


def _predict(predictor: Predictor, frame: pd.DataFrame) -> tuple[Any, Floats]:
    try:
        result = predictor.call(frame)
    except Exception as error:
        raise Refused(f"raised {cause(error)}") from error
    try:
        values = predictor.columns(result)
    except (TypeError, ValueError) as error:
        raise Refused(f"returned something other than a number for each row ({cause(error)})") from error
    if len(values) != len(frame) or not values.size:
        raise Refused(f"returned {counted(len(values), 'value')} for {counted(len(frame), 'row')}")
    if not np.isfinite(values).all():
        raise Refused("predicted NaN or infinity")
    return result, values


def _values(predictor: Predictor, frame: pd.DataFrame) -> Floats | None:
    try:
        return _predict(predictor, frame)[1]
    except Refused as refusal:
        _log.debug("On a probe of %s, the model %s.", counted(len(frame), "row"), refusal)
        return None


def _oddities(columns: Readings) -> list[Oddity]:
    found = []
    for name, column in columns.items():
        values = array_of(column.values)
        if is_plain(values.dtype) and column.unseen is None and np.isfinite(values).all():
            continue
        blank = np.asarray(pd.isna(values))
        kinds = {"is blank": blank if column.unseen is None else blank & ~column.unseen}
        if column.unseen is not None:
            kinds["has a level that the model never saw"] = column.unseen
        if column.values.dtype.kind == "f":
            kinds["is infinite"] = np.isinf(column.values.to_numpy())
        found += [Oddity(name, what, rows) for what, rows in kinds.items() if rows.any()]
    return found


def _sample(usable: Bools, oddities: Sequence[Oddity]) -> Ints:
    """Rows from all over the table, and one with each oddity."""
    rows = np.flatnonzero(usable)
    spread = np.random.default_rng(0).choice(rows, min(_ROWS, len(rows)), replace=False)
    odd = [np.argmax(both) for oddity in oddities if (both := oddity.rows & usable).any()]
    return np.union1d(spread, np.array(odd, dtype=np.intp))


def _attempt(caller: Predictor, columns: Readings) -> Trial:
    spellings = enumerate(column.blank for column in columns.values())
    blanks = tuple((at, one) for at, one in spellings if is_marker(one) or not isinstance(one, float))
    predictor = replace(caller, blanks=blanks)
    oddities = _oddities(columns)
    count = len(next(iter(columns.values())).values)
    rows = _sample(np.ones(count, dtype=bool), oddities)
    try:
        return Trial(predictor, columns, [], rows, *_predict(predictor, frame_of(columns, rows)))
    except Refused:
        refused = _refused(predictor, columns, oddities)
        usable = usable_rows(refused, count)
        if not refused or not usable.any():
            raise
    rows = _sample(usable, oddities)
    return Trial(predictor, columns, refused, rows, *_predict(predictor, frame_of(columns, rows)))


def _refused(predictor: Predictor, columns: Readings, oddities: list[Oddity]) -> list[Oddity]:
    """The oddities that each spoil a row for which the model does predict."""
    if not oddities:
        return []
    plainest = np.argsort(sum(oddity.rows.astype(np.int32) for oddity in oddities), kind="stable")[:_SINGLE_ROWS]
    pairs = (frame_of(columns, np.array([row, row])) for row in plainest)
    good = next((pair for pair in pairs if _values(predictor, pair) is not None), None)
    if good is None:
        return []
    refused = []
    for oddity in oddities:
        spoiled = good.copy()
        spoiled[oddity.column] = columns[oddity.column].values.take([np.argmax(oddity.rows)] * 2).set_axis([0, 1])
        if _values(predictor, spoiled) is None:
            refused.append(oddity)
    return refused


def suspects_in(columns: Readings) -> str:
    """Sentences on what may be why the model fails on every row, each with a leading space."""
    oddities = _oddities(columns)
    found = f" In the table, {'; '.join(map(str, oddities[:5]))}." if oddities else ""
    by_type: dict[str, list[str]] = {}
    for name, column in columns.items():
        if column.inferred:
            by_type.setdefault(_type_name(column), []).append(name)
    read = " and ".join(f"{quoted(names)} as {kind}" for kind, names in by_type.items())
    return f"{found} The model does not state every type, so pdreport read {read}." if read else found


def _settle_doubts(trial: Trial) -> Trial:
    """Where a column has two readings and the model takes both, keep the one that it responds to."""
    trial = _reread_ignored(trial)
    for name, column in trial.columns.items():
        if column.other is None:
            continue
        columns = trial.columns | {name: column.other}
        try:
            result, values = _predict(trial.predictor, frame_of(columns, trial.rows))
        except Refused as refusal:
            _log.debug("With %r as %s, the model %s.", name, _type_name(column.other), refusal)
            continue
        other = replace(trial, columns=columns, result=result, values=values)
        if _agree(trial.values, values):
            # A model that reads "34%" itself has shown which number that is.
            settled = trial.columns | {name: replace(column.other, rival=None)}
            trial = replace(other, columns=settled) if column.other.richer else trial
        elif not _responds(other, name):
            continue
        elif column.other.prevails or not _responds(trial, name):
            trial = other
        else:
            note = (
                f"The model does not say what type {name!r} had in training, and it matters. "
                f"The column was read as {_type_name(column)}; a Parquet file would keep its type."
            )
            trial = replace(trial, columns=trial.columns | {name: replace(column, notes=(*column.notes, note))})
    return trial


def _reread_ignored(trial: Trial) -> Trial:
    """Whole numbers that change nothing may be codes that an encoder knows as text, or a spreadsheet's dates."""
    for name in _ignored(trial, [name for name, column in trial.columns.items() if column.parsed]):
        column = trial.columns[name]
        for other in filter(None, [column.as_dates(), column.as_text()]):
            columns = trial.columns | {name: other}
            try:
                result, values = _predict(trial.predictor, frame_of(columns, trial.rows))
            except Refused as refusal:
                _log.debug("With %r as %s, the model %s.", name, _type_name(other), refusal)
                continue
            reread = replace(trial, columns=columns, result=result, values=values)
            if _responds(reread, name) and not _agree(trial.values, values) and not _responds(trial, name):
                trial = reread
                break
    return trial


def _ignored(trial: Trial, names: list[str]) -> Iterator[str]:
    """Those whose shuffling changes no prediction of some rows. One call tries many."""
    frame = frame_of(trial.columns, trial.rows[:_SHUFFLED_ROWS]) if names else pd.DataFrame()
    for start in range(0, len(names), _SHUFFLED_COLUMNS):
        some = names[start : start + _SHUFFLED_COLUMNS]
        stacked = pd.concat([_shuffled(frame, name) for name in some], ignore_index=True)
        if (values := _values(trial.predictor, stacked)) is not None:
            usual = trial.values[: len(frame)]
            yield from (name for name, own in zip(some, np.split(values, len(some)), strict=True) if _agree(usual, own))


def _shuffled(frame: pd.DataFrame, name: str) -> pd.DataFrame:
    return frame.assign(**{name: frame[name].sample(frac=1, random_state=0).set_axis(frame.index)})


def _type_name(column: Reading) -> str:
    return "dates" if _is_date(column) else "numbers" if column.values.dtype.kind in "biuf" else "text"


def _responds(trial: Trial, name: str) -> bool:
    shuffled = _values(trial.predictor, _shuffled(frame_of(trial.columns, trial.rows), name))
    return shuffled is None or not _agree(trial.values, shuffled)


def _agree(first: Floats, second: Floats, scale: Floats | None = None) -> bool:
    """Equal but for rounding, which in single precision varies with the size of the batch."""
    scale = first if scale is None else scale
    single = (scale == scale.astype(np.float32)).all()
    tolerance = 1e-4 * scale.std(axis=0) + (1e-5 if single else 1e-10) * np.abs(scale).max(axis=0)
    return first.shape == second.shape and bool((np.abs(first - second) <= tolerance).all())


def check_repeatable(trial: Trial) -> None:
    """A row's prediction must depend on that row alone, or its curves would mean nothing."""
    frame = frame_of(trial.columns, trial.rows)
    order = np.argsort(trial.values[:, -1], kind="stable")
    # The rows with the lowest and the highest predictions make the batches least like the whole.
    for part in (order[: max(1, min(5, len(order) // 2))], order[len(order) // 2 :]):
        alone = _values(trial.predictor, frame.take(part).reset_index(drop=True))
        if alone is not None and _agree(trial.values[part], alone, trial.values):
            continue
        again = _values(trial.predictor, frame)
        if again is None or not _agree(trial.values, again):
            raise InputError(
                "The model gave different predictions for the same rows, so its curves would show chance. "
                "Turn off what is random at prediction time, such as sampling or dropout."
            )
        raise InputError(
            "The model's prediction for a row depends on the other rows that it is given, so its curves "
            "would be wrong. A step probably computes a mean, a rank or a list of levels in transform. "
            "Compute that in fit instead."
        )


def why_refused(oddity: Oddity, columns: Readings) -> str:
    """For the terminal only, since it names levels."""
    levels = columns[oddity.column].values[oddity.rows].dropna().unique()
    named = f" ({quoted(levels, 5)})" if len(levels) else ""
    return (
        f"The model cannot predict where {oddity}{named}, first in data row {np.argmax(oddity.rows) + 1}. "
        "Remove those rows, or fill them in as was done for training."
    )
