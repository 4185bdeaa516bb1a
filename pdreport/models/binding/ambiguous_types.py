"""Columns that can be read in two ways, such as text or dates, of which the model does not say which it takes."""

import logging
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from pdreport.models.binding.probes import Readings, Refused, Trial, agree, checked_answer, frame_of, probe
from pdreport.tables.frames import with_shuffled
from pdreport.tables.parsed_column import Reading

_log = logging.getLogger(__name__)
_MOST_SINGLES = 12
_SHUFFLED_ROWS, _SHUFFLED_COLUMNS = 48, 50


def readings_of(columns: Readings) -> Iterator[Readings]:
    yield columns
    others = {name: column.other for name, column in columns.items() if column.other}
    dates = {name: other for name, other in others.items() if _is_date(other)}
    richer = {name: other for name, other in others.items() if other.richer}
    likelier = {name: other for name, other in others.items() if other.prevails}
    singles = [{name: other} for name, other in list(others.items())[:_MOST_SINGLES]]
    for changed in {tuple(change): change for change in (dates, richer, likelier, *singles, others) if change}.values():
        yield columns | changed


def rereadings_of(columns: Readings) -> Iterator[Readings]:
    """Whole numbers as text. Each goes back to numbers if that makes no difference."""
    texts = {
        name: replace(column.as_text(), other=replace(column, parsed=False, richer=True))
        for name, column in columns.items()
        if column.parsed
    }
    singles = [{name: one} for name, one in list(texts.items())[:_MOST_SINGLES]]
    return (columns | changed for changed in (*singles, texts) if changed)


def _is_date(column: Reading) -> bool:
    return bool(column.values.dtype.kind == "M")


def settle_doubts(trial: Trial) -> Trial:
    """Where a column has two readings and the model takes both, keep the one that it responds to."""
    trial = _reread_ignored(trial)
    for name, column in trial.columns.items():
        if column.other is None or (other := _read_as(trial, name, column.other)) is None:
            continue
        if agree(trial.values, other.values):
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
                f"The column was read as {type_name(column)}; a Parquet file would keep its type."
            )
            trial = replace(trial, columns=trial.columns | {name: replace(column, notes=(*column.notes, note))})
    return trial


def _read_as(trial: Trial, name: str, reading: Reading) -> Trial | None:
    """The trial with another reading of one column, if the model takes that."""
    columns = trial.columns | {name: reading}
    try:
        result, values = checked_answer(trial.predictor, frame_of(columns, trial.rows))
    except Refused as refusal:
        _log.debug("With %r as %s, the model %s.", name, type_name(reading), refusal)
        return None
    return replace(trial, columns=columns, result=result, values=values)


def _reread_ignored(trial: Trial) -> Trial:
    """Whole numbers that change nothing may be codes that an encoder knows as text."""
    for name in _ignored(trial, [name for name, column in trial.columns.items() if column.parsed]):
        text = _read_as(trial, name, trial.columns[name].as_text())
        if text and _responds(text, name) and not agree(trial.values, text.values) and not _responds(trial, name):
            trial = text
    return trial


def _ignored(trial: Trial, names: list[str]) -> Iterator[str]:
    """Those whose shuffling changes no prediction of some rows. One call tries many."""
    frame = frame_of(trial.columns, trial.rows[:_SHUFFLED_ROWS]) if names else pd.DataFrame()
    for start in range(0, len(names), _SHUFFLED_COLUMNS):
        some = names[start : start + _SHUFFLED_COLUMNS]
        stacked = pd.concat([with_shuffled(frame, name) for name in some], ignore_index=True)
        if (values := probe(trial.predictor, stacked)) is not None:
            usual = trial.values[: len(frame)]
            yield from (name for name, own in zip(some, np.split(values, len(some)), strict=True) if agree(usual, own))


def type_name(column: Reading) -> str:
    return "dates" if _is_date(column) else "numbers" if column.values.dtype.kind in "biuf" else "text"


def _responds(trial: Trial, name: str) -> bool:
    shuffled = probe(trial.predictor, with_shuffled(frame_of(trial.columns, trial.rows), name))
    return shuffled is None or not agree(trial.values, shuffled)
