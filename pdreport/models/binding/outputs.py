"""Naming the columns of a model's result, and choosing those to report."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from pdreport.arrays import Floats
from pdreport.errors import InputError, counted, did_you_mean, quoted
from pdreport.links import IDENTITY, LOGIT, SOFTMAX, Link
from pdreport.models.libraries.base import Answer
from pdreport.models.predictor import Predictor, is_per_target
from pdreport.options import split_names
from pdreport.report.values import ModelTask
from pdreport.tables.spelling import match_levels

MAX_OUTPUTS = 100

_NOTES = {
    "score": "The model gives no probabilities, so the curves show its decision score.",
    "ranks": "The model ranks rows. Its score has no unit, and only puts the rows of one list in order.",
    "label": "The model gives only labels, so a chance here is the share of rows that get the label.",
}


@dataclass(frozen=True)
class OutputColumn:
    name: str
    column: int
    """In the method's result."""
    target: int | None = 0
    """Which target column it predicts, or None if it cannot be compared with any."""
    label: int | None = None
    """The position of its class among that target's classes."""
    opposite: bool = False
    quantile: float | None = None


@dataclass(frozen=True)
class Outputs:
    task: ModelTask
    link: Link
    offered: tuple[OutputColumn, ...]
    classes: tuple[tuple[Any, ...], ...] = ()
    """For each target of a classifier, its labels."""
    either: bool = False
    """Two classes mirror each other, so only one is reported."""
    notes: tuple[str, ...] = ()

    def called(self, names: Mapping[Any, Any]) -> "Outputs":
        """With the classes of its one target under these names, if each has one."""
        if len(self.classes) != 1 or not all(label in names for label in self.classes[0]):
            return self
        labels = tuple(names[label] for label in self.classes[0])
        offered = tuple(replace(one, name=str(labels[one.label or 0])) for one in self.offered)
        return replace(self, offered=offered, classes=(labels,))

    def predictor(self, caller: Predictor, chosen: Sequence[OutputColumn]) -> Predictor:
        names, keep = tuple(output.name for output in chosen), tuple(output.column for output in chosen)
        link = self.link.mirrored() if chosen[0].opposite else self.link
        label = chosen[0].label if self.either else None
        return replace(
            caller, task=self.task, link=link, outputs=names, keep=keep, opposite=chosen[0].opposite, label=label
        )


def name_outputs(answer: Answer, result: Any, values: Floats, targets: Sequence[str]) -> Outputs:
    """`values` is the method's `result` as (rows, columns). `targets` has the names that are known."""
    width = answer.kept or values.shape[1]
    if answer.means:
        names = _target_names((), width, result, answer.means[0])
        offered = tuple(OutputColumn(name, at, None) for at, name in enumerate(names))
        return Outputs(
            "score" if answer.kind == "score" else "regression", answer.link, offered, notes=answer.means[1:]
        )
    if answer.ranks and width == 1:
        outputs = Outputs("score", IDENTITY, (OutputColumn("ranking score", 0),))
    elif answer.kind == "value" and len(answer.quantiles) == width:
        of = f" of {targets[0]}" if len(targets) == 1 else ""
        offered = tuple(
            OutputColumn(_percentile(share) + of, at, quantile=share) for at, share in enumerate(answer.quantiles)
        )
        outputs = Outputs("regression", answer.link, offered)
    elif answer.kind == "value" or (answer.kind == "score" and answer.classes is None):
        names = _target_names(targets, width, result, "prediction" if answer.kind == "value" else "score")
        offered = tuple(OutputColumn(name, column, column) for column, name in enumerate(names))
        outputs = Outputs(
            "regression" if answer.kind == "value" else "score",
            answer.link,
            offered,
        )
    elif is_per_target(result):
        outputs = _per_target(answer, [part.shape[1] for part in result], targets)
    else:
        named = isinstance(result, pd.DataFrame) and answer.classes is None and width > 1
        outputs = _classes(replace(answer, classes=list(result.columns)) if named else answer, values, targets)
    _check_count(len(outputs.offered))
    kind: str = "score" if outputs.task == "score" and answer.kind == "probability" else answer.kind
    kind = "ranks" if answer.ranks else kind
    return replace(outputs, notes=(_NOTES[kind],) if kind in _NOTES else ())


def _percentile(share: float) -> str:
    number = f"{100 * share:.4g}"
    ending = "th" if number[-2:-1] == "1" else {"1": "st", "2": "nd", "3": "rd"}.get(number[-1], "th")
    return "median" if share == 0.5 else f"{number}{ending} percentile"


def _target_names(targets: Sequence[str], count: int, result: Any = None, stem: str = "output") -> list[str]:
    if len(targets) == count:
        return list(targets)
    if count == 1:
        return [stem]
    if isinstance(result, pd.DataFrame) and result.columns.inferred_type == "string" and result.columns.is_unique:
        return list(result.columns)
    return [f"{stem} {number}" for number in range(1, count + 1)]


def _per_target(answer: Answer, widths: list[int], targets: Sequence[str]) -> Outputs:
    lists = [range(width) for width in widths] if answer.classes is None else answer.classes
    classes = tuple(tuple(labels) for labels in lists)
    offered, start = [], 0
    for target, (name, labels) in enumerate(zip(_target_names(targets, len(widths)), classes, strict=True)):
        for label in [1] if len(labels) == 2 else range(len(labels)):
            flag = len(labels) == 2 and labels[1] == 1 and labels[0] == 0
            offered.append(OutputColumn(name if flag else f"{name} = {labels[label]}", start + label, target, label))
        start += len(labels)
    return Outputs("multilabel", LOGIT, tuple(offered), classes)


def _classes(answer: Answer, values: Floats, targets: Sequence[str]) -> Outputs:
    width = values.shape[1]
    given = answer.classes is not None and np.ndim(answer.classes[0]) == 0
    labels = tuple(answer.classes) if given else tuple(range(max(width, 2)))
    scores = answer.kind == "score" or values.min() < -1e-6 or values.max() > 1 + 1e-6
    exclusive = width == 1 or np.allclose(values.sum(axis=1), 1, atol=1e-4)
    # Chances are taken to add in log-odds, unless the model names another curve.
    link = answer.link if answer.link.name in ("log", "transformed") else LOGIT
    link = IDENTITY if scores or answer.kind == "label" else link
    if answer.pairwise and len(labels) > 2:
        pairs = enumerate(combinations(labels, 2))
        return Outputs(
            "score", link, tuple(OutputColumn(f"{one} against {other}", at, None) for at, (one, other) in pairs)
        )
    if len(labels) == 2 and width <= 2 and (exclusive or scores) and len(targets) < 2:
        first = OutputColumn(str(labels[0]), 0, label=0, opposite=width == 1 or scores)
        second = OutputColumn(str(labels[1]), width - 1, label=1)
        both = (replace(first, column=second.column) if first.opposite else first, second)
        return Outputs("score" if scores else "binary", link, both, (labels,), either=True)
    if not exclusive and (len(targets) == width or len(labels) != width):
        offered = tuple(OutputColumn(name, at, at, 1) for at, name in enumerate(_target_names(targets, width)))
        return Outputs("score" if scores else "multilabel", link, offered, ((0, 1),) * width)
    if len(labels) != width:
        raise InputError(
            f"The model lists {len(labels)} classes, but {answer.method} returns {counted(width, 'column')}. "
            "Give a function that returns one number for each row, as FILE.py:NAME."
        )
    task: ModelTask = "score" if scores else "binary" if width == 1 else "multiclass" if exclusive else "multilabel"
    offered = tuple(OutputColumn(str(label), at, label=at) for at, label in enumerate(labels))
    return Outputs(task, SOFTMAX if task == "multiclass" and link is LOGIT else link, offered, (labels,))


def choose(
    outputs: Outputs, asked: Sequence[str], aliases: dict[str, int]
) -> tuple[list[OutputColumn], tuple[int, ...]]:
    """The predictor's outputs, and the positions among them to report.

    `aliases` has the table's own words for the classes of a single target.
    """
    names = [output.name for output in outputs.offered]
    wanted = split_names(asked, [*names, *aliases])
    positions = [*range(len(names)), *aliases.values()]
    own, other = match_levels(wanted, names), match_levels(wanted, list(aliases))
    found = np.where(own >= 0, own, np.where(other >= 0, other + len(names), -1))
    if unknown := [name for name, at in zip(wanted, found, strict=True) if at < 0]:
        raise InputError(
            *(
                f"--class names {name!r}, but the model's {'classes' if outputs.classes else 'outputs'} are "
                f"{quoted(names, 30)}.{did_you_mean(name, names)}"
                for name in unknown
            )
        )
    picked = sorted({positions[at] for at in found})
    if not outputs.either:
        return list(outputs.offered), tuple(picked or range(len(names)))
    if len(picked) > 1:
        raise InputError("--class names both classes, whose curves mirror each other. Name one of them.")
    return [outputs.offered[picked[0] if picked else 1]], (0,)


def _check_count(count: int) -> None:
    if count > MAX_OUTPUTS:
        raise InputError(
            f"The model has {count:,} outputs or classes, and the limit is {MAX_OUTPUTS:,}. "
            "Give a function that returns only those that matter, as FILE.py:NAME."
        )
