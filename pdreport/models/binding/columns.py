"""Deciding which of the table's columns are the model's inputs."""

import re
from collections.abc import Mapping
from dataclasses import replace

import pandas as pd

from pdreport.errors import InputError, Problems, counted, did_you_mean, quoted
from pdreport.models.libraries.base import Signature
from pdreport.tables.roles import Roles
from pdreport.tables.spelling import match_names
from pdreport.tables.table import Loading, Table

MAX_FEATURES = 5_000

_SET_ASIDE = "Name each column that is not an input with --target, --id or --drop."
_MADE = "If some were made in training, give that code as --prepare FILE.py:NAME."
_LISTED = "Or save their names with json.dump(list(X.columns), file), and give that file with --before."


def match_inputs(signature: Signature, table: Table) -> list[str | None] | None:
    """The table's column for each input, or None if the columns have to be taken in order."""
    if signature.names is None or not table.has_header:
        return None
    found = match_names(signature.names, table.names)
    return None if signature.numbered and None in found else found


def in_order(
    signature: Signature, later: tuple[str, ...], offered: list[str], table: Table, subject: str, beside: str
) -> list[str]:
    """The inputs of a step without names. `later` has the names that a later step knows, if any."""
    columns = [name for name in offered if not re.fullmatch(r"Unnamed: 0(\.\d+)?", name)]
    if signature.intercept is not None and len(columns) - 1 == signature.count:
        cells = table.sample.get(columns[signature.intercept], pd.Series([0]))
        if (pd.to_numeric(cells, errors="coerce") == 1).all():
            del columns[signature.intercept]
    check_features(signature.count or len(columns))
    if not columns or signature.count not in (None, len(columns)):
        takes = f"takes {counted(signature.count, 'column')}" if signature.count else "takes columns"
        fix = _SET_ASIDE if len(columns) > (signature.count or 0) else _MADE
        raise InputError(
            f"{subject} {takes} in order, with no names to match, but the table offers {len(columns):,}: "
            f"{quoted(columns, 60) or 'none'}.{beside} {fix} {_LISTED}",
            fix={"list": [str(signature.count)]},
        )
    ordered = match_names(later, columns)
    if len(later) == len(columns) and None not in ordered:
        return [name for name in ordered if name is not None]
    return columns


def with_model_names(table: Table, signature: Signature) -> Table:
    """An array or a file without a header takes the model's names, if it has as many columns."""
    if table.has_header or signature.numbered or len(signature.names or ()) != len(table.names):
        return table
    own = dict(zip(signature.names or (), table.names, strict=True))
    renamed = {number: name for name, number in own.items()}

    def load(forms: Mapping[str, Loading]) -> tuple[dict[str, pd.Series], list[str]]:
        loaded, notes = table.load({own[name]: form for name, form in forms.items()})
        assumed = [] if table.typed else ["The table has no header, so its columns were taken in order."]
        return {renamed[name]: cells.rename(renamed[name]) for name, cells in loaded.items()}, [*notes, *assumed]

    return replace(table, sample=table.sample.rename(columns=renamed), load=load, has_header=True)


def check_inputs(
    read: dict[str, str | None], table: Table, roles: Roles, problems: Problems, subject: str, beside: str
) -> None:
    """`read` has the table's column for each input that the model reads."""
    used = {column for column in read.values() if column}
    spare = [name for name in table.names if name not in used]
    if absent := [name for name, column in read.items() if column is None]:
        problems.add(*_absent(absent, spare, len(read), subject, beside), fix={"lacking": absent})
    check_roles(used, roles, problems)
    for later, name in table.repeated.items():
        if name in used | {*roles.target, *roles.weights} and later not in used | roles.aside:
            problems.add(f"The table has more than one column named {name!r}. Rename or remove all but one.")


def check_roles(used: set[str], roles: Roles, problems: Problems) -> None:
    for option, names in (("target", roles.target), ("drop", roles.drop)):
        if clashing := [name for name in names if name in used]:
            problems.add(
                f"--{option} names {quoted(clashing)}, which the model takes as input. Remove it from "
                f"--{option}{'; --features limits what is reported' if option == 'drop' else ''}."
            )


def _absent(absent: list[str], spare: list[str], inputs: int, subject: str, beside: str) -> list[str]:
    hints = {name: did_you_mean(name, spare) for name in absent[:20]}
    # One column cannot be meant by several names.
    hints = {name: hint for name, hint in hints.items() if list(hints.values()).count(hint) == 1}
    problems = [
        f"{subject} has no column {name!r}, which the model takes.{hint} If so, rename it. "
        "If it was derived, give that code as --prepare FILE.py:NAME."
        for name, hint in hints.items()
        if hint
    ]
    if rest := [name for name in absent if not hints.get(name)]:
        fix = (
            "Check that it belongs to this model and has a header, and name its --encoding if that looks garbled."
            if len(absent) == inputs
            else "Add what is missing."
        )
        has = f" Its other columns are {quoted(spare)}." if spare else ""
        problems.append(f"{subject} lacks {quoted(rest)}, which the model takes.{has} {fix} {_MADE}{beside}")
    return problems


def check_features(count: int) -> None:
    if count > MAX_FEATURES:
        raise InputError(
            f"The model has {count:,} inputs, and the limit is {MAX_FEATURES:,}. If they are encoded from "
            "fewer columns, save the encoder and the model as one Pipeline and give the original columns."
        )
