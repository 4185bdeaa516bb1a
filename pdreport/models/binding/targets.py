"""The target's true values, in the terms of the model's outputs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pdreport.arrays import Floats, Ints
from pdreport.errors import InputError, counted, quoted
from pdreport.models.binding.outputs import OutputColumn
from pdreport.options import MIN_LEVEL_ROWS
from pdreport.tables.amounts import takes_fractions
from pdreport.tables.cells import BLANKS, TRUTHS, tidy
from pdreport.tables.parsed_column import number_reading, read_numbers
from pdreport.tables.spelling import match_levels
from pdreport.tables.table import Writing

_YES_OR_NO = {
    **TRUTHS,
    **dict.fromkeys(["no", "n", "0", "0.0", "-1", "negative"], False),
    **dict.fromkeys(["yes", "y", "1", "1.0", "positive"], True),
}
_ROWS_PER_LABEL = 200
_CLEAR_GAP = 3.0
"""In standard errors."""

Chances = Callable[[Ints], Floats]
"""For some rows, the model's (rows, classes) probabilities or scores."""


@dataclass(frozen=True, eq=False)
class Labelled:
    """One target column, matched to a classifier's classes."""

    classes: Ints
    """For each row, the position of its class, or -1."""
    aliases: dict[str, int]
    notes: list[str]


def given_targets(y: Any, data: Any) -> list[pd.Series]:
    """The columns of a `y` given in Python, indexed from 0. Each has a text name or None."""
    indexed = isinstance(y, pd.Series | pd.DataFrame) and isinstance(data, pd.DataFrame) and len(y) == len(data)
    if indexed and not y.index.equals(data.index) and y.index.isin(data.index).all():
        raise InputError(
            "y has the index labels of X in another order, so its rows could be meant by label or by position. "
            "Give y.loc[X.index] or y.to_numpy()."
        )
    if isinstance(y, pd.Series):
        columns = [y]
    elif np.ndim(y) in (1, 2):
        columns = [column for _, column in pd.DataFrame(y).items()]
    else:
        raise InputError(f"y is a {type(y).__name__}. Expected a column's name, or one value for each row.")
    return [one.reset_index(drop=True).rename(one.name if isinstance(one.name, str) else None) for one in columns]


def match_classes(cells: pd.Series, classes: Sequence[Any], chances: Chances | None) -> Labelled:
    codes, distinct = pd.factorize(cells)
    found = match_levels(distinct, classes)
    real = np.flatnonzero((found >= 0) | [tidy(label) not in {*BLANKS, "?"} for label in distinct])
    labels = [distinct[at] for at in real]
    rows = np.bincount(codes[codes >= 0], minlength=len(distinct))[real]
    subject = "The target" if cells.name is None else f"The target {cells.name!r}"
    notes, aliases = [], {}
    if (found[real] < 0).any():
        paired = _by_meaning(labels, classes)
        # Labels 1 and 2 share a number with classes 0 and 1, and that says nothing of which is which.
        numbered = not pd.to_numeric(pd.Series(labels, dtype=object), errors="coerce").hasnans
        recoded = len(labels) == len(classes) and (numbered or (found < 0).all())
        if paired is None and chances and recoded:
            paired = _by_prediction(labels, [np.flatnonzero(codes == at) for at in real], chances)
        if paired is not None:
            found[real] = paired
            aliases = dict(zip(map(str, labels), paired, strict=True))
            notes.append(_pairing_note(subject, labels, rows, paired, classes))
        elif (unknown := rows[found[real] < 0].sum()) > rows.sum() / 2 or recoded:
            raise InputError(
                f"{subject} holds {quoted(labels, 6)}, but the model's classes are {quoted(classes, 6)}, "
                "and which is which is not clear. Write the target as it was in training, or --drop it."
            )
        else:
            notes.append(f"{subject} is none of the model's classes in {counted(unknown, 'row')}.")
    return Labelled(np.append(found, -1)[codes], aliases, notes)


def _pairing_note(subject: str, labels: list[Any], rows: Ints, paired: list[int], classes: Sequence[Any]) -> str:
    pairs = [
        f"{repr(str(label)) if count >= MIN_LEVEL_ROWS else 'a rare label'} as {classes[at]}"
        for at, count, label in sorted(zip(paired, rows, map(str, labels), strict=True))
    ]
    return f"{subject} is written differently from the model's classes. It was read with {', '.join(pairs)}."


def _by_meaning(labels: list[Any], classes: Sequence[Any]) -> list[int] | None:
    """Yes and no in other words."""
    sides = [_YES_OR_NO.get(tidy(label).lower()) for label in classes]
    meanings = [_YES_OR_NO.get(tidy(label).lower()) for label in labels]
    if len(classes) == 2 and set(sides) == {False, True} and None not in meanings:
        return [sides.index(meaning) for meaning in meanings]
    return None


def _by_prediction(labels: list[Any], rows: list[Ints], chances: Chances) -> list[int] | None:
    """The pairing that the model's own predictions clearly show. Sorted order needs less evidence."""
    from scipy.optimize import linear_sum_assignment

    taken = [some[:: max(1, len(some) // _ROWS_PER_LABEL)] for some in rows]
    owner = np.repeat(np.arange(len(labels)), list(map(len, taken)))
    predicted = chances(np.concatenate(taken))
    known = np.isfinite(predicted).all(axis=1)
    predicted, owner = predicted[known], owner[known]
    if len(set(owner)) < len(labels):
        return None
    gaps = np.empty((len(labels), len(labels)))
    for label in range(len(labels)):
        own, rest = predicted[owner == label], predicted[owner != label]
        error = predicted.std(axis=0) * np.sqrt(1 / len(own) + 1 / len(rest))
        gaps[label] = (own.mean(axis=0) - rest.mean(axis=0)) / np.maximum(error, 1e-12)
    paired = linear_sum_assignment(gaps, maximize=True)[1]
    clear = gaps[np.arange(len(labels)), paired] > _CLEAR_GAP
    in_sorted_order = (np.argsort(paired) == np.argsort(list(map(str, labels)))).all()
    return list(map(int, paired)) if clear.all() or (in_sorted_order and clear.any()) else None


def truth_of(
    outputs: Sequence[OutputColumn],
    targets: Sequence[pd.Series],
    labelled: Sequence[Labelled],
    writing: Writing,
    predicted: Floats,
) -> Floats:
    """(rows, outputs), as `Problem.truth`. `predicted` has the model's result for some rows."""
    columns = []
    for output in outputs:
        assert output.target is not None
        if labelled:
            classes = labelled[output.target].classes
            columns.append(np.where(classes < 0, np.nan, classes == output.label))
        else:
            cells = targets[output.target]
            columns.append(_amounts(cells.rename(cells.name or "y"), writing, predicted[:, output.column]))
    return np.column_stack(columns)


def _amounts(cells: pd.Series, writing: Writing, predicted: Floats) -> Floats:
    if cells.dtype.kind == "O":
        # A function or a regressor may well predict the chance of a "Yes".
        meanings = {label: _YES_OR_NO.get(tidy(label).lower()) for label in cells.dropna().unique()[:20]}
        words = {label: meaning for label, meaning in meanings.items() if tidy(label) not in BLANKS}
        if len(words) == 2 and set(words.values()) == {False, True} and not any(tidy(w)[-1].isdigit() for w in words):
            return np.asarray(cells.astype(object).map(words), dtype=np.float64)
    column = number_reading(cells, writing)
    values = column.values
    if column.rival and column.rival.kind == "fraction":
        values = column.rival.values if takes_fractions(values, predicted, column.rival) else values
    elif column.rival:
        values = read_numbers(cells, writing)
    if values.dtype.kind not in "biuf":
        raise InputError(f"The target {cells.name!r} holds dates, but the model predicts numbers. Name another.")
    amounts = values.to_numpy(np.float64)
    return np.where(np.isfinite(amounts), amounts, np.nan)
