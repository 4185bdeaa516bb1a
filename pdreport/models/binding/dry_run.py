"""Trying the model on a few rows: which reading of the table it takes, and whether it can be trusted."""

import logging
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from pdreport.arrays import Bools, Ints
from pdreport.errors import InputError, quoted
from pdreport.models.binding.ambiguous_types import readings_of, rereadings_of, settle_doubts, type_name
from pdreport.models.binding.probes import Oddity, Readings, Refused, Trial, agree, checked_answer, frame_of, probe
from pdreport.models.libraries.base import uncallable
from pdreport.models.predictor import Predictor
from pdreport.tables.column_spec import is_marker
from pdreport.tables.frames import array_of, is_plain

_log = logging.getLogger(__name__)

_ROWS = 128
_SINGLE_ROWS = 12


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
                return settle_doubts(trial)
            partial.append(trial)
    if partial:
        return settle_doubts(partial[0])
    for reading in rereadings_of(columns):
        for caller in callers:
            try:
                return settle_doubts(_attempt(caller, reading))
            except Refused as failure:
                _log.debug("With whole numbers read otherwise, the model %s.", failure)
    raise failures[0]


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
        return Trial(predictor, columns, [], rows, *checked_answer(predictor, frame_of(columns, rows)))
    except Refused:
        refused = _refused(predictor, columns, oddities)
        usable = usable_rows(refused, count)
        if not refused or not usable.any():
            raise
    rows = _sample(usable, oddities)
    return Trial(predictor, columns, refused, rows, *checked_answer(predictor, frame_of(columns, rows)))


def _refused(predictor: Predictor, columns: Readings, oddities: list[Oddity]) -> list[Oddity]:
    """The oddities that each spoil a row for which the model does predict."""
    if not oddities:
        return []
    plainest = np.argsort(sum(oddity.rows.astype(np.int32) for oddity in oddities), kind="stable")[:_SINGLE_ROWS]
    pairs = (frame_of(columns, np.array([row, row])) for row in plainest)
    good = next((pair for pair in pairs if probe(predictor, pair) is not None), None)
    if good is None:
        return []
    refused = []
    for oddity in oddities:
        spoiled = good.copy()
        spoiled[oddity.column] = columns[oddity.column].values.take([np.argmax(oddity.rows)] * 2).set_axis([0, 1])
        if probe(predictor, spoiled) is None:
            refused.append(oddity)
    return refused


def suspects_in(columns: Readings) -> str:
    """Sentences on what may be why the model fails on every row, each with a leading space."""
    oddities = _oddities(columns)
    found = f" In the table, {'; '.join(map(str, oddities[:5]))}." if oddities else ""
    by_type: dict[str, list[str]] = {}
    for name, column in columns.items():
        if column.inferred:
            by_type.setdefault(type_name(column), []).append(name)
    read = " and ".join(f"{quoted(names)} as {kind}" for kind, names in by_type.items())
    return f"{found} The model does not state every type, so pdreport read {read}." if read else found


def check_repeatable(trial: Trial) -> None:
    """A row's prediction must depend on that row alone, or its curves would mean nothing."""
    frame = frame_of(trial.columns, trial.rows)
    order = np.argsort(trial.values[:, -1], kind="stable")
    # The rows with the lowest and the highest predictions make the batches least like the whole.
    for part in (order[: max(1, min(5, len(order) // 2))], order[len(order) // 2 :]):
        alone = probe(trial.predictor, frame.take(part).reset_index(drop=True))
        if alone is not None and agree(trial.values[part], alone, trial.values):
            continue
        again = probe(trial.predictor, frame)
        if again is None or not agree(trial.values, again):
            raise uncallable(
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
        "Remove those rows, or say with --fill what training put there."
    )
