"""Loading the columns that the model and the options call for, each in the type that it needs."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import pandas as pd

from pdreport.arrays import Floats, Ints
from pdreport.errors import InputError, Problems, counted, quoted
from pdreport.models.binding.columns import check_inputs, in_order, match_inputs
from pdreport.models.chain.codes import refuse_words
from pdreport.models.chain.trace import find_needs
from pdreport.models.libraries.base import Signature
from pdreport.models.libraries.description import later_names
from pdreport.models.loading.bundles import Saved
from pdreport.options import Options
from pdreport.tables.blanks import as_groups, blanked, fills_for
from pdreport.tables.cells import BLANKS
from pdreport.tables.column_spec import Need
from pdreport.tables.columns import convert
from pdreport.tables.parsed_column import Reading, infer
from pdreport.tables.roles import Roles, exposure_of, weights_of
from pdreport.tables.rows import LEFT_OUT
from pdreport.tables.table import Loading, Table, Writing

_log = logging.getLogger(__name__)

_FILLER = re.compile("(?i)unknown|missing|none")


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
    exposure: Floats | None
    ids: pd.Series | None
    queries: pd.Series | None
    groups: dict[str, pd.Series]
    ignored: tuple[str, ...]
    writing: Writing
    notes: list[str]
    positions: Ints | None = None
    """Of each row in the table, if some were left out."""
    left_out: tuple[str, ...] = ()
    """Sentences that say so."""

    @property
    def rows(self) -> int:
        return len(next(iter(self.columns.values())).values)

    def leaving_out(self, kept: Ints, why: str) -> "Inputs":
        def part(cells: pd.Series) -> pd.Series:
            return cells.take(kept).reset_index(drop=True)

        if self.weights is not None and not self.weights[kept].any():
            raise InputError("The weights are 0 in every row that the model can take. Give some a weight above 0.")
        note = f"The report leaves out {counted(self.rows - len(kept), 'row')} of {self.rows:,}, because {why}."
        return replace(
            self,
            columns={name: column.take(kept) for name, column in self.columns.items()},
            targets=list(map(part, self.targets)),
            weights=None if self.weights is None else self.weights[kept],
            exposure=None if self.exposure is None else self.exposure[kept],
            ids=None if self.ids is None else part(self.ids),
            queries=None if self.queries is None else part(self.queries),
            groups={name: part(cells) for name, cells in self.groups.items()},
            positions=kept if self.positions is None else self.positions[kept],
            left_out=(*self.left_out, note),
        )


def find_slots(
    saved: Saved,
    steps: Sequence[Any],
    signature: Signature,
    table: Table,
    roles: Roles,
    problems: Problems,
    subject: str = "The table",
) -> list[Slot]:
    """The inputs of the steps, or of the model if there are none."""
    columns: Sequence[str | None] | None
    if steps:
        own = set(table.names)
        columns = [name if name in own else None for name in signature.names or ()]
    elif (columns := match_inputs(signature, table)) is None:
        offered = [name for name in table.names if name not in roles.aside]
        inputs = [name for name in offered if name not in roles.group_by]
        offered = inputs if len(inputs) == signature.count else offered
        later, hints = later_names(saved.model), roles.about_twins + saved.beside
        columns = problems.attempt(in_order, signature, later, offered, table, "The model", hints)
    if not columns:
        return []
    labels = signature.names or columns
    heads = [pd.Series if name is None else partial(table.sample.get, name) for name in columns]
    with saved.loaded.inspecting():
        needs, unread = find_needs([*steps, saved.model], list(map(str, labels)), heads)
    unwanted = {*roles.target, *roles.drop}
    slots = [
        Slot(label, None if at in unread and column in unwanted else column, need, at not in unread)
        for at, (label, column, need) in enumerate(zip(labels, columns, needs, strict=True))
    ]
    read = {one.label: one.column for one in slots if one.read}
    check_inputs(read, table, roles, problems, subject, saved.beside)
    return slots


def read_inputs(
    slots: list[Slot],
    table: Table,
    roles: Roles,
    given: list[pd.Series],
    options: Options,
    problems: Problems,
    beside: str | None,
) -> Inputs:
    """`beside` is for the message on text where numbers are needed. None says that --prepare takes any column."""
    present = {one.column: one for one in slots if one.column is not None}
    cells = problems.attempt(_load, table, _forms(present, roles), given) if slots else None
    if cells is None:
        raise problems.error()
    by_name, notes = cells
    writing = table.writing(options)
    by_name |= {name: blanked(by_name[name], options.missing, one.need) for name, one in present.items()}
    said = fills_for(table.names, options)
    for name, one in present.items():
        if one.need.fillers and name not in said and by_name[name].astype(object).fillna("").isin(BLANKS).any():
            likely = next((level for level in one.need.fillers if _FILLER.search(level)), "blank")
            problems.add(
                f"{name!r} has blanks, and the model has a dummy for {quoted(one.need.fillers, 5)}, which no row has. "
                f"If training put one in the blanks, add --fill {name}=LEVEL. If not, add --fill {name}=blank.",
                fix={"fill": [f"{name}={likely}"]},
            )
    if beside is not None and not problems:
        refuse_words({name: (by_name[name], one.need) for name, one in present.items() if one.read}, options, beside)
    columns = {
        name: problems.attempt(_column, by_name[name], one, writing, beside is None) for name, one in present.items()
    }
    weights, exposure = (
        problems.attempt(read, by_name[names[0]], writing) if names else None
        for read, names in ((weights_of, roles.weights), (exposure_of, roles.exposure))
    )
    # Levels that the model knows are already spelt its way.
    grouped = [name for name in roles.group_by if name not in present or present[name].need.kind in ("any", "text")]
    groups = {name: problems.attempt(as_groups, by_name[name], writing) for name in grouped}
    problems.check()
    totals = tuple(note for note in notes if note.endswith(LEFT_OUT))
    return Inputs(
        slots=slots,
        has_header=table.has_header,
        columns={name: column for name, column in columns.items() if column},
        roles=roles,
        targets=given or [by_name[name] for name in roles.target],
        weights=weights,
        exposure=exposure,
        ids=by_name[roles.id[0]] if roles.id else None,
        queries=by_name[roles.query[0]] if roles.query else None,
        groups={name: cells for name, cells in groups.items() if cells is not None},
        ignored=tuple(name for name in table.names if name not in present),
        writing=writing,
        notes=[note for note in notes if note not in totals],
        left_out=totals,
    )


def _forms(inputs: dict[str, Slot], roles: Roles) -> dict[str, Loading]:
    forms: dict[str, Loading] = dict.fromkeys(roles.group_by, "text")
    forms |= dict.fromkeys([*roles.target, *roles.weights, *roles.exposure, *roles.query], "any")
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


def _column(cells: pd.Series, one: Slot, writing: Writing, lenient: bool) -> Reading:
    try:
        return (
            convert(cells, one.need, writing)
            if one.read
            else replace(infer(cells, writing), other=None, doubt="", rival=None)
        )
    except InputError as error:
        if one.read and not lenient:
            raise
        _log.debug("%r stays text. %s", one.column, error)
        return Reading(cells.mask(cells == ""), categorical=True)
