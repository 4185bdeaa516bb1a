"""Loading the columns that the model and the options call for, each in the type that it needs."""

import logging
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import pandas as pd

from pdreport.arrays import Floats, Ints
from pdreport.errors import InputError, Problems, counted
from pdreport.models import matching
from pdreport.models.description import later_names
from pdreport.models.library import Signature
from pdreport.models.loading import Loaded
from pdreport.models.matching import Roles
from pdreport.models.targets import weights_of
from pdreport.models.trace import find_needs
from pdreport.options import Options
from pdreport.tables.columns import Need, Reading, Writing, convert, infer
from pdreport.tables.table import Loading, Table

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Slot:
    """One input of the model."""

    label: Any
    """The model's name for it, or else the table's."""
    column: str | None
    """The table's name for it. None if the model never reads it and the table does not offer it."""
    need: Need
    read: bool


@dataclass(frozen=True, eq=False)
class Inputs:
    slots: list[Slot]
    has_header: bool
    columns: dict[str, Reading]
    """The inputs that the table has, in the model's order."""
    roles: Roles
    targets: list[pd.Series]
    weights: Floats | None
    ids: pd.Series | None
    groups: dict[str, pd.Series]
    ignored: tuple[str, ...]
    writing: Writing
    notes: list[str]

    def take(self, rows: Ints) -> "Inputs":
        def part(cells: pd.Series) -> pd.Series:
            return cells.take(rows).reset_index(drop=True)

        return replace(
            self,
            columns={name: replace(one, values=part(one.values)) for name, one in self.columns.items()},
            targets=list(map(part, self.targets)),
            weights=None if self.weights is None else self.weights[rows],
            ids=None if self.ids is None else part(self.ids),
            groups={name: part(cells) for name, cells in self.groups.items()},
        )


def read_inputs(loaded: Loaded, signature: Signature, table: Table, given: list[pd.Series], options: Options) -> Inputs:
    """`given` has the targets that came from Python and not from the table."""
    problems = Problems()
    table = matching.with_model_names(table, signature)
    roles = matching.find_roles(table.names, options, problems)
    named = matching.by_name(signature, table)
    found = named or problems.attempt(_in_order, loaded, signature, table, roles, given) or []
    with loaded.inspecting():
        inputs = _inputs(loaded.model, signature, table, list(found), roles)
    matching.check_inputs({one.label: one.column for one in inputs if one.read}, table, roles, problems)
    present = {one.column: one for one in inputs if one.column is not None}
    cells = problems.attempt(_load, table, _forms(present, roles), given) if inputs else None
    if cells is None:
        raise problems.error()
    by_name, notes = cells
    if named is None and table.has_header and signature.count:
        notes = [*notes, "The model does not name its inputs, so the table's columns were taken in order."]
    writing = Writing(table.typed, table.marks, options.date_order)
    columns = {name: problems.attempt(_column, by_name[name], one, writing) for name, one in present.items()}
    weights = problems.attempt(weights_of, by_name[roles.weights[0]], writing) if roles.weights else None
    groups = {name: problems.attempt(infer, by_name[name], writing) for name in roles.group_by if name not in present}
    problems.check()
    return Inputs(
        slots=inputs,
        has_header=table.has_header,
        columns={name: column for name, column in columns.items() if column},
        roles=roles,
        targets=given or [by_name[name] for name in roles.target],
        weights=weights,
        ids=by_name[roles.id[0]] if roles.id else None,
        groups={name: column.values for name, column in groups.items() if column},
        ignored=tuple(name for name in table.names if name not in present),
        writing=writing,
        notes=notes,
    )


def _in_order(loaded: Loaded, signature: Signature, table: Table, roles: Roles, given: list[pd.Series]) -> list[str]:
    # A target given in Python may also be a column of the table, and is then no input.
    twins = tuple(str(target.name) for target in given if target.name in table.names)
    return matching.in_order(signature, later_names(loaded.model), table, replace(roles, drop=roles.drop + twins))


def _inputs(model: Any, signature: Signature, table: Table, columns: list[str | None], roles: Roles) -> list[Slot]:
    if not columns:
        return []
    labels = signature.names or columns
    heads = [pd.Series if name is None else partial(table.sample.get, name) for name in columns]
    needs, unread = find_needs(model, list(map(str, labels)), heads)
    unwanted = {*roles.target, *roles.drop}
    return [
        Slot(label, None if at in unread and column in unwanted else column, need, at not in unread)
        for at, (label, column, need) in enumerate(zip(labels, columns, needs, strict=True))
    ]


def _forms(inputs: dict[str, Slot], roles: Roles) -> dict[str, Loading]:
    forms: dict[str, Loading] = dict.fromkeys([*roles.target, *roles.weights, *roles.group_by], "any")
    forms |= {name: one.need.form for name, one in inputs.items()}
    forms |= dict.fromkeys(roles.id, "text")
    return forms


def _load(table: Table, forms: dict[str, Loading], given: list[pd.Series]) -> tuple[dict[str, pd.Series], list[str]]:
    loaded, notes = table.load(forms or dict.fromkeys(table.names[:1], "text")) if len(table.sample) else ({}, [])
    rows = len(next(iter(loaded.values()), ()))
    if rows < 2:
        raise InputError(
            f"The table has {counted(rows, 'data row')}. Curves need at least 2 rows, and findings "
            "need a few hundred. Give the table that the model was trained or tested on."
        )
    if given and len(given[0]) != rows:
        raise InputError(f"y has {counted(len(given[0]), 'value')}, but there are {rows:,} rows. Give one for each.")
    return loaded, notes


def _column(cells: pd.Series, one: Slot, writing: Writing) -> Reading:
    if one.read:
        return convert(cells, one.need, writing)
    try:
        return replace(infer(cells, writing), other=None, doubt="")
    except InputError as error:
        _log.debug("%r stays text, since the model never reads it. %s", one.column, error)
        return Reading(cells, categorical=True)
