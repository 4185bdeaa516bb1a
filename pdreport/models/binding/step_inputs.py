"""The table as each fitted step is given it, beside what that step knows of its own training table."""

import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from pdreport.arrays import Floats
from pdreport.errors import cause
from pdreport.models.chain.assembly import Assembly
from pdreport.models.chain.preparation import Preparation
from pdreport.models.chain.trace import Strand, Strands, branch_columns, feed_strands, follow, input_strands
from pdreport.models.libraries import Forms, library_of
from pdreport.models.libraries.base import is_a, method_of
from pdreport.models.libraries.forms import Forest, Form, Network, Seen, Unreadable
from pdreport.models.libraries.wrappers import is_passthrough, unwrap
from pdreport.models.predictor import Predictor
from pdreport.tables.frames import Matrix, dense, numbers

_log = logging.getLogger(__name__)
_MOST_NODES = 200_000
_MOST_CELLS = 20_000_000


@dataclass(frozen=True)
class Sighting:
    """One column at one step."""

    column: str | None
    """The table's column that it comes from, if that is a single one."""
    unchanged: bool
    values: Floats
    seen: Seen
    saw_blank: Callable[[], bool | None] = lambda: None
    """Whether the step's training table had a blank there. It is slow to ask, and seldom needed."""


@dataclass(frozen=True)
class Encounter:
    """What one step is given."""

    step: Any
    sightings: Sequence[Sighting] = ()
    network: Network | None = None
    """Set for a linear model or a perceptron, which keeps nothing but its weights."""
    table: Floats | None = None
    within: int = 0
    """The same for steps that were fitted together, as in one Pipeline."""


@dataclass(frozen=True)
class _Scope:
    names: list[str]
    """Of the table's columns."""
    forms: Forms


def encounters_of(predictor: Predictor, rows: pd.DataFrame) -> list[Encounter]:
    """In the order of the steps. Whatever cannot be looked into is left out."""
    names = list(rows.columns)
    strands = input_strands(names, predictor.constants)
    encounters: list[Encounter] = []
    try:
        steps, scope = [*predictor.steps, predictor.model], _Scope(names, predictor.forms)
        encounters.extend(_walk(steps, predictor.to_model(rows), strands, scope))
    except Exception as error:
        _log.info("The model cannot be followed further, to see what it was trained on (%s).", cause(error))
    return encounters


def _walk(steps: Sequence[Any], table: Matrix, strands: Strands | None, scope: _Scope) -> Iterator[Encounter]:
    for at, step in enumerate(steps, 1):
        if not is_passthrough(step):
            found = _enter(step, table, strands, scope)
            yield from found if isinstance(step, Assembly) else (replace(one, within=id(step)) for one in found)
            if at < len(steps):
                table = step.transform(table.copy() if hasattr(table, "copy") else table)
                if isinstance(step, Preparation):
                    strands = _prepared(steps[at].inputs, scope.names)
                else:
                    strands = strands and follow([step], strands)


def _prepared(outputs: list[str], names: list[str]) -> Strands:
    """An output of the user's function is taken to come from the column of the same name."""
    return [Strand(frozenset([names.index(name)] if name in names else []), name, guessed=True) for name in outputs]


def _enter(step: Any, table: Matrix, strands: Strands | None, scope: _Scope) -> Iterator[Encounter]:
    if isinstance(step, Assembly):
        build = step.feeder(table)
        fed = feed_strands(step, strands) if strands else [None] * len(step.feeds)
        for stage, own in zip(step.stages, fed, strict=False):
            yield from _walk([stage.step], build(stage.feed), own, scope)
    elif is_a(step, "ColumnTransformer"):
        for (_, branch, selection), chosen in zip(
            step.transformers_, branch_columns(step, table.shape[1]), strict=True
        ):
            if chosen and not is_passthrough(branch) and not np.isscalar(selection):
                part = table.iloc[:, chosen] if isinstance(table, pd.DataFrame) else table[:, chosen]
                yield from _enter(branch, part, strands and [strands[at] for at in chosen], scope)
    elif (wrapper := unwrap(step)) and not is_a(step, "RFE"):
        for member in wrapper.members[: 1 if wrapper.alike else None]:
            yield from _walk([*wrapper.steps, member], table, strands, scope)
    elif np.ndim(table) == 2 and np.prod(table.shape) <= _MOST_CELLS:
        yield from _encounter(step, table, strands, scope)


def _encounter(step: Any, table: Matrix, strands: Strands | None, scope: _Scope) -> Iterator[Encounter]:
    width = table.shape[1]
    own = strands if strands and len(strands) == width else [Strand(frozenset())] * width
    columns = [scope.names[min(one.inputs)] if len(one.inputs) == 1 else one.label for one in own]
    seen, form = _kept_by(step, width, scope.forms)
    if isinstance(form, Network):
        yield Encounter(step, (), form, dense(numbers(table)))
    elif seen:
        values = dense(form.encode(table), form.absent) if isinstance(form, Forest) else dense(numbers(table))
        blanks = cache(lambda: library_of(step).saw_blanks(step, form) if isinstance(form, Forest) else {})
        sightings = [
            Sighting(column, strand.label is not None and not strand.guessed, cells, known, partial(_at, blanks, at))
            for at, (column, strand, cells, known) in enumerate(zip(columns, own, values.T, seen, strict=False))
            if len(known.marks) and np.isfinite(known.marks).all()
        ]
        yield Encounter(step, sightings)


def _at(blanks: Callable[[], Mapping[int, bool]], column: int) -> bool | None:
    return blanks().get(column)


def seen_in(step: Any, width: int) -> Sequence[Seen]:
    """For each of its columns, or nothing."""
    return _kept_by(step, width, Forms())[0]


def _kept_by(step: Any, width: int, forms: Forms) -> tuple[Sequence[Seen], Form | None]:
    """What it has seen, and its form if it had to be read for that."""
    seen = library_of(step).seen(step)
    form = None if seen else _form(step, forms)
    return _splits(form, width) if isinstance(form, Forest) else seen, form


def _form(step: Any, forms: Forms) -> Form | None:
    try:
        return forms.of(step, method) if (method := method_of(step)) else None
    except Unreadable as reason:
        _log.debug("Nothing is known of what %s was trained on: %s.", type(step).__name__, reason)
        return None


def _splits(forest: Forest, width: int) -> list[Seen]:
    column, threshold, blank_left, left, sets = (
        getattr(forest.nodes, name)[:_MOST_NODES]
        for name in ("column", "threshold", "missing_left", "left", "category_set")
    )
    # A split at infinity only parts blanks from the rest.
    splits = np.flatnonzero((left >= 0) & (sets < 0) & (np.abs(threshold) < 1e37))
    splits = splits[np.lexsort((threshold[splits], column[splits]))]
    edges = np.searchsorted(column[splits], np.arange(width + 1))
    return [Seen("splits", threshold[own], blank_left[own] > 0) for own in (splits[a:b] for a, b in pairwise(edges))]
